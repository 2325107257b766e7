//! Children leave nothing behind. This is alone in its process, as it counts every allocation.

use std::alloc::System;

use cvarkit::Registry;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

cvarkit::cvars! {
    struct Pool in POOL {
        threads: u32 = 8;
        label: String = "a";
    }
}

fn bytes_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

#[test]
fn a_million_children_leave_memory_flat() {
    let root = Registry::new();
    let session = |number: u32| {
        let child = root.child("a session whose name is too long to be inline");
        let pool = Pool::register(&child).unwrap();
        pool.threads.set(number).unwrap();
        if number.is_multiple_of(100) {
            child.constrain(["POOL_LABEL"], |_| Ok(())).unwrap();
            let _guards =
                (child.watch(|_| ()), pool.label.set_scoped("b").unwrap(), child.child("b"));
        }
        pool
    };
    (0..1000).for_each(|number| drop(session(number)));
    let before = bytes_in_use();
    (0..1_000_000).for_each(|number| drop(session(number)));
    drop(Vec::from_iter((0..10_000).map(session)));
    assert!(bytes_in_use() < before + 16_384, "{before} bytes grew to {}", bytes_in_use());
}

//! Time and heap for each variable, as the registry grows a hundredfold.

use std::alloc::System;
use std::hint::black_box;
use std::time::Instant;

use cvarkit::{Declaration, Registry};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn declaration(number: usize) -> Declaration<u32> {
    Declaration::new("SCALE", format!("SUBSYSTEM_{number}_MESSAGE_SIZE"), 8)
        .description("Largest message that is sent without waiting for the receiver.")
        .range(1..=1 << 20)
}

fn at_once(count: usize) -> Registry {
    let registry = Registry::new();
    registry.declare_all((0..count).map(declaration)).unwrap();
    registry
}

/// The best of several runs, in nanoseconds for each variable.
fn each<R>(count: usize, work: impl Fn() -> R) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let _result = black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..7).map(time).fold(f64::INFINITY, f64::min) * 1e9 / count as f64
}

fn main() {
    println!(
        "| Variables | Register at once, ns | One by one, ns | Look up, ns | Dump, ns | Heap, bytes |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for count in [500, 5000, 50_000] {
        let region = Region::new(HEAP);
        let registry = at_once(count);
        let heap = (region.change().bytes_allocated - region.change().bytes_deallocated) / count;

        let names: Vec<String> =
            registry.variables().map(|variable| variable.name().into()).collect();
        let one_by_one = || {
            let registry = Registry::new();
            (0..count).for_each(|number| drop(registry.declare(declaration(number)).unwrap()));
            registry
        };
        println!(
            "| {count} | {:.0} | {:.0} | {:.0} | {:.0} | {heap} |",
            each(count, || at_once(count)),
            each(count, one_by_one),
            each(count, || names
                .iter()
                .map(|name| registry.find(name).unwrap().index())
                .sum::<usize>()),
            each(count, || serde_json::to_writer(std::io::sink(), &registry.snapshot()).unwrap()),
        );
    }
}

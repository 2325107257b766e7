//! The library beside its peers, in groups whose first member is the peer.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use cvarkit::{Cvar, Registry, Snapshot, builtin};

cvarkit::cvars! {
    struct Neighbours in BENCH {
        before: u32 = 1;
        read: u32 = 1;
        after: u32 = 1;
        text: String = "knomial_1";
    }
}

/// One read is far below the cost of the harness's own loop, so each sample makes this many.
const READS: usize = 1024;

fn sum(mut read: impl FnMut() -> u32) -> u32 {
    (0..READS).fold(0, |sum: u32, _| sum.wrapping_add(read()))
}

/// A hot loop that is given what it reads, so the compiler keeps the cell's address in a register.
#[inline(never)]
fn hot_loop<T>(source: &T, read: impl Fn(&T) -> u32) -> u32 {
    sum(|| read(source))
}

fn while_running(work: impl Fn(u32) + Sync, measure: impl FnOnce()) {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..=u32::MAX).cycle().take_while(|_| !done.load(Ordering::Relaxed)).for_each(&work)
        });
        measure();
        done.store(true, Ordering::Relaxed);
    });
}

#[repr(align(128))]
struct Alone(AtomicU32);

fn read(criterion: &mut Criterion) {
    let variables = Neighbours::register(&Registry::new()).unwrap();
    let alone = Alone(AtomicU32::new(1));
    let (bare, handle) = (black_box(&alone.0), black_box(&variables.read));
    let load = |atomic: &AtomicU32| atomic.load(Ordering::Acquire);

    let mut group = criterion.benchmark_group("read");
    group.bench_function("atomic", |b| b.iter(|| hot_loop(bare, load)));
    group.bench_function("handle", |b| b.iter(|| hot_loop(handle, Cvar::get)));
    let mut cached = variables.text.cached();
    group.bench_function("cached_string", |b| {
        b.iter(|| sum(|| black_box(&mut cached).get().len() as u32))
    });
    group.bench_function("string", |b| b.iter(|| sum(|| variables.text.get().len() as u32)));
    group.finish();

    // Here each read fetches the address anew, as one from a long-lived struct does.
    let shared = Arc::new(AtomicU32::new(1));
    let mut group = criterion.benchmark_group("read_through_pointer");
    group.bench_function("atomic", |b| b.iter(|| sum(|| load(black_box(&shared).as_ref()))));
    group.bench_function("handle", |b| b.iter(|| sum(|| black_box(handle).get())));
    group.finish();

    let mut group = criterion.benchmark_group("read_beside_writer");
    let write_neighbours = |n| variables.before.set(n).and(variables.after.set(n)).unwrap();
    while_running(write_neighbours, || {
        group.bench_function("atomic", |b| b.iter(|| hot_loop(bare, load)));
        group.bench_function("handle", |b| b.iter(|| hot_loop(handle, Cvar::get)));
    });
}

fn built_ins() -> Registry {
    let registry = Registry::new();
    builtin::register(&registry).unwrap();
    registry
}

fn look_up(criterion: &mut Criterion) {
    let registry = built_ins();
    let names: Vec<String> =
        registry.variables().map(|variable| variable.name().to_owned()).collect();
    let map: HashMap<String, usize> = names.iter().cloned().zip(0..).collect();
    // The config crate's keys cannot hold the `/` of SimGrid's names.
    let keys: Vec<String> = names.iter().map(|name| name.replace('/', "_")).collect();
    let with_key =
        |builder: config::ConfigBuilder<_>, key: &String| builder.set_default(key, 1).unwrap();
    let config = keys.iter().fold(config::Config::builder(), with_key).build().unwrap();

    let mut group = criterion.benchmark_group("look_up");
    group.bench_function("hash_map", |b| {
        b.iter(|| names.iter().map(|name| map[name]).sum::<usize>())
    });
    group.bench_function("cvarkit", |b| {
        b.iter(|| names.iter().map(|name| registry.find(name).unwrap().index()).sum::<usize>())
    });
    group.bench_function("config", |b| {
        b.iter(|| keys.iter().map(|key| config.get_int(key).unwrap()).sum::<i64>())
    });
}

/// The rows of a dump as a program without cvarkit would hold them.
#[derive(serde::Serialize, serde::Deserialize)]
struct PlainRow {
    name: String,
    category: String,
    r#type: String,
    value: serde_json::Value,
    default: serde_json::Value,
    source: serde_json::Value,
    scope: String,
    verbosity: String,
    env: Vec<String>,
    description: String,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

fn dump(criterion: &mut Criterion) {
    let registry = built_ins();
    let plain = |snapshot: Snapshot| {
        serde_json::from_value(serde_json::to_value(snapshot.entries()).unwrap())
    };
    let rows: Vec<PlainRow> = plain(registry.snapshot()).unwrap();

    let mut group = criterion.benchmark_group("dump");
    group.bench_function("plain_serde", |b| b.iter(|| serde_json::to_vec(&rows).unwrap()));
    group.bench_function("cvarkit", |b| {
        b.iter(|| serde_json::to_vec(&registry.snapshot()).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = read, look_up, dump
}
criterion_main!(benches);

//! A compiled decision beside the plain walk over the same table.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use cvarkit::tuner::{Collective, Platform, Tables, Tuner};

const RANKS: u64 = 512;
const NODES: u64 = 64;

fn decide(criterion: &mut Criterion) {
    // 1,024 sizes from 8 bytes to 16 GiB, evenly spread on a log scale and shuffled.
    let sizes: Vec<u64> = (0..1024)
        .map(|at| (3.0 + 31.0 * f64::from(at * 389 % 1024) / 1024.0).exp2() as u64)
        .collect();
    let calls = || sizes.iter().map(|bytes| black_box(Collective::Allreduce).of(*bytes));
    let (platform, tables) = (Some(Platform::P5en), Tables::shipped());
    let tuner = Tuner::new(platform, None, RANKS, NODES);

    let mut group = criterion.benchmark_group("decide");
    group.bench_function("walk", |b| {
        let walk = |call| tables.walk(platform, black_box(RANKS), NODES, call, |_, _| true);
        b.iter(|| {
            calls()
                .filter_map(walk)
                .map(|(algorithm, protocol)| algorithm as usize + protocol as usize)
                .sum::<usize>()
        });
    });
    group.bench_function("thresholds", |b| {
        let pick = |call| tuner.pick(call, |_, _| true);
        b.iter(|| {
            calls()
                .filter_map(pick)
                .map(|pick| pick.algorithm as usize + pick.protocol as usize)
                .sum::<usize>()
        });
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = decide
}
criterion_main!(benches);

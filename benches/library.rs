//! What a library pays for statics and children, each beside its peer.

use std::hint::black_box;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cvarkit::{Cvar, Registry};

macro_rules! groups {
    ($($static:ident $name:ident)*) => {
        cvarkit::cvars! {$(
            static $static: $name in $static {
                a: u32 = 1, range 0..=9; b: u32 = 1; c: u32 = 1; d: u32 = 1; e: u32 = 1;
                f: bool = true; g: bool = true; h: bool = true; i: bool = true; j: bool = true;
                k: f64 = 1.0; l: f64 = 1.0; m: u64 = 1; n: u64 = 1; o: u64 = 1;
                p: String = "p"; q: String = "q"; r: Option<i32> = None; s: i32 = 1; t: i32 = 1;
            }
        )*}

        fn register_500(registry: &Registry) {
            registry.declare_all([$(Vec::from_iter($name::specs())),*].into_iter().flatten()).unwrap();
        }
    };
}

groups! {
    GA Ga GB Gb GC Gc GD Gd GE Ge GF Gf GG Gg GH Gh GI Gi GJ Gj GK Gk GL Gl GM Gm
    GN Gn GO Go GP Gp GQ Gq GR Gr GS Gs GT Gt GU Gu GV Gv GW Gw GX Gx GY Gy
}

cvarkit::cvars! {
    struct Five in FIVE { a: u32 = 1; b: bool = true; c: f64 = 1.0; d: u64 = 1; e: String = "e"; }
}

static ATOMIC: AtomicU32 = AtomicU32::new(1);

#[inline(never)]
fn read_atomic_static() -> u32 {
    ATOMIC.load(Ordering::Acquire)
}

#[inline(never)]
fn read_static() -> u32 {
    GA.a.get()
}

#[inline(never)]
fn read_atomic_behind(shared: &Arc<AtomicU32>) -> u32 {
    shared.load(Ordering::Acquire)
}

#[inline(never)]
fn read_handle(handle: &Cvar<u32>) -> u32 {
    handle.get()
}

/// Nanoseconds for one call.
#[inline(never)]
fn time<R>(count: u32, work: impl Fn() -> R) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| drop(black_box(work())));
    start.elapsed().as_secs_f64() * 1e9 / f64::from(count)
}

/// The two take turns, and each counts with its median.
fn compare(what: &str, peer_is: &str, ours: impl Fn() -> f64, peer: impl Fn() -> f64) {
    let (ours, peer): (Vec<f64>, Vec<f64>) = (0..101).map(|_| (ours(), peer())).unzip();
    let [ours, peer] = [ours, peer].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("| {what} | {ours:.1} | {peer_is} | {peer:.1} | {:.2} |", ours / peer);
}

/// What a fresh process takes for its first read, or for registering all.
fn start_up(way: &str) -> f64 {
    let mut program = Command::new(std::env::current_exe().unwrap());
    let settings = ["GA_A", "GA_B", "GF_A", "GM_C", "GY_T"].map(|name| (name, "2"));
    String::from_utf8(program.arg(way).envs(settings).output().unwrap().stdout)
        .unwrap()
        .parse()
        .unwrap()
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("static") => return print!("{}", time(1, read_static)),
        Some("all") => {
            return print!("{}", time(1, || register_500(Box::leak(Registry::from_env().into()))));
        }
        _ => {}
    }
    println!("| Operation | ns | Peer | Peer, ns | Ratio |\n|---|--:|---|--:|--:|");
    // A static that is never written would be folded into a constant.
    ATOMIC.store(black_box(1), Ordering::Release);
    const READS: u32 = 200_000;
    compare(
        "read a static",
        "a static atomic",
        || time(READS, read_static),
        || time(READS, read_atomic_static),
    );

    let (root, shared) = (Registry::new(), Arc::new(AtomicU32::new(1)));
    register_500(&root);
    let own = Five::register(&root.child("reader")).unwrap().a;
    compare(
        "read through a child",
        "an atomic in an `Arc`",
        || time(READS, || read_handle(black_box(&own))),
        || time(READS, || read_atomic_behind(black_box(&shared))),
    );

    let session = || Five::register(&root.child("session")).unwrap().a.set(2).unwrap();
    let label = "make a child, take five handles, set one, drop";
    compare(label, "an empty registry", || time(1000, session), || time(1000, Registry::new));
    let siblings =
        Vec::from_iter((0..10_000).map(|_| Five::register(&root.child("other")).unwrap()));
    compare(
        "the same beside 10,000 children",
        "an empty registry",
        || time(1000, session),
        || time(1000, Registry::new),
    );
    let pushed = Five::register(&root).unwrap().a;
    let each_child = || time(10, || pushed.set(3).unwrap()) / siblings.len() as f64;
    compare("a root's write, for each child", "a write", each_child, || {
        time(1000, || GB.a.set(3).unwrap())
    });

    compare(
        "start with 25 statics of 20, and read one",
        "registering the 500",
        || start_up("static"),
        || start_up("all"),
    );
}

//! A long-running program that can be tuned from outside. It runs until it is killed.
//!
//!     cargo run --example worker &
//!     cvar ps
//!     cvar set --pid PID ND4J_TRITON_NUM_WARPS=8

use std::time::Duration;

use cvarkit::builtin;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = cvarkit::global();
    builtin::register(registry)?;
    let warps = builtin::Nd4jTriton::register(registry)?.num_warps;
    let _server = registry.serve()?;

    let mut compiled_for = warps.get();
    println!("worker {} runs with {compiled_for} warps", std::process::id());
    loop {
        // A real worker would launch a kernel here. The read costs one load.
        std::thread::sleep(Duration::from_millis(10));
        let wanted = warps.get();
        if wanted != compiled_for {
            println!("recompiling for {wanted} warps, as set by {}", warps.origin());
            compiled_for = wanted;
        }
    }
}

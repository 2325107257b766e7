//! A runtime reads a tunable, and a tool changes it through an untyped handle.
//!
//!     MYLIB_BUILD_THREADS=2 cargo run --example set_by_handle

use cvarkit::Error;

cvarkit::cvars! {
    /// Kernel compilation.
    struct Jit in MYLIB, category "JIT" {
        /// Threads that compile kernels.
        build_threads: u32 = 8, range 1..=16;
    }
}

fn main() -> Result<(), Error> {
    let registry = cvarkit::global();
    let threads = Jit::register(registry)?.build_threads;
    println!("{} threads, from {}", threads.get(), threads.origin());

    let handle = registry.find("MYLIB_BUILD_THREADS")?;
    handle.set_text("12")?;
    println!("{} threads, from {}", threads.get(), threads.origin());

    if let Err(refusal) = handle.set(64) {
        println!("still {} threads: {refusal}", threads.get());
    }
    Ok(())
}

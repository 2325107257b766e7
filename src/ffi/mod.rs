//! The C interfaces.
//!
//! Every exported function takes what its C declaration promises: a pointer is null, or valid for
//! what the declaration says. Nothing else is trusted, and no panic crosses into C.

#![allow(unsafe_code)]

#[cfg(feature = "capi")]
mod call;
#[cfg(feature = "capi")]
mod capi;
#[cfg(any(feature = "capi", feature = "mpi-t"))]
mod handle;
#[cfg(any(feature = "mpi-t", feature = "attach"))]
pub(crate) mod mpi_t;
#[cfg(feature = "nccl-tuner")]
mod nccl;

#[cfg(all(feature = "mpi-t", feature = "mpi"))]
compile_error!(
    "the feature `mpi-t` replaces the MPI_T of a linked MPI, so it cannot be built with `mpi`"
);

/// Runs the body of an exported function, and gives `on_panic` if it panics.
#[inline(always)]
pub(crate) fn shielded<R>(on_panic: R, body: impl FnOnce() -> R) -> R {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or(on_panic)
}

/// Writes a line to standard error. It takes no lock, since one could be held in a forked child.
#[cfg(any(feature = "capi", feature = "mpi-t"))]
pub(crate) fn complain(message: std::fmt::Arguments<'_>) {
    let line = format!("cvarkit: {message}\n");
    // SAFETY: the pointer and length are the string's. If this fails, there is nobody to tell.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Prints the warnings and the bad settings that are new, since C has no `tracing` subscriber.
#[cfg(any(feature = "capi", feature = "mpi-t"))]
fn print_news() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static PRINTED: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    let registry = crate::registry::global_as_it_is();
    for (all, printed) in [registry.warnings(), registry.problems()].iter().zip(&PRINTED) {
        let new = all.iter().skip(printed.fetch_max(all.len(), Ordering::Relaxed));
        new.take(crate::limits::PROBLEMS_SHOWN)
            .for_each(|one| complain(format_args!("warning: {one}")));
    }
}

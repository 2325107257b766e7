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

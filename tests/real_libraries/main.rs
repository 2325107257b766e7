//! Our predictions, and what `cvar run` passes on, beside the real NCCL, libgomp, UCX, libfabric
//! and Open MPI; and what `cvar check` reads and writes, beside the tools that do so too.

#[path = "../support/cases.rs"]
mod cases;
mod formats;
mod nccl;
mod network;
mod openmp;
#[path = "../support/run.rs"]
mod run;

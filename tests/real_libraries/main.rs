//! Our predictions, and what `cvar run` passes on, beside the real NCCL, libgomp, UCX, libfabric
//! and Open MPI.

#[path = "../support/cases.rs"]
mod cases;
mod nccl;
mod network;
mod openmp;
#[path = "../support/run.rs"]
mod run;

//! `cvar run --attach` in real jobs on MPICH 4, MPICH 5 in both its ABIs, and Open MPI 5.

mod agreeing;
mod enumerating;
mod harmless;
mod hosts;
mod job;
mod retuning;
#[path = "../support/run.rs"]
mod run;
mod saying;
mod tables;
mod verifying;

//! Against a real MPICH 4.0, such as Debian 12's: `mpicc`, `mpiexec` and `mpivars` must be on `PATH`.

mod agree;
mod dialect;
mod installed;
#[path = "../support/prediction.rs"]
mod prediction;
#[path = "../support/run.rs"]
mod run;

//! Against real libraries. Those of an MPICH 4.0, such as Debian 12's, must be on `PATH`: `mpicc`,
//! `mpiexec` and `mpivars`. `.ci/libraries` installs MPICH 5 and Open MPI.

mod agree;
mod dialect;
mod installed;
mod launches;
#[path = "../support/prediction.rs"]
mod prediction;
#[path = "../support/run.rs"]
mod run;

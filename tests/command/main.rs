//! The `cvar` command, run as a process with an environment of its own.

mod reading;
mod run;

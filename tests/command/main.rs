//! The `cvar` command, run as a process with an environment of its own.

mod check_dialects;
mod check_rules;
mod check_scripts;
mod diff;
mod formats;
mod launch;
mod limits;
#[cfg(target_os = "linux")]
mod live;
mod reading;
#[path = "../support/run.rs"]
mod run;
mod tune;

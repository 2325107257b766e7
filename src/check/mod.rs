//! Judging settings before a job runs. Only the command uses this.

mod typos;

pub use typos::Typos;

//! Judging settings before a job runs, and passing them on. Only the command uses this.
//!
//! A check reads its input into [`step::Step`]s, judges each assignment alone in [`judge`], and
//! judges them together in [`history`]. What the original libraries do is in [`dialect`] alone.

#![allow(missing_docs)]

mod case;
mod checker;
mod dialect;
mod diff;
mod finding;
mod history;
mod inputs;
mod judge;
mod launch;
mod script;
mod step;
mod typos;

pub use crate::libraries::mpich::{Release, Releases, releases};
pub use checker::Checker;
pub use diff::{Diff, Difference, Group};
pub use finding::{Excerpt, Finding, Severity};
pub use launch::Launch;
pub use typos::Typos;

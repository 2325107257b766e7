//! Judging a job's settings before it runs.
//!
//! A [`Checker`] predicts what each library makes of each setting, and compares that with what the
//! setting means. It reads files and never runs them.
//!
//! ```
//! use cvarkit::check::{Checker, Severity};
//!
//! let report = Checker::new().check_text("job.sh", b"export MPICH_ASYNC_PROGRESS=True")?;
//! let finding = &report.findings[0];
//! assert_eq!((finding.rule, finding.severity), ("aborts", Severity::Error));
//! assert_eq!(finding.fix.as_deref(), Some("export MPICH_ASYNC_PROGRESS=1"));
//! assert_eq!((report.summary.settings, report.summary.judged), (1, 1));
//! # Ok::<(), cvarkit::Error>(())
//! ```

// Data flows down this list, and no module uses one that stands below it:
// assignment, families, known (with typos), readers, verdict, flow, finding, rules, report,
// checker;
// and for the command, tabled, undeclared, job, explain, diff, command and repository.
pub(crate) mod assignment;
mod checker;
#[cfg(feature = "cli")]
pub(crate) mod command;
#[cfg(feature = "cli")]
pub(crate) mod diff;
#[cfg(feature = "cli")]
pub(crate) mod explain;
pub(crate) mod families;
mod finding;
mod flow;
#[cfg(feature = "cli")]
pub(crate) mod job;
pub(crate) mod known;
mod readers;
mod report;
#[cfg(feature = "cli")]
pub(crate) mod repository;
mod rules;
#[cfg(feature = "cli")]
mod tabled;
mod typos;
#[cfg(feature = "cli")]
pub(crate) mod undeclared;
mod verdict;

pub use checker::Checker;
pub use finding::{Applicability, Finding, Severity};
pub use report::{NotJudged, Report, Summary};
pub use rules::Rule;

//! A registry of control variables in the style of MPI's tool interface, MPI_T.
//!
//! Declare a tunable once, with [`cvars!`]. A [`Registry`] gives it its value from the environment,
//! files and `--cfg` arguments, and refuses what is not legal. Read it through its [`Cvar`] handle
//! at the cost of one load. Tools enumerate the registry, write by handle, and dump a [`Snapshot`].
//!
//! ```
//! cvarkit::cvars! {
//!     /// Kernel compilation.
//!     pub struct Jit in MYLIB, category "JIT" {
//!         /// Threads that compile kernels.
//!         build_threads: u32 = 8, range 1..=16;
//!     }
//! }
//!
//! let registry = cvarkit::global();
//! let jit = Jit::register(registry)?; // lists every bad setting
//! jit.build_threads.set(4)?;
//! assert_eq!(jit.build_threads.get(), 4); // one atomic load
//! registry.find("MYLIB_BUILD_THREADS")?.set_text("12")?;
//! println!("{}", registry.snapshot().to_json());
//! # Ok::<(), cvarkit::Error>(())
//! ```
//!
//! Start-up settings and writes are traced at level `INFO`, and refusals and old names at `WARN`,
//! all with the `tracing` target `cvarkit`.

mod agreement;
#[cfg(feature = "cli")]
mod attach;
#[cfg(feature = "builtin")]
#[path = "../categories/mod.rs"]
pub mod builtin;
#[cfg(feature = "check")]
pub mod check;
mod error;
#[cfg(any(feature = "capi", feature = "mpi-t", feature = "nccl-tuner"))]
mod ffi;
mod host;
#[cfg(feature = "cli")]
mod launch;
#[cfg(feature = "builtin")]
mod libraries;
mod limits;
#[cfg(feature = "live")]
mod live;

#[cfg(feature = "cli")]
mod mpi_t;
mod origin;
mod ranks;
mod registry;
mod secrets;
mod snapshot;
mod source;
mod spec;
mod suggest;
#[cfg(feature = "builtin")]
pub mod tuner;
mod value;

#[cfg(feature = "mpi")]
pub use agreement::MpiTransport;
pub use agreement::{Agreement, Disagreement, Transport};
pub use error::{Error, ErrorKind, Problem};
#[cfg(feature = "live")]
pub use live::Server;
pub use origin::{Origin, OriginKind};
pub use ranks::Ranks;
pub use registry::{
    Builder, Cached, Change, Cvar, Override, Registry, Static, Transaction, Watch, global,
};
pub use snapshot::{Entry, Fingerprint, Overridden, Snapshot};
pub use spec::{Category, Declaration, Scope, Spec, Verbosity};
pub use value::{
    Choice, Custom, CustomType, CvarType, IntoCvar, Kind, Mask, Piecewise, Size, Value,
};

/// What the macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::registry::{Declared, Group, Handles, StaticGroup};
    pub use crate::value::typed::{AsEnum, EnumType};
}

/// What the `cvar` command uses beyond the API. Cargo makes a binary a crate of its own, so these
/// have to be reachable; but no other program needs them, so they are not promised to stay.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __command {
    pub use crate::attach::{
        Attachment, Collective as MpiCollective, LAST_WORDS, Measured, OnMismatch,
        Tables as MpiTables, Warnings as RankWarnings, measure, plot as plot_mpi_tables,
        unsaid_on_this_host, verify, verify_as_rank,
    };
    pub use crate::check::command::{catalog_warnings, check_sources, go_by_installed};
    pub use crate::check::diff::{Comparison, Diff, Difference, Group, Rank};
    pub use crate::check::explain::{LibraryFacts, legal_values, reference};
    pub use crate::check::job::{Job, Purpose};
    pub use crate::check::repository::{Fixing, Mended, Project, Survey};
    pub use crate::launch::Launch;
    pub use crate::libraries::mpich::could_disturb_init;
    pub use crate::libraries::{is_common, is_of_library, library_names};
    pub use crate::live::client::{Client, RankOfJob, Socket, is_path};
    pub use crate::live::protocol::{Assignment, Request};
    #[cfg(fuzzing)]
    pub use crate::live::session::answer;
    pub use crate::mpi_t::{InstalledMpi, Unlisted, answer_parent};
    pub use crate::secrets::{
        hide_in_message, hide_in_quotation, hide_in_setting, hide_in_text, hide_in_value,
        is_in_setting, text_of_value,
    };
    pub use crate::snapshot::children::children_of;
    pub use crate::snapshot::joined;
    pub use crate::spec::{REDACTED, default_in_words, outdated_in_words};
    pub use crate::tuner::lint::{lint, require_a_rule};
    pub use crate::tuner::plot::plot;
}

/// The same for the Python package, which is a crate of its own too.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __python {
    pub use crate::agreement::job::differs_by_design;
    pub use crate::check::command::go_by_packages;
    pub use crate::registry::renew_unclaimed_environment;
    pub use crate::secrets::{hide_in_message, hide_in_value, text_of_value};
    pub use crate::snapshot::spec_of_row;
    pub use crate::value::number::TIME_UNITS;
}

/// Runs the Rust examples of the manual as tests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/check.md")]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/live.md")]
struct Manual;

//! A registry of control variables in the style of MPI's tool interface, MPI_T.
//!
//! Declare a tunable once, with [`cvars!`]. A [`Registry`] gives it its value from the environment,
//! files and `--cfg` arguments, and refuses what is not legal. Read it through its [`Cvar`] handle at
//! the cost of one load. Tools enumerate the registry, write by handle, and dump a [`Snapshot`].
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
//! let registry = cvarkit::Registry::from_env();
//! let jit = Jit::register(&registry)?; // lists every bad setting
//! jit.build_threads.set(4)?;
//! assert_eq!(jit.build_threads.get(), 4); // one atomic load
//! registry.find("MYLIB_BUILD_THREADS")?.set_text("12")?;
//! println!("{}", registry.snapshot().to_json());
//! # Ok::<(), cvarkit::Error>(())
//! ```
//!
//! Start-up settings and writes are traced at level `INFO`, and refusals and old names at `WARN`,
//! all with the `tracing` target `cvarkit`.

#[cfg(feature = "builtin")]
mod adjustments;
mod agreement;
#[cfg(feature = "builtin")]
#[path = "../categories/mod.rs"]
pub mod builtin;
#[cfg(feature = "cli")]
mod check;
mod error;
#[cfg(any(feature = "capi", feature = "mpi-t", feature = "nccl-tuner"))]
mod ffi;
mod host;
#[cfg(any(feature = "cli", feature = "mpi-t"))]
mod libraries;
mod limits;
#[cfg(feature = "live")]
mod live;

mod origin;
mod ranks;
mod registry;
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
pub use registry::{Builder, Cached, Change, Cvar, Override, Registry, Transaction, Watch, global};
pub use snapshot::{Entry, Fingerprint, Overridden, Snapshot};
pub use spec::{Category, Declaration, Scope, Spec, Verbosity};
pub use value::{
    Choice, Custom, CustomType, CvarType, IntoCvar, Kind, Mask, Piecewise, Size, Value,
};

/// What the macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::registry::Handles;
    pub use crate::value::typed::{AsEnum, EnumType};
}

/// What the `cvar` command, a crate of its own, needs of this one. Not part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __command {
    pub use crate::agreement::compare;
    pub use crate::check::*;
    pub use crate::live::client::Client;
    pub use crate::live::protocol::{Assignment, Request};
    #[cfg(fuzzing)]
    pub use crate::live::session::answer;
    pub use crate::spec::REDACTED;
    pub use crate::tuner::lint::lint;
    pub use crate::tuner::plot::plot;

    /// Reads a size as a variable of that type would.
    pub fn parse_size(text: &str) -> Result<u64, String> {
        crate::value::number::parse_size(text.trim())
            .map(|bytes| bytes as u64)
            .map_err(|fault| format!("it {}", fault.reason))
    }

    /// Whether the setting was meant for other software, so that nothing should fail over it.
    pub fn is_excused(problem: &crate::Problem) -> bool {
        problem.is_excused
    }

    /// Whether the variable takes this text for the path of a file or folder.
    pub fn is_path(spec: &crate::Spec, text: &str) -> bool {
        use crate::{CustomType, tuner::Tables};
        let is_tables = spec.ty.codec.as_ref().is_some_and(|codec| codec.name == Tables::NAME);
        spec.kind() == crate::Kind::Path || (is_tables && Tables::names_file(text))
    }

    /// The variable's type in a few words.
    pub fn type_in_words(spec: &crate::Spec) -> String {
        spec.ty.to_string()
    }
}

/// Runs the Rust examples of the manual as tests.
#[cfg(all(doctest, feature = "live"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/live.md")]
struct Manual;

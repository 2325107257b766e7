//! Chooses a collective's algorithm by message size and rank count.
//!
//! A table is a list of regions over (bytes, ranks), of which the first that holds the point wins.
//! A communicator's rank count is fixed, so a [`Tuner`] turns the regions into byte thresholds
//! once.
//!
//! ```
//! use cvarkit::tuner::{Algorithm, Collective, Protocol, Tuner};
//! use cvarkit::{Registry, builtin::RegionTuner};
//!
//! let registry = Registry::builder().env([("CVARKIT_TUNER_PLATFORM", "p5_p5e")]).build()?;
//! let settings = RegionTuner::register(&registry)?;
//! let tuner = Tuner::new(settings.platform.get(), settings.tables.get().as_deref(), 4, 4);
//!
//! let pick = tuner.pick(Collective::Allgather.of(16 << 20), |_, _| true).unwrap();
//! assert_eq!((pick.algorithm, pick.protocol), (Algorithm::Ring, Protocol::Simple));
//! # Ok::<(), cvarkit::Error>(())
//! ```

mod compiled;
mod json;
mod labels;
#[cfg(feature = "cli")]
pub(crate) mod lint;
#[cfg(feature = "cli")]
pub(crate) mod plot;
mod polygon;
mod rules;
mod sizing;
mod tables;

pub use compiled::{Call, Pick, Tuner};
pub use labels::{Algorithm, Collective, Platform, Protocol};
pub use polygon::Polygon;
pub use tables::Tables;

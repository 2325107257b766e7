//! Working inside a real MPI job. `docs/attach.md` has the manual and the protocol.
//!
//! `inside` is the preloaded library. The rest is what it shares with the command, which launches
//! jobs and measures tables.

#![allow(missing_docs)]

mod algorithms;
mod collective;
#[cfg(feature = "attach")]
mod inside;
mod launch;
mod launcher;
mod matrix;
mod measure;
#[cfg(target_os = "linux")]
mod placement;
mod plot;
mod real;
mod record_file;
mod steering;
mod tables;
mod trial;
mod verified;
mod verify;
mod wire;
#[cfg(target_os = "linux")]
mod witness;

pub use collective::Collective;
pub use launch::{Attachment, OnMismatch, Warnings};
pub use launcher::{LAST_WORDS, unsaid_on_this_host};
pub use measure::{Measured, measure};
pub use plot::plot;
pub use tables::Tables;
pub use verify::{verify, verify_as_rank};

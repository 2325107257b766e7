//! MPICH.

#![allow(missing_docs, dead_code, unused_imports)]

mod releases;

pub use releases::{Release, Releases, releases};

//! MPICH.

#![allow(missing_docs, dead_code)]

mod releases;

pub use releases::{Release, Releases, releases};

//! What we know of outside libraries.

pub mod mpich;

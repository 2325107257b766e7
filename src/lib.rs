//! A registry of control variables in the style of MPI's tool interface, MPI_T.

mod error;
mod limits;
mod origin;
mod source;
mod spec;
mod suggest;
mod value;

pub use error::{Error, ErrorKind, Problem};
pub use origin::{Origin, OriginKind};
pub use spec::{Declaration, Scope, Spec, Verbosity};
pub use value::{
    Choice, Custom, CustomType, CvarType, IntoCvar, Kind, Mask, Piecewise, Size, Value,
};

//! A registry of control variables in the style of MPI's tool interface, MPI_T.

mod limits;
mod suggest;
mod value;

pub use value::{
    Choice, Custom, CustomType, CvarType, IntoCvar, Kind, Mask, Piecewise, Size, Value,
};

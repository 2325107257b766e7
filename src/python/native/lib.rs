//! `cvarkit._native`, which the Python package is a thin layer over. It is no API of its own.
//!
//! [`interpreter`] has the rule that keeps our locks and Python's apart.

mod agree;
mod check;
mod convert;
mod error;
mod group;
mod guard;
mod interpreter;
mod logging;
mod registry;
mod variable;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        check::check,
        group::{Field, Fields},
        guard::Guard,
        interpreter::stop_callbacks,
        logging::forward_traces,
        registry::Registry,
        variable::{Declaration, Handle},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("TIME_UNITS", cvarkit::__python::TIME_UNITS)
    }
}

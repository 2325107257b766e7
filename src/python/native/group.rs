//! The read of a group's attribute, which runs no Python code while the value stands.

use std::sync::{Mutex, OnceLock, PoisonError};

use cvarkit::{Cvar, Value};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::to_python;
use crate::variable::Handle;

struct Slot {
    variable: Cvar,
    /// Turns the plain value into one of the annotated type. Absent if that is the same.
    decode: Option<Py<PyAny>>,
    is_list: bool,
    last: Mutex<Option<(Value, Py<PyAny>)>>,
}

impl Slot {
    #[inline]
    fn read(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let value = self.variable.get();
        let Some(decode) = &self.decode else { return to_python(py, &value) };
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = last().as_ref().filter(|(of, _)| *of == value).map(|(_, it)| it.clone_ref(py));
        let object = match kept {
            Some(object) => object,
            None => {
                let object = decode.call1(py, (to_python(py, &value)?,))?;
                let _drops_unlocked = last().replace((value, object.clone_ref(py)));
                object
            }
        };
        // A reader may change its list, which must not reach the next one.
        if self.is_list && !object.is_none(py) {
            return object.call_method0(py, pyo3::intern!(py, "copy"));
        }
        Ok(object)
    }
}

/// The base of `Group`.
#[pyclass(frozen, subclass, module = "cvarkit._native")]
pub struct Fields(OnceLock<Box<[Slot]>>);

#[pymethods]
impl Fields {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<'_, PyTuple>, _keywords: Option<&Bound<'_, PyDict>>) -> Self {
        Self(OnceLock::new())
    }

    fn _bind(&self, slots: Vec<(Py<Handle>, Option<Py<PyAny>>, bool)>) -> PyResult<()> {
        let slots = slots.into_iter().map(|(handle, decode, is_list)| Slot {
            variable: handle.get().0.clone(),
            decode,
            is_list,
            last: Mutex::default(),
        });
        self.0.set(slots.collect()).map_err(|_| PyRuntimeError::new_err("it was made already"))
    }
}

/// The descriptor of the field at an index.
#[pyclass(frozen, module = "cvarkit._native")]
pub struct Field(usize);

#[pymethods]
impl Field {
    #[new]
    fn new(index: usize) -> Self {
        Self(index)
    }

    fn __get__(
        this: &Bound<'_, Self>,
        group: &Bound<'_, PyAny>,
        _class: &Bound<'_, PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let Ok(fields) = group.cast::<Fields>() else {
            return Ok(this.clone().into_any().unbind());
        };
        let slot = fields.get().0.get().and_then(|slots| slots.get(this.get().0));
        let why = "a group's own `__init__` must first call `super().__init__()`";
        slot.ok_or_else(|| PyRuntimeError::new_err(why))?.read(group.py())
    }

    /// `Class.field` is easily written for `Class().field`, and would pass for true.
    fn __bool__(&self) -> PyResult<bool> {
        Err(pyo3::exceptions::PyTypeError::new_err(
            "this is a field of the class; read it from an instance, as in `Pool().threads`",
        ))
    }
}

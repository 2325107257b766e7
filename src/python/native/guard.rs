//! What lasts until it is closed: a watcher, a patch or a server.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;

use crate::interpreter::{is_ending, outside};

#[pyclass(frozen, module = "cvarkit._native")]
pub struct Guard(Mutex<Option<Box<dyn Send>>>);

impl Guard {
    pub fn new(guard: impl Send + 'static) -> Self {
        Self(Mutex::new(Some(Box::new(guard))))
    }
}

#[pymethods]
impl Guard {
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let guard = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        guard.map_or(Ok(()), |guard| outside(py, || drop(guard)))
    }
}

impl Drop for Guard {
    /// The end of a patch is a write, and so can wait.
    fn drop(&mut self) {
        if is_ending() {
            // The thread that it would wait for may never run again.
            return std::mem::forget(std::mem::take(&mut self.0));
        }
        Python::try_attach(|py| {
            // An exception may be on its way up, and no callback can run while one is set.
            let pending = PyErr::take(py);
            if let Err(error) = self.close(py) {
                error.write_unraisable(py, None);
            }
            if let Some(pending) = pending {
                pending.restore(py);
            }
        });
    }
}

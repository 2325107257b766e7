//! Agreement over messages that Python carries.

use std::ffi::OsString;
use std::io;

use cvarkit::__command::{Job, Purpose, compare, joined};
use cvarkit::check::Checker;
use cvarkit::{Registry, Snapshot, Transport};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{OrRaise, raise};
use crate::interpreter::{Callback, outside};

struct Link {
    rank: usize,
    size: usize,
    object: Callback,
}

/// Python's own exception is what the caller gets.
fn failed() -> io::Error {
    io::Error::other("the interpreter is ending")
}

impl Transport for Link {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn send(&mut self, to: usize, message: &[u8]) -> io::Result<()> {
        let send = |link: &Bound<'_, PyAny>| {
            link.call_method1("send", (to, PyBytes::new(link.py(), message))).map(drop)
        };
        self.object.with(send).ok_or_else(failed)
    }

    fn receive(&mut self, from: usize) -> io::Result<Vec<u8>> {
        self.object.with(|link| link.call_method1("receive", (from,))?.extract()).ok_or_else(failed)
    }
}

/// What `cvar agree` compares. Nothing may fail here, or the other ranks would wait.
fn of_other_libraries(environment: Vec<(OsString, OsString)>) -> (Snapshot, Vec<String>) {
    let (checker, sources) = (Checker::new(), Registry::builder().env(environment));
    match crate::logging::muted(|| Job::load(&checker, sources, &[], Purpose::Launch)) {
        Ok(job) => (job.to_compare(&checker, false), job.errors),
        Err(error) => (Snapshot::default(), vec![error.to_string()]),
    }
}

pub fn agree(
    registry: &Registry,
    link: &Bound<'_, PyAny>,
    environment: Vec<(OsString, OsString)>,
) -> PyResult<()> {
    let (rank, size) = (link.getattr("rank")?.extract()?, link.getattr("size")?.extract()?);
    let (py, mut link) =
        (link.py(), Link { rank, size, object: Callback::new(link.clone().unbind()) });
    let agreement = outside(py, || {
        let (others, mut problems) = of_other_libraries(environment);
        problems.extend(registry.problems().iter().map(ToString::to_string));
        let own = registry.snapshot().filter(|entry| entry.spec().scope().must_agree());
        compare(&mut link, &joined(own, others), &problems)
    });
    let agreement = agreement?.or_raise(py)?;
    if agreement.holds() {
        return Ok(());
    }
    let problem = |message, variable| ("other_rank".into(), message, variable, None, None);
    let differences = agreement.differences().iter().map(|one| {
        problem(format!("{}: the ranks differ in it", one.name()), Some(one.name().into()))
    });
    let bad = agreement.problems().map(|(what, _)| problem(what.into(), None));
    Err(raise(py, agreement.to_string(), differences.chain(bad).collect()))
}

//! From `tracing` to Python's `logging`.

use std::cell::Cell;
use std::fmt;

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::{Interest, Subscriber};
use tracing::{Event, Level, Metadata};

use crate::interpreter::Callback;

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// For registries that we make only to judge something, which are not the program's.
pub fn muted<R>(work: impl FnOnce() -> R) -> R {
    let was_muted = IS_MUTED.replace(true);
    let result = work();
    IS_MUTED.set(was_muted);
    result
}

struct Forwarder {
    is_wanted: Callback,
    log: Callback,
}

fn level(metadata: &Metadata<'_>) -> u8 {
    match *metadata.level() {
        Level::ERROR => 40,
        Level::WARN => 30,
        _ => 20,
    }
}

impl Subscriber for Forwarder {
    /// A logger's level can change at any time, so each event asks anew.
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.target() == "cvarkit" { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let ask = |is_wanted: &Bound<'_, PyAny>| is_wanted.call1((level(metadata),))?.is_truthy();
        !IS_MUTED.get() && self.is_wanted.with(ask) == Some(true)
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = Texts::default();
        event.record(&mut fields);
        self.log.with(|log| log.call1((level(event.metadata()), fields.0)).map(drop));
    }

    // We make no spans.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[derive(Default)]
struct Texts(Vec<(&'static str, String)>);

impl tracing::field::Visit for Texts {
    fn record_str(&mut self, field: &Field, text: &str) {
        self.0.push((field.name(), text.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.0.push((field.name(), format!("{value:?}")));
    }
}

/// This module has its own copy of `tracing`, so no other subscriber is displaced.
#[pyfunction]
pub fn forward_traces(is_wanted: Py<PyAny>, log: Py<PyAny>) {
    let forwarder = Forwarder { is_wanted: Callback::new(is_wanted), log: Callback::new(log) };
    // It fails only if the package is imported a second time.
    let _ = tracing::subscriber::set_global_default(forwarder);
}

//! What the registry knows about each variable, behind the writers' lock.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;

use super::Cell;
use super::constraint::Constraint;
use super::layers::Layers;
use super::scoped::Overrides;
use super::watch::Watchers;
use crate::error::{ErrorKind, Problem};
use crate::host::{Inherited, thread_key};
use crate::origin::{Origin, OriginKind};
use crate::snapshot::{Entry, Overridden};
use crate::spec::{Categories, Spec};
use crate::value::Value;

#[derive(Default)]
pub struct State {
    /// Never changed in place, so that they can be read without the lock.
    pub sources: Arc<Layers>,
    pub slots: Vec<Slot>,
    pub categories: Categories,
    pub constraints: Vec<Constraint>,
    pub watchers: Watchers,
    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
    warned: HashSet<String>,
    pub overrides: Overrides,
    #[cfg(feature = "live")]
    pub outboxes: Vec<super::feed::Outbox>,
    /// The thread whose [`Writer`](super::writer::Writer) has let go of the lock for a while.
    pub reserved_by: Option<usize>,
    /// Whether the process has forked since a name was last added.
    pub names_are_inherited: bool,
}

impl Inherited for State {
    fn enter_child(&mut self) {
        let survivor = thread_key();
        self.reserved_by.take_if(|thread| *thread != survivor);
        self.watchers.queue.forget_threads_but(survivor);
        self.names_are_inherited = true;
        // Dropping them could run the program's destructors.
        #[cfg(feature = "live")]
        std::mem::forget(std::mem::take(&mut self.outboxes));
    }
}

/// The default, the start-up value and the run-time value are kept apart, so that a reset and a
/// reload each know what to return to.
pub struct Slot {
    pub cell: Arc<Cell>,
    pub startup: Option<Box<Startup>>,
    pub written: Option<Assigned>,
    pub frozen: bool,
    pub links: Option<Box<Links>>,
    /// Its declaration made secret, once a setting of it has swallowed a secret's.
    pub as_secret: Option<Arc<Spec>>,
}

#[derive(Clone, PartialEq)]
pub struct Assigned {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub struct Startup {
    pub winner: Assigned,
    /// Weakest first.
    pub overridden: Vec<Overridden>,
}

/// How a variable is tied to others, by index.
#[derive(Default)]
pub struct Links {
    pub leader: Option<usize>,
    pub followers: Vec<usize>,
    pub constraints: Vec<usize>,
}

impl Slot {
    pub fn new(cell: Arc<Cell>) -> Self {
        Self { cell, startup: None, written: None, frozen: false, links: None, as_secret: None }
    }

    /// The declaration by which to show its values.
    pub fn shown_spec(&self) -> &Arc<Spec> {
        self.as_secret.as_ref().unwrap_or(&self.cell.spec)
    }

    #[inline]
    fn assigned(&self) -> Option<&Assigned> {
        self.written.as_ref().or(self.startup.as_ref().map(|startup| &startup.winner))
    }

    #[inline]
    pub fn own_value(&self) -> &Value {
        self.assigned().map_or(&self.cell.spec.default, |assigned| &assigned.value)
    }

    pub fn origin(&self) -> Origin {
        self.assigned().map(|assigned| assigned.origin.clone()).unwrap_or_default()
    }

    #[inline]
    pub fn followers(&self) -> &[usize] {
        self.links.as_ref().map_or(&[], |links| &links.followers)
    }

    fn overridden(&self) -> Vec<Overridden> {
        let Some(startup) = &self.startup else { return Vec::new() };
        let mut losers = startup.overridden.clone();
        if self.written.is_some() && startup.winner.origin.kind() != OriginKind::Default {
            let text = self.shown_spec().shown(&startup.winner.value);
            losers.push(Overridden { origin: startup.winner.origin.clone(), text });
        }
        losers
    }
}

impl State {
    /// The value in force: the variable's own, or its leader's while it has none.
    #[inline]
    pub fn value(&self, index: usize) -> Cow<'_, Value> {
        let slot = &self.slots[index];
        match (slot.own_value(), slot.links.as_ref().and_then(|links| links.leader)) {
            (Value::Unset, Some(leader)) => Cow::Owned(self.followed_value(slot, leader)),
            (value, _) => Cow::Borrowed(value),
        }
    }

    #[cold]
    fn followed_value(&self, follower: &Slot, leader: usize) -> Value {
        // Linking has checked that whatever the leader can hold conforms.
        follower
            .cell
            .spec
            .ty
            .conform_stored(self.slots[leader].own_value().clone())
            .unwrap_or_default()
    }

    pub fn entry(&self, index: usize) -> Entry {
        let slot = &self.slots[index];
        let spec = slot.shown_spec().clone();
        let value = if spec.is_secret() { Value::Unset } else { self.value(index).into_owned() };
        Entry {
            spec,
            value,
            origin: slot.origin(),
            overridden: slot.overridden(),
            frozen: slot.frozen,
        }
    }

    /// Records the warnings that are new, and returns them to be traced outside the lock.
    pub fn keep_new_warnings(&mut self, mut warnings: Vec<Warning>) -> Vec<Warning> {
        warnings.retain(|warning| self.warned.insert(warning.topic.clone()));
        self.warnings.extend(warnings.iter().map(|warning| warning.problem.clone()));
        warnings
    }
}

pub struct Warning {
    /// Only the first warning on a topic is given.
    pub topic: String,
    pub problem: Problem,
}

impl Warning {
    pub fn about(spec: &Spec, origin: &Origin, what: String) -> Self {
        Self {
            topic: what.clone(),
            problem: Problem::of(spec, ErrorKind::Doubtful, what).from(origin),
        }
    }

    pub fn of(problem: Problem) -> Self {
        Self { topic: problem.to_string(), problem: problem.into_warning() }
    }

    pub fn old_name(spec: &Spec, typed: &str, origin: Option<&Origin>) -> Self {
        let place = origin.map(|origin| format!(", in {origin},")).unwrap_or_default();
        let message = format!("the name {typed}{place} is old; use {}", spec.name());
        let problem =
            Problem::of(spec, ErrorKind::Doubtful, message).suggesting(Some(spec.name().into()));
        let problem = origin.into_iter().fold(problem, Problem::from);
        Self { topic: typed.to_ascii_uppercase(), problem }
    }

    pub fn trace(self) {
        tracing::warn!(target: "cvarkit", variable = self.problem.variable(), "{}", self.problem);
    }
}

//! Telling watchers about changes.
//!
//! A commit queues its calls under the lock, which fixes their order. The first thread that finds
//! nobody working off the queue does so, with the lock released around each call.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use super::Registry;
use super::state::State;
use crate::error::Error;
use crate::origin::Origin;
use crate::spec::Spec;
use crate::value::Value;

/// One variable's change in one commit. It holds the real values, also of a secret.
#[derive(Clone)]
pub struct Change {
    pub(crate) index: usize,
    pub(super) spec: Arc<Spec>,
    pub(super) old: Value,
    pub(super) new: Value,
    pub(super) origin: Origin,
}

impl Change {
    /// The variable that changed.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The value before the commit.
    pub fn previous(&self) -> &Value {
        &self.old
    }

    /// The value that the commit left. A later commit may have replaced it by now.
    pub fn value(&self) -> &Value {
        &self.new
    }

    /// Where that value came from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(super) fn trace(&self) {
        let (variable, origin) = (self.spec.name(), &self.origin);
        let (previous, value) = (self.spec.shown(&self.old), self.spec.shown(&self.new));
        tracing::info!(target: "cvarkit", variable, previous, value, %origin, "written");
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} -> {}",
            self.spec.name(),
            self.spec.shown(&self.old),
            self.spec.shown(&self.new)
        )
    }
}

/// Keeps a watcher alive. After it drops no further call starts, though one may still be running.
///
/// Watchers run after the commit, outside all locks, one at a time and in commit order, on a thread
/// that wrote. A write that leaves the value as it was calls none. A write normally returns after
/// its watchers have run; if watchers are running already, on this thread or another, it returns at
/// once and its calls follow theirs. So a watcher may write. One that panics is traced, and stays
/// subscribed.
///
/// ```
/// use cvarkit::{Declaration, Registry, Value};
///
/// let threads = Registry::new().declare(Declaration::<u32>::new("MYLIB", "THREADS", 8))?;
/// let (sender, changes) = std::sync::mpsc::channel();
/// let watch = threads.watch(move |change| drop(sender.send(change.value().clone())));
/// threads.set(4)?;
/// drop(watch);
/// threads.set(2)?;
/// assert_eq!(changes.iter().collect::<Vec<_>>(), [Value::Int(4)]);
/// # Ok::<(), cvarkit::Error>(())
/// ```
#[must_use = "the watcher is removed when this guard drops"]
pub struct Watch {
    registry: Registry,
    watcher: Weak<Watcher>,
}

pub enum Subject {
    Everything,
    Variable(usize),
    Category(String),
}

struct Watcher {
    subject: Subject,
    call: Box<dyn Fn(&Change) + Send + Sync>,
}

#[derive(Default)]
pub struct Watchers {
    active: Vec<Arc<Watcher>>,
    queue: VecDeque<(Arc<Watcher>, Change)>,
    running: bool,
}

impl Watchers {
    #[inline]
    pub fn any(&self) -> bool {
        !self.active.is_empty()
    }
}

impl State {
    pub(super) fn queue_for_watchers(&mut self, changes: &[Change]) {
        for change in changes.iter().filter(|change| change.old != change.new) {
            let interested = self.watchers.active.iter().filter(|watcher| match &watcher.subject {
                Subject::Everything => true,
                Subject::Variable(index) => *index == change.index,
                Subject::Category(name) => self.categories.is_within(change.spec.category(), name),
            });
            self.watchers.queue.extend(interested.map(|watcher| (watcher.clone(), change.clone())));
        }
    }
}

impl Registry {
    /// Calls `watcher` after each change of any variable, until the guard drops.
    pub fn watch(&self, watcher: impl Fn(&Change) + Send + Sync + 'static) -> Watch {
        self.add_watcher(Subject::Everything, Box::new(watcher))
    }

    /// Calls `watcher` after each change in a category or one nested in it, until the guard drops.
    /// Variables that join the category later count too.
    ///
    /// # Errors
    /// If no category has this name.
    pub fn watch_category(
        &self,
        category: &str,
        watcher: impl Fn(&Change) + Send + Sync + 'static,
    ) -> Result<Watch, Error> {
        self.state().categories.require(category)?;
        Ok(self.add_watcher(Subject::Category(category.into()), Box::new(watcher)))
    }

    pub(super) fn add_watcher(
        &self,
        subject: Subject,
        call: Box<dyn Fn(&Change) + Send + Sync>,
    ) -> Watch {
        let watcher = Arc::new(Watcher { subject, call });
        let guard = Watch { registry: self.clone(), watcher: Arc::downgrade(&watcher) };
        self.state().watchers.active.push(watcher);
        guard
    }

    pub(super) fn run_watchers(&self) {
        let mut state = self.state();
        if std::mem::replace(&mut state.watchers.running, true) {
            return;
        }
        while let Some((watcher, change)) = state.watchers.queue.pop_front() {
            drop(state);
            let spec = change.spec.clone();
            // The watcher is moved in, because dropping it can run its owner's code too.
            if catch_unwind(AssertUnwindSafe(move || (watcher.call)(&change))).is_err() {
                tracing::error!(target: "cvarkit", variable = spec.name(), "a watcher panicked");
            }
            state = self.state();
        }
        state.watchers.running = false;
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // Held here so that what the watcher captured drops after the lock is released.
        let Some(watcher) = self.watcher.upgrade() else { return };
        let mut state = self.registry.state();
        state.watchers.active.retain(|other| !Arc::ptr_eq(other, &watcher));
        state.watchers.queue.retain(|(other, _)| !Arc::ptr_eq(other, &watcher));
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").finish_non_exhaustive()
    }
}

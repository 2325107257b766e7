//! The one write path. Handles, transactions, reloads, C and the socket all end here.
//!
//! A write is judged alone first, without a lock. Under the lock it is then staged in the state,
//! where scopes and constraints may still refuse it, and only then published to readers, which
//! cannot fail.

use std::mem::swap;

use tracing::Level;

use super::state::{Assigned, Startup, State};
use super::{Cell, Change, Registry};
use crate::error::{Error, ErrorKind, Problem};
use crate::origin::Origin;
use crate::spec::Scope;
use crate::value::Value;

/// One change to one variable. After a commit it holds what it replaced, so committing the same
/// writes in reverse undoes them.
pub struct Write {
    pub index: usize,
    pub edit: Edit,
}

pub enum Edit {
    /// `None` returns to the start-up value.
    Written(Option<Assigned>),
    Startup(Option<Box<Startup>>),
}

impl Write {
    #[inline(always)]
    pub fn new(cell: &Cell, value: Option<Value>, origin: Origin) -> Self {
        Self {
            index: cell.index,
            edit: Edit::Written(value.map(|value| Assigned { value, origin })),
        }
    }
}

/// Writes that are in the state but not in the cells. Dropping it, also in a panic, takes them out.
struct Staged<'a> {
    state: &'a mut State,
    writes: &'a mut [Write],
}

impl State {
    #[inline]
    fn exchange(&mut self, write: &mut Write) {
        let slot = &mut self.slots[write.index];
        match &mut write.edit {
            Edit::Written(written) => swap(&mut slot.written, written),
            Edit::Startup(startup) => swap(&mut slot.startup, startup),
        }
    }

    #[inline]
    fn is_writable(&self, index: usize) -> bool {
        let slot = &self.slots[index];
        !slot.frozen && slot.cell.spec.scope.is_writable()
    }

    #[cold]
    fn unwritable(&self, index: usize) -> Problem {
        let slot = &self.slots[index];
        let (kind, why) = match slot.cell.spec.scope {
            Scope::Constant => (ErrorKind::Constant, "is constant, and always has its default"),
            Scope::Readonly => {
                (ErrorKind::Readonly, "is read-only; set it before the program starts")
            }
            _ => (
                ErrorKind::Frozen,
                "is frozen by its owner, and keeps its value for the rest of this run",
            ),
        };
        Problem::of(&slot.cell.spec, kind, format!("a change at run time is refused, as it {why}"))
    }

    fn differs_from_cell(&self, index: usize) -> bool {
        let cell = &self.slots[index].cell;
        *self.value(index) != cell.store.get(&cell.spec.ty)
    }

    /// Judges staged writes by scope and by their ties to other variables.
    #[cold]
    fn check_thoroughly(&self, writes: &[Write]) -> Result<(), Error> {
        let (mut problems, mut touched) = (Vec::new(), Vec::new());
        for write in writes {
            let is_direct = matches!(write.edit, Edit::Written(_));
            if !self.is_writable(write.index) && (is_direct || self.differs_from_cell(write.index))
            {
                problems.push(self.unwritable(write.index));
            }
            let followers = self.slots[write.index].followers();
            let stuck = followers
                .iter()
                .filter(|index| !self.is_writable(**index) && self.differs_from_cell(**index));
            problems.extend(stuck.map(|index| self.unwritable(*index)));
            touched.push(write.index);
            touched.extend(followers);
        }
        problems.extend(self.broken_links(touched).into_iter().map(|(_, problem)| problem));
        Error::check(problems)
    }

    #[inline(always)]
    pub(super) fn publish(&self, index: usize) {
        let slot = &self.slots[index];
        let Cell { store, spec, .. } = &*slot.cell;
        match slot.links {
            None => store.set(&spec.ty, slot.own_value()),
            Some(_) => store.set(&spec.ty, &self.value(index)),
        }
    }

    /// The changes that publishing `writes` will make, one for each variable.
    #[cold]
    fn changes(&self, writes: &[Write]) -> Vec<Change> {
        let mut seen = foldhash::HashSet::default();
        let written = writes.iter().map(|write| write.index);
        let following =
            written.clone().flat_map(|index| self.slots[index].followers().iter().copied());
        let indices = written.chain(following.filter(|index| self.differs_from_cell(*index)));
        let change = |index: usize| {
            let (slot, new) = (&self.slots[index], self.value(index).into_owned());
            let (spec, store) = (&slot.cell.spec, &slot.cell.store);
            Change {
                index,
                spec: spec.clone(),
                old: store.get(&spec.ty),
                new,
                origin: slot.origin(),
            }
        };
        indices.filter(|index| seen.insert(*index)).map(change).collect()
    }
}

impl Drop for Staged<'_> {
    #[inline]
    fn drop(&mut self) {
        self.writes.iter_mut().rev().for_each(|write| self.state.exchange(write));
    }
}

/// What is left to do once no lock is held.
#[must_use]
pub struct Aftermath(Vec<Change>);

impl Registry {
    /// Judges what can be judged of a write alone, and makes its value canonical.
    #[inline]
    pub(super) fn prepare(&self, cell: &Cell, write: &mut Write) -> Result<(), Error> {
        let Edit::Written(Some(Assigned { value, origin })) = &mut write.edit else {
            return Ok(());
        };
        let spec = &*cell.spec;
        // Whatever the value, the scope is the real obstacle.
        if !spec.scope.is_writable() {
            return Err(self.state().unwritable(cell.index).into());
        }
        spec.judge_in_place(value, self.inner.home.as_deref()).map_err(|fault| {
            Problem::refused(spec, ErrorKind::IllegalValue, origin, &spec.to_text(value), fault)
                .into()
        })
    }

    /// Parses the text of a run-time write.
    pub(crate) fn parse(&self, cell: &Cell, text: &str, origin: &Origin) -> Result<Value, Error> {
        cell.spec.ty.parse(text).map_err(|fault| match cell.spec.scope.is_writable() {
            true => Problem::refused(&cell.spec, ErrorKind::Unparsable, origin, text, fault).into(),
            false => self.state().unwritable(cell.index).into(),
        })
    }

    /// Sets one variable, or with `None` resets it.
    #[inline(always)]
    pub(crate) fn write(&self, cell: &Cell, value: Option<Value>) -> Result<(), Error> {
        self.prepare_and_commit(cell, &mut Write::new(cell, value, Origin::RUNTIME))
    }

    pub(crate) fn write_text(&self, cell: &Cell, text: &str) -> Result<(), Error> {
        self.write(cell, Some(self.parse(cell, text, &Origin::RUNTIME).map_err(traced)?))
    }

    fn prepare_and_commit(&self, cell: &Cell, write: &mut Write) -> Result<(), Error> {
        self.prepare(cell, write).map_err(traced)?;
        self.commit(std::slice::from_mut(write))
    }

    #[inline]
    pub(super) fn commit(&self, writes: &mut [Write]) -> Result<(), Error> {
        let aftermath = self.commit_if(writes, |_, _| Ok(())).map_err(traced)?;
        self.conclude(aftermath);
        Ok(())
    }

    /// Commits all of `writes` or none. `approve` has the last word, while other writers wait.
    #[inline]
    pub(super) fn commit_if(
        &self,
        writes: &mut [Write],
        approve: impl FnOnce(&State, &[Write]) -> Result<(), Error>,
    ) -> Result<Aftermath, Error> {
        let is_traced = tracing::enabled!(target: "cvarkit", Level::INFO);
        let mut state = self.state();
        writes.iter_mut().for_each(|write| state.exchange(write));
        let mut staged = Staged { state: &mut state, writes };
        let state = &*staged.state;

        let is_plain = |write: &Write| {
            state.is_writable(write.index) && state.slots[write.index].links.is_none()
        };
        if !staged.writes.iter().all(is_plain) {
            state.check_thoroughly(staged.writes)?;
        }
        approve(state, staged.writes)?;

        let changes = if is_traced || state.watchers.any() {
            state.changes(staged.writes)
        } else {
            Vec::new()
        };
        for write in std::mem::take(&mut staged.writes) {
            state.publish(write.index);
            state.slots[write.index].followers().iter().for_each(|index| state.publish(*index));
        }
        if !changes.is_empty() {
            staged.state.queue_for_watchers(&changes);
        }
        Ok(Aftermath(changes))
    }

    #[inline]
    pub(super) fn conclude(&self, Aftermath(changes): Aftermath) {
        if !changes.is_empty() {
            changes.iter().for_each(Change::trace);
            self.run_watchers();
        }
    }
}

#[cold]
pub fn traced(error: Error) -> Error {
    for problem in error.problems() {
        tracing::warn!(target: "cvarkit", variable = problem.variable(), %problem, "refused");
    }
    error
}

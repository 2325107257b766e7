//! The one write path. Handles, transactions, reloads, C and the socket all end here.
//!
//! A write is first checked alone, without a lock. If it involves other variables or a vote, it is
//! then staged in the state to see what would come of it, and taken out again. Only when nothing
//! can refuse it any more is it applied and published to readers, which cannot fail.

use std::collections::BTreeSet;
use std::mem::swap;
use std::ops::Range;

use tracing::Level;

use super::constraint::Trial;
use super::state::{Assigned, Startup, State};
use super::writer::Writer;
use super::{Cell, Change, Registry};
use crate::error::{Error, ErrorKind, Problem};
use crate::origin::Origin;
use crate::snapshot::Snapshot;
use crate::spec::Scope;
use crate::value::Value;

/// One change to one variable. After a commit it holds what it replaced.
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
    #[inline(always)]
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

    /// What is wrong with staged writes, the constraints still to be tried, and the variables
    /// touched.
    fn check_staged(&self, writes: &[Write]) -> (Vec<Problem>, Vec<Trial>, BTreeSet<usize>) {
        let (mut problems, mut touched) = (Vec::new(), BTreeSet::new());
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
            touched.insert(write.index);
            touched.extend(followers);
        }
        let indices = || touched.iter().copied();
        problems.extend(self.followers_out_of_limits(indices()).map(|(_, problem)| problem));
        (problems, self.trials(indices()), touched)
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

    /// Tells the observers of staged writes. `None` if nobody wants to know of them.
    #[cold]
    fn news(&mut self, writes: &[Write], is_traced: bool) -> Option<Box<News>> {
        let changes =
            Some(self.changes(writes, is_traced)).filter(|changes| !changes.is_empty())?;
        Some(Box::new(News { queued_calls: self.tell_observers(&changes), changes }))
    }

    /// The changes that publishing `writes` will make, as far as anybody wants to know.
    fn changes(&self, writes: &[Write], is_traced: bool) -> Vec<Change> {
        let mut seen = foldhash::HashSet::default();
        let written = writes.iter().map(|write| write.index);
        let following =
            written.clone().flat_map(|index| self.slots[index].followers().iter().copied());
        let indices = written.chain(following.filter(|index| self.differs_from_cell(*index)));
        let change = |index: usize| {
            let (slot, new) = (&self.slots[index], self.value(index).into_owned());
            let (spec, store) = (slot.shown_spec(), &slot.cell.store);
            Change {
                index,
                spec: spec.clone(),
                old: store.get(&spec.ty),
                new,
                origin: slot.origin(),
            }
        };
        let wanted = indices.filter(|index| is_traced || self.is_observed(*index));
        wanted.filter(|index| seen.insert(*index)).map(change).collect()
    }
}

impl Drop for Staged<'_> {
    #[inline]
    fn drop(&mut self) {
        self.writes.iter_mut().rev().for_each(|write| self.state.exchange(write));
    }
}

/// What a commit leaves for [`Registry::announce`] to do once no lock is held.
#[derive(Default)]
#[must_use]
pub struct Committed(Option<Box<News>>);

struct News {
    changes: Vec<Change>,
    queued_calls: Range<u64>,
}

/// Has the last word on a commit. It gets the variables that are touched, as they would be.
pub type Vote<'a> = &'a mut dyn FnMut(Snapshot) -> Result<(), Error>;

/// Asks a subscriber, so no lock may be held.
#[inline]
pub fn is_traced() -> bool {
    tracing::enabled!(target: "cvarkit", Level::INFO)
}

impl Writer<'_> {
    /// Commits all of `writes` or none.
    #[inline(always)]
    pub fn commit(
        &mut self,
        writes: &mut [Write],
        is_traced: bool,
        vote: Option<Vote<'_>>,
    ) -> Result<Committed, Error> {
        let is_plain = |write: &Write| {
            self.is_writable(write.index) && self.slots[write.index].links.is_none()
        };
        if vote.is_some() || !writes.iter().all(is_plain) {
            self.review(writes, vote)?;
        }

        let state = &mut **self;
        for write in &mut *writes {
            state.exchange(write);
        }
        let is_observed = is_traced || state.has_observers();
        let committed = Committed(is_observed.then(|| state.news(writes, is_traced)).flatten());
        for write in writes {
            state.publish(write.index);
            for follower in state.slots[write.index].followers() {
                state.publish(*follower);
            }
        }
        Ok(committed)
    }

    /// Asks all that could refuse the writes. The state is as before afterwards.
    #[cold]
    fn review(&mut self, writes: &mut [Write], vote: Option<Vote<'_>>) -> Result<(), Error> {
        writes.iter_mut().for_each(|write| self.exchange(write));
        let staged = Staged { state: self, writes };
        let (mut problems, trials, touched) = staged.state.check_staged(staged.writes);
        let ballot = vote.map(|vote| {
            let entries = touched.iter().map(|index| staged.state.entry(*index)).collect();
            (vote, Snapshot::new(entries, &staged.state.categories))
        });
        drop(staged);

        if trials.is_empty() && ballot.is_none() {
            return Error::check(problems);
        }
        self.unlocked(move || {
            problems.extend(trials.iter().filter_map(|trial| trial.run().err()));
            Error::check(problems)?;
            ballot.map_or(Ok(()), |(vote, outcome)| vote(outcome))
        })
    }
}

impl Registry {
    /// Judges what can be judged of a write alone, and makes its value canonical.
    #[inline(always)]
    pub(super) fn prepare(&self, cell: &Cell, write: &mut Write) -> Result<(), Error> {
        let Edit::Written(Some(Assigned { value, origin })) = &mut write.edit else {
            return Ok(());
        };
        let spec = &*cell.spec;
        // Whatever the value, the scope is the real obstacle.
        if !spec.scope.is_writable() {
            return Err(self.state().unwritable(cell.index).into());
        }
        spec.validate_in_place(value, self.inner.home.as_deref()).map_err(|fault| {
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
        let (writes, is_traced) = (std::slice::from_mut(write), is_traced());
        let committed = self.writer().and_then(|mut writer| writer.commit(writes, is_traced, None));
        self.announce(committed.map_err(traced)?);
        Ok(())
    }

    /// Traces the changes, and sees to their watchers.
    #[inline]
    pub(super) fn announce(&self, Committed(news): Committed) {
        news.into_iter().for_each(|news| self.spread(*news));
    }

    #[cold]
    fn spread(&self, News { changes, queued_calls }: News) {
        if is_traced() {
            changes.iter().for_each(Change::trace);
        }
        if !queued_calls.is_empty() {
            self.run_watchers(queued_calls);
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

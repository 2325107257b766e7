//! Several writes as one, and writes that undo themselves.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::commit::{Edit, Write, traced};
use super::state::State;
use super::{Cvar, Registry};
use crate::Snapshot;
use crate::error::{Error, ErrorKind, Problem};
use crate::origin::Origin;
use crate::value::{CvarType, IntoCvar, Value};

/// Writes that take effect together or not at all.
///
/// Other writers and snapshots never see a part of one. Two plain reads may straddle it: take a
/// [snapshot](Registry::snapshot_of) to read several variables at one instant. Constraints judge
/// the end result, so the order of the writes does not matter.
#[must_use = "a transaction does nothing until it is committed"]
pub struct Transaction {
    registry: Registry,
    origin: Origin,
    writes: Vec<Write>,
    problems: Vec<Problem>,
}

/// Puts back the values and origins that a scoped write replaced, when it drops.
///
/// Drop guards in the reverse order of their making. If a variable was frozen meanwhile, or a
/// constraint forbids the old value, the values stay and the refusal is traced.
#[must_use = "the override ends when this guard drops"]
pub struct Override {
    registry: Registry,
    undo: Vec<Write>,
}

impl Registry {
    /// Starts a [`Transaction`].
    pub fn transaction(&self) -> Transaction {
        Transaction {
            registry: self.clone(),
            origin: Origin::RUNTIME,
            writes: Vec::new(),
            problems: Vec::new(),
        }
    }
}

impl Transaction {
    fn add<T: CvarType>(mut self, cvar: &Cvar<T>, value: Result<Option<Value>, Error>) -> Self {
        let prepared = value.and_then(|value| {
            if !Arc::ptr_eq(&cvar.registry.inner, &self.registry.inner) {
                let why = "the handle is of another registry";
                return Err(Problem::of(cvar.spec(), ErrorKind::UnknownName, why).into());
            }
            let mut write = Write::new(&cvar.cell, value, self.origin.clone());
            self.registry.prepare(&cvar.cell, &mut write).map(|()| write)
        });
        match prepared {
            Ok(write) => self.writes.push(write),
            Err(error) => self.problems.extend_from_slice(error.problems()),
        }
        self
    }

    /// Adds a [`Cvar::set`].
    pub fn set<T: CvarType>(self, cvar: &Cvar<T>, value: impl IntoCvar<T>) -> Self {
        self.add(cvar, Ok(Some(value.into_value())))
    }

    /// Adds a [`Cvar::set_text`].
    pub fn set_text<T: CvarType>(self, cvar: &Cvar<T>, text: &str) -> Self {
        let value = cvar.registry.parse(&cvar.cell, text, &self.origin);
        self.add(cvar, value.map(Some))
    }

    /// Adds a [`Cvar::set_text`] by name. An unknown name fails the commit, not this call, so a rank
    /// that lacks the variable still takes part in [`Transaction::commit_on_all`].
    pub fn set_named(mut self, name: &str, text: &str) -> Self {
        match self.registry.find(name) {
            Ok(variable) => self.set_text(&variable, text),
            Err(error) => {
                self.problems.extend_from_slice(error.problems());
                self
            }
        }
    }

    /// Adds a [`Cvar::reset`].
    pub fn reset<T: CvarType>(self, cvar: &Cvar<T>) -> Self {
        self.add(cvar, Ok(None))
    }

    /// Records who writes, for [`Origin::writer`].
    pub fn by(mut self, writer: impl Into<String>) -> Self {
        self.origin = Origin::written_by(writer.into());
        for write in &mut self.writes {
            if let Edit::Written(Some(assigned)) = &mut write.edit {
                assigned.origin = self.origin.clone();
            }
        }
        self
    }

    /// Applies all the writes.
    ///
    /// # Errors
    /// Lists every write that is refused. Nothing has changed then.
    pub fn commit(self) -> Result<(), Error> {
        self.commit_if(|_| Ok(())).map(drop)
    }

    /// Applies all the writes until the guard drops.
    ///
    /// # Errors
    /// As [`Transaction::commit`].
    pub fn commit_scoped(self) -> Result<Override, Error> {
        let registry = self.registry.clone();
        Ok(Override { registry, undo: self.commit_if(|_| Ok(()))? })
    }

    /// Asks `approve` once nothing else can refuse. It can look at the variables as they would be.
    /// Returns the writes that undo the commit.
    pub(crate) fn commit_if(
        mut self,
        approve: impl FnOnce(&dyn Fn() -> Snapshot) -> Result<(), Error>,
    ) -> Result<Vec<Write>, Error> {
        let approve = |state: &State, writes: &[Write]| {
            let touched = || {
                writes.iter().flat_map(|write| {
                    state.slots[write.index].followers().iter().chain([&write.index])
                })
            };
            approve(&|| {
                Snapshot::new(
                    BTreeSet::from_iter(touched())
                        .into_iter()
                        .map(|index| state.entry(*index))
                        .collect(),
                    &state.categories,
                )
            })
        };
        let committed = Error::check(self.problems)
            .and_then(|()| self.registry.commit_if(&mut self.writes, approve));
        self.registry.conclude(committed.map_err(traced)?);
        self.writes.reverse();
        Ok(self.writes)
    }
}

impl Drop for Override {
    fn drop(&mut self) {
        // A refusal is traced, and a destructor can do no more about it.
        let _ = self.registry.commit(&mut self.undo);
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").field("problems", &self.problems).finish_non_exhaustive()
    }
}

impl fmt::Debug for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Override").finish_non_exhaustive()
    }
}

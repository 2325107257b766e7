//! Adding variables: a batch is resolved, linked and judged, then appears whole or not at all.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use smol_str::SmolStr;

use super::commit::traced;
use super::resolve::{Resolved, Resolver};
use super::sources::{Layer, Sources};
use super::state::{Slot, State, Warning};
use super::{Cell, Cvar, Handles, Registry, lock};
use crate::error::{Error, ErrorKind, Problem};
use crate::origin::OriginKind;
use crate::snapshot::Snapshot;
use crate::spec::{Declaration, Spec};
use crate::value::{CvarType, Store};

/// Declarations that are sound, on their way in.
#[derive(Default)]
struct Batch {
    /// The index of each declaration. One that the registry has already keeps its own.
    indices: Vec<usize>,
    new: Vec<Arc<Spec>>,
}

/// A batch that went in, with what is to be traced once the locks are released.
struct Added {
    indices: Vec<usize>,
    warnings: Vec<Warning>,
    passed_over: Vec<Problem>,
}

fn unsound(spec: &Spec, why: impl std::fmt::Display) -> Problem {
    Problem::of(spec, ErrorKind::Declaration, why)
}

impl Registry {
    /// Declares one variable, and applies the sources to it. Declaring the very same again gives
    /// another handle to it.
    ///
    /// # Errors
    /// As [`Registry::declare_all`].
    pub fn declare<T: CvarType>(&self, declaration: Declaration<T>) -> Result<Cvar<T>, Error> {
        Ok(Handles::declare(self, &mut std::iter::once(declaration.into()))?.take())
    }

    /// Declares all of these variables or none, and returns their handles in order.
    ///
    /// # Errors
    /// Lists every unsound declaration, every name that is declared otherwise already, and, unless
    /// the registry is [lenient](crate::Builder::lenient), every bad setting.
    pub fn declare_all(
        &self,
        specs: impl IntoIterator<Item = impl Into<Spec>>,
    ) -> Result<Vec<Cvar>, Error> {
        let indices = self.register(&mut specs.into_iter().map(Into::into))?;
        Ok(indices.into_iter().filter_map(|index| self.variable(index)).collect())
    }

    /// Declares the variables that a dump describes. Its values play no part.
    ///
    /// # Errors
    /// As [`Registry::declare_all`].
    pub fn declare_catalog(&self, catalog: &Snapshot) -> Result<(), Error> {
        self.register(&mut catalog.standalone_specs())?;
        for category in catalog.categories() {
            self.state().describe(category.name(), &category.description);
        }
        Ok(())
    }

    pub(crate) fn register(
        &self,
        specs: &mut dyn Iterator<Item = Spec>,
    ) -> Result<Vec<usize>, Error> {
        // Collected first: the iterator is a caller's code, which may itself register something.
        let specs: Vec<Arc<Spec>> = specs.map(Arc::new).collect();
        let mut sources = lock(&self.inner.sources);
        let first_new = self.len();
        // A validator may panic, and the names must go back then too.
        let added = catch_unwind(AssertUnwindSafe(|| self.add(&mut sources, specs)));
        if !matches!(added, Ok(Ok(_))) {
            self.inner.names.release_from(first_new);
        }
        let added = added.unwrap_or_else(|panic| resume_unwind(panic));
        let new = first_new..self.len();
        drop(sources);

        let Added { indices, warnings, passed_over } = added.map_err(traced)?;
        let _ = Error::check(passed_over).map_err(traced);
        warnings.into_iter().for_each(Warning::trace);
        if tracing::enabled!(target: "cvarkit", tracing::Level::INFO) {
            new.for_each(|index| self.trace_startup(index));
        }
        Ok(indices)
    }

    fn add(&self, sources: &mut Sources, specs: Vec<Arc<Spec>>) -> Result<Added, Error> {
        let home = self.inner.home.as_deref();
        let mut resolver = Resolver::new(sources, home);
        let changes_defaults =
            sources.settings.iter().any(|(layer, _)| matches!(layer, Layer::Default(_)));
        let (mut batch, mut problems) = (Batch::default(), Vec::new());
        for mut spec in specs {
            let fresh = Arc::make_mut(&mut spec);
            let mut settled = fresh.settle().map_err(|why| unsound(fresh, why));
            if changes_defaults && settled.is_ok() {
                settled = resolver.change_default(fresh);
            }
            problems.extend(settled.and_then(|()| self.admit(&mut batch, spec)).err());
        }

        let mut resolved: Vec<Resolved> =
            batch.new.iter().map(|spec| resolver.resolve(spec)).collect();
        let Resolver { problems: bad_settings, warnings, bad_files, .. } = resolver;
        let is_fatal =
            |problem: &Problem| !sources.lenient || problem.kind() == ErrorKind::Declaration;
        let (fatal, mut passed_over): (Vec<_>, Vec<_>) =
            bad_settings.into_iter().partition(is_fatal);
        problems.extend(fatal);
        Error::check(problems)?;
        if !bad_files.is_empty() {
            // Nothing of a file with a bad line applies, so what it overrode comes back.
            sources.spoiled.extend(bad_files);
            let mut resolver = Resolver::new(sources, home);
            resolved = batch.new.iter().map(|spec| resolver.resolve(spec)).collect();
        }

        let mut state = self.state();
        let (slots, constraints, categories) =
            (state.slots.len(), state.constraints.len(), state.categories.list.len());
        match self.insert(&mut state, &batch, resolved, sources.lenient) {
            Ok(broken) => passed_over.extend(broken),
            Err(error) => {
                state.truncate(slots, constraints);
                state.categories.truncate(categories);
                return Err(error);
            }
        }
        self.reveal(&mut state, slots);
        state.problems.extend(passed_over.iter().cloned());
        Ok(Added {
            indices: batch.indices,
            warnings: state.keep_new_warnings(warnings),
            passed_over,
        })
    }

    fn admit(&self, batch: &mut Batch, spec: Arc<Spec>) -> Result<(), Problem> {
        let next = self.len() + batch.new.len();
        let Some(index) = self.inner.names.claim(&spec.name, next) else {
            batch.indices.push(next);
            batch.new.push(spec);
            return Ok(());
        };
        let earlier =
            self.cell(index).map_or_else(|| &batch.new[index - self.len()], |cell| &cell.spec);
        if *earlier != spec {
            let why = format!(
                "{} is declared already, with another type, default, limit, name or description",
                earlier.name()
            );
            return Err(unsound(&spec, why));
        }
        batch.indices.push(index);
        Ok(())
    }

    /// Puts the batch into the state, where nobody sees it yet. Returns the broken constraints that
    /// a lenient registry passed over.
    fn insert(
        &self,
        state: &mut State,
        batch: &Batch,
        resolved: Vec<Resolved>,
        lenient: bool,
    ) -> Result<Vec<Problem>, Error> {
        let new = self.len()..self.len() + batch.new.len();
        let mut problems = Vec::new();
        let (mut last_path, settled) = ("", state.categories.list.len());
        state.slots.reserve(new.len());
        for ((spec, resolved), index) in batch.new.iter().zip(resolved).zip(new.clone()) {
            if spec.category_path != last_path {
                problems.extend(
                    state
                        .categories
                        .add(&spec.category_path, settled)
                        .err()
                        .map(|why| unsound(spec, why)),
                );
                last_path = &spec.category_path;
            }
            let cell = Arc::new(Cell { store: Store::default(), spec: spec.clone(), index });
            state.slots.push(Slot {
                cell,
                startup: resolved.startup,
                written: None,
                frozen: resolved.pinned,
                links: None,
            });
        }
        let find = |name: &str| self.inner.names.own(&name.to_ascii_uppercase());
        for (spec, index) in batch.new.iter().zip(new.clone()).filter(|(spec, _)| spec.is_tied()) {
            problems.extend(state.link(index, find).err().map(|why| unsound(spec, why)));
        }
        Error::check(problems)?;

        let mut passed_over = Vec::new();
        loop {
            let (members, broken): (Vec<_>, Vec<_>) =
                state.broken_links(new.clone()).into_iter().unzip();
            let fall_back = |index: &usize| {
                lenient && new.contains(index) && state.slots[*index].startup.take().is_some()
            };
            if members.into_iter().flatten().filter(fall_back).count() == 0 {
                return Error::check(broken).map(|()| passed_over);
            }
            passed_over.extend(broken);
        }
    }

    fn reveal(&self, state: &mut State, first_new: usize) {
        if first_new == state.slots.len() {
            return;
        }
        let mut described = SmolStr::default();
        for index in first_new..state.slots.len() {
            state.publish(index);
            let cell = state.slots[index].cell.clone();
            let spec = &cell.spec;
            if spec.category_path != described && !spec.category_description.0.is_empty() {
                state.describe(spec.category(), &spec.category_description.0);
                described = spec.category_path.clone();
            }
            self.inner.cells.push(cell);
        }
        self.inner.len.store(state.slots.len(), Release);
        self.inner.generation.fetch_add(1, Release);
    }

    fn trace_startup(&self, index: usize) {
        let entry = self.state().entry(index);
        let (variable, origin) = (entry.spec.name(), &entry.origin);
        if origin.kind() != OriginKind::Default {
            let value = entry.spec.shown(&entry.value);
            tracing::info!(target: "cvarkit", variable, value, %origin, "set at start-up");
        }
        for loser in &entry.overridden {
            tracing::info!(target: "cvarkit", variable, value = loser.text, origin = %loser.origin, "overridden");
        }
    }
}

impl State {
    /// Gives a category a description, unless it has one.
    fn describe(&mut self, category: &str, description: &SmolStr) {
        let category = self.categories.position(category).map(|at| &mut self.categories.list[at]);
        if let Some(category) = category.filter(|category| category.description.is_empty()) {
            category.description = description.clone();
        }
    }
}

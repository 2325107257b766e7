//! Reading the settings files again.

use std::sync::Arc;

use super::Registry;
use super::commit::{Committed, Edit, Write, is_traced, traced};
use super::layers::Layers;
use super::resolve::{Resolved, Resolver};
use super::state::Warning;
use super::writer::Writer;
use crate::error::{Error, Problem};

impl Registry {
    /// Reads the settings files again, and applies what changed as one transaction.
    ///
    /// Relative paths mean what they did when the registry was built, wherever the program is now.
    /// Sources keep their ranks: a variable that the environment or a run-time write has set stays
    /// as it is, and one whose line is gone returns to what that line overrode.
    ///
    /// # Errors
    /// If a file cannot be read or holds a bad setting, even in a lenient registry; or if a
    /// read-only or frozen variable would change. Nothing has changed then.
    pub fn reload(&self) -> Result<(), Error> {
        loop {
            if let Some((committed, warnings)) = self.try_reload().map_err(traced)? {
                warnings.into_iter().for_each(Warning::trace);
                self.announce(committed);
                return Ok(());
            }
        }
    }

    /// `None` if the sources were replaced meanwhile, perhaps by newer files than were read here.
    fn try_reload(&self) -> Result<Option<(Committed, Vec<Warning>)>, Error> {
        let (seen, is_traced) = (self.sources(), is_traced());
        let mut fresh = seen.without_file_settings();
        Error::check(fresh.read_files())?;
        // Registrations start over when the sources are replaced, so that is not done for nothing.
        let fresh = if fresh.says_the_same_as(&seen) { seen.clone() } else { Arc::new(fresh) };

        let mut resolver = Resolver::new(self, &fresh);
        let (mut resolved, mut writes) = (Vec::new(), Vec::new());
        loop {
            // Validators and other threads may register more while this runs.
            let unresolved = (resolved.len()..self.len()).filter_map(|index| self.cell(index));
            resolved
                .extend(unresolved.map(|cell| resolver.resolve(&cell.spec).unwrap_or_default()));
            let mut writer = self.writer()?;
            if !Arc::ptr_eq(&writer.sources, &seen) {
                return Ok(None);
            }
            if resolved.len() == writer.slots.len() {
                // Before the commit, so that its changes show no secret.
                let warnings = self.swallowed_settings(&mut writer, &fresh);
                return writer
                    .reload(&fresh, &mut resolved, warnings, &mut writes, is_traced)
                    .map(Some);
            }
        }
    }
}

impl Writer<'_> {
    /// `writes` is left with the old values, which must outlive the lock.
    fn reload(
        &mut self,
        sources: &Arc<Layers>,
        resolved: &mut [Resolved],
        mut warnings: Vec<Warning>,
        writes: &mut Vec<Write>,
        is_traced: bool,
    ) -> Result<(Committed, Vec<Warning>), Error> {
        let mut problems = Vec::new();
        for (index, resolved) in resolved.iter_mut().enumerate() {
            problems.append(&mut resolved.problems);
            warnings.append(&mut resolved.warnings);
            if self.slots[index].startup != resolved.startup {
                writes.push(Write { index, edit: Edit::Startup(resolved.startup.take()) });
            }
        }
        // What a lenient registry passed over in other sources is no reason to refuse the files.
        let is_from_file =
            |problem: &Problem| problem.origin().is_some_and(|origin| origin.file().is_some());
        problems.retain(|problem| is_from_file(problem) || !self.problems.contains(problem));
        warnings.extend(problems.extract_if(.., |problem| problem.is_excused).map(Warning::of));
        Error::check(problems)?;

        let committed = self.commit(writes, is_traced, None)?;
        self.problems.retain(|problem| !is_from_file(problem));
        self.sources = sources.clone();
        Ok((committed, self.keep_new_warnings(warnings)))
    }
}

//! Reading the settings files again.

use super::commit::{Aftermath, Edit, Write, traced};
use super::resolve::Resolver;
use super::sources::Sources;
use super::state::Warning;
use super::{Registry, lock};
use crate::error::Error;

impl Registry {
    /// Reads the settings files again, and applies what changed as one transaction.
    ///
    /// Sources keep their ranks: a variable that the environment or a run-time write has set stays
    /// as it is, and one whose line is gone returns to what that line overrode.
    ///
    /// # Errors
    /// If a file cannot be read or holds a bad setting, even in a lenient registry; or if a
    /// read-only or frozen variable would change. Nothing has changed then.
    pub fn reload(&self) -> Result<(), Error> {
        let reloaded = self.swap_sources(&mut lock(&self.inner.sources));
        let (aftermath, warnings) = reloaded.map_err(traced)?;
        let warnings = self.state().keep_new_warnings(warnings);
        warnings.into_iter().for_each(Warning::trace);
        self.conclude(aftermath);
        Ok(())
    }

    fn swap_sources(&self, current: &mut Sources) -> Result<(Aftermath, Vec<Warning>), Error> {
        let mut fresh = current.without_file_settings();
        Error::check(fresh.read_files())?;
        let mut resolver = Resolver::new(&fresh, self.inner.home.as_deref());
        let startups: Vec<_> = self.specs().map(|spec| resolver.resolve(spec).startup).collect();
        let Resolver { mut problems, warnings, .. } = resolver;

        let state = self.state();
        // What a lenient registry passed over in other sources is no reason to refuse the files.
        let from_file = |problem: &crate::Problem| {
            problem.origin().is_some_and(|origin| origin.file().is_some())
        };
        problems.retain(|problem| from_file(problem) || !state.problems.contains(problem));
        let changed = startups
            .into_iter()
            .enumerate()
            .filter(|(index, startup)| state.slots[*index].startup != *startup);
        let mut writes: Vec<Write> =
            changed.map(|(index, startup)| Write { index, edit: Edit::Startup(startup) }).collect();
        drop(state);

        Error::check(problems)?;
        let aftermath = self.commit_if(&mut writes, |_, _| Ok(()))?;
        self.state().problems.retain(|problem| !from_file(problem));
        *current = fresh;
        Ok((aftermath, warnings))
    }
}

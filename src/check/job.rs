//! The values that a job gets, for the commands that show or pass on settings.
//!
//! The registry resolves them. Wherever it does not take a setting, the judge of `check` says what
//! is wrong and whether that stops the command.

#![allow(missing_docs)]

use super::Checker;
use super::known::{Catalogue, Known};
use super::readers::assignment_of;
use crate::error::{ErrorKind, Problem};
use crate::libraries::{Definition, OtherName};
use crate::source::Setting;
use crate::{Builder, Error, OriginKind, Registry, Spec, builtin, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The variables are those of the chosen releases, or else the built-in ones.
    Show,
    /// Without a chosen release, a setting may be that of any.
    Launch,
}

pub struct Job {
    /// Has defaults in place of the bad settings.
    pub registry: Registry,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Catalogue {
    /// One definition of each variable: the oldest of those that take the most of its settings.
    fn specs_for(&self, settings: &[Setting], purpose: Purpose) -> Vec<Spec> {
        let (table, mut taken) = (self.table(), vec![0; self.table().definitions.len()]);
        for setting in settings.iter().filter(|setting| self.is_in_family(setting.name())) {
            table.that_take(setting).for_each(|at| taken[at] += 1);
        }
        let releases =
            if purpose == Purpose::Show { self.chosen.unwrap_or(1) } else { self.releases() };
        let is_wanted = |one: &Definition| {
            one.releases & releases != 0 && (one.is_listed || purpose == Purpose::Launch)
        };
        let mut taken = taken.into_iter();
        let best = |all: &[Definition]| {
            let scored: Vec<(&Definition, i32)> = all.iter().zip(&mut taken).collect();
            let wanted = scored.into_iter().filter(|(one, _)| is_wanted(one));
            wanted.min_by_key(|(_, taken)| -taken).map(|(one, _)| one.spec.clone())
        };
        table.variables().filter_map(best).collect()
    }

    /// Names the option under which a setting would be legal in these definitions.
    fn hint(&self, definitions: impl Iterator<Item = usize>) -> Option<String> {
        let table = self.table();
        let listed = definitions.map(|at| &table.definitions[at]).filter(|one| one.is_listed);
        let releases = listed.fold(0, |all, one| all | one.releases) & table.all_releases();
        let (series, _) =
            table.releases.get(releases.trailing_zeros() as usize)?.rsplit_once('.')?;
        let option = self.library?.release_option(series);
        Some(format!(
            "it is legal in {}: pass your release, as in {option}",
            self.in_words(releases)
        ))
    }
}

impl Known {
    fn hint_for(&self, setting: &Setting) -> Option<String> {
        let mut having = self.catalogues.iter().filter(|one| one.may_have(setting.name()));
        having.find_map(|one| one.hint(one.table().that_take(setting)))
    }

    fn declare(
        &self,
        registry: &Registry,
        settings: &[Setting],
        purpose: Purpose,
    ) -> Result<(), Error> {
        if !self.own.is_empty() {
            return self.own.iter().try_for_each(|catalog| registry.declare_catalog(catalog));
        }
        if purpose == Purpose::Show && self.catalogues.iter().all(|one| one.chosen.is_none()) {
            return builtin::register(registry);
        }
        let mut specs = self.catalogues.iter().flat_map(|one| one.specs_for(settings, purpose));
        // What its library takes goes on to it, even if we could not show its value.
        let is_for_its_library = |_: &Spec, setting: &Setting| {
            purpose == Purpose::Launch && !self.judge(&assignment_of(setting), false).is_bad_value()
        };
        registry.register_excusing(&mut specs, &is_for_its_library).map(drop)
    }
}

impl Job {
    pub fn load(checker: &Checker, sources: Builder, purpose: Purpose) -> Result<Self, Error> {
        let (known, registry) = (&checker.known, sources.lenient().build()?);
        let settings = registry.settings();
        known.declare(&registry, &settings, purpose)?;

        let warnings = registry.warnings().iter().map(Problem::to_string).collect();
        let mut job = Self { errors: Vec::new(), warnings, registry: registry.clone() };
        for problem in registry.problems() {
            let is_its = |setting: &&Setting| problem.origin() == Some(&setting.origin);
            let hint = (job.errors.len() < limits::PROBLEMS_SHOWN && !problem.is_excused)
                .then(|| known.hint_for(settings.iter().rfind(is_its)?));
            let hint = hint.flatten().map(|hint| format!("; {hint}")).unwrap_or_default();
            job.say(!problem.is_excused, format!("{problem}{hint}"));
        }
        // The environment is shared with all other programs, so most of it is none of our business.
        let is_ours = |setting: &&Setting| {
            setting.origin.kind() != OriginKind::Env
                || known.catalogues.iter().any(|one| one.is_in_family(setting.name()))
        };
        for setting in settings.iter().filter(is_ours).filter(|one| !registry.is_claimed(one)) {
            job.explain_unclaimed(known, setting, purpose);
        }
        Ok(job)
    }

    fn say(&mut self, is_error: bool, message: String) {
        if is_error { &mut self.errors } else { &mut self.warnings }.push(message);
    }

    fn explain_unclaimed(&mut self, known: &Known, setting: &Setting, purpose: Purpose) {
        let (origin, name) = (&setting.origin, setting.name());
        let is_shown = self.errors.len() + self.warnings.len() < 2 * limits::PROBLEMS_SHOWN;
        let verdict = known.judge(&assignment_of(setting), is_shown);
        let is_cfg = origin.kind() == OriginKind::Cfg;
        let is_librarys = matches!(verdict.other, Some((_, OtherName::Unlisted)));
        match (verdict.near_miss, origin.kind()) {
            _ if is_librarys && (purpose == Purpose::Launch || !is_cfg) => {}
            _ if !verdict.uses.is_empty() => match known.hint_for(setting) {
                Some(hint) => self.say(is_cfg, format!("{origin} is not known here; {hint}")),
                None if is_cfg => self.say(true, format!("{origin} is not known here")),
                None => {}
            },
            (Some(meant), OriginKind::Env) => {
                self.say(false, format!("{origin} is ignored; did you mean {meant}?"));
            }
            (None, OriginKind::Env) => {}
            (meant, _) => {
                let similar = || is_shown.then(|| self.registry.nearest_name(name)).flatten();
                let unknown =
                    Problem::unknown("variable", name, meant.map(Into::into).or_else(similar));
                let problem = Problem::at(origin.clone(), ErrorKind::UnknownName, unknown);
                self.say(is_cfg || meant.is_some(), problem.to_string());
            }
        }
    }

    /// Names the option under which there is a variable called `name`.
    pub fn hint_for_name(checker: &Checker, name: &str) -> Option<String> {
        let mut having = checker.known.catalogues.iter().filter(|one| one.may_have(name));
        having.find_map(|one| {
            one.hint(one.table().names_like(name).iter().map(|name| name.definition))
        })
    }
}

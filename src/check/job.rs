//! A registry built from the command's own options and environment.

use cvarkit::__command::{Typos, is_excused};
use cvarkit::{OriginKind, Problem, Registry, Snapshot, Spec, builtin};

use crate::mpich;
use crate::options::Options;
use crate::outcome::Failure;
use crate::terminal::{self, MOST_MESSAGES};

/// Which of MPICH's variables stand in when no option chooses a release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mpich {
    BuiltIn,
    AnyRelease,
}

/// A lenient registry, and what it passed over.
pub struct Loaded {
    pub registry: Registry,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

fn empty_registry(options: &Options) -> Result<Registry, Failure> {
    let builder = options
        .environment
        .iter()
        .fold(Registry::builder().lenient(), |builder, env| builder.env(env.clone()));
    let builder = options.config.iter().fold(builder, |builder, file| builder.file(file));
    Ok(options.cfg.iter().fold(builder, |builder, argument| builder.cfg(argument)).build()?)
}

fn with_mpich(options: &Options, mpich: impl Iterator<Item = Spec>) -> Result<Registry, Failure> {
    let registry = empty_registry(options)?;
    registry
        .declare_all(mpich.chain(builtin::specs().filter(|spec| spec.namespace() != "MPICH")))?;
    Ok(registry)
}

pub fn declare_catalogs(registry: &Registry, options: &Options) -> Result<(), Failure> {
    options.catalog.iter().try_for_each(|path| {
        let declared = registry.declare_catalog(&Snapshot::read(path)?);
        declared.map_err(|error| Failure::unusable(format!("{}: {error}", path.display())))
    })
}

fn registry(options: &Options, fallback: Mpich) -> Result<Registry, Failure> {
    if !options.catalog.is_empty() {
        let registry = empty_registry(options)?;
        return declare_catalogs(&registry, options).map(|()| registry);
    }
    match (mpich::chosen(options)?, fallback) {
        (Some(release), _) => with_mpich(options, mpich::releases().specs_of(release)),
        (None, Mpich::BuiltIn) => {
            let registry = empty_registry(options)?;
            builtin::register(&registry)?;
            Ok(registry)
        }
        (None, Mpich::AnyRelease) => {
            // A few variables changed their type. What the old one refuses, the new one may take.
            let oldest = with_mpich(options, mpich::releases().specs_of_any(|_| false))?;
            let refused = oldest.problems();
            let was_refused =
                |name: &str| refused.iter().any(|problem| problem.variable() == Some(name));
            if refused.is_empty() {
                Ok(oldest)
            } else {
                with_mpich(options, mpich::releases().specs_of_any(was_refused))
            }
        }
    }
}

impl Loaded {
    pub fn new(options: &Options, fallback: Mpich) -> Result<Self, Failure> {
        let registry = registry(options, fallback)?;
        let hint = |(count, problem): (usize, &Problem)| {
            let may_help = options.catalog.is_empty() && count < MOST_MESSAGES;
            may_help.then(|| mpich::releases().hint_for_problem(&registry, problem)).flatten()
        };
        let with_hint = |numbered: (usize, &Problem)| match hint(numbered) {
            Some(hint) => format!("{}; {hint}", numbered.1),
            None => numbered.1.to_string(),
        };
        let (excused, bad): (Vec<_>, Vec<_>) =
            registry.problems().into_iter().partition(is_excused);
        let mut errors: Vec<String> = bad.iter().enumerate().map(with_hint).collect();
        let mut warnings: Vec<String> =
            registry.warnings().iter().chain(&excused).map(Problem::to_string).collect();

        // Files and the environment are shared with other programs, so only a near miss there is
        // ours to judge.
        let variables: Vec<_> = registry.variables().collect();
        let typos = std::cell::LazyCell::new(|| {
            Typos::new(variables.iter().map(|variable| variable.spec()))
        });
        for (count, problem) in registry.unclaimed().iter().enumerate() {
            let Some(origin) = problem.origin() else { continue };
            let meant = problem.suggestion().and_then(|_| typos.near_miss(origin.name()?));
            match (origin.kind(), hint((count, problem)), meant) {
                (OriginKind::Cfg, Some(hint), _) => {
                    errors.push(format!("{origin} is not known here; {hint}"))
                }
                (OriginKind::Cfg, ..) | (OriginKind::File, None, Some(_)) => {
                    errors.push(problem.to_string())
                }
                (OriginKind::Env, _, Some(meant))
                    if origin.name().is_some_and(|name| name.eq_ignore_ascii_case(meant)) =>
                {
                    warnings.push(format!("{origin} is ignored; write {meant}"));
                }
                (_, Some(hint), _) => warnings.push(format!("{origin} is not known here; {hint}")),
                (OriginKind::Env, None, meant) => warnings
                    .extend(meant.map(|name| format!("{origin} is ignored; did you mean {name}?"))),
                _ => warnings.push(problem.to_string()),
            }
        }
        Ok(Self { registry, errors, warnings })
    }

    /// Prints the warnings, and fails if any setting is bad.
    pub fn strictly(self) -> Result<Registry, Failure> {
        terminal::warnings(&self.warnings);
        if self.errors.is_empty() { Ok(self.registry) } else { Err(Failure::bad(self.errors)) }
    }

    /// Prints all that is wrong, and carries on with defaults in place of the bad settings.
    pub fn leniently(self) -> Registry {
        terminal::warnings(&self.warnings);
        terminal::errors(&self.errors);
        self.registry
    }
}

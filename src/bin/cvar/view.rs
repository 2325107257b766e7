//! The variables that a command looks at, with their values.

use cvarkit::__command::Typos;
use cvarkit::{Entry, OriginKind, Problem, Registry, Snapshot, builtin};

use crate::options::Options;
use crate::outcome::{Failure, Status};
use crate::terminal;

pub struct View {
    pub snapshot: Snapshot,
    /// Resolves every spelling of a name.
    names: Registry,
}

/// What a bad setting does to a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBadSetting {
    Fail,
    /// Reports it, and shows the default.
    CarryOn,
}

fn declare(registry: &Registry, options: &Options) -> Result<(), Failure> {
    if options.catalog.is_empty() {
        return Ok(builtin::register(registry)?);
    }
    options.catalog.iter().try_for_each(|path| {
        let declared = registry.declare_catalog(&Snapshot::read(path)?);
        declared.map_err(|error| Failure::unusable(format!("{}: {error}", path.display())))
    })
}

/// Sorts the settings that nobody claimed into errors and warnings. Files and the environment are
/// shared with other programs, so only a near miss there is ours to judge.
fn judge_unclaimed(registry: &Registry, errors: &mut Vec<String>, warnings: &mut Vec<String>) {
    let unclaimed = registry.unclaimed();
    if unclaimed.is_empty() {
        return;
    }
    let variables: Vec<_> = registry.variables().collect();
    let typos = Typos::new(variables.iter().map(|variable| variable.spec()));
    for problem in unclaimed {
        let Some(origin) = problem.origin() else { continue };
        let meant = || typos.near_miss(origin.name()?);
        match origin.kind() {
            OriginKind::Cfg => errors.push(problem.to_string()),
            OriginKind::Env => warnings
                .extend(meant().map(|name| format!("{origin} is ignored; did you mean {name}?"))),
            _ if errors.len() < terminal::MOST_COMPLAINTS
                && problem.suggestion().is_some()
                && meant().is_some() =>
            {
                errors.push(problem.to_string());
            }
            _ => warnings.push(problem.to_string()),
        }
    }
}

impl View {
    pub fn load(options: &Options, on_bad_setting: OnBadSetting) -> Result<Self, Failure> {
        let builder = options
            .config
            .iter()
            .fold(Registry::builder().lenient(), |builder, file| builder.file(file));
        let registry =
            options.cfg.iter().fold(builder, |builder, argument| builder.cfg(argument)).build()?;
        declare(&registry, options)?;

        let texts =
            |problems: Vec<Problem>| problems.iter().map(Problem::to_string).collect::<Vec<_>>();
        let (mut errors, mut warnings) = (texts(registry.problems()), texts(registry.warnings()));
        judge_unclaimed(&registry, &mut errors, &mut warnings);
        terminal::warnings(&warnings);
        if on_bad_setting == OnBadSetting::Fail && !errors.is_empty() {
            return Err(Failure { messages: errors, status: Status::Bad });
        }
        terminal::errors(&errors);
        Ok(Self { snapshot: registry.snapshot(), names: registry })
    }

    /// The variable that has `name` in any spelling.
    pub fn entry(&self, name: &str) -> Result<&Entry, Failure> {
        let warned = self.names.warnings().len();
        let variable = self.names.find(name).map_err(Failure::unusable)?;
        terminal::warnings(&self.names.warnings()[warned..]);
        self.snapshot
            .get(variable.name())
            .ok_or_else(|| Failure::unusable(format!("{name} has no value")))
    }
}

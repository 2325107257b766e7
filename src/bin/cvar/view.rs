//! The variables that a command looks at, with their values.

use cvarkit::__command::{Job, Purpose, Request};
use cvarkit::check::Checker;
use cvarkit::{Entry, Registry, Snapshot};

use crate::options::Options;
use crate::outcome::Failure;
use crate::remote::Remote;
use crate::{job, terminal};

pub struct View {
    pub snapshot: Snapshot,
    /// Resolves every spelling of a name.
    names: Registry,
    /// Knows the variables of other releases, if these are ours and not a process's or an MPI's.
    checker: Option<Checker>,
}

/// What a bad setting does to a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBadSetting {
    Fail,
    /// Reports it, and shows the default.
    CarryOn,
}

impl View {
    pub fn load(options: &Options, on_bad_setting: OnBadSetting) -> Result<Self, Failure> {
        if options.pid.is_some() {
            return Self::of(Remote::connect(options)?.ask(&Request::Dump)?);
        }
        if let Some(library) = &options.mpi {
            let installed = job::installed_mpi(library, true)?;
            terminal::notes(&installed.notes);
            return Self::of(installed.snapshot);
        }
        let checker = options.checker()?;
        let loaded = options.job(&checker, Purpose::Show)?;
        let names = match on_bad_setting {
            OnBadSetting::Fail => job::strictly(loaded)?,
            OnBadSetting::CarryOn => job::leniently(loaded),
        };
        Ok(Self { snapshot: names.snapshot(), names, checker: Some(checker) })
    }

    pub fn of(snapshot: Snapshot) -> Result<Self, Failure> {
        let names = Registry::new();
        names.declare_catalog(&snapshot)?;
        Ok(Self { snapshot, names, checker: None })
    }

    /// The variable that has `name` in any spelling.
    pub fn entry(&self, name: &str) -> Result<&Entry, Failure> {
        let warned = self.names.warnings().len();
        let variable = self.names.find(name).map_err(|error| {
            let hint = self.checker.as_ref().and_then(|checker| Job::hint_for_name(checker, name));
            Failure::unusable(
                hint.map_or(error.to_string(), |hint| format!("{name} is not known here; {hint}")),
            )
        })?;
        terminal::warnings(&self.names.warnings()[warned..]);
        self.snapshot
            .get(variable.name())
            .ok_or_else(|| Failure::unusable(format!("{name} has no value")))
    }
}

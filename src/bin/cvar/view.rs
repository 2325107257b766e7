//! The variables that a command looks at, with their values.

use cvarkit::__command::Request;
use cvarkit::{Entry, Registry, Snapshot};

use crate::options::Options;
use crate::outcome::Failure;
use crate::remote::Remote;
use crate::sources::{Loaded, Mpich};
use crate::{installed, mpich, terminal};

pub struct View {
    pub snapshot: Snapshot,
    /// Resolves every spelling of a name.
    names: Registry,
    has_built_ins: bool,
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
            let installed = installed::load(library, true)?;
            terminal::notes(&installed.notes);
            return Self::of(installed.snapshot);
        }
        let loaded = Loaded::new(options, Mpich::BuiltIn)?;
        let registry = if on_bad_setting == OnBadSetting::Fail {
            loaded.strictly()?
        } else {
            loaded.leniently()
        };
        Ok(Self {
            snapshot: registry.snapshot(),
            names: registry,
            has_built_ins: options.catalog.is_empty(),
        })
    }

    pub fn of(snapshot: Snapshot) -> Result<Self, Failure> {
        let names = Registry::new();
        names.declare_catalog(&snapshot)?;
        Ok(Self { snapshot, names, has_built_ins: false })
    }

    /// The variable that has `name` in any spelling.
    pub fn entry(&self, name: &str) -> Result<&Entry, Failure> {
        let warned = self.names.warnings().len();
        let variable = self.names.find(name).map_err(|error| {
            let hint = self.has_built_ins.then(|| mpich::releases().hint_for_name(name)).flatten();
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

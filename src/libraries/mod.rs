//! What we know of outside libraries: their variables, their releases, and how they read settings.
//!
//! Each has a folder with an implementation of [`Library`], and a place in [`LIBRARIES`].

// The MPI_T library needs only the tables.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod mpich;
mod mscclpp;
mod nd4j;
pub mod openmpi;
mod reading;
mod simgrid;
mod table;

pub use reading::Reading;
pub use table::{Definition, Idle, Name, Release, Table};

use crate::spec::Role;
use crate::{Spec, Value};

pub static LIBRARIES: [&dyn Library; 5] =
    [&mpich::Mpich, &nd4j::Nd4j, &mscclpp::Mscclpp, &simgrid::Simgrid, &openmpi::OpenMpi];

/// The way by which a setting arrives, which decides who reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Environment,
    /// An option on a library's own command line, such as SimGrid's `--cfg=`.
    Argument,
    /// A library's own file, such as `mpich.conf`.
    LibraryFile,
    /// A `KEY=VALUE` file, which cvarkit reads and a shell may put into the environment.
    SettingsFile,
    /// A JSON file, which only cvarkit reads.
    Json,
    /// The `--cfg` of `cvar` itself.
    OwnCfg,
}

impl Channel {
    pub fn reaches_environment(self) -> bool {
        matches!(self, Self::Environment | Self::LibraryFile | Self::SettingsFile)
    }
}

/// What a library does about one of a variable's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameUse {
    Reads,
    /// The name is cvarkit's addition, and never was the library's.
    LeavesToCvarkit,
    /// It looks like one of the library's names, but is not read.
    Ignores,
    Aborts,
}

/// What is known of a name that none of a library's variables has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OtherName {
    /// The library has it, but we do not know its values.
    Unlisted,
    /// It belongs to this vendor, plugin or build, however much it looks like a typo.
    Foreign(&'static str),
    /// It was dropped in favour of this name.
    Renamed(&'static str),
    /// The library aborts on it.
    Fatal,
    /// If a later release has it, the value will be misread: why, and what to write.
    Risky(&'static str, &'static str),
}

/// A setting in a library's own file, or a line that spoils the file.
#[derive(Default)]
pub struct FileLine {
    /// Counted from 1.
    pub line: usize,
    /// The name and value that the writer meant.
    pub setting: Option<(String, String)>,
    /// Whether it beats the environment and earlier lines.
    pub is_forced: bool,
    pub trouble: Option<LineTrouble>,
}

/// How a library's reading of a line differs from what the line seems to say.
pub enum LineTrouble {
    /// The line has no effect, for this reason.
    Skipped(String),
    /// The library reads no further, for this reason.
    SpoilsRest(String),
    /// The library takes this other text for the value, for this reason.
    Altered(String, &'static str),
}

/// One outside library.
pub trait Library: Sync {
    /// Its name on the command line, such as `mpich`.
    fn name(&self) -> &'static str;

    /// Its name in a message, such as `MPICH`.
    fn title(&self) -> &'static str;

    /// How the names that look like its own begin, in upper case.
    fn prefixes(&self) -> &'static [&'static str];

    /// How its other names begin. Its table is loaded only for a name that begins like one of
    /// these.
    fn other_prefixes(&self) -> &'static [&'static str] {
        &[]
    }

    /// Its variables, in every release that we know.
    fn load(&self) -> Table;

    /// The option of `cvar` that chooses one of its releases.
    fn release_option(&self, version: &str) -> String {
        format!("--release {}={version}", self.name())
    }

    /// The variables that most users look for, by their own names.
    fn common(&self) -> &'static [&'static str] {
        &[]
    }

    fn name_use(
        &self,
        definition: &Definition,
        name: &str,
        role: Role,
        channel: Channel,
    ) -> NameUse;

    /// What it makes of a text, faults included.
    fn read(&self, definition: &Definition, text: &str) -> Reading;

    /// Whether it looks at the text under a name that loses to another of the same variable.
    fn reads_shadowed(&self, _spec: &Spec, is_well_formed: bool) -> bool {
        !is_well_formed
    }

    /// The text that should give it `value`, or `None` if the name has to be unset. The error says
    /// why no text will do.
    fn text_for(&self, spec: &Spec, value: &Value) -> Result<Option<String>, String> {
        Ok(Some(reading::plain_text(spec, value)))
    }

    /// What probably was meant by a text that cvarkit takes as it is, and the library does not.
    fn guess(&self, _spec: &Spec, _text: &str) -> Option<Value> {
        None
    }

    /// The argument that passes a setting to it, if this name is not for the environment.
    fn argument(&self, _name: &str, _text: &str) -> Option<Result<String, String>> {
        None
    }

    fn other_name(&self, _name: &str, _text: Option<&str>, _channel: Channel) -> Option<OtherName> {
        None
    }

    /// Pairs of variables of which it lowers the first to the second.
    fn lowers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Reads a file as it does, if a file of this name is its own.
    fn read_file(&self, _file_name: &str, _bytes: &[u8]) -> Option<Vec<FileLine>> {
        None
    }

    /// The oldest release that reads its own file, unless all do.
    fn reads_file_since(&self) -> Option<Release> {
        None
    }
}

impl dyn Library {
    /// The text from which the library gets `value`, checked by reading it back.
    pub fn spell(&self, definition: &Definition, value: &Value) -> Result<Option<String>, String> {
        let spec = &definition.spec;
        let text = if *value == Value::Unset { None } else { self.text_for(spec, value)? };
        let Some(text) = text else { return Ok(None) };
        self.argument(spec.name(), &text).transpose()?;
        match self.read(definition, &text) {
            reading if reading.amounts_to(spec, value) => Ok(Some(text)),
            reading => Err(reading.in_words(self.title(), spec)),
        }
    }
}

/// Whether it is among the few variables that most users of its library look for.
pub fn is_common(spec: &Spec) -> bool {
    LIBRARIES.iter().any(|library| library.common().contains(&spec.name()))
}

/// The built-in variables of one namespace, for a library of which we know one release.
fn built_ins(namespace: &str) -> impl Iterator<Item = Definition> {
    crate::builtin::specs().filter(move |spec| spec.namespace() == namespace).map(Definition::new)
}

/// For a library that reads a variable's own name and its extra ones, from the environment.
fn own_names_only(spec: &Spec, name: &str, channel: Channel) -> NameUse {
    let is_own = name == spec.name() || spec.extras().extra_env.iter().any(|env| env == name);
    if is_own && channel.reaches_environment() { NameUse::Reads } else { NameUse::LeavesToCvarkit }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_is_sound_and_has_its_common_variables() {
        for library in LIBRARIES {
            let table = library.load();
            assert_eq!(table.unsound, [] as [String; 0], "{}", library.name());
            let has = |name: &&str| !table.names_like(name).is_empty();
            assert_eq!(library.common().iter().find(|name| !has(name)), None);
        }
    }
}

//! Open MPI, which describes its own parameters.

mod installed;
mod reading;

pub use installed::{PARAMETER_FILES, define, origin_in_files};

use super::{Channel, Definition, Library, NameUse, Reading, Table};
use crate::spec::Role;

/// What stands before a parameter's name in the environment.
pub const PREFIX: &str = "OMPI_MCA_";

pub struct OpenMpi;

impl Library for OpenMpi {
    fn name(&self) -> &'static str {
        "openmpi"
    }

    fn title(&self) -> &'static str {
        "Open MPI"
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &[PREFIX]
    }

    fn load(&self) -> Table {
        Table::default()
    }

    fn name_use(&self, _: &Definition, name: &str, _: Role, channel: Channel) -> NameUse {
        let is_read = channel.reaches_environment() && name.starts_with(PREFIX);
        if is_read { NameUse::Reads } else { NameUse::LeavesToCvarkit }
    }

    fn read(&self, definition: &Definition, text: &str) -> Reading {
        reading::read(definition, text)
    }
}

//! The options and names that concern MPICH.

use std::ffi::OsStr;

use cvarkit::__command::Release;
pub use cvarkit::__command::releases;

use crate::options::Options;
use crate::outcome::Failure;

/// The release that `--mpich` or `CVAR_MPICH` names.
pub fn chosen(options: &Options) -> Result<Option<Release>, Failure> {
    options
        .mpich
        .as_ref()
        .map(|version| releases().find(version).map_err(Failure::unusable))
        .transpose()
}

/// Whether MPICH, or a vendor's variant of it, may take this environment name for a setting.
pub fn is_setting(name: &OsStr) -> bool {
    ["MPICH_", "MPIR_PARAM_", "MPIR_CVAR_"]
        .iter()
        .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}

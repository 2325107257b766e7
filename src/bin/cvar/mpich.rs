//! The table of MPICH's releases, which only the command carries.

use std::ffi::OsStr;
use std::sync::LazyLock;

use cvarkit::__command::{Release, Releases};

use crate::options::Options;
use crate::outcome::Failure;

pub fn releases() -> &'static Releases {
    static RELEASES: LazyLock<Releases> = LazyLock::new(|| {
        Releases::parse(include_str!("../../../categories/mpich-releases.json"))
            .expect("the shipped table is sound")
    });
    &RELEASES
}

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

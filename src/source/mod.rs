//! Sources of settings: the environment, files and `--cfg`. Plain data with an origin; this layer
//! knows no registry and no variable.

pub(crate) mod cfg;
#[cfg(feature = "builtin")]
mod csv;
pub(crate) mod dump;
mod json;
pub(crate) mod key_value;
pub(crate) mod text;

use std::ffi::OsString;
use std::path::Path;

use crate::error::{Error, ErrorKind, Problem};
use crate::limits;
use crate::origin::{Origin, OriginKind};
use crate::value::Input;
use text::TextFile;

/// One name and value, as a source spelled them.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub origin: Origin,
    pub input: Input,
    pub caveat: Option<Caveat>,
}

/// Something about a setting that can be judged only once its variable is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// It runs past a separator of `--cfg`, which only a list or mask can explain.
    Continued,
    /// It holds a `$` that a shell would expand, and we do not.
    Unexpanded,
}

impl Setting {
    pub fn new(origin: Origin, input: Input) -> Self {
        Self { origin, input, caveat: None }
    }

    pub fn name(&self) -> &str {
        self.origin.name().unwrap_or_default()
    }
}

/// The settings of an environment. A name that is not UTF-8 cannot be one of ours.
pub fn environment(entries: impl IntoIterator<Item = (OsString, OsString)>) -> Vec<Setting> {
    let setting = |(name, value): (OsString, OsString)| {
        let input = value
            .into_string()
            .map_or_else(|raw| Input::NotUtf8(raw.display().to_string()), Input::Text);
        Some(Setting::new(Origin::named(OriginKind::Env, name.to_str()?), input))
    };
    entries.into_iter().filter_map(setting).collect()
}

/// The settings of a file in any of the three forms. A bad line fails the whole file.
pub fn read_file(path: &Path) -> Result<Vec<Setting>, Error> {
    parse_file(&TextFile::read(path)?)
}

pub fn parse_file(file: &TextFile) -> Result<Vec<Setting>, Error> {
    if file.is_json() { json::parse(file) } else { key_value::parse(file) }
}

fn too_many_rows(file: &TextFile) -> Problem {
    file.problem(
        None,
        ErrorKind::Unreadable,
        format!("has more than the limit of {} entries", limits::ROWS),
    )
}

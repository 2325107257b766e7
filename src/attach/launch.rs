//! What `cvar run --attach` tells the preloaded library, through the environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Tables;
use super::verified::Verified;

const LIBRARY: &str = "CVAR_ATTACH_LIBRARY";
const RECORD: &str = "CVAR_ATTACH_RECORD";
const TABLES: &str = "CVAR_ATTACH_TABLES";
const RETUNE: &str = "CVAR_ATTACH_RETUNE";
const ON_MISMATCH: &str = "CVAR_ATTACH_ON_MISMATCH";
pub const TIMEOUT: &str = "CVAR_ATTACH_TIMEOUT";
const PRELOAD: &str = "LD_PRELOAD";
const FILE_NAME: &str = "libcvarkit-attach.so";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum OnMismatch {
    Stop,
    Warn,
}

/// What is not given is left to an outer `cvar run --attach`.
pub struct Attachment {
    pub record: Option<PathBuf>,
    pub tables: Option<PathBuf>,
    pub retune: bool,
    pub on_mismatch: Option<OnMismatch>,
}

fn given(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|text| !text.is_empty())
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// How long a rank waits for another at the start.
pub fn patience() -> Result<Duration, String> {
    let Some(text) = given(TIMEOUT) else { return Ok(crate::limits::ATTACH_TIME) };
    let seconds = text.to_str().and_then(|text| text.trim().parse().ok());
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .filter(|time| !time.is_zero())
        .ok_or_else(|| format!("{TIMEOUT}: {text:?} is not a number of seconds above 0"))
}

fn absolute(path: &Path) -> Result<PathBuf, String> {
    std::path::absolute(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|error| error.to_string())?;
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let path = absolute(&given(LIBRARY).map_or(prefix.join("lib").join(FILE_NAME), Into::into))?;
    if !path.is_file() {
        let quoted = shlex::try_quote(prefix.to_str().unwrap_or("PREFIX")).unwrap_or_default();
        return Err(match given(LIBRARY) {
            Some(_) => format!("{LIBRARY} names {}, which is no file", path.display()),
            None => format!(
                "--attach needs {}; in cvarkit's source, run `src/ffi/install.sh {quoted} attach`, \
                 or name the library in {LIBRARY}",
                path.display()
            ),
        });
    }
    if path.as_os_str().as_encoded_bytes().iter().any(|byte| b" :$".contains(byte)) {
        let why = "the loader cannot preload a path with a blank, a colon or a dollar sign";
        return Err(format!(
            "{}: {why}; link to it, and name the link in {LIBRARY}",
            path.display()
        ));
    }
    Ok(path)
}

impl Attachment {
    #[cfg(feature = "attach")]
    pub(super) fn from_environment() -> Self {
        Self {
            record: given(RECORD).map(Into::into),
            tables: given(TABLES).map(Into::into),
            retune: given(RETUNE).is_some(),
            on_mismatch: given(ON_MISMATCH).and_then(|text| text.to_str()?.parse().ok()),
        }
    }

    /// What to add to the environment. It refuses what would fail once the job has started.
    pub fn environment(&self) -> Result<Vec<(&'static str, OsString)>, String> {
        patience()?;
        if self.retune || self.tables.is_some() {
            Verified::given()?;
        }
        let mut preload = library()?.into_os_string();
        // Last, since a sanitizer's library insists on being first.
        if let Some(mut others) = given(PRELOAD) {
            others.extend([":".as_ref(), &*preload]);
            preload = others;
        }
        let mut environment = vec![(PRELOAD, preload)];
        if let Some(path) = &self.record {
            let path = absolute(path)?;
            if path.is_dir() || !path.parent().is_some_and(Path::is_dir) {
                return Err(format!("--record {}: name a file in a folder", path.display()));
            }
            environment.push((RECORD, path.into()));
        }
        if let Some(path) = &self.tables {
            Tables::read(path).map_err(|error| error.to_string())?;
            environment.push((TABLES, absolute(path)?.into()));
        }
        environment.extend(self.retune.then(|| (RETUNE, "1".into())));
        environment.extend(self.on_mismatch.map(|choice| (ON_MISMATCH, choice.to_string().into())));
        Ok(environment)
    }
}

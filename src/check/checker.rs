//! The variables that a check knows, and the way from inputs to findings.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::dialect::Dialect;
use super::inputs::{self, Steps};
use super::{Finding, Typos, history};
use super::{Release, Releases};
use crate::spec::{MPICH, Role};
use crate::{Error, Spec, builtin};

/// One definition of a variable.
pub(super) struct Known {
    pub spec: Spec,
    pub dialect: Option<Dialect>,
    /// The MPICH releases that define it so. Empty if releases do not come into it.
    pub releases: Vec<Release>,
}

/// A name of a [`Known`] variable.
pub(super) struct Name {
    pub spelled: String,
    pub role: Role,
    /// Its place among the variable's names, weakest first.
    pub rank: usize,
    pub known: usize,
}

pub struct Checker<'a> {
    pub(super) known: Vec<Known>,
    /// By name in upper case.
    names: HashMap<String, Vec<Name>>,
    pub(super) typos: Typos,
    pub(super) releases: Option<&'a Releases>,
    /// The one release to judge by. Without it, any will do.
    pub(super) chosen: Option<Release>,
    pub(super) home: Option<String>,
}

impl<'a> Checker<'a> {
    /// Checks for the four built-in libraries.
    pub fn for_built_ins(releases: &'a Releases, chosen: Option<Release>) -> Self {
        let others = builtin::specs()
            .filter(|spec| spec.namespace() != MPICH)
            .map(|spec| (spec, Vec::new()));
        let mpich = releases
            .definitions
            .iter()
            .map(|definition| (definition.spec.clone(), definition.releases.clone()));
        let known = mpich.chain(others).map(|(spec, releases)| Known {
            dialect: Dialect::of(&spec),
            spec,
            releases,
        });
        Self { releases: Some(releases), chosen, ..Self::new(known.collect()) }
    }

    /// Checks for these variables alone. With `in_dialect`, they are the original libraries' own.
    pub fn for_specs(specs: impl Iterator<Item = Spec>, in_dialect: bool) -> Self {
        let known = |spec| Known {
            dialect: Dialect::of(&spec).filter(|_| in_dialect),
            spec,
            releases: Vec::new(),
        };
        Self::new(specs.map(known).collect())
    }

    fn new(mut known: Vec<Known>) -> Self {
        known.retain_mut(|known| known.spec.settle().is_ok());
        let mut names: HashMap<String, Vec<Name>> = HashMap::default();
        let own_names: foldhash::HashSet<String> =
            known.iter().map(|known| known.spec.name().to_ascii_uppercase()).collect();
        for (index, Known { spec, .. }) in known.iter().enumerate() {
            for (rank, spelling) in spec.spellings().into_iter().enumerate() {
                if spelling.has_infix()
                    && !spelling.is(spec.name())
                    && own_names.contains(&spelling.to_string())
                {
                    continue;
                }
                let name =
                    Name { spelled: spelling.to_string(), role: spelling.role, rank, known: index };
                names.entry(name.spelled.to_ascii_uppercase()).or_default().push(name);
            }
        }
        let typos = Typos::new(known.iter().map(|known| &known.spec));
        let home = std::env::var("HOME").ok().filter(|home| !home.is_empty());
        Self { known, names, typos, releases: None, chosen: None, home }
    }

    /// The names that equal `typed` but for letter case.
    pub(super) fn names_like(&self, typed: &str) -> &[Name] {
        self.names.get(&typed.to_ascii_uppercase()).map_or(&[], Vec::as_slice)
    }

    /// Whether some variable of some release has this name.
    pub fn knows(&self, name: &str) -> bool {
        self.names_like(name).iter().any(|known| known.spelled == name)
    }

    pub(super) fn applies(&self, known: &Known) -> bool {
        self.chosen
            .is_none_or(|release| known.releases.is_empty() || known.releases.contains(&release))
    }

    /// Judges a job script or a settings file.
    pub fn check_file(&self, path: &Path) -> Result<Vec<Finding>, Error> {
        Ok(self.check(inputs::file(path, self.home.as_deref())?))
    }

    /// Judges a script or `KEY=VALUE` text as if it were the file `name`.
    pub fn check_text(&self, name: &str, bytes: &[u8]) -> Result<Vec<Finding>, Error> {
        let file = crate::source::text::TextFile::decode(name.into(), bytes);
        Ok(self.check(inputs::text(&file, self.home.as_deref())?))
    }

    /// Judges what `cvar` itself was given, taken together.
    pub fn check_sources(
        &self,
        with_environment: bool,
        config: &[PathBuf],
        cfg: &[String],
    ) -> Result<Vec<Finding>, Error> {
        Ok(self.check(inputs::sources(with_environment, config, cfg)?))
    }

    fn check(&self, Steps { steps, mut findings }: Steps) -> Vec<Finding> {
        findings.extend(history::review(self, &steps));
        findings.sort_by(|a, b| {
            (&a.file, a.line, b.severity, &a.name).cmp(&(&b.file, b.line, a.severity, &b.name))
        });
        findings.dedup_by(|a, b| {
            (&a.file, a.line, &a.name, &a.message) == (&b.file, b.line, &b.name, &b.message)
        });
        findings
    }
}

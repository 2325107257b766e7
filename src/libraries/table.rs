//! A library's variables, in each release that we know.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use crate::Spec;
use crate::source::Setting;
use crate::spec::Role;

/// A version of a library, such as `4.2.3`.
pub type Release = &'static str;

/// What a variable is in some releases. One that changed has several definitions.
#[derive(Clone)]
pub struct Definition {
    pub spec: Spec,
    /// A bit for each of the table's releases that defines it so.
    pub releases: u64,
    /// Which of the library's ways of reading applies, where the type does not tell.
    pub reader: SmolStr,
    /// Words that the reader takes, beyond those of the type.
    pub words: Vec<SmolStr>,
    /// Whether `list` and `dump` show it. The others are known only to a check or a launch.
    pub is_listed: bool,
    /// The release that brought it, where that is later than the table's release of its series.
    pub since: Option<SmolStr>,
    pub idle: Option<Idle>,
}

/// Why setting a variable changes nothing.
#[derive(Clone)]
pub enum Idle {
    /// The library declares it, and no code uses it.
    NeverUsed,
    /// The part that uses it is not in the installed build, which is described here.
    NotBuilt(String),
}

/// One of a definition's names.
pub struct Name {
    pub spelled: String,
    pub role: Role,
    /// Its place among the variable's names, weakest first.
    pub rank: usize,
    pub definition: usize,
}

#[derive(Default)]
pub struct Table {
    /// Oldest first, and at most 64. Empty if releases do not come into it.
    pub releases: Vec<Release>,
    /// Those of one variable stand together, oldest first.
    pub definitions: Vec<Definition>,
    /// Why definitions were left out. A test makes sure that none of ours is.
    #[cfg_attr(not(test), allow(dead_code))]
    pub unsound: Vec<String>,
    /// By name in upper case.
    names: OnceLock<HashMap<String, Vec<Name>>>,
    ceilings: OnceLock<Vec<(SmolStr, SmolStr)>>,
}

impl Definition {
    /// One that holds in every release.
    pub fn new(spec: Spec) -> Self {
        let (reader, words) = Default::default();
        Self { spec, releases: u64::MAX, reader, words, is_listed: true, since: None, idle: None }
    }
}

impl Table {
    pub fn new(releases: Vec<Release>, definitions: impl IntoIterator<Item = Definition>) -> Self {
        let mut definitions: Vec<Definition> = definitions.into_iter().collect();
        let mut unsound = Vec::new();
        definitions.retain_mut(|one| {
            one.spec
                .settle()
                .map_err(|why| unsound.push(format!("{}: {why}", one.spec.name())))
                .is_ok()
        });
        Self { releases, definitions, unsound, ..Self::default() }
    }

    /// The definitions of each variable.
    pub fn variables(&self) -> impl Iterator<Item = &[Definition]> {
        self.definitions.chunk_by(|a, b| a.spec.name() == b.spec.name())
    }

    fn index_names(&self) -> HashMap<String, Vec<Name>> {
        let specs = || self.definitions.iter().map(|definition| &definition.spec);
        let own_names: HashSet<&str> = specs().map(Spec::name).collect();
        let mut names: HashMap<String, Vec<Name>> = HashMap::default();
        for (definition, spec) in specs().enumerate() {
            for (rank, spelling) in spec.spellings().into_iter().enumerate() {
                let spelled = spelling.to_string();
                if !spelling.has_infix() || spelled == spec.name() || !own_names.contains(&*spelled)
                {
                    let name = Name { spelled, role: spelling.role, rank, definition };
                    names.entry(name.spelled.to_ascii_uppercase()).or_default().push(name);
                }
            }
        }
        names
    }

    /// The names that equal `typed` but for letter case.
    pub fn names_like(&self, typed: &str) -> &[Name] {
        let names = self.names.get_or_init(|| self.index_names());
        names.get(&typed.to_ascii_uppercase()).map_or(&[], Vec::as_slice)
    }

    /// The pairs of variables of which the first must not exceed the second.
    pub fn ceilings(&self) -> &[(SmolStr, SmolStr)] {
        let pair =
            |one: &Definition| Some((one.spec.name.clone(), one.spec.extras().at_most.clone()?));
        self.ceilings.get_or_init(|| self.definitions.iter().filter_map(pair).collect())
    }

    /// The places of the definitions for which the setting is legal.
    pub fn that_take(&self, setting: &Setting) -> impl Iterator<Item = usize> {
        self.names_like(setting.name()).iter().map(|name| name.definition).filter(|at| {
            let spec = &self.definitions[*at].spec;
            let is_legal = |value| spec.validate(value, Some("~")).is_ok();
            // A file's content is not what releases differ in, and is not worth reading twice.
            spec.ty.codec.is_some()
                || spec.parse_setting(setting).is_ok_and(|v| v.is_none_or(is_legal))
        })
    }

    /// A bit for each release.
    pub fn all_releases(&self) -> u64 {
        u64::MAX >> (64 - self.releases.len().max(1))
    }

    /// The bit of the release that stands for `version`: the last of its series that is not later,
    /// or else the first of its series. A bare series, such as `4.2`, means its last release.
    pub fn find_release(&self, version: &str) -> Option<u64> {
        let wanted = numbers(version)?;
        let in_series = |(_, release): &(usize, &Release)| {
            numbers(release).is_some_and(|known| known[..2] == wanted[..2])
        };
        let mut series = self.releases.iter().enumerate().filter(in_series);
        let not_later = series.clone().rfind(|(_, release)| numbers(release) <= Some(wanted));
        not_later.or(series.next()).map(|(at, _)| 1 << at)
    }

    /// Names some releases, such as `4.0.2 to 5.0.1`.
    pub fn in_words(&self, some: u64) -> String {
        let numbered: Vec<(usize, Release)> = self.releases.iter().copied().enumerate().collect();
        let runs = numbered.split(|(at, _)| some >> at & 1 == 0).filter_map(|run| match run {
            [] => None,
            [(_, only)] => Some(only.to_string()),
            [(_, first), (_, second)] => Some(format!("{first} and {second}")),
            [(_, first), .., (_, last)] => Some(format!("{first} to {last}")),
        });
        runs.collect::<Vec<_>>().join(", ")
    }
}

/// The major, minor and patch number of a version such as `v4.2`, `2.9.1+cu128` or `2.21.5-1`.
fn numbers(version: &str) -> Option<[u32; 3]> {
    let digits = |part: &str| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let mut parts = version.trim().trim_start_matches('v').split('.').map(digits);
    Some([parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(u32::MAX)])
}

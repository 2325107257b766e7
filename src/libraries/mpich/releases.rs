//! MPICH's variables in each release that we know.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use smol_str::SmolStr;

use crate::host::Lazy;
use crate::source::Setting;
use crate::spec::{MPICH, NotCompared};
use crate::value::{Choice, Input, Type, Width};
use crate::{Kind, Scope, Spec, Value, Verbosity, builtin};

/// A version of MPICH, such as `4.2.3`.
pub type Release = &'static str;

#[derive(Deserialize)]
struct Table<'a> {
    #[serde(borrow)]
    releases: Vec<&'a str>,
    categories: BTreeMap<SmolStr, SmolStr>,
    cvars: Vec<Row<'a>>,
}

#[derive(Deserialize)]
struct Row<'a> {
    name: SmolStr,
    #[serde(borrow)]
    releases: Vec<&'a str>,
    category: SmolStr,
    #[serde(rename = "type")]
    kind: SmolStr,
    default: &'a RawValue,
    #[serde(default)]
    choices: Vec<SmolStr>,
    #[serde(default)]
    alternates: Vec<SmolStr>,
    scope: Scope,
    #[serde(default)]
    verbosity: Verbosity,
    description: Option<SmolStr>,
}

/// One definition of a variable, and the releases in which it holds.
#[derive(Clone)]
pub struct Definition {
    pub spec: Spec,
    pub releases: Vec<Release>,
}

pub struct Releases {
    /// Oldest first.
    pub all: Vec<Release>,
    pub(crate) definitions: Vec<Definition>,
}

impl Row<'static> {
    fn definition(self, built_in: Option<&Spec>, about: Option<&SmolStr>) -> Option<Definition> {
        let stem = |name: &str| name.strip_prefix("MPIR_CVAR_").map(SmolStr::from);
        let default = Input::from_json(self.default).ok()?;
        let mut ty = Type::new(self.kind.parse().ok()?);
        ty.optional = default == Input::Null;
        ty.choices = Choice::list(self.choices.into_iter().zip(0..));
        if ty.kind == Kind::Int {
            ty.width = Width::I32;
        }
        let default = ty.parse_setting(&default).ok()??;
        let mut spec = *Spec::new(MPICH.into(), &stem(&self.name)?, ty, default);
        if let Some(built_in) = built_in {
            (spec.description, spec.unit) = (built_in.description.clone(), built_in.unit.clone());
            *spec.extras_mut() = built_in.extras().clone();
        }
        let alternates = self.alternates.iter().filter(|name| **name != self.name);
        spec.extras_mut().alternates = alternates.filter_map(|name| stem(name)).collect();
        spec.description = self.description.unwrap_or(spec.description);
        spec.category_description = NotCompared(about.cloned().unwrap_or_default());
        (spec.category_path, spec.scope, spec.verbosity) =
            (self.category, self.scope, self.verbosity);
        spec.settle().ok()?;
        Some(Definition { spec, releases: self.releases })
    }
}

pub fn releases() -> &'static Releases {
    static RELEASES: Lazy<Releases> = Lazy::new(|| {
        Releases::parse(include_str!("../../../categories/mpich-releases.json"))
            .expect("the shipped table is sound")
    });
    &RELEASES
}

impl Releases {
    fn parse(json: &'static str) -> Result<Self, String> {
        let Table { releases, mut categories, cvars } =
            serde_json::from_str(json).map_err(|e| e.to_string())?;
        let built_ins: HashMap<SmolStr, Spec> =
            builtin::specs().map(|spec| (spec.name.clone(), spec)).collect();
        categories.extend(
            built_ins
                .values()
                .map(|spec| (spec.category_path.clone(), spec.category_description.0.clone())),
        );
        let define = |row: Row<'static>| {
            let (name, about) = (row.name.clone(), categories.get(&row.category));
            row.definition(built_ins.get(&name), about)
                .ok_or_else(|| format!("the row of {name} is unsound"))
        };
        let mut definitions: Vec<Definition> =
            cvars.into_iter().map(define).collect::<Result<_, _>>()?;
        let age = |definition: &Definition| {
            releases.iter().position(|release| definition.releases.contains(release))
        };
        definitions.sort_by_key(|definition| (definition.spec.name.clone(), age(definition)));
        Ok(Self { all: releases, definitions })
    }

    /// The release of the same series as `version`, which may be `4.2` or `4.2.3`. MPICH seldom
    /// changes variables within a series.
    pub fn find(&self, version: &str) -> Result<Release, String> {
        let series = |version: &str| {
            let mut parts =
                version.trim().trim_start_matches('v').split('.').map(str::parse::<u32>);
            Some((parts.next()?.ok()?, parts.next()?.ok()?))
        };
        let found = self.all.iter().find(|release| series(release) == series(version));
        found.copied().ok_or_else(|| {
            format!("MPICH {version:?} is not known; write one of {}", self.all.join(", "))
        })
    }

    /// The variables of one release.
    pub fn specs_of(&self, release: Release) -> impl Iterator<Item = Spec> {
        let of_release = self
            .definitions
            .iter()
            .filter(move |definition| definition.releases.contains(&release));
        of_release.map(|definition| definition.spec.clone())
    }

    /// Each variable with the labels and names of all releases, and its oldest default. One that
    /// changed its type takes the oldest type, or the newest if `prefers_newest` says so.
    pub fn specs_of_any(
        &self,
        prefers_newest: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Spec> {
        self.definitions.chunk_by(|a, b| a.spec.name == b.spec.name).map(move |all| {
            let kind =
                all[if prefers_newest(&all[0].spec.name) { all.len() - 1 } else { 0 }].spec.kind();
            let alike: Vec<&Spec> = all
                .iter()
                .map(|definition| &definition.spec)
                .filter(|spec| spec.kind() == kind)
                .collect();
            let mut merged = alike[0].clone();
            let labels =
                alike.iter().flat_map(|spec| spec.choices()).map(|choice| choice.label().into());
            merged.ty.choices = Choice::list(first_of_each(labels).into_iter().zip(0..));
            if let Value::Enum(default) = &merged.default {
                merged.default = default.label().into();
            }
            merged.extras_mut().alternates =
                first_of_each(alike.iter().flat_map(|spec| spec.extras().alternates.clone()));
            merged
        })
    }

    /// Names the option under which there is a variable called `name`.
    pub fn hint_for_name(&self, name: &str) -> Option<String> {
        self.hint(self.having(name, |_| true))
    }

    /// Names the option under which the setting that `problem` is about would be legal.
    #[cfg(feature = "cli")]
    pub fn hint_for_problem(
        &self,
        registry: &crate::Registry,
        problem: &crate::Problem,
    ) -> Option<String> {
        self.hint(self.that_take(&registry.setting_from(problem.origin()?)?))
    }

    /// The releases in which the setting is legal.
    pub(crate) fn that_take(&self, setting: &Setting) -> Vec<Release> {
        self.having(setting.name(), |spec| {
            let parsed = spec.parse_setting(setting);
            parsed.is_ok_and(|value| value.is_none_or(|value| spec.validate(value, None).is_ok()))
        })
    }

    fn having(&self, name: &str, is_enough: impl Fn(&Spec) -> bool) -> Vec<Release> {
        let has_name =
            |spec: &Spec| spec.spellings().iter().any(|spelling| spelling.is_ignoring_case(name));
        let fitting = self.definitions.iter().filter(|d| has_name(&d.spec) && is_enough(&d.spec));
        fitting.flat_map(|definition| definition.releases.clone()).collect()
    }

    fn hint(&self, releases: Vec<Release>) -> Option<String> {
        let (series, _) = releases.first()?.rsplit_once('.')?;
        Some(format!(
            "it is legal in {}: pass your release, as in --mpich {series}",
            self.in_words(&releases)
        ))
    }

    /// Names some releases, such as `MPICH 4.0.2 to 5.0.1`.
    pub fn in_words(&self, some: &[Release]) -> String {
        let runs = self.all.split(|release| !some.contains(release)).filter_map(|run| match run {
            [] => None,
            [first, _, .., last] => Some(format!("{first} to {last}")),
            few => Some(few.join(" and ")),
        });
        format!("MPICH {}", runs.collect::<Vec<_>>().join(", "))
    }
}

fn first_of_each(words: impl Iterator<Item = SmolStr>) -> Vec<SmolStr> {
    let mut seen = foldhash::HashSet::default();
    words.filter(|word| seen.insert(word.clone())).collect()
}

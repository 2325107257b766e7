//! What differs among dumps, scripts and settings files.
//!
//! Dumps are read one at a time, and those that share a value are kept as runs of their numbers.
//! So time is linear, and dumps that agree take no memory.

#![allow(missing_docs)]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Checker;
use super::assignment::Event;
use super::job::{Job, Purpose};
use super::readers::{self, Context, Document, Role};
use super::verdict::text_of;
use crate::source::dump::Dump;
use crate::source::text::TextFile;
use crate::{Disagreement, Error, Origin, OriginKind, Ranks, Registry, Scope};

const UNKNOWN: &str = "(known only at run time)";
/// Stands for a library that only records know.
const RECORDS: &str = "records";

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(default)]
    scope: Scope,
    #[serde(borrow)]
    source: Option<&'a RawValue>,
    #[serde(borrow)]
    library: Option<&'a RawValue>,
    #[serde(borrow)]
    per_rank: Option<&'a RawValue>,
}

#[derive(Default)]
struct Tally {
    must_agree: bool,
    is_per_rank: bool,
    /// Whether some input sets it.
    is_set: bool,
    /// The JSON of its library's name, if it is not a built-in variable.
    library: Option<Box<str>>,
    /// By the value's JSON as the dump spells it.
    holders: HashMap<Box<str>, Ranks>,
}

#[derive(Default)]
pub struct Diff {
    dumps: usize,
    tallies: HashMap<String, Tally>,
    /// The dumps that know each library.
    knowing: HashMap<Box<str>, Ranks>,
    has_scripts: bool,
    /// What could not be compared.
    pub warnings: Vec<String>,
}

pub struct Difference {
    pub name: String,
    /// Whether the variable's scope asks for equal values.
    pub dangerous: bool,
    /// Smallest first.
    pub groups: Vec<Group>,
}

pub struct Group {
    /// `None` for the dumps that lack the variable.
    pub value: Option<serde_json::Value>,
    /// The dumps' numbers, in the order they were added.
    pub dumps: Ranks,
}

impl Diff {
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        let (name, bytes) = TextFile::read_bytes(Path::new(""), path)?;
        let file = TextFile::within_limits(name.clone(), &bytes)?;
        let has_key = |key| file.is_json() && file.text.contains(key);
        let is_broken = || {
            path.extension().is_some_and(|end| end == "json")
                && serde_json::from_str::<HashMap<String, &RawValue>>(&file.text).is_err()
        };
        if has_key("\"format\"") || has_key("\"cvars\"") || is_broken() {
            return self.add_dump(&file);
        }
        self.has_scripts = true;
        let dump = self.values_of(&Document::new(name.clone(), bytes)?)?;
        self.add_dump(&TextFile::decode(name, dump.as_bytes()))
    }

    /// The dump of a job that has the file's settings, the last of each name, and no others.
    fn values_of(&mut self, document: &Document) -> Result<String, Error> {
        let (checker, name) = (Checker::new(), &document.file.name);
        let mut environment: BTreeMap<String, Option<String>> = BTreeMap::new();
        let mut unexported = HashMap::default();
        let mut context = Context::new(&checker.known, Role::Named, Some(Path::new("/")));
        for event in readers::read(document, &mut context).transpose()?.unwrap_or_default() {
            match event {
                Event::Assign(one) if !one.is_void() => {
                    let is_seen = one.is_exported || environment.contains_key(&one.name);
                    let text = one.text.input().and_then(text_of);
                    match is_seen {
                        true => environment.insert(one.name, text),
                        false => unexported.insert(one.name, text),
                    };
                }
                Event::Export(name) => environment.extend(unexported.remove_entry(&name)),
                Event::Unset { name, .. } => drop(environment.remove(&name)),
                Event::Remark(remark) => self.warnings.push(format!("{name}: {}", remark.message)),
                Event::Assign(_) | Event::Launch(_) | Event::NextJob => {}
            }
        }
        environment.retain(|name, _| {
            checker.known.is_in_any_family(name)
                || checker.known.specs_called(name).next().is_some()
        });
        if environment.is_empty() {
            self.warnings.push(format!("{name}: no setting was found in it"));
        }
        for (variable, _) in environment.iter().filter(|(_, text)| text.is_none()) {
            self.warnings
                .push(format!("{name}: the value of {variable} is known only at run time"));
        }
        let texts =
            environment.into_iter().map(|(name, text)| (name, text.unwrap_or(UNKNOWN.into())));
        let texts: BTreeMap<String, String> = texts.collect();
        let job = Job::load(&checker, Registry::builder().env(texts.clone()), &[], Purpose::Show)?;
        let mut snapshot = job.snapshot_with_undeclared(&checker);
        // A text that gives no value must not pass for the default.
        let problems = job.registry.problems();
        let refused = problems.iter().filter_map(|one| Some((one.variable()?, one.origin()?)));
        let mut refused: HashMap<String, Origin> =
            refused.map(|(variable, origin)| (variable.into(), origin.clone())).collect();
        let unread = job.tabled.variables().filter(|one| one.entry.origin != one.origin);
        refused.extend(unread.map(|one| (one.entry.spec.name().into(), one.origin.clone())));
        for entry in snapshot.entries.iter_mut().filter(|entry| !entry.spec.secret) {
            if let Some(origin) = refused.remove(entry.spec.name()) {
                entry.value = origin
                    .name()
                    .and_then(|name| texts.get(name))
                    .cloned()
                    .unwrap_or_default()
                    .into();
                entry.origin = origin;
            }
        }
        Ok(snapshot.to_json())
    }

    /// What a record has beyond rank 0's values. A plain dump is not held to it.
    fn add_run(&mut self, run: &serde_json::Value, differences: Option<serde_json::Value>) {
        let differences = differences.and_then(|json| Vec::<Disagreement>::deserialize(json).ok());
        let among_ranks = differences.unwrap_or_default().into_iter().map(|difference| {
            // It is shown as JSON, which would escape double quotes.
            let values = difference.by_rank().replace('"', "'");
            (format!("{} (by rank)", difference.name()), values.into())
        });
        let of_run = ["library", "ranks"].map(|key| (format!("run.{key}"), run[key].clone()));
        for (name, value) in of_run.into_iter().chain(among_ranks) {
            let tally = self.tallies.entry(name).or_default();
            tally.library.get_or_insert(RECORDS.into());
            tally.holders.entry(value.to_string().into()).or_default().push(self.dumps);
        }
    }

    fn add_dump(&mut self, file: &TextFile) -> Result<(), Error> {
        let mut libraries = HashSet::default();
        let dump = Dump::<Row>::parse(file)?;
        if let Some(run) = dump.run.filter(|run| run["library"].is_string()) {
            self.add_run(&run, dump.differences);
            libraries.insert(RECORDS);
        }
        for row in dump.cvars.0 {
            libraries.extend(row.library.map(RawValue::get));
            let tally = match self.tallies.get_mut(&*row.name) {
                Some(tally) => tally,
                None => self.tallies.entry(row.name.into_owned()).or_default(),
            };
            tally.must_agree |= row.scope.must_agree();
            tally.is_per_rank |= row.per_rank.is_some_and(|json| json.get() == "true");
            if let Some(library) = row.library {
                let origin =
                    row.source.and_then(|json| serde_json::from_str::<Origin>(json.get()).ok());
                tally.is_set |= origin.is_none_or(|origin| origin.kind() != OriginKind::Default);
                tally.library.get_or_insert_with(|| library.get().into());
            }
            match tally.holders.get_mut(row.value.get()) {
                Some(holders) => holders.push(self.dumps),
                None => drop(
                    tally
                        .holders
                        .insert(row.value.get().into(), Ranks::of(self.dumps..self.dumps + 1)),
                ),
            }
        }
        for library in libraries {
            self.knowing.entry(library.into()).or_default().push(self.dumps);
        }
        self.dumps += 1;
        Ok(())
    }

    /// The dangerous differences first, then by name.
    pub fn differences(self) -> Vec<Difference> {
        // The dumps of a job's ranks differ in these by design. Two scripts do not.
        let compared =
            self.tallies.into_iter().filter(|(_, one)| self.has_scripts || !one.is_per_rank);
        let differing = compared.filter_map(|(name, tally)| {
            // Spellings of one value, such as a compact and an indented array, count as one.
            let mut by_value: HashMap<serde_json::Value, Vec<Ranks>> = HashMap::default();
            for (json, holders) in tally.holders {
                by_value
                    .entry(
                        serde_json::from_str(&json).unwrap_or_else(|_| String::from(json).into()),
                    )
                    .or_default()
                    .push(holders);
            }
            let group = |(value, holders): (_, Vec<Ranks>)| Group {
                value: Some(value),
                dumps: Ranks::union(&holders),
            };
            let mut groups: Vec<Group> = by_value.into_iter().map(group).collect();
            // A dump that knows nothing of a library agrees with those that leave it alone.
            let knowing =
                tally.library.filter(|_| !tally.is_set).and_then(|name| self.knowing.get(&name));
            let excused = knowing.map(|knowing| knowing.complement(self.dumps));
            let having = groups.iter().map(|group| &group.dumps).chain(&excused);
            let lacking = Ranks::union(having).complement(self.dumps);
            groups.extend((!lacking.is_empty()).then_some(Group { value: None, dumps: lacking }));
            groups.sort_by_key(|group| (group.dumps.len(), group.dumps.iter().next()));
            (groups.len() > 1).then_some(Difference { name, dangerous: tally.must_agree, groups })
        });
        let mut differences: Vec<Difference> = differing.collect();
        differences.sort_by(|a, b| (b.dangerous, &a.name).cmp(&(a.dangerous, &b.name)));
        differences
    }
}

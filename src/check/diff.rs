//! What differs among dumps.
//!
//! Dumps are read one at a time, and those that share a value are kept as runs of their numbers.
//! So time is linear, and dumps that agree take no memory.

#![allow(missing_docs)]

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::source::dump::Dump;
use crate::source::text::TextFile;
use crate::{Error, Ranks, Scope};

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(default)]
    scope: Scope,
}

#[derive(Default)]
struct Tally {
    must_agree: bool,
    /// By the value's JSON as the dump spells it.
    holders: HashMap<Box<str>, Ranks>,
}

#[derive(Default)]
pub struct Diff {
    dumps: usize,
    tallies: HashMap<String, Tally>,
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
        let file = TextFile::read(path)?;
        for row in Dump::<Row>::parse(&file)?.cvars.0 {
            let tally = match self.tallies.get_mut(&*row.name) {
                Some(tally) => tally,
                None => self.tallies.entry(row.name.into_owned()).or_default(),
            };
            tally.must_agree |= row.scope.must_agree();
            match tally.holders.get_mut(row.value.get()) {
                Some(holders) => holders.push(self.dumps),
                None => drop(
                    tally
                        .holders
                        .insert(row.value.get().into(), Ranks::of(self.dumps..self.dumps + 1)),
                ),
            }
        }
        self.dumps += 1;
        Ok(())
    }

    /// The dangerous differences first, then by name.
    pub fn differences(self) -> Vec<Difference> {
        let differing = self.tallies.into_iter().filter_map(|(name, tally)| {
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
            let lacking =
                Ranks::union(groups.iter().map(|group| &group.dumps)).complement(self.dumps);
            groups.extend((!lacking.is_empty()).then_some(Group { value: None, dumps: lacking }));
            groups.sort_by_key(|group| (group.dumps.len(), group.dumps.iter().next()));
            (groups.len() > 1).then_some(Difference { name, dangerous: tally.must_agree, groups })
        });
        let mut differences: Vec<Difference> = differing.collect();
        differences.sort_by(|a, b| (b.dangerous, &a.name).cmp(&(a.dangerous, &b.name)));
        differences
    }
}

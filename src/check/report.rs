//! All that a check found, and how much it could judge.

use std::sync::Arc;

use serde::Serialize;

use super::flow::Judged;
use super::{Finding, Severity};
use crate::libraries::OtherName;

/// The outcome of a check. It serialises as `cvar check --json` prints it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use = "the report may hold errors"]
pub struct Report {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    /// How much was judged. Without it, a lack of findings says nothing.
    pub summary: Summary,
}

/// How many settings a check saw, and which of them it could not judge.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The files that were read.
    pub files: usize,
    /// The assignments to names that look like a runtime's.
    pub settings: usize,
    /// Those whose name and value were judged.
    pub judged: usize,
    /// The others.
    pub not_judged: Vec<NotJudged>,
}

/// A setting of which a check cannot say whether it is right.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NotJudged {
    /// The name as the user typed it.
    pub name: String,
    /// The file, unless it is in the environment or `--cfg`.
    pub file: Option<Arc<str>>,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The reason in a few words, such as `unknown library`.
    pub why: &'static str,
}

impl Report {
    /// The highest severity among the findings.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    /// Adds the report of another check.
    pub fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.summary.files += other.summary.files;
        self.summary.settings += other.summary.settings;
        self.summary.judged += other.summary.judged;
        self.summary.not_judged.extend(other.summary.not_judged);
    }
}

fn why_not_judged(Judged { verdict, assignment, .. }: &Judged<'_>) -> Option<&'static str> {
    match &verdict.other {
        _ if verdict.near_miss.is_some() || verdict.mismatch().is_some() => None,
        _ if !verdict.uses.is_empty() => verdict.current().find_map(|one| one.not_judged),
        Some((_, OtherName::Fatal | OtherName::Renamed(_) | OtherName::Unread { .. })) => None,
        Some((_, OtherName::Unlisted)) => Some("its values are not known"),
        Some((_, OtherName::Foreign(_))) => Some("a name of other software"),
        _ if !assignment.is_exported => Some("the script's own variable"),
        _ if verdict.family.is_some_and(|family| !family.table().is_empty()) => {
            Some("unknown name")
        }
        _ => Some("unknown library"),
    }
}

impl Summary {
    pub(super) fn count(&mut self, setting: &Judged<'_>) {
        self.settings += 1;
        let Some(why) = why_not_judged(setting) else { return self.judged += 1 };
        let (name, span) = (setting.assignment.name.clone(), setting.assignment.span.as_ref());
        let (file, line) = (span.map(|span| span.file.clone()), span.and_then(|span| span.line));
        self.not_judged.push(NotJudged { name, file, line, why });
    }
}

//! What a check reports.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::step::{Assignment, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// As the user typed it. Empty for a finding about a whole line or file.
    pub name: String,
    pub message: String,
    pub file: Option<Arc<str>>,
    pub line: Option<usize>,
    /// What to write in place of the assignment.
    pub fix: Option<String>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// Whether this says no more than that the name is somebody else's.
    #[serde(skip)]
    pub is_foreign_name: bool,
}

/// One assignment, written anew so that nothing else on its line shows.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub fault: Range<usize>,
}

/// The part of an assignment that is at fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Name,
    Value,
}

impl Finding {
    pub(super) fn at(
        severity: Severity,
        place: Option<&Place>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            severity,
            name: String::new(),
            message: message.into(),
            file: place.map(|place| place.file.clone()),
            line: place.and_then(|place| place.line),
            fix: None,
            excerpt: None,
            is_foreign_name: false,
        }
    }

    pub(super) fn about(
        severity: Severity,
        assignment: &Assignment,
        message: impl Into<String>,
    ) -> Self {
        Self {
            name: assignment.name.clone(),
            ..Self::at(severity, assignment.place.as_ref(), message)
        }
    }

    /// Shows the assignment, with `text` as its value.
    pub(super) fn marking(self, assignment: &Assignment, part: Part, text: Option<&str>) -> Self {
        let (before, between) = assignment.form.frame();
        let text = assignment.form.line(&assignment.name, text.filter(|text| text.len() <= 200));
        let name = before.len()..before.len() + assignment.name.len();
        let fault = if part == Part::Name { name } else { name.end + between.len()..text.len() };
        Self { excerpt: Some(Excerpt { text, fault }), ..self }
    }

    pub(super) fn fixed_by(self, fix: Option<String>) -> Self {
        Self { fix, ..self }
    }
}

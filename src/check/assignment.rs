//! What a script, a settings file or an environment does, as far as settings go.

use std::sync::Arc;

use crate::source::TextForm;
use crate::value::Input;

pub enum Step {
    Assign(Assignment),
    Unset {
        name: String,
        branch: Branch,
    },
    /// `export NAME` for a name that was assigned before.
    Export(String),
    /// A program runs, and sees what is set. Assignments for one command end here.
    Launch,
}

/// The choices that lead to a place in a script, outermost first: (construct, arm).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Branch(pub Arc<[(usize, usize)]>);

impl Branch {
    pub fn enter(&self, construct: usize, arm: usize) -> Self {
        Self(self.0.iter().copied().chain([(construct, arm)]).collect())
    }

    /// Whether no run of the script reaches both places.
    pub fn excludes(&self, other: &Self) -> bool {
        let parting = self.0.iter().zip(other.0.iter()).find(|(a, b)| a != b);
        parting.is_some_and(|(a, b)| a.0 == b.0)
    }

    /// Whether every run that reaches `other` reaches this place too.
    pub fn covers(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

/// How an assignment is written, which says who reads it and how to write its fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An entry of the environment itself.
    Environment,
    Export,
    /// `NAME=VALUE` on a line of its own, not exported so far.
    Plain,
    /// `NAME=VALUE` before a command, or among its arguments as with `env`.
    Prefix,
    Setenv,
    /// A launcher's option, such as `-genv`, with `=` or a blank after the name.
    Option(&'static str, char),
    /// SimGrid's `--cfg=NAME:VALUE`.
    SimgridCfg,
    /// The `--cfg` of `cvar` itself.
    OwnCfg,
    /// A line of a `KEY=VALUE` file.
    Line {
        force: bool,
    },
    /// A member of a JSON file, which only cvarkit reads.
    Json,
}

impl Form {
    /// Whether it reaches one command only.
    pub fn is_for_one_command(self) -> bool {
        matches!(self, Self::Prefix | Self::Option(..) | Self::SimgridCfg | Self::OwnCfg)
    }

    /// Its rank among sources. A launcher's `-env` beats its `-genv`, which beats the shell.
    pub fn strength(self) -> u8 {
        match self {
            Self::Line { force: false } | Self::Json => 0,
            Self::Line { force: true } => 2,
            Self::SimgridCfg | Self::OwnCfg => 3,
            _ => 1,
        }
    }

    /// What stands before the name, and what between name and value.
    pub fn frame(self) -> (String, &'static str) {
        let (before, between) = match self {
            Self::Environment | Self::Export => ("export ", "="),
            Self::Plain | Self::Prefix | Self::Line { force: false } => ("", "="),
            Self::Line { force: true } => ("", ":force="),
            Self::Setenv => ("setenv ", " "),
            Self::Option(flag, joint) => {
                return (format!("{flag} "), if joint == '=' { "=" } else { " " });
            }
            Self::SimgridCfg => ("--cfg=", ":"),
            Self::OwnCfg => ("--cfg ", ":"),
            Self::Json => ("\"", "\": "),
        };
        (before.into(), between)
    }

    /// `text` as it has to be typed in this form.
    pub fn quote(self, text: &str) -> String {
        let is_plain = !text.is_empty()
            && text.chars().all(|c| c.is_alphanumeric() || "_-+.,:/=^@%".contains(c));
        match self {
            Self::Json => serde_json::Value::from(text).to_string(),
            _ if is_plain => text.into(),
            _ => format!("'{}'", text.replace('\'', r"'\''")),
        }
    }

    /// The assignment as it has to be typed. `None` leaves the value out.
    pub fn line(self, name: &str, text: Option<&str>) -> String {
        let (before, between) = self.frame();
        format!("{before}{name}{between}{}", text.map_or("...".into(), |text| self.quote(text)))
    }
}

/// How much is known of a value without running anything.
#[derive(Clone, Debug, PartialEq)]
pub enum Text {
    Known(Input),
    /// The `y` of `${X:-y}`.
    Fallback(Input),
    Unknown,
}

impl Text {
    pub fn input(&self) -> Option<&Input> {
        if let Self::Known(input) | Self::Fallback(input) = self { Some(input) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Some(Input::Text(text) | Input::NotUtf8(text)) = self.input() {
            Some(text)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<str>,
    pub line: Option<usize>,
}

pub struct Assignment {
    pub name: String,
    pub text: Text,
    pub text_form: Option<TextForm>,
    pub form: Form,
    pub place: Option<Place>,
    pub branch: Branch,
    pub malformed: Option<Malformed>,
}

/// A layout that the original library cannot read, whatever the value.
pub struct Malformed {
    pub why: &'static str,
    pub as_typed: String,
}

impl Assignment {
    pub fn new(name: &str, text: Text, form: Form, place: Option<Place>) -> Self {
        Self {
            name: name.into(),
            text,
            text_form: None,
            form,
            place,
            branch: Branch::default(),
            malformed: None,
        }
    }
}

//! Judging one value: what the person meant, against what is read.

use std::cmp::Ordering;

use super::dialect::{Dialect, Reading};
use super::finding::Part;
use super::step::{Assignment, Form, Text};
use super::{Finding, Severity};
use crate::source::Setting;
use crate::spec::{Limit, REDACTED};
use crate::value::{Fault, Input, number, quoted};
use crate::{Kind, Origin, OriginKind, Spec, Value};

/// What is wrong with a value.
pub struct Objection {
    pub finding: Finding,
    /// Whether it goes unnoticed when a stronger name is set too.
    pub only_if_it_wins: bool,
}

/// One assignment beside one definition of its variable.
pub struct Case<'a> {
    pub assignment: &'a Assignment,
    pub spec: &'a Spec,
    /// The original library, if it reads this very assignment.
    pub reader: Option<Dialect>,
    pub home: Option<&'a str>,
}

impl Case<'_> {
    /// What cvarkit takes from `input`. The error says whether the syntax was sound.
    fn meaning(&self, input: &Input) -> Result<Option<Value>, (Fault, bool)> {
        let origin = Origin::named(OriginKind::Env, &self.assignment.name);
        let setting =
            Setting { text_form: self.assignment.text_form, ..Setting::new(origin, input.clone()) };
        let parsed = self.spec.parse_setting(&setting).map_err(|fault| (fault, false))?;
        let home = self.home.or(Some("$HOME"));
        parsed
            .map(|value| {
                self.spec.validate_startup(value, home).map_err(|(_, fault)| (fault, true))
            })
            .transpose()
    }

    /// The legal number nearest to one that is out of range.
    fn nearest_limit(&self, text: &str) -> Option<Value> {
        let (extras, width) = (self.spec.extras(), self.spec.ty.width);
        let number = match self.spec.kind() {
            Kind::Float => {
                Value::Float(number::parse_float(text.trim(), &self.spec.ty.suffixes).ok()?)
            }
            _ => Value::Int(number::meant_integer(text)?.clamp(width.min(), width.max())),
        };
        let passed = |limit: &Option<Limit>, side| {
            limit.clone().filter(|limit| number.compare(&limit.value) == Some(side))
        };
        let limit = passed(&extras.min, Ordering::Less).or(passed(&extras.max, Ordering::Greater));
        self.spec.validate(limit.map_or(number, |limit| limit.value), None).ok()
    }

    /// The line that gives the variable `value`.
    pub fn fix(&self, value: &Value) -> Option<String> {
        let Assignment { name, form, .. } = self.assignment;
        let text = match self.reader {
            Some(dialect) => dialect.spell(self.spec, value).ok()?,
            None => Some(self.spec.to_text(value)).filter(|_| *value != Value::Unset),
        };
        match (text, form) {
            _ if self.spec.is_secret() => None,
            (Some(text), _) => Some(form.line(name, Some(&text))),
            (None, Form::Environment | Form::Export | Form::Plain) => Some(format!("unset {name}")),
            (None, Form::Setenv) => Some(format!("unsetenv {name}")),
            (None, _) => Some(format!("leave {name} out")),
        }
    }

    fn object(
        &self,
        severity: Severity,
        input: &Input,
        what: &str,
        meant: Option<&Value>,
        is_sound: bool,
    ) -> Objection {
        let Assignment { name, text, .. } = self.assignment;
        let shown = if self.spec.is_secret() { REDACTED.into() } else { quoted(&input.shown()) };
        let subject = if matches!(text, Text::Fallback(_)) { "the fall-back " } else { "" };
        let finding =
            Finding::about(severity, self.assignment, format!("{name}: {subject}{shown} {what}"));
        let finding = finding.marking(
            self.assignment,
            Part::Value,
            text.as_str().filter(|_| !self.spec.is_secret()),
        );
        // MPICH and cvarkit parse every name that is set, but judge only the winner.
        let is_parsed_anyway = match self.reader {
            Some(Dialect::Mpich) => self.spec.kind() != Kind::Enum,
            Some(dialect) => dialect == Dialect::Simgrid || !is_sound,
            None => !is_sound,
        };
        Objection {
            finding: finding.fixed_by(
                meant.and_then(|value| self.fix(value)).or_else(|| self.fix(&Value::Unset)),
            ),
            only_if_it_wins: !is_parsed_anyway,
        }
    }

    pub fn judge(&self, input: &Input) -> (Option<Value>, Option<Objection>) {
        let spec = self.spec;
        let reading = self
            .reader
            .zip(self.assignment.text.as_str())
            .map(|(dialect, text)| (dialect, dialect.read(spec, text)));
        let outcome = reading.as_ref().map(|(dialect, reading)| reading.in_words(*dialect, spec));
        let reading = reading.map(|(_, reading)| reading);
        match (self.meaning(input), outcome) {
            (Ok(value), None) => (value, None),
            (Ok(None), Some(_)) if reading == Some(Reading::Ignores) => (None, None),
            (Ok(None), Some(outcome)) => {
                let what = format!("looks like no setting, but {outcome}");
                (None, Some(self.object(Severity::Error, input, &what, Some(&Value::Unset), true)))
            }
            (Ok(Some(value)), Some(outcome)) => {
                let what = format!(
                    "means {}, but {outcome}",
                    if spec.to_text(&value).is_empty() {
                        "nothing".into()
                    } else {
                        spec.shown(&value)
                    }
                );
                let what = if spec.to_text(&value) == input.shown() {
                    format!("is not read as meant: {outcome}")
                } else {
                    what
                };
                let is_misread = reading.is_some_and(|reading| !reading.amounts_to(spec, &value));
                let objection = is_misread
                    .then(|| self.object(Severity::Error, input, &what, Some(&value), true));
                (Some(value), objection)
            }
            (Err((fault, is_sound)), outcome) => {
                let guess = fault
                    .fix
                    .as_ref()
                    .and_then(|fix| self.meaning(&Input::Text(fix.clone())).ok().flatten());
                let is_read_as_meant = matches!((&reading, &guess), (Some(read @ Reading::Takes(_)), Some(guess)) if read.amounts_to(spec, guess));
                let reason = if spec.is_secret() { "is not legal" } else { &fault.reason };
                let (severity, outcome) = match outcome {
                    Some(outcome) if is_read_as_meant => (
                        Severity::Warning,
                        format!("; {outcome}, but programs built on cvarkit refuse it"),
                    ),
                    Some(outcome) => (Severity::Error, format!("; {outcome}")),
                    None => (Severity::Error, String::new()),
                };
                let what = format!("{reason}{outcome} (legal: {})", spec.legal_values());
                let guess = guess.or_else(|| self.nearest_limit(&input.shown()));
                (None, Some(self.object(severity, input, &what, guess.as_ref(), is_sound)))
            }
        }
    }
}

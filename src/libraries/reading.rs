//! How the original libraries read their settings, faults included. One file for each library.

pub(super) mod mpich;
mod mscclpp;
mod nd4j;
mod simgrid;

use super::step::Form;
use crate::spec::{MPICH, Role};
use crate::{Kind, Spec, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Dialect {
    #[strum(to_string = "MPICH")]
    Mpich,
    #[strum(to_string = "ND4J")]
    Nd4j,
    #[strum(to_string = "MSCCL++")]
    Mscclpp,
    #[strum(to_string = "SimGrid")]
    Simgrid,
}

/// What a library makes of a text.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Takes(Value),
    /// It carries on as if nothing were set.
    Ignores,
    Aborts,
    /// Something that no value describes. The words follow the library's name.
    Garbles(String),
}

impl Dialect {
    pub fn of(spec: &Spec) -> Option<Self> {
        match spec.namespace() {
            MPICH => Some(Self::Mpich),
            "ND4J" => Some(Self::Nd4j),
            "MSCCLPP" => Some(Self::Mscclpp),
            "SMPI" => Some(Self::Simgrid),
            _ => None,
        }
    }

    /// Whether the library itself looks at `name` in this form.
    pub fn reads_name(self, spec: &Spec, name: &str, role: Role, form: Form) -> bool {
        match (self, form) {
            (_, Form::Json) => false,
            (Self::Simgrid, Form::SimgridCfg | Form::OwnCfg) => name.starts_with("smpi/"),
            (_, Form::SimgridCfg | Form::OwnCfg) => false,
            (Self::Simgrid, _) => name == "SMPI_PRIVATIZATION",
            (Self::Mpich, _) => role == Role::Env,
            (Self::Nd4j, _) if !nd4j::has_env_name(spec) => false,
            (Self::Nd4j | Self::Mscclpp, _) => {
                name == spec.name() || spec.extras().extra_env.iter().any(|env| env == name)
            }
        }
    }

    pub fn read(self, spec: &Spec, text: &str) -> Reading {
        match self {
            Self::Mpich => mpich::read(spec, text),
            Self::Nd4j => nd4j::read(spec, text),
            Self::Mscclpp => mscclpp::read(spec, text),
            Self::Simgrid => simgrid::read(spec, text),
        }
    }

    /// The text from which the library gets `value`, or `None` if the name has to be unset.
    /// The error says why no text will do.
    pub fn spell(self, spec: &Spec, value: &Value) -> Result<Option<String>, String> {
        let text = match (self, value) {
            (_, Value::Unset) => return Ok(None),
            (Self::Nd4j, _) if !nd4j::has_env_name(spec) => {
                return Err("ND4J reads it from no environment name".into());
            }
            (Self::Nd4j, Value::Bool(false)) if nd4j::tests_presence(spec) => return Ok(None),
            (Self::Simgrid, Value::Bool(on)) => if *on { "yes" } else { "no" }.into(),
            (_, Value::Bool(on)) => u8::from(*on).to_string(),
            (Self::Nd4j, Value::Mask(mask)) if mask.bits() == 0 => "NONE".into(),
            (Self::Mscclpp, Value::Mask(mask))
                if mask.bits() == 0 && spec.name() == mscclpp::DEBUG_SUBSYS =>
            {
                "^ALL".into()
            }
            _ => spec.to_text(value),
        };
        if self == Self::Simgrid && text.contains(crate::source::cfg::SEPARATORS) {
            return Err("SimGrid's --cfg cannot carry a blank or a comma".into());
        }
        match self.read(spec, &text) {
            reading if reading.amounts_to(spec, value) => Ok(Some(text)),
            reading => Err(reading.in_words(self, spec)),
        }
    }
}

impl Reading {
    /// Whether the library then acts as if the variable had `value`.
    pub fn amounts_to(&self, spec: &Spec, value: &Value) -> bool {
        match self {
            Self::Takes(taken) => spec.to_text(taken) == spec.to_text(value),
            Self::Ignores => {
                value == spec.default() || (spec.to_text(value).is_empty() && spec.is_optional())
            }
            Self::Aborts | Self::Garbles(_) => false,
        }
    }

    pub fn in_words(&self, dialect: Dialect, spec: &Spec) -> String {
        let shown = |value: &Value| match spec.to_text(value) {
            text if text.is_empty() => "nothing".into(),
            text if matches!(spec.kind(), Kind::String | Kind::Path | Kind::List) => {
                crate::value::quoted(&text)
            }
            text => text,
        };
        match self {
            Self::Takes(value) => format!("{dialect} reads it as {}", shown(value)),
            Self::Ignores if *spec.default() == Value::Unset => format!("{dialect} ignores it"),
            Self::Ignores => format!("{dialect} ignores it and keeps {}", shown(spec.default())),
            Self::Aborts => format!("{dialect} aborts on it"),
            Self::Garbles(what) => format!("{dialect} {what}"),
        }
    }
}

/// The label that is exactly `word`, or that `word` is exactly a synonym of.
fn exact_choice(spec: &Spec, word: &str) -> Option<Value> {
    let is_exact = spec.choices().iter().any(|choice| choice.label() == word)
        || spec.ty.synonyms.iter().any(|(synonym, _)| synonym == word);
    spec.ty.choice(word).ok().filter(|_| is_exact).cloned().map(Value::Enum)
}

fn exact_bool(text: &str, true_words: &[&str], false_words: &[&str]) -> Reading {
    match (true_words.contains(&text), false_words.contains(&text)) {
        (false, false) => Reading::Aborts,
        (on, _) => Reading::Takes(on.into()),
    }
}

/// The labels for which `is_chosen` holds, as a mask would show them.
fn labels_where(spec: &Spec, is_chosen: impl Fn(&str) -> bool) -> Reading {
    let labels =
        spec.choices().iter().map(|choice| choice.label()).filter(|label| is_chosen(label));
    Reading::Takes(labels.map(String::from).collect::<Vec<_>>().into())
}

fn skip_c_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r'])
}

/// The longest start of `text` that is a number, as C++'s `stoi` and `stod` find it.
fn leading_number<N: std::str::FromStr>(text: &str) -> Option<N> {
    let text = skip_c_blanks(text);
    (1..=text.len().min(64)).rev().find_map(|end| text.get(..end)?.parse().ok())
}

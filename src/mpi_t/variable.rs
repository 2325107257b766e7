//! A library's variable as a row of a dump.

use std::collections::HashSet;

use cvarkit::{Kind, Spec};
use serde_json::{Value, json};

use super::OPEN_MPI_PREFIX;
use super::abi::Element;
use super::probe::Variable;

/// The last of these names that the environment sets.
pub fn winning_name(names: impl Iterator<Item = String>) -> Option<String> {
    names.filter(|name| std::env::var_os(name).is_some()).last()
}

fn env_names(name: &str, known: Option<&Spec>) -> Vec<String> {
    match (known, name.strip_prefix("MPIR_CVAR_")) {
        (Some(spec), _) => spec.env_names().collect(),
        (None, Some(stem)) => {
            ["MPICH_", "MPIR_PARAM_", "MPIR_CVAR_"].map(|prefix| format!("{prefix}{stem}")).into()
        }
        (None, None) => vec![format!("{OPEN_MPI_PREFIX}{}", name.replace(['-', '.', '/'], "_"))],
    }
}

/// The labels of an enum. Ours stand in only if the library's description names them, in order.
fn labels(variable: &Variable, known: Option<&Spec>) -> Vec<(String, i32)> {
    let ours = known
        .map_or(&[][..], Spec::choices)
        .iter()
        .map(|choice| (choice.label().to_owned(), choice.number()));
    let after = |rest: &'_ str, (label, _): (String, i32)| {
        Some(rest.len() - rest.split_once(&label)?.1.len())
    };
    let is_confirmed = ours
        .clone()
        .try_fold(0, |at, label| Some(at + after(&variable.description[at..], label)?))
        .is_some();
    let mut seen = HashSet::new();
    let is_writable = |label: &str| !label.is_empty() && label.len() < 256 && label.trim() == label;
    let labels: Vec<_> = if variable.items.is_empty() && is_confirmed {
        ours.collect()
    } else {
        variable.items.clone()
    };
    if labels.iter().all(|(label, _)| is_writable(label) && seen.insert(label.to_lowercase())) {
        labels
    } else {
        Vec::new()
    }
}

/// The keys that give the variable's type, and its default and value in that type.
fn typed(variable: &Variable, known: Option<&Spec>, values: [&Value; 2]) -> (Value, [Value; 2]) {
    let first = values.map(|value| value[0].clone());
    let count = values.iter().filter_map(|value| value.as_array()).map(Vec::len).max().unwrap_or(1);
    let labels = labels(variable, known);
    let label_of = |value: &Value| {
        labels.iter().find(|(_, number)| value == number).map(|(label, _)| json!(label))
    };
    match (variable.element, count, first.each_ref().map(label_of)) {
        (Some(Element::Char) | None, ..) => (json!({"type": "string"}), values.map(Value::clone)),
        (Some(Element::Bool), 1, _) => (json!({"type": "bool"}), first),
        (Some(Element::Double), 1, _) => (json!({"type": "float"}), first),
        (_, 1, _) if known.is_some_and(|spec| spec.kind() == Kind::Bool) => {
            (json!({"type": "bool"}), first.map(|value| json!(value != 0)))
        }
        (_, 1, [Some(default), Some(value)]) => {
            let (choices, numbers): (Vec<_>, Vec<_>) = labels.iter().cloned().unzip();
            // A library that has enumerations of its own, as Open MPI does, takes their numbers too.
            let by_number =
                variable.items.iter().map(|(label, number)| (number.to_string(), json!(label)));
            let synonyms: serde_json::Map<_, _> =
                by_number.filter(|(number, _)| !choices.contains(number)).collect();
            (
                json!({"type": "enum", "choices": choices, "numbers": numbers, "synonyms": synonyms}),
                [default, value],
            )
        }
        (Some(Element::Integer { bits: 64, signed: false }), 1, _) => {
            (json!({"type": "size"}), first)
        }
        (Some(Element::Integer { bits, signed }), 1, _) => {
            (json!({"type": "int", "bits": bits, "signed": signed}), first)
        }
        (Some(Element::Integer { bits: 32, .. }), 2, _)
            if values.iter().all(|ends| ends[0].as_i64() <= ends[1].as_i64()) =>
        {
            (json!({"type": "range"}), values.map(Value::clone))
        }
        _ => (json!({"type": "list"}), values.map(Value::clone)),
    }
}

pub fn row(
    variable: &Variable,
    at_default: &Variable,
    known: Option<&Spec>,
    with_settings: bool,
) -> Value {
    let (mut row, [default, value]) = typed(variable, known, [&at_default.value, &variable.value]);
    let env = env_names(&variable.name, known);
    let stems: Vec<&str> = env.iter().filter_map(|name| name.strip_prefix("MPICH_")).collect();
    let hides_value = !stems.is_empty() && row["type"] == "string";
    let set_by = winning_name(env.iter().cloned()).filter(|_| with_settings && !hides_value);
    let caveat = if hides_value {
        " (MPICH reports the default of a string in place of its value.)"
    } else {
        ""
    };
    let facts = json!({
        "name": variable.name,
        "category": variable.category.as_ref().map(|category| category.replace('/', "_")),
        "description": variable.description.split_whitespace().collect::<Vec<_>>().join(" ") + caveat,
        "scope": variable.scope,
        "verbosity": variable.verbosity,
        "namespace": (!stems.is_empty()).then_some("MPICH"),
        "alternates": stems.split_last().map_or(&[][..], |(_, alternates)| alternates),
        "env": env,
        "nullable": default.is_null() || value.is_null(),
        "source": if set_by.is_some() || value != default { json!({"kind": "env", "name": set_by}) } else { json!({"kind": "default"}) },
        "default": default,
        "value": value,
    });
    facts.as_object().into_iter().flatten().for_each(|(key, fact)| row[key] = fact.clone());
    row
}

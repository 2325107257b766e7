//! Open MPI's reading rules, as release 5.0 has them.

use crate::libraries::reading::leading_c_integer;
use crate::libraries::{Definition, Reading};
use crate::{Kind, Value};

/// The reader of an int whose bits have names, which are the definition's words.
pub const FLAGS: &str = "flags";
/// The reader of a level of verbosity, which has labels but takes any number.
pub const VERBOSITY: &str = "verbosity";

/// A C integer, with `k`, `m` or `g` after it. What follows those is dropped.
fn number(text: &str) -> i128 {
    let (number, rest) = leading_c_integer(text).unwrap_or((0, text));
    let power = "kmg".find(|unit: char| rest.to_ascii_lowercase().starts_with(unit));
    number.saturating_mul(1 << power.map_or(0, |power| 10 * (power + 1)))
}

fn whole_number(text: &str) -> Option<i128> {
    leading_c_integer(text).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number)
}

fn switch(text: &str) -> Option<bool> {
    match text.trim_start() {
        "true" | "t" | "yes" | "y" | "enabled" => Some(true),
        "false" | "f" | "no" | "n" | "disabled" | "" => Some(false),
        other => whole_number(other).map(|number| number != 0),
    }
}

pub fn read(Definition { spec, reader, words, .. }: &Definition, text: &str) -> Reading {
    let is_flag = |item: &str| {
        whole_number(item).is_some() || words.iter().any(|word| word.eq_ignore_ascii_case(item))
    };
    let value = match (spec.kind(), reader.as_str()) {
        (_, FLAGS) if text.split(',').all(is_flag) => return Reading::Accepts,
        (_, FLAGS) => None,
        (_, VERBOSITY) if whole_number(text).is_some() => return Reading::Accepts,
        (Kind::Bool, _) => switch(text).map(Value::Bool),
        (Kind::Enum, _) => spec.ty.choice(text).ok().cloned().map(Value::Enum),
        // C turns a negative number into a large one.
        (Kind::Size, _) => Some(Value::Int((number(text) as u64).into())),
        (Kind::Int, _) if !spec.ty.width.signed && number(text) < 0 => return Reading::Unknown,
        (Kind::Int, _) => Some(number(text)).filter(|n| spec.ty.width.holds(*n)).map(Value::Int),
        (Kind::String, _) => Some(text.into()),
        _ => return Reading::Unknown,
    };
    value.map_or(Reading::Ignores, Reading::Takes)
}

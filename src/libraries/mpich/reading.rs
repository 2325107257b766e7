//! MPICH's reading rules, which are the same from 3.4 to 5.0.

use super::{Reading, exact_bool, exact_choice, skip_c_blanks};
use crate::{Kind, Spec, Value};

/// MPICH sums digits in a C `int`, which wraps, and takes no digits at all for zero.
fn digits(text: &str) -> Option<i32> {
    text.chars()
        .try_fold(0i32, |sum, c| Some(sum.wrapping_mul(10).wrapping_add(c.to_digit(10)? as i32)))
}

fn int(text: &str) -> Option<Value> {
    let text = skip_c_blanks(text);
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    Some(digits(text.strip_prefix('+').unwrap_or(text))?.wrapping_mul(sign).into())
}

fn range(text: &str) -> Option<Value> {
    let text = skip_c_blanks(text);
    let (low, high) = text.split_once(':').unwrap_or((text, ""));
    Some(Value::Range(digits(low)?.into(), digits(high)?.into()))
}

pub fn read(spec: &Spec, text: &str) -> Reading {
    let value = match spec.kind() {
        Kind::Bool => {
            let true_words = ["1", "yes", "YES", "true", "TRUE", "on", "ON"];
            return exact_bool(
                text,
                &true_words,
                &["0", "no", "NO", "false", "FALSE", "off", "OFF"],
            );
        }
        Kind::Int => int(text),
        Kind::Range => range(text),
        Kind::Enum => exact_choice(spec, text),
        _ => Some(text.into()),
    };
    value.map_or(Reading::Aborts, Reading::Takes)
}

/// What goes wrong when MPICH 5 reads this line of its `mpich.conf`, which has a `=`.
pub fn fault_in_conf_line(line: &str) -> Option<&'static str> {
    let (key, rest) = line.split_once('=')?;
    let mut words = rest.split([' ', '\t']);
    let value = words.next()?;
    if key.contains([' ', '\t', '"', '\'']) {
        Some("MPICH skips a line of mpich.conf that has a blank or a quote before its `=`")
    } else if value.is_empty() {
        Some("MPICH finds no value right after the `=`, and drops the rest of mpich.conf")
    } else if value.starts_with(['"', '\'']) {
        Some("MPICH keeps the quotes in mpich.conf as part of the value")
    } else if words.find(|word| !word.is_empty()).is_some_and(|word| !word.starts_with('#')) {
        Some("MPICH ends a value in mpich.conf at its first blank")
    } else {
        None
    }
}

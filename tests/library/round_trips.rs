//! Properties that hold for every type.

use cvarkit::{Registry, Snapshot, Value};
use proptest::collection::vec;
use proptest::num::f64 as floats;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::fixture::{builder, every, file, seeded, try_every};

fn of<T: Into<Value> + std::fmt::Debug>(
    name: &'static str,
    values: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<(&'static str, Value)> {
    values.prop_map(move |value| (name, value.into())).boxed()
}

fn or_unset<T: Into<Value> + std::fmt::Debug>(
    values: impl Strategy<Value = T>,
) -> impl Strategy<Value = Value> {
    proptest::option::of(values).prop_map(|value| value.map_or(Value::Unset, Into::into))
}

/// A legal value for a variable of each type.
fn assignments() -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    let float = || {
        floats::POSITIVE
            | floats::NEGATIVE
            | floats::NORMAL
            | floats::SUBNORMAL
            | floats::ZERO
            | floats::INFINITE
    };
    let labels =
        |all: &'static [&str]| subsequence(all, 0..=all.len()).prop_map(|labels| labels.join(","));
    let section = (floats::NORMAL, floats::NORMAL).prop_map(|(a, b)| format!("{a:e}:{b:e}"));
    let sections = proptest::collection::btree_map(any::<u64>(), section, 1..4);
    vec![
        of("T_FLAG", any::<bool>()),
        of("T_TINY", any::<i8>()),
        of("T_SIGNED", any::<i64>()),
        of("T_UNSIGNED", any::<u64>()),
        of("T_SIZE", any::<u64>()),
        of("T_FLOAT", float()),
        of("T_TEXT", "[^\0]*"),
        of("T_PATH", "(~/)?[a-z][^\0]*"),
        of("T_MODE", select(&["eager", "zero_copy"][..])),
        of("T_CHOICE", select(&["tree", "ring"][..])),
        of("T_RANGE", any::<(i64, i64)>().prop_map(|(a, b)| a.min(b)..=a.max(b))),
        of("T_LIST", vec("[^;\\s\0]([^;\0]*[^;\\s\0])?", 0..4)),
        of("T_MASK", labels(&["NET", "GPU", "ENV"])),
        of("T_GRID", any::<(u16, u16)>().prop_map(|(x, y)| format!("{x}x{y}"))),
        of(
            "T_COST",
            sections.prop_map(|all| {
                all.iter().map(|(at, ab)| format!("{at}:{ab};")).collect::<String>()
            }),
        ),
        of("T_MAYBE_FLAG", or_unset(any::<bool>())),
        of("T_MAYBE_WIDE", or_unset(any::<u64>())),
        of("T_MAYBE_FLOAT", or_unset(float())),
        of("T_MAYBE_TEXT", or_unset("[^\0]{0,3}")),
        of("T_MAYBE_MODE", or_unset(Just("eager"))),
        of("T_MAYBE_MASK", or_unset(labels(&["A", "B"]))),
    ]
}

fn with(assignments: &[(&str, Value)]) -> Registry {
    let (registry, _) = every(&[]);
    assignments
        .iter()
        .for_each(|(name, value)| registry.find(name).unwrap().set(value.clone()).unwrap());
    registry
}

/// Debug output tells `-0.0` from `0.0`, which equality does not.
fn values(snapshot: &Snapshot) -> String {
    format!(
        "{:?}",
        snapshot
            .entries()
            .iter()
            .map(|entry| serde_json::to_value(entry.value()))
            .collect::<Vec<_>>()
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_value_comes_back_from_its_text(assignments in assignments()) {
        let (original, copy) = (with(&assignments), with(&[]));
        for (name, _) in assignments {
            let (variable, twin) = (original.find(name)?, copy.find(name)?);
            match variable.get() {
                Value::Unset => twin.set(Value::Unset)?,
                value => twin.set_text(&variable.spec().to_text(&value))?,
            }
        }
        prop_assert_eq!(values(&copy.snapshot()), values(&original.snapshot()));
    }

    #[test]
    fn values_come_back_from_a_dump(assignments in assignments()) {
        let original = with(&assignments).snapshot();
        // Random text can look like a secret, as `pw:x` does, and a dump carries none.
        let rows = serde_json::to_value(&original)?["cvars"].take();
        let is_masked = |row: &serde_json::Value| row["redacted"] == true && row["name"] != "T_PIN";
        prop_assume!(!rows.as_array().unwrap().iter().any(is_masked));
        let dump = file(serde_json::to_vec_pretty(&original)?);
        let (replayed, _) = try_every(builder(&[]).file(dump.path()))?;
        prop_assert_eq!(values(&replayed.snapshot()), values(&original));
        prop_assert_eq!(serde_json::to_value(Snapshot::read(dump.path())?)?, serde_json::to_value(&original)?);
    }

    #[test]
    fn any_text_is_taken_or_changes_nothing(text in "[-+0-9.:,;^~eEkKxX %a-z\u{e9}\0]{0,12}") {
        for variable in with(&[]).variables() {
            let before = variable.get();
            match variable.set_text(&text) {
                Ok(()) => variable.set(variable.get())?,
                Err(_) => prop_assert_eq!(variable.get(), before),
            }
        }
    }

    #[test]
    fn any_string_comes_back_from_a_settings_file(text in "[^\0\r\n]*") {
        let single = text.replace('\'', r"'\''");
        let double = text.replace('\\', r"\\").replace('"', "\\\"");
        let settings = file(format!("T_TEXT='{single}'\nexport T_MAYBE_TEXT = \"{double}\" # note"));
        let (_, all) = try_every(builder(&[]).file(settings.path()))?;
        prop_assert_eq!((all.text.get(), all.maybe_text.get()), (text.as_str().into(), Some(text.as_str().into())));
    }
}

//! Writes through handles.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cvarkit::{Declaration, ErrorKind, Registry, Value};
use rstest::rstest;

use crate::fixture::{Grid, Mode, assert_says, builder, every, try_every};

#[rstest]
#[case("T_THREADS", true.into(), ErrorKind::WrongType)]
#[case("T_THREADS", "4".into(), ErrorKind::WrongType)]
#[case("T_TEXT", 4.into(), ErrorKind::WrongType)]
#[case("T_THREADS", 17.into(), ErrorKind::IllegalValue)]
#[case("T_TINY", 128.into(), ErrorKind::IllegalValue)]
#[case("T_THREADS", Value::Unset, ErrorKind::IllegalValue)]
#[case("T_FLOAT", f64::NAN.into(), ErrorKind::IllegalValue)]
#[case("T_TEXT", "a\0b".into(), ErrorKind::IllegalValue)]
#[case("T_PATH", Path::new(OsStr::from_bytes(b"\xff")).into(), ErrorKind::IllegalValue)]
#[case("T_LIST", vec!["a;b".to_owned()].into(), ErrorKind::IllegalValue)]
#[case("T_LOW", 11.into(), ErrorKind::Constraint)]
#[case("T_FIXED", 1.into(), ErrorKind::Constant)]
#[case("T_STARTUP", 2.into(), ErrorKind::Readonly)]
#[case("T_FLAG", true.into(), ErrorKind::Frozen)]
fn each_refusal_is_distinct_and_changes_nothing(
    #[case] name: &str,
    #[case] value: Value,
    #[case] kind: ErrorKind,
) {
    let (registry, all) = every(&[]);
    all.flag.freeze();
    let (variable, before) = (registry.find(name).unwrap(), registry.snapshot());
    let error = variable.set(value).unwrap_err();
    assert_eq!((error.kind(), error.problems()[0].variable()), (kind, Some(name)));
    assert_eq!(registry.snapshot(), before);
    assert_eq!(&variable.get(), before.get(name).unwrap().value());
}

#[test]
fn typed_writes_come_back() {
    let (_, all) = every(&[]);
    all.mode.set(Mode::ZeroCopy).unwrap();
    all.maybe_mode.set(Some(Mode::Eager)).unwrap();
    all.grid.set(Grid(4, 5)).unwrap();
    all.size.set(1 << 40).unwrap();
    all.list.set(["x", "y"]).unwrap();
    all.maybe_text.set("z").unwrap();
    assert_eq!((all.mode.get(), all.maybe_mode.get()), (Mode::ZeroCopy, Some(Mode::Eager)));
    assert_eq!((&*all.grid.get(), all.size.get()), (&Grid(4, 5), 1 << 40));
    assert_eq!(
        (&*all.list.get(), all.maybe_text.get().as_deref()),
        (&["x".to_owned(), "y".to_owned()][..], Some("z"))
    );
    all.maybe_text.set(None).unwrap();
    assert_eq!(all.maybe_text.get(), None);
}

#[test]
fn the_number_that_stands_for_unset_is_a_number_too() {
    let (registry, all) = every(&[]);
    let mut cached = all.maybe_wide.cached();
    for value in [Some(0x7FF8_C0DE_0000_0001), None, Some(u64::MAX), Some(0x7FF8_C0DE_0000_0001)] {
        all.maybe_wide.set(value).unwrap();
        assert_eq!((all.maybe_wide.get(), *cached.get()), (value, value));
        assert_eq!(
            registry.find("T_MAYBE_WIDE").unwrap().get(),
            value.map_or(Value::Unset, Value::from)
        );
    }
}

#[test]
fn setting_the_default_counts_as_setting() {
    let (_, all) = every(&[("T_STARTUP", "2")]);
    all.threads.set(8).unwrap();
    assert!(!all.threads.is_default());
    all.threads.reset().unwrap();
    assert!(all.threads.is_default());
    assert_eq!(
        (all.startup.get(), all.startup.reset().unwrap_err().kind()),
        (2, ErrorKind::Readonly)
    );
}

#[test]
fn a_default_outside_the_limits_is_legal() {
    let slot =
        Registry::new().declare(Declaration::<i32>::new("X", "SLOT", -1).range(1..)).unwrap();
    slot.set(-1).unwrap();
    assert_says(slot.set(0).unwrap_err(), &["from 1 to 2147483647, or the default -1"]);
}

#[test]
fn a_secret_shows_nowhere() {
    let (registry, all) = every(&[("T_PIN", "4711"), ("T_CVAR_PIN", "4712")]);
    assert_eq!(all.pin.get(), 4712);
    let snapshot = registry.snapshot();
    let outputs = [
        serde_json::to_string(&snapshot).unwrap(),
        format!("{snapshot:?} {all:?} {registry:?}"),
        snapshot.to_markdown(),
        all.pin.set(47110).unwrap_err().to_string(),
        all.pin.set_text("4,711").unwrap_err().to_string(),
        format!("{:?}", try_every(builder(&[("T_PIN", "4711k")])).unwrap_err().problems()),
    ];
    for output in outputs {
        assert!(
            ["711", "4712", "1234", "4824064"].iter().all(|secret| !output.contains(secret)),
            "{output}"
        );
    }
    assert_eq!(snapshot.fingerprint(), every(&[]).0.snapshot().fingerprint());
}

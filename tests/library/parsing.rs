//! Text to values, type by type.

use cvarkit::ErrorKind::{self, IllegalValue, Unparsable};
use rstest::rstest;
use serde_json::{Value, json};

use crate::fixture::{assert_says, builder, every, json_of, try_every};

#[rstest]
#[case("T_FLAG", "True", json!(true))]
#[case("T_FLAG", " ON\r", json!(true))]
#[case("T_MAYBE_FLAG", "false", json!(false))]
#[case("T_MAYBE_FLAG", "No", json!(false))]
#[case("T_TINY", "-128", json!(-128))]
#[case("T_THREADS", " +010 ", json!(10))]
#[case("T_UNSIGNED", "18446744073709551615", json!(u64::MAX))]
#[case("T_SIZE", "64K", json!(65536))]
#[case("T_SIZE", "8g", json!(8_589_934_592_u64))]
#[case("T_SIZE", "1 MiB", json!(1_048_576))]
#[case("T_SIZE", "1.5KB", json!(1536))]
#[case("T_FLOAT", "1e-3", json!(0.001))]
#[case("T_FLOAT", "Infinity", json!("inf"))]
#[case("T_SHARE", "25%", json!(0.25))]
#[case("T_TEXT", " Two Words ", json!(" Two Words "))]
#[case("T_TEXT", "111111", json!("111111"))]
#[case("T_PATH", "~", json!("/home/u"))]
#[case("T_PATH", "~/A b", json!("/home/u/A b"))]
#[case("T_PATH", "~x/~", json!("~x/~"))]
#[case("T_MODE", "ZC", json!("zero_copy"))]
#[case("T_CHOICE", " TREE ", json!("tree"))]
#[case("T_RANGE", "10: 20", json!([10, 20]))]
#[case("T_LIST", "x; y,z ;x;", json!(["x", "y,z", "x"]))]
#[case("T_MASK", "env, net", json!(["NET", "ENV"]))]
#[case("T_MASK", "all,GPU", json!(["NET", "GPU", "ENV"]))]
#[case("T_MASK", "^NET,ENV", json!(["GPU"]))]
#[case("T_MASK", "^ALL", json!([]))]
#[case("T_GRID", " 3x4 ", json!("3x4"))]
#[case("T_COST", "100:2ms;0:1:0.5;", json!("0:1:0.5;100:0.002:0"))]
fn text_is_read_by_the_declared_type(
    #[case] name: &str,
    #[case] text: &str,
    #[case] expected: Value,
) {
    assert_eq!(json_of(&every(&[(name, text)]).0, name), expected);
    let (registry, _) = every(&[]);
    registry.find(name).unwrap().set_text(text).unwrap();
    assert_eq!(json_of(&registry, name), expected);
}

#[rstest]
#[case("T_FLAG", "ture", Unparsable, "write true")]
#[case("T_FLAG", "2", Unparsable, "true, yes, on, 1")]
#[case("T_TINY", "128", Unparsable, "from -128 to 127")]
#[case("T_UNSIGNED", "-1", Unparsable, "unsigned 64-bit")]
#[case("T_SIGNED", "999999999999999999999999999999999999999999", Unparsable, "does not fit")]
#[case("T_SIGNED", "64k", Unparsable, "write 65536")]
#[case("T_SIGNED", "0x10", Unparsable, "write 16")]
#[case("T_SIGNED", "1e6", Unparsable, "write 1000000")]
#[case("T_SIGNED", "1,000", Unparsable, "write 1000")]
#[case("T_SIGNED", "-+5", Unparsable, "an integer")]
#[case("T_THREADS", "17", IllegalValue, "from 1 to 16")]
#[case("T_SIZE", "16E", Unparsable, "does not fit")]
#[case("T_SIZE", "1.1K", Unparsable, "whole number")]
#[case("T_SIZE", "1.000", Unparsable, "whole number")]
#[case("T_SIZE", "-1", Unparsable, "negative")]
#[case("T_FLOAT", "nan", Unparsable, "not a number")]
#[case("T_FLOAT", "1e999", Unparsable, "beyond")]
#[case("T_FLOAT", "1e-999", Unparsable, "beyond")]
#[case("T_SHARE", "0", IllegalValue, "above 0 and below 1")]
#[case("T_SHARE", "1", IllegalValue, "too large")]
#[case("T_CHOICE", "rign", IllegalValue, "write ring")]
#[case("T_MODE", "5", IllegalValue, "write zero_copy")]
#[case("T_RANGE", "10-20", Unparsable, "write 10:20")]
#[case("T_RANGE", "10:", Unparsable, "LOW:HIGH")]
#[case("T_RANGE", "20:10", IllegalValue, "write 10:20")]
#[case("T_LIST", "a;;b", IllegalValue, "empty item")]
#[case("T_MASK", "^NET,GPV", IllegalValue, "write ^NET,GPU")]
#[case("T_MASK", "NET,^GPU", IllegalValue, "first character")]
#[case("T_GRID", "3", Unparsable, "3 is not WxH")]
#[case("T_COST", "1k:1:0", Unparsable, "write 1024")]
#[case("T_EVEN", "3", IllegalValue, "3 is odd")]
fn bad_text_is_refused_with_what_to_write(
    #[case] name: &str,
    #[case] text: &str,
    #[case] kind: ErrorKind,
    #[case] advice: &str,
) {
    let error = try_every(builder(&[(name, text)])).unwrap_err();
    assert_eq!(error.kind(), kind);
    assert_says(&error, &[name, text, "environment", advice]);

    let (registry, _) = every(&[]);
    let before = registry.snapshot();
    assert_eq!(registry.find(name).unwrap().set_text(text).unwrap_err().kind(), kind);
    assert_eq!(registry.snapshot(), before);
}

#[rstest]
fn empty_text_is_not_set_at_start_up_and_an_error_later(
    #[values(
        "T_FLAG",
        "T_THREADS",
        "T_SIZE",
        "T_FLOAT",
        "T_PATH",
        "T_MODE",
        "T_RANGE",
        "T_GRID",
        "T_MAYBE_FLAG"
    )]
    name: &str,
    #[values("", " ")] text: &str,
) {
    let variable = every(&[(name, text)]).0.find(name).unwrap();
    assert!(variable.is_default());
    assert_eq!(variable.set_text(text).unwrap_err().kind(), Unparsable);
}

#[rstest]
#[case("T_TEXT", json!(""))]
#[case("T_MAYBE_TEXT", json!(""))]
#[case("T_LIST", json!([]))]
#[case("T_MASK", json!([]))]
fn empty_text_is_a_value_of_strings_lists_and_masks(#[case] name: &str, #[case] expected: Value) {
    assert_eq!(json_of(&every(&[(name, "")]).0, name), expected);
}

#[test]
fn a_tilde_without_a_home_is_refused_but_stays_in_a_default() {
    let homeless = |path| cvarkit::Registry::builder().env([("T_PATH", path)]);
    assert_says(try_every(homeless("~/x")).unwrap_err(), &["HOME is not set"]);
    assert_eq!(json_of(&try_every(homeless("")).unwrap().0, "T_PATH"), "~/cache");
}

#[test]
fn overlong_text_is_refused_without_being_repeated() {
    let message = every(&[]).1.text.set("x".repeat((1 << 20) + 1)).unwrap_err().to_string();
    assert_says(&message, &["limit of 1048576 bytes"]);
    assert!(message.len() < 400);
}

#[rstest]
fn a_labels_position_is_not_taken_for_its_number(#[values("T_CHOICE", "T_MASK")] name: &str) {
    let refusal = try_every(builder(&[(name, "1")])).err().unwrap().to_string();
    assert!(refusal.contains("not one of the choices") && !refusal.contains("write"), "{refusal}");
}

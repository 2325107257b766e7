//! The dump format, catalogues, the Markdown reference and fingerprints.

use cvarkit::{Declaration, Registry, Snapshot};
use rstest::rstest;
use serde_json::json;

use crate::fixture::{assert_says, builder, every, file, json_of, try_every};

#[test]
fn a_row_has_the_fixed_keys() {
    let dump = serde_json::to_value(every(&[("T_PARAM_SIZE", "1K")]).0.snapshot()).unwrap();
    let row = |name: &str| {
        dump["cvars"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
    };
    assert_eq!(dump["format"], 1);
    let expected = json!({
        "name": "T_SIZE", "category": "INNER", "type": "size", "value": 1024, "default": 4096,
        "source": {"kind": "env", "name": "T_PARAM_SIZE"}, "scope": "local", "verbosity": "user_basic",
        "env": ["T_SIZE", "T_PARAM_SIZE", "T_CVAR_SIZE"], "description": "", "unit": "bytes", "namespace": "T",
    });
    assert_eq!(row("T_SIZE"), &expected);
    assert_eq!((&row("T_PIN")["value"], &row("T_PIN")["redacted"]), (&json!(null), &json!(true)));
    assert_eq!(row("T_FLAG")["source"], json!({"kind": "default"}));
}

#[test]
fn the_order_of_registration_does_not_show() {
    let dump = |names: [&'static str; 2]| {
        let registry = Registry::new();
        registry
            .declare_all(names.map(|name| Declaration::<u8>::new("X", name, 0).category(name)))
            .unwrap();
        serde_json::to_string(&registry.snapshot()).unwrap()
    };
    assert_eq!(dump(["A", "B"]), dump(["B", "A"]));
}

#[test]
fn replay_skips_defaults_and_secrets() {
    let dump =
        serde_json::to_string_pretty(&every(&[("T_PIN", "4711"), ("T_THREADS", "2")]).0.snapshot())
            .unwrap();
    let (_, all) = try_every(builder(&[]).file(file(dump).path())).unwrap();
    assert_eq!((all.threads.get(), all.pin.is_default(), all.path.is_default()), (2, true, true));
}

#[test]
fn a_catalogue_describes_the_same_variables() {
    let env = [("T_WORKERS", "3"), ("T_MODE", "zc"), ("T_SHARE", "5%"), ("T_GRID", "2x2")];
    let catalog: Snapshot =
        serde_json::to_string(&every(&[]).0.snapshot()).unwrap().parse().unwrap();
    let copy = builder(&env).build().unwrap();
    copy.declare_catalog(&catalog).unwrap();
    assert_eq!(
        serde_json::to_value(copy.snapshot()).unwrap(),
        serde_json::to_value(every(&env).0.snapshot()).unwrap()
    );
    for (name, text) in
        [("T_TINY", "128"), ("T_SHARE", "1"), ("T_LOW", "11"), ("T_STARTUP", "2"), ("T_COST", "x")]
    {
        assert!(copy.find(name).unwrap().set_text(text).is_err(), "{name}");
    }
    assert_eq!(copy.typed::<cvarkit::Choice>("T_MODE").unwrap().get().number(), 5);
}

#[test]
fn a_partial_dump_is_a_catalogue_too() {
    let registry = Registry::new();
    registry.declare_catalog(&every(&[]).0.snapshot_of(["T_LOW"]).unwrap()).unwrap();
    registry.find("T_LOW").unwrap().set(99).unwrap();
}

#[test]
fn a_catalogue_written_by_hand_needs_few_keys_and_may_have_unknown_ones() {
    let catalog = r#"{"format": 1, "later": [], "cvars": [
        {"name": "POOL_DEPTH", "type": "int", "default": 4, "max": 8, "later": {"a": 1}},
        {"name": "pool.dir", "type": "Path", "env": ["TMPDIR", "POOL_DIR"]}]}"#;
    let registry = builder(&[("POOL_CVAR_DEPTH", "5"), ("TMPDIR", "/t")]).build().unwrap();
    registry.declare_catalog(&catalog.parse().unwrap()).unwrap();
    assert_eq!(
        (json_of(&registry, "pool_depth"), json_of(&registry, "pool.dir")),
        (json!(5), json!("/t"))
    );
}

/// A registry with the one row `X_N` that has these further keys.
fn declared_with(keys: &str) -> Registry {
    let row = format!(r#"{{"name": "X_N", "type": "int", "default": 4, {keys}}}"#);
    let registry = Registry::new();
    registry
        .declare_catalog(&format!(r#"{{"format": 1, "cvars": [{row}]}}"#).parse().unwrap())
        .unwrap();
    registry
}

#[rstest]
#[case(r#""secret": true"#, |n: Declaration<i64>| n.secret())]
#[case(r#""range": [1, 16]"#, |n: Declaration<i64>| n.range(1..=16))]
#[case(r#""range": "1..16""#, |n: Declaration<i64>| n.range(1..16))]
#[case(r#""range": [null, 16], "above": 0"#, |n: Declaration<i64>| n.range(..=16).above(0))]
#[case(r#""old_name": "X_M", "alternate": ["k"]"#, |n: Declaration<i64>| n.old_name("X_M").alternate("K"))]
#[case(r#""known_as": "x/n", "env": "N""#, |n: Declaration<i64>| n.known_as("x/n").env("N"))]
#[case(r#""scope": "AllEq""#, |n: Declaration<i64>| n.scope(cvarkit::Scope::AllEq))]
fn the_macros_attributes_work_in_a_catalogue(
    #[case] keys: &str,
    #[case] attributes: fn(Declaration<i64>) -> Declaration<i64>,
) {
    // Only a row without `env` takes its namespace from its name.
    let (written, built) =
        (declared_with(&format!(r#""namespace": "X", {keys}"#)), Registry::new());
    built.declare(attributes(Declaration::new("X", "N", 4))).unwrap();
    assert_eq!((written.snapshot(), written.warnings()), (built.snapshot(), vec![]));
}

#[rstest]
#[case(r#""defualt": 5"#, r#"did you mean "default""#)]
#[case(r#""range": "1 to 16""#, "write [LOW, HIGH]")]
#[case(r#""range": [16, 1]"#, "minimum lies above")]
#[case(r#""old_name": "a b""#, "letters, digits")]
#[case(r#""secret": []"#, "true or false")]
#[case(r#""validate": "is_even""#, "cannot carry code")]
#[case(r#""at_most": "X_NONE""#, "X_NONE")]
fn a_key_without_effect_still_loads_with_a_warning(#[case] keys: &str, #[case] why: &str) {
    let registry = declared_with(keys);
    assert_eq!(registry.snapshot(), declared_with(r#""unit": null"#).snapshot());
    assert_says(&registry.warnings()[0], &[":1", "X_N", why]);
}

#[test]
fn no_key_of_a_dump_draws_a_warning() {
    let copy = Registry::new();
    copy.declare_catalog(
        &every(&[("T_WORKERS", "2"), ("T_THREADS", "3")]).0.snapshot().to_json().parse().unwrap(),
    )
    .unwrap();
    assert_eq!(copy.warnings(), []);
}

#[rstest]
#[case(r#"{"format": 2, "cvars": 7}"#, "has format 2")]
#[case(r#"{"format": 1, "cvars": [{"na"#, "cut short")]
#[case(r#"{"cvars": []}"#, "missing field `format`")]
#[case("A=1", "JSON object")]
#[case(r#"{"format": 1, "cvars": [{"name": "A_B", "type": "long"}]}"#, "not one of bool")]
#[case(r#"{"format": 1, "cvars": [{"name": "A_B", "type": "int", "bits": 0}]}"#, "bits")]
#[case(
    r#"{"format": 1, "cvars": [{"name": "A_B", "type": "int", "default": "x"}]}"#,
    "its default"
)]
#[case(r#"{"format": 1, "cvars": [{"name": "A;B", "type": "int"}]}"#, "letters, digits")]
fn an_unsound_dump_is_refused_with_the_cause(#[case] json: &str, #[case] why: &str) {
    let file = file(json);
    assert_says(Snapshot::read(file.path()).unwrap_err(), &[file.path().to_str().unwrap(), why]);
}

#[test]
fn the_reference_keeps_users_text_as_text() {
    let registry = Registry::new();
    let nasty =
        Declaration::<String>::new("X", "A", "`a`|b").description("1. <b>[x](y)\n# _z_ snake_case");
    registry.declare(nasty).unwrap();
    let expected = [
        "### `X_A`",
        r"1\. &lt;b&gt;\[x\](y) \# \_z\_ snake_case",
        r"- Default: \`a\`\|b",
        "`X_CVAR_A`",
    ];
    assert_says(registry.snapshot().to_markdown(), &expected);
}

#[test]
fn a_fingerprint_depends_on_the_chosen_values_alone() {
    let of = |env| {
        every(env)
            .0
            .snapshot_of(["T_THREADS", "t_maybe_text", "T_PIN"])
            .unwrap()
            .fingerprint()
            .to_string()
    };
    // From the reference xxHash: xxh3_128_hexdigest(b"T_MAYBE_TEXT\0T_THREADS=8\0")
    assert_eq!(of(&[]), "5a2e087e36500a9436e733b7a8213a48");
    assert_eq!(of(&[("T_WORKERS", "08"), ("T_FLAG", "1")]), of(&[]));
    assert_ne!(of(&[("T_MAYBE_TEXT", "")]), of(&[]));
}

#[test]
fn a_fingerprint_takes_a_path_as_the_program_reads_it() {
    let fingerprint = |env: &[(&str, &str)]| {
        let registry = Registry::builder().env(env.iter().copied()).build().unwrap();
        registry.declare(Declaration::<std::path::PathBuf>::new("T", "PATH", "~/x")).unwrap();
        registry.snapshot().fingerprint()
    };
    assert_eq!(fingerprint(&[("HOME", "/a")]), fingerprint(&[("HOME", "/b"), ("T_PATH", "/a/x")]));
    assert_ne!(fingerprint(&[("HOME", "/a")]), fingerprint(&[("HOME", "/b")]));
}

#[test]
fn a_dump_sets_a_key_that_has_a_default_and_warns_of_a_secret() {
    let declare = |registry: &Registry| {
        [("SHARD_KEY", "train"), ("END_TOKEN", "<end>"), ("PASSWORD", "changeme"), ("TOKEN", "")]
            .map(|(stem, default)| Declaration::<String>::new("X", stem, default))
            .map(|declaration| registry.declare(declaration).unwrap().get().to_string())
    };
    let env = [("X_SHARD_KEY", "valid"), ("X_PASSWORD", "hunter2"), ("X_TOKEN", "hunter3")];
    let first = builder(&env).build().unwrap();
    declare(&first);
    assert_eq!(json_of(&first, "X_END_TOKEN"), "<end>");
    let json = first.snapshot().to_json();
    assert!(!json.contains("hunter"), "{json}");

    let dump = file(&json);
    let second = builder(&[]).file(dump.path()).build().unwrap();
    assert_eq!(declare(&second), ["valid", "<end>", "changeme", ""]);
    assert_says(&second.warnings()[0], &["does not set X_PASSWORD, X_TOKEN"]);
    assert_eq!(builder(&env).file(dump.path()).build().unwrap().warnings(), []);

    let late = file("");
    let reloaded = builder(&[]).file(late.path()).build().unwrap();
    std::fs::write(late.path(), json).unwrap();
    reloaded.reload().unwrap();
    assert_says(&reloaded.warnings()[0], &["does not set X_PASSWORD, X_TOKEN"]);
}

use std::sync::LazyLock;

use rstest::rstest;
use serde_json::{Value, json};

use crate::cases::predict;
use crate::run::{Desk, compile, desk, generated_texts, installed};

static ASK: LazyLock<String> = LazyLock::new(|| compile("cc", "tests/c/ask_nccl.c", &[]));
/// Keeps NCCL on the loopback interface, and from loading plugins.
const QUIET: &str = "NCCL_SOCKET_IFNAME=lo NCCL_NET_PLUGIN=none";
/// The one plain integer that NCCL reads without a GPU.
const INTEGER: &str = "NCCL_GDRCOPY_ENABLE";

fn ask(release: &str) -> String {
    format!("{} {}", *ASK, installed(&format!("nccl-{release}/nvidia/nccl/lib/libnccl.so.2")))
}

/// `start` goes before the program.
fn integer_taken(desk: &Desk, start: &str, release: &str) -> Value {
    let log =
        desk.shell(&format!("{QUIET} NCCL_DEBUG=INFO {start} {}", ask(release))).exits(0).stdout;
    let taken = log.split_once(&format!("{INTEGER} set by environment to "));
    let number = |rest: &str| rest.split('.').next().unwrap().parse::<i64>().unwrap();
    taken.map_or(json!("ignored"), |(_, rest)| number(rest).into())
}

#[rstest]
fn integers_are_read_as_we_predict(#[values("2.27.7", "2.32.7")] release: &str) {
    let options = format!("--release nccl={release}");
    let pieces = &["0", "1", "8", "22", "0x", "-", "+", " ", "\r", "M", ".", "e", "true", "#"];
    for text in generated_texts(pieces, 3, 50) {
        let desk = desk(&[(INTEGER, &text)]);
        let (ours, real) = (predict(&desk, INTEGER, &options), integer_taken(&desk, "", release));
        assert!(ours.holds(&real, false), "{text:?}: {} and not {real}", ours.result);
    }
}

#[rstest]
fn its_file_is_read_as_we_predict(
    #[values("2.27.7", "2.32.7")] release: &str,
    #[values(
        "X=1\r\n",
        "X=1\nX=0\n",
        " X=1",
        "X = 1",
        "export X=1",
        "\u{feff}X=1",
        "X=\"1\"",
        "X=1 # on",
        "#X=1"
    )]
    content: &str,
) {
    let desk = desk(&[("NCCL_CONF_FILE", "mine")]).with_file("mine", content.replace('X', INTEGER));
    let ours = predict(&desk, INTEGER, &format!("--release nccl={release}"));
    let real = integer_taken(&desk, "", release);
    assert!(ours.holds(&real, false), "{} and not {real}", ours.result);
}

#[rstest]
#[case("NCCL_IB_TIMEOUT", &["0", "22", "255", "0x", "-", "+", " ", "\r", "s"])]
#[case("NCCL_IB_TC", &["0", "106", "-1", "auto", "AUTO", " ", "0x6a"])]
#[case("NCCL_IB_ECE_ENABLE", &["1", "0", "t", "F", "true", "False", "yes", "off", " ", "2"])]
#[case("NCCL_DEBUG", &["INFO", "warn", "ING", "ATTN", " ", ",", "1"])]
#[case("NCCL_DEBUG_SUBSYS", &["NET", "init", ",", ", ", "^", "BOGUS", "DIAG"])]
fn typed_parameters_are_read_as_we_predict(
    #[case] name: &str,
    #[case] pieces: &'static [&'static str],
) {
    let taken = |desk: &Desk| desk.shell(&format!("{} {name}", ask("2.32.7"))).exits(0).stdout;
    let default = taken(&desk(&[]));
    for text in generated_texts(pieces, 3, 30) {
        let desk = desk(&[(name, &text)]);
        let (ours, real) = (predict(&desk, name, "--release nccl=2.32.7"), taken(&desk));
        let as_ours = match real.lines().last().unwrap_or_default() {
            "AUTO" => json!(-1),
            "ALL" => ours.row["choices"].clone(),
            "TRUE" | "true" => json!(true),
            "FALSE" | "false" => json!(false),
            "NONE" if name.ends_with("SUBSYS") => json!([]),
            list => json!(Vec::from_iter(list.split(','))),
        };
        let holds =
            if ours.result == "ignored" { real == default } else { ours.holds(&as_ours, false) };
        assert!(holds, "{text:?}: {} and not {real}", ours.result);
    }
}

#[rstest]
fn it_takes_what_run_passes_on(#[values("2.27.7", "2.32.7")] release: &str) {
    let start = format!("$CVAR run --cfg {INTEGER}:yes --");
    assert_eq!(integer_taken(&desk(&[]), &start, release), 1);
    let line = format!("$CVAR run --cfg NCCL_IB_TC:0x6a -- {} NCCL_IB_TC", ask("2.32.7"));
    assert_eq!(desk(&[]).shell(&line).stdout, "106");
}

#[test]
fn its_release_is_found_without_loading_it() {
    let desk = desk(&[("PYTHONPATH", &installed("nccl-2.27.7")), ("NCCL_IB_TC", "0x6a")]);
    assert!(desk.cvar("check --json --installed").complains(&["NCCL 2.27.7"]).rules().is_empty());
    assert_eq!(desk.cvar("check --json").rules(), ["ignored"]);
}

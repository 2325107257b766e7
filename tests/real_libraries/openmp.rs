use std::sync::LazyLock;

use rstest::rstest;

use crate::cases::predict;
use crate::run::{compile, desk, generated_texts};

static ASK: LazyLock<String> =
    LazyLock::new(|| compile("cc", "tests/c/ask_openmp.c", &["-fopenmp"]));

#[rstest]
#[case("OMP_NUM_THREADS", &["1", "4", "0", ",", " ", "+", "-", ".", "x", "\r"])]
#[case("OMP_THREAD_LIMIT", &["1", "4", "0", " ", "+", "-", "k"])]
#[case("OMP_CANCELLATION", &["true", "FALSE", "1", "on", "no"])]
#[case("OMP_STACKSIZE", &["64", "1", " ", "k", "M", "B", "i", "."])]
#[case("OMP_WAIT_POLICY", &["active", "PASSIVE", "spin", " ", "1"])]
#[case("OMP_PROC_BIND", &["true", "close", "Spread", "master", ",", " ", "1", "compact"])]
#[case("OMP_SCHEDULE", &["static", "Dynamic", "monotonic:", ",", "4", " ", ":"])]
#[case("OMP_PLACES", &["cores", "(1)", "{0}", "{0:1}", "{", "}", "0", ",", ":1", " ", "-", "core"])]
fn libgomp_complains_where_we_do(#[case] name: &str, #[case] pieces: &'static [&'static str]) {
    let mut complaints = Vec::new();
    for text in generated_texts(pieces, 3, 70) {
        let desk = desk(&[(name, &text)]);
        let (ours, real) = (predict(&desk, name, ""), desk.shell(&ASK).exits(0).stderr);
        // It complains of a tail after a switch, and takes the switch all the same.
        let is_taken_anyway =
            ours.result.is_boolean() && text.len() > ours.result.to_string().len();
        assert_eq!(
            ours.result == "ignored",
            !real.is_empty() && !is_taken_anyway,
            "{text:?} {real}"
        );
        complaints.push(real.is_empty());
    }
    assert!(complaints.contains(&true) && complaints.contains(&false));
}

#[test]
fn libgomp_takes_what_run_passes_on() {
    let settings = "OMP_NUM_THREADS:3 OMP_DYNAMIC:yes OMP_THREAD_LIMIT:0x10 OMP_SCHEDULE:guided,4 \
                    OMP_STACKSIZE:1.5MiB OMP_DISPLAY_ENV:1";
    let options =
        settings.split(' ').map(|setting| format!("--cfg {setting} ")).collect::<String>();
    let ran = desk(&[]).cvar(&format!("run {options} -- {}", *ASK)).exits(0);
    assert_eq!(ran.complains(&["OMP_STACKSIZE = '1572864'"]).stdout, "3 1 16 3");
}

//! `tune pick`, `tune plot` and `tune lint`

use rstest::rstest;
use serde_json::json;

use crate::run::desk;

const CALL: &str = "--ranks 4 --nodes 4 --collective allgather";

#[rstest]
#[case("--platform p5_p5e --bytes 16M", "ring simple\n")]
#[case("--platform p5_p5e --bytes 63", "none none\n")]
#[case("--cfg CVARKIT_TUNER_PLATFORM:p5_p5e --tables r.csv --bytes 16777216", "tree ll\n")]
fn pick_prints_the_pair(#[case] arguments: &str, #[case] expected: &str) {
    let desk = desk(&[]).with_file("r.csv", "allgather,1M,1G,tree,ll,-1,-1,-1");
    assert_eq!(desk.cvar(&format!("tune pick {CALL} {arguments}")).exits(0).stdout, expected);
}

#[test]
fn pick_names_the_region_and_refuses_what_it_cannot_answer() {
    let desk = desk(&[]).with_file("bad.csv", "allgather,0,1,tree,lll,-1,-1,-1");
    let pick = |arguments: &str| desk.cvar(&format!("tune pick {CALL} --bytes 16M {arguments}"));
    assert_eq!(
        pick("--json --platform P5.48xlarge").json()["region"],
        json!({"shipped": true, "table": 1, "number": 1})
    );
    pick("--platform p4d").exits(2).complains(&["p5_p5e, p5en, p6_b200, p6_b300"]);
    pick("").exits(2).complains(&["--platform"]);
    pick("--tables bad.csv").exits(1).complains(&["bad.csv:1", "lll"]);
}

#[test]
fn the_picture_in_the_docs_is_current() {
    let ran = desk(&[]).cvar("tune plot --platform p5en").exits(0).prints(&[
        "p5en, allreduce, 8 ranks per node",
        ">tree ll128<",
        ">1 MiB<",
    ]);
    assert_eq!(ran.stdout, include_str!("../../docs/tuner-p5en-allreduce.svg"));
    desk(&[])
        .cvar("tune plot --platform p5en --collective reduce")
        .exits(2)
        .complains(&["p5en, allgather"]);
}

#[test]
fn lint_finds_the_known_flaws_of_the_shipped_tables() {
    let ran = desk(&[])
        .cvar("tune lint --json")
        .exits(0)
        .prints(&["from 33554432 to 33554432 bytes at 33 ranks"]);
    let count = |kind: &str| {
        ran.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["kind"] == kind)
            .count()
    };
    assert!(
        count("crossing") == 3 && count("unreachable") >= 3 && count("overlap") > 0,
        "{}",
        ran.stdout
    );
}

#[rstest]
#[case("100,199,ring,ll,-1,-1,-1", "")]
#[case("100,199,pat,simple,-1,-1,-1", "no_kernel")]
#[case("100,199,nvls,ll,-1,-1,-1", "no_kernel")]
#[case("100,199,ring,ll,65,-1,-1", "channels")]
#[case("100,199,ring,ll,64,-1,-1\nAllToAll,0,9,direct,ll,1,1,1", "skipped")]
#[case("50,199,ring,ll,-1,-1,-1", "overlap")]
#[case("101,199,ring,ll,-1,-1,-1", "gap")]
#[case("10,20,tree,ll,-1,4,32", "unreachable")]
#[case("100,199,ring,ll,-1,-1,-1,-1,1", "rank_local")]
fn lint_finds_each_flaw_of_ones_own_rules(#[case] rule: &str, #[case] flaw: &str) {
    let desk =
        desk(&[]).with_file("r.csv", format!("allreduce,0,99,tree,ll,-1,-1,-1\nallreduce,{rule}"));
    let ran = desk.cvar("tune lint --strict --tables r.csv").exits(i32::from(!flaw.is_empty()));
    assert_eq!(
        ran.stdout.lines().map(|line| line.split(": ").nth(1).unwrap()).collect::<String>(),
        flaw
    );
}

#[rstest]
#[case("t.csv", "")]
#[case("t.csv", "\u{feff}\r\n# no rule yet\n")]
#[case("t.json", "")]
#[case("t.json", r#"{"format": 1, "tables": []}"#)]
#[case("t.json", r#"{"format": 1, "tables": [{"collective": "allreduce", "regions": []}]}"#)]
fn a_file_without_a_rule_does_not_pass_lint(#[case] file: &str, #[case] content: &str) {
    let desk = desk(&[]).with_file(file, content);
    desk.cvar(&format!("tune lint --tables {file}")).exits(1).complains(&["no rule"]);
}

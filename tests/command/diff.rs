//! `diff`

use serde_json::json;

use crate::run::{Desk, desk};

fn dump(env: &[(&str, &str)]) -> String {
    desk(env).cvar("dump --category MEMORY").exits(0).stdout
}

fn ranks(count: usize, odd: usize, odd_dump: &str) -> Desk {
    let usual = dump(&[]);
    (0..count).fold(desk(&[]), |desk, rank| {
        desk.with_file(&format!("r{rank}.json"), if rank == odd { odd_dump } else { &usual })
    })
}

#[test]
fn of_1024_dumps_the_odd_one_is_named() {
    let ran = ranks(1024, 700, &dump(&[("MPICH_ABORT_ON_LEAKED_HANDLES", "1")]))
        .shell("$CVAR diff r*.json")
        .exits(1);
    assert_eq!(
        ran.stdout,
        "MPIR_CVAR_ABORT_ON_LEAKED_HANDLES  dangerous: ranks must agree on it\n  true   r700.json\n  false  the other 1023 dumps\n"
    );
}

#[test]
fn the_source_and_the_layout_of_a_value_are_no_difference() {
    let compact = serde_json::from_str::<serde_json::Value>(
        &desk(&[("MPICH_PORTRANGE", "0:0")]).cvar("dump").stdout,
    )
    .unwrap();
    let desk =
        desk(&[]).with_file("a", compact.to_string()).with_file("b", desk(&[]).cvar("dump").stdout);
    assert_eq!(desk.cvar("diff a b").exits(0).stdout, "");
}

#[test]
fn a_variable_that_some_dumps_lack_differs() {
    let changed = |env| desk(env).cvar("dump --changed").stdout;
    let desk =
        desk(&[]).with_file("a", changed(&[])).with_file("b", changed(&[("ND4J_DEBUG", "1")]));
    let groups = json!([{"value": true, "absent": false, "files": ["b"]}, {"value": null, "absent": true, "files": ["a", "a"]}]);
    let expected =
        json!({"differences": [{"name": "ND4J_DEBUG", "dangerous": false, "groups": groups}]});
    assert_eq!(desk.cvar("diff --json a b a").exits(1).json(), expected);
}

#[test]
fn a_damaged_dump_or_a_lone_one_is_unusable() {
    let desk = ranks(2, 1, &dump(&[])[..500]);
    desk.cvar("diff r0.json r1.json").exits(2).complains(&["r1.json", "cut short"]);
    desk.cvar("diff r0.json").exits(2);
}

//! What users stored with format 1 opens whole.

use rstest::rstest;
use serde_json::{Value, json};

use crate::run::{CVAR, Ran, desk};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1");

fn cvar(arguments: &str) -> Ran {
    let desk = desk(&[("HOME", "/home/u"), ("POOL_THREADS", "2")]);
    Ran::of(desk.command(CVAR).current_dir(STORED).args(arguments.split(' '))).exits(0)
}

#[test]
fn a_dump_gives_back_its_declarations_and_values() {
    let stored: Value = serde_json::from_str(include_str!("../data/format-1/dump.json")).unwrap();
    let again = cvar("dump --catalog dump.json --config dump.json").json();
    assert_eq!(again["categories"], stored["categories"]);
    for (at, row) in stored["cvars"].as_array().unwrap().iter().enumerate() {
        let of_the_run = ["source", "overridden", "frozen"];
        for (key, value) in
            row.as_object().unwrap().iter().filter(|(key, _)| !of_the_run.contains(&key.as_str()))
        {
            assert_eq!(&again["cvars"][at][key], value, "{} {key}", row["name"]);
        }
    }
}

#[test]
fn a_record_gives_back_its_values_and_its_run() {
    let stored = include_str!("../data/release-2/record.json");
    let other = stored.replace("4.0.2", "5.0.2").replace("[[2, 2]]", "[[3, 3]]");
    let desk = desk(&[]).with_file("a.json", stored).with_file("b.json", other);
    let get = |name| desk.cvar(&format!("get --catalog a.json --config a.json {name}")).stdout;
    assert_eq!(["MPICH_BCAST_MIN_PROCS", "NCCL_ALGO"].map(get), ["4\n", "Ring\n"]);
    desk.cvar("diff a.json b.json").exits(1).prints(&[
        "MPICH 4.0.2",
        "'Tree' on rank 2; 'Ring' on ranks 0-1",
        "'2' on rank 2; missing on ranks 0-1",
    ]);
}

#[rstest]
fn a_catalogue_and_its_settings_give_the_same_values(
    #[values("settings.conf", "settings.json")] settings: &str,
) {
    let rows = cvar(&format!("dump --catalog catalog.json --config {settings}")).rows();
    let values: Value =
        rows.iter().map(|row| (row["name"].as_str().unwrap(), row["value"].clone())).collect();
    let expected = json!({"POOL_THREADS": 16, "POOL_STACK": 8 << 20, "POOL_IDLE": "spin", "POOL_FALLBACK": "spin", "pool.trace": "/var/tmp/a b"});
    assert_eq!(values, expected);
}

#[rstest]
fn tuner_tables_give_the_same_answers(#[values("tuner.json", "tuner.csv")] tables: &str) {
    let pick = |bytes| {
        cvar(&format!("tune pick --tables {tables} --ranks 64 --nodes 8 --collective allreduce --bytes {bytes}")).stdout
    };
    assert_eq!([pick("1K"), pick("1G")], ["tree ll128\n", "ring simple\n"]);
}

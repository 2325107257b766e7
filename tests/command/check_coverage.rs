//! What `check` did not judge or read is counted and said.

use rstest::rstest;
use serde_json::json;

use crate::run::desk;

/// `¶` stands for a name. Each file exports it once, and has `LIMIT`, which it does not export.
#[rstest]
#[case("a.sh", "LIMIT=1; lower=1; export lower ¶=1")]
#[case("a.sh", "LIMIT=1; ¶=1; export ¶")]
#[case("a.sh", "LIMIT=1; mpirun -x ¶=1 a")]
#[case("a.sh", "LIMIT=1; docker run -e ¶=1 a")]
#[case("a.sh", "LIMIT=1; bash -c '¶=1 a'")]
#[case("a.sh", "cat > b.sh <<END\nLIMIT=1\nexport ¶=1\nEND\n")]
#[case("a.csh", "set LIMIT = 1\nsetenv ¶ 1\n")]
#[case("settings", "LIMIT=1\nexport ¶=1\n")]
#[case(".env", "# LIMIT=1\n¶=1\n")]
#[case("a.yaml", "LIMIT: 1\nenv:\n  ¶: 1\n")]
#[case("a.yaml", "LIMIT: 1\nvariables: {¶: 1}\n")]
#[case("a.yaml", "args: [LIMIT]\nenvironment: [¶=1]\n")]
#[case("a.yaml", "ports: [{name: LIMIT, value: a}]\nenv: [{name: ¶, value: '1'}]\n")]
#[case("a.yaml", "run: |\n  LIMIT=1\n  export ¶=1\n")]
#[case("a.json", r#"{"LIMIT": {"a": 1}, "env": {"¶": "1"}}"#)]
#[case("a.py", "table = {'LIMIT': 1}\nos.environ['¶'] = '1'\n")]
#[case("a.py", "env_labels = {'LIMIT': 1}\nos.environ.setdefault('¶', '1')\n")]
#[case("a.py", "run(a, LIMIT=1, env=dict(os.environ, ¶='1'))\n")]
#[case("a.py", "init(runtime_env={'pip': {'LIMIT': 1}, 'env_vars': {'¶': '1'}})\n")]
#[case("Dockerfile", "FROM a\nARG LIMIT=1\nENV ¶ 1\n")]
#[case("a.def", "Bootstrap: docker\n%environment\nLIMIT=1\nexport ¶=1\n")]
fn every_reader_counts_settings_and_the_rest(#[case] file: &str, #[case] content: &str) {
    let names = [
        ("VLLM_USE_V1", [1, 0]),
        ("PYTHONUNBUFFERED", [1, 0]),
        ("MASTER_PORT", [0, 1]),
        ("RANK", [0, 1]),
    ];
    for (name, counts) in names {
        let desk = desk(&[]).with_file(file, content.replace('¶', name));
        let summary = &desk.cvar("check --json .").exits(0).json()["summary"];
        assert_eq!(json!([summary["settings"], summary["other"]]), json!(counts), "{name}");
    }
}

#[test]
fn a_name_in_a_file_that_two_scripts_source_counts_once() {
    let desk = desk(&[]).with_file("a.sh", ". env.sh").with_file("b.sh", ". env.sh");
    let report = desk.with_file("env.sh", "export RANK=0").cvar("check --json .").json();
    assert_eq!(report["summary"]["other"], 1);
}

#[test]
fn every_format_tells_what_was_not_judged() {
    let desk = desk(&[]).with_file("a.sh", "export NCCL_BUFFSIZE=$N VLLM_MINE=1 A=1 B=2");
    let last = "2 settings in 1 file: 0 judged, 2 not judged (1 known by name); 2 other names\n";
    for format in ["text", "github"] {
        let ran = desk.cvar(&format!("check --format {format} a.sh")).exits(0);
        assert!(ran.stdout.ends_with(last) && !ran.stdout.contains("nothing found"), "{ran:#?}");
    }
    let summary =
        &desk.cvar("check --format sarif a.sh").json()["runs"][0]["properties"]["summary"];
    let rows = &summary["not_judged"];
    assert_eq!(
        json!([summary["other"], rows[0]["known"], rows[1]["known"]]),
        json!([2, true, null])
    );
}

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

const BAD: &str = "export NCCL_BUFFSIZE=8M\n";

#[rstest]
#[case::ignored("echo '*' > .gitignore; cp bad.sh jobs", json!({"ignored": 1}))]
#[case::links("ln -s ../bad.sh jobs/a.sh; ln -s .. jobs/up", json!({"links": 2}))]
#[case::pipe("mkfifo jobs/a.sh", json!({"pipes or devices": 1}))]
#[case::documents("cp bad.sh jobs/a.md", json!({"of other kinds": 1}))]
#[case::empty("true", json!(null))]
fn reading_nothing_is_no_success(#[case] setup: &str, #[case] skipped: serde_json::Value) {
    let desk = desk(&[]).with_file("bad.sh", BAD);
    desk.shell(&format!("mkdir jobs; {setup}")).exits(0);
    assert_eq!(desk.cvar("check --json jobs").exits(2).json()["summary"]["skipped"], skipped);
    let ran = desk.cvar("check jobs").exits(2).complains(&["jobs: no file was read"]);
    assert!(!ran.stdout.contains("nothing found"), "{ran:#?}");
}

#[test]
#[ignore = "needs git; .ci/run runs this"]
fn a_tracked_file_is_read_whatever_pattern_matches_it() {
    let desk = desk(&[]).with_file(".gitignore", ".env\nbuild/\n").with_file("a/.env", BAD);
    let desk =
        desk.with_file("b/.env", BAD).with_file("build/a.sh", BAD).with_file("build/b.sh", BAD);
    let track =
        "git init -q && git add -f a/.env build/a.sh && git config core.fsmonitor 'touch ran'";
    desk.shell(track).exits(0);
    let ran = desk.cvar("check --json .").exits(1);
    let files = Vec::from_iter(ran.findings("error").iter().map(|error| error["file"].clone()));
    assert_eq!(files, ["a/.env", "build/a.sh"]);
    assert_eq!(ran.json()["summary"]["skipped"]["ignored"], 1);
    assert!(!desk.folder.path().join("ran").exists());
}

#[rstest]
fn a_sourced_file_past_the_limit_is_an_error(#[values("job.sh", ".")] path: &str) {
    let with_sources = |count: usize| {
        let job: String = (0..count).map(|at| format!(". ./{at}.txt\n")).collect();
        let files =
            (0..count).fold(desk(&[]), |desk, at| desk.with_file(&format!("{at}.txt"), ":"));
        files.with_file("job.sh", job).cvar(&format!("check --json {path}"))
    };
    with_sources(64).exits(0);
    let ran = with_sources(65).exits(1);
    assert_eq!(ran.rules(), ["past-limit"]);
    assert_eq!(ran.json()["summary"]["skipped"]["sourced but not read"], 1);
}

#[rstest]
#[case::size("a.sh", format!("{BAD}{}", "#".repeat(5 << 20)))]
#[case::depth("a.sh", format!("{BAD}{}x{}", "$(".repeat(600), ")".repeat(600)))]
fn settings_behind_a_limit_fail_the_check_of_a_folder(#[case] name: &str, #[case] content: String) {
    let desk = desk(&[]).with_file(name, content).with_file("good.sh", "export NCCL_DEBUG=WARN");
    assert_eq!(desk.cvar("check --json .").exits(1).rules(), ["past-limit"]);
}

/// The check is stopped once it has used 50 ms of a core, which is in the midst of the parse.
#[cfg(target_os = "linux")]
#[test]
fn a_paused_check_gives_the_same_report() {
    let desk = desk(&[]).with_file("a.sh", format!("{}{BAD}", "a b | c\n".repeat(20_000)));
    let line = "$CVAR check --json . & until [ $(ls /proc/$!/task | wc -l) -gt 1 ] \
        && [ $(cut -d' ' -f14 /proc/$!/stat) -ge 5 ] || ! kill -0 $!; do :; done; \
        kill -STOP $!; sleep 5.1; kill -CONT $!; wait $!";
    assert_eq!(desk.shell(line).exits(1).rules(), ["misread"]);
}

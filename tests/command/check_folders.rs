//! `check` on folders: what is walked, the reports, `--fix` and `.cvar.toml`.

use rstest::rstest;
use serde_json::json;

use crate::run::{Desk, desk};

const BAD: &str = "export NCCL_BUFFSIZE=8M\n";

fn with_copies(count: usize) -> Desk {
    (0..count).fold(desk(&[]), |desk, at| {
        desk.with_file(&format!("jobs/{at}.sh"), format!("{BAD}export NCCL_ALGO=Ring\n"))
    })
}

#[test]
fn a_folder_is_walked_by_gits_rules_and_what_is_skipped_is_counted() {
    let desk = desk(&[])
        .with_file(".gitignore", "build/\n*.bak.sh\n")
        .with_file("build/a.sh", BAD)
        .with_file("a.bak.sh", BAD)
        .with_file(".git/hooks/a.sh", BAD)
        .with_file(".ci/a.sh", BAD)
        .with_file("weights", b"\0export NCCL_BUFFSIZE=8M")
        .with_file("huge.sh", "#".repeat(5 << 20))
        .with_file("deep.sh", format!("{}x{}", "$(".repeat(600), ")".repeat(600)))
        .with_file("z.sh", BAD);
    let ran = desk.cvar("check --json . z.sh").exits(1);
    let files = Vec::from_iter(ran.findings("error").iter().map(|one| one["file"].clone()));
    assert_eq!(files, [".ci/a.sh", "z.sh"]);
    assert_eq!(ran.findings("warning")[0]["file"], "deep.sh");
    let skipped = json!({"binary": 1, "ignored": 1, "ignored folders": 1, "of other kinds": 1,
        "too large": 1, "unreadable": 1});
    assert_eq!(ran.json()["summary"]["skipped"], skipped);
}

#[test]
fn a_missing_file_fails_the_command_and_hides_no_finding() {
    let ran = desk(&[]).with_file("a.sh", BAD).cvar("check missing.sh a.sh");
    ran.exits(2).complains(&["missing.sh"]).prints(&["a.sh:1: error"]);
}

#[test]
fn one_finding_in_many_files_is_shown_once_and_notes_when_asked_for() {
    let desk = with_copies(50);
    let ran = desk.cvar("check jobs").exits(1).prints(&["47 other places", "50 errors, 50 notes"]);
    assert!(ran.stdout.lines().count() < 12 && !ran.stdout.contains("debug-only"), "{ran:#?}");
    desk.cvar("check --notes jobs").prints(&["debug-only"]);
    assert_eq!(desk.cvar("check --format json jobs").findings("error").len(), 50);
}

#[test]
fn an_annotation_is_one_line_whatever_the_file_is_called() {
    let desk = desk(&[])
        .with_file("a,b:\n::error::%.sh", "export TOKEN=hunter2 NCCL_DEBUG='%0A\n##[error]'");
    let ran = desk.cvar("check --format github .").exits(1);
    let lines = Vec::from_iter(ran.stdout.lines());
    let start =
        "::error file=a%2Cb%3A\\n%3A%3Aerror%3A%3A%25.sh,line=1,col=22,title=cvar (ignored)::";
    assert!(lines.len() == 2 && lines[0].starts_with(start), "{ran:#?}");
    assert!(
        lines[0].contains("%250A") && !["##[", "hunter2"].iter().any(|bad| lines[0].contains(bad))
    );
}

#[test]
fn sarif_has_the_place_the_rule_and_the_counts() {
    let log = desk(&[]).with_file("a b.sh", BAD).cvar("check --format sarif .").exits(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("misread"), &json!("error")));
    let place = json!({"artifactLocation": {"uri": "a%20b.sh"}, "region": {"startLine": 1, "startColumn": 8}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(run["properties"]["summary"]["judged"], 1);
}

#[rstest]
#[case("a.sh", "export NCCL_IB_DISABLE='true' # true", "export NCCL_IB_DISABLE='1' # true")]
#[case("a.sh", "export MPICH_NOLOCAL=${True_X:-True}", "export MPICH_NOLOCAL=${True_X:-1}")]
#[case("a.sh", "NCCL_BUFSIZE=8M OMP_NUM_THREAD=$N a", "NCCL_BUFFSIZE=8388608 OMP_NUM_THREADS=$N a")]
#[case("a.sh", "NCCL_BLOCKING_WAITS=1 a", "TORCH_NCCL_BLOCKING_WAIT=1 a")]
#[case("a.sh", "a --cfg=smpi/keep-temp:TRUE", "a --cfg=smpi/keep-temps:yes")]
#[case("a.csh", "setenv MPICH_NOLOCAL True", "setenv MPICH_NOLOCAL 1")]
#[case("a.json", "{\"MPICH_NOLOCL\": true}", "{\"MPICH_NOLOCAL\": true}")]
#[case("a.py", "env = {'NCCL_IB_DISABLE': True}", "env = {'NCCL_IB_DISABLE': \"1\"}")]
#[case("a.yaml", "NCCL_IB_DISABLE: true", "NCCL_IB_DISABLE: 1")]
#[case(
    "a.yaml",
    "- {name: NCCL_BUFFSIZE, value: 8M}",
    "- {name: NCCL_BUFFSIZE, value: \"8388608\"}"
)]
#[case(
    "a.yaml",
    "apiVersion: v1\nc: {image: a, env: [{name: NCCL_IB_DISABLE, value: true}]}",
    "apiVersion: v1\nc: {image: a, env: [{name: NCCL_IB_DISABLE, value: \"1\"}]}"
)]
#[case(
    "a.sh",
    "MPICH_NOLOCAL=Tr\"ue\" a; MPICH_ASYNC_PROGRESS=True a",
    "MPICH_NOLOCAL=Tr\"ue\" a; MPICH_ASYNC_PROGRESS=1 a"
)]
fn a_certain_fix_is_made_in_one_run(#[case] name: &str, #[case] old: &str, #[case] new: &str) {
    let desk = desk(&[]).with_file(name, old);
    desk.cvar(&format!("check --fix {name}"));
    assert_eq!(String::from_utf8(desk.content(name)).unwrap(), new);
    desk.cvar(&format!("check --fix {name}")).complains(&["fixed 0 settings"]);
}

#[rstest]
#[case::a_guess("export NCCL_DEBUG=WARN,VERSION")]
#[case::a_guess("export FI_LOG_LEVEL=1 ND4J_TRITON_BUILD_THREADS=32")]
#[case::two_near_names("export NCCL_IB_TL=1")]
#[case::another_unit("export NCCL_WORK_FIFO_DEPTH=4194304")]
#[case::a_young_successor("export TORCH_NCCL_DUMP_ON_TIMEOUT=1 TORCH_NCCL_DEBUG_INFO_TEMP_FILE=a")]
#[case::the_name_is_used("export OMP_NUM_THREAD=4; srun -c $OMP_NUM_THREAD a")]
#[case::both_names_are_set("export NCCL_BLOCKING_WAIT=1 TORCH_NCCL_BLOCKING_WAIT=0")]
fn what_is_not_certain_is_reported_and_left(#[case] script: &str) {
    let desk = desk(&[]).with_file("a.sh", script);
    desk.cvar("check --strict --fix a.sh").exits(1);
    assert_eq!(desk.content("a.sh"), script.as_bytes());
}

#[test]
fn a_fix_keeps_the_mode_a_link_and_bytes_that_are_no_text() {
    let with =
        |value: &str| [b"# caf\xe9\r\n\rexport A=\xff NCCL_BUFFSIZE=", value.as_bytes()].concat();
    let desk = desk(&[]).with_file("a.sh", with("8M"));
    let ran = desk.shell(
        "chmod 751 a.sh; ln -s a.sh b; $CVAR check --fix b >&2; stat -c %a a.sh; ls -A; readlink b",
    );
    assert_eq!(
        (ran.stdout.as_str(), desk.content("a.sh")),
        ("751\na.sh\nb\na.sh\n", with("8388608"))
    );
}

#[test]
fn a_diff_writes_nothing_and_shows_no_other_assignment() {
    let script = format!("A=hunter2\n{BAD}TOKEN=hunter2 NCCL_IB_DISABLE=true a\n");
    let desk = desk(&[]).with_file("a.sh", &script);
    let expected = "--- a.sh\n+++ a.sh\n@@ -2 +2 @@\n-export NCCL_BUFFSIZE=8M\n\
        +export NCCL_BUFFSIZE=8388608\n@@ -3 +3 @@\n-... NCCL_IB_DISABLE=true ...\n\
        +... NCCL_IB_DISABLE=1 ...\n";
    assert_eq!(desk.cvar("check --fix --diff .").exits(1).stdout, expected);
    assert_eq!(desk.content("a.sh"), script.as_bytes());
}

fn with_project(toml: impl AsRef<[u8]>) -> Desk {
    let catalog = json!({"format": 1, "cvars": [{"name": "POOL_THREADS", "type": "int", "default": 1, "max": 8}]});
    let script =
        "export NCCL_IB_TC=0x6a NCCL_TIMEOUT=9 NCCL_MINE_A=1 NCCL_ALGO=Ring POOL_THREADS=9";
    desk(&[])
        .with_file("repo/.cvar.toml", toml)
        .with_file("repo/tools/cvars.json", catalog.to_string())
        .with_file("repo/jobs/a.sh", script)
        .with_file("repo/tests/data/bad.sh", BAD)
}

#[rstest]
fn a_repository_names_its_releases_catalogues_and_exceptions(
    #[values("repo", "repo/jobs/a.sh repo/tests/data/bad.sh", ".")] paths: &str,
    #[values(("", "\n"), ("\u{feff}", "\r\n"))] saved: (&str, &str),
) {
    let toml = include_str!("../data/release-2/cvar.toml").replace('\n', saved.1);
    let desk = with_project(format!("{}{toml}", saved.0));
    let ran = desk.cvar(&format!("check --json {paths}")).exits(1);
    assert_eq!(ran.rules(), ["illegal"]);
    assert_eq!(ran.json()["summary"]["not_judged"][0]["why"], "the repository's own name");
    assert_eq!(
        desk.cvar(&format!("check --json --release nccl=2.32 {paths}")).rules(),
        ["ignored", "illegal"]
    );
}

#[rstest]
#[case("\nignored = []", ".cvar.toml:2: unknown field `ignored`")]
#[case("ignore = ['tpyo']", "typo")]
#[case("releases.nccl = 2.30", "expected a string")]
#[case("releases.nccl = '9'", "write one of")]
#[case("catalogs = ['none.json']", "none.json")]
fn a_fault_in_the_repositorys_file_stops_the_check(#[case] toml: &str, #[case] why: &str) {
    with_project(toml).cvar("check repo").exits(2).complains(&[".cvar.toml", why]);
}

#[test]
fn a_check_without_a_path_does_not_pass_for_one_of_the_folder() {
    desk(&[]).with_file("a.sh", BAD).cvar("check").exits(0).complains(&["`cvar check .`"]);
}

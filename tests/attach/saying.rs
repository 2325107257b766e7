//! One line says whether a job was attached, and a record is this run's or is not there.

use rstest::rstest;
use serde_json::Value;

use crate::job::Mpi::{self, *};
use crate::run::{Ran, compile};

const EARLIER: &str = include_str!("../data/release-2/record.json");
pub const YESTERDAY: &str =
    concat!("cat ", env!("CARGO_MANIFEST_DIR"), "/tests/data/release-2/record.json >r.json");

#[track_caller]
fn says_only(ran: &Ran, words: &str) {
    let lines = Vec::from_iter(ran.stderr.lines());
    assert!(matches!(lines[..], [line] if line.contains(words)), "{ran:?}");
}

#[rstest]
fn an_attached_job_says_so_once(
    #[values(Mpich5, OpenMpi)] mpi: Mpi,
    #[values(
        "$MPIEXEC -n 2 $CVAR run --attach $JOB",
        "$CVAR run --attach $MPIEXEC -n 2 $JOB",
        "$CVAR run --attach $MPIEXEC -n 2 $CVAR run --attach $JOB"
    )]
    line: &str,
) {
    let site = mpi.desk(&[]);
    says_only(&site.briefly(&format!("HOME=$PWD {line}")).exits(0), "attached to 2 ranks of");
    assert_eq!(site.shell("ls -A .cache").exits(0).stdout, "");
}

#[rstest]
#[case::sessions("$MPIEXEC -n 2 $CVAR run --attach --record r.json $SESSIONS", 0)]
#[case::linked_statically("$MPIEXEC -n 2 $CVAR run --attach --record r.json $STATIC", 0)]
#[case::no_environment(
    "$CVAR run --attach --record r.json env -u LD_PRELOAD $MPIEXEC -n 2 $JOB",
    0
)]
#[case::in_a_task_farm("SLURM_PROCID=1 $CVAR run --attach --record r.json mpiexec -n 2 true", 0)]
#[case::no_mpi("$CVAR run --attach --record r.json sh -c 'exit 7'", 7)]
#[case::killed("exec $CVAR run --attach --record r.json sh -c 'kill -KILL $$'", -1)]
fn a_job_that_was_not_attached_says_so_and_leaves_no_record(
    #[case] line: &str,
    #[case] status: i32,
) {
    let archive = ["-Wl,-Bstatic", "-lmpich", "-Wl,-Bdynamic", "-lm", "-lhwloc", "-lucp", "-lucs"];
    let linked = compile("mpicc", "tests/c/attach/collectives.c", &archive);
    let site =
        Mpich4.desk(&[("SESSIONS", &Mpich4.compile("sessions.c", &[])), ("STATIC", &linked)]);
    let ran = site.briefly(&format!("{YESTERDAY}; {line}"));
    assert_eq!(ran.status.unwrap_or(-1), status);
    says_only(&ran, "not attached, and no record was written");
    site.cvar("diff r.json.stale r.json").exits(2);
    assert_eq!(site.content("r.json.stale"), EARLIER.as_bytes());
}

#[test]
fn the_program_is_the_process_that_was_started_and_has_no_child_of_ours() {
    let line = "echo $$; exec $CVAR run --attach sh -c 'read -r all </proc/$$/task/$$/children; echo $$$all'";
    let ran = Mpich4.desk(&[]).shell(line).exits(0);
    let (started, program) = ran.stdout.split_once('\n').unwrap();
    assert_eq!(started, program.trim());
}

#[rstest]
#[case("./missing", "cannot run")]
#[case("--tables missing.json true", "missing.json")]
#[case("--cfg MPICH_NOLOCAL:junk true", "junk")]
fn a_job_that_cannot_start_gets_one_message_and_no_record(#[case] rest: &str, #[case] words: &str) {
    let site = Mpich4.desk(&[]);
    says_only(
        &site.shell(&format!("{YESTERDAY}; $CVAR run --attach --record r.json {rest}")),
        words,
    );
    assert_eq!(site.shell("ls r.json*").stdout, "r.json.stale\n");
}

#[rstest]
fn a_file_that_is_no_record_is_never_replaced(
    #[values("precious", r#"{"format": 1, "cvars": []}"#)] content: &str,
) {
    let site = Mpich4.desk(&[("CONTENT", content)]);
    let ran = site
        .briefly("printf %s \"$CONTENT\" >in; $MPIEXEC -n 2 $CVAR run --attach --record in $JOB");
    says_only(&ran.exits(2), "is no record");
    assert_eq!(site.content("in"), content.as_bytes());
}

#[test]
fn a_second_launch_says_that_it_replaces_the_record() {
    let line = "export JOB; $CVAR run --attach --record r.json sh -c '$JOB; $JOB'";
    let ran = Mpich4.desk(&[]).briefly(line).exits(0);
    assert_eq!(ran.stderr.matches("replaces an earlier launch").count(), 1, "{ran:?}");
}

#[test]
fn a_program_with_address_sanitizer_runs() {
    let program = Mpich4.compile("who_adds.c", &["-fsanitize=address"]);
    let site = Mpich4.desk(&[("PROGRAM", &program), ("ASAN_OPTIONS", "detect_leaks=0")]);
    says_only(&site.shell("$MPIEXEC -n 2 $CVAR run --attach $PROGRAM").exits(0), "attached to 2");
}

#[test]
fn a_new_record_takes_the_earlier_ones_place_mode_and_link() {
    let site = Mpich4.desk(&[]);
    let before = format!("{YESTERDAY}; chmod 600 r.json; ln -s r.json latest.json");
    site.briefly(&format!("{before}; $MPIEXEC -n 2 $CVAR run --attach --record latest.json $JOB"))
        .exits(0);
    let found = site.shell("stat -c '%n %a %F' *.json*").stdout;
    assert_eq!(found, "latest.json 777 symbolic link\nr.json 600 regular file\n");
    assert_eq!(site.shell("cat r.json").json()["run"]["ranks"], 2);
}

#[rstest]
fn the_record_is_the_parents(#[values(Mpich5, OpenMpi)] mpi: Mpi) {
    let site = mpi.desk(&[("PROGRAM", &mpi.compile("spawn.c", &[]))]);
    let ran = site.shell("$CVAR run --attach --record r.json $MPIEXEC -n 2 $PROGRAM");
    assert_eq!(ran.exits(0).prints(&["spawn sum 3"]).stderr.matches("attached").count(), 1);
    assert_eq!(site.shell("cat r.json").json()["run"]["ranks"], 2);
}

#[rstest]
#[case::attached("NCCL_BUFFSIZE=8M $MPIEXEC -n 3 $CVAR run --attach $JOB", "NCCL_BUFFSIZE")]
#[case::plain("NCCL_BUFFSIZE=8M $MPIEXEC -n 3 $CVAR run $JOB", "NCCL_BUFFSIZE")]
#[case::an_error("$MPIEXEC -n 3 $CVAR run --cfg MPICH_BCAST_MIN_PROCS:many $JOB", "many")]
#[case::in_the_library(
    "$CVAR run --attach $MPIEXEC -n 3 env MPICH_BCAST_INTRA_ALGORITHM=binomal $JOB",
    "refuses its settings"
)]
#[case::of_a_later_rank(
    "$MPIEXEC -n 1 $CVAR run --attach $JOB : -n 2 env NCCL_IB_TIMEOUT=x $CVAR run --attach $JOB",
    "NCCL_IB_TIMEOUT: "
)]
#[case::of_a_later_plain_rank(
    "$MPIEXEC -n 1 $CVAR run $JOB : -n 2 env NCCL_IB_TIMEOUT=x $CVAR run $JOB",
    "NCCL_IB_TIMEOUT: "
)]
fn a_bad_setting_is_told_once_in_each_run(#[case] line: &str, #[case] words: &str) {
    let site = Mpich5.desk(&[]);
    for _ in 0..2 {
        let ran = site.briefly(line);
        assert_eq!(ran.stderr.lines().filter(|line| line.contains(words)).count(), 1, "{ran:?}");
    }
}

/// The library itself shows that it ignores the algorithm: both ranks still add.
#[rstest]
#[case("0", "ignore", 2)]
#[case("1", "basic_linear", 1)]
fn a_record_has_the_algorithm_that_open_mpi_heeds(
    #[case] dynamic_rules: &str,
    #[case] value: &str,
    #[case] adders: u32,
) {
    let site = OpenMpi.desk(&[
        ("PROGRAM", &OpenMpi.compile("who_adds.c", &[])),
        ("OMPI_MCA_coll_tuned_allreduce_algorithm", "1"),
        ("OMPI_MCA_coll_tuned_use_dynamic_rules", dynamic_rules),
    ]);
    let ran = site.shell("$CVAR run --attach --record r.json $MPIEXEC -n 2 $PROGRAM").exits(0);
    assert_eq!(ran.stdout, format!("adders {adders}\n"));
    assert_eq!(ran.stderr.matches("[switched-off]").count(), usize::from(adders == 2), "{ran:?}");
    let is_wanted = |row: &Value| row["name"] == "coll_tuned_allreduce_algorithm";
    let row = site.shell("cat r.json").rows().into_iter().find(is_wanted).unwrap();
    assert_eq!(row["value"], value);
    assert_eq!(row["overridden"][0]["text"] == "basic_linear", adders == 2);
}

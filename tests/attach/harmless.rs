//! Programs that run alone run the same when attached, whatever is asked of the library.

use rstest::rstest;
use serde_json::json;

use crate::job::Mpi::{self, *};
use crate::run::Ran;

/// Runs a program alone and then attached, and gives the second run if both printed the same.
#[track_caller]
fn as_alone(mpi: Mpi, launch: &str, program: &str, options: &str, tables: &str) -> Ran {
    let (source, arguments) = program.split_once(' ').unwrap_or((program, ""));
    let program = format!("{} {arguments}", mpi.compile(source, &["-pthread"]));
    let mut site = mpi.desk(&[]);
    site.desk = site.desk.with_file("t.json", tables);
    let launcher = format!("$MPIEXEC {launch}");
    let alone = site.shell(&format!("{launcher} {program}")).exits(0);
    let inside = site.shell(&format!("{launcher} $CVAR run --attach {options} {program}"));
    let around = site.shell(&format!("$CVAR run --attach {options} $MPIEXEC {launch} {program}"));
    let lines = |ran: &Ran| {
        let mut lines = Vec::from_iter(ran.stdout.lines().map(String::from));
        lines.sort();
        lines
    };
    assert!(!alone.stdout.is_empty());
    assert_eq!(lines(&inside), lines(&alone), "{inside:?}");
    assert_eq!(lines(&around), lines(&alone), "{around:?}");
    inside.exits(0).complains(&["cvarkit: attached to"]);
    around.exits(0).complains(&["cvarkit: attached to"])
}

fn tables(mpi: Mpi, collective: &str, ranks: u32, label: &str) -> String {
    let regions = [json!({"algorithm": label, "bytes": [1, 1 << 20]})];
    mpi.tables(&[json!({"collective": collective, "ranks": ranks, "regions": regions})])
}

#[rstest]
fn looking_sends_nothing_after_the_start(#[values(Mpich4, Mpich5, Standard, OpenMpi)] mpi: Mpi) {
    // From the fifth call, MPICH 5's own bcast synchronises.
    let turns = if matches!(mpi, Mpich5 | Standard) { 4 } else { 2000 };
    as_alone(mpi, "-n 2", &format!("eager_bcast.c {turns}"), "", "").complains(&["only looking"]);
}

#[test]
fn tables_send_nothing_either() {
    let tables = tables(Mpich4, "bcast", 2, "binomial");
    as_alone(Mpich4, "-n 2", "eager_bcast.c 2000", "--tables t.json", &tables)
        .complains(&["with tables"]);
}

#[rstest]
fn retuning_waits_for_a_call_that_synchronises(#[values(Mpich4, OpenMpi)] mpi: Mpi) {
    as_alone(mpi, "-n 2", "eager_bcast.c 2000", "--retune", "");
}

/// Each table is for the size of the communicator that the program makes.
#[rstest]
#[case(Mpich5, "-n 2", "session_threads.c", 2)]
#[case(Mpich5, "-n 2", "session_threads.c first", 2)]
#[case(Mpich5, "-n 2", "spawn.c", 3)]
#[case(OpenMpi, "-n 2", "session_threads.c", 2)]
#[case(OpenMpi, "-n 2", "session_threads.c first", 2)]
#[case(OpenMpi, "-n 2", "spawn.c", 3)]
#[case(OpenMpi, "-n 1", "strangers.c", 2)]
fn sessions_and_other_jobs_are_left_alone(
    #[case] mpi: Mpi,
    #[case] launch: &str,
    #[case] program: &str,
    #[case] ranks: u32,
    #[values("", "--retune --tables t.json")] options: &str,
) {
    let label = if mpi == OpenMpi { "basic_linear" } else { "ring" };
    as_alone(mpi, launch, program, options, &tables(mpi, "allreduce", ranks, label));
}

#[test]
fn a_stored_table_with_an_unsafe_algorithm_opens_and_is_passed_over() {
    let stored = include_str!("../data/measured-with-unsafe-algorithms.json");
    as_alone(Mpich5, "-n 2", "strided_256k.c", "--tables t.json", stored)
        .prints(&["rank 1: wrong in allgather 0, in alltoall 0"])
        .complains(&["passed over: recexch_doubling is unsafe in MPICH 5.0.2", "with tables"]);
}

#[rstest]
#[case(Mpich5, "allgather", 2, "recexch_halving", "strided_256k.c")]
#[case(Mpich5, "allgather", 2, "k_brucks", "odd_types.c")]
#[case(Mpich5, "alltoall", 2, "k_brucks", "strided_256k.c")]
#[case(OpenMpi, "allgather", 3, "sparbit", "strided_256k.c")]
#[case(OpenMpi, "bcast", 2, "scatter_allgather", "mixed_types.c 1024")]
#[case(OpenMpi, "bcast", 2, "scatter_allgather_ring", "mixed_types.c 1024")]
#[case(OpenMpi, "bcast", 4, "split_binary_tree", "mixed_types.c 1024")]
#[case(OpenMpi, "allgather", 3, "two_proc", "strided_256k.c")]
fn an_algorithm_that_would_go_wrong_is_passed_over(
    #[case] mpi: Mpi,
    #[case] collective: &str,
    #[case] ranks: u32,
    #[case] label: &str,
    #[case] program: &str,
) {
    let tables = tables(mpi, collective, ranks, label);
    as_alone(mpi, &format!("-n {ranks}"), program, "--tables t.json", &tables)
        .complains(&[&format!("passed over: {label}"), "only looking"]);
}

#[rstest]
#[case("-n 2", "idup.c")]
#[case("-n 2 --with-ft ulfm", "revoke.c")]
#[case("-n 2", "many_comms.c 34000")]
fn open_mpi_gets_no_communicator_of_ours(#[case] launch: &str, #[case] program: &str) {
    let tables = tables(OpenMpi, "allreduce", 2, "recursive_doubling");
    as_alone(OpenMpi, launch, program, "--tables t.json", &tables).complains(&["with tables"]);
}

#[rstest]
fn what_is_ignored_in_place_chooses_no_algorithm(#[values(Mpich5, OpenMpi)] mpi: Mpi) {
    let region = |label| [json!({"algorithm": label, "bytes": [1, 1024]})];
    let labels =
        [("allgather", if mpi == OpenMpi { "linear" } else { "ring" }), ("alltoall", "pairwise")];
    let tables =
        labels.map(|(of, label)| json!({"collective": of, "ranks": 3, "regions": region(label)}));
    as_alone(mpi, "-n 3", "in_place.c", "--tables t.json", &mpi.tables(&tables))
        .prints(&["rank 0: 0 wrong"])
        .complains(&["with tables"]);
}

#[rstest]
fn a_reduction_of_scattered_values_keeps_the_librarys_choice(
    #[values("ring", "recexch", "k_reduce_scatter_allgather")] label: &str,
) {
    as_alone(
        Mpich5,
        "-n 2",
        "odd_types.c",
        "--tables t.json",
        &tables(Mpich5, "allreduce", 2, label),
    )
    .prints(&["rank 0: 0 wrong"])
    .complains(&["with tables"]);
}

//! What happens in `MPI_Init`, and the record.

use rstest::rstest;
use serde_json::{Value, json};

use crate::job::Mpi::{self, *};
use crate::run::{compile, desk, installed};

#[rstest]
#[case(Mpich4, "reduce_scatter_allgather")]
#[case(Mpich5, "ring")]
#[case(Mpich5, "nb")]
#[case(Standard, "tree")]
#[case(OpenMpi, "ring")]
fn ranks_with_different_algorithms_stop(#[case] mpi: Mpi, #[case] label: &str) {
    let odd = format!("env {}={label} $JOB", mpi.setting("allreduce"));
    let site = mpi.desk(&[("OMPI_MCA_coll_tuned_use_dynamic_rules", "1")]);
    let ran = site.briefly(&format!("$CVAR run --attach $MPIEXEC -n 2 $JOB : -n 1 {odd}"));
    let held = format!("{} differs: \"{label}\" on rank 2;", mpi.variable("allreduce"));
    assert_eq!(ran.exits(1).complains(&[&held, "on ranks 0-1"]).stdout, "");
}

#[test]
fn a_difference_that_open_mpi_ignores_stops_nothing() {
    let odd = format!("env {}=ring $JOB", OpenMpi.setting("allreduce"));
    let ran =
        OpenMpi.desk(&[]).briefly(&format!("$CVAR run --attach $MPIEXEC -n 1 $JOB : -n 1 {odd}"));
    ran.exits(0).complains(&["warning: coll_tuned_allreduce_algorithm differs", "switched-off"]);
}

#[rstest]
#[case::a_string("MPICH_IBCAST_TREE_TYPE=knomial_1", "", 1, "error: MPIR_CVAR_IBCAST_TREE_TYPE")]
#[case::of_nccl("NCCL_ALGO=Ring", "", 1, "error: NCCL_ALGO")]
#[case::asked_to_warn("NCCL_ALGO=Ring", "--on-mismatch warn", 0, "warning: NCCL_ALGO")]
#[case::outside_collectives("MPICH_NAMEPUB_DIR=/x", "", 0, "warning: MPIR_CVAR_NAMESERV_FILE")]
#[case::of_another_runtime("MKL_NUM_THREADS=3", "", 0, "warning: MKL_NUM_THREADS")]
#[case::by_design("CUDA_VISIBLE_DEVICES=1 GLOO_SOCKET_IFNAME=lo", "", 0, "")]
#[case::only_spelled_out("MPICH_ALLREDUCE_INTRA_ALGORITHM=auto", "", 0, "")]
fn a_difference_gets_what_it_deserves(
    #[case] setting: &str,
    #[case] option: &str,
    #[case] status: i32,
    #[case] complaint: &str,
) {
    let line = format!("$CVAR run --attach {option} $MPIEXEC -n 1 $JOB : -n 1 env {setting} $JOB");
    let ran = Mpich4.desk(&[]).briefly(&line).exits(status).complains(&[complaint]);
    let only_attached = ran.stderr.lines().all(|line| line.starts_with("cvarkit: attached to"));
    assert_eq!(only_attached, complaint.is_empty(), "{ran:?}");
}

#[rstest]
fn a_rank_without_us_is_named(#[values(Mpich4, OpenMpi)] mpi: Mpi, #[values(0, 1)] bare: usize) {
    let mut ranks = ["$CVAR run --attach $JOB"; 2];
    ranks[bare] = "$JOB";
    let line = format!("$MPIEXEC -n 1 {} : -n 1 {}", ranks[0], ranks[1]);
    let ran = mpi.desk(&[("CVAR_ATTACH_TIMEOUT", "1")]).briefly(&line);
    assert_ne!(ran.status, Some(0));
    ran.complains(&[&format!("rank {bare} did not answer within 1 s"), "cvar run --attach"]);
}

#[test]
fn a_start_that_hangs_for_a_rank_without_us_is_ended() {
    let env = [("CVAR_ATTACH_TIMEOUT", "0.1"), ("MPICH_ALLREDUCE_INTRA_ALGORITHM", "nb")];
    let ran = Mpich5.desk(&env).briefly("$MPIEXEC -n 1 $CVAR run --attach $JOB : -n 1 $JOB");
    assert_ne!(ran.complains(&["MPI_Init did not return within 3 s"]).status, Some(0));
}

#[test]
fn if_one_rank_cannot_attach_all_run_on_with_one_line() {
    let line = "$CVAR run --attach $MPIEXEC -n 2 $JOB : -n 1 env CVAR_SOCKET_DIR=stop $JOB";
    let ran = Mpich4.desk(&[]).briefly(line).exits(0).complains(&["not attached", "rank 2: stop"]);
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn a_label_that_mpich_refuses_is_named() {
    let line = "$CVAR run --attach $MPIEXEC -n 1 env MPICH_BCAST_INTRA_ALGORITHM=binomal $JOB";
    Mpich4.desk(&[]).briefly(line).exits(1).complains(&["MPICH_BCAST_INTRA_ALGORITHM", "binomial"]);
}

#[rstest]
#[case(Mpich4, "MPICH 4.0.2", "MPICH_NAMEPUB_DIR", "MPIR_CVAR_NAMESERV_FILE_PUBDIR")]
#[case(OpenMpi, "Open MPI 5.0.", "OMPI_MCA_mca_base_env_list", "mca_base_env_list")]
fn a_record_has_what_the_job_ran_with(
    #[case] mpi: Mpi,
    #[case] library: &str,
    #[case] secret_setting: &str,
    #[case] secret_variable: &str,
) {
    let site = mpi.desk(&[
        ("HF_TOKEN", "hush"),
        ("NCCL_DEBUG", "WARN"),
        ("OMPI_MCA_coll_tuned_use_dynamic_rules", "1"),
    ]);
    let job = "$CVAR run --attach --record $0 env $2 $JOB --password=hush";
    let run = |arguments: &str| {
        site.briefly(&format!("export CVAR; $MPIEXEC -n 2 sh -c '{job}' {arguments}")).exits(0)
    };
    run("a.json x");
    run(&format!("b.json x '{}=binomial {secret_setting}=API_TOKEN=hush'", mpi.setting("bcast")));

    let text = String::from_utf8(site.content("b.json")).unwrap();
    assert!(!text.contains("hush") && !text.contains("password"));
    let record: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&record["format"], &record["run"]["ranks"]), (&json!(1), &json!(2)));
    assert!(record["run"]["library"].as_str().unwrap().starts_with(library));
    let row = |name| record["cvars"].as_array().unwrap().iter().find(|row| row["name"] == name);
    assert_eq!(row("NCCL_DEBUG").unwrap()["value"], "WARN");
    assert_eq!(row(secret_variable).unwrap()["redacted"], true);

    let found = site.cvar("diff --json a.json b.json").exits(1).json();
    let names = found["differences"].as_array().unwrap().iter().map(|one| one["name"].clone());
    let mut expected = [mpi.variable("bcast"), secret_variable.into()];
    expected.sort();
    assert_eq!(Vec::from_iter(names), expected);
    run("c.json x");
    site.cvar("diff a.json c.json").exits(0);
    site.cvar("list --catalog b.json").exits(0).prints(&[&mpi.variable("bcast")]);
}

#[test]
fn records_differ_in_their_ranks_and_in_what_some_ranks_had() {
    let site = Mpich4.desk(&[]);
    site.briefly("$CVAR run --attach --record a.json $MPIEXEC -n 2 $JOB").exits(0);
    let ranks = "-n 2 $JOB : -n 1 env OMP_NUM_THREADS=2 $JOB";
    site.briefly(&format!("$CVAR run --attach --record b.json $MPIEXEC {ranks}")).exits(0);
    let ran = site.cvar("diff a.json b.json").exits(1);
    assert!(!ran.stdout.contains("SD_MAX_THREADS"), "ND4J only borrows that name");
    ran.prints(&["run.ranks", "OMP_NUM_THREADS (by rank)", "'2' on rank 2"]);
}

#[test]
fn fortran_is_attached() {
    let site = Mpich4.desk(&[("PROGRAM", &compile("mpif90", "tests/c/attach/sum.f90", &[]))]);
    let ran = site.shell("$CVAR run --attach --record r.json $MPIEXEC -n 2 $PROGRAM");
    ran.exits(0).prints(&["total 2"]);
    site.shell("grep -q 'MPICH 4' r.json").exits(0);
}

#[rstest]
fn mpi4py_is_attached(#[values(Mpich5, OpenMpi)] mpi: Mpi) {
    let env = [
        ("PYTHONPATH", &*installed("mpi4py")),
        ("MPI4PY_LIBMPI", &mpi.library()),
        ("MPI4PY_RC_THREAD_LEVEL", "serialized"),
        (
            "SCRIPT",
            "from mpi4py import MPI; import array; a = array.array('i', [4]); \
                    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, a); print(f'total {a[0]}')",
        ),
    ];
    let site = mpi.desk(&env);
    let ran = site.shell("$MPIEXEC -n 2 $CVAR run --attach --record r.json python3 -c \"$SCRIPT\"");
    ran.exits(0).prints(&["total 8"]);
    site.shell("grep -q '\"ranks\": 2' r.json").exits(0);
}

#[rstest]
#[case::before("LD_PRELOAD=$TOOL $CVAR run --attach --record r.json $JOB")]
#[case::after("$CVAR run --attach --record r.json sh -c 'LD_PRELOAD=$LD_PRELOAD:$TOOL $JOB'")]
fn another_profiling_tool_sees_each_call_once(#[case] line: &str) {
    let site = Mpich4.desk(&[("TOOL", &Mpich4.compile("profiler.c", &["-shared", "-fPIC"]))]);
    site.briefly(line).exits(0).prints(&["profiled 1 init and 3 scans"]);
    site.shell("test -s r.json").exits(0);
}

#[test]
fn it_is_inert_in_other_programs() {
    let site = Mpich4.desk(&[]);
    let ran = site.shell("$CVAR run --attach --record r.json sh -c 'ls /proc/$$/task | wc -l; ls'");
    assert_eq!(ran.stdout, "1\n");
    assert!(!site.shell("ldd $CVAR_ATTACH_LIBRARY").exits(0).stdout.contains("libmpi"));
}

#[test]
fn a_missing_library_comes_with_the_command_that_installs_it() {
    desk(&[]).cvar("run --attach true").exits(2).complains(&["src/ffi/install.sh", " attach`"]);
}

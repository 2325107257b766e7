//! The real library's variables, through `--pid` and through MPI_T.

use rstest::rstest;

use crate::job::ATTACH;
use crate::job::Mpi::{self, *};
use crate::run::compile;

/// Flags for a program that uses our C interface. The preloaded library exports all of it.
fn with_cvarkit() -> [String; 3] {
    let folder = ATTACH.rsplit_once('/').unwrap().0;
    ["-Isrc/ffi/include".into(), ATTACH.clone(), format!("-Wl,-rpath,{folder}")]
}

fn declaring_library() -> String {
    let flags = with_cvarkit();
    compile(
        "cc",
        "tests/c/attach/declares.c",
        &[&flags[0], &flags[1], &flags[2], "-shared", "-fPIC"],
    )
}

#[rstest]
fn a_tool_sees_the_librarys_variables_and_then_the_programs(
    #[values(Mpich4, Mpich5, Standard, OpenMpi)] mpi: Mpi,
) {
    let flags = ["-Isrc/ffi/include"];
    let env = [("TOOL", &*mpi.compile("tool.c", &flags)), ("OWN", &declaring_library())];
    let site = mpi.desk(&env);
    let alone = site.shell("$MPIEXEC -n 1 $TOOL").exits(0).stdout;
    let line = "$MPIEXEC -n 1 $CVAR run --attach sh -c 'LD_PRELOAD=$LD_PRELOAD:$OWN $TOOL own'";
    let attached = site.shell(line).exits(0).stdout;

    let is_own = |line: &&str| line.contains(" X_") || line.contains(" cvarkit ");
    assert!(attached.lines().filter(|line| !is_own(line)).eq(alone.lines()));
    let before_init = alone.lines().take_while(|line| line.starts_with("cvar ")).count();
    assert!(before_init > 300);
    assert_eq!(attached.lines().nth(before_init), Some("cvar X_DEPTH"));
    assert!(attached.contains("member cvarkit X_FAST"));
}

#[test]
fn mpivars_lists_both() {
    let site = Mpich4.desk(&[("OWN", &declaring_library()), ("MPICH_BCAST_MIN_PROCS", "16")]);
    let ran = site.shell("LD_PRELOAD=$OWN $CVAR run --attach mpivars | tr -d ' '").exits(0);
    ran.prints(&["346MPIControlVariables", "MPIR_CVAR_BCAST_MIN_PROCS=16\t", "\tX_FAST=1\t"]);
}

#[rstest]
#[case(Mpich4, "MPICH_IBCAST_TREE_TYPE", "knomial_1")]
#[case(Mpich5, "MPIR_PARAM_BCAST_INTRA_ALGORITHM", "binomial")]
#[case(OpenMpi, "OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize", "4096")]
fn commands_show_a_ranks_real_values(#[case] mpi: Mpi, #[case] name: &str, #[case] text: &str) {
    let site = mpi.desk(&[(name, text)]);
    let job = site.start(2, "");
    site.cvar("ps").exits(0).prints(&["JOB", "0 of 2", "1 of 2"]);
    assert_eq!(job.cvar(1, &format!("get {name}")).exits(0).stdout.trim(), text);
    job.cvar(1, &format!("explain {name}")).prints(&[&format!("environment {name}")]);
    job.cvar(0, "list --changed").exits(0).prints(&[text]);
    assert!(job.cvar(0, "dump").rows().len() > 300);
    job.finish();
}

#[test]
fn a_program_still_serves_its_own_registry() {
    let site = Mpich4.desk(&[]);
    let job = site
        .start(2, &format!("--retune env SERVE=1 LD_PRELOAD={}:{}", *ATTACH, declaring_library()));
    assert_eq!(job.cvar(0, "set X_DEPTH=2").exits(0).stdout, "X_DEPTH = 2\n");
    job.cvar(0, "set MPICH_BCAST_INTRA_ALGORITHM=binomial").exits(0);
    job.cvar(0, "list").exits(0).prints(&["X_DEPTH", "MPIR_CVAR_BCAST_MIN_PROCS"]);
    assert_eq!(site.cvar("ps --json").json()["processes"][0]["variables"], 346);
    job.finish();
}

//! The installed C library, from C and C++ under valgrind, and preloaded into MPICH's own tools.

#[path = "support/run.rs"]
mod run;

use std::process::Command;
use std::sync::LazyLock;

use run::{Desk, Ran, compile, desk};

const VALGRIND: &str = "valgrind --quiet --error-exitcode=99 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite";

static PREFIX: LazyLock<String> = LazyLock::new(|| {
    let (prefix, target) = (
        concat!(env!("CARGO_TARGET_TMPDIR"), "/prefix"),
        concat!(env!("CARGO_TARGET_TMPDIR"), "/shared"),
    );
    let mut install = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/ffi/install.sh"));
    Ran::of(install.args([prefix, "capi,mpi-t"]).env("CARGO_TARGET_DIR", target)).exits(0);
    prefix.into()
});

static RULES: LazyLock<String> = LazyLock::new(|| {
    build(
        "cc",
        "tests/c/mpi_t_rules.c",
        "pkg-config --cflags mpich; pkg-config --cflags --libs cvarkit",
    )
});

/// Compiles with the flags that a shell line prints.
fn build(compiler: &str, source: &str, flags: &str) -> String {
    let flags = desk(&[("PKG_CONFIG_PATH", &format!("{}/lib/pkgconfig", *PREFIX))])
        .shell(flags)
        .exits(0)
        .stdout;
    compile(compiler, source, &flags.split_whitespace().collect::<Vec<_>>())
}

fn installed(env: &[(&str, &str)]) -> Desk {
    let lib = format!("{}/lib", *PREFIX);
    desk(
        &[env, &[("LD_LIBRARY_PATH", &lib), ("LIBRARY", &format!("{lib}/libcvarkit.so"))]].concat(),
    )
}

#[test]
fn each_rule_of_mpi_t_holds() {
    let desk = installed(&[
        ("MPICH_NAMEPUB_DIR", &"d".repeat(3000)),
        ("MPICH_IBCAST_TREE_TYPE", "knomial_1"),
    ]);
    desk.shell(&format!("{VALGRIND} {}", *RULES)).exits(0);
}

#[test]
fn a_bad_environment_fails_init_with_a_message_and_no_list() {
    let ran = installed(&[("MPICH_BCAST_MIN_PROCS", "64k")])
        .shell(&format!("{VALGRIND} {} bad-environment", *RULES));
    ran.exits(0).complains(&["MPICH_BCAST_MIN_PROCS", "write 65536"]);
}

#[test]
fn every_function_that_mpich_declares_is_exported_under_both_names() {
    let declared = "echo '#include <mpi.h>' | mpicc -E -x c - | grep -oP 'int \\KP?MPI_T_\\w+(?=\\()' | sort -u";
    let line = format!(
        "{declared} | wc -l; comm -23 <({declared}) <(nm -D --format=just-symbols $LIBRARY | sort)"
    );
    assert_eq!(installed(&[]).shell(&line).stdout, "102\n");
    installed(&[]).shell("readelf -d $LIBRARY").prints(&["soname: [libcvarkit.so.0]"]);
}

#[test]
fn mpivars_lists_our_variables_with_their_real_values() {
    let desk = installed(&[
        ("MPICH_BCAST_MIN_PROCS", "16"),
        ("MPICH_IBCAST_TREE_TYPE", "knomial_1"),
        ("ND4J_TRITON_NUM_WARPS", "4"),
    ]);
    let ran = desk.shell("LD_PRELOAD=$LIBRARY mpivars | tr -d ' '").exits(0);
    let built_ins = cvarkit::builtin::specs().count();
    assert_eq!(
        (ran.stdout.matches("\tVERBOSITY_").count() >= built_ins, ran.stderr.as_str()),
        (true, "")
    );
    ran.prints(&[
        &format!("{built_ins}MPIControlVariables"),
        "MPIR_CVAR_BCAST_MIN_PROCS=16\t",
        "MPIR_CVAR_IBCAST_TREE_TYPE=knomial_1\t",
        "ND4J_TRITON_NUM_WARPS=4\t",
    ]);
}

#[test]
fn the_header_serves_cpp() {
    let program = build("c++", "tests/c/capi.cpp", "pkg-config --cflags --libs cvarkit");
    installed(&[("X_SIZE", "1K")]).shell(&format!("{VALGRIND} {program}")).exits(0);
}

#[test]
fn the_c_example_links_statically_then_declares_reads_and_dumps() {
    let flags = "pkg-config --cflags --libs --static cvarkit | sed s/-lcvarkit/-l:libcvarkit.a/";
    let program = build("cc", "docs/examples/pool.c", flags);
    let rows = desk(&[("POOL_THREADS", "2")])
        .shell(&program)
        .exits(0)
        .complains(&["starting 2 threads"])
        .rows();
    assert_eq!(
        rows.iter().map(|row| row["value"].as_u64().unwrap()).collect::<Vec<_>>(),
        [2 << 20, 2]
    );
    desk(&[("POOL_THREADS", "0")]).shell(&program).exits(1).complains(&["from 1 to 256"]);
}

//! Measuring tables, and applying them.

use rstest::rstest;
use serde_json::{Value, json};

use crate::job::Mpi::{self, *};

fn identity(mpi: Mpi) -> Value {
    let site = mpi.desk(&[]);
    site.briefly("$MPIEXEC -n 1 $CVAR run --attach --record r.json $JOB").exits(0);
    let record: Value = serde_json::from_slice(&site.content("r.json")).unwrap();
    let (library, release) = record["run"]["library"].as_str().unwrap().rsplit_once(' ').unwrap();
    json!({"library": library, "release": release})
}

fn with_tables(mpi: Mpi, of: &Value, ranks: u32, region: Value) -> crate::run::Ran {
    let table = json!({"collective": "allreduce", "ranks": ranks, "regions": [region]});
    let tables = json!({"format": 1, "mpi": of, "tables": [table]}).to_string();
    let line = "echo \"$TABLES\" >t.json; $MPIEXEC -n 2 $CVAR run --attach --tables t.json $JOB";
    mpi.desk(&[("TABLES", &tables)]).briefly(line)
}

/// The job's vector has 2,048 bytes, and only a ring cuts it up.
#[rstest]
fn a_table_decides_by_size_and_ranks(#[values(Mpich5, OpenMpi)] mpi: Mpi) {
    let own = identity(mpi);
    for (ranks, bytes, pieces) in [(2, [1, 2048], 256), (2, [1, 2047], 512), (4, [1, 2048], 512)] {
        let ran = with_tables(mpi, &own, ranks, json!({"algorithm": "ring", "bytes": bytes}));
        assert_eq!(ran.stderr.contains("no table for this job's 2 ranks"), ranks != 2);
        assert_eq!(ran.exits(0).stdout, format!("pieces {pieces}\n"));
    }
}

#[rstest]
#[case("Open MPI", "4.0.2", "auto", "they are for Open MPI 4.0.2, and the job runs on MPICH 4.0.2")]
#[case("MPICH", "5.0.2", "auto", "they are for MPICH 5.0.2")]
#[case("MPICH", "4.0.2", "ring", "\"ring\" is no algorithm")]
fn tables_that_do_not_fit_are_refused(
    #[case] library: &str,
    #[case] release: &str,
    #[case] label: &str,
    #[case] complaint: &str,
) {
    let of = json!({"library": library, "release": release});
    let ran = with_tables(Mpich4, &of, 2, json!({"algorithm": label, "bytes": [1, 8]}));
    assert_eq!(ran.exits(1).complains(&[complaint]).stdout, "");
}

#[rstest]
fn measured_tables_are_drawn_and_applied(#[values(Mpich4, Mpich5, OpenMpi)] mpi: Mpi) {
    let site = mpi.desk(&[("LIBRARY", &mpi.library())]);
    let ran = site.shell("$MPIEXEC -n 2 $CVAR tune measure --mpi $LIBRARY | tee t.json");
    let tables = ran.json()["tables"].as_array().unwrap().clone();
    let collectives = Vec::from_iter(tables.iter().map(|table| table["collective"].clone()));
    assert_eq!(collectives, ["allreduce", "bcast", "allgather", "alltoall"]);
    let regions = tables.iter().flat_map(|table| table["regions"].as_array().unwrap());
    assert!(regions.into_iter().all(|region| region["gain"].as_f64().unwrap() >= 1.25));
    assert!(!ran.stderr.contains("wrong"), "{ran:?}");
    // That algorithm needs as many elements as there are ranks.
    let fallback = "allreduce: reduce_scatter_allgather falls back to another, first at 4 bytes";
    assert_eq!(ran.complains(&["100%"]).stderr.contains(fallback), mpi != OpenMpi);
    site.cvar("tune plot --tables t.json").exits(0).prints(&["<svg", "alltoall, 2 ranks"]);
    site.briefly("$MPIEXEC -n 2 $CVAR run --attach --tables t.json $JOB").exits(0);
}

#[rstest]
#[case("taskset -c 0 $MPIEXEC -n 2", "oversubscribed: 2 ranks share 1")]
#[case("$MPIEXEC -n 1", "only one rank")]
#[case("MPICH_BCAST_INTRA_ALGORITHM=binomial $MPIEXEC -n 2", "BCAST_INTRA_ALGORITHM is set")]
fn measuring_refuses_what_would_mislead(#[case] launcher: &str, #[case] complaint: &str) {
    let ran =
        Mpich4.desk(&[]).shell(&format!("{launcher} $CVAR tune measure --mpi libmpich.so.12"));
    assert_eq!(ran.exits(1).complains(&[complaint]).stdout, "");
}

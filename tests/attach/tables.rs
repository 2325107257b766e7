//! Measuring tables, and applying them.

use rstest::rstest;
use serde_json::{Value, json};

use crate::job::Mpi::{self, *};

fn with_tables(mpi: Mpi, of: &Value, ranks: u32, region: Value) -> crate::run::Ran {
    let table = json!({"collective": "allreduce", "ranks": ranks, "regions": [region]});
    let tables = json!({"format": 1, "mpi": of, "tables": [table]}).to_string();
    let line = "echo \"$TABLES\" >t.json; $MPIEXEC -n 2 $CVAR run --attach --tables t.json $JOB";
    mpi.desk(&[("TABLES", &tables)]).briefly(line)
}

/// The job's vector has 2,048 bytes, and only a ring cuts it up.
#[rstest]
#[case(2, [1, 2048], 256)]
#[case(2, [1, 2047], 512)]
#[case(4, [1, 2048], 512)]
fn a_table_decides_by_size_and_ranks(
    #[case] ranks: u32,
    #[case] bytes: [u32; 2],
    #[case] pieces: u32,
) {
    let region = json!({"algorithm": "ring", "bytes": bytes});
    let ran = with_tables(Mpich5, &Mpich5.identity(), ranks, region);
    assert_eq!(ran.stderr.contains("no table for this job's 2 ranks"), ranks != 2);
    assert_eq!(ran.exits(0).stdout, format!("pieces {pieces}\n"));
}

/// The program reduces 2,048 bytes, and only in the linear algorithm does one rank add alone.
#[rstest]
#[case("", 2, [1, 2048], 1)]
#[case("", 2, [2048, u64::MAX], 1)]
#[case("", 2, [1, 2047], 2)]
#[case("", 2, [2049, 4096], 2)]
#[case("", 3, [1, 2048], 2)]
#[case("OMPI_MCA_coll_tuned_bcast_algorithm=1", 2, [1, 2048], 2)]
fn open_mpi_follows_a_table_through_its_own_rules(
    #[case] setting: &str,
    #[case] ranks: u32,
    #[case] bytes: [u64; 2],
    #[case] adders: u32,
) {
    let regions = [json!({"algorithm": "basic_linear", "bytes": bytes})];
    let tables =
        OpenMpi.tables(&[json!({"collective": "allreduce", "ranks": ranks, "regions": regions})]);
    let site =
        OpenMpi.desk(&[("TABLES", &tables), ("PROGRAM", &OpenMpi.compile("who_adds.c", &[]))]);
    let run = "$MPIEXEC -n 2 $CVAR run --attach --tables t.json --record r.json $PROGRAM";
    let ran = site.shell(&format!("echo \"$TABLES\" >t.json; {setting} {run}")).exits(0);
    assert_eq!(ran.stdout, format!("adders {adders}\n"));
    assert_eq!(ran.stderr.contains("no table is applied"), !setting.is_empty(), "{ran:?}");
    let is_ours = |row: &Value| row["name"].as_str().unwrap().contains("dynamic_rules");
    let ours = Vec::from_iter(site.shell("cat r.json").rows().into_iter().filter(is_ours));
    assert!(ours.iter().all(|row| row["source"]["kind"] == "default"), "{ours:?}");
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
    assert!(
        !ran.stderr.contains("since its result is wrong") && !ran.stderr.contains('\r'),
        "{ran:?}"
    );
    assert_eq!(ran.stderr.contains("allgather: left out, since"), mpi != Mpich4);
    // That algorithm needs as many elements as there are ranks.
    let fallback = "allreduce: reduce_scatter_allgather falls back to another, first at 4 bytes";
    assert_eq!(ran.complains(&["4 of 4"]).stderr.contains(fallback), mpi != OpenMpi);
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

//! Changing algorithms in a running job.

use rstest::rstest;

use crate::job::Mpi::{self, *};
use crate::job::{Running, eventually};

#[rustfmt::skip]
const COLLECTIVES: [&str; 11] = [
    "allreduce", "bcast", "allgather", "alltoall", "barrier", "reduce", "reduce_scatter_block",
    "gather", "scatter", "scan", "exscan",
];

fn set_and_wait(job: &Running<'_>, rank: usize, settings: &[(String, &str)]) {
    let all = Vec::from_iter(settings.iter().map(|(name, label)| format!("{name}={label}")));
    let ran = job.cvar(rank, &format!("set {}", all.join(" "))).exits(0);
    assert!(ran.stdout.contains("(adopted)") || ran.stdout.contains("(pending"), "{ran:?}");
    let (name, label) = &settings[0];
    eventually("adoption", || job.cvar(0, &format!("get {name}")).stdout.trim() == *label);
}

/// The labels that a refusal offers.
fn labels(job: &Running<'_>, name: &str) -> Vec<String> {
    let ran = job.cvar(0, &format!("set {name}=99")).exits(1).complains(&[name, "\"99\""]);
    ran.stderr
        .trim()
        .rsplit_once("the verified ones are ")
        .unwrap()
        .1
        .split(", ")
        .map(Into::into)
        .collect()
}

#[rstest]
fn a_running_job_switches_among_all_offered_algorithms(
    #[values(Mpich4, Mpich5)] mpi: Mpi,
    #[values(2, 3)] ranks: usize,
) {
    let site = mpi.desk(&[]);
    let job = site.start(ranks, "--retune");
    let all = COLLECTIVES.map(|one| (mpi.variable(one), labels(&job, &mpi.variable(one))));
    for turn in 1..=all.iter().map(|(_, labels)| labels.len()).max().unwrap() {
        let chosen = all.iter().map(|(name, labels)| (name.clone(), &*labels[turn % labels.len()]));
        set_and_wait(&job, turn % ranks, &Vec::from_iter(chosen));
        // Time for a whole round under these choices.
        std::thread::sleep(std::time::Duration::from_millis(if ranks > 2 { 1000 } else { 50 }));
    }
    job.finish();
}

/// MPICH itself turns each label into its number, as an installed library's listing shows.
#[rstest]
fn each_label_has_the_librarys_own_number(#[values(Mpich4, Mpich5)] mpi: Mpi) {
    let site = mpi.desk(&[]);
    let job = site.start(2, "--retune");
    let rows = job.cvar(0, "dump").rows();
    job.finish();
    let reader = mpi.compile("../read_cvar.c", &[]);
    for name in COLLECTIVES.map(|collective| mpi.variable(collective)) {
        let row = rows.iter().find(|row| row["name"] == name).unwrap();
        for (number, label) in row["choices"].as_array().unwrap().iter().enumerate() {
            let ran = site.shell(&format!("{name}={label} {reader} {name}")).exits(0);
            assert_eq!(ran.stdout.trim(), number.to_string(), "{name}={label}");
        }
    }
}

#[rstest]
fn a_ring_cuts_the_vector_up(#[values(Mpich5, Standard)] mpi: Mpi) {
    let site = mpi.desk(&[]);
    let (job, name) = (site.start(2, "--retune"), mpi.variable("allreduce"));
    for (label, pieces) in [("ring", 256), ("recursive_doubling", 512), ("ring", 256)] {
        set_and_wait(&job, 1, &[(name.clone(), label)]);
        eventually(label, || job.log().ends_with(&format!("pieces {pieces}\n")));
    }
    job.cvar(1, &format!("reset {name}")).exits(0);
    eventually("the default", || job.log().ends_with("pieces 512\n"));
    job.finish();
}

/// This algorithm cannot take a user's operation, and MPICH can be asked to say so.
#[test]
fn mpich_itself_tells_that_it_was_given_the_algorithm() {
    let site = Mpich4.desk(&[("MPIR_CVAR_COLLECTIVE_FALLBACK", "print")]);
    let job = site.start(2, "--retune");
    eventually("a round", || job.log().contains("pieces"));
    assert!(!job.log().contains("not usable"));
    set_and_wait(&job, 1, &[(Mpich4.variable("allreduce"), "reduce_scatter_allgather")]);
    eventually("its complaint", || job.log().contains("not usable"));
    job.finish();
}

#[test]
fn a_job_that_makes_no_call_leaves_a_change_pending() {
    let site = Mpich4.desk(&[]);
    let (job, name) = (site.start(2, "--retune"), Mpich4.variable("bcast"));
    site.shell(&format!("kill -STOP {}", job.pids[1])).exits(0);
    let (set, get) = (format!("set {name}=binomial --json"), format!("get {name}"));
    let (written, read) = (job.cvar(0, &set), job.cvar(0, &get));
    site.shell(&format!("kill -CONT {}", job.pids[1])).exits(0);
    assert_eq!((&written.exits(0).json()["state"], &*read.stdout), (&"pending".into(), "auto\n"));
    eventually("adoption", || job.cvar(1, &get).stdout == "binomial\n");
    job.finish();
}

#[test]
fn other_variables_are_refused_and_so_is_all_that_came_with_them() {
    let site = Mpich4.desk(&[]);
    let job = site.start(2, "--retune");
    for other in ["MPICH_BCAST_MIN_PROCS=2", "MPICH_IALLREDUCE_INTRA_ALGORITHM=auto --force"] {
        let ran = job.cvar(0, &format!("set MPICH_BCAST_INTRA_ALGORITHM=binomial {other}"));
        ran.exits(1).complains(&["cannot be changed in a running job"]);
    }
    let explained =
        job.cvar(0, "explain MPICH_BCAST_INTRA_ALGORITHM").prints(&["source     default"]);
    assert!(!explained.stdout.contains("pending"));
    job.finish();
}

#[rstest]
#[case(Mpich4, "", "--retune")]
#[case(Mpich4, "--retune env THREADS=1", "MPI_THREAD_MULTIPLE")]
#[case(Standard, "--retune env THREADS=1", "MPI_THREAD_MULTIPLE")]
#[case(OpenMpi, "--retune", "use --tables")]
fn a_job_that_cannot_be_retuned_says_why(
    #[case] mpi: Mpi,
    #[case] options: &str,
    #[case] why: &str,
) {
    let site = mpi.desk(&[]);
    let job = site.start(2, options);
    job.cvar(0, &format!("set {}=binomial", mpi.variable("bcast"))).exits(1).complains(&[why]);
    assert_eq!(job.finish().contains("cannot be retuned"), !options.is_empty());
}

/// This algorithm cannot take a user's operation, and MPICH can be asked to fail then.
#[test]
fn a_choice_that_does_not_apply_never_ends_the_job() {
    let site = Mpich4.desk(&[("MPIR_CVAR_COLLECTIVE_FALLBACK", "error")]);
    let job = site.start(2, "--retune");
    set_and_wait(&job, 1, &[(Mpich4.variable("allreduce"), "reduce_scatter_allgather")]);
    job.finish();
}

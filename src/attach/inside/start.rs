//! `MPI_Init` and `MPI_Finalize`.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::agree::{Differences, Vote, Weight};
use super::next::real;
use super::retune::{self, Protocol, Rule};
use super::service::{self, Rank, Standing};
use super::tool;
use super::values::Values;
use crate::attach::algorithms::{AUTOMATIC, Algorithms};
use crate::attach::launch::{Attachment, OnMismatch, TIMEOUT, patience};
use crate::attach::real::{Real, at};
use crate::attach::steering::{Steering, Written};
use crate::attach::tables::{Identity, Tables};
use crate::attach::wire::Wire;
use crate::check::job::{Job, Purpose};
use crate::ffi::shielded;
use crate::host::complain;
use crate::live::session::program;
use crate::mpi_t::abi::Abi;
use crate::mpi_t::environment;
use crate::mpi_t::probe::Listing;
use crate::{Disagreement, Registry, Snapshot, Transport, limits};

/// Time for a launcher to pass on a message, before the job is aborted.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// `MPI_Init` gets this many times a rank's patience, since a large job's takes minutes.
const INIT_PATIENCES: u32 = 30;
const DETACHED: &str = "the job runs on unattached";

interpose! {
    "Init"(count, arguments) => |next| start(|| next.call([count, arguments]));
    "Init_thread"(count, arguments, required, provided) => |next| {
        start(|| next.call([count, arguments, required, provided]))
    };
    "Finalize"() => |next| {
        shielded((), service::close);
        retune::while_finalizing(|| next.call([]))
    };
}

/// What is known before `MPI_Init`.
struct Prepared {
    environment: BTreeMap<String, String>,
    before: Result<Listing, String>,
    /// MPICH 5's own start runs collectives, which a mismatch would hang before we could look.
    hidden: Written,
}

fn start(init: impl FnOnce() -> c_int) -> c_int {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Ordering::Relaxed) {
        return init();
    }
    let prepare = || real().inspect_err(|why| say_once(why)).ok().map(|real| (real, prepare(real)));
    let prepared = shielded(None, prepare);
    let has_hidden = prepared.as_ref().is_some_and(|(_, prepared)| !prepared.hidden.is_empty());
    let watchdog = has_hidden.then(|| shielded(None, watch_init));
    let code = init();
    drop(watchdog);
    if let Some((real, prepared)) = prepared.filter(|_| code == 0) {
        shielded((), || attach(real, prepared));
    }
    code
}

/// A rank without us keeps the algorithms that we hide, which can hang MPICH 5's own start. This
/// ends the process unless its result is dropped in time.
fn watch_init() -> Option<mpsc::Sender<()>> {
    let limit = patience().unwrap_or(limits::ATTACH_TIME).saturating_mul(INIT_PATIENCES);
    let (guard, dropped) = mpsc::channel();
    let watch = move || {
        if dropped.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
            complain(format_args!(
                "error: MPI_Init did not return within {} s. Was a rank started without `cvar run \
                 --attach`? Every rank must be. If it is only slow, raise {TIMEOUT}",
                limit.as_secs_f64()
            ));
            // SAFETY: it only ends the process. MPI cannot be called from this thread.
            unsafe { libc::_exit(1) };
        }
    };
    crate::host::spawn_without_signals("cvarkit-init", watch).ok().map(|()| guard)
}

/// Without a library that we know, only the launcher tells which rank this is.
fn say_once(why: &str) {
    let names = ["PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];
    if names.iter().find_map(std::env::var_os).is_none_or(|rank| rank == "0") {
        complain(format_args!("{DETACHED}: {why}"));
    }
}

fn prepare(real: &'static Real) -> Prepared {
    let environment = environment();
    // It is never finalised: both libraries fail in some order of the two ends.
    let started = real.mpi.start_tool_interface(tool::thread_level());
    if started.is_err() && real.abi() != Abi::OpenMpi {
        // MPICH has refused a setting, and its `MPI_Init` would now crash without a word.
        let sources = Registry::builder().env(&environment);
        let job = Job::load(&crate::check::Checker::new(), sources, &[], Purpose::Launch);
        let findings = job.map(|job| [job.errors, job.warnings].concat()).unwrap_or_default();
        findings.iter().for_each(|finding| complain(format_args!("{finding}")));
        complain(format_args!("error: MPICH refuses its settings; `cvar check --mpi` tells why"));
        // SAFETY: it only ends the process, as the library itself would have.
        unsafe { libc::_exit(1) };
    }
    let before = started.and_then(|()| real.mpi.listing()).map_err(|why| why.to_string());
    let names = before.iter().flat_map(|listing| &listing.variables).map(|one| &one.name);
    let algorithms =
        names.filter(|name| name.ends_with("_INTRA_ALGORITHM") && !name.contains("POSIX"));
    let hidden =
        Written::new(real, algorithms.filter_map(|name| Some((real.knob(name)?, AUTOMATIC))));
    Prepared { environment, before, hidden }
}

/// The rules of a file of tables, and their digest.
fn rules(path: &Path, real: &Real, listing: &Listing) -> Result<(Vec<Rule>, u64), String> {
    let tables = Tables::read(path).map_err(|error| error.to_string())?;
    let in_file = |why: String| format!("the tables of {path:?} are refused: {why}");
    let ours = Identity::of(&listing.version);
    if tables.mpi != ours {
        let advice = "measure again with `cvar tune measure`";
        let why = format!("they are for {}, and the job runs on {ours}; {advice}", tables.mpi);
        return Err(in_file(why));
    }
    let (algorithms, mut rules) = (Algorithms::of(listing, real.abi()), Vec::new());
    for table in &tables.tables {
        for region in &table.regions {
            let (collective, ranks, bytes) = (table.collective, table.ranks, region.bytes);
            let number = algorithms.number(collective, &region.algorithm).map_err(in_file)?;
            rules.push(Rule { collective, ranks, bytes, number });
        }
    }
    let (rank, size) = real.place();
    if rank == 0 && tables.tables.iter().all(|table| table.ranks != size) {
        complain(format_args!("warning: {path:?} has no table for this job's {size} ranks"));
    }
    Ok((rules, xxh3_64(&serde_json::to_vec(&tables).unwrap_or_default())))
}

fn is_threaded(real: &Real) -> bool {
    let mut level: c_int = 0;
    // SAFETY: it takes a place for the level.
    let code = unsafe { real.query_thread.call([at(&mut level)]) };
    code != 0 || level == if real.abi() == Abi::Standard { 4096 } else { 3 }
}

/// Does all that could fail on one rank alone, and notes in `vote` what the others must know.
fn get_ready(
    real: &'static Real,
    (environment, before): (BTreeMap<String, String>, Result<Listing, String>),
    asked: &Attachment,
    vote: &mut Vote,
) -> Result<(Arc<Rank>, Option<Protocol>), String> {
    let values = Values::new(&real.mpi, environment, before?)?;
    let tables = asked.tables.as_ref().map(|path| rules(path, real, values.after())).transpose();
    let (mut rules, digest) =
        tables.map_err(|why| vote.refusal = Some(why)).ok().flatten().unwrap_or_default();
    let steering = Steering::new(real, values.after());
    // An algorithm that the user has set wins over a table.
    rules.retain(|rule| steering.at_start(rule.collective) == Some(AUTOMATIC));
    (vote.values, vote.tables) = (Some(values.digest()), Some(digest));
    let steers = asked.retune || !rules.is_empty();
    let protocol = steers.then(|| Protocol::new(steering, rules)).transpose()?;
    Ok((service::open(real, values).map_err(|why| why.to_string())?, protocol))
}

fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

fn attach(real: &'static Real, Prepared { environment, before, hidden }: Prepared) {
    drop(hidden);
    let asked = Attachment::from_environment();
    let mut wire = Wire::new(real, patience().unwrap_or(limits::ATTACH_TIME));
    let mut vote = Vote {
        job: format!("{}:{}", host(), std::process::id()),
        is_threaded: is_threaded(real),
        retunes: asked.retune,
        stops_on_mismatch: asked.on_mismatch != Some(OnMismatch::Warn),
        ..Vote::default()
    };
    let get_ready = || get_ready(real, (environment, before), &asked, &mut vote);
    let ready = shielded(Err("it met a fault in cvarkit".into()), get_ready);
    let ready = ready.map_err(|why| vote.trouble = Some(format!("rank {}: {why}", wire.rank())));
    if let Err(error) = settle(real, &mut wire, vote, ready.ok(), &asked) {
        complain(format_args!(
            "error: rank {}: {error}. Was it started without `cvar run --attach`? Every rank must \
             be. If it is only slow, raise {TIMEOUT}",
            wire.rank()
        ));
        stop(real, LAST_WORDS);
    }
}

fn stop(real: &Real, delay: Duration) -> ! {
    service::close();
    std::thread::sleep(delay);
    real.abort()
}

/// From the same merged vote, every rank comes to the same end. Rank 0 tells of it.
fn settle(
    real: &Real,
    wire: &mut Wire<'_>,
    vote: Vote,
    ready: Option<(Arc<Rank>, Option<Protocol>)>,
    asked: &Attachment,
) -> io::Result<()> {
    let (vote, is_first) = (wire.together(vote, Vote::merge)?, wire.rank() == 0);
    let say = |line: &str| is_first.then(|| complain(format_args!("{line}")));
    let detach = |why: &str| {
        say(&format!("{DETACHED}: {why}"));
        service::close();
        Ok(())
    };
    let refuse = |why: &str| {
        say(&format!("error: {why}"));
        // Rank 0 ends the job, once it has had its say.
        stop(real, if is_first { LAST_WORDS } else { limits::ATTACH_TIME })
    };
    let (rank, protocol) = match (&vote.trouble, ready) {
        (None, Some(ready)) => ready,
        (why, _) => return detach(why.as_deref().unwrap_or_default()),
    };
    let uneven = vote.tables.is_none().then_some("the ranks were given different --tables");
    if let Some(why) = vote.refusal.as_deref().or(uneven) {
        refuse(why);
    }

    let found = vote.values.is_none().then(|| Differences::find(wire, &rank.values)).transpose()?;
    if let Some((why, ranks)) = found.iter().flat_map(|found| found.agreement.problems()).next() {
        return detach(&format!("rank {ranks}: {why}"));
    }
    if let Some(path) = asked.record.as_ref().filter(|_| is_first) {
        let differences = found.as_ref().map_or(&[][..], |found| found.agreement.differences());
        if let Err(why) = record(path, &rank.values, wire.size(), differences) {
            say(&format!("warning: cannot write the record {path:?}: {why}"));
        }
    }
    let of_weight = |weight| found.iter().flat_map(move |found| found.of_weight(weight));
    let label = if vote.stops_on_mismatch { "error" } else { "warning" };
    for (weight, label) in [(Weight::Notable, "warning"), (Weight::Dangerous, label)] {
        for difference in of_weight(weight).take(limits::PROBLEMS_SHOWN) {
            say(&format!("{label}: {} differs: {}", difference.name(), difference.by_rank()));
        }
    }
    let is_unsafe = of_weight(Weight::Dangerous).next().is_some();
    if is_unsafe && vote.stops_on_mismatch {
        refuse(
            "that can hang the job or corrupt its results, so it is stopped. Give all ranks the \
             same value, or pass --on-mismatch warn",
        );
    }

    let hindrance = if vote.is_threaded {
        Some(
            "the job runs at MPI_THREAD_MULTIPLE, where two threads could be in collectives at \
             once",
        )
    } else {
        is_unsafe.then_some("the job's ranks differ in settings that collectives depend on")
    };
    match hindrance {
        None => protocol.into_iter().for_each(|protocol| protocol.begin(vote.retunes)),
        Some(why) if asked.tables.is_some() => {
            _ = say(&format!("warning: no table is applied: {why}"))
        }
        Some(_) => {}
    }
    let unasked = "the job was not started with `cvar run --attach --retune`";
    let hindrance = hindrance.or((!vote.retunes).then_some(unasked));
    rank.standing.get_or_init(|| Standing { job: vote.job, hindrance });
    Ok(())
}

fn record(
    path: &Path,
    values: &Values,
    ranks: usize,
    differences: &[Disagreement],
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Record<'a> {
        #[serde(flatten)]
        dump: Snapshot,
        run: serde_json::Value,
        differences: &'a [Disagreement],
    }

    let run = json!({
        "program": program(),
        "host": host(),
        "time": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "library": Identity::of(&values.after().version).to_string(),
        "ranks": ranks,
    });
    let record = Record { dump: values.to_record().map_err(io::Error::other)?, run, differences };
    std::fs::write(path, serde_json::to_string_pretty(&record)? + "\n")
}

//! Timing each algorithm by message size, as `cvar tune measure` does on every rank.
//!
//! Calls are steered just as an attached job's are, so the times include what that costs.

#![allow(unsafe_code)]

use std::ffi::{OsStr, c_int};
use std::io::{Read, Seek};
use std::time::Instant;

use super::algorithms::{AUTOMATIC, Algorithms};
use super::real::{Real, Word, at};
use super::steering::{FALLBACK, Steered, Steering, Written};
use super::tables::{FORMAT, Identity, Region, Table, Tables};
use super::wire::Wire;
use super::{Collective, launch};
use crate::Transport;
use crate::mpi_t::probe::{Mpi, THREAD_SINGLE};

/// Sizes double from one `int` up to this many bytes, or until a buffer would pass the next.
const LARGEST: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 20;
/// A winner takes at most this part of the default's time, in each of the repeats.
const WINNING_TIME: f64 = 0.8;
const REPEATS: usize = 3;
/// A repeat takes the least of this many samples of each candidate, in turns.
const SAMPLES: usize = 5;
const SAMPLE_NANOSECONDS: i64 = 400_000;
/// `print` of [`FALLBACK`]. With `error`, only some ranks might leave a call.
const PRINT: c_int = 1;

/// What rank 0 is told along the way.
pub enum Measured<'a> {
    /// The part that is done, from 0 to 1.
    Progress(f64, Collective),
    Note(String),
    /// This comes before MPI ends: a launcher may kill all ranks once one exits with a failure.
    Done(&'a Result<Tables, String>),
}

/// `None` is the library's own choice.
type Candidate = Option<c_int>;

struct Bench<'a> {
    steering: &'a Steering,
    world: Steered,
    rank: usize,
    sent: Vec<i32>,
    received: Vec<i32>,
}

/// What `from` sends to `to` at a position. It differs in each, so a misplaced block shows.
fn element(from: usize, to: usize, position: usize) -> i32 {
    ((from * 131 + to * 31 + position * 7) % 1009) as i32 + 1
}

/// Runs `work`, and tells whether it wrote to standard error.
fn is_noisy(work: impl FnOnce()) -> std::io::Result<bool> {
    let (mut file, stderr) = (tempfile::tempfile()?, rustix::io::dup(std::io::stderr())?);
    rustix::stdio::dup2_stderr(&file)?;
    work();
    rustix::stdio::dup2_stderr(stderr)?;
    file.rewind()?;
    Ok(file.read(&mut [0])? > 0)
}

impl Bench<'_> {
    fn real(&self) -> &'static Real {
        self.steering.real
    }

    fn largest(&self, own: i64) -> i64 {
        // SAFETY: the world is a communicator. An error in it ends the job.
        unsafe { self.real().largest([own], self.world.comm) }.map_or(own, |[all]| all)
    }

    /// One call on `count` ints, which the buffers have room for.
    fn call(&mut self, collective: Collective, candidate: Candidate, count: usize, root: usize) {
        let (real, from, to) = (self.real(), at(&mut self.sent[..]), at(&mut self.received[..]));
        let (int, own) = (real.int, if root == self.rank { from } else { to });
        // SAFETY: each buffer has `count` ints for every rank.
        let call = |comm: Word| unsafe {
            match collective {
                Collective::Allreduce => {
                    real.allreduce.call([from, to, count, int, real.sum, comm])
                }
                Collective::Bcast => real.bcast.call([own, count, int, root, comm]),
                Collective::Allgather => {
                    real.allgather.call([from, count, int, to, count, int, comm])
                }
                _ => real.alltoall.call([from, count, int, to, count, int, comm]),
            }
        };
        match candidate {
            Some(number) => self.steering.run(&mut self.world, collective, number, call),
            None => call(real.world),
        };
    }

    /// Makes `calls` calls on fresh buffers. Gives the slowest rank's nanoseconds, or `None` if any
    /// rank's result is wrong.
    fn sample(
        &mut self,
        collective: Collective,
        candidate: Candidate,
        count: usize,
        calls: usize,
    ) -> Option<i64> {
        let (rank, ranks) = (self.rank, self.world.size);
        let blocks = |wanted: &[Collective]| if wanted.contains(&collective) { ranks } else { 1 };
        let to_send = 0..blocks(&[Collective::Alltoall]) * count;
        self.sent.clear();
        self.sent.extend(to_send.map(|at| element(rank, at / count, at % count)));
        self.received.clear();
        self.received.resize(blocks(&[Collective::Allgather, Collective::Alltoall]) * count, -1);

        // SAFETY: the world is a communicator.
        unsafe { self.real().barrier.call([self.world.comm]) };
        let began = Instant::now();
        // The root moves on, or else it would run ahead and only throughput would show.
        (0..calls).for_each(|turn| self.call(collective, candidate, count, turn % ranks));
        let time = i64::try_from(began.elapsed().as_nanos()).unwrap_or(i64::MAX);

        let last_root = (calls - 1) % ranks;
        let expected = |at: usize| match collective {
            Collective::Allreduce => (0..ranks).map(|from| element(from, 0, at)).sum(),
            Collective::Bcast => element(last_root, 0, at),
            Collective::Allgather => element(at / count, 0, at % count),
            _ => element(at / count, rank, at % count),
        };
        let is_right = (collective == Collective::Bcast && rank == last_root)
            || self.received.iter().enumerate().all(|(at, got)| *got == expected(at));
        Some(self.largest(if is_right { time } else { i64::MAX })).filter(|all| *all < i64::MAX)
    }

    /// Whether MPICH puts another algorithm in this one's place. Open MPI does not tell.
    fn falls_back(&mut self, collective: Collective, number: c_int, count: usize) -> bool {
        let real = self.real();
        let Some(fallback) = real.knob(FALLBACK) else { return false };
        let written = Written::new(real, [(fallback, PRINT)]);
        let said = is_noisy(|| _ = self.sample(collective, Some(number), count, 1));
        drop(written);
        self.largest(said.unwrap_or(true).into()) != 0
    }

    /// The gain of each candidate over the default, as the least of the repeats; or `None` for one
    /// that gave a wrong result.
    fn race(
        &mut self,
        collective: Collective,
        numbers: &[c_int],
        count: usize,
    ) -> Vec<Option<f64>> {
        let candidates =
            Vec::from_iter([None].into_iter().chain(numbers.iter().copied().map(Some)));
        // The first calls make shadows and buffers, and MPICH 5 changes its choice at the fifth.
        let warm = |one: &Candidate| {
            self.sample(collective, *one, count, 8)?;
            Some((SAMPLE_NANOSECONDS * 8 / self.sample(collective, *one, count, 8)?.max(1)).max(2))
        };
        let calls: Vec<Option<i64>> = candidates.iter().map(warm).collect();
        let mut gains = Vec::from_iter(calls.iter().map(|calls| calls.map(|_| f64::INFINITY)));
        for _ in 0..REPEATS {
            let mut least = vec![f64::INFINITY; candidates.len()];
            for at in (0..SAMPLES).flat_map(|_| 0..candidates.len()) {
                let Some(calls) = calls[at] else { continue };
                match self.sample(collective, candidates[at], count, calls as usize) {
                    Some(time) => least[at] = least[at].min(time as f64 / calls as f64),
                    None => gains[at] = None,
                }
            }
            for (gain, time) in gains.iter_mut().zip(&least) {
                *gain = gain.map(|gain| gain.min(least[0] / time));
            }
        }
        gains
    }

    fn table(
        &mut self,
        collective: Collective,
        algorithms: &[(String, c_int)],
        tell: &mut dyn FnMut(f64, Option<String>),
    ) -> Result<Table, String> {
        let ranks = self.world.size;
        let mut left = Vec::from_iter(algorithms.iter().filter(|(_, number)| {
            *number != AUTOMATIC && self.steering.fits(collective, *number, ranks)
        }));
        let sizes = (2..).map(|power| 1usize << power);
        let sizes = sizes.take_while(|bytes| *bytes <= LARGEST.min(BUFFER_BYTES / ranks));
        let sizes = Vec::from_iter(sizes);
        let (mut winners, mut told) = (Vec::new(), Vec::new());
        for (done, bytes) in sizes.iter().copied().enumerate() {
            let (count, part) = (bytes / 4, done as f64 / sizes.len() as f64);
            tell(part, None);
            let (replaced, usable): (Vec<_>, Vec<_>) =
                left.iter().copied().partition(|one| self.falls_back(collective, one.1, count));
            for (label, _) in replaced {
                if !told.contains(&label) {
                    let what = "falls back to another, first at";
                    tell(part, Some(format!("{collective}: {label} {what} {bytes} bytes")));
                    told.push(label);
                }
            }
            let gains =
                self.race(collective, &Vec::from_iter(usable.iter().map(|one| one.1)), count);
            gains[0].ok_or(format!("the library's own {collective} is wrong at {bytes} bytes"))?;
            let mut winning = Vec::new();
            for (one, gain) in usable.into_iter().zip(&gains[1..]) {
                match gain {
                    Some(gain) if gain * WINNING_TIME >= 1.0 => winning.push((&*one.0, *gain)),
                    Some(_) => {}
                    None => {
                        let what = "is left out, since its result is wrong at";
                        tell(part, Some(format!("{collective}: {} {what} {bytes} bytes", one.0)));
                        left.retain(|other| *other != one);
                    }
                }
            }
            winners.push((bytes as u64, winning));
        }
        for (_, winning) in &mut winners {
            winning.retain(|(label, _)| left.iter().any(|one| one.0 == *label));
        }
        Ok(Table { collective, ranks, regions: regions(&winners) })
    }
}

/// Joins neighbouring sizes that one algorithm wins. A region reaches no further than was measured.
/// `winners` has, for each size, the labels that win with their gains.
fn regions(winners: &[(u64, Vec<(&str, f64)>)]) -> Vec<Region> {
    let (mut regions, mut is_open) = (Vec::<Region>::new(), false);
    for (at, (bytes, winning)) in winners.iter().enumerate() {
        let best = winning.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        // Among those that are about as good, a change would only leave a gap between regions.
        let goes_on = regions.last_mut().filter(|_| is_open).and_then(|region| {
            let (_, gain) = winning.iter().find(|(label, _)| *label == region.algorithm)?;
            (*gain >= best?.1 * WINNING_TIME).then_some((region, *gain))
        });
        let rounded = |gain: f64| (gain * 100.0).floor() / 100.0;
        if let Some((region, gain)) = goes_on {
            region.bytes[1] = *bytes;
            region.gain = region.gain.map(|least| least.min(rounded(gain)));
        } else if let Some((label, gain)) = best {
            let bytes = [if at == 0 { 1 } else { *bytes }, *bytes];
            regions.push(Region { algorithm: (*label).into(), bytes, gain: Some(rounded(*gain)) });
        }
        is_open = best.is_some();
    }
    regions
}

fn tables(
    real: &'static Real,
    collectives: &[Collective],
    tell: &mut dyn FnMut(Measured<'_>),
) -> Result<Tables, String> {
    let mut wire = Wire::new(real, launch::patience()?);
    let (rank, ranks) = (wire.rank(), wire.size());
    if ranks < 2 {
        return Err("there is only one rank; start this under that library's own mpiexec".into());
    }
    #[cfg(target_os = "linux")]
    super::placement::pin(&mut wire)?;
    let listing = real.mpi.listing().map_err(|error| error.to_string())?;
    let (steering, algorithms) =
        (Steering::new(real, &listing), Algorithms::of(&listing, real.abi()));
    let is_forced =
        |one: &&Collective| steering.at_start(**one).is_some_and(|now| now != AUTOMATIC);
    let forced = Collective::MEASURED.iter().find(is_forced).map(|one| one.variable(real.abi()));
    if let Some(name) = wire.together(forced, Option::or).map_err(|error| error.to_string())? {
        return Err(format!("{name} is set, so the default cannot be timed; unset it"));
    }

    let _quiet = Written::new(real, steering.quiet);
    let world = Steered::new(real.world, ranks);
    let mut bench = Bench { steering: &steering, world, rank, sent: vec![], received: vec![] };
    let mut tables = Vec::new();
    for (done, collective) in collectives.iter().copied().enumerate() {
        let mut tell = |part: f64, note: Option<String>| {
            note.into_iter().for_each(|note| tell(Measured::Note(note)));
            tell(Measured::Progress((done as f64 + part) / collectives.len() as f64, collective));
        };
        if algorithms.all(collective).is_empty() {
            tell(0.0, Some(format!("{collective}: this MPI does not tell its algorithms")));
        }
        tables.push(bench.table(collective, algorithms.all(collective), &mut tell)?);
        tell(1.0, None);
    }
    bench.world.free_shadows(real);
    Ok(Tables { format: FORMAT, mpi: Identity::of(&real.mpi.version), tables })
}

/// Loads the library, and runs an MPI job in it. Tells whether that gave tables.
pub fn measure(
    library: &OsStr,
    collectives: &[Collective],
    tell: &mut dyn FnMut(Measured<'_>),
) -> Result<bool, String> {
    let start = || -> Result<Real, Box<dyn std::error::Error>> {
        let real = Real::new(Mpi::load(library)?)?;
        real.mpi.start_tool_interface(THREAD_SINGLE)?;
        // SAFETY: both arguments may be null.
        let code = unsafe { real.init.call([0, 0]) };
        if code == 0 { Ok(real) } else { Err("its MPI_Init failed".into()) }
    };
    let real = start().map_err(|why| format!("{}: {why}", library.display()))?;
    let real = &*Box::leak(Box::new(real));
    let is_first = real.place().0 == 0;
    let mut tell = |news: Measured<'_>| {
        if is_first {
            tell(news)
        }
    };
    let outcome = tables(real, collectives, &mut tell);
    tell(Measured::Done(&outcome));
    // SAFETY: it takes no arguments, and nothing calls the library afterwards.
    unsafe { real.finalize.call([]) };
    Ok(outcome.is_ok())
}

#[cfg(test)]
mod tests {
    use super::regions;

    #[test]
    fn regions_join_neighbours_and_leave_the_rest_to_the_library() {
        let winners = [
            (4, vec![("a", 1.5)]),
            (8, vec![("a", 1.4), ("b", 1.5)]),
            (16, vec![]),
            (32, vec![("a", 1.3)]),
            (64, vec![("a", 1.3), ("b", 2.0)]),
        ];
        let found = regions(&winners);
        let found = Vec::from_iter(found.iter().map(|one| (&*one.algorithm, one.bytes)));
        assert_eq!(found, [("a", [1, 8]), ("a", [32, 32]), ("b", [64, 64])]);
    }
}

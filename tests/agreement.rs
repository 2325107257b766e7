//! Agreement and collective writes, with a thread for each rank.
//!
//! This is a process of its own: once thousands of threads have used arc-swap, each of its stores
//! visits them all, which would slow every other test.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};

use cvarkit::{Declaration, ErrorKind, Registry, Scope, Transport};
use rstest::rstest;

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    assert!(words.iter().all(|word| message.to_string().contains(word)), "{}", message.to_string());
}

struct Message {
    from: usize,
    round: u32,
    bytes: Vec<u8>,
}

/// Counts rounds as a network would in which a rank handles one message a round.
struct Simulated<'a> {
    rank: usize,
    outboxes: &'a [Sender<Message>],
    inbox: Receiver<Message>,
    early: Vec<Message>,
    round: u32,
    bytes_sent: usize,
}

impl Transport for Simulated<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.outboxes.len()
    }

    fn send(&mut self, to: usize, bytes: &[u8]) -> io::Result<()> {
        (self.round, self.bytes_sent) = (self.round + 1, self.bytes_sent + bytes.len());
        self.outboxes[to]
            .send(Message { from: self.rank, round: self.round, bytes: bytes.into() })
            .map_err(io::Error::other)
    }

    fn receive(&mut self, from: usize) -> io::Result<Vec<u8>> {
        loop {
            if let Some(at) = self.early.iter().position(|message| message.from == from) {
                let message = self.early.remove(at);
                self.round = message.round.max(self.round + 1);
                return Ok(message.bytes);
            }
            self.early.push(
                self.inbox
                    .recv_timeout(std::time::Duration::from_secs(120))
                    .map_err(io::Error::other)?,
            );
        }
    }
}

/// Each rank's result, the number of rounds, and the bytes sent in all.
fn job<R: Send>(
    size: usize,
    program: impl Fn(&mut Simulated<'_>) -> R + Sync,
) -> (Vec<R>, u32, usize) {
    let (outboxes, inboxes): (Vec<_>, Vec<_>) = (0..size).map(|_| channel()).unzip();
    let (outboxes, program) = (&outboxes, &program);
    let ranks: Vec<(R, u32, usize)> = std::thread::scope(|scope| {
        let start = |(rank, inbox)| {
            let mut transport =
                Simulated { rank, outboxes, inbox, early: Vec::new(), round: 0, bytes_sent: 0 };
            let run = move || (program(&mut transport), transport.round, transport.bytes_sent);
            std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, run).unwrap()
        };
        let threads: Vec<_> = inboxes.into_iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (rounds, bytes) =
        (ranks.iter().map(|rank| rank.1).max().unwrap(), ranks.iter().map(|rank| rank.2).sum());
    (ranks.into_iter().map(|rank| rank.0).collect(), rounds, bytes)
}

fn registry(env: &[(&str, &str)]) -> Registry {
    let registry = Registry::builder().env(env.iter().copied()).lenient().build().unwrap();
    let int = |name, scope| Declaration::<u32>::new("X", name, 1).range(..=100).scope(scope);
    registry
        .declare_all([
            int("SHARED", Scope::AllEq),
            int("OWN", Scope::Local),
            int("KEY", Scope::AllEq).secret(),
        ])
        .unwrap();
    registry
}

#[rstest]
fn ranks_that_agree_send_16_bytes_each_way(#[values(1, 2, 5, 16, 4096)] size: usize) {
    let own = |rank: usize| (rank % 50).to_string();
    let (reports, rounds, bytes) = job(size, |ranks| {
        registry(&[("X_OWN", &own(ranks.rank)), ("X_KEY", &own(ranks.rank))]).agree(ranks).unwrap()
    });
    println!("{size} ranks agree: {rounds} rounds, {bytes} bytes");
    assert!(reports.iter().all(|report| report.holds()));
    assert_eq!(bytes, 32 * (size - 1));
    assert!(rounds <= 2 * size.next_power_of_two().ilog2());
}

#[rstest]
fn every_rank_learns_which_one_differs(#[values(3, 5, 16, 4096)] size: usize) {
    let (reports, rounds, bytes) = job(size, |ranks| {
        registry(&[("X_SHARED", if ranks.rank == 1 { "7" } else { "" })]).agree(ranks).unwrap()
    });
    println!("{size} ranks, one odd: {rounds} rounds, {bytes} bytes");
    assert!(reports.iter().all(|report| *report == reports[0]));
    let [difference] = reports[0].differences() else { panic!("{}", reports[0]) };
    let values: Vec<_> = difference
        .values()
        .map(|(text, ranks)| (text.unwrap(), ranks.len(), ranks.iter().next().unwrap()))
        .collect();
    assert_eq!((difference.name(), values), ("X_SHARED", vec![("7", 1, 1), ("1", size - 1, 0)]));
    assert!(rounds <= 4 * size.next_power_of_two().ilog2());
}

#[test]
fn the_report_has_missing_variables_and_bad_settings() {
    let (reports, ..) = job(4, |ranks| {
        let registry = registry(&[("X_OWN", if ranks.rank == 2 { "many" } else { "" })]);
        if ranks.rank % 2 == 1 {
            registry
                .declare(Declaration::<bool>::new("X", "EXTRA", true).scope(Scope::GroupEq))
                .unwrap();
        }
        registry.agree(ranks).unwrap()
    });
    assert_says(
        &reports[3],
        &["rank 2: X_OWN: \"many\"", "X_EXTRA\n  \"true\" on ranks 1, 3\n  missing on ranks 0, 2"],
    );
}

#[test]
fn a_snapshot_compares_every_scope() {
    let (reports, ..) = job(2, |ranks| {
        registry(&[("X_OWN", &ranks.rank.to_string())]).snapshot().agree(ranks).unwrap()
    });
    assert_eq!(reports[1].differences()[0].name(), "X_OWN");
}

#[rstest]
#[case::all_take_it("X_SHARED", "9", false, None)]
#[case::illegal("X_SHARED", "999", false, Some("rank 3: X_SHARED: \"999\""))]
#[case::frozen("X_SHARED", "9", true, Some("frozen"))]
#[case::unknown("X_NONE", "9", false, Some("rank 3: no variable"))]
#[case::another_value("X_SHARED", "8", false, Some("\"8\" on rank 3"))]
fn a_collective_write_changes_all_ranks_or_none(
    #[case] name: &str,
    #[case] text: &str,
    #[case] freezes: bool,
    #[case] refusal: Option<&str>,
) {
    let (outcomes, ..) = job(5, |ranks| {
        let (registry, is_odd) = (registry(&[]), ranks.rank == 3);
        let [shared, own] = ["X_SHARED", "X_OWN"].map(|name| registry.typed::<u32>(name).unwrap());
        if is_odd && freezes {
            shared.freeze();
        }
        let (name, text) = if is_odd { (name, text) } else { ("X_SHARED", "9") };
        let result = registry
            .transaction()
            .set(&own, 10 + ranks.rank as u32)
            .set_named(name, text)
            .commit_on_all(ranks);
        assert!(registry.agree(ranks).unwrap().holds());
        (result, shared.get(), own.is_default())
    });
    for (result, shared, own_is_default) in &outcomes {
        assert_eq!(
            (result.is_err(), *shared, *own_is_default),
            if refusal.is_some() { (true, 1, true) } else { (false, 9, false) }
        );
    }
    if let Some(refusal) = refusal {
        let error = outcomes[0].0.as_ref().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OtherRank);
        assert_says(error, &[refusal]);
    }
}

#[test]
fn a_failed_transport_is_an_error_and_changes_nothing() {
    let (registry, outboxes) = (registry(&[]), [channel().0, channel().0]);
    let mut alone = Simulated {
        rank: 1,
        outboxes: &outboxes,
        inbox: channel().1,
        early: Vec::new(),
        round: 0,
        bytes_sent: 0,
    };
    let error =
        registry.transaction().set_named("X_SHARED", "9").commit_on_all(&mut alone).unwrap_err();
    assert_eq!(
        (error.kind(), registry.find("X_SHARED").unwrap().is_default()),
        (ErrorKind::Transport, true)
    );
}

//! Writers, watchers that write, scoped guards, registration, reloads, clients and forks, all at
//! once.
//!
//! `STRESS_SECONDS` lengthens the run, and `STRESS_SEED` changes what each thread does.

#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use cvarkit::{Declaration, Registry, Value};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A thread or child that makes no step for this long has hung.
const WATCHDOG: Duration = Duration::from_secs(30);

cvarkit::cvars! {
    struct Knobs in S {
        ping: u64 = 0;
        pong: u64 = 0;
        text: String = "a";
        low: u64 = 0, at_most "S_HIGH";
        high: u64 = 10;
        filed: u64 = 0, validate |_| {
            drop(cvarkit::global().snapshot());
            Ok(())
        };
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// Uses every kind of call in a forked child, and fails if it does not end in time.
fn fork_and_use(registry: &Registry, knobs: &Knobs) {
    // SAFETY: the child runs only the library's code, which is what is being tested, and then ends.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        // SAFETY: it takes a number.
        unsafe { libc::alarm(WATCHDOG.as_secs() as u32 - 5) };
        let used = catch_unwind(AssertUnwindSafe(|| {
            knobs.text.set("child").unwrap();
            drop(knobs.high.set_scoped(1000).unwrap());
            let new = registry.declare(Declaration::<u64>::new("CHILD", "OWN", 0)).unwrap();
            let heard = Arc::new(AtomicU64::new(0));
            let count = heard.clone();
            let _watch = new.watch(move |_| _ = count.fetch_add(1, SeqCst));
            registry.find("child_cvar_own").unwrap().set(1).unwrap();
            registry.reload().unwrap();
            Knobs::register(&registry.child("forked")).unwrap().text.set("own").unwrap();
            assert_eq!(
                (heard.load(SeqCst), registry.snapshot().entries().len()),
                (1, registry.len())
            );
            drop(Registry::new().serve().unwrap());
        }));
        // SAFETY: it ends the child without running the test harness's code.
        unsafe { libc::_exit(i32::from(used.is_err())) };
    }
    let mut status = -1;
    // SAFETY: it writes to a local.
    assert_eq!(unsafe { libc::waitpid(pid, &raw mut status, 0) }, pid);
    assert_eq!(status, 0, "a child hung or failed");
}

#[test]
fn nothing_hangs_and_no_change_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let (settings, draft) = (folder.path().join("s.conf"), folder.path().join("draft"));
    std::fs::write(&settings, "").unwrap();
    let registry = Registry::builder().file(&settings).build().unwrap();
    let knobs = Knobs::register(&registry).unwrap();
    registry
        .constrain(["S_HIGH"], |_| {
            thread::yield_now();
            Ok(())
        })
        .unwrap();
    let server = registry.serve().unwrap();

    // An odd number makes the other variable's watcher write the even one below it.
    let echo = |to: &cvarkit::Cvar<u64>| {
        let to = to.clone();
        move |change: &cvarkit::Change| match *change.value() {
            Value::Int(n) if n % 2 == 1 => to.set(n as u64 - 1).unwrap(),
            _ => {}
        }
    };
    let _echoes = [knobs.ping.watch(echo(&knobs.pong)), knobs.pong.watch(echo(&knobs.ping))];
    // Atomics, since a mutex of the test's could be held when another thread forks.
    let (last, is_broken) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(false)));
    let (chain, broken) = (last.clone(), is_broken.clone());
    let _chain = knobs.ping.watch(move |change| {
        let Value::Int(n) = *change.value() else { unreachable!() };
        broken.fetch_or(*change.previous() != chain.swap(n as u64, SeqCst).into(), SeqCst);
    });

    let guards = Mutex::new(Vec::new());
    let write = |n: u64| match n % 5 {
        0 => knobs.ping.set(n >> 8).unwrap(),
        1 => knobs.pong.set(n >> 8).unwrap(),
        2 => knobs.text.set(n.to_string()).unwrap(),
        3 => drop(registry.watch(|_| thread::yield_now())),
        _ => {
            let guard = [&knobs.low, &knobs.high][(n >> 8) as usize % 2].set_scoped((n >> 16) % 20);
            let mut guards = guards.lock().unwrap();
            guards.extend(guard);
            let oldest_or_any = (guards.len() > 4).then(|| guards.remove((n >> 24) as usize % 5));
            drop((guards, oldest_or_any));
        }
    };
    let register = |n: u64| {
        let name = format!("V{}", n % 300);
        registry.declare(Declaration::<u64>::new("R", &name, 7)).unwrap();
        assert_eq!(registry.find(&format!("r_param_{name}")).unwrap().get(), Value::Int(7));
        drop(Registry::new());
    };
    let reload = |n: u64| {
        std::fs::write(&draft, format!("S_FILED={n}")).unwrap();
        std::fs::rename(&draft, &settings).unwrap();
        registry.reload().unwrap();
        assert_eq!(knobs.filed.get(), n);
    };
    let ask = |n: u64| {
        let mut client = UnixStream::connect(server.path()).unwrap();
        let set = format!(r#""write", "set": [{{"name": "S_PING", "text": "{}"}}]"#, n >> 8);
        let request = [r#""dump""#, r#""watch""#, &set][n as usize % 3];
        writeln!(client, r#"{{"version": 1, "op": {request}}}"#).unwrap();
        let reply = BufReader::new(client).lines().next().unwrap().unwrap();
        assert!(reply.contains(r#""ok":true"#) || reply.contains("limit of 64"), "{reply}");
        thread::sleep(Duration::from_millis(2));
    };
    let fork = |_| fork_and_use(&registry, &knobs);

    let tasks: [&(dyn Fn(u64) + Sync); 7] =
        [&write, &write, &write, &register, &reload, &ask, &fork];
    let steps = tasks.map(|_| AtomicU64::new(0));
    let end = Instant::now() + Duration::from_secs(setting("STRESS_SECONDS", 3));
    thread::scope(|scope| {
        let threads = tasks.into_iter().zip(&steps).zip(0..).map(|((task, steps), number)| {
            let seed = [setting("STRESS_SEED", 1), number].map(u64::to_le_bytes).concat().repeat(2);
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
            scope.spawn(move || {
                while Instant::now() < end || steps.load(SeqCst) < 20 {
                    task(random.next_u64());
                    steps.fetch_add(1, SeqCst);
                }
            })
        });
        let mut watched: Vec<_> =
            threads.zip(&steps).map(|pair| (pair, 0, Instant::now())).collect();
        while !watched.iter().all(|((thread, _), ..)| thread.is_finished()) {
            thread::sleep(Duration::from_millis(50));
            for (number, ((thread, steps), seen, since)) in watched.iter_mut().enumerate() {
                if std::mem::replace(seen, steps.load(SeqCst)) != *seen || thread.is_finished() {
                    *since = Instant::now();
                } else if since.elapsed() > WATCHDOG {
                    // A panic would wait for the scope's threads.
                    let _ = writeln!(std::io::stderr(), "thread {number} has hung");
                    std::process::abort();
                }
            }
        }
    });

    println!("steps of each thread: {steps:?}");
    drop(guards);
    assert!(knobs.low.is_default() && knobs.high.is_default());
    assert_eq!((is_broken.load(SeqCst), last.load(SeqCst)), (false, knobs.ping.get()));
}

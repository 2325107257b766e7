//! Watchers: when they run, and what they may do.

use std::sync::{Arc, Mutex};

use cvarkit::{Change, Declaration};

use crate::fixture::every;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn watcher(&self) -> impl Fn(&Change) + Send + Sync + 'static {
        let log = self.clone();
        move |change| log.0.lock().unwrap().push(format!("{change:?}"))
    }

    fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

#[test]
fn a_watcher_hears_of_real_changes_until_its_guard_drops() {
    let ((registry, all), log) = (every(&[]), Log::default());
    let watch = all.threads.watch(log.watcher());
    all.threads.set(8).unwrap();
    all.flag.set(true).unwrap();
    all.threads.set(99).unwrap_err();
    registry.transaction().set(&all.threads, 2).set(&all.threads, 3).commit().unwrap();
    all.threads.reset().unwrap();
    drop(watch);
    all.threads.set(4).unwrap();
    assert_eq!(log.lines(), ["T_THREADS: 8 -> 3", "T_THREADS: 3 -> 8"]);
}

#[test]
fn a_category_watcher_covers_nested_categories_and_later_variables() {
    let ((registry, all), log) = (every(&[]), Log::default());
    let _watch = registry.watch_category("outer", log.watcher()).unwrap();
    all.flag.set(true).unwrap();
    for (name, category) in [("IN", "OUTER"), ("OUT", "ELSEWHERE")] {
        registry
            .declare(Declaration::<u8>::new("X", name, 0).category(category))
            .unwrap()
            .set(1)
            .unwrap();
    }
    assert_eq!(log.lines(), ["T_FLAG: false -> true", "X_IN: 0 -> 1"]);
}

#[test]
fn a_watcher_may_write_and_its_write_comes_next() {
    let ((registry, all), log) = (every(&[]), Log::default());
    let (handles, inner) = (all.clone(), registry.clone());
    let _echo = all.threads.watch(move |_| {
        handles.tiny.set(inner.snapshot().categories().len() as i8).unwrap();
        handles.threads.set(1).unwrap();
    });
    let _all = registry.watch(log.watcher());
    all.threads.set(2).unwrap();
    assert_eq!(log.lines(), ["T_THREADS: 8 -> 2", "T_TINY: -1 -> 2", "T_THREADS: 2 -> 1"]);
}

#[test]
fn a_watcher_that_panics_stops_nothing() {
    let ((_, all), log) = (every(&[]), Log::default());
    let _bad = all.threads.watch(|_| panic!("on purpose"));
    let _good = all.threads.watch(log.watcher());
    all.threads.set(1).unwrap();
    all.threads.set(2).unwrap();
    assert_eq!(log.lines(), ["T_THREADS: 8 -> 1", "T_THREADS: 1 -> 2"]);
}

#[test]
fn a_watcher_may_drop_its_own_guard() {
    let ((registry, all), log) = (every(&[]), Log::default());
    let guard = Arc::new(Mutex::new(None));
    let (own, record) = (guard.clone(), log.watcher());
    *guard.lock().unwrap() = Some(registry.watch(move |change| {
        record(change);
        own.lock().unwrap().take();
    }));
    registry.transaction().set(&all.threads, 1).set(&all.flag, true).commit().unwrap();
    assert_eq!(log.lines(), ["T_THREADS: 8 -> 1"]);
}

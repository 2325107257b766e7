//! Transactions, constraints, followers and scoped overrides.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cvarkit::{Declaration, ErrorKind, OriginKind, Registry, Value};
use proptest::prelude::*;

use crate::fixture::{assert_says, every, seeded};

#[test]
fn a_constraint_judges_the_end_of_a_transaction() {
    let (registry, all) = every(&[]);
    assert_says(all.low.set(20).unwrap_err(), &["T_LOW = 20", "T_HIGH = 10"]);
    registry
        .transaction()
        .set(&all.low, 20)
        .set_text(&all.high, "20")
        .by("tuner")
        .commit()
        .unwrap();
    assert_eq!((all.low.get(), all.high.get(), all.low.origin().writer()), (20, 20, Some("tuner")));
    assert_eq!(all.high.reset().unwrap_err().kind(), ErrorKind::Constraint);
    registry.transaction().reset(&all.high).reset(&all.low).commit().unwrap();
    assert_eq!((all.low.get(), all.high.get()), (0, 10));
}

#[test]
fn a_refused_transaction_lists_its_faults_and_changes_nothing() {
    let (registry, all) = every(&[]);
    let before = registry.snapshot();
    let good =
        || registry.transaction().set(&all.flag, true).set(&all.threads, 2).set(&all.threads, 3);
    assert_eq!(
        good().set(&all.even, 1).set_text(&all.size, "x").commit().unwrap_err().problems().len(),
        2
    );
    assert!(good().set(&all.low, 11).commit().is_err());
    assert!(good().set(&every(&[]).1.low, 1).commit().is_err());
    assert_eq!(registry.snapshot(), before);
    assert_eq!((all.flag.get(), all.threads.get()), (false, 8));
}

#[test]
fn a_rule_that_panics_changes_nothing_and_poisons_nothing() {
    let (registry, all) = every(&[]);
    let rule =
        |values: &[Value]| if values[0] == Value::Int(13) { panic!("unlucky") } else { Ok(()) };
    registry.constrain(["T_THREADS"], rule).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| all.threads.set(13))).is_err());
    assert_eq!(registry.snapshot().get("T_THREADS").unwrap().value(), &Value::Int(8));
    all.threads.set(12).unwrap();
}

#[test]
fn a_rule_that_is_broken_already_is_not_added() {
    let (registry, all) = every(&[]);
    assert_says(
        registry.constrain(["T_FLAG"], |_| Err("never".into())).unwrap_err(),
        &["T_FLAG = false", "never"],
    );
    all.flag.set(true).unwrap();
}

#[test]
fn an_override_restores_value_and_origin_even_in_a_panic() {
    let (registry, all) = every(&[("T_THREADS", "2")]);
    let before = registry.snapshot();
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        let _outer = all.threads.set_scoped(3).unwrap();
        let inner =
            registry.transaction().set(&all.threads, 4).set(&all.threads, 5).set(&all.flag, true);
        let inner = inner.commit_scoped().unwrap();
        let during = all.threads.get();
        drop(inner);
        std::panic::panic_any((during, all.threads.get(), all.flag.get()));
    }));
    assert_eq!(unwound.unwrap_err().downcast_ref(), Some(&(5u32, 3u32, false)));
    assert_eq!(registry.snapshot(), before);
    assert_eq!(all.threads.origin().kind(), OriginKind::Env);
}

#[test]
fn a_follower_tracks_its_leader_while_unset_and_keeps_its_own_rules() {
    let registry = Registry::new();
    let leader = registry.declare(Declaration::<u32>::new("X", "ALL", 1)).unwrap();
    let follower = Declaration::<Option<u32>>::new("X", "ONE", None).follows("X_ALL").range(..=9);
    let follower = registry.declare(follower).unwrap();
    assert_eq!(follower.get(), Some(1));
    leader.set(2).unwrap();
    assert_eq!((follower.get(), follower.is_default()), (Some(2), true));
    assert_eq!(leader.set(10).unwrap_err().kind(), ErrorKind::IllegalValue);

    follower.set(Some(7)).unwrap();
    leader.set(3).unwrap();
    assert_eq!(follower.get(), Some(7));
    follower.set(None).unwrap();
    assert_eq!(follower.get(), Some(3));
    follower.freeze();
    assert_eq!(leader.set(4).unwrap_err().kind(), ErrorKind::Frozen);
}

#[test]
fn the_newest_live_override_stands_when_an_older_one_drops() {
    let (_, all) = every(&[]);
    let [first, second, third] = [1, 2, 3].map(|n| all.threads.set_scoped(n).unwrap());
    let after = [first, third, second].map(|guard| {
        drop(guard);
        all.threads.get()
    });
    assert_eq!((after, all.threads.is_default()), ([3, 2, 8], true));
}

proptest! {
    #![proptest_config(seeded(500))]

    /// A step makes an override of one or both ends of a constraint, or drops some guard.
    #[test]
    fn after_all_overrides_have_dropped_in_any_order_the_original_is_back(
        steps in prop::collection::vec((0..5, 0..30u32, any::<prop::sample::Index>()), 1..16),
    ) {
        let (registry, all) = every(&[("T_LOW", "5")]);
        let (before, mut guards) = (registry.snapshot(), Vec::new());
        for (kind, n, which) in &steps {
            match kind {
                0 => guards.extend(all.low.set_scoped(*n)),
                1 | 2 => guards.extend(all.high.set_scoped(*n)),
                3 => guards.extend(registry.transaction().set(&all.low, *n).set(&all.high, *n).commit_scoped()),
                _ if guards.is_empty() => {}
                _ => drop(guards.remove(which.index(guards.len()))),
            }
            prop_assert!(all.low.get() <= all.high.get());
        }
        for (.., which) in steps.iter().take(guards.len()) {
            drop(guards.remove(which.index(guards.len())));
        }
        prop_assert_eq!(registry.snapshot(), before);
    }
}

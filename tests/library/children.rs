//! Child registries.

use std::sync::{Arc, Mutex};

use cvarkit::{Cvar, Declaration, ErrorKind, OriginKind, Registry, Snapshot, Value};
use proptest::prelude::*;

cvarkit::cvars! {
    struct Pool in POOL {
        low: u32 = 1, at_most "POOL_HIGH";
        high: u32 = 8;
        spare: Option<u32> = None, follows "POOL_HIGH", range 0..=100;
        label: String = "a";
        token: String = "", secret;
    }
}

fn family() -> (Registry, Pool, Registry, Pool) {
    let root = Registry::builder().env([("POOL_HIGH", "16")]).build().unwrap();
    let child = root.child("session 7");
    let own = Pool::register(&child).unwrap();
    (root.clone(), Pool::register(&root).unwrap(), child, own)
}

#[test]
fn a_child_follows_until_it_has_a_value_and_again_after_a_reset() {
    let (_, pool, child, own) = family();
    assert_eq!((own.high.get(), own.high.origin().kind()), (16, OriginKind::Env));
    pool.label.set("b").unwrap();
    own.high.set(4).unwrap();
    pool.high.set(32).unwrap();
    assert_eq!((own.high.get(), own.spare.get(), &*own.label.get()), (4, Some(4), "b"));
    assert_eq!((pool.high.get(), pool.spare.get()), (32, Some(32)));
    let snapshot = child.snapshot();
    let losers = snapshot.get("POOL_HIGH").unwrap().overridden().iter().map(|one| one.text());
    assert_eq!(Vec::from_iter(losers), ["16", "32"]);
    own.high.reset().unwrap();
    assert_eq!(own.high.get(), 32);
}

#[test]
fn a_parents_write_that_breaks_a_constraint_in_a_child_names_the_child() {
    let (root, pool, child, own) = family();
    own.low.set(10).unwrap();
    let error = pool.high.set(8).unwrap_err();
    assert!(error.kind() == ErrorKind::Constraint && error.to_string().contains("\"session 7\""));
    assert_eq!((pool.high.get(), own.high.get()), (16, 16));

    let most = 5;
    let rule = move |values: &[Value]| match values[0] {
        Value::Int(low) if low > most => Err(format!("it may be at most {most}")),
        _ => Ok(()),
    };
    assert!(root.constrain(["POOL_LOW"], rule).unwrap_err().to_string().contains("session 7"));
    own.low.reset().unwrap();
    child.constrain(["POOL_LOW"], rule).unwrap();
    assert!(pool.low.set(6).is_err());
    drop((child, own));
    pool.low.set(6).unwrap();
}

#[test]
fn a_later_declaration_is_judged_in_the_children_and_leaves_nothing_if_it_fails() {
    let (root, _, child, own) = family();
    own.high.set(2).unwrap();
    let capped = Declaration::<u32>::new("POOL", "CAPPED", 4).at_most("POOL_HIGH");
    assert!(root.declare(capped.clone()).unwrap_err().to_string().contains("session 7"));
    own.high.set(4).unwrap();
    assert_eq!(child.declare(capped).unwrap().get(), 4);
    assert!(root.find("POOL_CAPPED").is_ok() && own.high.set(3).is_err());
}

#[test]
fn freezing_in_a_child_stops_it_following_and_in_a_parent_stops_all() {
    let (_, pool, _, own) = family();
    own.label.freeze();
    pool.label.set("b").unwrap();
    pool.high.freeze();
    assert_eq!((&*own.label.get(), own.label.is_default()), ("a", true));
    assert_eq!(
        [own.label.set("c"), own.high.set(9)].map(|one| one.unwrap_err().kind()),
        [ErrorKind::Frozen; 2]
    );
}

#[test]
fn watchers_hear_of_their_own_registrys_values() {
    let (root, pool, child, own) = family();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let note = |who: &'static str| {
        let heard = heard.clone();
        move |change: &cvarkit::Change| heard.lock().unwrap().push(format!("{who} {change:?}"))
    };
    let grandchild = child.child("stream");
    let _watches = [
        root.watch(note("root")),
        own.label.watch(note("child")),
        grandchild.watch(note("stream")),
    ];
    let late = root.declare(Declaration::<u32>::new("POOL", "LATE", 0)).unwrap();
    own.label.set("b").unwrap();
    pool.label.set("c").unwrap();
    late.set(1).unwrap();
    let expected = [
        "child POOL_LABEL: a -> b",
        "stream POOL_LABEL: a -> b",
        "root POOL_LABEL: a -> c",
        "root POOL_LATE: 0 -> 1",
        "stream POOL_LATE: 0 -> 1",
    ];
    assert_eq!(*heard.lock().unwrap(), expected);
}

#[test]
fn a_transaction_takes_only_its_own_registrys_handles() {
    let (_, pool, child, own) = family();
    assert!(child.transaction().set(&pool.high, 9).commit().is_err());
    let guard =
        child.transaction().set(&own.low, 20).set_named("pool_high", "20").commit_scoped().unwrap();
    assert_eq!((own.low.get(), pool.low.get()), (20, 1));
    drop(guard);
    assert_eq!((own.low.get(), own.high.get()), (1, 16));
}

#[test]
fn a_dump_has_the_childrens_own_values_beside_unchanged_rows() {
    let (root, _, child, own) = family();
    let rows = root.snapshot().entries().to_vec();
    own.high.set(4).and(own.token.set("hunter2")).unwrap();
    let _stream = child.child("stream");
    let (snapshot, stored) = (root.snapshot(), include_str!("../data/release-2/children.json"));
    assert_eq!(snapshot.entries(), rows);
    for dump in [snapshot.to_json().as_str(), stored.trim_end()] {
        assert_eq!(dump.parse::<Snapshot>().unwrap().to_json(), dump);
        let json: serde_json::Value = serde_json::from_str(dump).unwrap();
        let (first, second) = (&json["children"][0], &json["children"][1]);
        assert_eq!((&first["cvars"][0]["value"], &second["parent"]), (&4.into(), &first["id"]));
        assert!(!dump.contains("hunter2"));
    }
}

#[test]
fn a_long_line_of_children_drops_without_recursion() {
    let root = Registry::new();
    let last = (0..100_000).fold(root.clone(), |parent, _| parent.child("a"));
    drop(last);
    assert!(!root.snapshot().to_json().contains("children"));
}

/// What each registry has written to `low`, `high` and `spare`. The root is its own parent.
#[derive(Clone)]
struct Model(Vec<(usize, [Option<u32>; 3])>);

impl Model {
    fn value(&self, at: usize, variable: usize) -> u32 {
        let lineage = std::iter::successors(Some(at), |at| (*at > 0).then(|| self.0[*at].0));
        let written = lineage.into_iter().find_map(|at| self.0[at].1[variable]);
        written.unwrap_or_else(|| if variable == 2 { self.value(at, 1) } else { [1, 8][variable] })
    }

    fn is_sound(&self) -> bool {
        (0..self.0.len())
            .all(|at| self.value(at, 0) <= self.value(at, 1) && self.value(at, 2) <= 100)
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(15), ..ProptestConfig::default() })]

    /// Handles are taken one at a time, so most registries have only some of them.
    #[test]
    fn any_family_behaves_as_a_plain_model_does(
        steps in prop::collection::vec((0..9usize, 0..4usize, prop::option::of(0..120u32)), 0..40),
    ) {
        const NAMES: [&str; 3] = ["POOL_LOW", "POOL_HIGH", "POOL_SPARE"];
        let (mut registries, mut model) = (vec![Registry::new()], Model(vec![(0, [None; 3])]));
        Pool::register(&registries[0]).unwrap();
        let mut handles: Vec<(usize, usize, Cvar)> = Vec::new();
        for (at, variable, value) in steps {
            let at = at % registries.len();
            if variable == 3 {
                registries.push(registries[at].child("a"));
                model.0.push((at, [None; 3]));
                continue;
            }
            let (handle, mut next) = (registries[at].find(NAMES[variable]).unwrap(), model.clone());
            next.0[at].1[variable] = value;
            let is_taken = value.map_or_else(|| handle.reset(), |value| handle.set(value)).is_ok();
            prop_assert_eq!(is_taken, next.is_sound());
            model = if is_taken { next } else { model };
            handles.push((at, variable, handle));
            for (at, variable, handle) in &handles {
                prop_assert_eq!(handle.get(), model.value(*at, *variable).into());
            }
        }
    }
}

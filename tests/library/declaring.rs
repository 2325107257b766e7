//! Declaring, enumerating and finding variables.

use std::path::PathBuf;
use std::time::Duration;

use cvarkit::{Choice, Cvar, Declaration, ErrorKind, Mask, Registry, Scope, Size, Spec, Verbosity};
use rstest::rstest;
use strum::VariantNames;

use crate::fixture::{Every, Grid, Mode, assert_says, every};

fn int(name: &str) -> Declaration<u32> {
    Declaration::new("X", name, 1)
}

#[test]
fn the_macro_carries_all_metadata() {
    let (registry, all) = every(&[]);
    let flag = all.flag.spec();
    assert_eq!(flag.description(), "A switch. Its description has two paragraphs.");
    assert_eq!(
        (flag.name(), flag.category(), flag.scope(), flag.verbosity()),
        ("T_FLAG", "INNER", Scope::Local, Verbosity::UserBasic)
    );
    assert_eq!(
        (all.unsigned.spec().scope(), all.unsigned.spec().verbosity()),
        (Scope::AllEq, Verbosity::TunerBasic)
    );
    assert_eq!(all.size.spec().unit(), Some("bytes"));
    let categories = registry.categories();
    let described: Vec<_> =
        categories.iter().map(|c| (c.name(), c.parent(), c.description())).collect();
    assert_eq!(described, [("OUTER", None, ""), ("INNER", Some("OUTER"), "One of each.")]);
    assert_eq!((Scope::VARIANTS.len(), Verbosity::VARIANTS.len()), (7, 9));
}

#[test]
fn typed_handles_give_rust_values() {
    let (_, all) =
        every(&[("T_MODE", "zero_copy"), ("T_GRID", "2x3"), ("T_RANGE", "1:2"), ("T_MASK", "gpu")]);
    assert_eq!(
        (all.mode.get(), &*all.grid.get(), all.range.get()),
        (Mode::ZeroCopy, &Grid(2, 3), 1..=2)
    );
    assert_eq!(&*all.path.get(), PathBuf::from("/home/u/cache"));
    assert!(all.mask.get().contains("GPU") && !all.mask.get().contains("NET"));
    assert_eq!(
        (all.tiny.get(), all.maybe_float.get(), all.maybe_mode.get()),
        (-1, Some(1.0), None)
    );
}

#[test]
fn handles_can_be_shared_and_outlive_the_registry() {
    fn shareable<T: Clone + Send + Sync + 'static>(handle: T) -> T {
        handle
    }
    let threads = shareable(every(&[]).1).threads;
    threads.set(3).unwrap();
    assert_eq!(std::thread::spawn(move || threads.get()).join().unwrap(), 3);
}

#[test]
fn indices_follow_registration_and_the_generation_tells_of_additions() {
    let registry = Registry::new();
    registry.declare_all([int("B").category("one"), int("A").category("TWO")]).unwrap();
    let generation = registry.generation();
    registry.declare(int("A").category("TWO")).unwrap();
    assert_eq!(registry.generation(), generation);
    registry.declare(int("C").category("ONE/SUB").verbosity(Verbosity::MpidevAll)).unwrap();
    assert!(registry.generation() > generation);

    let names =
        |handles: Vec<Cvar>| handles.iter().map(|h| h.name().to_owned()).collect::<Vec<_>>();
    assert_eq!(names(registry.variables().collect()), ["X_B", "X_A", "X_C"]);
    assert_eq!(names(registry.variables_in("One").unwrap()), ["X_B", "X_C"]);
    assert_eq!(
        registry.variables().filter(|v| v.spec().verbosity() <= Verbosity::TunerAll).count(),
        2
    );
    assert_eq!(registry.variable(1).unwrap().name(), "X_A");
    assert!(registry.variable(3).is_none());
    assert_says(registry.variables_in("TOW").unwrap_err(), &["did you mean TWO"]);
}

#[test]
fn an_identical_declaration_shares_the_cell_and_another_is_refused() {
    let (registry, first) = every(&[]);
    Every::register(&registry).unwrap().threads.set(3).unwrap();
    assert_eq!(first.threads.get(), 3);

    let len = registry.len();
    let clash = int("OTHER").known_as("t_threads");
    assert_eq!(
        registry.declare_all([int("NEW"), clash]).unwrap_err().kind(),
        ErrorKind::Declaration
    );
    assert_eq!(registry.len(), len);
    assert!(registry.find("X_NEW").is_err());
}

#[rstest]
#[case(int("has space").into(), "letters, digits")]
#[case(int("A").env("$(x)").into(), "environment name")]
#[case(int("A").range(std::ops::RangeInclusive::new(5, 2)).into(), "minimum lies above")]
#[case(int("A").category("A//B").into(), "category's name")]
#[case(int("A").category("A/B/A").into(), "has its place")]
#[case(int("A").at_most("X_NONE").into(), "not declared")]
#[case(int("A").follows("X_A").into(), "only an optional")]
#[case(int("A").synonyms([("a", "b")]).into(), "cannot have choices")]
#[case(Declaration::<Choice>::new("X", "A", "a").into(), "needs 1 to")]
#[case(Declaration::<Choice>::new("X", "A", "c").choices(["a", "b"]).into(), "its default")]
#[case(Declaration::<Choice>::new("X", "A", "a").choices(["a", "A"]).into(), "twice")]
#[case(Declaration::<Mask>::new("X", "A", "").choices(["all"]).into(), "no setting could name")]
#[case(Declaration::<f64>::new("X", "A", f64::NAN).into(), "not a number")]
fn an_unsound_declaration_leaves_no_trace(#[case] spec: Spec, #[case] why: &str) {
    let registry = Registry::new();
    let error = registry.declare_all([spec]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Declaration);
    assert_says(error, &[why]);
    assert!(registry.is_empty() && registry.categories().is_empty());
}

#[rstest]
fn any_spelling_finds_a_variable(
    #[values("T_THREADS", "t_threads", "T_cvar_Threads", "T_PARAM_WORKERS")] name: &str,
) {
    assert_eq!(every(&[]).0.find(name).unwrap().name(), "T_THREADS");
}

#[rstest]
#[case("T_THRAEDS", Some("T_THREADS"))]
#[case("threads", Some("T_THREADS"))]
#[case("UNRELATED_TO_ANYTHING", None)]
fn an_unknown_name_suggests_the_nearest(#[case] name: &str, #[case] nearest: Option<&str>) {
    let error = every(&[]).0.find(name).unwrap_err();
    assert_eq!((error.kind(), error.problems()[0].suggestion()), (ErrorKind::UnknownName, nearest));
}

#[test]
fn a_shared_name_feeds_both_and_finds_neither() {
    let (registry, all) = every(&[("OMP_NUM_THREADS", "4")]);
    assert_eq!((all.threads.get(), all.maybe_wide.get()), (4, Some(4)));
    let error = registry.find("OMP_NUM_THREADS").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AmbiguousName);
    assert_says(error, &["T_THREADS", "T_MAYBE_WIDE"]);
}

#[test]
fn a_typed_handle_by_name_needs_the_declared_type() {
    let (registry, _) = every(&[]);
    assert_eq!(registry.typed::<u32>("T_THREADS").unwrap().get(), 8);
    assert_eq!(registry.typed::<Choice>("T_MODE").unwrap().get().number(), 1);
    let refusals = [
        registry.typed::<i32>("T_THREADS").unwrap_err(),
        registry.typed::<Option<u32>>("T_THREADS").unwrap_err(),
        registry.typed::<Mode>("T_CHOICE").unwrap_err(),
        registry.typed::<String>("T_GRID").unwrap_err(),
        registry.typed::<Grid>("T_TEXT").unwrap_err(),
    ];
    assert!(refusals.iter().all(|error| error.kind() == ErrorKind::WrongType));
}

#[test]
fn durations_and_sizes_take_units_in_defaults_and_settings() {
    cvarkit::cvars! {
        struct Pool in POOL {
            keep_alive: Duration = "10s", range ..=Duration::from_secs(60);
            timeout: Option<Duration> = None;
            stack: Size = "2M";
        }
    }
    let registry = Registry::builder().env([("POOL_TIMEOUT", "250 ms")]).build().unwrap();
    let pool = Pool::register(&registry).unwrap();
    assert_eq!(
        (pool.keep_alive.get(), pool.timeout.get()),
        (Duration::from_secs(10), Some(Duration::from_millis(250)))
    );
    assert_eq!(pool.stack.get(), 2 << 20);
    assert_says(pool.keep_alive.set("-1s").unwrap_err(), &["from 0 to 60"]);
    pool.timeout.set_text("inf").unwrap();
    assert_eq!(pool.timeout.get(), Some(Duration::MAX));
    assert!(every(&[]).0.typed::<Duration>("T_FLOAT").is_err());
}

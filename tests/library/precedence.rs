//! Which setting wins, and what is remembered of the others.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use cvarkit::{Declaration, ErrorKind, OriginKind};
use rstest::rstest;

use crate::fixture::{Every, assert_says, builder, every, file, json_of, try_every};

const THREAD_NAMES: [&str; 7] = [
    "OMP_NUM_THREADS",
    "T_WORKERS",
    "T_PARAM_WORKERS",
    "T_CVAR_WORKERS",
    "T_THREADS",
    "T_PARAM_THREADS",
    "T_CVAR_THREADS",
];

#[rstest]
fn the_last_name_set_wins_and_the_others_are_remembered(
    #[values(1, 2, 3, 4, 5, 6, 7)] count: usize,
) {
    let env: Vec<_> =
        THREAD_NAMES.into_iter().zip(["1", "2", "3", "4", "5", "6", "7"]).take(count).collect();
    let (registry, all) = every(&env.iter().rev().copied().collect::<Vec<_>>());
    assert_eq!(all.threads.spec().env_names().collect::<Vec<_>>(), THREAD_NAMES);
    assert_eq!(all.threads.get() as usize, count);
    assert_eq!(all.threads.origin().name(), Some(THREAD_NAMES[count - 1]));
    let snapshot = registry.snapshot();
    let losers = snapshot.get("T_THREADS").unwrap().overridden().iter();
    assert_eq!(
        losers.map(|l| (l.origin().name().unwrap(), l.text())).collect::<Vec<_>>(),
        env[..count - 1]
    );
}

#[test]
fn sources_rank_from_files_to_run_time_writes() {
    let (first, second) = (file("T_CVAR_THREADS=1\nT_THREADS:force=4"), file("T_THREADS=2"));
    let sources =
        builder(&[("T_WORKERS", "3")]).cfg("t_threads:5").file(first.path()).file(second.path());
    let (registry, all) = try_every(sources).unwrap();
    all.threads.set(6).unwrap();
    let snapshot = registry.snapshot();
    let losers = snapshot.get("T_THREADS").unwrap().overridden().iter().map(|loser| loser.text());
    assert_eq!(losers.collect::<Vec<_>>(), ["1", "2", "3", "4", "5"]);
    all.threads.reset().unwrap();
    assert_eq!((all.threads.get(), all.threads.origin().kind()), (5, OriginKind::Cfg));
}

#[test]
fn syntax_is_judged_under_a_shadowed_name_but_choices_and_limits_are_not() {
    let error = try_every(builder(&[("T_THREADS", "many"), ("T_CVAR_THREADS", "2")])).unwrap_err();
    assert_eq!(error.problems()[0].origin().unwrap().name(), Some("T_THREADS"));
    let (_, all) = every(&[
        ("T_THREADS", "99"),
        ("T_CVAR_THREADS", "2"),
        ("T_CHOICE", "x"),
        ("T_CVAR_CHOICE", "tree"),
    ]);
    assert_eq!((all.threads.get(), all.choice.get().number()), (2, 0));
}

#[test]
fn an_empty_stronger_name_leaves_the_weaker_one_standing() {
    assert_eq!(every(&[("T_THREADS", "2"), ("T_CVAR_THREADS", "")]).1.threads.get(), 2);
}

#[test]
fn all_bad_settings_are_reported_at_once_and_nothing_is_registered() {
    let registry =
        builder(&[("T_FLAG", "maybe"), ("T_THREADS", "0"), ("T_FIXED", "2")]).build().unwrap();
    let kinds: Vec<_> =
        Every::register(&registry).unwrap_err().problems().iter().map(|p| p.kind()).collect();
    assert_eq!(kinds, [ErrorKind::Unparsable, ErrorKind::IllegalValue, ErrorKind::Constant]);
    assert_eq!((registry.len(), registry.generation(), registry.categories().len()), (0, 0, 0));
}

#[test]
fn a_lenient_registry_keeps_defaults_and_records_problems() {
    let (registry, all) =
        try_every(builder(&[("T_THREADS", "0"), ("T_FLAG", "1"), ("T_LOW", "11")]).lenient())
            .unwrap();
    assert_eq!((all.threads.get(), all.flag.get(), all.low.get()), (8, true, 0));
    let problems = registry.problems();
    assert_eq!(
        problems.iter().map(|p| p.variable().unwrap()).collect::<Vec<_>>(),
        ["T_THREADS", "T_LOW"]
    );
}

#[test]
fn bytes_that_are_not_utf8_matter_only_in_our_variables() {
    let junk = || OsString::from_vec(b"\xff\xfe".to_vec());
    let foreign = builder(&[]).env([("OTHER".into(), junk()), (junk(), "1".into())]);
    assert_eq!(try_every(foreign).unwrap().0.snapshot(), every(&[]).0.snapshot());
    assert_says(
        try_every(builder(&[]).env([("T_TEXT", junk())])).unwrap_err(),
        &["T_TEXT", "not UTF-8"],
    );
}

#[test]
fn settings_wait_for_later_variables_and_the_rest_are_listed() {
    let settings = file("LATE_DEPTH=3\nT_THRAEDS=2\n");
    let sources = builder(&[("t_flag", "1"), ("PATH", "/bin")]).file(settings.path());
    let (registry, all) = try_every(sources).unwrap();
    assert!(!all.flag.get());
    assert_eq!(registry.declare(Declaration::<u8>::new("LATE", "DEPTH", 0)).unwrap().get(), 3);
    let unclaimed = registry.unclaimed();
    let found: Vec<_> = unclaimed
        .iter()
        .map(|p| (p.origin().unwrap().name().unwrap(), p.suggestion().unwrap()))
        .collect();
    assert_eq!(found, [("t_flag", "T_FLAG"), ("T_THRAEDS", "T_THREADS")]);
}

#[test]
fn an_old_name_loses_to_the_new_and_warns_once() {
    let (registry, all) = try_every(builder(&[("T_NTHREADS", "2"), ("T_WORKERS", "3")])).unwrap();
    assert_eq!(all.threads.get(), 3);
    assert_eq!(registry.find("t_nthreads").unwrap().name(), "T_THREADS");
    assert_eq!(registry.warnings().len(), 1);
    assert_says(&registry.warnings()[0], &["T_NTHREADS", "use T_THREADS"]);
}

#[test]
fn a_changed_default_still_counts_as_not_set() {
    let (_, all) = try_every(
        builder(&[("T_TINY", "2")]).default_value("T_THREADS", "3").default_value("T_TINY", "1"),
    )
    .unwrap();
    assert_eq!((all.threads.get(), all.threads.is_default(), all.tiny.get()), (3, true, 2));
    assert_eq!(all.threads.spec().default(), &3.into());
    assert_says(
        try_every(builder(&[]).default_value("T_THREADS", "99")).unwrap_err(),
        &["program's default", "too large"],
    );
}

#[test]
fn a_pin_beats_every_source_and_stays() {
    let (_, all) = try_every(builder(&[]).pin("T_THREADS", "2").cfg("T_THREADS:3")).unwrap();
    assert_eq!(all.threads.get(), 2);
    assert_eq!(all.threads.set(4).unwrap_err().kind(), ErrorKind::Frozen);
}

#[rstest]
#[case("T_THREADS:2,T_FLAG:on T_MASK:NET,GPU")]
#[case("T_MASK=NET,GPU,,T_THREADS:9\tT_CVAR_FLAG=1 T_WORKERS=2")]
fn cfg_takes_simgrids_separators_and_the_last_setting(#[case] argument: &str) {
    let (_, all) = try_every(builder(&[]).cfg(argument)).unwrap();
    assert_eq!((all.threads.get(), all.flag.get(), all.mask.get().bits()), (2, true, 0b11));
}

#[rstest]
#[case("T_FLAG", "is not NAME:VALUE")]
#[case("T_TEXT:a b", "ends a setting")]
fn cfg_refuses_a_piece_without_a_name(#[case] argument: &str, #[case] why: &str) {
    assert_says(try_every(builder(&[]).cfg(argument)).unwrap_err(), &[why]);
}

#[rstest]
fn an_own_name_is_never_anothers_param_or_cvar_name(#[values("PARAM", "CVAR")] infix: &str) {
    let (stem, name) = (format!("{infix}_DTYPE"), format!("TRAIN_{infix}_DTYPE"));
    let [short, long] = ["DTYPE", &stem].map(|stem| Declaration::<String>::new("TRAIN", stem, ""));
    let outcome = |batches: &[&[&Declaration<String>]]| {
        let registry = builder(&[("TRAIN_DTYPE", "a"), (&name, "b")]).build().unwrap();
        for batch in batches {
            registry.declare_all(batch.iter().copied().cloned()).unwrap();
        }
        assert_eq!(json_of(&registry, &name), "b");
        (json_of(&registry, "TRAIN_DTYPE"), registry.warnings().len())
    };
    assert_eq!(outcome(&[&[&short, &long]]), ("a".into(), 0));
    assert_eq!(outcome(&[&[&long], &[&short]]), ("a".into(), 0));
    assert_eq!(outcome(&[&[&short], &[&long]]), ("b".into(), 2));
}

#[rstest]
fn in_a_lenient_registry_a_bad_loser_leaves_the_winner_standing(
    #[values("OMP_NUM_THREADS", "T_WORKERS")] loser: &str,
) {
    let lenient = |env| builder(&[(loser, "x")]).env(env).lenient();
    let (registry, all) = try_every(lenient(vec![("T_THREADS", "3")])).unwrap();
    assert_eq!(all.threads.get(), 3);
    assert_eq!(registry.problems()[0].origin().unwrap().name(), Some(loser));
    let (_, all) =
        try_every(lenient(vec![("T_HIGH", "1")]).pin("T_THREADS", "2").pin("T_LOW", "5")).unwrap();
    assert_eq!((all.threads.get(), all.threads.is_frozen(), all.low.get()), (2, true, 5));
}

#[rstest]
#[case("4,2", 4, 0)]
#[case("99", 2, 1)]
#[case("many", 2, 2)]
fn a_borrowed_name_gives_its_first_number_or_is_passed_over(
    #[case] text: &str,
    #[case] threads: u32,
    #[case] warnings: usize,
) {
    let settings = file("T_THREADS=2");
    let (registry, all) =
        try_every(builder(&[("OMP_NUM_THREADS", text)]).file(settings.path())).unwrap();
    registry.reload().unwrap();
    assert_eq!((all.threads.get(), registry.warnings().len()), (threads, warnings));
}

#[rstest]
#[case(&[("T_SIZE", "1K"), ("T_PARAM_SIZE", "2K")], "", 1)]
#[case(&[("T_SIZE", "1K"), ("T_CVAR_SIZE", "1024")], "", 0)]
#[case(&[("T_CHOICE", "Tree"), ("T_CVAR_CHOICE", "tree")], "", 0)]
#[case(&[("T_CVAR_SIZE", "2K")], "T_SIZE=1K", 1)]
#[case(&[], "T_CVAR_SIZE=2K\nT_SIZE=1K", 1)]
#[case(&[("T_SIZE", "1K")], "T_CVAR_SIZE:force=2K", 0)]
#[case(&[("T_PARAM_SIZE", "2K")], "", 0)]
fn a_param_or_cvar_name_that_overrides_the_own_name_is_warned_of(
    #[case] env: &[(&str, &str)],
    #[case] lines: &str,
    #[case] warnings: usize,
) {
    let settings = file(lines);
    let (registry, _) = try_every(builder(env).file(settings.path())).unwrap();
    assert_eq!(registry.warnings().len(), warnings);
    registry.warnings().iter().for_each(|warning| assert_says(warning, &["overrides", "T_SIZE"]));
}

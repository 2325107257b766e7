//! Settings files, and reloading them.

use std::process::Command;

use cvarkit::ErrorKind;
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;

use crate::fixture::{assert_says, builder, every, file, seeded, try_every};

const CLEAN: &str = "T_THREADS=4\nT_TEXT=héllo\nT_MASK=NET,GPU\n";

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

#[rstest]
#[case::clean(CLEAN.into())]
#[case::crlf(CLEAN.replace('\n', "\r\n").into())]
#[case::cr(CLEAN.replace('\n', "\r").into())]
#[case::byte_order_mark(format!("\u{feff}{CLEAN}").into())]
#[case::utf16_le(utf16(&CLEAN.replace('\n', "\r\n"), u16::to_le_bytes))]
#[case::utf16_be(utf16(CLEAN, u16::to_be_bytes))]
#[case::blank_lines(CLEAN.replace('\n', "\n\n \t\n").into())]
#[case::spaces(CLEAN.replace('=', " = ").replace("T_M", "  T_M").into())]
#[case::lower_case(CLEAN.to_lowercase().into())]
#[case::shell("#!/bin/sh\nexport T_THREADS=\"4\" # four\nexport\tT_TEXT='héllo'\nT_MASK=NET,GPU # two".into())]
#[case::latin1_comment([b"# r\xe9glage\n", CLEAN.as_bytes()].concat())]
#[case::json(r#"{"T_THREADS": 4, "t_text": "héllo", "T_MASK": ["NET", "gpu"]}"#.into())]
#[case::json_utf16(utf16(
    r#" {"T_THREADS": "4", "T_TEXT": "héllo", "T_MASK": "NET,GPU"}"#,
    u16::to_le_bytes
))]
fn a_file_as_people_save_it_reads_like_the_clean_one(#[case] bytes: Vec<u8>) {
    let (_, all) = try_every(builder(&[]).file(file(bytes).path())).unwrap();
    assert_eq!((all.threads.get(), &*all.text.get(), all.mask.get().bits()), (4, "héllo", 0b11));
}

#[rstest]
#[case("T_TEXT=a#b=c", "a#b=c")]
#[case("T_TEXT=two words  # note", "two words")]
#[case("T_TEXT= # note", "")]
#[case(r#"T_TEXT=" a \"b\" # \\ \n""#, r#" a "b" # \ \n"#)]
#[case(r"T_TEXT='it'\''s $HOME'", "it's $HOME")]
#[case(r#"T_TEXT='it'"'"'s'"#, "it's")]
#[case(r#"export T_TEXT=/a/"b c""#, "/a/b c")]
#[case(r"export T_TEXT=/my\ plans", "/my plans")]
#[case("export T_TEXT=/x;", "/x")]
#[case("T_TEXT=\"two\r\nlines\" # note", "two\nlines")]
#[case("export T_FLAG= T_TEXT=a T_TINY=1", "a")]
#[case("export T_TINY=1; export T_SIGNED=2 \\\n  T_TEXT=b", "b")]
#[case(r"T_TEXT=^a\d+;", r"^a\d+;")]
#[case("T_TEXT=-O2 ARCH=sm_86", "-O2 ARCH=sm_86")]
#[case("export T_TEXT = two words", "two words")]
#[case("T_TEXT=first\nT_TEXT=last", "last")]
fn quotes_comments_and_repeats_work_as_in_a_shell(#[case] content: &str, #[case] expected: &str) {
    let (registry, all) = try_every(builder(&[]).file(file(content).path())).unwrap();
    assert_eq!((&*all.text.get(), registry.warnings().len()), (expected, 0));
}

#[rstest]
#[case("T_TEXT=a T_FLAG=1", "T_TEXT", "a T_FLAG=1", "a line of its own")]
#[case(r#"T_TEXT = ["a", "b"]"#, "T_TEXT", r#"["a", "b"]"#, "TOML")]
#[case("T_CVAR_TEXT=stronger\nT_TEXT=weaker", "T_TEXT", "stronger", "overrides")]
#[case("T_LIST=[a]", "T_LIST", "[a]", "TOML")]
#[case("T_PATH=/x;", "T_PATH", "/x;", "stay part of the value")]
#[case("export T_TEXT=-O2 -g", "T_TEXT", "-O2 -g", "rest of the line")]
#[case("export T_TEXT=it's\n# that's all", "T_TEXT", "it's", "rest of the line")]
#[case("export T_TEXT=two words", "T_TEXT", "two", "ends at the blank")]
#[case(r"export T_TEXT=C:\dir", "T_TEXT", "C:dir", "backslash")]
fn a_value_that_is_unlikely_to_be_meant_draws_a_warning(
    #[case] content: &str,
    #[case] name: &str,
    #[case] value: &str,
    #[case] why: &str,
) {
    let (registry, _) = try_every(builder(&[]).file(file(content).path())).unwrap();
    assert_eq!(registry.find(name).unwrap().get().to_string(), value);
    assert_says(&registry.warnings()[0], &[":1", why]);
}

#[test]
fn a_value_that_swallowed_a_secret_stays_whole_and_is_not_shown() {
    let (registry, all) = try_every(builder(&[]).file(file("T_TEXT=a T_PIN=4711").path())).unwrap();
    assert_eq!(&*all.text.get(), "a T_PIN=4711");
    assert!(
        !format!("{} {:?}", registry.snapshot().to_json(), registry.warnings()).contains("4711")
    );
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn export_lines_read_as_in_sh(
        pieces in prop::collection::vec(select(&[
            "a", "é", "/", "#", "=", "'b c'", "'\"\\'", "\"d; e\"", r#""\"\$\a'""#, r"\ ", r"\'", "''",
            " T_MAYBE_TEXT=", "; export T_TEXT=", "\\\n",
        ][..]), 0..6),
    ) {
        let line = format!("export T_TEXT=x{}\n", pieces.concat());
        prop_assume!(!line.contains("'#") && !line.contains("\"#"));
        let script = format!("{line}\nprintf '%s|%s' \"$T_TEXT\" \"$T_MAYBE_TEXT\"");
        let by_sh = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        let (_, all) = try_every(builder(&[]).file(file(line).path())).unwrap();
        let ours = format!("{}|{}", all.text.get(), all.maybe_text.get().unwrap_or_default());
        prop_assert_eq!(ours, String::from_utf8(by_sh).unwrap());
    }
}

#[test]
fn a_dollar_is_kept_with_a_warning() {
    let (registry, all) =
        try_every(builder(&[]).file(file("PATH=$PATH:/x\nT_TEXT=$HOME/x").path())).unwrap();
    assert_eq!((&*all.text.get(), registry.warnings().len()), ("$HOME/x", 1));
    assert_says(&registry.warnings()[0], &[":2", "not expanded"]);
}

#[rstest]
#[case("T_FLAG=1\n\nhunter2\n", "no `=`")]
#[case("T_FLAG=1\n\nT_TEXT='hunter2\n", "not closed")]
#[case("T_FLAG=1\n\nT_TEXT:always=hunter2\n", "force")]
#[case("T_FLAG=1\r\n\r\nT_THREADS=99\r\n", "too large")]
#[case("{\"T_FLAG\": true,\n\n\"T_THREADS\": 1.5}", "not a plain decimal")]
#[case("{\"T_FLAG\": true,\n\n\"T\": {\"A\": \"hunter2\"}}", "nested")]
fn a_bad_line_is_named_and_nothing_of_its_file_applies(#[case] content: &str, #[case] why: &str) {
    let (sound, bad) = (file("T_FLAG=0\nT_TINY=5"), file(content));
    let sources = builder(&[]).file(sound.path()).file(bad.path());
    let message = try_every(sources.clone()).unwrap_err().to_string();
    assert_says(&message, &[&format!("{}:3", bad.path().display()), why]);
    assert!(!message.contains("hunter2"));

    let (registry, all) = try_every(sources.lenient()).unwrap();
    assert_eq!((all.flag.get(), all.tiny.get(), registry.problems().len()), (false, 5, 1));
    assert_eq!((all.flag.origin().file(), all.flag.origin().line()), (Some(sound.path()), Some(1)));
}

#[rstest]
#[case("/dev/zero", "limit of 64 MiB")]
#[case("/", "directory")]
#[case("/no/such/file", "No such file")]
fn an_unreadable_file_fails_even_a_lenient_registry(#[case] path: &str, #[case] why: &str) {
    let error = builder(&[]).file(path).lenient().build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreadable);
    assert_says(error, &[path, why]);
}

#[test]
fn a_reload_applies_the_new_file_below_stronger_sources() {
    let settings = file("T_THREADS=2\nT_FLAG=1\nT_TINY=1\nT_SIGNED=1\nT_STARTUP=5");
    let (registry, all) = try_every(builder(&[("T_TINY", "9")]).file(settings.path())).unwrap();
    all.signed.set(7).unwrap();
    std::fs::write(
        settings.path(),
        "T_STARTUP=5\nT_THREADS=3\nT_TINY=2\nT_SIGNED=2\nT_LOW=20\nT_HIGH=20",
    )
    .unwrap();
    let (sender, changed) = std::sync::mpsc::channel();
    let watch = registry.watch(move |change| sender.send(change.spec().name().to_owned()).unwrap());
    registry.reload().unwrap();
    drop(watch);
    assert_eq!(changed.iter().collect::<Vec<_>>(), ["T_FLAG", "T_THREADS", "T_LOW", "T_HIGH"]);
    assert_eq!(
        (all.threads.get(), all.flag.is_default(), all.tiny.get(), all.signed.get()),
        (3, true, 9, 7)
    );
    all.signed.reset().unwrap();
    assert_eq!(all.signed.get(), 2);
}

#[rstest]
#[case("oops", ErrorKind::Syntax)]
#[case("T_TINY=999", ErrorKind::Unparsable)]
#[case("T_LOW=11", ErrorKind::Constraint)]
#[case("T_STARTUP=2", ErrorKind::Readonly)]
#[case("T_FLAG=1", ErrorKind::Frozen)]
fn a_refused_reload_changes_nothing(#[case] line: &str, #[case] kind: ErrorKind) {
    let settings = file("");
    let (registry, all) = try_every(builder(&[]).file(settings.path()).lenient()).unwrap();
    all.flag.freeze();
    let before = registry.snapshot();
    std::fs::write(settings.path(), format!("T_THREADS=2\n{line}")).unwrap();
    assert_eq!(registry.reload().unwrap_err().kind(), kind);
    assert_eq!(registry.snapshot(), before);
    assert_eq!(all.threads.get(), every(&[]).1.threads.get());
}

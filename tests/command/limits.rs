//! Input past a limit is refused by name, within 1 GiB of memory.

use rstest::rstest;

use crate::run::{Desk, Ran, desk};

fn capped(desk: &Desk, arguments: &str) -> Ran {
    desk.shell(&format!("ulimit -v 1048576; $CVAR {arguments}"))
}

#[rstest]
fn every_reader_refuses_what_is_no_file_of_its_kind(
    #[values("dump --config", "dump --catalog", "check", "diff good.json", "tune lint --tables")]
    command: &str,
    #[values(("/dev/zero", "limit of 64 MiB"), ("/usr", "directory"), ("cut.json", "cut short"), ("newer.json", "format 2"), ("deep.json", "deep.json"))]
    input: (&str, &str),
) {
    // `check` searches a folder, unless it is to be a settings file.
    let command = if (command, input.0) == ("check", "/usr") { "check --config" } else { command };
    let desk = desk(&[])
        .with_file("good.json", r#"{"format": 1, "cvars": []}"#)
        .with_file("cut.json", r#"{"format": 1, "cvars": [{"#);
    let desk = desk
        .with_file("newer.json", r#"{"format": 2, "cvars": []}"#)
        .with_file("deep.json", format!(r#"{{"a": {}"#, "[".repeat(100_000)));
    let ran = capped(&desk, &format!("{command} {}", input.0)).complains(&[input.0, input.1]);
    assert!(matches!(ran.status, Some(1 | 2)), "{ran:?}");
}

#[rstest]
#[case::settings("--config", "A=1\n".repeat(100_001), "limit of 100000")]
#[case::variables("--catalog", format!(r#"{{"format": 1, "cvars": [{}{{}}]}}"#, "{},".repeat(100_000)), "limit of 100000")]
#[case::items("--config", format!(r#"{{"A": [{}1]}}"#, "1,".repeat(6_000_001)), "limit of 6000000")]
#[case::value("--config", format!("MSCCLPP_HOSTID={}", "x".repeat(2 << 20)), "limit of 1048576")]
#[case::list("--config", format!("MSCCLPP_HCA_DEVICES={}", "x,".repeat(4097)), "limit of 4096")]
fn too_much_of_anything_is_refused_briefly(
    #[case] option: &str,
    #[case] content: String,
    #[case] why: &str,
) {
    let ran = capped(&desk(&[]).with_file("big", content), &format!("dump {option} big"))
        .complains(&["big", why]);
    assert!(matches!(ran.status, Some(1 | 2)) && ran.stderr.len() < 1000);
}

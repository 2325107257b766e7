//! What `check` predicts that a library does with a setting.

use crate::run::Desk;

/// The value that the library ends up with, or `None` if it aborts. `sources` are options that
/// carry the setting, if the environment does not.
pub fn predicted(desk: &Desk, sources: &str, name: &str) -> Option<String> {
    let report = desk.cvar(&format!("check --json {sources}"));
    let findings = [report.findings("error"), report.findings("warning")].concat();
    let Some(message) = findings.first().map(|finding| finding["message"].as_str().unwrap()) else {
        return Some(desk.cvar(&format!("get {name} {sources}")).exits(0).stdout.trim().into());
    };
    let read_as = message
        .split_once("reads it as ")
        .map(|(_, rest)| rest.split([' ', ';', ',']).next().unwrap().into());
    assert!(read_as.is_some() || message.contains("aborts"), "{message}");
    read_as
}

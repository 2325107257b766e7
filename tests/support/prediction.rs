//! What `check` predicts that a library does with a setting.

use serde_json::Value;

use crate::run::Desk;

/// The value that the library ends up with, or `None` if it aborts. `sources` are options that
/// carry the setting, if the environment does not.
pub fn predicted(desk: &Desk, sources: &str, name: &str) -> Option<String> {
    let report = desk.cvar(&format!("check --json {sources}"));
    let findings = [report.findings("error"), report.findings("warning")].concat();
    let Some(finding) = findings.first() else {
        return Some(desk.cvar(&format!("get {name} {sources}")).exits(0).stdout.trim().into());
    };
    let value = &finding["reads_as"];
    assert_eq!(finding["rule"] == "aborts", value.is_null(), "{finding}");
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(range) => Some(format!("{}:{}", range[0], range[1])),
        other => Some(other.to_string()),
    }
}

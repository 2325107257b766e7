//! Comparing what `cvar` says of a setting with what a library was seen to do.

// Each test binary uses a part of this.
#![allow(dead_code)]

use serde_json::{Value, json};

use crate::run::Desk;

/// What we say that the library does: `"aborts"`, `"ignored"`, or the value that it takes.
pub struct Prediction {
    pub result: Value,
    /// Whether a rule says that the value is not taken as meant.
    pub is_flagged: bool,
    pub is_error: bool,
    /// As `explain` prints it.
    pub row: Value,
}

/// `options` choose the release.
pub fn predict(desk: &Desk, name: &str, options: &str) -> Prediction {
    let report = desk.cvar(&format!("check --json {options}")).json();
    let rules = ["aborts", "ignored", "misread", "typo", "out-of-range"];
    let about_value = |finding: &&Value| {
        finding["name"].as_str().unwrap().eq_ignore_ascii_case(name)
            && rules.contains(&finding["rule"].as_str().unwrap())
    };
    let finding = report["findings"].as_array().unwrap().iter().find(about_value);
    let shown = desk.cvar(&format!("explain --json {name} {options}"));
    let row = if shown.status == Some(0) { shown.json() } else { json!({}) };
    let rule = finding.map(|finding| finding["rule"].as_str().unwrap());
    let result = match (rule, finding.map_or(&Value::Null, |finding| &finding["reads_as"])) {
        (Some("aborts"), _) => json!("aborts"),
        (Some("ignored" | "typo"), _) => json!("ignored"),
        (Some("out-of-range"), _) if row["source"]["kind"] == "default" => {
            json!(row["overridden"][0]["text"].as_str().unwrap().trim().trim_start_matches('+'))
        }
        (None, _) if row["source"]["kind"] == "default" => json!("ignored"),
        (_, Value::Null) => row["value"].clone(),
        (_, taken) => taken.clone(),
    };
    let is_error = finding.is_some_and(|finding| finding["severity"] == "error");
    let is_flagged = rule.is_some_and(|rule| rule != "out-of-range");
    Prediction { result, is_flagged, is_error, row }
}

/// A value without what only its notation adds: letter case, the order of a set, and whether a
/// switch is a number.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Bool(on) => u8::from(*on).to_string(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap().to_string(),
        Value::String(text) => {
            text.parse::<bool>().map_or(text.to_lowercase(), |on| plain(&on.into()))
        }
        Value::Array(items) => {
            let mut items: Vec<String> = items.iter().map(plain).collect();
            items.sort();
            items.join(",")
        }
        other => other.to_string(),
    }
}

impl Prediction {
    /// Whether it says what was `seen`. We keep a structured value as its text, so of one that the
    /// library took, only that can be compared.
    pub fn holds(&self, seen: &Value, is_structured: bool) -> bool {
        let is_refusal = |result: &Value| result == "aborts" || result == "ignored";
        let is_on = |value: &Value| value.as_i64().is_some_and(|number| number != 0);
        plain(&self.result) == plain(seen)
            || (self.result == true && is_on(seen))
            || (self.result == "ignored" && plain(seen) == plain(&self.row["default"]))
            || (is_structured && !self.is_flagged && !is_refusal(seen) && !is_refusal(&self.result))
    }
}

//! `cvar check`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cvarkit::check::{self, Finding, Severity, Summary};
use textwrap::core::display_width;

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report};
use crate::terminal::{self, ERROR, FAINT, NOTE, WARNING, inert, paint};

/// Names that the text lists for each reason of not being judged. `--json` has them all.
const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// Job scripts and settings files, which are read but never run. Without any, the environment
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Report nothing by this rule; `cvar rules` lists them. May be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
}

fn render(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note => NOTE,
    };
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!("{}:{line}: ", inert(file)),
        (Some(file), None) => format!("{}: ", inert(file)),
        (None, _) => String::new(),
    };
    let mut text = format!(
        "{place}{} {} {}\n",
        paint(style, format!("{}:", finding.severity)),
        inert(&finding.message),
        paint(FAINT, format!("[{}]", finding.rule))
    );
    if let Some((line, fault)) = finding.excerpt() {
        let width = |part: Option<&str>| display_width(&inert(part.unwrap_or_default()));
        let (indent, mark) = (
            " ".repeat(width(line.get(..fault.start))),
            "^".repeat(width(line.get(fault.clone())).max(1)),
        );
        text += &format!("    | {}\n    | {indent}{}\n", inert(line), paint(style, mark));
    }
    text.extend(finding.fix.iter().map(|fix| format!("    = fix: {}\n", inert(fix))));
    text
}

fn counted(count: usize, noun: impl std::fmt::Display) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn not_judged(summary: &Summary) -> String {
    let mut by_reason: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for setting in &summary.not_judged {
        by_reason.entry(setting.why).or_default().insert(&setting.name);
    }
    let line = |(why, names): (&str, BTreeSet<&str>)| {
        let more =
            names.len().checked_sub(MOST_NAMED + 1).map(|more| format!(" and {} more", more + 1));
        let names = Vec::from_iter(names.into_iter().take(MOST_NAMED)).join(", ");
        format!(
            "{} {}{}\n",
            paint(NOTE, format!("not judged ({why}):")),
            inert(&names),
            more.unwrap_or_default()
        )
    };
    by_reason.into_iter().map(line).collect()
}

fn as_text(check::Report { findings, summary, .. }: &check::Report) -> String {
    // Real scripts are full of these, and the list of what was not judged names them.
    let is_listed = |finding: &&Finding| {
        finding.rule == "unknown-name"
            && finding.severity == Severity::Note
            && finding.fix.is_none()
    };
    let shown: String = findings.iter().filter(|finding| !is_listed(finding)).map(render).collect();
    let count = |severity: Severity| {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| counted(count, severity))
    };
    let counts: Vec<String> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(count)
        .collect();
    let counts = if counts.is_empty() { "nothing found".into() } else { counts.join(", ") };
    let Summary { files, settings, judged, .. } = *summary;
    let (settings, files, others) =
        (counted(settings, "setting"), counted(files, "file"), settings - judged);
    format!(
        "{shown}{}{counts}\n{settings} in {files}: {judged} judged, {others} not judged\n",
        not_judged(summary)
    )
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let ignoring =
        |checker: check::Checker, rule: &String| checker.ignore(rule).map_err(Failure::unusable);
    let checker = arguments.ignore.iter().try_fold(options.checker()?, ignoring)?;
    terminal::warnings(&checker.catalog_warnings());
    let mut report =
        checker.check_sources(&options.config, arguments.files.is_empty(), &options.cfg)?;
    for file in &arguments.files {
        report.merge(checker.check_file(file)?);
    }
    let fatal = if arguments.strict { Severity::Warning } else { Severity::Error };
    let output = if options.json { Report::json(&report)? } else { as_text(&report).into() };
    Ok(output.bad_if(report.worst() >= Some(fatal)))
}

//! `cvar check`

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use cvarkit::__command::{Checker, Excerpt, Finding, Severity};
use cvarkit::{Registry, Spec};
use serde::Serialize;
use textwrap::core::display_width;

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report};
use crate::terminal::{self, ERROR, NOTE, WARNING, inert, paint};
use crate::{installed, mpich, sources};

#[derive(clap::Args)]
pub struct Arguments {
    /// Job scripts and settings files, which are read but never run. Without any, the environment
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    findings: &'a [Finding],
}

fn checker(options: &Options) -> Result<Checker<'static>, Failure> {
    if let Some(library) = &options.mpi {
        let installed = installed::load(library, false)?;
        // Without its table, bools and enums would look like ints. Some release's table is nearer.
        let any_release =
            mpich::releases().specs_of_any(|_| true).filter(|_| installed.lacks_table);
        let mut nearer: HashMap<String, Spec> =
            any_release.map(|spec| (spec.name().into(), spec)).collect();
        let reported = installed.snapshot.entries().iter().map(|entry| entry.spec());
        return Ok(Checker::for_specs(
            reported.map(|spec| nearer.remove(spec.name()).unwrap_or_else(|| spec.clone())),
            true,
        ));
    }
    if options.catalog.is_empty() {
        return Ok(Checker::for_built_ins(mpich::releases(), mpich::chosen(options)?));
    }
    let registry = Registry::new();
    sources::declare_catalogs(&registry, options)?;
    terminal::warnings(&registry.warnings());
    Ok(Checker::for_specs(registry.variables().map(|variable| variable.spec().clone()), false))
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
        "{place}{} {}\n",
        paint(style, format!("{}:", finding.severity)),
        inert(&finding.message)
    );
    if let Some(Excerpt { text: line, fault }) = &finding.excerpt {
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

fn report(findings: &[Finding]) -> String {
    let (foreign, own): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|finding| finding.is_foreign_name);
    let mut text: String = own.into_iter().map(render).collect();
    // Real scripts are full of these, so they get one line in all.
    let names: BTreeSet<&str> = foreign.iter().map(|finding| finding.name.as_str()).collect();
    if !names.is_empty() {
        let names = Vec::from_iter(names).join(", ");
        text += &format!(
            "{} not known, so not judged; they may be a vendor's or the build's: {}\n",
            paint(NOTE, "note:"),
            inert(&names)
        );
    }
    let counts =
        [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
            match findings.iter().filter(|finding| finding.severity == severity).count() {
                0 => None,
                1 => Some(format!("1 {severity}")),
                count => Some(format!("{count} {severity}s")),
            }
        });
    let summary = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    text + if summary.is_empty() { "nothing found" } else { &summary } + "\n"
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let checker = checker(options)?;
    let mut findings =
        checker.check_sources(arguments.files.is_empty(), &options.config, &options.cfg)?;
    for file in &arguments.files {
        findings.extend(checker.check_file(file)?);
    }
    let fatal = if arguments.strict { Severity::Warning } else { Severity::Error };
    let report = if options.json {
        Report::json(&Document { findings: &findings })?
    } else {
        report(&findings).into()
    };
    Ok(report.bad_if(findings.iter().any(|finding| finding.severity >= fatal)))
}

//! Reading job scripts without running them.
//!
//! tree-sitter's bash grammar parses the script as a whole. Where it cannot, as with csh, it parses
//! each line alone, so that one construct it does not know hides nothing else.

mod command;
mod lines;
mod tree;
mod word;

use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{ParseOptions, Parser, Tree};

use super::inputs::Steps;
use super::step::{Branch, Place};
use super::{Finding, Severity};
use crate::error::{ErrorKind, Problem};
use crate::limits;
use crate::source::text::TextFile;

struct Script<'a> {
    file: &'a TextFile,
    home: &'a str,
    /// The offset at which each line starts.
    line_starts: Vec<usize>,
    parser: Parser,
    deadline: Instant,
    /// The number of branching constructs so far.
    constructs: usize,
    /// Whether `set -a` exports every assignment.
    exports_all: bool,
    out: Steps,
}

pub fn read(file: &TextFile, home: Option<&str>) -> Result<Steps, Problem> {
    let mut script = Script {
        file,
        home: home.unwrap_or("/"),
        line_starts: std::iter::once(0)
            .chain(file.text.match_indices('\n').map(|(at, _)| at + 1))
            .collect(),
        parser: Parser::new(),
        deadline: Instant::now() + limits::SCRIPT_TIME,
        constructs: 0,
        exports_all: false,
        out: Steps::default(),
    };
    if file.text.len() > limits::SCRIPT_BYTES {
        return Err(script.refusal(format!(
            "is larger than the limit of {} MiB for a script",
            limits::SCRIPT_BYTES >> 20
        )));
    }
    script
        .parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .map_err(|e| script.refusal(e.to_string()))?;

    let first_line = file.text.lines().next().unwrap_or_default();
    let is_csh = first_line.starts_with("#!") && first_line.contains("csh");
    match script.parse(&file.text)? {
        tree if is_csh || tree.root_node().has_error() => script.read_by_line()?,
        tree => script.read_node(tree.root_node(), &file.text, &Branch::default(), 0)?,
    }

    let whole_file = Place { file: file.name.clone(), line: None };
    if file.had_carriage_returns {
        let message = "its lines end in CRLF. They were judged as if they did not, but a shell keeps \
                       the carriage return in each value; convert the file with dos2unix";
        script.out.findings.push(Finding::at(Severity::Warning, Some(&whole_file), message));
    }
    let has_no_break_space =
        |line: &&str| line.split(['#', '"', '\'']).next().unwrap_or_default().contains('\u{a0}');
    for line in file.text.lines().filter(has_no_break_space).take(limits::PROBLEMS_SHOWN) {
        let message = "a no-break space stands here, which a shell does not take for a blank; type a plain one";
        script.out.findings.push(Finding::at(
            Severity::Warning,
            Some(&script.place_of(line)),
            message,
        ));
    }
    if file.text.trim_start().starts_with('<') {
        let message = "this looks like XML, whose settings are not read; check the script that is made from it";
        script.out.findings.push(Finding::at(Severity::Note, Some(&whole_file), message));
    }
    Ok(script.out)
}

impl Script<'_> {
    fn refusal(&self, why: String) -> Problem {
        self.file.problem(None, ErrorKind::Unreadable, why)
    }

    fn too_deep(&self) -> Problem {
        self.refusal(format!("nests deeper than the limit of {} levels", limits::SCRIPT_DEPTH))
    }

    fn parse(&mut self, source: &str) -> Result<Tree, Problem> {
        let deadline = self.deadline;
        let mut in_time = |_: &_| {
            if Instant::now() < deadline {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut rest_from = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
        let tree = self
            .parser
            .parse_with_options(&mut rest_from, None, Some(options))
            .filter(|_| Instant::now() < deadline);
        tree.ok_or_else(|| {
            self.refusal(format!(
                "takes longer to parse than the limit of {} s",
                limits::SCRIPT_TIME.as_secs()
            ))
        })
    }

    /// The place of `part`, a slice of the file's text.
    fn place_of(&self, part: &str) -> Place {
        let offset = self.file.offset_of(part);
        Place {
            file: self.file.name.clone(),
            line: Some(self.line_starts.partition_point(|start| *start <= offset)),
        }
    }

    fn new_construct(&mut self) -> usize {
        self.constructs += 1;
        self.constructs
    }
}

//! Reading job scripts without running them.
//!
//! tree-sitter's bash grammar parses the script as a whole. Where it cannot, as with csh, it parses
//! each line alone, so that one construct it does not know hides nothing else.

mod command;
mod launchers;
mod lines;
mod schedulers;
mod tree;
mod word;

use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{ParseOptions, Parser, Tree};

use super::{Document, remark};
use crate::check::assignment::{Branch, Defect, DefectKind, Event, ExportList, Reach, RemarkKind};
use crate::error::{ErrorKind, Problem};
use crate::limits;

struct Script<'a> {
    document: &'a Document,
    home: &'a str,
    parser: Parser,
    deadline: Instant,
    is_csh: bool,
    /// The number of branching constructs so far.
    constructs: usize,
    /// Whether `set -a` exports every assignment.
    exports_all: bool,
    has_changed_folder: bool,
    /// The list of `#SBATCH --export`, which an `srun` without its own goes by.
    inherited_exports: Option<ExportList>,
    events: Vec<Event>,
}

pub fn read(document: &Document, home: Option<&str>) -> Result<Vec<Event>, Problem> {
    let text = &document.file.text;
    let interpreter = text.lines().next().filter(|line| line.starts_with("#!"));
    let looks_like_csh = || document.extension().ends_with("csh") || text.contains("setenv ");
    let mut script = Script {
        document,
        home: home.unwrap_or("/"),
        parser: Parser::new(),
        deadline: Instant::now() + limits::SCRIPT_TIME,
        is_csh: interpreter.map_or_else(looks_like_csh, |line| line.contains("csh")),
        constructs: 0,
        exports_all: false,
        has_changed_folder: false,
        inherited_exports: None,
        events: Vec::new(),
    };
    if text.len() > limits::SCRIPT_BYTES {
        let most = limits::SCRIPT_BYTES >> 20;
        return Err(
            script.unreadable(format!("is larger than the limit of {most} MiB for a script"))
        );
    }
    let language = tree_sitter_bash::LANGUAGE.into();
    script.parser.set_language(&language).map_err(|e| script.unreadable(e.to_string()))?;

    script.read_directives();
    match script.parse(text)? {
        tree if script.is_csh || tree.root_node().has_error() => script.read_by_line()?,
        tree => script.read_node(tree.root_node(), text, &Branch::default(), 0)?,
    }
    script.mind_invisible_characters();
    Ok(script.events)
}

impl Script<'_> {
    fn unreadable(&self, why: String) -> Problem {
        self.document.file.problem(None, ErrorKind::Unreadable, why)
    }

    fn too_deep(&self) -> Problem {
        self.unreadable(format!("nests deeper than the limit of {} levels", limits::SCRIPT_DEPTH))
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
            self.unreadable(format!(
                "takes longer to parse than the limit of {} s",
                limits::SCRIPT_TIME.as_secs()
            ))
        })
    }

    /// `part` is a slice of the file's text.
    fn remark(&mut self, kind: RemarkKind, part: &str, message: String) {
        self.events.push(remark(kind, self.document.span_of(part), message));
    }

    /// We read past what an editor hides, and a shell does not.
    fn mind_invisible_characters(&mut self) {
        let document = self.document;
        if document.bytes.contains(&b'\r') {
            let message = "its lines end in CRLF. They were judged as if they did not, but a shell \
                           keeps the carriage return in each value; convert the file with dos2unix";
            self.events.push(remark(RemarkKind::StrayCharacter, document.whole(), message));
        }
        let has_no_break_space = |line: &&str| {
            line.split(['#', '"', '\'']).next().unwrap_or_default().contains('\u{a0}')
        };
        for line in
            document.file.text.lines().filter(has_no_break_space).take(limits::PROBLEMS_SHOWN)
        {
            let message =
                "a no-break space stands here, which is no blank to a shell; type a plain one";
            self.remark(RemarkKind::StrayCharacter, line, message.into());
        }
        if !document.bytes.starts_with("\u{feff}".as_bytes()) {
            return;
        }
        // The mark becomes part of the first word, so the first command is not found.
        let first_command = document.line(1).split([';', '&', '|']).next().unwrap_or_default();
        for event in &mut self.events {
            if let Event::Assign(assignment) = event
                && let Some(span) = &assignment.span
                && assignment.reach == Reach::Shell
                && (span.line, span.column) <= (Some(1), Some(first_command.chars().count()))
            {
                let why = "a byte-order mark stands before the command; save the file without one";
                assignment.defect = Some(Defect { kind: DefectKind::SetsNothing, why: why.into() });
            }
        }
    }

    fn new_construct(&mut self) -> usize {
        self.constructs += 1;
        self.constructs
    }
}

//! Making the fixes that are certain.
//!
//! An edit replaces one name or value where it stands. It is kept only if the file, read again, has
//! the same assignments as before but for the one that was meant to change, and no new clash. So no
//! knowledge of a language's quoting is needed here, and a wrong guess cannot harm a file.

use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::check::assignment::{Assignment, Event, Quoting, Text};
use crate::check::finding::Change;
use crate::check::readers::{self, Context, Document, Role};
use crate::check::{Checker, Finding};
use crate::{Error, limits};

/// One fix can bring out another: a name, then its successor, then its value, then its quotes.
const MOST_ROUNDS: usize = 6;
/// Bytes between a name and its value.
const LONGEST_JOINT: usize = 512;
/// A new name must not collide with a setting that the file has already.
const CLASHES: [&str; 4] = ["set-twice", "shadowed", "switched-off", "conflict"];
/// Words that may stand on a line that is shown whole.
#[rustfmt::skip]
const HARMLESS: [&str; 12] = [
    "export", "setenv", "declare", "ENV", "name", "value", "os", "environ", "setdefault", "putenv",
    "x", "e",
];

pub struct Mended {
    pub file: Arc<str>,
    pub fixes: usize,
    /// Each changed line's number, old text and new text. Of a line that holds more than one
    /// assignment, they have only that, between `...`.
    pub lines: Vec<(usize, String, String)>,
    bytes: Vec<u8>,
}

#[derive(Clone)]
struct Edit {
    /// Which of the file's assignments it changes.
    at: usize,
    range: Range<usize>,
    new: String,
    name: String,
    text: Text,
}

/// One version of a file, as read and judged alone.
struct Version {
    document: Document,
    assignments: Vec<Assignment>,
    findings: Vec<Finding>,
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// The first place near `from` at which `part` stands, and does not run on into a word.
fn find(text: &str, from: usize, part: &str) -> Option<Range<usize>> {
    let near = text.get(from..text.floor_char_boundary(from + LONGEST_JOINT + part.len()))?;
    let ranges = near.match_indices(part).map(|(at, _)| from + at..from + at + part.len());
    ranges.into_iter().find(|range| {
        (range.start == from || !text[..range.start].ends_with(is_in_word))
            && !text[range.end..].starts_with(is_in_word)
    })
}

impl Version {
    fn of(checker: &Checker, document: Document, role: Role) -> Result<Self, Error> {
        let mut context = Context::new(&checker.known, role, None);
        let events = readers::read(&document, &mut context).transpose()?.unwrap_or_default();
        let findings = checker.report(&events, std::slice::from_ref(&document)).findings;
        let assignment = |event| if let Event::Assign(one) = event { Some(*one) } else { None };
        Ok(Self {
            document,
            assignments: events.into_iter().filter_map(assignment).collect(),
            findings,
        })
    }

    fn clashes(&self) -> usize {
        self.findings.iter().filter(|finding| CLASHES.contains(&finding.rule)).count()
    }

    /// How often each word stands outside comment lines.
    fn word_counts(&self) -> HashMap<&str, usize> {
        let mut counts = HashMap::default();
        let is_code =
            |line: &&str| !line.trim_start().starts_with('#') || line.starts_with("#SBATCH");
        let lines = self.document.file.text.lines().filter(is_code);
        let code = lines.map(|line| line.split(" # ").next().unwrap_or(line));
        code.flat_map(words).for_each(|word| *counts.entry(word).or_default() += 1);
        counts
    }

    /// At most one for each assignment, in the order of the text.
    fn edits(&self) -> Vec<Edit> {
        let place = |(at, one): (usize, &Assignment)| {
            Some(((one.span.as_ref()?.offset?, one.name.clone()), at))
        };
        let mut by_place: HashMap<_, _> =
            self.assignments.iter().enumerate().filter_map(place).collect();
        // Renaming would cut the tie to a `$NAME` or `-x NAME` elsewhere in the file.
        let mut other_uses = self.word_counts();
        for one in &self.assignments {
            other_uses.entry(&one.name).and_modify(|count| *count = count.saturating_sub(1));
        }
        let edit = |finding: &Finding| {
            let (change, offset) = (finding.change.as_ref()?, finding.offset?);
            let is_tied = other_uses.get(finding.name.as_str()).is_some_and(|count| *count > 0);
            let change =
                Some(change).filter(|change| !(is_tied && matches!(change, Change::Name(_))))?;
            self.edit(by_place.remove(&(offset, finding.name.clone()))?, offset, change)
        };
        let mut edits: Vec<Edit> = self.findings.iter().filter_map(edit).collect();
        edits.sort_by_key(|edit| edit.range.start);
        edits.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        edits
    }

    fn edit(&self, at: usize, offset: usize, change: &Change) -> Option<Edit> {
        let (text, one) = (&self.document.file.text, &self.assignments[at]);
        // A prefix such as `APPTAINERENV_` may stand right before it.
        let prefix = one.syntax.before.rsplit(|c| !is_in_word(c)).next().unwrap_or_default();
        let typed_name = find(text, offset + prefix.len(), one.syntax.name(&one.name))?;
        let new_value = match change {
            Change::Name(name) => {
                let (new, text) = (one.syntax.name(name).into(), one.text.clone());
                return Some(Edit { at, range: typed_name, new, name: name.clone(), text });
            }
            Change::Value(new) => new,
            Change::Quote => one.text.as_str()?,
        };
        let old = one.text.as_str().filter(|old| !old.is_empty())?;
        let range = find(text, one.value_offset.unwrap_or(typed_name.end), old)?;
        let is_bare = one.value_offset == Some(range.start);
        let new = match is_bare
            && one.syntax.quoting == Quoting::Json
            && readers::needs_quotes(new_value)
        {
            true => format!("\"{new_value}\""),
            false => new_value.into(),
        };
        let plain = Text::plain(new_value);
        let text = if matches!(one.text, Text::Fallback(_)) { plain.as_fallback() } else { plain };
        Some(Edit { at, range, new, name: one.name.clone(), text })
    }

    /// The text lacks the file's carriage returns, byte-order mark and garbled bytes, but its other
    /// ASCII characters are the file's, one for one.
    fn bytes_with(&self, edits: &[Edit]) -> Option<Vec<u8>> {
        fn plain(bytes: &[u8]) -> impl Iterator<Item = usize> {
            (0..bytes.len()).filter(|at| bytes[*at].is_ascii() && !b"\r\n".contains(&bytes[*at]))
        }
        let (text, bytes) = (self.document.file.text.as_bytes(), &self.document.bytes);
        let mut pairs = plain(text).zip(plain(bytes));
        let (mut edited, mut done) = (Vec::new(), 0);
        for edit in edits {
            let (_, start) = pairs.find(|(in_text, _)| *in_text == edit.range.start)?;
            let old = &text[edit.range.clone()];
            bytes[start..].starts_with(old).then_some(())?;
            edited.extend(bytes.get(done..start)?.iter().chain(edit.new.as_bytes()));
            done = start + old.len();
        }
        edited.extend(&bytes[done..]);
        Some(edited)
    }

    /// The version with these edits, if they do what they are meant to and nothing else.
    fn with(&self, checker: &Checker, role: Role, edits: &[Edit]) -> Option<Self> {
        let document = Document::new(self.document.file.name.clone(), self.bytes_with(edits)?);
        let edited = Self::of(checker, document.ok()?, role).ok()?;
        let mut expected: Vec<_> =
            self.assignments.iter().map(|one| (&one.name, &one.text)).collect();
        edits.iter().for_each(|edit| expected[edit.at] = (&edit.name, &edit.text));
        let is_as_expected =
            edited.assignments.iter().map(|one| (&one.name, &one.text)).eq(expected);
        (is_as_expected && edited.clashes() <= self.clashes()).then_some(edited)
    }
}

/// The file with its certain fixes, if it has any.
pub fn mend(checker: &Checker, document: &Document, role: Role) -> Result<Option<Mended>, Error> {
    let (file, mut verified_bytes) = (document.file.name.clone(), 0);
    let mut version =
        Version::of(checker, Document::new(file.clone(), document.bytes.clone())?, role)?;
    // By the assignment's number: the line of each edit, with the assignment before and after.
    let mut changes: Vec<(usize, usize, String, String)> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        // Halving finds the few edits that fail among many that do not.
        let (mut kept, mut untried, mut next) = (Vec::new(), vec![version.edits()], None);
        while let Some(edits) = untried
            .pop()
            .filter(|edits| !edits.is_empty() && verified_bytes < limits::VERIFIED_BYTES)
        {
            verified_bytes += document.bytes.len();
            let all: Vec<Edit> = kept.iter().chain(&edits).cloned().collect();
            match version.with(checker, role, &all) {
                Some(edited) => (kept, next) = (all, Some(edited)),
                None if edits.len() == 1 => {}
                None => untried.extend(edits.chunks(edits.len().div_ceil(2)).rev().map(Vec::from)),
            }
        }
        let Some(next) = next else { break };
        for Edit { at, range, .. } in kept {
            let line = version.document.span_at(range.start).line.unwrap_or(1);
            let [old, new] = [&version, &next].map(|version| {
                let one = &version.assignments[at];
                let is_secret = checker
                    .known
                    .specs_called(&next.assignments[at].name)
                    .any(|spec| spec.is_secret());
                let text = one.text.as_str().filter(|_| !is_secret && !one.swallows_another());
                one.syntax.line(&one.name, text)
            });
            changes.push((line, at, old, new));
        }
        version = next;
    }
    changes.sort_by_key(|(line, at, ..)| (*line, *at));
    let shown = |changes: &[(usize, usize, String, String)]| {
        let ((line, _, old, _), (.., new)) = (&changes[0], &changes[changes.len() - 1]);
        let allowed: HashSet<&str> = words(old).chain(HARMLESS).collect();
        match words(document.line(*line)).all(|word| allowed.contains(word)) {
            true => (*line, document.line(*line).into(), version.document.line(*line).into()),
            false => (*line, format!("... {old} ..."), format!("... {new} ...")),
        }
    };
    let lines: Vec<_> = changes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(shown).collect();
    let fixes = changes.iter().map(|(_, at, ..)| at).collect::<HashSet<_>>().len();
    Ok((fixes > 0).then_some(Mended { file, fixes, lines, bytes: version.document.bytes }))
}

impl Mended {
    /// Replaces the file in one step, so that nobody sees half of it. A link stays a link.
    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        let path = path.canonicalize()?;
        let old = path.metadata()?;
        if !old.is_file() {
            return Err(io::Error::other("it is no plain file"));
        }
        let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        new.write_all(&self.bytes)?;
        // Only root may give a file away, but a member of its group may keep that.
        let chown = |owner| std::os::unix::fs::fchown(new.as_file(), owner, Some(old.gid()));
        let _ = chown(Some(old.uid())).or_else(|_| chown(None));
        new.as_file().set_permissions(old.permissions())?;
        new.as_file().sync_all()?;
        new.persist(&path)?;
        Ok(())
    }
}

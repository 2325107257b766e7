//! Readers: each turns one kind of file into [events](Event), and says what it cannot follow.

mod env_listing;
mod library_file;
mod settings;
mod shell;

use std::path::Path;
use std::sync::Arc;

pub use library_file::in_effect;
#[cfg(feature = "cli")]
pub use settings::assignment_of;
pub use settings::{environment, sources};

use super::assignment::{Event, Remark, RemarkKind, Span};
use crate::error::{Error, Problem};
use crate::source::text::TextFile;

/// Gives `None` for a file that is not of its kind. The second argument is what `~` stands for.
type Reader = fn(&Document, Option<&str>) -> Option<Result<Vec<Event>, Error>>;

/// In the order in which they are asked. What none of them takes is a shell script.
const READERS: [Reader; 4] = [library_file::read, env_listing::read, settings::read, unsupported];

pub fn read(document: &Document, home: Option<&str>) -> Result<Vec<Event>, Error> {
    let read = READERS.iter().find_map(|reader| reader(document, home));
    read.unwrap_or_else(|| Ok(shell::read(document, home)?))
}

/// Kinds of file that hold settings, and that would give nonsense as a script.
fn unsupported(document: &Document, _: Option<&str>) -> Option<Result<Vec<Event>, Error>> {
    let kind = match document.extension().as_str() {
        _ if document.file.text.trim_start().starts_with('<') => "XML",
        "yaml" | "yml" => "YAML",
        "py" => "Python",
        _ if document.file_name().starts_with("Dockerfile") => "a Dockerfile",
        _ => return None,
    };
    let message = format!("this looks like {kind}, whose settings are not read");
    Some(Ok(vec![remark(RemarkKind::NotRead, document.whole(), message)]))
}

fn remark(kind: RemarkKind, span: Span, message: impl Into<String>) -> Event {
    Event::Remark(Remark { kind, span: Some(span), message: message.into() })
}

/// A file to be checked.
pub struct Document {
    pub file: TextFile,
    /// As it was saved, for what depends on its line endings or a byte-order mark.
    pub bytes: Vec<u8>,
    /// The offset at which each line of the text starts.
    line_starts: Vec<usize>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (name, bytes) = TextFile::read_bytes(Path::new(""), path)?;
        Self::new(name, bytes)
    }

    pub fn new(name: Arc<str>, bytes: Vec<u8>) -> Result<Self, Problem> {
        let file = TextFile::within_limits(name, &bytes)?;
        let later_starts = file.text.match_indices('\n').map(|(at, _)| at + 1);
        Ok(Self { line_starts: std::iter::once(0).chain(later_starts).collect(), file, bytes })
    }

    fn file_name(&self) -> &str {
        self.file.name.rsplit('/').next().unwrap_or_default()
    }

    fn extension(&self) -> String {
        self.file_name()
            .rsplit_once('.')
            .map(|(_, end)| end.to_ascii_lowercase())
            .unwrap_or_default()
    }

    pub fn whole(&self) -> Span {
        Span { file: self.file.name.clone(), line: None, column: None }
    }

    /// The text of a line, counted from 1.
    fn line(&self, line: usize) -> &str {
        let start =
            self.line_starts.get(line.wrapping_sub(1)).unwrap_or(&self.file.text.len()).to_owned();
        self.file.text[start..].lines().next().unwrap_or(&self.file.text[start..])
    }

    /// Where `part`, a slice of the text, starts.
    pub fn span_of(&self, part: &str) -> Span {
        // Counting along a huge line for each of its settings would take quadratic time.
        const LONGEST_LINE: usize = 1 << 16;
        let offset = self.file.offset_of(part);
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = self.file.text.get(self.line_starts[line - 1]..offset);
        let column =
            before.filter(|text| text.len() < LONGEST_LINE).map(|text| text.chars().count() + 1);
        Span { line: Some(line), column, ..self.whole() }
    }

    /// Where `name` first stands in a line.
    fn span_in_line(&self, line: usize, name: &str) -> Span {
        let text = self.line(line);
        self.span_of(&text[text.find(name).unwrap_or(0)..])
    }
}

//! A file's text, and places in it.

use std::path::Path;
use std::sync::Arc;

use crate::check::assignment::Span;
use crate::error::Problem;
use crate::source::text::TextFile;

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

    pub fn file_name(&self) -> &str {
        self.file.name.rsplit('/').next().unwrap_or_default()
    }

    pub fn extension(&self) -> String {
        self.file_name()
            .rsplit_once('.')
            .map(|(_, end)| end.to_ascii_lowercase())
            .unwrap_or_default()
    }

    pub fn whole(&self) -> Span {
        Span { file: self.file.name.clone(), line: None, column: None }
    }

    /// The text of a line, counted from 1.
    pub fn line(&self, line: usize) -> &str {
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
    pub fn span_in_line(&self, line: usize, name: &str) -> Span {
        let text = self.line(line);
        self.span_of(&text[text.find(name).unwrap_or(0)..])
    }
}

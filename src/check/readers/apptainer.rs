//! Apptainer's and Singularity's definition files, some of whose sections are scripts.

use super::embedded::SCRIPT;
use super::{Context, Document, Read};

#[rustfmt::skip]
const SCRIPTS: [&str; 11] = [
    "environment", "runscript", "startscript", "post", "setup", "test", "appenv", "apprun",
    "appstart", "appinstall", "apptest",
];

fn is_definition(document: &Document) -> bool {
    let mut lines = document.file.text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let has_section = || document.file.text.lines().any(|line| section(line) == "environment");
    first.get(.."bootstrap:".len()).is_some_and(|key| key.eq_ignore_ascii_case("bootstrap:"))
        || (document.extension() == "def" && has_section())
}

/// The name of the section that starts with this line, if one does.
fn section(line: &str) -> String {
    let name = line.trim_start().strip_prefix('%').and_then(|rest| rest.split_whitespace().next());
    name.unwrap_or_default().to_ascii_lowercase()
}

pub fn read(document: &Document, context: &mut Context<'_>) -> Read {
    let (text, file) = (&document.file.text, &document.file);
    is_definition(document).then(|| {
        context.check_limits(document)?;
        let mut headings = text.lines().filter(|line| !section(line).is_empty()).peekable();
        let mut events = Vec::new();
        while let Some(heading) = headings.next() {
            let end = headings.peek().map_or(text.len(), |next| file.offset_of(next));
            let body = &text[file.offset_of(heading) + heading.len()..end];
            if SCRIPTS.contains(&section(heading).as_str()) {
                events.extend(context.read_embedded(document, body, SCRIPT, body)?);
            }
        }
        Ok(events)
    })
}

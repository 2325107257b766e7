//! Readers: each turns one kind of file into [events](Event), and says what it cannot follow.

mod document;
mod env_listing;
mod library_file;
mod settings;
mod shell;
mod template;

pub use document::Document;
pub use library_file::in_effect;
#[cfg(feature = "cli")]
pub use settings::assignment_of;
pub use settings::{environment, sources};

use super::assignment::{Event, Remark, RemarkKind, Span};
use crate::Error;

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

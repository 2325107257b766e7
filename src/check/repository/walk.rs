//! Finding the files of a folder, and leaving out those that cannot be a job's.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::limits;

/// Endings of documents, logs and source code. They quote settings, and make none that we read.
#[rustfmt::skip]
const OTHER_KINDS: [&str; 44] = [
    "md", "mdx", "rst", "txt", "adoc", "org", "tex", "html", "htm", "xml", "svg", "ipynb", "log",
    "out", "err", "csv", "tsv", "jsonl", "lock", "patch", "diff", "c", "h", "cc", "cpp", "cxx",
    "hpp", "cu", "cuh", "f", "f90", "rs", "go", "java", "js", "ts", "css", "pl", "rb", "lua",
    "tcl", "cmake", "mk", "am",
];
const OTHER_NAMES: [&str; 5] = ["readme", "makefile", "gnumakefile", "changelog", "notes"];

pub const OTHER_KIND: &str = "of other kinds";

/// The files below `folder` in order, and what could not be listed. Links are not followed, and
/// neither are pipes or devices opened.
pub fn files_below(folder: &Path) -> (Vec<PathBuf>, Vec<String>) {
    let mut walk = WalkBuilder::new(folder);
    // Workflows and `.env` files are hidden, and an unpacked archive has no `.git`.
    walk.hidden(false).require_git(false);
    walk.filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".git" | ".hg" | ".svn")));
    let (sender, entries) = mpsc::channel::<Result<DirEntry, ignore::Error>>();
    walk.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| sender.send(entry).map_or(WalkState::Quit, |()| WalkState::Continue))
    });
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for entry in entries.try_iter() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                files.push(entry.into_path());
            }
            Err(error) if error.is_io() => errors.push(error.to_string()),
            _ => {}
        }
    }
    files.sort();
    errors.sort();
    (files, errors)
}

/// The content of a file that was found, or why it is skipped.
pub fn content(path: &Path) -> io::Result<Result<Vec<u8>, &'static str>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let (stem, ending) = (name.split('.').next(), name.rsplit_once('.').map(|(_, end)| end));
    let is_script = ending.is_some_and(|end| end.ends_with("sh"));
    if ending.is_some_and(|end| OTHER_KINDS.contains(&end))
        || (stem.is_some_and(|stem| OTHER_NAMES.contains(&stem)) && !is_script)
    {
        return Ok(Err(OTHER_KIND));
    }
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(8 << 10).read_to_end(&mut bytes)?;
    let is_binary = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.contains('\0');
    if is_binary(&bytes) {
        return Ok(Err("binary"));
    }
    if file.metadata()?.len() > limits::SCRIPT_BYTES as u64 {
        return Ok(Err("too large"));
    }
    file.take(limits::SCRIPT_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(if is_binary(&bytes) { Err("binary") } else { Ok(bytes) })
}

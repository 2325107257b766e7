//! `KEY=VALUE` files, as in `mpich.conf` and `.env`.
//!
//! The dotenv crates expand `$NAME` from the process environment, know no `:force` and give no
//! line numbers, so this reader is our own. A bad line is never quoted: it may hold a token.

use super::text::TextFile;
use super::{Caveat, Setting, too_many_rows};
use crate::error::{Error, ErrorKind, Problem};
use crate::limits;
use crate::origin::Origin;
use crate::value::Input;

pub fn parse(file: &TextFile) -> Result<Vec<Setting>, Error> {
    let (settings, problems) = parse_all_lines(file)?;
    Error::check(problems).map(|()| settings)
}

/// The settings on the sound lines, and what is wrong with the others.
pub fn parse_all_lines(file: &TextFile) -> Result<(Vec<Setting>, Vec<Problem>), Problem> {
    let (mut settings, mut problems) = (Vec::new(), Vec::new());
    for (line, number) in file.text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if settings.len() == limits::ROWS {
            return Err(too_many_rows(file));
        }
        match parse_line(file, line, number) {
            Ok(setting) => settings.push(setting),
            Err(why) => problems.push(file.problem(Some(number), ErrorKind::Syntax, why)),
        }
        if problems.len() == limits::PROBLEMS_SHOWN {
            break;
        }
    }
    Ok((settings, problems))
}

fn parse_line(file: &TextFile, line: &str, number: usize) -> Result<Setting, &'static str> {
    let line = match line.split_once(char::is_whitespace) {
        Some((word, rest))
            if word.eq_ignore_ascii_case("export") && !rest.trim_start().starts_with('=') =>
        {
            rest
        }
        _ => line,
    };
    let (key, value) = (line.split_once('='))
        .ok_or("the line has no `=`; write KEY=VALUE, or start it with # to make it a comment")?;
    let (name, force) = match key.split_once(':') {
        Some((name, flag)) if flag.trim().eq_ignore_ascii_case("force") => (name, true),
        Some(_) => {
            return Err(
                "only `force` may follow a `:` in the key; write KEY=VALUE or KEY:force=VALUE",
            );
        }
        None => (key, false),
    };
    let name = name.trim().trim_matches(['"', '\'']);
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if name.is_empty() || name.len() > limits::NAME_BYTES || !name.chars().all(in_name) {
        return Err(
            "what stands before `=` is not a name of letters, digits and `_-./`; write KEY=VALUE",
        );
    }
    let (text, caveat) = unquote(value)?;
    let input = if file.is_garbled(&text) { Input::NotUtf8(text) } else { Input::Text(text) };
    Ok(Setting {
        origin: Origin::in_file(&file.name, Some(number), Some(name), force),
        input,
        caveat,
    })
}

/// Takes the quotes and any trailing comment off a value.
fn unquote(value: &str) -> Result<(String, Option<Caveat>), &'static str> {
    let starts_expansion =
        |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "_{(".contains(c));
    let Some(quote) = value.trim_start().chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        let comment =
            value.match_indices('#').find(|(at, _)| value[..*at].ends_with(char::is_whitespace));
        let text = comment.map_or(value, |(at, _)| &value[..at]).trim();
        let caveat = text.split('$').skip(1).any(starts_expansion).then_some(Caveat::Unexpanded);
        return Ok((text.into(), caveat));
    };
    let (mut text, mut caveat) = (String::new(), None);
    let mut chars = value.trim_start()[1..].chars();
    loop {
        match chars.next().ok_or("the quote is not closed on this line")? {
            // The shell's way to put a single quote between single quotes.
            '\'' if quote == '\'' && chars.as_str().starts_with(r"\''") => {
                text.extend(chars.nth(2))
            }
            c if c == quote => break,
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\', '$', '`']) => {
                text.extend(chars.next())
            }
            c => {
                if c == '$' && quote == '"' && starts_expansion(chars.as_str()) {
                    caveat = Some(Caveat::Unexpanded);
                }
                text.push(c);
            }
        }
    }
    match chars.as_str().trim_start().chars().next() {
        None | Some('#') => Ok((text, caveat)),
        Some(_) => Err("text follows the closing quote; quote the whole value"),
    }
}

//! The settings in one simple command.

use super::Script;
use super::word::{UNKNOWN, Word};
use crate::check::inputs;
use crate::check::step::{Assignment, Branch, Form, Malformed, Step, Text};
use crate::source::cfg;
use crate::spec::is_env_name;
use crate::value::Input;

/// Commands that start no program of the user's, and whose arguments are no settings.
const QUIET: [&str; 24] = [
    "echo", "printf", "cat", "module", "ml", "source", ".", "cd", "mkdir", "rm", "cp", "ln", "set",
    "ulimit", "limit", "date", "true", ":", "test", "[", "grep", "sed", "sleep", "spack",
];

/// Options of mpiexec and its kin that set a variable for the ranks.
const ENV_OPTIONS: [&str; 5] = ["-genv", "-env", "--genv", "--env", "-x"];

fn is_assignment(word: &Word<'_>) -> bool {
    word.text.split_once('=').is_some_and(|(name, _)| is_env_name(name.trim_end_matches('+')))
}

impl<'a> Script<'a> {
    fn push(&mut self, word: &Word<'a>, mut assignment: Assignment, branch: &Branch) {
        // A quoted word may span lines.
        let start =
            word.source.find(&assignment.name).filter(|_| word.source.len() < 1 << 16).unwrap_or(0);
        assignment.place = Some(self.place_of(&word.source[start..]));
        assignment.branch = branch.clone();
        self.out.steps.push(Step::Assign(assignment));
    }

    /// Reads `NAME=VALUE`, which is all or part of `word`.
    pub(super) fn assign(&mut self, word: &Word<'a>, pair: &str, form: Form, branch: &Branch) {
        let Some((name, text)) = pair.split_once('=') else { return };
        let (name, text) = name
            .strip_suffix('+')
            .map_or_else(|| (name, word.value(text)), |name| (name, Text::Unknown));
        if is_env_name(name) {
            self.push(word, Assignment::new(name, text, form, None), branch);
        }
    }

    pub(super) fn read_command(&mut self, words: &[Word<'a>], branch: &Branch) {
        let (prefix, words) =
            words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        prefix.iter().for_each(|word| self.assign(word, &word.text, Form::Prefix, branch));
        let Some((program, arguments)) = words.split_first() else { return };
        let names =
            || arguments.iter().map(|word| word.text.clone()).filter(|name| is_env_name(name));
        match (program.text.rsplit('/').next().unwrap_or_default(), arguments) {
            (keyword @ ("export" | "declare" | "typeset" | "readonly" | "local"), _) => {
                let exports = keyword == "export"
                    || arguments
                        .iter()
                        .any(|word| word.text.starts_with('-') && word.text.contains('x'));
                for word in arguments {
                    self.assign(
                        word,
                        &word.text,
                        if exports { Form::Export } else { Form::Plain },
                        branch,
                    );
                    self.read_quoted_options(word, branch);
                }
                self.out.steps.extend(names().filter(|_| exports).map(Step::Export));
            }
            ("unset" | "unsetenv", _) => self
                .out
                .steps
                .extend(names().map(|name| Step::Unset { name, branch: branch.clone() })),
            ("setenv", [name, rest @ ..]) if is_env_name(&name.text) => {
                let text = rest.first().map_or(Text::Known(Input::Text(String::new())), |value| {
                    value.value(&value.text)
                });
                self.push(name, Assignment::new(&name.text, text, Form::Setenv, None), branch);
            }
            ("setenv", _) => {}
            ("set", [option, rest @ ..]) if option.text.starts_with('-') => {
                self.exports_all |=
                    option.text.contains('a') || rest.iter().any(|word| word.text == "allexport");
            }
            (program, _) if QUIET.contains(&program) && prefix.is_empty() => {}
            _ => {
                self.read_options(words, branch, true);
                self.out.steps.push(Step::Launch);
            }
        }
    }

    /// Finds settings among a command's words, wherever they stand: wrappers nest freely.
    pub(super) fn read_options(
        &mut self,
        words: &[Word<'a>],
        branch: &Branch,
        look_in_quotes: bool,
    ) {
        let mut words = words.iter().peekable();
        let mut is_for_cvar = false;
        while let Some(word) = words.next() {
            let (text, program) = (word.text.as_str(), word.text.rsplit('/').next());
            let option = ENV_OPTIONS.into_iter().find(|option| *option == text);
            is_for_cvar = (is_for_cvar || program == Some("cvar")) && text != "--";
            if let Some(option) = option {
                let Some(first) = words.next_if(|word| {
                    is_assignment(word) || (option != "-x" && is_env_name(&word.text))
                }) else {
                    continue;
                };
                match words.next_if(|_| !is_assignment(first)) {
                    Some(value) => self.push(
                        first,
                        Assignment::new(
                            &first.text,
                            value.value(&value.text),
                            Form::Option(option, ' '),
                            None,
                        ),
                        branch,
                    ),
                    None => self.assign(first, &first.text, Form::Option(option, '='), branch),
                }
            } else if program == Some("env") {
                while let Some(word) =
                    words.next_if(|word| is_assignment(word) || word.text.starts_with('-'))
                {
                    words.next_if(|_| word.text == "-u");
                    self.assign(word, &word.text, Form::Prefix, branch);
                }
            } else if let Some(pairs) = text.strip_prefix("--export=") {
                pairs.split(',').for_each(|pair| {
                    self.assign(word, pair, Form::Option("--export", '='), branch)
                });
            } else if is_for_cvar && (text == "--cfg" || text.starts_with("--cfg=")) {
                let word = words.next_if(|_| text == "--cfg").unwrap_or(word);
                self.read_own_cfg(word, branch);
            } else if let Some(argument) = text.strip_prefix("--cfg=") {
                self.read_simgrid_cfg(word, argument, branch);
            } else if look_in_quotes {
                self.read_quoted_options(word, branch);
            }
        }
    }

    /// Looks inside a word that holds a command line, such as `"smpirun --cfg=a:b"`.
    pub(super) fn read_quoted_options(&mut self, word: &Word<'a>, branch: &Branch) {
        let text = if is_assignment(word) {
            word.text.split_once('=').map_or("", |(_, value)| value)
        } else {
            &word.text
        };
        if text.contains("--cfg=") || text.contains("env ") {
            let inner = |piece: &str| word.part(piece.trim_matches(['"', '\'']));
            self.read_options(
                &text.split_whitespace().map(inner).collect::<Vec<_>>(),
                branch,
                false,
            );
        }
    }

    fn read_own_cfg(&mut self, word: &Word<'a>, branch: &Branch) {
        for setting in cfg::parse(word.text.trim_start_matches("--cfg=")).unwrap_or_default() {
            let text = word.value(&setting.input.shown());
            if !setting.name().contains(UNKNOWN) {
                self.push(
                    word,
                    Assignment { text, ..inputs::assignment(setting, Form::OwnCfg) },
                    branch,
                );
            }
        }
    }

    /// Other programs have a `--cfg` too, so only names with SimGrid's `/` count.
    fn read_simgrid_cfg(&mut self, word: &Word<'a>, argument: &str, branch: &Branch) {
        let mut pieces =
            argument.split(cfg::SEPARATORS).filter(|piece| !piece.is_empty()).peekable();
        while let Some(piece) = pieces.next() {
            let (name, text) = piece.split_once([':', '=']).unwrap_or((piece, ""));
            if !name.contains('/') || name.contains(UNKNOWN) {
                continue;
            }
            let is_stray =
                |next: &&str| !next.contains([':', '=', UNKNOWN]) && !next.starts_with('-');
            let why = match piece[name.len()..].chars().next() {
                Some(':') => pieces.next_if(is_stray).map(
                    |_| "SimGrid ends the value at the blank or comma, and aborts on the rest",
                ),
                _ => Some("SimGrid aborts unless a `:` stands between the name and the value"),
            };
            let malformed = why.map(|why| Malformed {
                why,
                as_typed: format!("--cfg={}", piece.replace(UNKNOWN, "...")),
            });
            self.push(
                word,
                Assignment {
                    malformed,
                    ..Assignment::new(name, word.value(text), Form::SimgridCfg, None)
                },
                branch,
            );
        }
    }
}

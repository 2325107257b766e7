//! Turning what is to be checked into steps.

use std::path::{Path, PathBuf};

use super::dialect::mpich;
use super::step::{Assignment, Form, Malformed, Place, Step, Text};
use super::{Finding, Severity, script};
use crate::error::{Error, ErrorKind, Problem};
use crate::source::text::TextFile;
use crate::source::{self, Setting, TextForm, key_value};

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// What is wrong with the input's syntax.
    pub findings: Vec<Finding>,
}

fn place_of(origin: &crate::Origin) -> Option<Place> {
    Some(Place { file: origin.file()?.to_string_lossy().into(), line: origin.line() })
}

pub fn assignment(setting: Setting, form: Form) -> Assignment {
    let text = match setting.text_form {
        Some(TextForm::Unexpanded) => Text::Unknown,
        // What it swallowed may be a secret, which a finding would quote.
        _ if setting.swallowed_names().next().is_some() => Text::Unknown,
        _ => Text::Known(setting.input.clone()),
    };
    Assignment {
        text_form: setting.text_form,
        ..Assignment::new(setting.name(), text, form, place_of(&setting.origin))
    }
}

impl Steps {
    fn add_syntax_errors(&mut self, problems: &[Problem]) {
        for problem in problems {
            let origin = problem.origin();
            let (message, prefix) =
                (problem.to_string(), origin.map(|origin| format!("{origin}: ")));
            let message = message.strip_prefix(&prefix.unwrap_or_default()).unwrap_or(&message);
            let finding = Finding::at(Severity::Error, origin.and_then(place_of).as_ref(), message);
            self.findings.push(Finding {
                name: origin.and_then(|origin| origin.name()).unwrap_or_default().into(),
                ..finding
            });
        }
    }

    fn add_settings_file(&mut self, file: &TextFile) -> Result<(), Error> {
        if file.is_json() {
            match source::parse_file(file) {
                Ok(settings) => self
                    .steps
                    .extend(settings.into_iter().map(|s| Step::Assign(assignment(s, Form::Json)))),
                Err(error) if error.kind() == ErrorKind::Syntax => {
                    self.add_syntax_errors(error.problems())
                }
                Err(error) => return Err(error),
            }
            return Ok(());
        }
        let (settings, problems) = key_value::parse_all_lines(file)?;
        self.add_syntax_errors(&problems);
        let is_mpich_conf = Path::new(&*file.name).ends_with("mpich.conf");
        let lines: Vec<&str> = if is_mpich_conf { file.text.lines().collect() } else { Vec::new() };
        for (setting, _) in settings {
            let line = setting.origin.line().and_then(|line| lines.get(line - 1));
            let malformed = line.and_then(|line| {
                Some(Malformed {
                    why: mpich::fault_in_conf_line(line)?,
                    as_typed: line.to_string(),
                })
            });
            let force = setting.origin.is_forced();
            self.steps.push(Step::Assign(Assignment {
                malformed,
                ..assignment(setting, Form::Line { force })
            }));
        }
        Ok(())
    }
}

/// A file of plain assignments reads alike either way, so only the rest needs telling apart.
fn is_settings_file(file: &TextFile) -> bool {
    let extension = file.name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let no_shell_takes = |line: &str| {
        let key = line.split_once('=').map_or("", |(key, _)| key.trim_start());
        !key.starts_with('#') && (key.ends_with([' ', '\t']) || key.contains([':', '/']))
    };
    match extension.as_deref() {
        _ if file.text.starts_with("#!") => false,
        Some("conf" | "config" | "cfg" | "env" | "ini" | "json" | "properties") => true,
        Some("sh" | "bash" | "csh" | "slurm" | "sbatch" | "pbs") => false,
        _ if file.is_json() => file.text.trim_start()[1..].trim_start().starts_with(['"', '}']),
        _ => file.text.lines().any(no_shell_takes) && key_value::parse(file).is_ok(),
    }
}

pub fn file(path: &Path, home: Option<&str>) -> Result<Steps, Error> {
    text(&TextFile::read(path)?, home)
}

pub fn text(file: &TextFile, home: Option<&str>) -> Result<Steps, Error> {
    if !is_settings_file(file) {
        return Ok(script::read(file, home)?);
    }
    let mut steps = Steps::default();
    steps.add_settings_file(file).map(|()| steps)
}

pub fn sources(with_environment: bool, config: &[PathBuf], cfg: &[String]) -> Result<Steps, Error> {
    let mut all = Steps::default();
    for path in config {
        all.add_settings_file(&TextFile::read(path)?)?;
    }
    let environment = source::environment(std::env::vars_os().filter(|_| with_environment));
    all.steps.extend(
        environment.into_iter().map(|setting| Step::Assign(assignment(setting, Form::Environment))),
    );
    for argument in cfg {
        match source::cfg::parse(argument) {
            Ok(settings) => all
                .steps
                .extend(settings.into_iter().map(|s| Step::Assign(assignment(s, Form::OwnCfg)))),
            Err(problem) => all.add_syntax_errors(&[problem]),
        }
    }
    Ok(all)
}

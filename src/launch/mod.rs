//! Passing settings on to a program, so that its libraries read them as meant.
//!
//! A setting goes on byte for byte if its library reads it as meant, or if we cannot tell.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::dialect::{Dialect, Reading};
use super::step::Form;
use crate::source::{Setting, TextForm, cfg};
use crate::spec::{Role, is_env_name};
use crate::value::Input;
use crate::{Cvar, Kind, Origin, OriginKind, Registry, Spec, Value, limits};

/// What to change about a program's start.
#[derive(Default)]
pub struct Launch {
    /// Environment names to set, or with `None` to unset.
    pub environment: BTreeMap<String, Option<String>>,
    /// SimGrid's `--cfg=` arguments.
    pub arguments: Vec<String>,
    pub warnings: Vec<String>,
}

struct Planner<'a> {
    registry: &'a Registry,
    /// Whether the variables are the original libraries' own.
    in_dialect: bool,
    is_printed: bool,
    /// The environment as it is.
    present: HashMap<&'a str, &'a Setting>,
    /// The other settings, by name in upper case and weakest first.
    given: HashMap<String, Vec<&'a Setting>>,
    launch: Launch,
}

/// One environment name of a variable.
struct Name {
    text: String,
    role: Role,
    /// Whether it has other readers, so that it is not ours to change.
    is_shared: bool,
}

const SECRET: &str = "it is a secret, which only `cvar run` passes on";

impl Launch {
    /// With `in_dialect`, the variables are the original libraries' own. A plan that `is_printed`
    /// holds no secret. The errors name each setting that cannot be passed on.
    pub fn plan(
        registry: &Registry,
        in_dialect: bool,
        is_printed: bool,
    ) -> Result<Self, Vec<String>> {
        let settings = registry.settings();
        let (mut present, mut given) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for setting in &settings {
            match setting.origin.kind() {
                OriginKind::Env => drop(present.insert(setting.name(), setting)),
                _ => given.entry(setting.name().to_ascii_uppercase()).or_default().push(setting),
            }
        }
        let launch = Self::default();
        let mut planner = Planner { registry, in_dialect, is_printed, present, given, launch };

        let mut errors = Vec::new();
        let mut refuse = |name: &str, origin: &Origin, why: String| {
            errors.push(format!("{name}: the value from {origin} cannot be passed on: {why}"));
        };
        let strongest: BTreeMap<&str, &Setting> =
            settings.iter().map(|setting| (setting.name(), setting)).collect();
        for setting in strongest.values().filter(|s| s.origin.kind() != OriginKind::Env) {
            planner
                .pass_along(setting)
                .unwrap_or_else(|why| refuse(setting.name(), &setting.origin, why));
        }
        for (variable, entry) in registry.variables().zip(registry.entries()) {
            let added = planner.add(&variable, entry.spec().is_secret());
            added.unwrap_or_else(|why| refuse(variable.name(), entry.origin(), why));
        }
        if errors.is_empty() { Ok(planner.launch) } else { Err(errors) }
    }

    fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        fits(name, text)?;
        self.environment.insert(name.into(), Some(text.into()));
        Ok(())
    }

    fn add_simgrid_argument(&mut self, name: &str, text: &str) -> Result<(), String> {
        if text.contains(cfg::SEPARATORS) {
            return Err("SimGrid's --cfg cannot carry a blank or a comma".into());
        }
        let option = format!("--cfg={name}");
        fits(&option, text).map(|()| self.arguments.push(format!("{option}:{text}")))
    }
}

fn fits(name: &str, text: &str) -> Result<(), String> {
    match name.len() + 1 + text.len() > limits::ENVIRONMENT_ENTRY_BYTES {
        true => Err("no program starts with a setting of over 128 KiB; name a file instead".into()),
        false => Ok(()),
    }
}

impl<'a> Planner<'a> {
    /// Passes on a file's setting under a name that is not ours alone: one that no variable has, or
    /// one such as `OMP_NUM_THREADS`.
    fn pass_along(&mut self, setting: &Setting) -> Result<(), String> {
        let (name, cells) = (setting.name(), self.registry.cells_called(setting.name()));
        let is_shared = |spec: &Spec| {
            !spec.secret
                && (spec.borrows(name) || spec.extras().extra_env.iter().any(|env| env == name))
        };
        if !cells.is_empty() && !cells.iter().any(|cell| is_shared(&cell.spec)) {
            return Ok(());
        }
        let text = match &setting.input {
            Input::Text(text) => text.clone(),
            Input::Items(items) => items.join(","),
            Input::Null => return Ok(()),
            Input::NotUtf8(_) => {
                self.warn(setting, "is not passed on, as it is not UTF-8");
                return Ok(());
            }
        };
        let is_secret =
            |(name, _)| self.registry.cells_called(name).iter().any(|cell| cell.spec.secret);
        if self.is_printed && setting.swallowed_names().any(is_secret) {
            return Err(SECRET.into());
        }
        if cells.is_empty() && setting.text_form == Some(TextForm::Unexpanded) {
            self.warn(setting, "is passed on with its `$` not expanded");
        }
        if is_env_name(name) {
            self.launch.set(name, &text)
        } else if self.in_dialect && name.contains('/') {
            self.launch.add_simgrid_argument(name, &text)
        } else {
            self.warn(setting, "is not passed on, as no shell can export this name");
            Ok(())
        }
    }

    fn warn(&mut self, setting: &Setting, what: &str) {
        self.launch.warnings.push(format!("{} {what}", setting.origin));
    }

    /// The variable's environment names, weakest first.
    fn names(&self, variable: &Cvar) -> Vec<Name> {
        let spec = variable.spec();
        let names = spec.spellings().into_iter().map(|spelling| (spelling.to_string(), spelling));
        let is_anothers = |name: &str| {
            self.registry.cell_of_own_name(name).is_some_and(|cell| cell.index != variable.index())
        };
        names
            .filter(|(text, spelling)| {
                is_env_name(text) && !(spelling.has_infix() && is_anothers(text))
            })
            .map(|(text, spelling)| Name {
                is_shared: !spec.namespace().is_empty()
                    && (spec.extras().extra_env.iter().any(|env| *env == text)
                        || (spec.borrows(&text) && text != spec.name())),
                role: spelling.role,
                text,
            })
            .collect()
    }

    /// Whether the library takes `value` from the environment as it is, by the name that won.
    fn is_read_as_meant(dialect: Dialect, variable: &Cvar, present: &[(&Name, &Setting)]) -> bool {
        let (spec, origin) = (variable.spec(), variable.origin());
        let (mut taken, mut has_read_winner) = (Reading::Ignores, variable.is_default());
        for (name, setting) in present.iter().filter(|(name, _)| !name.is_shared) {
            if dialect.reads_name(spec, &name.text, name.role, Form::Environment) {
                match dialect.read(spec, &setting.input.shown()) {
                    Reading::Aborts => return false,
                    Reading::Ignores => {}
                    reading => {
                        has_read_winner |= setting.origin == origin;
                        taken = reading;
                    }
                }
            }
        }
        has_read_winner && taken.amounts_to(spec, &variable.get())
    }

    /// The setting that gave the variable its value. Without one, any that is there, which is empty.
    fn winner(&self, variable: &Cvar) -> Option<&'a Setting> {
        let origin = variable.origin();
        let name = origin.name().unwrap_or(variable.name());
        if origin.kind() == OriginKind::Env {
            return self.present.get(name).copied();
        }
        let given = self.given.get(&name.to_ascii_uppercase())?.iter();
        given.copied().rfind(|setting| variable.is_default() || setting.origin == origin)
    }

    /// The text that gives the variable its value, or `None` if it has to be unset.
    fn text(&self, variable: &Cvar, dialect: Option<Dialect>) -> Result<Option<String>, String> {
        let (spec, value) = (variable.spec(), variable.get());
        let as_typed = self.winner(variable).and_then(|setting| {
            let text = setting.text()?;
            Some(spec.share_of(setting.name(), text).unwrap_or(text))
        });
        let Some(dialect) = dialect else {
            // A shell would have expanded a `~`, and the program may count on that.
            let as_typed =
                as_typed.filter(|text| spec.kind() != Kind::Path || !text.starts_with('~'));
            let spelled = || Some(spec.to_text(&value)).filter(|_| value != Value::Unset);
            return Ok(as_typed.map(Into::into).or_else(spelled));
        };
        let is_taken = |text: &&str| matches!(dialect.read(spec, text), taken @ Reading::Takes(_) if taken.amounts_to(spec, &value));
        let spelled = dialect.spell(spec, &value)?;
        Ok(as_typed.filter(is_taken).map(Into::into).or(spelled))
    }

    fn add(&mut self, variable: &Cvar, is_secret: bool) -> Result<(), String> {
        let (spec, origin, names) = (variable.spec(), variable.origin(), self.names(variable));
        let is_given = !matches!(origin.kind(), OriginKind::Default | OriginKind::Env);
        if self.is_printed && is_secret {
            return if is_given { Err(SECRET.into()) } else { Ok(()) };
        }
        let present: Vec<(&Name, &Setting)> =
            names.iter().filter_map(|name| Some((name, *self.present.get(&*name.text)?))).collect();
        let dialect = Dialect::of(spec).filter(|_| self.in_dialect);
        let is_right = !is_given
            && dialect.is_none_or(|dialect| Self::is_read_as_meant(dialect, variable, &present));
        for (name, setting) in present.iter().filter(|(name, _)| !name.is_shared) {
            // Even a shadowed or empty name can abort MPICH, or be misread.
            if !is_right && !spec.borrows(&name.text) {
                self.launch.environment.insert(name.text.clone(), None);
            } else if let Some(text) = setting.text().filter(|_| setting.origin == origin) {
                self.launch.set(&name.text, text)?;
            }
        }

        let is_own = |name: &&Name| name.text == spec.name();
        let last_usual = || names.iter().rfind(|name| name.role == Role::Env);
        let target = match dialect {
            Some(_) if is_right || variable.is_default() => return Ok(()),
            None if variable.is_default() => {
                // A file may set it empty on purpose, and only the program knows what that means.
                let is_empty = |setting: &Setting| setting.text() == Some("");
                if !present.is_empty() || !self.winner(variable).is_some_and(is_empty) {
                    return Ok(());
                }
                names.iter().find(is_own)
            }
            // A program that is not built on cvarkit may know the own name alone.
            None if is_right => match names.iter().find(is_own) {
                Some(own) if origin.name() != Some(&own.text) => Some(own),
                _ => return Ok(()),
            },
            _ => names.iter().find(is_own).or_else(last_usual),
        };
        match self.text(variable, dialect)? {
            Some(text) if dialect == Some(Dialect::Simgrid) => {
                self.launch.add_simgrid_argument(spec.name(), &text)
            }
            Some(text) => self.launch.set(&target.ok_or("it has no environment name")?.text, &text),
            None => {
                let is_fed = present.iter().any(|(name, _)| name.is_shared);
                let falls_back_to_it =
                    (variable.get() == *spec.default() && !is_fed) || spec.follows().is_some();
                falls_back_to_it
                    .then_some(())
                    .ok_or("the environment cannot say that it is unset".into())
            }
        }
    }
}

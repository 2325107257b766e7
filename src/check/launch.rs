//! Spelling settings so that the original libraries read them as meant.

use std::collections::BTreeMap;

use super::Typos;
use super::dialect::Dialect;
use crate::source::Setting;
use crate::spec::{Role, is_env_name};
use crate::value::Input;
use crate::{Cvar, OriginKind, Registry, Value};

/// What to change about a program's start.
#[derive(Default)]
pub struct Launch {
    /// Environment names to set, or with `None` to unset.
    pub environment: BTreeMap<String, Option<String>>,
    /// SimGrid's `--cfg=` arguments.
    pub arguments: Vec<String>,
}

impl Launch {
    /// With `in_dialect`, the variables are the original libraries' own. A plan that `is_printed`
    /// holds no secret. The errors name each variable that cannot be passed on.
    pub fn plan(
        registry: &Registry,
        in_dialect: bool,
        is_printed: bool,
    ) -> Result<Self, Vec<String>> {
        let settings = registry.settings();
        let in_environment =
            settings.iter().filter(|setting| setting.origin.kind() == OriginKind::Env);
        let present: BTreeMap<&str, &Input> =
            in_environment.map(|setting| (setting.name(), &setting.input)).collect();

        let mut launch = Self::default();
        launch.pass_along(registry, &settings, &present);
        let fault = |variable: Cvar| {
            let why = match variable.origin().kind() {
                OriginKind::Default | OriginKind::Env
                    if is_printed && variable.spec().is_secret() =>
                {
                    return None;
                }
                _ if is_printed && variable.spec().is_secret() => {
                    "it is a secret, which only `cvar run` passes on".into()
                }
                _ => launch
                    .add(&variable, Dialect::of(variable.spec()).filter(|_| in_dialect), &present)
                    .err()?,
            };
            Some(format!(
                "{}: the value from {} cannot be passed on: {why}",
                variable.name(),
                variable.origin()
            ))
        };
        let errors: Vec<String> = registry.variables().filter_map(fault).collect();
        if errors.is_empty() { Ok(launch) } else { Err(errors) }
    }

    /// Files may also hold a vendor's names, and names such as `OMP_NUM_THREADS` that have other
    /// readers. Those go through as they are.
    fn pass_along(
        &mut self,
        registry: &Registry,
        settings: &[Setting],
        present: &BTreeMap<&str, &Input>,
    ) {
        let typos = Typos::new(registry.specs());
        for setting in settings {
            let (name, cells) = (setting.name(), registry.cells_called(setting.name()));
            let is_vendors = cells.is_empty() && typos.is_in_a_namespace(name);
            let is_shared = cells.iter().any(|cell| {
                !cell.spec.secret && cell.spec.extras().extra_env.iter().any(|env| env == name)
            });
            match &setting.input {
                _ if setting.origin.kind() == OriginKind::Env => {
                    drop(self.environment.remove(name))
                }
                Input::Text(text)
                    if (is_vendors || is_shared)
                        && is_env_name(name)
                        && present.get(name) != Some(&&setting.input) =>
                {
                    self.environment.insert(name.into(), Some(text.clone()));
                }
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        variable: &Cvar,
        dialect: Option<Dialect>,
        present: &BTreeMap<&str, &Input>,
    ) -> Result<(), String> {
        let (spec, value) = (variable.spec(), variable.get());
        let is_shared = |name: &str| {
            !spec.namespace().is_empty() && spec.extras().extra_env.iter().any(|env| env == name)
        };
        let names: Vec<(String, Role)> =
            spec.spellings().iter().map(|name| (name.to_string(), name.role)).collect();
        // Even a shadowed or empty name can abort MPICH, or be misread.
        for (name, _) in names.iter().filter(|(name, _)| {
            present.contains_key(name.as_str()) && is_env_name(name) && !is_shared(name)
        }) {
            self.environment.insert(name.clone(), None);
        }
        if variable.is_default() {
            return Ok(());
        }

        let text = match dialect {
            Some(dialect) => dialect.spell(spec, &value)?,
            None => Some(spec.to_text(&value)).filter(|_| value != Value::Unset),
        };
        let Some(text) = text else {
            let is_fed = names
                .iter()
                .any(|(name, _)| is_shared(name) && present.contains_key(name.as_str()));
            let falls_back_to_it =
                (value == *spec.default() && !is_fed) || spec.follows().is_some();
            return if falls_back_to_it {
                Ok(())
            } else {
                Err("the environment cannot say that it is unset".into())
            };
        };
        if dialect == Some(Dialect::Simgrid) {
            self.arguments.push(format!("--cfg={}:{text}", spec.name()));
            return Ok(());
        }
        let usable = || names.iter().filter(|(_, role)| *role == Role::Env).map(|(name, _)| name);
        let name = usable()
            .find(|name| *name == spec.name())
            .or(usable().next_back())
            .ok_or("it has no environment name")?;

        self.environment.insert(name.clone(), Some(text));
        Ok(())
    }
}

//! From the settings that name a variable to its start-up value.

use std::mem::take;

use super::Registry;
use super::sources::{Claim, Layer, Sources};
use super::state::{Assigned, Startup, Warning};
use crate::error::{ErrorKind, Problem};
use crate::origin::Origin;
use crate::snapshot::Overridden;
use crate::source::{Caveat, Setting};
use crate::spec::{REDACTED, Role, Scope, Spec};
use crate::value::{Fault, Kind, Value};

/// Resolves variables one by one.
pub struct Resolver<'a> {
    sources: &'a Sources,
    home: Option<&'a str>,
    key: String,
    problems: Vec<Problem>,
    warnings: Vec<Warning>,
    /// The files that hold a bad setting.
    pub bad_files: Vec<usize>,
}

/// One variable's start-up value, and what is wrong with its settings.
#[derive(Default)]
pub struct Resolved {
    /// `None` if the declared default stands as it is.
    pub startup: Option<Box<Startup>>,
    pub pinned: bool,
    pub problems: Vec<Problem>,
    pub warnings: Vec<Warning>,
}

impl Resolved {
    /// Takes the outcome of a second try with fewer files, and keeps the problems of both.
    pub fn redo(&mut self, mut again: Self) {
        again.problems.retain(|problem| !self.problems.contains(problem));
        self.problems.append(&mut again.problems);
        *self = Self { problems: take(&mut self.problems), ..again };
    }
}

impl Spec {
    /// Reads a start-up setting as far as its syntax. `None` is "not set".
    pub(crate) fn parse_setting(&self, setting: &Setting) -> Result<Option<Value>, Fault> {
        if setting.caveat == Some(Caveat::Continued)
            && !matches!(self.kind(), Kind::List | Kind::Mask)
        {
            return Err(Fault::new("runs past a comma or blank, which ends a setting in --cfg"));
        }
        self.ty.parse_setting(&setting.input)
    }

    /// Judges the value that won at start-up.
    pub(crate) fn judge_winner(
        &self,
        value: Value,
        home: Option<&str>,
    ) -> Result<Value, (ErrorKind, Fault)> {
        if self.scope == Scope::Constant {
            return Err((
                ErrorKind::Constant,
                Fault::new("cannot apply, as the variable is constant"),
            ));
        }
        self.judge(value, home).map_err(|fault| (ErrorKind::IllegalValue, fault))
    }
}

impl<'a> Resolver<'a> {
    pub fn new(registry: &'a Registry, sources: &'a Sources) -> Self {
        Self {
            sources,
            home: registry.inner.home.as_deref(),
            key: String::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            bad_files: Vec::new(),
        }
    }

    fn refuse(&mut self, spec: &Spec, claim: &Claim<'_>, kind: ErrorKind, fault: Fault) {
        let Setting { origin, input, .. } = claim.setting;
        self.problems.push(Problem::refused(spec, kind, origin, &input.shown(), fault));
        self.bad_files.extend(claim.layer.file());
    }

    /// Gives `spec` the default that the program chose for it, if any.
    pub fn change_default(&mut self, spec: &mut Spec) -> Result<(), Problem> {
        let claims = self.sources.claims(spec, &mut self.key);
        let Some(claim) = claims.iter().rfind(|claim| matches!(claim.layer, Layer::Default(_)))
        else {
            return Ok(());
        };
        let Setting { origin, input, .. } = claim.setting;
        let refused = |kind, fault| Problem::refused(spec, kind, origin, &input.shown(), fault);
        if let Some(value) = spec
            .parse_setting(claim.setting)
            .map_err(|fault| refused(ErrorKind::Unparsable, fault))?
        {
            spec.default = spec
                .judge(value, self.home)
                .map_err(|fault| refused(ErrorKind::IllegalValue, fault))?;
        }
        Ok(())
    }

    /// A variable with any bad setting keeps its default.
    pub fn resolve(&mut self, spec: &Spec) -> Resolved {
        let claims = self.sources.claims(spec, &mut self.key);
        let resolved = if claims.is_empty() { None } else { self.choose(spec, &claims) };
        let (startup, pinned) = resolved.unwrap_or_else(|| (self.expanded_default(spec), false));
        let (problems, warnings) = (take(&mut self.problems), take(&mut self.warnings));
        Resolved { startup, pinned, problems, warnings }
    }

    fn choose(
        &mut self,
        spec: &Spec,
        claims: &[Claim<'_>],
    ) -> Option<(Option<Box<Startup>>, bool)> {
        let problems_before = self.problems.len();
        let (mut winner, mut losers) = (None, Vec::new());
        for claim in claims.iter().filter(|claim| !matches!(claim.layer, Layer::Default(_))) {
            self.warn_about(spec, claim);
            let is_spoiled =
                claim.layer.file().is_some_and(|file| self.sources.spoiled.contains(&file));
            match spec.parse_setting(claim.setting) {
                _ if is_spoiled => {}
                Ok(None) => {}
                Ok(Some(value)) => {
                    losers.extend(winner.replace((claim, value)).map(|(loser, _)| loser))
                }
                Err(fault) => self.refuse(spec, claim, ErrorKind::Unparsable, fault),
            }
        }
        let (claim, value) = winner?;
        let value = spec
            .judge_winner(value, self.home)
            .map_err(|(kind, f)| self.refuse(spec, claim, kind, f))
            .ok()?;
        let loser = |claim: &Claim<'_>| Overridden {
            origin: claim.setting.origin.clone(),
            text: if spec.secret { REDACTED.into() } else { claim.setting.input.shown() },
        };
        let winner = Assigned { value, origin: claim.setting.origin.clone() };
        let startup = Startup { winner, overridden: losers.into_iter().map(loser).collect() };
        let pinned = matches!(claim.layer, Layer::Pin(_));
        (self.problems.len() == problems_before).then(|| (Some(Box::new(startup)), pinned))
    }

    fn warn_about(&mut self, spec: &Spec, claim: &Claim<'_>) {
        let origin = &claim.setting.origin;
        if claim.role == Role::Old {
            self.warnings.push(Warning::old_name(spec, claim.setting.name(), Some(origin)));
        }
        if claim.setting.caveat == Some(Caveat::Unexpanded) {
            let what = format!(
                "the `$` in {origin} is not expanded; write the value out, or put it in single quotes"
            );
            let problem = Problem::of(spec, ErrorKind::Doubtful, what).from(origin);
            self.warnings.push(Warning { topic: origin.to_string(), problem });
        }
    }

    /// A default path with its `~` expanded if there is a home directory, or its file loaded.
    fn expanded_default(&mut self, spec: &Spec) -> Option<Box<Startup>> {
        let Value::Path(path) = &spec.default else { return None };
        let origin = Origin::default();
        match spec.ty.conform(spec.default.clone(), self.home.or(Some("~"))) {
            Ok(value) => Some(Box::new(Startup {
                winner: Assigned { value, origin },
                overridden: Vec::new(),
            })),
            Err(fault) => {
                let text = path.display().to_string();
                self.problems.push(Problem::refused(
                    spec,
                    ErrorKind::Declaration,
                    &origin,
                    &text,
                    fault,
                ));
                None
            }
        }
    }
}

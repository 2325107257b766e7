//! Judging one assignment alone: its name, and its value in each release that has that name.

use super::Release;
use super::case::{Case, Objection};
use super::checker::{Checker, Known, Name};
use super::dialect::Dialect;
use super::finding::Part;
use super::step::{Assignment, Form, Malformed, Text};
use super::{Excerpt, Finding, Severity};
use crate::spec::Role;
use crate::{Spec, Value};

/// Names that a library dropped without keeping them as aliases, and their successors.
const RETIRED: [(&str, &str); 1] = [("NPKIT_DUMP_DIR", "MSCCLPP_NPKIT_DUMP_DIR")];

/// An assignment that reaches a variable.
pub struct Effect<'a> {
    pub spec: &'a Spec,
    pub rank: usize,
    /// What the person meant, if that is known and legal.
    pub value: Option<Value>,
}

#[derive(Default)]
pub struct Verdict<'a> {
    pub findings: Vec<Finding>,
    pub objection: Option<Objection>,
    pub effects: Vec<Effect<'a>>,
    /// Whether other software owns the name, and we only borrow it, as with `OMP_NUM_THREADS`.
    pub is_borrowed: bool,
}

impl Checker<'_> {
    pub(super) fn judge<'a>(
        &'a self,
        assignment: &'a Assignment,
        may_suggest: bool,
    ) -> Verdict<'a> {
        let Assignment { name: typed, form, .. } = assignment;
        let is_spelled_so = |name: &&Name| {
            let only_cvarkit_reads =
                self.known[name.known].dialect.is_none() && matches!(form, Form::Line { .. });
            name.spelled == *typed
                || only_cvarkit_reads
                || matches!(form, Form::Json | Form::OwnCfg)
        };
        let names: Vec<&Name> = self.names_like(typed).iter().filter(is_spelled_so).collect();
        let (current, others): (Vec<&Name>, Vec<&Name>) =
            names.iter().partition(|name| self.applies(&self.known[name.known]));
        let Some(first) = current.first() else {
            let finding = if others.is_empty() {
                self.unknown(assignment, may_suggest)
            } else {
                Some(self.not_in_release(assignment, &others))
            };
            return Verdict { findings: finding.into_iter().collect(), ..Verdict::default() };
        };
        let known = &self.known[first.known];
        let is_borrowed = known.dialect.is_some() && !self.typos.is_in_a_namespace(typed);
        let mut verdict = Verdict {
            is_borrowed,
            findings: self.judge_name(assignment, first),
            ..Verdict::default()
        };

        let mut accepting = Vec::new();
        for name in &names {
            let known = &self.known[name.known];
            let case = self.case(assignment, name);
            let (value, objection) =
                assignment.text.input().map_or((None, None), |input| case.judge(input));
            if objection.is_none() {
                accepting.extend(&known.releases);
            }
            if self.applies(known) {
                // Of several definitions, the newest that has a value to offer explains the most.
                let offers_value =
                    |objection: &Objection| objection.finding.fix != case.fix(&Value::Unset);
                let is_better = |new: &Objection| {
                    offers_value(new) || !verdict.objection.as_ref().is_some_and(offers_value)
                };
                verdict.objection = objection.filter(is_better).or(verdict.objection.take());
                match verdict
                    .effects
                    .iter_mut()
                    .find(|effect| effect.spec.name() == known.spec.name())
                {
                    Some(effect) => effect.value = effect.value.take().or(value),
                    None => {
                        verdict.effects.push(Effect { spec: &known.spec, rank: name.rank, value })
                    }
                }
            }
        }
        self.weigh_releases(&mut verdict, assignment, &accepting);

        if assignment.text == Text::Unknown && !is_borrowed {
            let message = format!(
                "{typed}: its value is not known until the script runs, so it was not judged"
            );
            verdict.findings.push(Finding::about(Severity::Note, assignment, message));
        }
        if let Some(Objection { finding, .. }) = verdict.objection.as_mut().filter(|_| is_borrowed)
        {
            finding.severity = Severity::Warning;
        }
        verdict
    }

    fn case<'a>(&'a self, assignment: &'a Assignment, name: &Name) -> Case<'a> {
        let Known { spec, dialect, .. } = &self.known[name.known];
        let reader = dialect
            .filter(|dialect| dialect.reads_name(spec, &name.spelled, name.role, assignment.form));
        Case { assignment, spec, reader, home: self.home.as_deref() }
    }

    /// Says which releases take the assignment, where not all do.
    fn weigh_releases(
        &self,
        verdict: &mut Verdict<'_>,
        assignment: &Assignment,
        accepting: &[Release],
    ) {
        let Some(releases) = self.releases.filter(|_| !accepting.is_empty()) else { return };
        let which = releases.in_words(accepting);
        match (self.chosen, &mut verdict.objection) {
            (Some(chosen), Some(objection)) if !accepting.contains(&chosen) => {
                objection.finding.message +=
                    &format!("; it is legal in {which}, but not in {chosen}");
            }
            (Some(_), _) => verdict.objection = None,
            (None, _) => {
                verdict.objection = None;
                if releases.all.iter().any(|release| !accepting.contains(release)) {
                    let message = format!(
                        "{}: this setting works only in {which}; pass --mpich to judge by your release",
                        assignment.name
                    );
                    verdict.findings.push(Finding::about(Severity::Note, assignment, message));
                }
            }
        }
    }

    /// A finding whose fix is the same assignment under the name `better`.
    fn rename(
        &self,
        severity: Severity,
        assignment: &Assignment,
        better: &str,
        what: String,
    ) -> Finding {
        let is_secret =
            self.names_like(better).iter().any(|name| self.known[name.known].spec.is_secret());
        let text = assignment.text.as_str().filter(|_| !is_secret);
        let form = match assignment.form {
            Form::SimgridCfg | Form::OwnCfg | Form::Json | Form::Line { .. } => assignment.form,
            _ if better.starts_with("smpi/") => Form::SimgridCfg,
            form => form,
        };
        let finding = Finding::about(severity, assignment, format!("{}: {what}", assignment.name));
        finding.marking(assignment, Part::Name, text).fixed_by(Some(form.line(better, text)))
    }

    fn judge_name(&self, assignment: &Assignment, name: &Name) -> Vec<Finding> {
        let Known { spec, dialect, .. } = &self.known[name.known];
        let (form, own) = (assignment.form, spec.name());
        let mut findings = Vec::new();
        if let Some(Malformed { why, as_typed }) = &assignment.malformed {
            let finding =
                self.rename(Severity::Error, assignment, &assignment.name, why.to_string());
            let excerpt = Some(Excerpt { text: as_typed.clone(), fault: 0..as_typed.len() })
                .filter(|_| !spec.is_secret());
            findings.push(Finding { excerpt, ..finding });
        }
        let is_for_cvarkit = matches!(form, Form::Json | Form::OwnCfg)
            || (matches!(form, Form::Line { .. }) && name.role == Role::Own);
        if name.role == Role::Old {
            let dropped = if *dialect == Some(Dialect::Simgrid) {
                ", which SimGrid 3.32 no longer knows"
            } else {
                ""
            };
            findings.push(self.rename(
                Severity::Warning,
                assignment,
                own,
                format!("this is an old name of {own}{dropped}"),
            ));
        } else if let Some(dialect) =
            dialect.filter(|_| !is_for_cvarkit && self.case(assignment, name).reader.is_none())
        {
            let what =
                format!("only programs built on cvarkit read this name, and {dialect} does not");
            let finding = self.rename(Severity::Warning, assignment, own, what);
            let helps = own != assignment.name
                && form != Form::SimgridCfg
                && dialect.spell(spec, spec.default()).is_ok();
            findings.push(Finding { fix: finding.fix.clone().filter(|_| helps), ..finding });
        }
        findings
    }

    fn not_in_release(&self, assignment: &Assignment, names: &[&Name]) -> Finding {
        let having: Vec<Release> =
            names.iter().flat_map(|name| self.known[name.known].releases.clone()).collect();
        let which = self.releases.map(|releases| releases.in_words(&having)).unwrap_or_default();
        let message = format!(
            "{}: MPICH {} ignores this name; it is read by {which}",
            assignment.name,
            self.chosen.unwrap_or_default()
        );
        Finding::about(Severity::Error, assignment, message).marking(
            assignment,
            Part::Name,
            assignment.text.as_str(),
        )
    }

    fn unknown(&self, assignment: &Assignment, may_suggest: bool) -> Option<Finding> {
        let Assignment { name, form, .. } = assignment;
        if let Some((_, successor)) =
            RETIRED.iter().find(|(old, successor)| old == name && self.knows(successor))
        {
            return Some(self.rename(
                Severity::Warning,
                assignment,
                successor,
                format!("this is an old name of {successor}, and is no longer read"),
            ));
        }
        let is_ours = self.typos.is_in_a_namespace(name);
        // Outside our namespaces, what is not exported is the script's own business.
        if let Some(meant) = (may_suggest && (is_ours || *form != Form::Plain))
            .then(|| self.typos.near_miss(name))
            .flatten()
        {
            let fate = if *form == Form::SimgridCfg {
                "SimGrid aborts on it"
            } else {
                "the setting is ignored"
            };
            return Some(self.rename(
                Severity::Error,
                assignment,
                meant,
                format!("no variable has this name, so {fate}; did you mean {meant}?"),
            ));
        }
        if *form == Form::OwnCfg {
            return Some(Finding::about(
                Severity::Error,
                assignment,
                format!("{name}: no variable has this name"),
            ));
        }
        let means_off =
            |text: &str| ["false", "no", "off"].iter().any(|word| word.eq_ignore_ascii_case(text));
        let is_trap =
            name.starts_with("MSCCLPP_") && assignment.text.as_str().is_some_and(means_off);
        let what = match form {
            _ if is_trap => "if it is a switch of your MSCCL++, that reads anything but 0 as true",
            Form::SimgridCfg => "SimGrid aborts unless your release has it",
            _ => "it may be a vendor's or the build's",
        };
        let finding = Finding::about(
            Severity::Note,
            assignment,
            format!("{name}: this name is not known, so it was not judged; {what}"),
        );
        let finding = Finding { is_foreign_name: !is_trap && *form != Form::SimgridCfg, ..finding };
        is_ours.then(|| finding.fixed_by(is_trap.then(|| form.line(name, Some("0")))))
    }
}

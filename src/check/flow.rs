//! Judging assignments together: which overwrite or shadow others, and which conflict.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::checker::Checker;
use super::finding::Part;
use super::judge::{Effect, Verdict};
use super::step::{Assignment, Form, Step, Text};
use super::{Finding, Severity};
use crate::Value;

/// Assignments of one variable that are compared with each other. Older ones are let go, which
/// keeps the time linear.
const MOST_ALIVE: usize = 32;
/// Unknown names for which a near miss is sought, at the cost of a pass over all names each.
const MOST_SEARCHES: usize = 2000;
/// ND4J lowers the first to the second. Its own variables carry no constraint, since
/// `OMP_NUM_THREADS` beside a smaller `SD_MAX_THREADS` is a sound way to run.
const LOWERED: (&str, &str) = ("SD_MASTER_THREADS", "SD_MAX_THREADS");

struct Record<'a> {
    assignment: &'a Assignment,
    verdict: Verdict<'a>,
    /// How many programs had been launched before it.
    launches: usize,
    is_exported: bool,
    is_shadowed: bool,
    has_won: bool,
}

#[derive(Default)]
struct History<'a> {
    records: Vec<Record<'a>>,
    /// For each variable, the records that may still hold.
    alive: HashMap<&'a str, Vec<usize>>,
    /// The variables of each name.
    variables: HashMap<&'a str, Vec<&'a str>>,
    changed: BTreeSet<&'a str>,
    exported: BTreeSet<&'a str>,
    launches: usize,
    findings: Vec<Finding>,
}

fn whereabouts(assignment: &Assignment, seen_from: &Assignment) -> String {
    match (&assignment.place, &seen_from.place) {
        (Some(place), Some(other)) if place.file == other.file => {
            format!("on line {}", place.line.unwrap_or(1))
        }
        (Some(place), _) => format!("at {}:{}", place.file, place.line.unwrap_or(1)),
        (None, _) if assignment.form == Form::Environment => "in the environment".into(),
        (None, _) => "in --cfg".into(),
    }
}

impl<'a> Record<'a> {
    fn effect(&self, variable: &str) -> Option<&Effect<'a>> {
        self.verdict.effects.iter().find(|effect| effect.spec.name() == variable)
    }

    fn warning(&self, message: String) -> Finding {
        let is_secret = self.verdict.effects.iter().any(|effect| effect.spec.is_secret());
        let finding = Finding::about(
            Severity::Warning,
            self.assignment,
            format!("{}: {message}", self.assignment.name),
        );
        finding.marking(
            self.assignment,
            Part::Name,
            self.assignment.text.as_str().filter(|_| !is_secret),
        )
    }
}

impl<'a> History<'a> {
    fn assign(&mut self, assignment: &'a Assignment, verdict: Verdict<'a>) {
        let variables: Vec<&str> =
            verdict.effects.iter().map(|effect| effect.spec.name()).collect();
        if matches!(assignment.form, Form::Export | Form::Setenv) {
            self.export(&assignment.name);
        }
        let is_exported =
            assignment.form != Form::Plain || self.exported.contains(assignment.name.as_str());
        let record = Record {
            assignment,
            verdict,
            launches: self.launches,
            is_exported,
            is_shadowed: false,
            has_won: false,
        };
        for variable in &variables {
            let alive = self.alive.entry(variable).or_default();
            // `${X:-y}` and `$X` may well build on the earlier value.
            let replaces = |earlier: &Assignment| {
                let same_reach = match (earlier.form, assignment.form) {
                    (Form::Option(a, _), Form::Option(b, _)) => a == b && a.contains("genv"),
                    (a, b) => {
                        a.strength() == b.strength()
                            && a.is_for_one_command() == b.is_for_one_command()
                    }
                };
                earlier.name == assignment.name
                    && same_reach
                    && assignment.branch.covers(&earlier.branch)
            };
            for earlier in
                alive.extract_if(.., |earlier| replaces(self.records[*earlier].assignment))
            {
                let earlier = &self.records[earlier];
                let is_wasted =
                    earlier.launches == self.launches && matches!(assignment.text, Text::Known(_));
                let file_of = |assignment: &Assignment| {
                    assignment.place.as_ref().map(|place| place.file.clone())
                };
                if is_wasted
                    && !record.verdict.is_borrowed
                    && file_of(earlier.assignment) == file_of(assignment)
                {
                    let is_mpich_conf =
                        file_of(assignment).is_some_and(|file| file.ends_with("mpich.conf"));
                    let which = if is_mpich_conf {
                        "MPICH takes the first, and cvarkit the last"
                    } else {
                        "the last one counts"
                    };
                    let message = format!(
                        "it is set twice, also {}; {which}",
                        whereabouts(earlier.assignment, assignment)
                    );
                    self.findings.push(record.warning(message));
                }
            }
            alive.drain(..alive.len().saturating_sub(MOST_ALIVE));
            alive.push(self.records.len());
            self.changed.insert(variable);
        }
        self.variables.insert(&assignment.name, variables);
        self.records.push(record);
    }

    fn alive_under(&self, name: &str) -> Vec<usize> {
        let of_variables = self
            .variables
            .get(name)
            .into_iter()
            .flatten()
            .flat_map(|variable| &self.alive[variable]);
        of_variables.copied().filter(|at| self.records[*at].assignment.name == name).collect()
    }

    fn export(&mut self, name: &'a str) {
        self.exported.insert(name);
        self.alive_under(name).into_iter().for_each(|at| self.records[at].is_exported = true);
    }

    fn unset(&mut self, name: &str, branch: &super::step::Branch) {
        let gone: Vec<usize> = self
            .alive_under(name)
            .into_iter()
            .filter(|at| branch.covers(&self.records[*at].assignment.branch))
            .collect();
        for variable in self.variables.get(name).into_iter().flatten() {
            self.alive.entry(variable).or_default().retain(|at| !gone.contains(at));
            self.changed.insert(variable);
        }
    }

    /// The order in which the records of `variable` beat each other.
    fn strength(&self, variable: &str, at: usize) -> (u8, usize, usize) {
        let (record, form) = (&self.records[at], self.records[at].assignment.form);
        let is_cfg = matches!(form, Form::SimgridCfg | Form::OwnCfg);
        (
            form.strength(),
            record.effect(variable).filter(|_| !is_cfg).map_or(0, |effect| effect.rank),
            at,
        )
    }

    fn find_shadowed(&mut self, variable: &str) {
        let alive = self.alive[variable].clone();
        for &at in &alive {
            let record = &self.records[at];
            let beats = |other: &&usize| {
                let rival = &self.records[**other];
                let sets_something =
                    rival.assignment.text.as_str().is_none_or(|text| !text.is_empty())
                        || rival.effect(variable).is_some_and(|e| e.value.is_some());
                rival.assignment.name != record.assignment.name
                    && !rival.assignment.branch.excludes(&record.assignment.branch)
                    && self.strength(variable, **other) > self.strength(variable, at)
                    && sets_something
            };
            let Some(winner) =
                alive.iter().filter(beats).max_by_key(|at| self.strength(variable, **at))
            else {
                self.records[at].has_won = true;
                continue;
            };
            let winner = &self.records[*winner];
            let [value, rival_value] = [record, winner]
                .map(|record| record.effect(variable).and_then(|effect| effect.value.as_ref()));
            let agree = value.zip(rival_value).is_some_and(|(a, b)| a.to_string() == b.to_string());
            if !agree && !record.is_shadowed && !record.verdict.is_borrowed {
                let place = whereabouts(winner.assignment, record.assignment);
                self.findings.push(record.warning(format!(
                    "it is shadowed by {} {place}, which wins with another value",
                    winner.assignment.name
                )));
            }
            let may_win = !winner.assignment.branch.covers(&record.assignment.branch);
            self.records[at].is_shadowed |= !agree;
            self.records[at].has_won |= may_win;
        }
    }

    /// The record that decides `variable`, or `Some(None)` for its default. `None` if that takes a run.
    fn decider(&self, variable: &str) -> Option<Option<&Record<'a>>> {
        let alive = self.alive.get(variable).map_or(&[][..], Vec::as_slice);
        let Some(last) = alive.iter().max_by_key(|at| self.strength(variable, **at)) else {
            return Some(None);
        };
        let branch = &self.records[*last].assignment.branch;
        alive
            .iter()
            .all(|at| !self.records[*at].assignment.branch.excludes(branch))
            .then_some(Some(&self.records[*last]))
    }

    fn compare(&self, checker: &Checker<'_>, low: &str, high: &str) -> Option<Finding> {
        let side = |variable: &str| -> Option<(Option<&Record<'a>>, Value)> {
            let default = || {
                Some(
                    checker.known[checker.names_like(variable).first()?.known]
                        .spec
                        .default()
                        .clone(),
                )
            };
            let record = self.decider(variable)?;
            Some((
                record,
                record.map_or_else(default, |record| record.effect(variable)?.value.clone())?,
            ))
        };
        let ((low_record, low_value), (high_record, high_value)) = (side(low)?, side(high)?);
        let together = low_record
            .zip(high_record)
            .is_none_or(|(a, b)| !a.assignment.branch.excludes(&b.assignment.branch));
        let blamed = low_record.filter(|record| !record.verdict.is_borrowed).or(high_record)?;
        let (severity, outcome) = match low_record {
            _ if (low, high) != LOWERED => (Severity::Error, "the program will not start"),
            Some(record) if record.verdict.is_borrowed => {
                (Severity::Note, "ND4J lowers the first to the second")
            }
            _ => (Severity::Error, "ND4J lowers the first to the second"),
        };
        let [low_text, high_text] =
            [(low, &low_value), (high, &high_value)].map(|(variable, value)| {
                let spec = checker
                    .names_like(variable)
                    .first()
                    .map(|name| &checker.known[name.known].spec);
                spec.map(|spec| spec.shown(value)).unwrap_or_default()
            });
        let finding = blamed
            .warning(format!("{low} = {low_text} exceeds {high} = {high_text}, so {outcome}"));
        let finding = finding.fixed_by(Some(blamed.assignment.form.line(high, Some(&low_text))));
        (together && low_value.compare(&high_value) == Some(Ordering::Greater))
            .then_some(Finding { severity, ..finding })
    }

    fn launch(&mut self, checker: &Checker<'_>, orderings: &[(&str, &str)]) {
        let changed = std::mem::take(&mut self.changed);
        changed.iter().for_each(|variable| self.find_shadowed(variable));
        for (low, high) in
            orderings.iter().filter(|(low, high)| changed.contains(low) || changed.contains(high))
        {
            self.findings.extend(self.compare(checker, low, high));
        }
        for variable in changed {
            let alive = self.alive.entry(variable).or_default();
            alive.retain(|at| !self.records[*at].assignment.form.is_for_one_command());
        }
        self.launches += 1;
    }
}

/// Every finding about these steps.
pub fn review(checker: &Checker<'_>, steps: &[Step]) -> Vec<Finding> {
    let specs = checker.known.iter().map(|known| &known.spec);
    let mut orderings: Vec<(&str, &str)> =
        specs.filter_map(|spec| Some((spec.name(), spec.extras().at_most.as_deref()?))).collect();
    orderings.extend(checker.releases.map(|_| LOWERED));

    let (mut history, mut searches) = (History::default(), 0);
    for step in steps {
        match step {
            Step::Assign(assignment) => {
                searches += usize::from(!checker.knows(&assignment.name));
                history.assign(assignment, checker.judge(assignment, searches <= MOST_SEARCHES));
            }
            Step::Unset { name, branch } => history.unset(name, branch),
            Step::Export(name) => history.export(name),
            Step::Launch => history.launch(checker, &orderings),
        }
    }
    history.launch(checker, &orderings);

    let mut findings = history.findings;
    if searches > MOST_SEARCHES {
        let place = history.records.last().and_then(|record| record.assignment.place.as_ref());
        findings.push(Finding::at(
            Severity::Warning,
            place,
            format!("typos were sought only among the first {MOST_SEARCHES} unknown names"),
        ));
    }
    let launches_something = steps.iter().any(|step| matches!(step, Step::Launch));
    for Record { assignment, verdict, is_exported, is_shadowed, has_won, .. } in history.records {
        if launches_something && !is_exported && !verdict.effects.is_empty() && !verdict.is_borrowed
        {
            let message = format!(
                "{}: it is not exported, so programs see it only if it was already",
                assignment.name
            );
            findings.push(Finding::about(Severity::Note, assignment, message));
        }
        findings.extend(verdict.findings);
        findings.extend(verdict.objection.map(|objection| {
            match objection.only_if_it_wins && is_shadowed && !has_won {
                true => Finding { severity: Severity::Warning, ..objection.finding },
                false => objection.finding,
            }
        }));
    }
    findings
}

//! What a script, a settings file or a saved environment gives each variable.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value as Json, json};

use super::rank::Rank;
use crate::check::assignment::{Assignment, Branch, Event, Reach, Text};
use crate::check::job::{Job, Purpose};
use crate::check::readers::{self, Context, Document, Role};
use crate::check::verdict::text_of;
use crate::check::{Checker, undeclared};
use crate::{Entry, Error, Origin, OriginKind, Registry};

const UNKNOWN: &str = "(known only at run time)";

#[derive(Default)]
pub struct Script {
    /// Each variable with its real value, which may be a secret.
    pub variables: BTreeMap<String, (Entry, Json)>,
    /// The exported names that are no runtime's, with their texts.
    pub others: BTreeMap<String, String>,
    /// The settings that have a value which is known only at run time.
    pub unknown: Vec<String>,
    /// The settings that are made under some condition.
    pub conditional: Vec<String>,
    /// What the reader could not follow.
    pub remarks: Vec<String>,
    pub rank: Option<Rank>,
}

/// An assignment or an `unset` that some program may see.
struct Step<'a> {
    assignment: Option<&'a Assignment>,
    branch: &'a Branch,
    /// The arms that lead to it, such as `1.2`. Empty outside any branch.
    arms: String,
    launches_before: usize,
}

/// The steps of each name in one job.
type Steps<'a> = BTreeMap<&'a str, Vec<Step<'a>>>;

impl Step<'_> {
    fn text(&self) -> Option<String> {
        Some(
            self.assignment?.text.input().map_or(Some(UNKNOWN.into()), text_of).unwrap_or_default(),
        )
    }

    /// `${X:-y}` and `$X` may well build on the earlier value, and `X=y command` does not last.
    fn replaces_earlier(&self) -> bool {
        self.assignment.is_none_or(|assignment| {
            matches!(assignment.text, Text::Known(_)) && assignment.reach <= Reach::Shell
        })
    }

    /// Such as `job 2, branch 1.2`. Line numbers would make every moved line a difference.
    fn place(&self, job: Option<usize>) -> String {
        let segment = match self.assignment.map(|assignment| assignment.reach) {
            Some(Reach::Segment(at)) if at > 0 => Some(format!("segment {}", at + 1)),
            _ => None,
        };
        let job = job.map(|number| format!("job {number}"));
        let branch = (!self.arms.is_empty()).then(|| format!("branch {}", self.arms));
        Vec::from_iter([job, branch, segment].into_iter().flatten()).join(", ")
    }
}

fn push<'a>(steps: &mut Vec<Step<'a>>, new: Step<'a>) {
    let is_wasted = |old: &mut Step<'_>| {
        old.launches_before == new.launches_before
            && new.replaces_earlier()
            && new.branch.covers(old.branch)
    };
    while steps.pop_if(is_wasted).is_some() {}
    let repeats = steps.last().map_or(new.assignment.is_none(), |last| {
        last.text() == new.text()
            && last.branch.covers(new.branch)
            && last.place(None) == new.place(None)
    });
    if !repeats {
        steps.push(new);
    }
}

/// Counts the arms of each construct from 1. A reader's own numbers move with unrelated lines.
#[derive(Default)]
struct ArmNumbers(HashMap<usize, HashMap<usize, usize>>);

impl ArmNumbers {
    fn of(&mut self, branch: &Branch) -> String {
        let number = |(construct, arm): &(usize, usize)| {
            let arms = self.0.entry(*construct).or_default();
            let next = arms.len() + 1;
            arms.entry(*arm).or_insert(next).to_string()
        };
        Vec::from_iter(branch.0.iter().map(number)).join(".")
    }
}

fn follow(events: &[Event]) -> Steps<'_> {
    let mut numbers = ArmNumbers::default();
    let (mut exported, mut unexported, mut launches_before) = (Steps::new(), Steps::new(), 0);
    for event in events {
        match event {
            Event::Assign(assignment) if !assignment.is_void() => {
                let (name, branch) = (assignment.name.as_str(), &assignment.branch);
                let is_seen = assignment.is_exported || exported.contains_key(name);
                let steps = if is_seen { &mut exported } else { &mut unexported };
                let step = Step {
                    assignment: Some(assignment),
                    branch,
                    arms: numbers.of(branch),
                    launches_before,
                };
                push(steps.entry(name).or_default(), step);
            }
            Event::Export(name) => {
                let steps = exported.entry(name).or_default();
                steps.extend(unexported.remove(name.as_str()).into_iter().flatten());
            }
            Event::Unset { name, branch } => {
                if let Some(steps) = exported.get_mut(name.as_str()) {
                    push(
                        steps,
                        Step {
                            assignment: None,
                            branch,
                            arms: numbers.of(branch),
                            launches_before,
                        },
                    );
                }
            }
            Event::Launch(launch) => {
                // An arm that only starts a program has a number too.
                numbers.of(&launch.branch);
                launches_before += 1;
            }
            _ => {}
        }
    }
    exported.retain(|_, steps| !steps.is_empty());
    exported
}

/// The one text of a name that every job sets once, alike and under no condition.
fn plain_text(name: &str, jobs: &[Steps<'_>]) -> Option<String> {
    let text_in = |job: &Steps<'_>| match job.get(name)?.as_slice() {
        [only] if only.place(None).is_empty() => only.text(),
        _ => None,
    };
    let text = text_in(jobs.first()?)?;
    jobs.iter().all(|job| text_in(job).as_ref() == Some(&text)).then_some(text)
}

impl Script {
    pub fn read(checker: &Checker, document: &Document) -> Result<Self, Error> {
        let known = &checker.known;
        let mut context = Context::new(known, Role::Named, Some(Path::new("/")));
        let events = readers::read(document, &mut context).transpose()?.unwrap_or_default();
        let mut script = Self::default();
        let mut environment = HashMap::default();
        for event in &events {
            match event {
                Event::Remark(remark) => script.remarks.push(remark.message.clone()),
                Event::Assign(assignment) if assignment.reach == Reach::Job => {
                    environment.insert(assignment.name.as_str(), &assignment.text);
                }
                _ => {}
            }
        }
        script.rank = Rank::of(|name| environment.get(name)?.as_str().map(Into::into));

        let is_setting =
            |name: &str| known.is_in_any_family(name) || known.specs_called(name).next().is_some();
        let mut jobs =
            Vec::from_iter(events.split(|event| matches!(event, Event::NextJob)).map(follow));
        for (name, steps) in
            jobs.iter_mut().flat_map(|job| job.extract_if(.., |name, _| !is_setting(name)))
        {
            let texts = script.others.entry(name.into()).or_default();
            texts.extend(steps.iter().map(|step| format!("{:?}", step.text())));
        }
        jobs.retain(|job| !job.is_empty());
        if jobs.is_empty() {
            script.remarks.push("no setting was found in it".into());
        }

        let mut plain = BTreeMap::new();
        for (name, steps) in jobs.iter().flatten() {
            if steps.iter().any(|step| step.text().as_deref() == Some(UNKNOWN)) {
                script.unknown.push(name.to_string());
            }
            if steps.iter().any(|step| !step.branch.0.is_empty()) {
                script.conditional.push(name.to_string());
            }
            plain.entry(*name).or_insert_with(|| plain_text(name, &jobs));
        }
        let plain = plain.into_iter().filter_map(|(name, text)| Some((name, text?))).collect();
        script.resolve(checker, &plain)?;
        script.add_steps(checker, &jobs, &plain);
        Ok(script)
    }

    /// Takes the values of a job that has these settings and no others.
    fn resolve(&mut self, checker: &Checker, texts: &BTreeMap<&str, String>) -> Result<(), Error> {
        let job = Job::load(checker, Registry::builder().env(texts), &[], Purpose::Show)?;
        // A text that gives no value must not pass for the default.
        let problems = job.registry.problems();
        let refused = problems.iter().filter_map(|bad| Some((bad.variable()?, bad.origin()?)));
        let mut refused: HashMap<&str, &Origin> = refused.collect();
        let unread = job.tabled.variables().filter(|set| set.entry.origin != set.origin);
        refused.extend(unread.map(|set| (set.entry.spec.name(), &set.origin)));
        let mut snapshot = job.snapshot_with_undeclared(checker);
        let uncarried =
            job.unclaimed().into_iter().filter(|setting| snapshot.get(setting.name()).is_none());
        let uncarried = Vec::from_iter(uncarried.map(|setting| {
            undeclared::entry(setting.name(), &setting.input.shown(), setting.origin.clone())
        }));
        snapshot.entries.extend(uncarried);
        for mut entry in snapshot.entries {
            let refusal = refused.remove(entry.spec.name());
            entry.origin = refusal.cloned().unwrap_or(entry.origin);
            let typed = entry.origin.name().and_then(|name| texts.get(name));
            let value = match typed {
                Some(text) if refusal.is_some() || entry.spec.secret => json!(text),
                _ => entry.unguarded_json(),
            };
            self.variables.insert(entry.spec.name().into(), (entry, value));
        }
        Ok(())
    }

    /// Gives each variable that has no plain value the list of all its values, with their places.
    fn add_steps(&mut self, checker: &Checker, jobs: &[Steps<'_>], plain: &BTreeMap<&str, String>) {
        let mut lists: BTreeMap<String, Vec<Json>> = BTreeMap::new();
        for (job, number) in jobs.iter().zip(1..) {
            for (name, steps) in job.iter().filter(|(name, _)| !plain.contains_key(*name)) {
                let mut variables = Vec::new();
                for step in steps {
                    let values = match step.assignment {
                        Some(assignment) => self.values_by(checker, assignment, step.text()),
                        None => variables.into_iter().map(|(name, _)| (name, Json::Null)).collect(),
                    };
                    let place = step.place((jobs.len() > 1).then_some(number));
                    for (variable, value) in &values {
                        let list = lists.entry(variable.clone()).or_default();
                        list.push(json!({"place": place, "value": value}));
                        let (entry, _) =
                            self.variables.entry(variable.clone()).or_insert_with(|| {
                                (undeclared::entry(name, "", Origin::default()), Json::Null)
                            });
                        // A plain setting under another of its names counts too.
                        if let Some(text) = entry.origin.name().and_then(|name| plain.get(name)) {
                            list.push(json!({"place": "", "value": text}));
                        }
                        entry.origin = Origin::named(OriginKind::Env, name);
                    }
                    variables = values;
                }
            }
        }
        for (variable, list) in lists {
            self.variables.entry(variable).and_modify(|(_, value)| *value = list.into());
        }
    }

    /// The variables that an assignment sets, each with its value or else with the text.
    fn values_by(
        &self,
        checker: &Checker,
        assignment: &Assignment,
        text: Option<String>,
    ) -> Vec<(String, Json)> {
        let verdict = checker.known.judge(assignment, false);
        let listed =
            verdict.variables().filter(|set| self.variables.contains_key(set.spec().name()));
        let values = Vec::from_iter(listed.map(|set| {
            let value = set.value.as_ref().map_or(json!(text), |value| json!(value));
            (set.spec().name().to_owned(), value)
        }));
        if values.is_empty() { vec![(assignment.name.clone(), json!(text))] } else { values }
    }
}

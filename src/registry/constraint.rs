//! Ties between variables: rules over several, and one following another.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Registry;
use super::state::{Slot, State};
use crate::error::{Error, ErrorKind, Problem};
use crate::origin::{Origin, OriginKind};
use crate::spec::Spec;
use crate::value::{Kind, Value};

/// Judges the values of some variables, given in the order they were named.
type Rule = fn(&[Value]) -> Result<(), String>;

pub struct Constraint {
    pub members: Vec<usize>,
    pub rule: Rule,
}

/// A constraint with a copy of all that it needs, so that it can run without the lock.
pub struct Trial {
    rule: Rule,
    pub members: Vec<usize>,
    values: Vec<Value>,
    described: Vec<(Arc<Spec>, Origin)>,
}

impl Trial {
    pub fn run(&self) -> Result<(), Problem> {
        let Err(why) = (self.rule)(&self.values) else { return Ok(()) };
        let members = self.described.iter().zip(&self.values).map(|((spec, origin), value)| {
            format!("{} = {} ({origin})", spec.name(), spec.shown(value).escape_debug())
        });
        let members = members.collect::<Vec<_>>().join(" and ");
        // The rule's own words may quote a value.
        let has_secret = self.described.iter().any(|(spec, _)| spec.secret);
        let why = if has_secret { "these do not go together" } else { &why };
        let problem = Problem::new(ErrorKind::Constraint, format!("{members}: {why}"));
        let first_set = self.described.iter().find(|(_, from)| from.kind() != OriginKind::Default);
        Err(match first_set.or(self.described.first()) {
            Some((spec, origin)) => problem.about(spec).from(origin),
            None => problem,
        })
    }
}

fn at_most(values: &[Value]) -> Result<(), String> {
    match values {
        [value, ceiling] if value.compare(ceiling) == Some(Ordering::Greater) => {
            Err("the first must not exceed the second".into())
        }
        _ => Ok(()),
    }
}

fn can_follow(follower: &Spec, leader: &Spec) -> bool {
    let (own, theirs) = (&follower.ty, &leader.ty);
    (own.kind, own.width, own.separator, &own.codec)
        == (theirs.kind, theirs.width, theirs.separator, &theirs.codec)
        && theirs.choices.iter().all(|choice| own.choice(choice.label()).is_ok())
        && (follower.secret || !leader.secret)
        && leader.follows().is_none()
}

impl State {
    fn add_constraint(&mut self, constraint: Constraint) {
        for member in &constraint.members {
            self.slots[*member]
                .links
                .get_or_insert_default()
                .constraints
                .push(self.constraints.len());
        }
        self.constraints.push(constraint);
    }

    /// Makes the ties that a new variable declares. `find` gives the index of an own name.
    pub(super) fn link(
        &mut self,
        index: usize,
        find: impl Fn(&str) -> Option<usize>,
    ) -> Result<(), String> {
        let spec = self.slots[index].cell.spec.clone();
        let find = |name| {
            find(name).ok_or_else(|| format!("it refers to {name:?}, which is not declared"))
        };
        if let Some(name) = spec.follows() {
            let leader = find(name)?;
            if !can_follow(&spec, &self.slots[leader].cell.spec) {
                return Err(format!(
                    "it cannot follow {name}, which follows another or has values that it cannot \
                     take"
                ));
            }
            self.slots[index].links.get_or_insert_default().leader = Some(leader);
            self.slots[leader].links.get_or_insert_default().followers.push(index);
        }
        if let Some(name) = &spec.extras().at_most {
            let ceiling = find(name)?;
            match (spec.kind(), self.slots[ceiling].cell.spec.kind()) {
                (Kind::Float, Kind::Float) | (Kind::Int | Kind::Size, Kind::Int | Kind::Size) => {}
                _ => {
                    return Err(format!(
                        "it cannot be compared with {name}, which is of another type"
                    ));
                }
            }
            self.add_constraint(Constraint { members: vec![index, ceiling], rule: at_most });
        }
        Ok(())
    }

    /// Forgets the variables from index `slots` on, and the constraints from `constraints` on.
    pub(super) fn truncate(&mut self, slots: usize, constraints: usize) -> Vec<Slot> {
        let removed = self.slots.split_off(slots);
        self.constraints.truncate(constraints);
        for links in self.slots.iter_mut().filter_map(|slot| slot.links.as_mut()) {
            links.followers.retain(|follower| *follower < slots);
            links.constraints.retain(|constraint| *constraint < constraints);
        }
        removed
    }

    fn trial(&self, Constraint { members, rule }: &Constraint) -> Trial {
        let slots = members.iter().map(|index| &self.slots[*index]);
        Trial {
            rule: *rule,
            members: members.clone(),
            values: members.iter().map(|index| self.value(*index).into_owned()).collect(),
            described: slots.map(|slot| (slot.shown_spec().clone(), slot.origin())).collect(),
        }
    }

    /// The constraints on any of the `touched` variables, with the present values.
    pub(super) fn trials(&self, touched: impl Iterator<Item = usize>) -> Vec<Trial> {
        let links = touched.filter_map(|index| self.slots[index].links.as_ref());
        let numbers: BTreeSet<&usize> = links.flat_map(|links| &links.constraints).collect();
        numbers.into_iter().map(|number| self.trial(&self.constraints[*number])).collect()
    }

    /// Of the `touched` variables, the followers that cannot take their leader's value. Each
    /// problem comes with that leader.
    pub(super) fn followers_out_of_limits(
        &self,
        touched: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (usize, Problem)> {
        touched.filter_map(|index| {
            let leader = self.slots[index].links.as_ref()?.leader?;
            let (spec, value) = (&self.slots[index].cell.spec, self.value(index));
            let fault = spec.check_limits(&value).err()?;
            let (origin, text) = (self.slots[leader].origin(), spec.to_text(&value));
            Some((leader, Problem::refused(spec, ErrorKind::IllegalValue, &origin, &text, fault)))
        })
    }
}

impl Registry {
    /// Adds a rule across the named variables, which is judged now and at each commit that touches
    /// one of them. It gets their values in the order of `names`.
    ///
    /// The rule runs while this registry's other writers wait. It may read. It must not wait for a
    /// thread that writes, and if it writes, registers or reloads itself, that call fails.
    ///
    /// ```
    /// use cvarkit::{Declaration, Registry, Value};
    ///
    /// let registry = Registry::new();
    /// let warps = registry.declare(Declaration::<u32>::new("MYLIB", "WARPS", 4))?;
    /// let stages = registry.declare(Declaration::<u32>::new("MYLIB", "STAGES", 2))?;
    /// registry.constrain([warps.name(), stages.name()], |values| match values {
    ///     [Value::Int(warps), Value::Int(stages)] if warps * stages > 32 => {
    ///         Err("their product may be at most 32".into())
    ///     }
    ///     _ => Ok(()),
    /// })?;
    /// assert!(warps.set(32).is_err());
    /// registry.transaction().set(&warps, 32).set(&stages, 1).commit()?;
    /// # Ok::<(), cvarkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown, or the present values break the rule. It is then not added.
    pub fn constrain(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        rule: fn(&[Value]) -> Result<(), String>,
    ) -> Result<(), Error> {
        let constraint = Constraint { members: self.indices_of(names)?, rule };
        let mut writer = self.writer()?;
        let trial = writer.trial(&constraint);
        writer.unlocked(move || trial.run())?;
        writer.add_constraint(constraint);
        Ok(())
    }
}

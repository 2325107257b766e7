//! Ties between variables: rules over several, and one following another.

use std::cmp::Ordering;

use super::Registry;
use super::state::State;
use crate::error::{Error, ErrorKind, Problem};
use crate::spec::Spec;
use crate::value::{Kind, Value};

/// Judges the values of some variables, given in the order they were named.
type Rule = fn(&[Value]) -> Result<(), String>;

pub struct Constraint {
    pub members: Vec<usize>,
    pub rule: Rule,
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
                    "it cannot follow {name}, which follows another or has values that it cannot take"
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
    pub(super) fn truncate(&mut self, slots: usize, constraints: usize) {
        self.slots.truncate(slots);
        self.constraints.truncate(constraints);
        for links in self.slots.iter_mut().filter_map(|slot| slot.links.as_mut()) {
            links.followers.retain(|follower| *follower < slots);
            links.constraints.retain(|constraint| *constraint < constraints);
        }
    }

    fn judge_constraint(&self, constraint: &Constraint) -> Result<(), Problem> {
        let values: Vec<Value> =
            constraint.members.iter().map(|index| self.value(*index).into_owned()).collect();
        let Err(why) = (constraint.rule)(&values) else { return Ok(()) };
        let slots = || constraint.members.iter().map(|index| &self.slots[*index]);
        let members = slots().zip(&values).map(|(slot, value)| {
            let spec = &slot.cell.spec;
            format!("{} = {} ({})", spec.name(), spec.shown(value).escape_debug(), slot.origin())
        });
        let members = members.collect::<Vec<_>>().join(" and ");
        let why = if slots().any(|slot| slot.cell.spec.secret) {
            "these do not go together"
        } else {
            &why
        };
        let problem = Problem::new(ErrorKind::Constraint, format!("{members}: {why}"));
        // Blame the first member that somebody set.
        let blamed = slots()
            .find(|slot| slot.startup.is_some() || slot.written.is_some())
            .or(slots().next());
        Err(blamed
            .into_iter()
            .fold(problem, |problem, slot| problem.about(&slot.cell.spec).from(&slot.origin())))
    }

    /// The ties of the `touched` variables that do not hold, each with the variables involved.
    pub(super) fn broken_links(
        &self,
        touched: impl IntoIterator<Item = usize>,
    ) -> Vec<(Vec<usize>, Problem)> {
        let (mut broken, mut constraints) = (Vec::new(), Vec::new());
        for index in touched {
            let Some(links) = &self.slots[index].links else { continue };
            constraints.extend(&links.constraints);
            let (spec, value) = (&self.slots[index].cell.spec, self.value(index));
            if let Some(leader) = links.leader
                && let Err(fault) = spec.check_limits(&value)
            {
                let origin = self.slots[leader].origin();
                let problem = Problem::refused(
                    spec,
                    ErrorKind::IllegalValue,
                    &origin,
                    &spec.to_text(&value),
                    fault,
                );
                broken.push((vec![leader], problem));
            }
        }
        constraints.sort_unstable();
        constraints.dedup();
        for constraint in constraints.into_iter().map(|at: usize| &self.constraints[at]) {
            broken.extend(
                self.judge_constraint(constraint).err().map(|p| (constraint.members.clone(), p)),
            );
        }
        broken
    }
}

impl Registry {
    /// Adds a rule across the named variables, which is judged now and at each commit that touches
    /// one of them. It gets their values in the order of `names`.
    ///
    /// The rule runs while other writers wait, so it must not use the registry.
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
        let mut state = self.state();
        state.judge_constraint(&constraint)?;
        state.add_constraint(constraint);
        Ok(())
    }
}

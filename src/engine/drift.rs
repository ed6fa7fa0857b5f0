//! Finds cycles that never end although no state repeats, such as a counter that has stepped over its exit value.
//!
//! The portfolio looks for a round in which every comparison moves away from changing its result. That round, with
//! the same choices, is then run from all states of a set. If it is always enabled and ends in the set, it can repeat.

use std::sync::Arc;

use indexmap::IndexSet;

use super::solver::Session;
use super::watch::Goal;
use super::{Budget, Counterexample, Engine, Outcome, Subject};
use crate::cfg::{Role, Step};
use crate::exec::{Datum, Machine, Silent, State, StepKind, World};
use crate::logic::{Sort, Term, Value, Variable};

const MOST_WATCHED: usize = 24;

fn zero(like: &Term) -> Term {
    Term::number(0, like.sort())
}

/// With `fades`, a real may also shrink towards zero, as when it is halved.
fn keeps_course(before: &Term, now: &Term, fades: bool) -> Term {
    if !before.sort().is_number() {
        return before.equals(now);
    }
    let zero = zero(now);
    let mark = if fades && *now.sort() == Sort::Real { &zero } else { before };
    Term::some([before.equals(now), before.less(&zero).and(&now.less(mark)), zero.less(before).and(&mark.less(now))])
}

/// That `term` has the sign of `value`, or with `beyond` is at least as far from zero.
fn on_the_side(term: &Term, value: Value, beyond: bool) -> Term {
    let side = term.sort().is_number().then(|| zero(term).as_value().map(|zero| value.cmp(zero))).flatten();
    let value = Term::from(value);
    match side {
        Some(side) if side.is_lt() && beyond => term.at_most(&value),
        Some(side) if side.is_gt() && beyond => value.at_most(term),
        Some(side) if side.is_lt() => term.less(&zero(term)),
        Some(side) if side.is_gt() => zero(term).less(term),
        _ => term.equals(&value),
    }
}

/// A replayed execution, stopped where its last round starts.
struct Round<'a> {
    machine: Machine<'a>,
    start: State,
    world: World,
    steps: &'a [Step],
}

impl<'a> Round<'a> {
    fn of(found: &'a Counterexample) -> Option<Round<'a>> {
        let (machine, (_, path)) = (Machine::new(&found.program), found.witness.path.split_last()?);
        let (stem, steps) =
            path.split_at(path.iter().rposition(|step| found.program.edge(*step).role == Role::LoopStart)? + 1);
        let (mut start, mut world) =
            (machine.start(), World { facts: found.witness.facts.clone(), obligations: Vec::new() });
        stem.iter().for_each(|step| _ = machine.take(&mut start, *step, &mut world, &mut Silent));
        Some(Round { machine, start, world, steps })
    }

    fn value(&mut self, term: &Term) -> Option<Value> {
        self.machine.evaluate(&self.start, term, &mut self.world, &mut Silent).term().as_value().cloned()
    }

    /// Formulas that are unsatisfiable if the round leads from every state of `set` back into it.
    fn escape(&self, set: &Term, is_recursion: bool) -> Option<[Term; 2]> {
        let (machine, mut state) = (&self.machine, self.start.clone());
        let mut world = World { facts: self.world.facts.clone(), obligations: Vec::new() };
        let inputs = machine.program.procedures[state.frame.procedure].inputs.iter().filter(|_| is_recursion);
        for variable in self.steps.iter().flat_map(|step| machine.program.edge(*step).action.writes()).chain(inputs) {
            if machine.read(&state, &variable.term()).is_some() {
                machine.write(&mut state, variable, Datum::Open(variable.version("any round").term()));
            }
        }
        let before = machine.evaluate(&state, set, &mut world, &mut Silent).term();
        let depth = state.callers.len();
        let mut take =
            |step: &Step| machine.take(&mut state, *step, &mut world, &mut Silent) && state.callers.len() >= depth;
        if !self.steps.iter().all(&mut take) || state.callers.len() != depth && !is_recursion {
            return None;
        }
        let after = machine.evaluate(&state, set, &mut world, &mut Silent).term();
        Some([before, Term::all(world.obligations).and(&after).negated()])
    }
}

impl Engine {
    /// `state` is what a round changes and depends on.
    pub(super) fn drifts(&self, ticks: &Subject, goal: &Goal, state: &[Variable], budget: &Budget) -> Option<Outcome> {
        let watched = watched_terms(ticks, goal, state)?;
        let has_reals = watched.iter().any(|term| *term.sort() == Sort::Real);
        [false, true].into_iter().filter(|fades| has_reals || !fades).find_map(|fades| {
            let on_course = |earlier: &[Term]| {
                Term::all(earlier.iter().zip(&watched).map(|(before, now)| keeps_course(before, now, fades)))
            };
            let program = goal.watch(ticks.program, &watched, true, on_course).program;
            let share = budget.slice(budget.remaining() / 2);
            let Outcome::Violated(found) = self.decide_one(&Subject::system(&program), &goal.check, &share) else {
                return None;
            };
            let set = self.recurrent_set(&found, &watched, state, goal.is_recursion, budget)?;
            let mut trace = found.trace.clone();
            trace.steps.last_mut()?.kind = StepKind::Recurs(set.tidied().to_string());
            let (program, witness) = (found.program.clone(), found.witness.clone());
            Some(Outcome::Violated(Arc::new(Counterexample { program, witness, trace })))
        })
    }

    fn recurrent_set(
        &self,
        found: &Counterexample,
        watched: &[Term],
        state: &[Variable],
        is_recursion: bool,
        budget: &Budget,
    ) -> Option<Term> {
        let (mut round, mut lease) = (Round::of(found)?, self.pool.lease(budget).ok()?);
        let mut session = Session::new(&mut lease, budget);
        // What a comparison will do can depend on the sign of another number, such as a speed.
        let with_signs: Vec<_> = watched
            .iter()
            .cloned()
            .chain(state.iter().map(Variable::term).filter(|each| each.sort().is_number()))
            .collect();
        [(watched, false), (watched, true), (&with_signs, false)].into_iter().find_map(|(terms, beyond)| {
            let set = Term::all(terms.iter().filter_map(|term| Some(on_the_side(term, round.value(term)?, beyond))));
            let is_entered = round.value(&set) == Some(Value::Bool(true));
            (is_entered && session.refutes(&round.escape(&set, is_recursion)?).ok()?).then_some(set)
        })
    }
}

/// The distances that the cycle's comparisons measure, and the state that is no number. None if no state is a number.
fn watched_terms(ticks: &Subject, goal: &Goal, state: &[Variable]) -> Option<Vec<Term>> {
    let edges = goal.edges(ticks.program);
    let written: IndexSet<_> = edges.iter().flat_map(|edge| edge.action.writes()).collect();
    let is_known_at_head = |term: &Term| {
        let read = term.variables();
        read.iter().any(|each| state.contains(each))
            && read
                .iter()
                .all(|each| state.contains(each) || !written.contains(each) && goal.can_see(ticks.program, each))
    };
    let mut terms: IndexSet<_> = goal.comparisons(ticks.program).into_values().filter(is_known_at_head).collect();
    let has_numbers = state.iter().any(|each| each.sort().is_number());
    let is_discrete = |term: &Term| !term.sort().is_number() && term.sort().as_map().is_none();
    terms.extend(state.iter().map(Variable::term).filter(is_discrete));
    (has_numbers && terms.len() <= MOST_WATCHED).then(|| terms.into_iter().collect())
}

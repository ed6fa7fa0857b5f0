//! An execution that never ends although no state repeats: one round is enabled in every state of a set, and ends
//! in the set.

use std::sync::Arc;

use super::counterexample::Counterexample;
use super::cycles::Goal;
use crate::exec::{Datum, Machine, Silent, State, StepKind, Trace, World};
use crate::ir::{Role, Step};
use crate::logic::{Term, Value, Variable, VariableName, Version};
use crate::smt::{Budget, Lease, Session, Stop};

/// A replayed execution, stopped where its last round starts.
pub struct Round<'a> {
    found: &'a Counterexample,
    machine: Machine<'a>,
    start: State,
    world: World,
    steps: &'a [Step],
}

/// What the values that a round picks are when it repeats.
#[derive(Clone, Copy, PartialEq)]
pub enum Picks {
    Same,
    /// They may depend on the state.
    Suitable,
}

/// Conditions before and after a round, and when it can be taken, all over the state before it.
pub struct Image {
    pub before: Vec<Term>,
    pub enabled: Term,
    pub after: Vec<Term>,
}

impl<'a> Round<'a> {
    pub fn of(found: &'a Counterexample) -> Option<Round<'a>> {
        let (machine, (_, path)) = (Machine::new(&found.program), found.witness.path.split_last()?);
        let (stem, steps) =
            path.split_at(path.iter().rposition(|step| found.program.edge(*step).role == Role::LoopStart)? + 1);
        let (mut start, mut world) =
            (machine.start(), World { facts: found.witness.facts.clone(), obligations: Vec::new() });
        stem.iter().for_each(|step| _ = machine.take(&mut start, *step, &mut world, &mut Silent));
        Some(Round { found, machine, start, world, steps })
    }

    pub fn value(&mut self, term: &Term) -> Option<Value> {
        self.machine.evaluate(&self.start, term, &mut self.world, &mut Silent).term().as_value().cloned()
    }

    /// The endless execution, if the round starts in `set` and can repeat from each of its states.
    pub fn recurs(
        &mut self,
        goal: &Goal,
        set: &Term,
        picks: Picks,
        lease: &mut Lease,
        budget: &Budget,
    ) -> Result<Option<Arc<Counterexample>>, Stop> {
        let is_entered = self.value(set) == Some(Value::Bool(true)) && self.found.check == goal.check;
        let Some(Image { before, enabled, after }) =
            self.image(std::slice::from_ref(set), goal, picks).filter(|_| is_entered)
        else {
            return Ok(None);
        };
        let stuck = enabled.and(&Term::all(after)).negated();
        let chosen = stuck.variables().into_iter().filter(|it| picks == Picks::Suitable && self.is_picked(it));
        let escape = [Term::all(before), Term::quantifier(true, chosen.collect(), stuck)];
        Ok(Session::new(lease, budget).refutes(&escape)?.then(|| {
            let Counterexample { program, abridged, trace, check, .. } = self.found;
            let mut trace = Trace::clone(trace);
            trace.steps.last_mut().into_iter().for_each(|last| last.kind = StepKind::Recurs(set.tidied()));
            Counterexample::new(program, abridged.clone(), || trace, check.clone())
        }))
    }

    /// Whether this is a value that the round itself makes arbitrary.
    fn is_picked(&self, input: &Variable) -> bool {
        matches!(input.name(), VariableName::Version(_, Version::Step(step)) if *step > self.start.steps)
    }

    pub fn picks_values(&self) -> bool {
        self.world.facts.keys().flat_map(Term::variables).any(|input| self.is_picked(&input))
    }

    /// The round from any state, and what it does to these conditions.
    pub fn image(&self, conditions: &[Term], goal: &Goal, picks: Picks) -> Option<Image> {
        let (machine, mut state, is_recursion) = (&self.machine, self.start.clone(), goal.is_recursion());
        let mut world = World { facts: self.world.facts.clone(), obligations: Vec::new() };
        world.facts.retain(|fact, _| picks == Picks::Same || !fact.variables().iter().any(|it| self.is_picked(it)));
        let inputs = machine.program.procedures[state.frame.procedure].inputs.iter().filter(|_| is_recursion);
        // The watcher's own variables keep the values that the start of the round gave them.
        let written = self.steps.iter().flat_map(|step| machine.program.edge(*step).action.writes());
        for variable in written.filter(|each| !goal.is_across_ticks() || !each.name().is_ghost()).chain(inputs) {
            if machine.read(&state, &variable.term()).is_some() {
                machine.write(&mut state, variable, Datum::Open(variable.version(Version::Symbolic(0)).term()));
            }
        }
        let before = conditions.iter().map(|it| machine.evaluate(&state, it, &mut world, &mut Silent).term()).collect();
        let depth = state.callers.len();
        let mut take =
            |step: &Step| machine.take(&mut state, *step, &mut world, &mut Silent) && state.callers.len() >= depth;
        if !self.steps.iter().all(&mut take) || state.callers.len() != depth && !is_recursion {
            return None;
        }
        // Across ticks, the watcher's last condition says that the wait went on and the round was fair.
        let last = machine.program.edge(*self.found.witness.path.last()?).action.terms()[0].conjuncts();
        let is_fair = |part: &Term| goal.is_across_ticks() && part.as_variable().is_some_and(|it| it.name().is_ghost());
        let fair =
            machine.evaluate(&state, &Term::all(last.into_iter().filter(is_fair)), &mut world, &mut Silent).term();
        let after = conditions.iter().map(|it| machine.evaluate(&state, it, &mut world, &mut Silent).term()).collect();
        Some(Image { before, enabled: Term::all(world.obligations).and(&fair), after })
    }
}

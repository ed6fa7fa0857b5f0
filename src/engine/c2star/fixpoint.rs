//! C2* over finite domains. Layer `k` holds, for each phase, the states from which `k` transitions stay inside.
//! The layers shrink until they are empty, which gives the exact depth, or stop changing, which gives a lasso.

use std::cell::Cell;
use std::rc::Rc;

use biodivine_lib_bdd::{Bdd, BddValuation, BddVariable};
use indexmap::{IndexMap, IndexSet};

use super::certificate::Found;
use crate::engine::bdd::{Space, coding_of};
use crate::kernel::{PhasePath, PhaseState};
use crate::logic::Term;
use crate::phase::ComponentProblem;
use crate::smt::{Budget, Stop};

type Layer = Vec<Rc<Bdd>>;

struct Step {
    written: Vec<BddVariable>,
    kept: Vec<BddVariable>,
    /// The domains of the written variables.
    valid: Bdd,
    /// One per target.
    guards: IndexMap<usize, Bdd>,
}

struct Fixpoint<'a> {
    problem: &'a ComponentProblem,
    space: Space<'a>,
    steps: Vec<Step>,
}

/// Past the limit, the search may make `extra` more nodes.
pub fn run(problem: &ComponentProblem, nodes: usize, extra: usize, budget: &Budget) -> Result<Found, Stop> {
    let work = Cell::new(nodes);
    let (fixpoint, valid) = Fixpoint::new(problem, &work, budget)?;
    let mut layers: Vec<Layer> = vec![vec![Rc::new(valid); problem.phases.len()]];
    let (mut layer, mut changed) = (layers[0].clone(), vec![true; problem.phases.len()]);
    let mut depth = 0;
    let first_unsat_depth = loop {
        depth += 1;
        match fixpoint.shrink(&mut layer, &mut changed) {
            Err(stop) if depth <= problem.limit => return Err(stop),
            Err(_) => break None,
            Ok(()) if layer.iter().all(|states| states.is_false()) => break Some(depth),
            Ok(()) if !changed.contains(&true) => {
                work.set(nodes);
                return Ok(Found { depth: None, path: fixpoint.lasso(&layer)?, encoding: None });
            }
            Ok(()) if depth <= problem.limit => layers.push(layer.clone()),
            Ok(()) if depth == problem.limit + 1 => work.set(extra),
            Ok(()) => {}
        }
    };
    work.set(nodes);
    let mut state = fixpoint.start(&layers[layers.len() - 1]);
    let mut states = vec![fixpoint.decode(&state)];
    for layer in layers.iter().rev().skip(1) {
        state = fixpoint.successor(&state, layer)?;
        states.push(fixpoint.decode(&state));
    }
    let encoding = Some(fixpoint.space.encoding());
    Ok(Found { depth: first_unsat_depth, path: PhasePath { states, loop_start: None }, encoding })
}

impl<'a> Fixpoint<'a> {
    fn new(
        problem: &'a ComponentProblem,
        work: &'a Cell<usize>,
        budget: &'a Budget,
    ) -> Result<(Fixpoint<'a>, Bdd), Stop> {
        let codings = problem.variables.iter().map(|(variable, domain)| Some((variable.clone(), coding_of(domain)?)));
        let codings: IndexMap<_, _> = codings.collect::<Option<_>>().ok_or(Stop::gave_up("a domain is infinite"))?;
        let needs_order = codings.values().any(|coding| coding.width() > 1);
        let guards: Vec<Term> = problem
            .phases
            .iter()
            .flat_map(|phase| &phase.transitions)
            .filter(|_| needs_order)
            .map(|(guard, _)| guard.clone())
            .collect();
        let space = Space::new(&codings, &guards, work, budget)?;
        let mut domains = Vec::new();
        for (variable, domain) in &problem.variables {
            domains.push(space.and(&space.coded(variable)?, &space.condition(&domain.holds(&variable.term()))?)?);
        }
        let all = |positions: &[usize]| {
            positions.iter().try_fold(space.constant(true), |all, at| space.and(&all, &domains[*at]))
        };
        let (every, mut steps) = ((0..domains.len()).rev().collect::<Vec<_>>(), Vec::new());
        for phase in &problem.phases {
            let mut guards = IndexMap::new();
            for (guard, target) in &phase.transitions {
                let known = guards.entry(*target).or_insert_with(|| space.constant(false));
                *known = space.or(known, &space.condition(guard)?)?;
            }
            let bits = |written: bool| {
                space.bits_of(
                    every.iter().filter(|at| phase.writes.contains(at) == written).map(|at| &problem.variables[*at].0),
                )
            };
            steps.push(Step { written: bits(true), kept: bits(false), valid: all(&phase.writes)?, guards });
        }
        let valid = all(&every)?;
        if !space.and(&valid, &space.take_undefined())?.is_false() {
            return Err(Stop::gave_up("a guard can divide by zero"));
        }
        Ok((Fixpoint { problem, space, steps }, valid))
    }

    /// Only phases with a successor that changed are computed again.
    fn shrink(&self, layer: &mut Layer, changed: &mut [bool]) -> Result<(), Stop> {
        let mut updates = Vec::new();
        for (phase, step) in self.steps.iter().enumerate() {
            if layer[phase].is_false() || !step.guards.keys().any(|target| changed[*target]) {
                continue;
            }
            let mut states = self.space.constant(false);
            for (target, guard) in &step.guards {
                states = self.space.or(&states, &self.space.project(guard, &layer[*target], &step.written)?)?;
            }
            let states = self.space.and(&states, &step.valid)?;
            // Equal sets may list their nodes in different orders.
            if states.size() != layer[phase].size()
                || states != *layer[phase] && !self.space.without(&layer[phase], &states)?.is_false()
            {
                updates.push((phase, Rc::new(states)));
            }
        }
        changed.fill(false);
        for (phase, states) in updates {
            (layer[phase], changed[phase]) = (states, true);
        }
        Ok(())
    }

    fn start(&self, layer: &Layer) -> (usize, BddValuation) {
        let phase = layer.iter().position(|states| !states.is_false()).unwrap_or(0);
        (phase, self.space.pick(&layer[phase], &self.space.origin()))
    }

    /// A next state inside `layer` that changes little.
    fn successor(&self, (phase, state): &(usize, BddValuation), layer: &Layer) -> Result<(usize, BddValuation), Stop> {
        let step = &self.steps[*phase];
        if let Some((target, _)) =
            step.guards.iter().find(|(target, guard)| guard.eval_in(state) && layer[**target].eval_in(state))
        {
            return Ok((*target, state.clone()));
        }
        for (target, guard) in step.guards.iter().filter(|_| !step.written.is_empty()) {
            let options = self.space.and(&self.space.agreeing(guard, state, &step.kept)?, &layer[*target])?;
            if !options.is_false() {
                return Ok((*target, self.space.pick(&options, state)));
            }
        }
        Err(Stop::gave_up("a path could not be followed"))
    }

    /// Any state may come first, so the witness is the loop alone.
    fn lasso(&self, layer: &Layer) -> Result<PhasePath, Stop> {
        const LOOK_BACK: usize = 32;
        let (mut visited, mut state) = (IndexSet::new(), self.start(layer));
        while visited.insert(state.clone()) {
            let step = &self.steps[state.0];
            let closes = |(phase, earlier): &&(usize, BddValuation)| {
                step.guards.get(phase).is_some_and(|guard| guard.eval_in(earlier))
                    && step.kept.iter().all(|bit| earlier.value(*bit) == state.1.value(*bit))
            };
            state = match visited.iter().rev().take(LOOK_BACK).find(closes) {
                Some(earlier) => earlier.clone(),
                None => self.successor(&state, layer)?,
            };
        }
        let round = visited.iter().skip(visited.get_index_of(&state).unwrap_or(0)).chain([&state]);
        Ok(PhasePath { states: round.map(|state| self.decode(state)).collect(), loop_start: Some(0) })
    }

    fn decode(&self, (phase, state): &(usize, BddValuation)) -> PhaseState {
        let value = |(variable, _): &(crate::logic::Variable, _)| {
            self.space.value(variable, state).map_or(variable.term(), Term::from)
        };
        PhaseState { phase: *phase, values: self.problem.variables.iter().map(value).collect() }
    }
}

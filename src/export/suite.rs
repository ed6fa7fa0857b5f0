//! Tables that reach a system's objectives. Random runs make most; the portfolio reaches the rest or proves them dead.
//! What a table reaches is measured on the interpreter.

use std::sync::Mutex;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::objectives::{Objective, objectives};
use crate::engine::{Outcome, Portfolio, Subject, covering_runs, locked};
use crate::exec::{Machine, Silent, State, Walker, Witness, World};
use crate::ir::{Check, CheckKind, Program, Role};
use crate::logic::Term;
use crate::smt::Budget;
use crate::table::{Columns, Record};

const MOST_TRIES: u64 = 50;
const LONGEST_TICK: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// By the table at this position, in this tick.
    Reached(usize, usize),
    /// Proved unreachable.
    Dead,
    Unknown(String),
}

pub struct Suite {
    /// Each as CSV, with its number of ticks.
    pub tables: Vec<(String, usize)>,
    pub objectives: Vec<(Objective, Standing)>,
}

/// `progress` hears what is being done.
pub fn suite(columns: &Columns, portfolio: &Portfolio, budget: &Budget, progress: &dyn Fn(String)) -> Suite {
    let (program, objectives) = objectives(columns.plan, columns.program);
    let untried =
        |objective| (objective, Standing::Unknown("time ran out before it was reached or proved dead".into()));
    let mut suite = Suite { tables: Vec::new(), objectives: objectives.into_iter().map(untried).collect() };
    let observed =
        columns.system.variables.iter().filter(|state| state.node.is_some()).map(|state| state.variable.clone());
    progress(format!("running the system, for {} objectives", suite.objectives.len()));
    for run in covering_runs(&program, &suite.open(), &observed.collect::<Vec<_>>(), budget) {
        suite.add(columns, &program, &run);
    }
    let (open, budget) = (suite.open(), budget.restarted());
    progress(format!("solving for {} objectives", open.len()));
    // The system's own invariants are lemmas for the proofs, but need no answer.
    let lemmas =
        program.procedures[0].checks().filter(|it| matches!(it.kind, CheckKind::Invariant | CheckKind::Requirement));
    let (checks, outcomes) =
        (indexmap::IndexSet::<_>::from_iter(open.iter().cloned().chain(lemmas)), Mutex::new(FxHashMap::default()));
    let effort = if open.is_empty() { 0..0 } else { Portfolio::ALL_ROUNDS };
    portfolio.decide(&Subject::system(&program), &Vec::from_iter(checks), effort, &budget, &|check, outcome| {
        let mut outcomes = locked(&outcomes);
        outcomes.extend(open.contains(check).then(|| (check.clone(), outcome)));
        if outcomes.len() == open.len() {
            budget.cancel();
        }
    });
    let outcomes = std::mem::take(&mut *locked(&outcomes));
    let length = |at: &usize| match outcomes.get(&suite.objectives[*at].0.check) {
        Some(Outcome::Violated(found)) => found.witness.path.len(),
        _ => 0,
    };
    let mut order = Vec::from_iter(0..suite.objectives.len());
    order.sort_by_key(|at| std::cmp::Reverse(length(at)));
    for at in order {
        match (outcomes.get(&suite.objectives[at].0.check), &suite.objectives[at].1) {
            (Some(Outcome::Proved(_)), Standing::Unknown(_)) => suite.objectives[at].1 = Standing::Dead,
            (Some(Outcome::Violated(found)), Standing::Unknown(_)) => {
                suite.objectives[at].1 =
                    Standing::Unknown("it is reached, but no way was found to end that tick".into());
                let finished = (0..MOST_TRIES).find_map(|seed| with_its_tick_finished(&program, &found.witness, seed));
                finished.iter().for_each(|run| suite.add(columns, &program, run));
            }
            _ => {}
        }
    }
    suite.objectives.retain(|(objective, _)| objective.kind.is_some());
    suite.objectives.sort_by_key(|(objective, _)| objective.span);
    suite
}

impl Suite {
    fn open(&self) -> Vec<Check> {
        let open = self.objectives.iter().filter(|(_, standing)| matches!(standing, Standing::Unknown(_)));
        open.map(|(objective, _)| objective.check.clone()).collect()
    }

    fn add(&mut self, columns: &Columns, program: &Program, run: &Witness) {
        let is_open = |(_, (_, standing)): &(usize, &(_, Standing))| matches!(standing, Standing::Unknown(_));
        let positions: FxHashMap<_, _> =
            self.objectives.iter().enumerate().filter(is_open).map(|(at, (it, _))| (it.check.clone(), at)).collect();
        let mut watched = FxHashMap::<_, Vec<(usize, &Term)>>::default();
        for (procedure, graph) in program.procedures.iter().enumerate() {
            for (edge, at) in graph.edges.iter().filter_map(|edge| Some((edge, *positions.get(&edge.check()?)?))) {
                watched.entry((procedure, edge.from)).or_default().push((at, edge.action.terms()[0]));
            }
        }
        let (table, mut ticks, mut steps) = (self.tables.len(), 0_usize, run.path.iter());
        let record = Record::new(columns, program, run, |machine: &Machine, state: &State, world: &mut World| {
            ticks += usize::from(steps.next().is_some_and(|step| program.edge(*step).role == Role::TickStart));
            if let Some(here) = watched.get_mut(&(state.frame.procedure, state.frame.location)) {
                for (at, _) in
                    here.extract_if(.., |(_, it)| machine.evaluate(state, it, world, &mut Silent).truth() == Some(true))
                {
                    self.objectives[at].1 = Standing::Reached(table, ticks.saturating_sub(1));
                }
            }
        });
        self.tables.push((record.csv(|_| true, true), record.rows.len()));
    }
}

/// From an execution up to an objective, one that goes on at random until a tick has ended.
fn with_its_tick_finished(program: &Program, witness: &Witness, seed: u64) -> Option<Witness> {
    let (mut walker, mut path) = (Walker::new(program, seed), witness.path[..witness.path.len() - 1].to_vec());
    walker.world.facts = witness.facts.clone();
    let mut state = walker.machine.start();
    path.iter().all(|step| walker.steer(&mut state, *step)).then_some(())?;
    let mut has_ticked = path.iter().any(|step| program.edge(*step).role == Role::TickStart);
    for _ in 0..LONGEST_TICK {
        if has_ticked && state.frame.call.is_none() && Some(state.frame.location) == program.point() {
            return Some(Witness { path, facts: walker.world.facts });
        }
        let mut ways: Vec<_> = walker.machine.outgoing(&state).filter(|step| !program.edge(*step).fails()).collect();
        ways.shuffle(&mut walker.dice.random);
        let is_closed = |walker: &mut Walker, step| matches!(&program.edge(step).action, crate::ir::Action::Assume(it) if walker.machine.evaluate(&state, it, &mut walker.world, &mut Silent).truth() == Some(false));
        ways.retain(|step| !is_closed(&mut walker, *step));
        let step = ways.into_iter().find(|step| walker.steer(&mut state, *step))?;
        has_ticked |= program.edge(step).role == Role::TickStart;
        path.push(step);
    }
    None
}

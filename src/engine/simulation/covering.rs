//! Few, short runs that together reach many error locations and would kill many mutants. Each run goes to the deepest
//! target that is left, and then on to others for as long as that is shorter than a run of their own.

use rand::Rng;
use rustc_hash::FxHashSet;

use super::drift::Drift;
use super::explorer::Explorer;
use super::focus::Focus;
use super::mutants::{Mutant, mutants};
use super::runner::Runner;
use super::scenario::{Scenario, Segment};
use crate::engine::transition::{INNER_ROUNDS, TransitionSystem, Wire};
use crate::exec::Witness;
use crate::ir::{Check, Program};
use crate::kernel::Question;
use crate::logic::Variable;
use crate::smt::{Budget, Work};

const EXPLORING: Work = Work::thousands(250);
const SEARCHING: Work = Work::thousands(600);
const SHRINKING: Work = Work::thousands(15);
const EXTENDING: Work = Work::thousands(40);
/// Inputs that are tried from each sample.
const TRIES: usize = 6;
/// In rounds. No mutant is worth a longer table of its own.
const LONG_WAY: u64 = 10_000;

#[derive(Clone, Copy)]
enum Target {
    Reached(Wire),
    Shown(Mutant),
}

struct Cover<'a> {
    system: &'a TransitionSystem,
    explorer: Explorer,
    is_next: Vec<bool>,
    /// Each with the shortest way to it that is known.
    open: Vec<(Target, Option<Scenario>)>,
    /// What the latest run hits besides the target that it set out for.
    closed: Vec<(Target, Option<Scenario>)>,
    values: Vec<i64>,
}

/// Executions of whole ticks, each handed over as it is found. `observed` are the variables that a test compares.
pub fn covering_runs(
    program: &Program,
    checks: &[Check],
    observed: &[Variable],
    budget: &Budget,
    mut found: impl FnMut(Witness),
) {
    let question = Question::new(program, checks);
    let in_time = INNER_ROUNDS.iter().take_while(|_| !budget.is_out_of_time());
    for system in in_time.map_while(|rounds| TransitionSystem::keeping(&question, *rounds, observed.to_vec()).ok()) {
        let (mut explorer, stage) = (Explorer::new(&system), system.round());
        // A check that never fails keeps the runs going.
        explorer.look_for(&system, &[Check::probe("nothing")]);
        explorer.explore(&system, &Budget::new(budget.time_left() / 3).granting(EXPLORING));
        if explorer.has_overflowed {
            continue;
        }
        let mut is_next = vec![false; stage.circuit.gates.len()];
        let compared: FxHashSet<_> = observed.iter().map(Variable::term).collect();
        let seen = stage.next.iter().zip(&system.state).filter(|(_, part)| compared.contains(*part));
        seen.for_each(|(wire, _)| is_next[*wire] = true);
        let targets =
            stage.failures.values().copied().map(Target::Reached).chain(mutants(stage).into_iter().map(Target::Shown));
        let mut cover = Cover {
            system: &system,
            explorer,
            is_next,
            open: targets.map(|it| (it, None)).collect(),
            closed: Vec::new(),
            values: Vec::new(),
        };
        // Ways are of use only if time is left to make runs of them.
        cover.find_ways(&Budget::new(budget.time_left() / 2).granting(SEARCHING));
        while let Some(mut run) = (!budget.is_out_of_time()).then(|| cover.next_run(budget)).flatten() {
            tracing::debug!("a run of {} rounds leaves {} targets", run.rounds(), cover.open.len());
            let (planned, execution) = (run.rounds(), run.cut_to_execution(&system, &question));
            if execution.is_none() || run.rounds() < planned {
                cover.reopen();
                execution.iter().for_each(|_| _ = cover.close_along(&run, budget));
            }
            execution.into_iter().for_each(|it| found(it.unabridged()));
        }
        return;
    }
}

impl Target {
    /// In a round that ends.
    fn is_hit(self, runner: &Runner, values: &mut [i64], is_next: &[bool]) -> bool {
        values[runner.stage.arrives] != 0
            && match self {
                Target::Reached(wire) => values[wire] != 0,
                Target::Shown(mutant) => mutant.shows(runner.stage, values, is_next),
            }
    }
}

impl<'a> Cover<'a> {
    /// The open targets that the evaluated round hits, among those that are `wanted`.
    fn hits(&mut self, runner: &Runner, wanted: impl Fn(&Option<Scenario>) -> bool) -> Vec<usize> {
        self.values.clone_from(&runner.values);
        let is_hit =
            |at: &usize| wanted(&self.open[*at].1) && self.open[*at].0.is_hit(runner, &mut self.values, &self.is_next);
        (0..self.open.len()).filter(is_hit).collect()
    }

    fn find_ways(&mut self, budget: &Budget) {
        let (mut runner, mut order) =
            (Runner::new(self.system.round()), Vec::from_iter(0..self.explorer.samples.all.len()));
        order.sort_by_key(|at| self.explorer.samples.all[*at].origin.depth);
        // A first pass over all samples leaves the work to the deep ones too.
        for (sample, tries) in
            [1..TRIES, TRIES..4 * TRIES].into_iter().flat_map(|tries| order.iter().map(move |it| (*it, tries.clone())))
        {
            if budget.is_spent() && tries.start > 1 || budget.is_out_of_time() {
                break;
            }
            runner.state.copy_from_slice(&self.explorer.samples.all[sample].state);
            let held = self.explorer.last_inputs(runner.stage, sample);
            for number in tries.take_while(|_| !budget.is_out_of_time()) {
                runner.inputs.clone_from(&held);
                (0..(number - 1).min(1 + number % 3)).for_each(|_| self.explorer.vary(&mut runner));
                self.explorer.repair(&mut runner);
                for at in self.hits(&runner, Option::is_none) {
                    let mut way = self.explorer.samples.scenario(self.explorer.samples.all[sample].origin);
                    way.segments.push(Segment::holding(runner.inputs.clone(), 1));
                    self.open[at].1 = Some(way);
                }
                budget.charge(Work(runner.work().0 + self.open.len() as u64 / 100));
            }
        }
        self.open.retain(|(_, way)| way.is_some());
        self.sort();
    }

    /// The last is next. Long ways wait, since they may use up the time and shorter runs often hit their targets.
    fn sort(&mut self) {
        self.open.sort_by_key(|(_, way)| way.as_ref().map(|it| (it.rounds() <= LONG_WAY, it.rounds())));
    }

    fn close(&mut self, hits: &[usize]) {
        self.closed.extend(hits.iter().rev().map(|at| self.open.remove(*at)));
    }

    fn reopen(&mut self) {
        self.open.append(&mut self.closed);
        self.sort();
    }

    /// Gives the runner at its end.
    fn close_along(&mut self, run: &Scenario, budget: &Budget) -> Runner<'a> {
        let (first, mut runner) = (run.begun(self.system).state, Runner::new(self.system.round()));
        let mut note = |runner: &Runner| {
            let hits = if budget.is_out_of_time() { Vec::new() } else { self.hits(runner, |_| true) };
            self.close(&hits);
            false
        };
        run.clone().up_to(&mut note, &first, &mut runner);
        runner
    }

    fn next_run(&mut self, budget: &Budget) -> Option<Scenario> {
        let mut run = loop {
            let (target, way) = self.open.pop()?;
            let is_hit = |runner: &Runner| target.is_hit(runner, &mut runner.values.clone(), &self.is_next);
            let run = way?.shrunk(self.system, &Focus::default(), is_hit, &budget.granting(SHRINKING));
            if matches!(target, Target::Reached(_)) || run.rounds() <= LONG_WAY {
                break run;
            }
        };

        self.closed.clear();
        let mut runner = self.close_along(&run, budget);
        let mut share = budget.granting(EXTENDING);
        while !share.is_spent() && !self.open.is_empty() {
            let (state, inputs) = (runner.state.clone(), runner.inputs.clone());
            match self.extension(&mut runner, &share) {
                Some(segments) => {
                    run.segments.extend(segments);
                    share = budget.granting(EXTENDING);
                }
                None => (runner.state, runner.inputs) = (state, inputs),
            }
        }
        Some(run)
    }

    /// One random try at going on to a target, which it then closes.
    fn extension(&mut self, runner: &mut Runner, budget: &Budget) -> Option<Vec<Segment>> {
        let deepest = self.open.last()?.1.as_ref()?.rounds();
        let (mut segments, mut rounds) = (Vec::<Segment>::new(), 0);
        for _ in 0..self.explorer.dice.random_range(1..6) {
            self.explorer.vary(runner);
            self.explorer.repair(runner);
            runner.ramp(&Drift::default());
            segments.push(Segment::holding(runner.inputs.clone(), 0));
            for _ in 0..[1, 1, 2, 12, 40][self.explorer.dice.random_range(0..5)] {
                let arrives = runner.evaluate();
                budget.charge(Work(1 + runner.work().0 + self.open.len() as u64 / 100));
                let hits = self.hits(runner, |way| way.as_ref().is_some_and(|own| rounds <= own.rounds() + 2));
                arrives.then(|| runner.commit())?;
                let calm = if hits.is_empty() { runner.calm_rounds(deepest).saturating_sub(1) } else { 0 };
                let taken = 1 + runner.leap(calm);
                segments.last_mut()?.rounds += taken;
                rounds += taken;
                if !hits.is_empty() {
                    self.close(&hits);
                    return Some(segments);
                }
                (rounds <= deepest + 2 && !budget.is_out_of_time()).then_some(())?;
            }
        }
        None
    }
}

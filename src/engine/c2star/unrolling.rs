//! C2* with the solver: one more transition at a time, with a symbolic phase at each, and a query for a lasso.

use std::time::Duration;

use crate::engine::solver::{Answer, Lease, Session};
use crate::engine::{Budget, C2star, Certificate, PhasePath, PhaseState, Stop, flag};
use crate::logic::{Sort, Term, Variable};
use crate::phase::ComponentProblem;

struct Unrolling<'a> {
    problem: &'a ComponentProblem,
    /// Whether any phase writes each variable; the others need no copies.
    written: Vec<bool>,
}

/// With finite domains it goes past the limit while `extra` lasts.
pub fn run(
    problem: &ComponentProblem,
    lease: &mut Lease,
    budget: &Budget,
    extra: &Budget,
) -> Result<Certificate, Stop> {
    let unrolling = Unrolling::new(problem);
    let is_finite = problem
        .variables
        .iter()
        .zip(&unrolling.written)
        .all(|((_, domain), written)| !written || domain.size().is_some());
    let mut session = Session::new(lease, budget);
    session.assert(problem.axioms.iter().chain([&unrolling.valid(0)]));
    let (mut steps, mut at_limit) = (Vec::new(), None);
    for depth in 1.. {
        steps.push(flag(format_args!("step {depth}")));
        session.assert([&unrolling.valid(depth), &steps[depth - 1].implies(&unrolling.transition(depth))]);
        session.set_patience(at_limit.as_ref().map(|_| extra.remaining()));
        match (session.check(&steps)?, at_limit.take()) {
            (Answer::Unsatisfiable, Some(path)) => return Ok(Certificate::of_depth(problem, Some(depth), path)),
            (Answer::Unsatisfiable, None) if session.check(&steps[..depth - 1])? == Answer::Satisfiable => {
                return Ok(Certificate::of_depth(problem, Some(depth), unrolling.path(depth - 1, None, &mut session)?));
            }
            (Answer::Satisfiable, None) if depth == problem.limit => {
                at_limit = Some(unrolling.path(depth, None, &mut session)?)
            }
            (Answer::Satisfiable, path) => at_limit = path,
            (_, Some(path)) => return Ok(Certificate::of_depth(problem, None, path)),
            _ => break,
        }
        let closed = flag(format_args!("lasso {depth}"));
        let repeats =
            unrolling.state(0).into_iter().zip(unrolling.state(depth)).map(|(first, last)| first.equals(&last));
        session.assert([&closed.implies(&Term::all(repeats))]);
        session.set_patience(Some((budget.remaining() / 8).max(Duration::from_millis(1))));
        if session.check(&[&steps[..], &[closed]].concat())? == Answer::Satisfiable {
            return Ok(Certificate::new(C2star::Infinite, None, unrolling.path(depth, Some(0), &mut session)?));
        }
        if let Some(path) = at_limit.take_if(|_| !is_finite || extra.is_spent()) {
            return Ok(Certificate::of_depth(problem, None, path));
        }
    }
    Err(Stop::gave_up("the solver could not decide the guards"))
}

/// `P_S(depth)`
pub fn paths(problem: &ComponentProblem, depth: usize) -> Vec<Term> {
    let unrolling = Unrolling::new(problem);
    let steps = (1..=depth).flat_map(|step| [unrolling.valid(step), unrolling.transition(step)]);
    problem.axioms.iter().cloned().chain([unrolling.valid(0)]).chain(steps).collect()
}

impl Unrolling<'_> {
    fn new(problem: &ComponentProblem) -> Unrolling<'_> {
        let is_written = |at: usize| problem.phases.iter().any(|phase| phase.writes.contains(&at));
        Unrolling { problem, written: (0..problem.variables.len()).map(is_written).collect() }
    }

    fn phase(&self, step: usize) -> Term {
        Variable::new(format!("phase {step}"), Sort::Int).term()
    }

    fn value(&self, position: usize, step: usize) -> Term {
        self.problem.variables[position].0.version(if self.written[position] { step } else { 0 }).term()
    }

    /// The phase, then the variables.
    fn state(&self, step: usize) -> Vec<Term> {
        [self.phase(step)]
            .into_iter()
            .chain((0..self.written.len()).map(|position| self.value(position, step)))
            .collect()
    }

    fn valid(&self, step: usize) -> Term {
        let domains = self
            .problem
            .variables
            .iter()
            .enumerate()
            .map(|(position, (_, domain))| domain.holds(&self.value(position, step)));
        Term::all(domains.chain([Term::some(
            (0..self.problem.phases.len()).map(|phase| self.phase(step).equals(&Term::integer(phase))),
        )]))
    }

    fn transition(&self, step: usize) -> Term {
        let (before, after) = (self.state(step - 1), self.state(step));
        let is_in = |state: &[Term], phase: usize| state[0].equals(&Term::integer(phase));
        let updated = |variable: &Variable| {
            Some(after[1 + self.problem.variables.iter().position(|(each, _)| each == variable)?].clone())
        };
        let phases = || self.problem.phases.iter().enumerate();
        let moves = phases().map(|(at, phase)| {
            let options =
                phase.transitions.iter().map(|(guard, target)| guard.substitute(updated).and(&is_in(&after, *target)));
            is_in(&before, at).implies(&Term::some(options))
        });
        let frames = (0..self.written.len()).map(|position| {
            let writers =
                phases().filter(|(_, phase)| phase.writes.contains(&position)).map(|(at, _)| is_in(&before, at));
            Term::some(writers).or(&before[position + 1].equals(&after[position + 1]))
        });
        Term::all(moves.chain(frames))
    }

    fn path(&self, transitions: usize, loop_start: Option<usize>, session: &mut Session) -> Result<PhasePath, Stop> {
        let mut states: Vec<PhaseState> = Vec::new();
        for step in 0..=transitions {
            let terms = self.state(step);
            // What no formula mentions is free.
            let (known, free): (Vec<_>, Vec<_>) = terms.iter().cloned().partition(|term| session.knows(term));
            let mut values: rustc_hash::FxHashMap<_, _> = known.iter().cloned().zip(session.values(&known)?).collect();
            values.extend(free.into_iter().map(|term| (term.clone(), term.sort().first_value().map(Term::from))));
            let values: Option<Vec<_>> = terms.iter().map(|term| values[term].clone()).collect();
            let mut values = values.ok_or(Stop::gave_up("its witness needs a value that cannot be written down"))?;
            let phase = values.remove(0).as_value().and_then(|value| value.as_integer()?.try_into().ok()).unwrap_or(0);
            states.push(PhaseState { phase, values });
        }
        Ok(PhasePath { states, loop_start })
    }
}

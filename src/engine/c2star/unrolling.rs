//! C2* with the solver: one more transition at a time, with a symbolic phase at each, and a query for a lasso.

use super::certificate::Found;
use crate::kernel::{PathFormula, PhasePath, PhaseState};
use crate::logic::Term;
use crate::phase::ComponentProblem;
use crate::smt::{Answer, Budget, Lease, Session, Stop, Work, flag};

const FOR_A_LASSO: Work = Work::thousands(1_000);

/// With finite domains it goes past the limit for `extra` more work.
pub fn run(problem: &ComponentProblem, lease: &mut Lease, budget: &Budget, extra: Work) -> Result<Found, Stop> {
    let (formula, budget) = (PathFormula::new(problem), &budget.granting(Work::UNLIMITED));
    let mut variables = problem.variables.iter().zip(&formula.written);
    let is_finite = variables.all(|((_, domain), written)| !written || domain.size().is_some());
    let mut session = Session::new(lease, budget);
    session.assert(formula.axioms().iter().chain([&formula.valid(0)]));
    let (mut steps, mut at_limit, mut last) = (Vec::new(), None, Work::UNLIMITED);
    let found = |depth, path| Ok(Found { depth, path, encoding: None });
    for depth in 1.. {
        steps.push(flag("step", depth));
        session.assert([&formula.valid(depth), &steps[depth - 1].implies(&formula.transition(depth))]);
        session.set_patience(at_limit.as_ref().map(|_| extra));
        match (session.check(&steps)?, at_limit.take()) {
            (Answer::Unsatisfiable, Some(path)) => return found(Some(depth), path),
            (Answer::Unsatisfiable, None) if session.check(&steps[..depth - 1])? == Answer::Satisfiable => {
                return found(Some(depth), path(&formula, depth - 1, None, &mut session)?);
            }
            (Answer::Satisfiable, None) if depth == problem.limit => {
                (at_limit, last) = (Some(path(&formula, depth, None, &mut session)?), Work(budget.used().0 + extra.0));
            }
            (Answer::Satisfiable, path) => at_limit = path,
            (_, Some(path)) => return found(None, path),
            _ => break,
        }
        let closed = flag("lasso", depth);
        let repeats = formula.state(0).into_iter().zip(formula.state(depth)).map(|(first, last)| first.equals(&last));
        session.assert([&closed.implies(&Term::all(repeats))]);
        session.set_patience(Some(FOR_A_LASSO));
        if session.check(&[&steps[..], &[closed]].concat())? == Answer::Satisfiable {
            return found(None, path(&formula, depth, Some(0), &mut session)?);
        }
        if let Some(path) = at_limit.take_if(|_| !is_finite || budget.used() > last) {
            return found(None, path);
        }
    }
    Err(Stop::gave_up("the solver could not decide the guards"))
}

fn path(
    formula: &PathFormula,
    transitions: usize,
    loop_start: Option<usize>,
    session: &mut Session,
) -> Result<PhasePath, Stop> {
    let mut states: Vec<PhaseState> = Vec::new();
    for step in 0..=transitions {
        let terms = formula.state(step);
        // What no formula mentions is free.
        let (known, free): (Vec<_>, Vec<_>) = terms.iter().cloned().partition(|term| session.script.declares(term));
        let mut values: rustc_hash::FxHashMap<_, _> = known.iter().cloned().zip(session.values(&known)?).collect();
        values.extend(free.into_iter().map(|term| (term.clone(), term.sort().first_value().map(Term::from))));
        let values: Option<Vec<_>> = terms.iter().map(|term| values[term].clone()).collect();
        let mut values = values.ok_or(Stop::gave_up("its witness needs a value that cannot be written down"))?;
        let phase = values.remove(0).as_value().and_then(|value| value.as_integer()?.try_into().ok()).unwrap_or(0);
        states.push(PhaseState { phase, values });
    }
    Ok(PhasePath { states, loop_start })
}

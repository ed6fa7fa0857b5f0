//! The C2* check of one component.

mod fixpoint;
mod unrolling;

use std::sync::Arc;

use super::solver::Lease;
use super::{Budget, C2star, Certificate, Engine, Obligation, PhasePath, Proof, Stop, witness};
use crate::logic::{Term, fingerprint};
use crate::phase::ComponentProblem;

impl Certificate {
    /// For a certified component, the formula that says no path has `first_unsat_depth` transitions.
    pub fn proof(&self, problem: &ComponentProblem) -> Option<Proof> {
        let depth = self.first_unsat_depth.filter(|_| self.c2star == C2star::Certified)?;
        let title = format!("no path of {depth} transitions stays in the component");
        let obligations = vec![Obligation { title, formulas: unrolling::paths(problem, depth) }];
        Some(Proof { method: "C2*".into(), invariants: Vec::new(), obligations })
    }

    fn new(c2star: C2star, first_unsat_depth: Option<usize>, witness: PhasePath) -> Certificate {
        Certificate { c2star, first_unsat_depth, witness: Some(witness), reason: None }
    }

    /// `depth` is the first at which no path exists, if that is known.
    fn of_depth(problem: &ComponentProblem, depth: Option<usize>, witness: PhasePath) -> Certificate {
        let is_within = depth.is_some_and(|depth| depth <= problem.limit);
        Certificate::new(if is_within { C2star::Certified } else { C2star::Unproved }, depth, witness)
    }
}

impl Engine {
    /// Never `Unsupported`: the problem does not know which guards were `*`.
    pub fn certify(&self, problem: &ComponentProblem, budget: &Budget) -> Arc<Certificate> {
        let key = fingerprint(problem);
        self.certificates.get(key, budget).unwrap_or_else(|| {
            self.count_problem();
            let certificate = Arc::new(self.find_certificate(problem, budget).unwrap_or_else(|stop| Certificate {
                c2star: C2star::Unknown,
                first_unsat_depth: None,
                witness: None,
                reason: Some(stop.reason()),
            }));
            self.certificates.put(
                key,
                certificate.clone(),
                certificate.c2star != C2star::Unknown && !budget.is_spent(),
                budget,
            );
            certificate
        })
    }

    fn find_certificate(&self, problem: &ComponentProblem, budget: &Budget) -> Result<Certificate, Stop> {
        let mut lease = self.pool.lease(budget)?;
        // Looking past the limit only improves the advice, so it must leave time for refinement.
        let (share, extra) = (budget.slice(budget.remaining() / 2), budget.slice(budget.remaining() / 3));
        let finite =
            if self.is_disabled("diagrams") { Err(Stop::OutOfTime) } else { fixpoint::run(problem, &share, &extra) };
        let certificate = finite.or_else(|_| unrolling::run(problem, &mut lease, budget, &extra))?;
        match &certificate.witness {
            Some(path) if replay(problem, path, &mut lease, budget)? => Ok(certificate),
            _ => Err(Stop::gave_up("its witness failed the replay")),
        }
    }
}

/// Each state lies in the domains, changes only what its phase writes, and satisfies a guard towards the next.
pub(super) fn replay(
    problem: &ComponentProblem,
    path: &PhasePath,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut claims = Vec::new();
    for state in &path.states {
        claims.extend(problem.variables.iter().zip(&state.values).map(|((_, domain), value)| domain.holds(value)));
    }
    let positions: rustc_hash::FxHashMap<_, _> =
        problem.variables.iter().enumerate().map(|(at, (variable, _))| (variable, at)).collect();
    for pair in path.states.windows(2) {
        let (phase, after) = (&problem.phases[pair[0].phase], &pair[1]);
        let changed = (0..positions.len()).filter(|at| pair[0].values[*at] != after.values[*at]);
        claims.extend(changed.map(|at| Term::from(phase.writes.contains(&at))));
        let guards = phase.transitions.iter().filter(|(_, target)| *target == after.phase);
        claims.push(Term::some(
            guards.map(|(guard, _)| guard.substitute(|variable| Some(after.values[*positions.get(variable)?].clone()))),
        ));
    }
    claims.extend(
        path.loop_start
            .map(|start| Term::from(start + 1 < path.states.len() && path.states.get(start) == path.states.last())),
    );
    let claim = Term::all(claims);
    Ok(claim.is_true() || !claim.is_false() && witness::is_consistent(&problem.axioms, &[claim], lease, budget)?)
}

//! Can an execution of this program reach these error locations? The one way from evidence to a proof that none can.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::axioms::related_axioms;
use super::established::Established;
use super::evidence::Evidence;
use super::finite;
use super::method::Explanation;
use super::obligations::{Argument, Obligation};
use super::proof::{Proof, Proposition};
use super::unfold::Unfolded;
use crate::ir::{Check, Program};
use crate::logic::{Term, fingerprint};
use crate::smt::{Budget, Lease, Session, Stop, Work};

/// Cheap to clone.
#[derive(Clone)]
pub struct Question {
    program: Program,
    fingerprint: u128,
    /// Each has an error location in the program.
    checks: Arc<FxHashSet<Check>>,
    unfolded: Arc<Unfolded>,
    /// Leaving out an axiom can only make a proof fail.
    axioms: Arc<[Term]>,
}

impl Question {
    pub fn new(program: &Program, checks: &[Check]) -> Question {
        let unfolded = Arc::new(Unfolded::new(program, checks));
        let axioms =
            related_axioms(&program.axioms, unfolded.program.edges().flat_map(|edge| edge.action.terms())).into();
        let asked = FxHashSet::from_iter(checks);
        let checks =
            Arc::new(program.edges().filter_map(|edge| edge.check()).filter(|it| asked.contains(it)).collect());
        Question { program: program.clone(), fingerprint: fingerprint(program), checks, unfolded, axioms }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn unfolded(&self) -> &Unfolded {
        &self.unfolded
    }

    /// The unfolded program with the axioms that bear on it.
    pub fn searched(&self) -> Program {
        Program { procedures: self.unfolded.program.procedures.clone(), axioms: self.axioms.clone() }
    }

    pub(super) fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    pub(super) fn asks(&self, check: &Check) -> bool {
        self.checks.contains(check)
    }

    /// The proof covers those of `checks` that the evidence suffices for, which may be none.
    pub fn prove(
        &self,
        checks: &[Check],
        evidence: &Arc<Evidence>,
        explanation: Explanation,
        lease: &mut Lease,
        budget: &Budget,
    ) -> Result<Arc<Proof>, Stop> {
        self.prove_beyond(&mut Established::default(), checks, (evidence, explanation), lease, budget)
    }

    /// The same, without another check of the lemmas that are `established`. Those of the evidence take their place.
    pub fn prove_beyond(
        &self,
        established: &mut Established,
        checks: &[Check],
        (evidence, explanation): (&Arc<Evidence>, Explanation),
        lease: &mut Lease,
        budget: &Budget,
    ) -> Result<Arc<Proof>, Stop> {
        self.prove_in(&mut Session::new(lease, budget), established, checks, evidence, explanation)
    }

    fn prove_in(
        &self,
        session: &mut Session,
        established: &mut Established,
        checks: &[Check],
        evidence: &Arc<Evidence>,
        explanation: Explanation,
    ) -> Result<Arc<Proof>, Stop> {
        if !self.unfolded.complete {
            return Err(Stop::gave_up("the program is too large once its calls are inlined"));
        }
        if !checks.iter().all(|check| self.asks(check)) {
            return Err(Stop::gave_up("the program has no such check"));
        }
        let wanted = FxHashSet::from_iter(checks);
        let has_error_location =
            self.unfolded.program.edges().any(|edge| edge.check().is_some_and(|it| wanted.contains(&it)));
        let proved = match &**evidence {
            _ if !has_error_location => checks.to_vec(),
            Evidence::Invariants { cuts, lemmas, depth } => {
                let argument = Argument::new(self.searched(), cuts, lemmas)?;
                let Argument { clauses, lemmas } = &argument;
                argument.confirm_kept(&established.left_of(&self.unfolded, clauses, lemmas), session)?;
                *established = Established::new(&self.unfolded, clauses, lemmas);
                argument.confirm(checks, *depth, session)?
            }
            Evidence::States(encoding, sets) => {
                finite::confirm_closed(&self.searched(), checks, encoding, sets, session.budget())?;
                checks.to_vec()
            }
            Evidence::ContradictoryAxioms if session.refutes(&self.program.axioms)? => checks.to_vec(),
            Evidence::ContradictoryAxioms => Vec::new(),
        };
        let (question, accepted, shown, covered) = (self.clone(), evidence.clone(), evidence.clone(), proved.clone());
        let obligations = Box::new(move || question.obligations(&covered, &accepted));
        let proof = Proof::new(Proposition::safe(self.fingerprint, proved), explanation, obligations);
        Ok(Arc::new(proof.shown_by(move || Some(shown.clone()))))
    }

    fn obligations(&self, checks: &[Check], evidence: &Evidence) -> Vec<Obligation> {
        match evidence {
            Evidence::Invariants { cuts, lemmas, depth } => Argument::new(self.searched(), cuts, lemmas)
                .map_or(Vec::new(), |argument| argument.obligations(checks, *depth)),
            Evidence::States(encoding, sets) => {
                self.obligations(checks, &finite::as_invariants(&self.searched(), checks, encoding, sets))
            }
            Evidence::ContradictoryAxioms => {
                let (title, formulas) = ("the axioms contradict each other".into(), self.program.axioms.to_vec());
                vec![Obligation { title, formulas }]
            }
        }
    }
}

/// One conversation with the solver for many small proofs, each of which would cost less than starting another.
pub struct Prover<'a, 'p>(Session<'a, 'p>);

impl<'a, 'p> Prover<'a, 'p> {
    pub fn new(lease: &'a mut Lease<'p>, budget: &'a Budget) -> Prover<'a, 'p> {
        Prover(Session::new(lease, budget))
    }

    /// As [`Question::prove`]. It gives up on a query that takes more than `patience`.
    pub fn prove(
        &mut self,
        question: &Question,
        checks: &[Check],
        evidence: &Arc<Evidence>,
        explanation: Explanation,
        patience: Work,
    ) -> Result<Arc<Proof>, Stop> {
        self.0.set_patience(Some(patience));
        self.0.scoped(|session| question.prove_in(session, &mut Established::default(), checks, evidence, explanation))
    }
}

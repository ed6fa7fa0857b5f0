//! What an engine is, what it gets, and how it hands in what it finds.

use std::sync::{Arc, Mutex, OnceLock};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::deciding::deciding_values;
use super::outcome::Outcome;
use super::reduce::Erased;
use super::rounding::rounded;
use super::store::LemmaSet;
use crate::exec::{Abridged, Bindings};
use crate::ir::{Check, Program};
use crate::kernel::{self, Counterexample, Established, Evidence, Explanation, Lemmas, Method, Question, Unfolded};
use crate::logic::Term;
use crate::smt::{Budget, Lease, Stop, Work};

const FOR_EXPLAINING: Work = Work::thousands(200);
const FOR_ROUNDING: Work = Work::thousands(50);
const LEAST_FOR_THE_KERNEL: Work = Work::thousands(1_000);

/// It keeps what it has learnt from one attempt to the next, and knows nothing of the other engines.
pub trait Engine: Send {
    /// `Err(Stop::Spent)` asks for another attempt with more work; anything else means that it is done.
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop>;
}

pub struct Problem {
    pub question: Question,
    erased: OnceLock<Erased>,
    pub notes: Mutex<Notes>,
}

/// For checks that stay open.
#[derive(Default)]
pub struct Notes {
    pub safe_ticks: Option<usize>,
    pub stuck_at: FxHashMap<Check, Bindings>,
    /// A lemma that a proof needs, and that no run has broken.
    pub wanted: FxHashMap<Check, Term>,
    /// Invariants of an earlier version, or what they may have become.
    pub recalled: Vec<Term>,
    /// The invariants that IC3 has so far, from which a later run can go on.
    pub learnt: Option<LemmaSet>,
}

/// How far IC3 has got with the stated invariants and those that its runs suggest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PreludeReach {
    #[default]
    Nothing,
    /// It has those that are inductive.
    Invariants,
    /// It has also tried them on each check.
    Checks,
}

/// What one lane of engines knows.
#[derive(Clone, Default)]
pub struct Knowledge {
    pub open: Vec<Check>,
    /// Inductive, for `Problem::erased`. Empty until some are found.
    pub lemmas: Lemmas,
    /// What IC3 has proved of the states between ticks.
    pub invariants: IndexSet<Term>,
    pub prelude: PreludeReach,
    /// Checks that are reachable in an approximation, so that probably only a trace is missing.
    pub doubted: Vec<Check>,
}

pub struct Attempt<'a, 'p> {
    pub problem: &'a Problem,
    pub known: &'a mut Knowledge,
    pub lease: &'a mut Lease<'p>,
    pub budget: &'a Budget,
    pub report: &'a (dyn Fn(&[Check], Outcome) + Sync),
}

impl Problem {
    pub fn new(question: Question) -> Problem {
        Problem { question, erased: OnceLock::new(), notes: Mutex::default() }
    }

    pub fn unfolded(&self) -> &Unfolded {
        self.question.unfolded()
    }

    pub fn erased(&self) -> &Erased {
        self.erased.get_or_init(|| Erased::new(self.question.searched()))
    }
}

impl Knowledge {
    pub fn add_lemmas(&mut self, more: Lemmas) {
        self.lemmas.resize(self.lemmas.len().max(more.len()), Vec::new());
        for (own, more) in self.lemmas.iter_mut().zip(more) {
            *own = own.drain(..).chain(more).collect::<indexmap::IndexSet<_>>().into_iter().collect();
        }
    }
}

impl Attempt<'_, '_> {
    pub fn lemmas(&mut self) -> Lemmas {
        self.known.add_lemmas(self.problem.erased().clauses.no_lemmas());
        self.known.lemmas.clone()
    }

    /// The kernel's work is not cut short by the engine's share, but counts towards it.
    fn for_the_kernel(&self) -> Work {
        Work(2 * (self.budget.used().0 + self.budget.work_left().0)).max(LEAST_FOR_THE_KERNEL)
    }

    fn with_kernel<T>(&mut self, check: impl FnOnce(&mut Lease, &Budget) -> T) -> T {
        let budget = self.budget.overdrawn(self.for_the_kernel());
        check(self.lease, &budget)
    }

    /// Returns how many of the checks the kernel accepts the evidence for.
    pub fn prove(
        &mut self,
        checks: &[Check],
        evidence: impl Into<Arc<Evidence>>,
        why: Explanation,
    ) -> Result<usize, Stop> {
        self.prove_beyond(&mut Established::default(), checks, evidence, why)
    }

    /// The same for evidence that took many turns to find, and may take the kernel so much work.
    pub fn prove_within(
        &mut self,
        work: Work,
        checks: &[Check],
        evidence: Evidence,
        why: Explanation,
    ) -> Result<usize, Stop> {
        self.hand_in(work.max(self.for_the_kernel()), &mut Established::default(), checks, (evidence.into(), why))
    }

    /// The same for an engine that hands in its earlier lemmas again.
    pub fn prove_beyond(
        &mut self,
        established: &mut Established,
        checks: &[Check],
        evidence: impl Into<Arc<Evidence>>,
        why: Explanation,
    ) -> Result<usize, Stop> {
        self.hand_in(self.for_the_kernel(), established, checks, (evidence.into(), why))
    }

    fn hand_in(
        &mut self,
        work: Work,
        established: &mut Established,
        checks: &[Check],
        (evidence, why): (Arc<Evidence>, Explanation),
    ) -> Result<usize, Stop> {
        let problem = self.problem;
        if checks.is_empty() {
            return Ok(0);
        }
        // It is charged afterwards, so that the other lane need not do as much again before the proof counts.
        let budget = self.budget.granting(work);
        let proof = problem.question.prove_beyond(established, checks, (&evidence, why), self.lease, &budget);
        proof.iter().for_each(|proof| self.close(proof.checks(), Outcome::Proved(proof.clone())));
        self.budget.charge(budget.used());
        Ok(proof?.checks().len())
    }

    /// One check by the kernel, for evidence that several methods have found together.
    pub fn prove_by_methods(
        &mut self,
        groups: IndexMap<Method, Vec<Check>>,
        evidence: &Arc<Evidence>,
        why: Explanation,
    ) -> Result<(), Stop> {
        let (checks, question) = (Vec::from_iter(groups.values().flatten().cloned()), &self.problem.question);
        let proof = self.with_kernel(|lease, budget| question.prove(&checks, evidence, why, lease, budget))?;
        let proved = rustc_hash::FxHashSet::from_iter(proof.checks());
        for (method, mut own) in groups {
            own.retain(|check| proved.contains(check));
            self.close(&own, Outcome::Proved(proof.explained(Explanation { method, ..proof.explanation.clone() })));
        }
        Ok(())
    }

    pub fn refute(&mut self, witness: impl Into<Abridged>) -> Result<(), Stop> {
        let (program, witness) = (self.problem.question.program(), witness.into());
        let rounder = rounded(program, &witness, self.lease, &self.budget.granting(FOR_ROUNDING));
        let mut confirm = |witness| self.with_kernel(|lease, budget| confirmed(program, witness, lease, budget));
        let found = rounder.and_then(|rounder| confirm(rounder).ok()).map_or_else(|| confirm(witness), Ok)?;
        self.close(&[found.check().clone()], Outcome::Violated(found));
        Ok(())
    }

    fn close(&mut self, checks: &[Check], outcome: Outcome) {
        let closing = rustc_hash::FxHashSet::from_iter(checks);
        let closed: Vec<_> = self.known.open.extract_if(.., |check| closing.contains(check)).collect();
        (self.report)(&closed, outcome);
    }
}

/// The kernel's counterexample, with the values that decide its quantifiers.
pub fn confirmed(
    program: &Program,
    execution: Abridged,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<Arc<Counterexample>, Stop> {
    let found = kernel::confirm(program, execution, lease, budget)?;
    let deciding = deciding_values(&found, lease, &budget.granting(FOR_EXPLAINING)).unwrap_or_default();
    Ok(if deciding.is_empty() { found } else { found.showing(deciding) })
}

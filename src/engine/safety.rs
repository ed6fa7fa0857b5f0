//! Can an execution reach these error locations? First from the cache, then on slices, then on the whole program.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::flatten::Flat;
use super::search::{First, Search};
use super::slice::{Slicer, is_worth_slicing};
use super::{Budget, Engine, Outcome, locked, parallel};
use crate::cfg::{Check, Program};
use crate::logic::fingerprint;

pub struct Subject<'a> {
    pub program: &'a Program,
    pub fingerprint: u128,
    /// Systems are mostly finite and made of independent parts, so diagrams and slices come first.
    pub is_system: bool,
}

impl Subject<'_> {
    pub fn system(program: &Program) -> Subject<'_> {
        Subject { program, fingerprint: fingerprint(program), is_system: true }
    }
}

type Settle<'a> = &'a (dyn Fn(&Check, Outcome) + Sync);

impl Engine {
    /// Calls `settle` once for each check, as soon as its outcome is known.
    pub fn decide(&self, subject: &Subject, checks: &[Check], budget: &Budget, settle: Settle) {
        self.remembering(subject, checks, budget, settle, |open, settle| {
            let (rest, first) = self.prove_on_slices(subject, open, budget, settle);
            self.search(subject, &rest, first, budget, settle);
        });
    }

    pub fn decide_one(&self, subject: &Subject, check: &Check, budget: &Budget) -> Outcome {
        let result = Mutex::new(Outcome::Unknown("it was not tried".into()));
        self.decide(subject, std::slice::from_ref(check), budget, &|_, outcome| *locked(&result) = outcome);
        locked(&result).clone()
    }

    fn remembering(
        &self,
        subject: &Subject,
        checks: &[Check],
        budget: &Budget,
        settle: Settle,
        solve: impl FnOnce(Vec<Check>, Settle),
    ) {
        let key = |check: &Check| fingerprint(&(subject.fingerprint, check));
        let is_new = |check: &&Check| self.outcomes.get(key(check), budget).map(|known| settle(check, known)).is_none();
        let open: Vec<_> = checks.iter().filter(is_new).cloned().collect();
        if !open.is_empty() {
            solve(open, &|check, outcome| {
                self.outcomes.put(key(check), outcome.clone(), !matches!(outcome, Outcome::Unknown(_)), budget);
                settle(check, outcome);
            });
        }
    }

    fn search(&self, subject: &Subject, checks: &[Check], first: First, budget: &Budget, settle: Settle) {
        if !checks.is_empty() {
            self.count_problem();
            Search::run(self, subject.program, checks, first, budget, settle);
        }
    }

    /// Returns the checks that are still open.
    fn prove_on_slices(
        &self,
        subject: &Subject,
        checks: Vec<Check>,
        budget: &Budget,
        settle: Settle,
    ) -> (Vec<Check>, First) {
        let usual = if subject.is_system { First::Diagrams } else { First::Condition };
        if !is_worth_slicing(subject.program) || !subject.is_system || self.is_disabled("slice") {
            return (checks, usual);
        }
        let flat = Flat::new(subject.program, &checks);
        if flat.has_calls() || !flat.complete {
            return (checks, usual);
        }
        let slicer = Slicer::new(flat.entry());
        let mut groups = IndexMap::<_, Vec<Check>>::new();
        for check in checks.into_iter() {
            let key = if budget.is_spent() { Vec::new() } else { slicer.cone(std::slice::from_ref(&check)).key() };
            groups.entry(key).or_default().push(check);
        }
        let (rest, share) = (Mutex::new(Vec::new()), budget.slice(budget.remaining() * 2 / 3));
        let first = Mutex::new(usual);
        parallel(&groups.into_values().collect::<Vec<_>>(), |group| {
            let Some(slice) = slicer.slice(group) else { return locked(&rest).extend(group.iter().cloned()) };
            let program = Program { procedures: vec![Arc::new(slice)], axioms: subject.program.axioms.clone() };
            let part = Subject::system(&program);
            let carry_over = |check: &Check, outcome| match outcome {
                Outcome::Proved(_) => settle(check, outcome),
                Outcome::Violated(_) => {
                    *locked(&first) = First::Counterexample;
                    locked(&rest).push(check.clone());
                }
                Outcome::Unknown(_) => locked(&rest).push(check.clone()),
            };
            self.remembering(&part, group, &share, &carry_over, |open, settle| {
                self.search(&part, &open, usual, &share, settle)
            });
        });
        let mut rest = std::mem::take(&mut *locked(&rest));
        rest.sort();
        (rest, *locked(&first))
    }
}

//! Can an execution reach these error locations? First from what is known, then on slices, then on the whole program.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::resources::{Portfolio, Subject};
use super::schedule::Effort;
use super::search::{Search, Settle};
use super::slices::Slices;
use crate::engine::attempt::Problem;
use crate::engine::outcome::Outcome;
use crate::engine::recall::offer_proofs;
use crate::engine::store::{Findings, Hints, Recalled, Snapshot};
use crate::engine::threads::locked;
use crate::ir::{Check, CheckKind};
use crate::kernel::{Evidence, Method, Proof, Question};
use crate::logic::{Term, fingerprint};
use crate::smt::{Budget, Stop, Work};

/// In edges.
const SMALLEST_LARGE_SYSTEM: usize = 120;
const SMALLEST_HUGE_SYSTEM: usize = 1_000;
/// With more distinct slices open, one try of the whole is the quicker way to thin them out.
const FEW_SLICES: usize = 16;
const MOST_LEARNT_TOGETHER: usize = 40;
const ROUNDS_ON_A_SLICE: usize = 3;
const ROUNDS_BEFORE_SLICES: usize = 6;
const ROUNDS_BESIDE_RECALL: usize = 3;
const RECHECK: Work = Work::thousands(2_000);

#[derive(Clone, Copy, PartialEq)]
enum Profile {
    Small,
    Large,
    /// With several loops inside a tick, each of which needs an invariant.
    Nested,
}

impl Portfolio {
    pub const ALL_ROUNDS: Effort = 0..64;

    /// Calls `settle` once for each check, as soon as its outcome is known.
    pub fn decide(&self, subject: &Subject, checks: &[Check], effort: Effort, budget: &Budget, settle: Settle) {
        self.decide_with(subject, checks, &[], effort, budget, settle);
    }

    /// The same, with proofs about a similar program, whose evidence is tried first.
    pub fn decide_with(
        &self,
        subject: &Subject,
        checks: &[Check],
        earlier: &[Arc<Proof>],
        effort: Effort,
        budget: &Budget,
        settle: Settle,
    ) {
        let key = |check: &Check| fingerprint(&(subject.fingerprint, check));
        let is_new = |check: &&Check| self.outcomes.get(key(check), budget).map(|known| settle(check, known)).is_none();
        let open: Vec<_> = checks.iter().filter(is_new).cloned().collect();
        if !open.is_empty() {
            self.search(subject, open, earlier, effort, budget, &|check, outcome| {
                self.outcomes.put(key(check), outcome.clone(), !matches!(outcome, Outcome::Unknown(_)), budget);
                settle(check, outcome);
            });
        } else if let Some((shelf, topic)) = self.shelf.as_ref().zip(subject.topic) {
            shelf.renew(topic, subject.fingerprint);
        }
    }

    pub fn decide_one(&self, subject: &Subject, check: &Check, effort: Effort, budget: &Budget) -> Outcome {
        let result = Mutex::new(Outcome::from(Stop::Spent));
        self.decide(subject, std::slice::from_ref(check), effort, budget, &|_, outcome| *locked(&result) = outcome);
        locked(&result).clone()
    }

    fn search(
        &self,
        subject: &Subject,
        checks: Vec<Check>,
        earlier: &[Arc<Proof>],
        effort: Effort,
        budget: &Budget,
        settle: Settle,
    ) {
        let (asked, shelf) = ([&checks, subject.lemmas].concat(), self.shelf.as_ref().zip(subject.topic));
        let (question, outcomes) = (Question::new(subject.program, &asked), Mutex::new(Vec::new()));
        let settle = |check: &Check, outcome: Outcome| {
            locked(&outcomes).push((check.clone(), outcome.clone()));
            settle(check, outcome);
        };
        let mut search = Search::new(self, Problem::new(question.clone()), subject.is_system, checks, &settle);
        search.wants_lemmas = subject.wants_lemmas;
        prove_absent(&mut search, budget);
        let slices = Arc::new(Slices::new(subject, &question, asked, shelf.is_some() && self.store.is_resident()));
        slices.carry_theorems(self, &mut search, budget);
        let mut is_news = true;
        if !search.known.open.is_empty() {
            self.count_problem();
            let recalled = shelf.map(|(shelf, topic)| shelf.recall(topic, subject.fingerprint)).unwrap_or_default();
            is_news = self.work_on(&mut search, subject, &slices, (&recalled, earlier), effort, budget);
        }
        let learnt = locked(&search.problem.notes).learnt.take().into_iter();
        let is_decided = search.known.open.is_empty();
        let mut findings =
            Findings { learnt: learnt.filter(|_| !is_decided).collect(), is_decided, ..Findings::default() };
        search.give_up();
        let Some((shelf, topic)) = shelf else { return };
        let mut is_complete = true;
        for (check, outcome) in std::mem::take(&mut *locked(&outcomes)) {
            is_complete &=
                outcome.proof().is_some() || matches!((&outcome, check.kind), (Outcome::Violated(_), CheckKind::Cover));
            match outcome {
                Outcome::Proved(proof) => findings.proofs.push((check, proof)),
                Outcome::Violated(found) => findings.counterexamples.push(found),
                Outcome::Unknown(_) => {}
            }
        }
        slices.file_later(self, &findings.proofs);
        // A search that an edit has cut short knows less than the last one did.
        let is_cut_short = budget.is_cancelled()
            && !is_decided
            && findings.learnt.is_empty()
            && (self.store.is_resident() || findings.proofs.is_empty());
        if !is_cut_short && (is_news || !shelf.renew(topic, subject.fingerprint)) {
            let make = move || Snapshot::new(question.program(), question.unfolded().heads().len() == 1, &findings);
            shelf.keep(topic, subject.fingerprint, is_complete, make);
        }
    }

    /// False if what was kept of this very program has decided everything.
    fn work_on(
        &self,
        search: &mut Search,
        subject: &Subject,
        slices: &Slices,
        (recalled, earlier): (&Recalled, &[Arc<Proof>]),
        effort: Effort,
        budget: &Budget,
    ) -> bool {
        let (profile, edges) = (profile_of(&search.problem.question), subject.program.edges().count());
        let is_sliced =
            subject.is_system && (profile != Profile::Small || self.slices_always) && !self.is_disabled("slice");
        let is_nested = profile == Profile::Nested && edges >= SMALLEST_LARGE_SYSTEM;
        let are_slices_first = is_sliced && (is_nested || edges >= SMALLEST_HUGE_SYSTEM || self.slices_always);
        let earlier: IndexMap<_, _> = earlier.iter().map(|proof| (Arc::as_ptr(proof), proof)).collect();
        let earlier = Vec::from_iter(earlier.into_values().filter_map(|proof| Some((proof, proof.evidence()?))));
        let mut hints = Hints::default();
        earlier.iter().for_each(|(_, evidence)| hints.add_evidence(evidence, Term::clone));
        hints.add_recalled(recalled, subject.program);
        let is_edited = subject.is_system && !recalled.similar.is_empty() && !self.is_disabled("recall");
        let (on_slices, mut tried) = (effort.end.min(ROUNDS_ON_A_SLICE), false);
        if are_slices_first {
            let open = slices.try_lemmas(self, search, &hints, budget);
            tried = is_nested || self.slices_always || open <= FEW_SLICES;
            if tried {
                slices.search(self, search, &hints, on_slices, budget);
            }
        } else if is_edited && self.store.is_resident() && !self.is_disabled("slice") {
            slices.try_lemmas(self, search, &hints, budget);
        }
        for snapshot in recalled.exact.iter().filter(|_| !self.is_disabled("recall")) {
            search.offer(&budget.granting(RECHECK), |attempt| offer_proofs(attempt, snapshot));
        }
        // One pass over all their lemmas costs less than a check of each of many proofs.
        for (proof, evidence) in earlier.iter().filter(|_| earlier.len() == 1) {
            search.offer(&budget.granting(RECHECK), |attempt| {
                let is_meant = !subject.wants_lemmas || matches!(**evidence, Evidence::Invariants { depth: 0, .. });
                let checks = if is_meant { attempt.known.open.clone() } else { Vec::new() };
                let _ = attempt.prove(&checks, evidence.clone(), proof.explanation.clone());
            });
        }
        if !self.is_disabled("recall") {
            search.replay(&hints.scripts, budget);
        }
        if !is_edited {
            search.recall(&hints, budget);
        }
        if search.known.open.is_empty() {
            return !recalled.exact.iter().any(|snapshot| snapshot.is_decided);
        }
        let mut first = (effort.start + if is_edited { ROUNDS_BESIDE_RECALL } else { 1 }).min(effort.end);
        match is_edited {
            true => search.recall_beside(effort.start..first, &hints, budget),
            false if first < effort.end => search.begin(effort.start, budget),
            false => search.run(effort.start..first, budget),
        }
        // IC3 gives each claim its own part of the system, and one search of the whole shares its runs and lemmas.
        if is_sliced
            && profile == Profile::Large
            && !are_slices_first
            && search.known.open.len() <= MOST_LEARNT_TOGETHER
        {
            search.run(first..effort.end.min(ROUNDS_BEFORE_SLICES), budget);
            first = first.max(effort.end.min(ROUNDS_BEFORE_SLICES));
        }
        if is_sliced && !tried {
            slices.search(self, search, &hints, on_slices, budget);
        }
        search.run(first..effort.end, budget);
        true
    }
}

fn profile_of(question: &Question) -> Profile {
    match question.program().edges().count() {
        _ if question.unfolded().heads().len() > 2 => Profile::Nested,
        ..SMALLEST_LARGE_SYSTEM => Profile::Small,
        _ => Profile::Large,
    }
}

/// Checks whose error locations no path leads to need no engine.
fn prove_absent(search: &mut Search, budget: &Budget) {
    let (question, mut absent) = (&search.problem.question, search.known.open.clone());
    let present: FxHashSet<_> = question.unfolded().program.edges().filter_map(|edge| edge.check()).collect();
    absent.retain(|check| !present.contains(check));
    if absent.is_empty() {
        return;
    }
    search.offer(budget, |attempt| _ = attempt.prove(&absent, Evidence::unrolled(None), Method::Simplification.into()));
}

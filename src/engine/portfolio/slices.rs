//! Proofs on slices. One proof serves all slices of a form: the instances of a template, and a check before and after
//! an edit elsewhere.

use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::resources::{Portfolio, Subject};
use super::search::Search;
use crate::engine::attempt::Problem;
use crate::engine::invariants::{claimed, explain, given};
use crate::engine::outcome::Outcome;
use crate::engine::recall::{clauses_for, placed};
use crate::engine::store::{Hints, LemmaSet};
use crate::engine::threads::{locked, parallel};
use crate::exec::Script;
use crate::ir::Check;
use crate::kernel::{Evidence, Method, Proof, Prover, Question, Slice, Slicer};
use crate::logic::Term;
use crate::smt::{Budget, Work};

/// A search of a slice pays only if the whole is this many times larger, or has more than so many checks.
const LEAST_REDUCTION: usize = 5;
const MANY_CHECKS: usize = 40;
/// Slices for one conversation with the solver, and the work for each query in it.
const TOGETHER: usize = 128;
const PATIENCE: Work = Work::thousands(100);

/// Those of one question. They are cut when they are first needed.
pub(super) struct Slices {
    whole: Question,
    checks: Vec<Check>,
    is_system: bool,
    wants_lemmas: bool,
    /// Their theorems are kept for the next edit.
    are_kept: bool,
    /// Each with whether it is small enough for a search of its own.
    all: OnceLock<Vec<(Slice, bool)>>,
}

/// Slices whose open checks have the same forms. The first stands for all.
struct Alike<'a> {
    slices: Vec<&'a Slice>,
    open: Vec<Check>,
}

impl Slices {
    pub fn new(subject: &Subject, whole: &Question, checks: Vec<Check>, are_kept: bool) -> Slices {
        let (is_system, wants_lemmas) = (subject.is_system, subject.wants_lemmas);
        Slices {
            whole: whole.clone(),
            checks,
            is_system,
            wants_lemmas,
            are_kept: are_kept && is_system,
            all: OnceLock::new(),
        }
    }

    fn all(&self, budget: &Budget) -> &[(Slice, bool)] {
        self.all.get_or_init(|| {
            let Some(slicer) = self.is_system.then(|| Slicer::new(&self.whole)).flatten() else { return Vec::new() };
            let (unfolded, is_crowded) = (self.whole.unfolded(), self.checks.len() > MANY_CHECKS);
            let has_loops = unfolded.heads().len() > 2;
            let weighed = |slice: Slice| {
                let is_short = slice.program().edges().count() * LEAST_REDUCTION <= unfolded.entry().edges.len();
                let is_small = 2 * slice.variables().len() <= slicer.variable_count() && (is_short || is_crowded);
                (slice, is_small || has_loops)
            };
            slicer.slices(&self.checks, || !budget.is_out_of_time()).into_iter().map(weighed).collect()
        })
    }

    fn alike(&self, is_open: impl Fn(&Slice, &Check) -> bool, takes_large: bool, budget: &Budget) -> Vec<Alike<'_>> {
        let mut groups = IndexMap::<_, Alike>::new();
        for (slice, _) in self.all(budget).iter().filter(|(_, is_small)| *is_small || takes_large) {
            let open = Vec::from_iter(slice.checks().iter().filter(|check| is_open(slice, check)).cloned());
            let mut forms = Vec::from_iter(open.iter().filter_map(|check| slice.form_of(check)));
            forms.sort_unstable();
            if !forms.is_empty() {
                groups.entry(forms).or_insert(Alike { slices: Vec::new(), open }).slices.push(slice);
            }
        }
        groups.into_values().collect()
    }

    fn open_in(&self, portfolio: &Portfolio, search: &Search, budget: &Budget) -> Vec<Alike<'_>> {
        let open = FxHashSet::from_iter(&search.known.open);
        if open.is_empty() {
            Vec::new()
        } else {
            self.alike(|_, check| open.contains(check), portfolio.slices_always, budget)
        }
    }

    /// Settles the checks whose slices are as they were, with no solver.
    pub fn carry_theorems(&self, portfolio: &Portfolio, search: &mut Search, budget: &Budget) {
        let is_wanted = self.are_kept && !search.known.open.is_empty() && !portfolio.is_disabled("recall");
        let mut proofs = Vec::new();
        for (slice, _) in if is_wanted && !portfolio.theorems.is_empty() { self.all(budget) } else { &[] } {
            let forms = slice.checks().iter().filter_map(|check| slice.form_of(check));
            let theorems = portfolio.theorems.get_each(forms, budget).into_iter().flatten().flatten();
            let theorems: IndexMap<_, _> = theorems.map(|theorem| (Arc::as_ptr(&theorem), theorem)).collect();
            proofs.extend(theorems.values().map(|theorem| slice.carry(theorem)));
        }
        search.accept(&proofs);
    }

    /// The proofs about the whole that follow from one about the first slice.
    fn spread(&self, portfolio: &Portfolio, alike: &Alike, proof: Arc<Proof>, budget: &Budget) -> Vec<Arc<Proof>> {
        let theorem = alike.slices[0].theorem(proof.clone());
        for form in proof.checks().iter().filter(|_| self.are_kept).filter_map(|check| alike.slices[0].form_of(check)) {
            portfolio.theorems.put(form, Some(theorem.clone()), true, budget);
        }
        alike.slices.iter().map(|slice| slice.carry(&theorem)).collect()
    }

    /// Tries the lemmas that are known or stated, as they stand. Returns how many distinct slices stay open.
    pub fn try_lemmas(&self, portfolio: &Portfolio, search: &mut Search, hints: &Hints, budget: &Budget) -> usize {
        if !portfolio.is_disabled("condition") {
            let proofs = self.prove_as_they_stand(portfolio, &self.open_in(portfolio, search, budget), hints, budget);
            search.accept(&proofs);
        }
        self.open_in(portfolio, search, budget).len()
    }

    fn prove_as_they_stand(
        &self,
        portfolio: &Portfolio,
        groups: &[Alike],
        hints: &Hints,
        budget: &Budget,
    ) -> Vec<Arc<Proof>> {
        let (index, proofs) = (hints.index(), Mutex::new(Vec::new()));
        parallel(&Vec::from_iter(groups.chunks(TOGETHER)), |chunk| {
            let Ok(mut lease) = portfolio.pool.lease(budget) else { return };
            let budget = &budget.granting(Work::UNLIMITED);
            let mut prover = Prover::new(&mut lease, budget);
            for alike in chunk.iter().take_while(|_| !budget.is_out_of_time()) {
                let (slice, mut open) = (alike.slices[0], alike.open.clone());
                let (question, mut sets) =
                    (Question::new(slice.program(), slice.checks()), index.within(slice.variables()).sets);
                sets.retain(|set| !set.lemmas.is_empty());
                let stated = LemmaSet { lemmas: Vec::from_iter(claimed(slice.program())), ..LemmaSet::default() };
                for (set, is_stated) in sets.iter().map(|set| (set, false)).chain([(&stated, true)]) {
                    let clauses = if open.is_empty() { break } else { clauses_for(&question, set) };
                    let stated_here = given(&clauses);
                    let lemmas =
                        if is_stated { stated_here.clone() } else { placed(&clauses, set.lemmas.iter().cloned()) };
                    let is_all_stated =
                        lemmas.iter().flatten().all(|lemma| stated_here.iter().any(|own| own.contains(lemma)));
                    let why = explain(if is_all_stated { Method::Stated } else { Method::Recalled }, &clauses, &lemmas);
                    let evidence = Arc::new(Evidence::invariants(&clauses, lemmas, 0));
                    if let Ok(proof) = prover.prove(&question, &open, &evidence, why, PATIENCE) {
                        open.retain(|check| !proof.checks().contains(check));
                        let spread = self.spread(portfolio, alike, proof, budget);
                        locked(&proofs).extend(spread);
                    }
                }
            }
        });
        std::mem::take(&mut *locked(&proofs))
    }

    /// Runs so many rounds of the schedule on each distinct slice. A slice may have executions that the whole has not,
    /// so its counterexamples only say which inputs to try.
    pub fn search(&self, portfolio: &Portfolio, search: &mut Search, hints: &Hints, rounds: usize, budget: &Budget) {
        let (groups, shared) = (self.open_in(portfolio, search, budget), Mutex::new(&mut *search));
        let scripts = self.run(portfolio, &groups, hints, rounds, budget, &|proofs| locked(&shared).accept(proofs));
        search.replay(&scripts, budget);
    }

    fn run(
        &self,
        portfolio: &Portfolio,
        groups: &[Alike],
        hints: &Hints,
        rounds: usize,
        budget: &Budget,
        accept: &(dyn Fn(&[Arc<Proof>]) + Sync),
    ) -> Vec<Script> {
        let (index, scripts) = (hints.index(), Mutex::new(Vec::new()));
        parallel(&Vec::from_iter(groups.iter().enumerate()), |(number, alike)| {
            let (slice, last) = (alike.slices[0], Mutex::new(None));
            let settle = |check: &Check, outcome: Outcome| match outcome {
                Outcome::Proved(proof)
                    if locked(&last).replace(proof.clone()).is_none_or(|it| !Arc::ptr_eq(&it, &proof)) =>
                {
                    accept(&self.spread(portfolio, alike, proof.clone(), budget));
                }
                Outcome::Violated(found) => {
                    let place = (*number, alike.open.iter().position(|it| it == check));
                    locked(&scripts).push((place, Script::of(&found.program, &found.abridged)))
                }
                _ => {}
            };
            let problem = Problem::new(Question::new(slice.program(), slice.checks()));
            let mut search = Search::new(portfolio, problem, true, alike.open.clone(), &settle);
            search.wants_lemmas = self.wants_lemmas;
            search.recall(&index.within(slice.variables()), budget);
            search.run(0..rounds, budget);
        });
        let mut scripts = std::mem::take(&mut *locked(&scripts));
        scripts.sort_by_key(|(place, script)| (script.edges, *place));
        scripts.into_iter().map(|(_, script)| script).collect()
    }

    /// Once the verdict is out, moves the proofs about the whole to their slices, where the next edit finds them.
    pub fn file_later(self: &Arc<Slices>, portfolio: &Portfolio, proofs: &[(Check, Arc<Proof>)]) {
        if self.are_kept && !portfolio.is_disabled("recall") {
            let (slices, proofs) = (self.clone(), proofs.to_vec());
            locked(&portfolio.chores).push(Box::new(move |portfolio, budget| slices.file(portfolio, &proofs, budget)));
        }
    }

    fn file(&self, portfolio: &Portfolio, proofs: &[(Check, Arc<Proof>)], budget: &Budget) {
        let proved: FxHashSet<_> = proofs.iter().map(|(check, _)| check).collect();
        let is_due = |slice: &Slice, check: &Check| {
            proved.contains(check)
                && slice.form_of(check).is_some_and(|form| portfolio.theorems.get(form, budget).is_none())
        };
        let (groups, mut hints) = (self.alike(is_due, true, budget), Hints::default());
        let distinct: IndexMap<_, _> =
            proofs.iter().filter(|_| !groups.is_empty()).map(|(_, it)| (Arc::as_ptr(it), it)).collect();
        distinct.values().filter_map(|proof| proof.evidence()).for_each(|it| hints.add_evidence(&it, Term::clone));
        self.prove_as_they_stand(portfolio, &groups, &hints, budget);
        self.run(portfolio, &self.alike(is_due, true, budget), &hints, 0, budget, &|_| {});
        for Alike { slices, open } in self.alike(is_due, true, budget).iter().take_while(|_| !budget.is_out_of_time()) {
            open.iter()
                .filter_map(|it| slices[0].form_of(it))
                .for_each(|form| portfolio.theorems.put(form, None, true, budget));
        }
    }
}

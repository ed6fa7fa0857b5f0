//! Earlier evidence in the names of the present program, and with no places.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dossier::Recalled;
use super::renaming::Renaming;
use super::shifts::{Reach, Shift, shifts, variants};
use super::snapshot::{LemmaSet, Snapshot, numbers, variables};
use crate::exec::Script;
use crate::ir::Program;
use crate::kernel::Evidence;
use crate::logic::{Sort, Term, Variable};

#[derive(Clone, Default)]
pub struct Hints {
    /// At most one with unrolled inner loops, and one without.
    pub sets: Vec<LemmaSet>,
    pub shifts: Vec<Shift>,
    /// The shortest first.
    pub scripts: Vec<Script>,
    pub has_diagrams: bool,
}

/// Finds the lemmas that speak of a few variables only, without looking at the others.
pub struct Index<'a> {
    hints: &'a Hints,
    /// Each lemma under the rarest of its variables, with its set, its position there, and all its variables.
    lemmas: FxHashMap<Variable, Vec<(usize, usize, IndexSet<Variable>)>>,
}

impl Hints {
    /// The lemmas, each also with its bounds moved as the nearest constants were.
    pub fn likely_lemmas(&self) -> IndexSet<Term> {
        let lemmas = self.sets.iter().flat_map(|set| &set.lemmas).filter(|it| *it.sort() == Sort::Bool);
        lemmas.flat_map(|lemma| variants(lemma, &self.shifts, Reach::Nearest)).collect()
    }

    pub fn add_lemmas(&mut self, more: LemmaSet) {
        let Some(own) = self.sets.iter_mut().find(|own| own.rounds.is_some() == more.rounds.is_some()) else {
            return self.sets.push(more);
        };
        (own.rounds, own.depth) = (own.rounds.max(more.rounds), own.depth.max(more.depth));
        own.lemmas.extend(more.lemmas);
    }

    pub fn add_evidence(&mut self, evidence: &Evidence, rename: impl Fn(&Term) -> Term) {
        match evidence {
            Evidence::Invariants { cuts, lemmas, depth } => self.add_lemmas(LemmaSet {
                lemmas: lemmas.values().flatten().map(rename).collect(),
                rounds: cuts.rounds.filter(|_| !cuts.at.is_empty()),
                depth: *depth,
            }),
            Evidence::States(..) => self.has_diagrams = true,
            Evidence::ContradictoryAxioms => {}
        }
    }

    pub fn add_recalled(&mut self, recalled: &Recalled, program: &Program) {
        recalled.exact.iter().for_each(|snapshot| self.add_snapshot(snapshot, &Renaming::default()));
        if !recalled.similar.is_empty() {
            let (variables, numbers) = (variables(program), numbers(program));
            for snapshot in &recalled.similar {
                self.add_snapshot(snapshot, &Renaming::between(&snapshot.variables, &variables));
                self.shifts.extend(shifts(&snapshot.numbers, &numbers));
            }
        }
        self.scripts.sort_by_key(|script| script.edges);
        self.scripts.dedup();
    }

    fn add_snapshot(&mut self, snapshot: &Snapshot, renaming: &Renaming) {
        let rename = |lemma: &Term| renaming.term(lemma);
        snapshot.proofs.iter().for_each(|proof| self.add_evidence(&proof.evidence, rename));
        for set in &snapshot.learnt {
            self.add_lemmas(LemmaSet { lemmas: set.lemmas.iter().map(rename).collect(), ..*set });
        }
        self.scripts.extend(snapshot.scripts.iter().map(|script| script.renamed(|it| renaming.variable(it))));
        self.has_diagrams |= snapshot.has_diagrams;
    }

    pub fn index(&self) -> Index<'_> {
        let mut all = Vec::new();
        for (number, set) in self.sets.iter().enumerate() {
            let mut seen = FxHashSet::default();
            let new =
                set.lemmas.iter().enumerate().filter(|(_, lemma)| *lemma.sort() == Sort::Bool && seen.insert(*lemma));
            all.extend(new.map(|(position, lemma)| (number, position, lemma.variables())));
        }
        let (mut counts, mut lemmas) = (FxHashMap::<_, usize>::default(), FxHashMap::<_, Vec<_>>::default());
        all.iter().flat_map(|(.., read)| read).for_each(|variable| *counts.entry(variable.clone()).or_default() += 1);
        for lemma in all {
            if let Some(rarest) = lemma.2.iter().min_by_key(|variable| counts[*variable]) {
                lemmas.entry(rarest.clone()).or_default().push(lemma);
            }
        }
        Index { hints: self, lemmas }
    }
}

impl Index<'_> {
    /// Without the scripts, which are about the whole.
    pub fn within(&self, variables: &[Variable]) -> Hints {
        let known = FxHashSet::from_iter(variables);
        let near = variables.iter().filter_map(|variable| self.lemmas.get(variable)).flatten();
        let mut found = Vec::from_iter(near.filter(|(.., read)| read.iter().all(|it| known.contains(it))));
        found.sort_by_key(|(set, position, _)| (*set, *position));
        let part = |(number, set): (usize, &LemmaSet)| {
            let own = found.iter().filter(|(own, ..)| *own == number).map(|(_, at, _)| set.lemmas[*at].clone());
            LemmaSet { lemmas: own.collect(), ..*set }
        };
        let sets = self.hints.sets.iter().enumerate().map(part).collect();
        Hints { sets, shifts: self.hints.shifts.clone(), scripts: Vec::new(), has_diagrams: self.hints.has_diagrams }
    }
}

//! Lemmas that were found to be inductive. A search that hands in ever more of them has only the new ones checked.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::clauses::{Clauses, Lemmas};
use super::unfold::Unfolded;
use crate::ir::Location;
use crate::logic::Term;

/// The default has none. Only the kernel adds to it.
#[derive(Default)]
pub struct Established(Option<Record>);

struct Record {
    unfolded: Arc<Unfolded>,
    cuts: (Vec<Location>, Option<usize>),
    lemmas: Vec<FxHashSet<Term>>,
}

impl Established {
    /// Those of the lemmas that must be shown to be kept. All of them, unless they include the established ones, so that
    /// evidence is always inductive by itself.
    pub(super) fn left_of(&self, unfolded: &Arc<Unfolded>, clauses: &Clauses, lemmas: &Lemmas) -> Lemmas {
        let includes = |(own, known): (&Vec<Term>, &FxHashSet<Term>)| known.is_subset(&own.iter().cloned().collect());
        let fits = |it: &&Record| {
            Arc::ptr_eq(&it.unfolded, unfolded)
                && it.cuts == cuts(clauses)
                && lemmas.iter().zip(&it.lemmas).all(includes)
        };
        let mut left = lemmas.clone();
        for (own, known) in left.iter_mut().zip(self.0.iter().filter(fits).flat_map(|it| &it.lemmas)) {
            own.retain(|lemma| !known.contains(lemma));
        }
        left
    }

    /// For lemmas that hold at first and are kept.
    pub(super) fn new(unfolded: &Arc<Unfolded>, clauses: &Clauses, lemmas: &Lemmas) -> Established {
        let lemmas = lemmas.iter().map(|own| own.iter().cloned().collect()).collect();
        Established(Some(Record { unfolded: unfolded.clone(), cuts: cuts(clauses), lemmas }))
    }
}

fn cuts(clauses: &Clauses) -> (Vec<Location>, Option<usize>) {
    (clauses.cuts.at.clone(), clauses.cuts.rounds)
}

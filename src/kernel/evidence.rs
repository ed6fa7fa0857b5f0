//! What an engine can offer for a proof.

use biodivine_lib_bdd::Bdd;
use indexmap::IndexMap;

use super::clauses::{Clauses, Cuts, Lemmas};
use super::finite::Encoding;
use crate::ir::Location;
use crate::logic::{Routine, Term};

/// Locations are those of the unfolded program.
#[derive(Clone, Debug)]
pub enum Evidence {
    Invariants {
        cuts: Cuts,
        /// A cut point that is missing has none.
        lemmas: IndexMap<(Routine, Location), Vec<Term>>,
        /// With more than zero, a check holds in the first so many rounds, and after so many in which it held.
        depth: usize,
    },
    /// A closed set of states for each loop head.
    States(Encoding, IndexMap<Location, Bdd>),
    ContradictoryAxioms,
}

impl Evidence {
    /// Every loop ends within so many rounds.
    pub fn unrolled(rounds: Option<usize>) -> Evidence {
        Evidence::Invariants { cuts: Cuts { rounds, ..Cuts::default() }, lemmas: IndexMap::new(), depth: 0 }
    }

    pub fn invariants(clauses: &Clauses, lemmas: Lemmas, depth: usize) -> Evidence {
        let places =
            clauses.predicates.iter().map(|it| (clauses.program.procedures[it.procedure].name.clone(), it.location));
        Evidence::Invariants { cuts: clauses.cuts.clone(), lemmas: places.zip(lemmas).collect(), depth }
    }

    /// The same evidence for a call-free graph in which the locations have other numbers.
    pub fn moved(mut self, to: impl Fn(Location) -> Location) -> Evidence {
        match &mut self {
            Evidence::Invariants { cuts, lemmas, .. } => {
                *lemmas = lemmas.drain(..).map(|((routine, at), lemmas)| ((routine, to(at)), lemmas)).collect();
                cuts.at = lemmas.keys().map(|(_, at)| *at).collect();
            }
            Evidence::States(_, sets) => *sets = sets.drain(..).map(|(at, set)| (to(at), set)).collect(),
            Evidence::ContradictoryAxioms => {}
        }
        self
    }
}

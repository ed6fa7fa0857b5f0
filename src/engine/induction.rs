//! k-induction: no execution fails in its first rounds, and none in the last of as many rounds from anywhere.

use super::attempt::{Attempt, Engine};
use super::transition::TransitionSystem;
use crate::ir::{Check, CheckKind};
use crate::kernel::{Established, Evidence, Method};
use crate::logic::Term;
use crate::smt::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    /// Before there are lemmas. It needs no runs, which a model that is mostly assumptions does not allow.
    Shallow,
    Deep,
}

pub struct Induction {
    /// Those that are yet to be tried.
    depths: &'static [usize],
    depth: Depth,
    established: Established,
    settled_flags: Option<Vec<Term>>,
}

impl Induction {
    pub fn new(depth: Depth) -> Induction {
        Induction {
            depths: if depth == Depth::Shallow { &[2, 4] } else { &[1, 2, 3, 4, 6, 10, 16] },
            depth,
            established: Established::default(),
            settled_flags: None,
        }
    }
}

impl Engine for Induction {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let erased = attempt.problem.erased();
        if attempt.problem.unfolded().has_calls() || erased.clauses.predicates.is_empty() {
            return Err(Stop::gave_up("nothing to induct over"));
        }
        let mut lemmas = erased.restore(&attempt.lemmas());
        if let ([own], true) = (&mut lemmas[..], erased.clauses.program.is_system()) {
            let find =
                || TransitionSystem::new(&attempt.problem.question, 1).map_or(Vec::new(), |it| it.settled_flags());
            own.extend(self.settled_flags.get_or_insert_with(find).iter().cloned());
        }
        while let [depth, deeper @ ..] = self.depths {
            attempt.budget.check()?;
            // The checks stand or fall together, and these are expected to be reached.
            let is_hopeful = |check: &&Check| {
                self.depth == Depth::Deep || !matches!(check.kind, CheckKind::Cover | CheckKind::Probe)
            };
            let checks = Vec::from_iter(attempt.known.open.iter().filter(is_hopeful).cloned());
            let evidence = Evidence::invariants(&erased.clauses, lemmas.clone(), *depth);
            attempt.prove_beyond(&mut self.established, &checks, evidence, Method::Induction(*depth).into())?;
            self.depths = deeper;
        }
        Ok(())
    }
}

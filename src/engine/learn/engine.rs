//! Takes turns between runs and conjectures, and hands in what they find.

use indexmap::IndexSet;

use super::conjectures::Conjectures;
use super::explorer::Explorer;
use super::machine::Machine;
use crate::engine::attempt::{Attempt, Engine};
use crate::engine::horn::{explain, stated};
use crate::engine::threads::locked;
use crate::kernel::{Evidence, Method};
use crate::smt::{Session, Stop, Work};

/// For how many rounds inner loops are unrolled. A run that needs more moves on to the next.
pub const INNER_ROUNDS: [usize; 8] = [1, 2, 3, 4, 6, 10, 18, 34];
/// Questions for one check before the next has its turn.
const QUESTIONS: usize = 30;
const SHRINKING: Work = Work::thousands(100);

#[derive(Default)]
pub struct Learn {
    overflows: usize,
    progress: Option<Progress>,
}

struct Progress {
    machine: Machine,
    explorer: Explorer,
    conjectures: Conjectures,
    turn: usize,
}

impl Engine for Learn {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        loop {
            let progress = match &mut self.progress {
                Some(progress) => progress,
                empty => {
                    let rounds =
                        INNER_ROUNDS.get(self.overflows).ok_or_else(|| Stop::gave_up("an inner loop is too long"))?;
                    empty.insert(Progress::new(attempt, *rounds)?)
                }
            };
            let result = progress.work(attempt);
            if !progress.explorer.has_overflowed || attempt.known.open.is_empty() {
                return result;
            }
            (self.overflows, self.progress) = (self.overflows + 1, None);
        }
    }
}

impl Progress {
    fn new(attempt: &Attempt, inner_rounds: usize) -> Result<Progress, Stop> {
        let machine = Machine::new(&attempt.problem.question, inner_rounds)?;
        attempt.budget.charge(Work(10 * machine.round().circuit.gates.len() as u64));
        let stated =
            stated(&machine.clauses.program).into_iter().filter(|lemma| machine.clauses.predicates[0].admits(lemma));
        let conjectures = Conjectures::new(&machine, &attempt.known.open, stated.collect());
        Ok(Progress { explorer: Explorer::new(&machine), machine, conjectures, turn: 0 })
    }

    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        self.explorer.wanted.clone_from(&attempt.known.open);
        self.explorer.explore(&self.machine, &attempt.budget.part(attempt.budget.work_left().share(3)));
        let mut result = Ok(());
        while result.is_ok() && !self.explorer.has_overflowed {
            self.refute(attempt);
            result = self.argue(attempt);
            if self.explorer.found.is_empty() {
                break;
            }
        }
        self.refute(attempt);
        locked(&attempt.problem.notes).stuck_at.extend(self.conjectures.stuck_at.drain());
        let proofs =
            attempt.known.open.iter().filter_map(|check| Some((check.clone(), self.conjectures.proof(check)?)));
        let (proved, lemmas): (Vec<_>, Vec<_>) = proofs.unzip();
        let lemmas: IndexSet<_> = lemmas.into_iter().flatten().filter(|lemma| !lemma.is_true()).collect();
        let (clauses, lemmas) = (&self.machine.clauses, vec![Vec::from_iter(lemmas)]);
        attempt.prove(
            &proved,
            Evidence::invariants(clauses, lemmas.clone(), 0),
            explain(Method::Learned, clauses, &lemmas),
        )?;
        // Runs may still find what the conjectures could not.
        result.and(if attempt.known.open.is_empty() { Ok(()) } else { Err(Stop::Spent) })
    }

    fn refute(&mut self, attempt: &mut Attempt) {
        for (check, scenario) in std::mem::take(&mut self.explorer.found) {
            self.conjectures.abandon(&check);
            let short = scenario.clone().shrunk(&self.machine, &check, &attempt.budget.granting(SHRINKING));
            // The shortest trace is at the edge of a comparison, where rounding can make it miss.
            for scenario in [short, scenario] {
                if attempt.known.open.contains(&check) && !attempt.budget.is_out_of_time() {
                    let replayed = scenario
                        .witness(&self.machine, &attempt.problem.question, &check)
                        .and_then(|it| attempt.refute(it));
                    tracing::trace!("{} rounds: {replayed:?}", scenario.rounds());
                }
            }
            self.explorer.wanted.retain(|other| *other != check);
        }
    }

    /// Until nothing is left to ask, or a run has found something.
    fn argue(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let (open, mut session) = (&attempt.known.open, Session::new(attempt.lease, attempt.budget));
        self.conjectures.begin(&self.machine, &mut session);
        let mut idle = 0;
        while idle < open.len() {
            idle += 1;
            for _ in 0..QUESTIONS {
                attempt.budget.check()?;
                if !self.conjectures.advance(
                    &open[self.turn % open.len()],
                    &self.machine,
                    &mut self.explorer,
                    &mut session,
                )? {
                    break;
                }
                if !self.explorer.found.is_empty() || self.explorer.has_overflowed {
                    return Ok(());
                }
                idle = 0;
            }
            self.turn += 1;
        }
        Ok(())
    }
}

//! Takes turns between runs and conjectures, and hands in what they find.

use indexmap::IndexSet;

use super::census::census;
use super::conjectures::Conjectures;
use super::cube::Cube;
use super::evident::{by_mode, evident};
use super::explorer::Explorer;
use super::machine::Machine;
use super::runner::Runner;
use super::style::Style;
use crate::engine::attempt::{Attempt, Engine};
use crate::engine::horn::{explain, stated};
use crate::engine::threads::locked;
use crate::kernel::{Evidence, Method};
use crate::smt::{Session, Stop, Work};

/// For how many rounds inner loops are unrolled. A run that needs more moves on to the next.
pub const INNER_ROUNDS: [usize; 8] = [1, 2, 3, 4, 6, 10, 18, 34];
const MOST_COPIES: usize = 40;
/// Questions for one check before the next has its turn.
const QUESTIONS: usize = 30;
/// Runs and conjectures take turns, each with so much work.
const EXPLORING: Work = Work::thousands(60);
const ARGUING: Work = Work::thousands(300);
/// The work without a decision after which a learner starts afresh, unless its style is to go deep.
const PATIENCE: Work = Work::thousands(1500);
/// A probe serves only a warning, which is not worth a longer replay.
const LONGEST_PROBE: u64 = 200;
/// A longer trace is left to the engines that find the shortest.
const LONGEST_AT_A_GLANCE: u64 = 8;
const GLANCING: Work = Work::thousands(8);
const SHRINKING: Work = Work::thousands(100);

pub struct Learn {
    style: Style,
    overflows: usize,
    progress: Option<Progress>,
}

impl Learn {
    pub fn new(style: Style) -> Learn {
        Learn { style, overflows: 0, progress: None }
    }
}

struct Progress {
    machine: Machine,
    explorer: Explorer,
    conjectures: Conjectures,
    turn: usize,
    exploring: Work,
    /// In rounds.
    longest_trace: u64,
    style: Style,
    /// The work since a check was last decided, and how much of that leads to a fresh start.
    fruitless: Work,
    patience: Work,
}

impl Engine for Learn {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let inner_loops = attempt.problem.unfolded().heads().len().saturating_sub(1);
        loop {
            let progress = match &mut self.progress {
                Some(progress) => progress,
                empty => {
                    let rounds = INNER_ROUNDS
                        .get(self.overflows)
                        .filter(|rounds| (*rounds + 1) * inner_loops <= MOST_COPIES)
                        .ok_or_else(|| Stop::gave_up("an inner loop is too long"))?;
                    empty.insert(Progress::new(attempt, *rounds, self.style)?)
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

/// One hasty turn, which decides most small systems while the stated invariants are being tried.
pub struct Glance;

impl Engine for Glance {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let progress = Progress::new(attempt, INNER_ROUNDS[0], Style::Deep)?;
        _ = Progress { exploring: GLANCING, longest_trace: LONGEST_AT_A_GLANCE, ..progress }.work(attempt);
        Ok(())
    }
}

impl Progress {
    fn new(attempt: &Attempt, inner_rounds: usize, style: Style) -> Result<Progress, Stop> {
        let machine = Machine::new(&attempt.problem.question, inner_rounds)?;
        attempt.budget.charge(Work(10 * machine.round().circuit.gates.len() as u64));
        let conjectures = conjectures(&machine, attempt, style);
        Ok(Progress {
            explorer: Explorer::new(&machine),
            machine,
            conjectures,
            turn: 0,
            exploring: EXPLORING,
            longest_trace: u64::MAX,
            style,
            fruitless: Work(0),
            patience: if style == Style::Deep { Work::UNLIMITED } else { PATIENCE },
        })
    }

    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        while !attempt.known.open.is_empty() && !self.explorer.has_overflowed {
            attempt.budget.check()?;
            if self.fruitless > self.patience {
                self.start_afresh(attempt);
            }
            let (open, used) = (attempt.known.open.len(), attempt.budget.used());
            self.explorer.wanted.clone_from(&attempt.known.open);
            let is_stuck = attempt.known.open.iter().all(|check| self.conjectures.is_hopeless(check));
            self.explorer.explore(&self.machine, &attempt.budget.part(self.exploring));
            tracing::debug!("{} samples after {:?}", self.explorer.samples.all.len(), attempt.budget.used());
            self.refute(attempt);
            if self.turn == 0 {
                self.try_census(attempt);
                self.suggest(Vec::new());
            }
            let argued = self.argue(attempt);
            self.refute(attempt);
            self.prove(attempt)?;
            let spent = self.fruitless.0 + attempt.budget.used().0 - used.0;
            self.fruitless = Work(if attempt.known.open.len() < open { 0 } else { spent });
            argued.and(if is_stuck { Err(Stop::Spent) } else { Ok(()) })?;
        }
        Ok(())
    }

    /// One bad early lemma can cost all the time, and with more samples the next try goes another way.
    fn start_afresh(&mut self, attempt: &Attempt) {
        let kept = self.conjectures.keepsakes();
        self.conjectures = conjectures(&self.machine, attempt, self.style);
        self.suggest(kept);
        (self.fruitless, self.patience) = (Work(0), Work(self.patience.0 * 3 / 2));
    }

    fn suggest(&mut self, kept: Vec<Cube>) {
        let (machine, samples) = (&self.machine, &self.explorer.samples);
        let modal = if self.style == Style::Deep { Vec::new() } else { by_mode(machine, samples) };
        self.conjectures.suggest(machine, [evident(machine, samples), kept, modal].concat());
    }

    fn try_census(&self, attempt: &mut Attempt) {
        if let Some(listed) = census(&self.machine, &self.explorer.samples, attempt.budget) {
            let evidence = Evidence::invariants(&self.machine.clauses, vec![vec![listed]], 0);
            let proved = attempt.prove(&attempt.known.open.clone(), evidence, Method::Reachability.into());
            tracing::debug!("census: {proved:?}");
        }
    }

    fn prove(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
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
        // What the kernel has refused would be offered again and again.
        proved.iter().for_each(|check| self.conjectures.abandon(check));
        Ok(())
    }

    fn refute(&mut self, attempt: &mut Attempt) {
        let mut found = std::mem::take(&mut self.explorer.found);
        // A long replay can use up the time, so the short ones go first.
        found.sort_by_cached_key(|check, it| (it.rounds(), attempt.known.open.iter().position(|open| open == check)));
        for (check, scenario) in found {
            self.conjectures.abandon(&check);
            if check.kind == crate::ir::CheckKind::Probe && scenario.rounds() > LONGEST_PROBE {
                attempt.known.open.retain(|other| *other != check);
                continue;
            }
            let failure = self.machine.round().failures.get(&check).copied();
            let fails = |runner: &Runner| failure.is_some_and(|wire| runner.values[wire] != 0);
            let short = scenario.clone().shrunk(&self.machine, fails, &attempt.budget.granting(SHRINKING));
            // The shortest trace is at the edge of a comparison, where rounding can make it miss.
            for scenario in [short, scenario].into_iter().filter(|it| it.rounds() <= self.longest_trace) {
                if attempt.known.open.contains(&check) && !attempt.budget.is_out_of_time() {
                    let replayed = scenario
                        .witness(&self.machine, &attempt.problem.question, Some(&check))
                        .and_then(|it| attempt.refute(it));
                    tracing::debug!("{} rounds: {replayed:?}", scenario.rounds());
                }
            }
            self.explorer.wanted.retain(|other| *other != check);
        }
    }

    /// For a while, or until nothing is left to ask or a run has found something.
    fn argue(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let (open, mut session) =
            (&attempt.known.open, Session::searching(attempt.lease, attempt.budget, &self.machine.clauses.program));
        self.conjectures.begin(&self.machine, &mut session);
        let (mut idle, end) = (0, Work(attempt.budget.used().0 + ARGUING.0));
        while idle < open.len() && attempt.budget.used() < end {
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

fn conjectures(machine: &Machine, attempt: &Attempt, style: Style) -> Conjectures {
    let stated = stated(&machine.clauses.program).into_iter().filter(|it| machine.clauses.predicates[0].admits(it));
    Conjectures::new(machine, &attempt.known.open, stated.collect(), style)
}

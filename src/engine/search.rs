//! The portfolio. Cheap engines run first and alone; then two lanes take turns through a list of growing slices.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::flatten::Flat;
use super::horn::{self, Horn, Lemmas, Level, Tuning};
use super::solver::{Lease, Session};
use super::{Budget, Engine, Obligation, Outcome, Proof, Stop, explore, finite, locked, parallel, unroll, witness};
use crate::cfg::{Check, Program};
use crate::exec::Witness;
use crate::logic::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Diagrams,
    /// One verification condition, with the user's invariants.
    Given,
    Guess(Level),
    Spacer(Tuning),
    Induction,
    Unroll,
    Hunt,
    Axioms,
}

/// What is most likely to settle a problem at once.
#[derive(Clone, Copy, PartialEq)]
pub enum First {
    Condition,
    Diagrams,
    /// A slice of the program fails, so the whole probably does.
    Counterexample,
}

/// Milliseconds. After these, `REPEATED` runs again and again with doubled slices.
const OPENING: [(Method, u64); 13] = [
    (Method::Guess(Level::Bounds), 1000),
    (Method::Unroll, 100),
    (Method::Hunt, 100),
    (Method::Guess(Level::Relations), 1500),
    (Method::Axioms, 200),
    (Method::Spacer(Tuning::Plain), 300),
    (Method::Spacer(Tuning::GlobalGuidance), 300),
    (Method::Unroll, 400),
    (Method::Guess(Level::Cases), 2000),
    (Method::Guess(Level::Ranges), 2500),
    (Method::Guess(Level::Polynomials), 1000),
    (Method::Induction, 600),
    (Method::Hunt, 4000),
];
const REPEATED: [(Method, u64); 9] = [
    (Method::Diagrams, 500),
    (Method::Given, 1000),
    (Method::Spacer(Tuning::GlobalGuidance), 3000),
    (Method::Spacer(Tuning::Plain), 3000),
    (Method::Unroll, 1500),
    (Method::Induction, 1500),
    (Method::Hunt, 6000),
    (Method::Guess(Level::Relations), 3000),
    (Method::Guess(Level::Cases), 3000),
];

const SHALLOW: usize = 6;

pub struct Search<'a> {
    pub engine: &'a Engine,
    pub program: &'a Program,
    pub flat: Flat,
    /// Those that the program's symbols depend on.
    pub axioms: Vec<Term>,
    /// Cancelled when no check is open.
    pub budget: Budget,
    open: Mutex<Vec<Check>>,
    settle: &'a (dyn Fn(&Check, Outcome) + Sync),
    horn: OnceLock<Horn>,
    /// Inductive; what one prover finds, the next ones start from.
    lemmas: Mutex<Option<Lemmas>>,
    /// Checks that Spacer has found reachable, so that only a trace is missing.
    doubted: Mutex<Vec<Check>>,
    /// Methods that more time would not help, and why.
    finished: Mutex<Vec<(Method, Option<Stop>)>>,
}

impl<'a> Search<'a> {
    /// Calls `settle` once for each check, as soon as its outcome is known.
    pub fn run(
        engine: &Engine,
        program: &Program,
        checks: &[Check],
        first: First,
        budget: &Budget,
        settle: &(dyn Fn(&Check, Outcome) + Sync),
    ) {
        let flat = Flat::new(program, checks);
        let terms = flat.program.procedures.iter().flat_map(|graph| &graph.edges).flat_map(|edge| edge.action.terms());
        let search = Search {
            engine,
            program,
            axioms: witness::related_axioms(&program.axioms, terms),
            flat,
            budget: budget.slice(Duration::MAX),
            open: Mutex::new(checks.to_vec()),
            settle,
            horn: OnceLock::new(),
            lemmas: Mutex::default(),
            doubted: Mutex::default(),
            finished: Mutex::default(),
        };
        if search.flat.complete {
            search.portfolio(first);
        }
        let reason = search.reason();
        search.close(&search.open(), Outcome::Unknown(reason));
    }

    fn portfolio(&self, first: First) {
        let present: rustc_hash::FxHashSet<_> =
            self.flat.program.procedures.iter().flat_map(|graph| graph.checks()).collect();
        let absent: Vec<_> = self.open().into_iter().filter(|check| !present.contains(check)).collect();
        self.prove(&absent, Proof { method: "simplification alone".into(), ..Proof::default() });
        if first != First::Condition {
            self.attempt(Method::Diagrams, 150, 0);
        }
        if first == First::Counterexample {
            self.attempt(Method::Unroll, 1500, 0);
        }
        self.attempt(Method::Given, 700, 0);
        let doubling = |round: usize| REPEATED.map(|(method, time)| (method, time << round, round + 1));
        let tasks =
            Mutex::new(OPENING.map(|(method, time)| (method, time, 0)).into_iter().chain((0..20).flat_map(doubling)));
        let lanes = if self.budget.is_spent() { 0 } else { self.engine.pool.capacity().min(2) };
        parallel(&[false, true][..lanes], |is_second| {
            // While other problems wait for a core, a second lane would only take theirs.
            let deferral = self.budget.slice(Duration::from_millis(1500));
            while *is_second && !self.engine.pool.has_spare_core() && !deferral.is_spent() {
                std::thread::sleep(Duration::from_millis(5));
            }
            while let Some((method, time, round)) = { locked(&tasks).next() }.filter(|_| !self.budget.is_spent()) {
                self.attempt(method, time, round);
            }
        });
    }

    fn attempt(&self, method: Method, milliseconds: u64, round: usize) {
        if locked(&self.finished).iter().any(|(finished, _)| *finished == method)
            || self.engine.is_disabled(&format!("{method:?}"))
        {
            return;
        }
        let Ok(mut lease) = self.engine.pool.lease(&self.budget) else { return };
        // The slice starts once a core is free, so that waiting costs no engine its turn.
        let (budget, started) = (self.budget.slice(Duration::from_millis(milliseconds)), std::time::Instant::now());
        let result = match method {
            Method::Diagrams => finite::run(
                self,
                milliseconds as usize * 4_000,
                round == 0,
                &mut lease,
                &self.budget.slice(Duration::from_millis(milliseconds + 1_000)),
            ),
            Method::Given | Method::Guess(_) => self.prune_guesses(method, &mut lease, &budget),
            Method::Spacer(tuning) => self.spacer(tuning, round, &mut lease, &budget),
            Method::Induction => {
                let (open, mut session) = (self.open(), Session::new(&mut lease, &budget));
                horn::induction(self.horn(), &self.known(), &open, &mut session).map(|proof| self.prove(&open, proof))
            }
            // Stopping at a depth spares the worker that a time-out would kill.
            Method::Unroll if milliseconds <= 100 => unroll::run(self, SHALLOW, &mut lease, &budget),
            Method::Unroll => unroll::run(self, usize::MAX, &mut lease, &budget),
            Method::Hunt => explore::hunt(self, milliseconds, &mut lease, &budget),
            Method::Axioms => self.contradict_axioms(&mut lease, &budget),
        };
        tracing::debug!("{method:?}: {result:?} after {:?}, {} open", started.elapsed(), self.open().len());
        if result != Err(Stop::OutOfTime) {
            locked(&self.finished).push((method, result.err()));
        }
    }

    pub fn open(&self) -> Vec<Check> {
        locked(&self.open).clone()
    }

    pub fn is_open(&self, check: &Check) -> bool {
        locked(&self.open).contains(check)
    }

    pub fn horn(&self) -> &Horn {
        self.horn.get_or_init(|| Horn::new(&self.flat.program, &self.axioms))
    }

    fn close(&self, checks: &[Check], outcome: Outcome) {
        let (mut open, closing) = (locked(&self.open), checks.iter().collect::<rustc_hash::FxHashSet<_>>());
        open.extract_if(.., |check| closing.contains(check)).for_each(|check| (self.settle)(&check, outcome.clone()));
        if open.is_empty() {
            self.budget.cancel();
        }
    }

    pub fn prove(&self, checks: &[Check], proof: Proof) {
        self.close(checks, Outcome::Proved(Arc::new(proof)));
    }

    pub fn refute(&self, witness: Witness, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
        let (check, counterexample) = witness::confirm(self.program, witness, lease, budget)?;
        self.close(&[check], Outcome::Violated(counterexample));
        Ok(())
    }

    fn known(&self) -> Lemmas {
        locked(&self.lemmas).clone().unwrap_or_else(|| self.horn().no_lemmas())
    }

    fn certify(&self, lemmas: &Lemmas, checks: &[Check], method: &str, session: &mut Session) -> Result<(), Stop> {
        let trim = lemmas.iter().map(Vec::len).sum::<usize>() > 1 && method != GIVEN;
        let (proved, proof) = horn::certify(self.horn(), lemmas, checks, trim, session)?;
        let method = if lemmas.iter().all(Vec::is_empty) { "one verification condition" } else { method };
        self.prove(&proved, Proof { method: method.into(), ..proof });
        Ok(())
    }

    fn prune_guesses(&self, method: Method, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
        let (horn, known) = (self.horn(), self.known());
        let (guesses, patience, name) = match method {
            Method::Guess(_) if horn.predicates.is_empty() => return Ok(()),
            Method::Guess(level) => {
                (horn::guess(horn, level, budget)?, Duration::from_millis(60), "inferred invariants")
            }
            _ => (horn::given(horn), budget.remaining() / 3, GIVEN),
        };
        let mut session = Session::new(lease, budget);
        let found = horn::houdini(horn, &known, guesses, patience, &mut session)?;
        let lemmas = {
            let mut shared = locked(&self.lemmas);
            let lemmas = shared.get_or_insert(known);
            merge(lemmas, found);
            lemmas.clone()
        };
        session.set_patience(Some(budget.remaining() / 2));
        let before = std::time::Instant::now();
        self.certify(&lemmas, &self.open(), name, &mut session)?;
        // A slow answer was probably a query that gave up, which more time may cure.
        if before.elapsed() > budget.remaining() / 2 { Err(Stop::OutOfTime) } else { Ok(()) }
    }

    fn spacer(&self, tuning: Tuning, round: usize, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
        let horn = self.horn();

        let mut checks = self.open();
        checks.retain(|check| !locked(&self.doubted).contains(check));
        if horn.predicates.is_empty() || checks.is_empty() {
            return Ok(());
        }
        // Later rounds take the checks apart, so that a hard one does not hold up the others.
        let is_apart = round > 1 || round == 1 && tuning == Tuning::Plain;
        let mut groups: Vec<&[Check]> = checks.chunks(checks.len().div_ceil(if is_apart { 4 } else { 1 })).collect();
        while let Some(group) = groups.pop() {
            let share = budget.slice(budget.remaining() / (groups.len() as u32 + 1));
            let mut lemmas = self.known();
            match horn::spacer(horn, &lemmas, group, tuning, &mut Session::bare(lease, &share)) {
                Ok(Some(found)) => {
                    merge(&mut lemmas, found);
                    let recheck = self.budget.slice(Duration::from_secs(2));
                    self.certify(&lemmas, &self.open(), "invariants from Spacer", &mut Session::new(lease, &recheck))?;
                }
                Ok(None) if group.len() == 1 => locked(&self.doubted).push(group[0].clone()),
                Ok(None) => groups.extend(group.chunks(group.len().div_ceil(2))),
                Err(Stop::OutOfTime) => budget.check()?,
                Err(stop) => return Err(stop),
            }
        }
        Err(Stop::OutOfTime)
    }

    fn contradict_axioms(&self, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
        let axioms = &self.program.axioms;
        if axioms.len() > self.axioms.len() && Session::new(lease, budget).refutes(axioms)? {
            let obligations =
                vec![Obligation { title: "the axioms contradict each other".into(), formulas: axioms.to_vec() }];
            self.prove(
                &self.open(),
                Proof { method: "a contradiction among the axioms".into(), invariants: Vec::new(), obligations },
            );
        }
        Ok(())
    }

    fn reason(&self) -> Arc<str> {
        let finished = locked(&self.finished);
        let stop_of =
            |wanted: Method| finished.iter().find(|(method, _)| *method == wanted).and_then(|(_, stop)| stop.as_ref());
        if let Some(broken) =
            finished.iter().filter_map(|(_, stop)| stop.as_ref()).find(|stop| matches!(stop, Stop::Broken(_)))
        {
            return broken.reason();
        }
        match stop_of(Method::Unroll) {
            _ if !self.flat.complete => "the program is too large once its calls are inlined".into(),
            Some(stop) => format!("no proof was found, and {}", stop.reason()).into(),
            None => "time ran out before a proof or a counterexample was found".into(),
        }
    }
}

const GIVEN: &str = "the stated invariants and contracts";

fn merge(lemmas: &mut Lemmas, more: Lemmas) {
    for (own, more) in lemmas.iter_mut().zip(more) {
        *own = own.drain(..).chain(more).collect::<indexmap::IndexSet<_>>().into_iter().collect();
    }
}

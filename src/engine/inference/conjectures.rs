//! Claims that no sample refutes, and what each rests on. A claim that is not inductive yields a new claim that
//! excludes the state in its way, or a new sample that refutes it.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::generalise::{Generaliser, Offence};
use super::preimage::Preimage;
use super::selection::Selector;
use crate::engine::simulation::Explorer;
use crate::engine::transition::{Circuit, Cube, Literal, ROUND, START, TransitionSystem, Wire, number};
use crate::exec::Bindings;
use crate::exec::nearest_word;
use crate::exec::word_value;
use crate::ir::Check;
use crate::logic::{Sort, Term, Value};
use crate::smt::{Answer, Budget, Session, Stop, Work, flag};

enum Standing {
    Open,
    /// No round breaks it from a state in which these hold.
    Supported(Vec<usize>),
    /// A sample refutes it, or nothing more can be done for it.
    Dropped,
}

enum Subject {
    /// That no check fails, or no inner loop overflows.
    Goal,
    Outside(Cube),
    /// The user's, as a wire of `Conjectures::stated`.
    Stated(Wire),
}

struct Conjecture {
    subject: Subject,
    /// What it says of the state.
    lemma: Term,
    /// That the start breaks it, and that a round does.
    faults: [Term; 2],
    holds_at_start: bool,
    standing: Standing,
}

pub struct Conjectures {
    all: Vec<Conjecture>,
    goals: IndexMap<Check, usize>,
    /// That of the round, with the faults added.
    circuit: Circuit,
    stated: Circuit,
    selector: Selector,
    /// How many samples every conjecture has been tried on.
    tried: usize,
    /// How many conjectures the session knows.
    sent: usize,
    asked: IndexSet<(usize, usize)>,
    pub stuck_at: FxHashMap<Check, Bindings>,
}

/// How often runs may refute a cube before the next is taken on trust.
const MOST_ATTACKS: usize = 5;
/// The goal that every proof needs.
const NO_OVERFLOW: usize = 0;

impl Conjectures {
    pub fn new(system: &TransitionSystem, checks: &[Check], stated: Vec<Term>) -> Conjectures {
        let (all, goals, asked, stuck_at) = Default::default();
        let (circuit, own) = (system.round().circuit.clone(), Circuit::new(&system.state, &[]).unwrap_or_default());
        let mut this = Conjectures {
            all,
            goals,
            circuit,
            stated: own,
            selector: Selector::default(),
            tried: 0,
            sent: 0,
            asked,
            stuck_at,
        };
        let blocks = [START, ROUND].map(|stage| &system.clauses.blocks[stage]);
        this.add(Subject::Goal, true.into(), blocks.map(|block| block.overflow.clone()));
        for check in checks {
            this.goals.insert(check.clone(), this.all.len());
            this.add(Subject::Goal, true.into(), blocks.map(|block| block.failure(|each| each == check)));
        }
        for lemma in stated {
            let faults = [START, ROUND].map(|stage| system.breaks(stage, &lemma));
            this.stated
                .wire(&lemma)
                .into_iter()
                .for_each(|wire| this.add(Subject::Stated(wire), lemma.clone(), faults.clone()));
        }
        this
    }

    fn add(&mut self, subject: Subject, lemma: Term, faults: [Term; 2]) {
        let standing = if faults.iter().all(Term::is_false) { Standing::Supported(Vec::new()) } else { Standing::Open };
        self.all.push(Conjecture { subject, lemma, holds_at_start: faults[START].is_false(), faults, standing });
    }

    pub fn suggest(&mut self, system: &TransitionSystem, cubes: Vec<Cube>) {
        for cube in cubes {
            let lemma = cube.excluded(&system.state);
            if self.all.iter().all(|known| known.lemma != lemma) {
                self.add(
                    Subject::Outside(cube),
                    lemma.clone(),
                    [START, ROUND].map(|stage| system.breaks(stage, &lemma)),
                );
            }
        }
    }

    pub fn begin(&mut self, system: &TransitionSystem, session: &mut Session) {
        session.assert(
            system.clauses.blocks.iter().flat_map(|block| &block.definitions).chain(&*system.clauses.program.axioms),
        );
        system.stages.iter().for_each(|stage| {
            stage.circuit.free.iter().for_each(|wire| session.script.declare(&stage.circuit.terms[*wire]))
        });
        (self.sent, self.asked) = Default::default();
    }

    /// All that a check rests on so far, the nearest first.
    fn basis(&self, check: &Check) -> IndexSet<usize> {
        let (mut basis, mut next) = (IndexSet::from([self.goals[check], NO_OVERFLOW]), 0);
        while let Some(&at) = basis.get_index(next) {
            if let Standing::Supported(support) = &self.all[at].standing {
                basis.extend(support);
            }
            next += 1;
        }
        basis
    }

    /// The lemmas that prove a check, once all of them are supported.
    pub fn proof(&self, check: &Check) -> Option<Vec<Term>> {
        let lemma =
            |at: usize| matches!(self.all[at].standing, Standing::Supported(_)).then(|| self.all[at].lemma.clone());
        self.basis(check).into_iter().map(lemma).collect()
    }

    pub fn is_hopeless(&self, check: &Check) -> bool {
        [self.goals[check], NO_OVERFLOW].iter().any(|goal| matches!(self.all[*goal].standing, Standing::Dropped))
    }

    pub fn abandon(&mut self, check: &Check) {
        self.all[self.goals[check]].standing = Standing::Dropped;
    }

    fn drop_one(&mut self, at: usize) {
        self.all[at].standing = Standing::Dropped;
        for other in &mut self.all {
            if matches!(&other.standing, Standing::Supported(support) if support.contains(&at)) {
                other.standing = Standing::Open;
            }
        }
    }

    /// Drops what the new samples refute.
    fn review(&mut self, explorer: &mut Explorer) {
        let (samples, mut values) = (&explorer.samples, vec![0; self.stated.gates.len()]);
        for sample in std::mem::replace(&mut self.tried, samples.all.len())..samples.all.len() {
            values[..samples.columns.len()].copy_from_slice(&samples.all[sample].state);
            self.stated.evaluate(&mut values);
            for at in 0..self.all.len() {
                let is_refuted = match &self.all[at].subject {
                    _ if matches!(self.all[at].standing, Standing::Dropped) => false,
                    Subject::Goal => false,
                    Subject::Outside(cube) => cube.contains(|wire| samples.columns[wire][sample]),
                    Subject::Stated(wire) => values[*wire] == 0,
                };
                if is_refuted {
                    self.drop_one(at);
                }
            }
        }
    }

    fn ask(&mut self, at: usize, stage: usize, mut assumed: Vec<Term>, session: &mut Session) -> Result<Answer, Stop> {
        for (number, new) in self.all.iter().enumerate().skip(std::mem::replace(&mut self.sent, self.all.len())) {
            if !matches!(new.standing, Standing::Dropped) && !new.lemma.is_true() {
                session.assert([&flag("holds", number).implies(&new.lemma)]);
            }
        }
        assumed.push(flag("broken", 2 * at + stage));
        if self.asked.insert((at, stage)) {
            session.assert([&assumed[assumed.len() - 1].implies(&self.all[at].faults[stage])]);
        }
        session.check(&assumed)
    }

    /// One question to the solver on behalf of a check. False if there is nothing left to ask.
    pub fn advance(
        &mut self,
        check: &Check,
        system: &TransitionSystem,
        explorer: &mut Explorer,
        session: &mut Session,
    ) -> Result<bool, Stop> {
        self.review(explorer);
        let open = self.basis(check).into_iter().filter(|at| matches!(self.all[*at].standing, Standing::Open));
        let Some(at) = open.max().filter(|_| !self.is_hopeless(check)) else {
            return Ok(false);
        };
        if !self.all[at].holds_at_start {
            let is_certain = system.stages[START].inputs.is_empty()
                && self.tried > 0
                && !matches!(self.all[at].subject, Subject::Goal);
            match if is_certain { Answer::Unsatisfiable } else { self.ask(at, START, Vec::new(), session)? } {
                Answer::Unsatisfiable => self.all[at].holds_at_start = true,
                answer => {
                    if answer == Answer::Satisfiable {
                        explorer.follow(system, None, inputs(system, START, session)?, session.budget());
                    }
                    self.drop_one(at);
                    return Ok(true);
                }
            }
        }
        let is_usable = |other: &usize| {
            !matches!(self.all[*other].standing, Standing::Dropped) && !self.all[*other].lemma.is_true()
        };
        let usable: IndexMap<_, _> =
            (0..self.all.len()).filter(is_usable).map(|other| (flag("holds", other), other)).collect();
        match self.ask(at, ROUND, usable.keys().cloned().collect(), session)? {
            Answer::Unsatisfiable => {
                self.all[at].standing =
                    Standing::Supported(session.core()?.iter().filter_map(|it| usable.get(it).copied()).collect());
            }
            Answer::Unknown => self.drop_one(at),
            Answer::Satisfiable => {
                if !self.study(at, check, system, explorer, session)? {
                    self.drop_one(at);
                }
            }
        }
        Ok(true)
    }

    /// A cube around this one that runs do not get into. None if they get into this one.
    fn conjecture(
        &self,
        cube: &Cube,
        offence: &Offence,
        system: &TransitionSystem,
        explorer: &mut Explorer,
        budget: &Budget,
    ) -> Option<Cube> {
        let is_whole = |wire: Wire| *system.state[wire].sort() == Sort::Int;
        for attacks in (0..=MOST_ATTACKS).rev() {
            explorer.samples.within(cube).is_clear().then_some(())?;
            let (selector, samples) = (&self.selector, &explorer.samples);
            let wider = Generaliser { selector, offence, is_whole: &is_whole, samples }.generalise(cube, budget);
            if attacks == 0 || !explorer.attack(system, &wider, budget) {
                return Some(wider);
            }
        }
        None
    }

    /// The session has a state from which a round breaks the conjecture. Returns whether that state is now excluded.
    fn study(
        &mut self,
        at: usize,
        check: &Check,
        system: &TransitionSystem,
        explorer: &mut Explorer,
        session: &mut Session,
    ) -> Result<bool, Stop> {
        let (round, size) = (system.round(), system.state.len());
        let Some(fault) = self.circuit.wire(&self.all[at].faults[ROUND]) else { return Ok(false) };
        let free: Vec<_> = round.circuit.free.iter().map(|wire| round.circuit.terms[*wire].clone()).collect();
        let values: Option<Vec<Value>> =
            session.values(&free)?.iter().map(|it| it.as_ref()?.as_value().cloned()).collect();
        let Some(values) = values else { return Ok(false) };
        let mut preimage = Preimage::new(
            &self.circuit,
            size,
            round.circuit.free.iter().copied().zip(values.iter().map(number)).collect(),
        );

        // Most of what lets a round end has nothing to do with the fault, so it is left out unless a sample objects.
        let (general, own): (Vec<_>, Vec<_>) =
            self.circuit.conjuncts(fault).into_iter().partition(|wire| round.demands.iter().any(|(it, _)| it == wire));
        let is_domain = |wire: &Wire| {
            self.circuit.gates[*wire]
                .operands()
                .iter()
                .all(|side| *side >= size && self.circuit.gates[*side].operands().is_empty())
        };
        own.into_iter().chain(general.iter().copied().filter(is_domain)).for_each(|wire| preimage.explain(wire));
        let brief = preimage.cube();
        general.into_iter().for_each(|wire| preimage.explain(wire));
        let cubes = [brief, preimage.cube()];
        let next = round.next.iter().map(|wire| preimage.value(*wire).to_f64().value()).collect();
        let offence = Offence { next, change: (0..size).map(|part| preimage.change(part, round.next[part])).collect() };
        if at == self.goals[check] {
            let parts: std::collections::BTreeSet<_> = cubes[0].0.iter().flat_map(Literal::wires).collect();
            self.stuck_at.insert(
                check.clone(),
                parts.into_iter().map(|part| (system.state[part].to_string(), values[part].to_string())).collect(),
            );
        }
        session.budget().charge(Work(100 + self.circuit.gates.len() as u64 / 8));
        for cube in cubes {
            if let Some(cube) = self.conjecture(&cube, &offence, system, explorer, session.budget()) {
                let lemma = cube.excluded(&system.state);
                tracing::debug!("for {}: {lemma}", self.all[at].lemma);
                if self.all.iter().any(|known| known.lemma == lemma) {
                    return Ok(false);
                }
                self.selector.note_use(&cube);
                self.add(
                    Subject::Outside(cube),
                    lemma.clone(),
                    [START, ROUND].map(|stage| system.breaks(stage, &lemma)),
                );
                return Ok(true);
            }
            let samples = &explorer.samples;
            let Some(sample) = samples.within(&cube).ones().min_by_key(|sample| samples.all[*sample].origin.depth)
            else {
                continue;
            };
            let state = system
                .state
                .iter()
                .zip(&samples.all[sample].state)
                .map(|(part, word)| part.equals(&word_value(*word, part.sort()).into()));
            session.push();
            session.assert([&Term::all(state)]);
            let found = (session.check(&[flag("broken", 2 * at + ROUND)])? == Answer::Satisfiable)
                .then(|| inputs(system, ROUND, session));
            session.pop();
            if let Some(inputs) = found {
                tracing::debug!("refuted: {}", self.all[at].lemma);
                let (mut inputs, mut values) = (inputs?, vec![0; self.circuit.gates.len()]);
                values[..size].copy_from_slice(&explorer.samples.all[sample].state);
                round.inputs.iter().zip(&inputs).for_each(|(input, word)| values[input.wire] = *word);
                // The solver's choice for an input that does not matter would mostly start some fault.
                for ((input, word), before) in
                    round.inputs.iter().zip(&mut inputs).zip(explorer.last_inputs(round, sample))
                {
                    if before != *word {
                        values[input.wire] = before;
                        self.circuit.evaluate(&mut values);
                        *word = if values[fault] != 0 { before } else { *word };
                        values[input.wire] = *word;
                    }
                }
                explorer.follow(system, Some(sample), inputs, session.budget());
                break;
            }
        }
        Ok(false)
    }
}

/// From the session's model.
fn inputs(system: &TransitionSystem, stage: usize, session: &mut Session) -> Result<Vec<i64>, Stop> {
    let stage = &system.stages[stage];
    let terms: Vec<_> = stage.inputs.iter().map(|input| stage.circuit.terms[input.wire].clone()).collect();
    Ok(session
        .values(&terms)?
        .iter()
        .map(|found| found.as_ref().and_then(Term::as_value).and_then(nearest_word).unwrap_or(0))
        .collect())
}

//! A program with one cut point as two circuits: the way to that point, and one round from it.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::circuit::{Circuit, Gate, Wire, shifted_remainder};
use super::heartbeats::Heartbeats;
use super::inputs::{Input, inputs};
use crate::ir::{Check, Program};
use crate::kernel::{Block, Clauses, Cuts, Move, Question};
use crate::logic::{Linear, Sort, Term, TermKind, Variable};
use crate::smt::Stop;

/// One block of the clauses. The state has the first wires.
pub struct Stage {
    /// `START` or `ROUND`.
    pub number: usize,
    pub circuit: Circuit,
    pub inputs: Vec<Input>,
    /// That it gets to the cut point.
    pub arrives: Wire,
    /// The conjuncts of that, each with the inputs that it depends on.
    pub demands: Vec<(Wire, Vec<usize>)>,
    /// Each input that an assumption keeps near a part of the state, as a sensor is kept near what it measures.
    pub tethers: Vec<(usize, Wire)>,
    pub heartbeats: Heartbeats,
    pub next: Vec<Wire>,
    pub failures: IndexMap<Check, Wire>,
    pub overflow: Wire,
    /// For each wire, the gates that read it.
    pub readers: Vec<Vec<Wire>>,
}

pub struct TransitionSystem {
    pub clauses: Clauses,
    /// The live variables, then the constants.
    pub state: Vec<Term>,
    /// In the order of the blocks.
    pub stages: [Stage; 2],
}

pub const START: usize = 0;
pub const ROUND: usize = 1;

/// For how many rounds inner loops are unrolled. A run that needs more moves on to the next.
pub const INNER_ROUNDS: [usize; 8] = [1, 2, 3, 4, 6, 10, 18, 34];
const MOST_COPIES: usize = 40;

/// For how many rounds to unroll inner loops, after so many tries with too few.
pub fn inner_rounds(question: &Question, overflows: usize) -> Result<usize, Stop> {
    let inner_loops = question.unfolded().heads().len().saturating_sub(1);
    let rounds = INNER_ROUNDS.get(overflows).filter(|rounds| (*rounds + 1) * inner_loops <= MOST_COPIES);
    rounds.copied().ok_or_else(|| Stop::gave_up("an inner loop is too long"))
}

impl TransitionSystem {
    /// Inner loops are unrolled for so many rounds.
    pub fn new(question: &Question, inner_rounds: usize) -> Result<TransitionSystem, Stop> {
        TransitionSystem::keeping(question, inner_rounds, Vec::new())
    }

    /// With these variables in the state, whether or not they matter to the checks.
    pub fn keeping(question: &Question, inner_rounds: usize, kept: Vec<Variable>) -> Result<TransitionSystem, Stop> {
        TransitionSystem::build(question, inner_rounds, kept, false)
    }

    /// The remainders of a clock are parts of the state too, so that linear bounds can speak of them.
    pub fn with_remainders(question: &Question, inner_rounds: usize) -> Result<TransitionSystem, Stop> {
        TransitionSystem::build(question, inner_rounds, Vec::new(), true)
    }

    fn build(
        question: &Question,
        inner_rounds: usize,
        kept: Vec<Variable>,
        has_remainders: bool,
    ) -> Result<TransitionSystem, Stop> {
        let (heads, program) = (question.unfolded().heads(), question.searched());
        let unfit = || Stop::gave_up("the program is not one loop over Booleans, enums and numbers");
        if heads.is_empty() || question.unfolded().has_calls() || heads.len() > 1 && !program.is_system() {
            return Err(unfit());
        }
        let clauses = Clauses::new(program, Cuts { at: vec![heads[0]], rounds: Some(inner_rounds), kept });
        let ([head], [start, round]) = (&clauses.predicates[..], &clauses.blocks[..]) else { return Err(unfit()) };
        let mut state: IndexSet<_> = head.variables.iter().map(Variable::term).collect();
        for term in clauses.program.edges().flat_map(|edge| edge.action.terms()).chain(&*clauses.program.axioms) {
            term.visit(&mut |part| state.extend(matches!(part.kind(), TermKind::Apply(..)).then(|| part.clone())));
        }
        for (exit, term) in round.exits.iter().filter(|_| has_remainders).flat_map(|exit| {
            let guards = round.failures.iter().map(|it| &it.guard).chain([&exit.guard]);
            round.definitions.iter().chain(&exit.arguments).chain(guards).map(move |term| (exit, term))
        }) {
            term.visit(&mut |part| {
                let is_clock = |(counter, ..): &(Term, _, _)| {
                    head.admits(counter)
                        && Linear::difference(&clauses.instance(exit, counter), counter).factors.is_empty()
                };
                state.extend(
                    shifted_remainder(part).filter(is_clock).map(|(counter, _, period)| counter.modulo(period)),
                );
            });
        }
        let state = Vec::from_iter(state);
        let start = Stage::new(question.program(), &clauses, start, &state, true).ok_or_else(unfit)?;
        let round = Stage::new(question.program(), &clauses, round, &state, false).ok_or_else(unfit)?;
        Ok(TransitionSystem { clauses, state, stages: [start, round] })
    }

    /// The numbers of its steps, if this part of the state is an integer that is only ever set to some constants. That
    /// is how a PLC program writes a mode.
    pub fn steps(&self, own: Wire) -> Option<BTreeSet<i64>> {
        const FEW_STEPS: std::ops::RangeInclusive<usize> = 3..=64;
        (*self.state[own].sort() == Sort::Int).then_some(())?;
        let mut numbers = BTreeSet::new();
        for (number, stage) in self.stages.iter().enumerate() {
            let (mut pending, mut seen) = (vec![stage.next[own]], BTreeSet::new());
            while let Some(wire) = pending.pop() {
                match stage.circuit.gates[wire] {
                    Gate::Choose(_, yes, no) => pending.extend([yes, no].into_iter().filter(|side| seen.insert(*side))),
                    Gate::Constant(word) => drop(numbers.insert(word)),
                    _ => (wire == own && number == ROUND).then_some(())?,
                }
            }
        }
        FEW_STEPS.contains(&numbers.len()).then_some(numbers)
    }

    pub fn round(&self) -> &Stage {
        &self.stages[ROUND]
    }

    /// That a stage ends at the cut point, and breaks a condition on the state there.
    pub fn breaks(&self, stage: usize, condition: &Term) -> Term {
        let exits = self.clauses.blocks[stage].exits.iter();
        Term::some(exits.map(|exit| exit.guard.and(&self.clauses.instance(exit, condition).negated())))
    }
}

impl Stage {
    fn new(source: &Program, clauses: &Clauses, block: &Block, state: &[Term], is_start: bool) -> Option<Stage> {
        let mut circuit = Circuit::new(state, &block.definitions).filter(|it| it.free.len() == state.len())?;
        let axioms = Term::all(clauses.program.axioms.iter().filter(|_| is_start).cloned());
        let (guard, arguments) =
            block.exits.first().map_or((false.into(), &[][..]), |exit| (exit.guard.clone(), &exit.arguments));
        // Runs would hardly ever meet an assumption that defines an input, so it becomes an equation.
        let mut plain = circuit.clone();
        let arrives = plain.wire(&guard)?;
        for (input, value) in plain.equations(arrives, state.len()) {
            circuit.define(plain.terms[input].clone(), plain.terms[value].clone());
        }
        let arrives = circuit.wire(&guard.and(&axioms))?;
        let later = |term: &Term| block.exits.first().map_or(term.clone(), |exit| clauses.instance(exit, term));
        let next = arguments.iter().cloned().chain(state[arguments.len()..].iter().map(later));
        let next: Vec<_> = next.map(|term| circuit.wire(&term)).collect::<Option<_>>()?;
        let mut guards = IndexMap::<Check, Vec<Term>>::new();
        block.failures.iter().for_each(|it| guards.entry(it.check.clone()).or_default().push(it.guard.clone()));
        let failure = |(check, guards)| Some((check, circuit.wire(&Term::some(guards).and(&axioms))?));
        let failures = guards.into_iter().map(failure).collect::<Option<_>>()?;
        let overflow = circuit.wire(&block.overflow)?;
        // A witness needs every branch and every input, also where they change no result.
        let ends = block.exits.iter().map(|exit| exit.history).chain(block.failures.iter().map(|it| it.history));
        let (mut pending, mut picks) = (Vec::from_iter(ends), Vec::new());
        let mut seen = vec![false; clauses.trail.0.len()];
        while let Some(at) = pending.pop() {
            match &clauses.trail.0[at] {
                _ if std::mem::replace(&mut seen[at], true) => {}
                Move::Start => {}
                Move::Edge { edge, picked, before } => {
                    picks.push((&clauses.program.procedures[0].edges[*edge].action, &picked[..]));
                    picked.iter().for_each(|input| _ = circuit.wire(input));
                    pending.push(*before);
                }
                Move::Join(condition, ways) => {
                    circuit.wire(condition)?;
                    pending.extend(ways);
                }
            }
        }
        let read: IndexSet<_> =
            circuit.gates.iter().flat_map(|gate| gate.operands()).chain(Vec::clone(&next)).collect();
        let is_input = |wire: &Wire| *wire >= state.len() || is_start && read.contains(wire);
        let inputs = inputs(&circuit, circuit.free.iter().copied().filter(is_input).collect(), &picks, source);
        let sources = circuit.sources(true);
        let position = |wire: &Wire| inputs.binary_search_by_key(wire, |input| input.wire).ok();
        let demand = |wire: Wire| (wire, sources[wire].iter().filter_map(position).collect());
        let demands = circuit.conjuncts(arrives).into_iter().map(demand).collect();
        let tether = |wire: Wire| match sources[wire][..] {
            [input, part]
                if part < state.len()
                    && circuit.sort(part).is_number()
                    && circuit.sort(part) == circuit.sort(input) =>
            {
                Some((position(&input)?, part))
            }
            _ => None,
        };
        let tests = circuit.conjuncts(arrives).into_iter().flat_map(|wire| circuit.atoms(wire));
        let tethers = tests.filter_map(tether).collect::<IndexSet<_>>().into_iter().collect();
        let heartbeats =
            if is_start { Heartbeats::default() } else { Heartbeats::new(&circuit, &next, &inputs, &sources) };
        let mut readers = vec![Vec::new(); circuit.gates.len()];
        circuit
            .gates
            .iter()
            .enumerate()
            .for_each(|(wire, gate)| gate.operands().into_iter().for_each(|it| readers[it].push(wire)));
        Some(Stage {
            number: if is_start { START } else { ROUND },
            circuit,
            inputs,
            arrives,
            demands,
            tethers,
            heartbeats,
            next,
            failures,
            overflow,
            readers,
        })
    }

    /// Whether its words can differ from the true values.
    pub fn rounds_reals(&self) -> bool {
        self.circuit.gates.iter().any(|gate| matches!(gate, Gate::MultiplyReals(..) | Gate::Quotient(..)))
    }
}

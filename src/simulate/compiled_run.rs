//! The ticks of a long random run that compiled code can take. Its inputs have the same bias as in the others.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use super::Table;
use super::conditions::Conditions;
use crate::exec::{Chooser, Compilation, Compiled, Halt, UNSET, Walker, WordSource, number_word, stay};
use crate::ir::Role;
use crate::logic::{Domain, Sort};
use crate::phase::System;

/// A choice that stays as it is until it is due.
struct Held {
    source: WordSource,
    due: usize,
    /// For an edge, the answer until then.
    taken: Option<i64>,
}

struct Sources {
    all: Vec<Held>,
    dice: ChaCha8Rng,
    tick: usize,
}

pub(super) struct CompiledRun {
    pub compiled: Compiled,
    /// The state, while it is newer than the interpreter's.
    pub words: Option<Vec<i64>>,
    pub phases: Vec<u32>,
    /// Of each column's word.
    pub positions: Vec<usize>,
    sources: Sources,
}

impl CompiledRun {
    pub fn new(system: &System, table: &Table, walker: &mut Walker, most_steps: usize) -> Option<CompiledRun> {
        let program = walker.machine.program;
        let cut = program.edges().find(|edge| edge.role == Role::TickEnd)?.to;
        let options = Compilation { cut, only: None, most_phases: system.options.max_phase_steps, most_steps };
        let compiled = Compiled::new(&walker.machine, &options)?;
        let mut conditions = FxHashMap::default();
        let source = |choice: &crate::exec::Choice| match &choice.variable {
            Some(variable) => {
                let of_edge = || Conditions::new(program.edge(choice.step).action.terms()[0]);
                let own = conditions.entry(choice.step).or_insert_with(of_edge).on(variable);
                let domain = Domain::implied(&variable.term(), &own);
                let thresholds = walker.dice.literals.iter().map(|it| number_word(it, variable.sort())).collect();
                Held { source: WordSource::new(&domain, variable.sort(), thresholds, None), due: 0, taken: None }
            }
            None => {
                let source = WordSource::new(&Domain::Whole(Sort::Bool), &Sort::Bool, Vec::new(), None);
                Held { source, due: 0, taken: Some(0) }
            }
        };
        let all = compiled.choices.iter().map(source).collect();
        let sources = Sources { all, dice: ChaCha8Rng::seed_from_u64(walker.dice.random.random()), tick: 0 };
        Some(CompiledRun { positions: table.positions(&compiled), compiled, words: None, phases: Vec::new(), sources })
    }

    /// False if the interpreter has to take this tick.
    pub fn tick(&mut self, tick: usize) -> bool {
        self.sources.tick = tick;
        let words = self.words.as_mut();
        words.is_some_and(|words| self.compiled.tick(words, &mut self.sources, &mut self.phases) == Halt::Done)
    }
}

impl Chooser for Sources {
    fn choose(&mut self, choice: usize, held: i64) -> i64 {
        let own = &mut self.all[choice];
        let mut word = own.taken.unwrap_or(held);
        if self.tick >= own.due || word == UNSET {
            (own.due, word) = (self.tick + stay(self.tick, &mut self.dice), own.source.draw(&mut self.dice));
            own.taken = own.taken.and(Some(word));
        }
        word
    }
}

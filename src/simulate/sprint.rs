//! The ticks of a long random run that compiled code can take. Its inputs have the same habits as in the others.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::habits::stay;
use crate::exec::{Chooser, Compilation, Compiled, Halt, ONE, UNSET, Walker, exact_word};
use crate::ir::Role;
use crate::logic::{Domain, Sort, Value};
use crate::phase::System;

/// What one choice is drawn from.
struct Source {
    range: (i64, i64),
    /// Thresholds of the program, or all the values of a set.
    favourites: Vec<i64>,
    is_listed: bool,
    /// A random real is a multiple of this.
    grain: i64,
    /// The tick in which it is next drawn.
    due: usize,
    /// For an edge, the answer until then.
    taken: Option<i64>,
}

struct Sources {
    all: Vec<Source>,
    dice: ChaCha8Rng,
    tick: usize,
}

pub(super) struct Sprint {
    pub compiled: Compiled,
    /// The state, while it is newer than the interpreter's.
    pub words: Option<Vec<i64>>,
    pub phases: Vec<u32>,
    sources: Sources,
}

impl Sprint {
    pub fn new(system: &System, walker: &mut Walker, most_steps: usize) -> Option<Sprint> {
        let program = walker.machine.program;
        let cut = program.edges().find(|edge| edge.role == Role::TickEnd)?.to;
        let options = Compilation { cut, only: None, most_phases: system.options.max_phase_steps, most_steps };
        let compiled = Compiled::new(&walker.machine, &options)?;
        let source = |choice: &crate::exec::Choice| match &choice.variable {
            Some(variable) => {
                let domain = Domain::implied(&variable.term(), program.edge(choice.step).action.terms()[0]);
                Source::new(&domain, variable.sort(), &walker.dice.literals)
            }
            None => Some(Source { taken: Some(0), ..Source::new(&Domain::Whole(Sort::Bool), &Sort::Bool, &[])? }),
        };
        let all = compiled.choices.iter().map(source).collect::<Option<_>>()?;
        let sources = Sources { all, dice: ChaCha8Rng::seed_from_u64(walker.dice.random.random()), tick: 0 };
        Some(Sprint { compiled, words: None, phases: Vec::new(), sources })
    }

    /// False if the interpreter has to take this tick.
    pub fn tick(&mut self, tick: usize) -> bool {
        self.sources.tick = tick;
        let words = self.words.as_mut();
        words.is_some_and(|words| self.compiled.tick(words, &mut self.sources, &mut self.phases) == Halt::Done)
    }
}

impl Source {
    fn new(domain: &Domain, sort: &Sort, literals: &[crate::logic::Rational]) -> Option<Source> {
        let (unit, grain) = if *sort == Sort::Real { (ONE, ONE / 100) } else { (1, 1) };
        let nearest = |value: &Value, instead: i64| exact_word(value).unwrap_or(instead);
        let near = |literal: &crate::logic::Rational| match sort {
            Sort::Real => exact_word(&Value::Real(literal.clone())),
            _ => exact_word(&Value::Int(literal.floor())).filter(|_| *sort == Sort::Int),
        };
        let beside =
            literals.iter().filter_map(near).flat_map(|word| [-unit, 0, unit].map(|by| word.saturating_add(by)));
        let mut favourites: Vec<_> = beside.collect();
        let range = match (domain, sort) {
            (Domain::Set(values), _) => {
                favourites = values.iter().map(exact_word).collect::<Option<_>>()?;
                (i64::MIN, i64::MAX)
            }
            (Domain::Range(low, high), _) => {
                let range = (nearest(low, i64::MIN + 1), nearest(high, i64::MAX));
                favourites.retain(|word| (range.0..=range.1).contains(word));
                range
            }
            (_, Sort::Bool) => (0, 1),
            (_, Sort::Enum(sort)) => (0, sort.members.len() as i64 - 1),
            _ => (-2 * unit, 10 * unit),
        };
        Some(Source { range, favourites, is_listed: matches!(domain, Domain::Set(_)), grain, due: 0, taken: None })
    }

    #[cold]
    fn draw(&mut self, tick: usize, dice: &mut ChaCha8Rng) -> i64 {
        self.due = tick + stay(tick, dice);
        let favourite = self.favourites.choose(dice).filter(|_| self.is_listed || dice.random_bool(0.5)).copied();
        let word = favourite.unwrap_or_else(|| {
            let any = dice.random_range(self.range.0..=self.range.1);
            (any - any % self.grain).clamp(self.range.0, self.range.1)
        });
        self.taken = self.taken.and(Some(word));
        word
    }
}

impl Chooser for Sources {
    fn choose(&mut self, choice: usize, held: i64) -> i64 {
        let source = &mut self.all[choice];
        match source.taken.unwrap_or(held) {
            held if self.tick < source.due && held != UNSET => held,
            _ => source.draw(self.tick, &mut self.dice),
        }
    }
}

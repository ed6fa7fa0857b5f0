//! Runs rounds on machine words, and leaps over those in which everything changes at a steady rate.

use super::drift::Drift;
use super::focus::Focus;
use crate::engine::transition::{Stage, Wire};
use crate::smt::Work;

pub struct Runner<'a> {
    pub stage: &'a Stage,
    focus: Focus,
    pub state: Vec<i64>,
    pub inputs: Vec<i64>,
    drift: Drift,
    /// Of the latest evaluation.
    pub values: Vec<i64>,
    earlier: Vec<i64>,
    pub change: Vec<i64>,
    /// In how many rounds in a row the state has made that change.
    streak: usize,
    /// The gates that the latest evaluation had to compute, and a bit for each that the next has to.
    touched: Vec<usize>,
    stale: Vec<u64>,
    /// In gates.
    effort: usize,
}

impl<'a> Runner<'a> {
    pub fn new(stage: &'a Stage) -> Runner<'a> {
        Runner::focused(stage, &Focus::default())
    }

    pub fn focused(stage: &'a Stage, focus: &Focus) -> Runner<'a> {
        let (state, mut values) = (vec![0; stage.next.len()], vec![0; stage.circuit.gates.len()]);
        stage.circuit.evaluate(&mut values);
        let (touched, stale) = (Vec::new(), vec![0; values.len().div_ceil(64)]);
        let (change, earlier, inputs) = (state.clone(), values.clone(), vec![0; stage.inputs.len()]);
        Runner {
            stage,
            focus: focus.clone(),
            state,
            inputs,
            drift: Drift::default(),
            values,
            earlier,
            change,
            streak: 0,
            touched,
            stale,
            effort: 0,
        }
    }

    /// For after the state or the inputs were set.
    pub fn ramp(&mut self, drift: &Drift) {
        self.drift.slopes.clone_from(&drift.slopes);
        self.drift.flips.clone_from(&drift.flips);
        self.streak = 0;
    }

    pub fn period(&self) -> u64 {
        self.drift.period()
    }

    /// Whether it must move steadily in a leap. What merely alternates with a heartbeat is the same after it.
    fn is_watched(&self, wire: Wire) -> bool {
        self.focus.has(wire) && (self.drift.flips.is_empty() || !self.stage.heartbeats.echoes.contains(wire))
    }

    /// The rounds after which a change has come through the echoes of a heartbeat.
    fn lag(&self) -> usize {
        if self.drift.flips.is_empty() { 0 } else { 4 }
    }

    /// Whether the round would get to the cut point.
    pub fn evaluate(&mut self) -> bool {
        let (stage, values, stale) = (self.stage, &mut self.values, &mut self.stale);
        self.touched.drain(..).for_each(|wire| self.earlier[wire] = values[wire]);
        let set = |wire: usize, word: i64, values: &mut [i64], stale: &mut [u64]| {
            let changes = std::mem::replace(&mut values[wire], word) != word;
            if changes {
                for reader in &stage.readers[wire] {
                    stale[reader / 64] |= 1 << (reader % 64);
                }
            }
            changes
        };
        // An input of the start may be a part of the state.
        let state = self.state.iter().copied().enumerate();
        for (wire, word) in state.chain(stage.inputs.iter().map(|input| input.wire).zip(self.inputs.iter().copied())) {
            if set(wire, word, values, stale) {
                self.touched.push(wire);
            }
        }
        // Few values change from round to round, and gates come after those that they read.
        for block in 0..stale.len() {
            while stale[block] != 0 {
                let wire = 64 * block + stale[block].trailing_zeros() as usize;
                stale[block] &= stale[block] - 1;
                set(wire, stage.circuit.output(wire, values), values, stale);
                self.touched.push(wire);
            }
        }
        self.effort += 20 + self.touched.len() + 2 * self.state.len() + self.inputs.len();
        self.values[self.stage.arrives] != 0
    }

    /// Ends the round that was evaluated.
    pub fn commit(&mut self) {
        let mut is_same = true;
        for (part, next) in self.stage.next.iter().enumerate() {
            let step = self.values[*next].wrapping_sub(std::mem::replace(&mut self.state[part], self.values[*next]));
            let step = if step == 0 || self.is_watched(part) { step } else { 0 };
            is_same &= step == std::mem::replace(&mut self.change[part], step);
        }
        self.streak = if is_same { self.streak + 1 } else { 1 };
        self.drift.apply(&mut self.inputs, 1);
    }

    pub fn is_at_rest(&self) -> bool {
        self.streak > self.lag() && self.change.iter().all(|step| *step == 0) && !self.drift.has_slopes()
    }

    /// How many more rounds, up to a limit, would go as the last did.
    pub fn calm_rounds(&mut self, most: u64) -> u64 {
        if self.streak < 2 + self.lag() || most == 0 {
            return 0;
        }
        self.effort += self.touched.len() / 2;
        let (circuit, touched) =
            (&self.stage.circuit, self.touched.iter().copied().filter(|wire| self.is_watched(*wire)));
        let alternates = |wire: Wire| {
            !self.is_watched(wire) && self.earlier[wire] != self.values[wire] && circuit.sort(wire).is_number()
        };
        if self.period() > 1 && touched.clone().flat_map(|wire| circuit.gates[wire].operands()).any(alternates) {
            return 0;
        }
        circuit.calm_steps(&self.earlier, &self.values, touched).min(most)
    }

    /// Skips up to so many calm rounds, and returns how many.
    pub fn leap(&mut self, most: u64) -> u64 {
        let rounds = most - most % self.period();
        if rounds > 0 {
            let moving = self.state.iter_mut().zip(&self.change);
            moving.for_each(|(word, step)| *word = word.saturating_add(step.saturating_mul(rounds as i64)));
            self.drift.apply(&mut self.inputs, rounds as i64);
            self.streak = 0;
        }
        rounds
    }

    pub fn advance(&mut self, mut rounds: u64) {
        while rounds > 0 {
            self.evaluate();
            self.commit();
            let calm = self.calm_rounds(rounds - 1);
            rounds -= 1 + self.leap(calm);
        }
    }

    /// Since it was last asked.
    pub fn work(&mut self) -> Work {
        Work(std::mem::take(&mut self.effort) as u64 / 100)
    }
}

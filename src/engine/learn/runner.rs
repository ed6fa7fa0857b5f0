//! Runs rounds on machine words, and leaps over those in which everything changes at a steady rate.

use super::machine::Stage;
use crate::smt::Work;

pub struct Runner<'a> {
    pub stage: &'a Stage,
    pub state: Vec<i64>,
    pub inputs: Vec<i64>,
    /// What is added to each input after each round. Empty if nothing is.
    slopes: Vec<i64>,
    /// Of the latest evaluation.
    pub values: Vec<i64>,
    earlier: Vec<i64>,
    change: Vec<i64>,
    /// In how many rounds in a row the state has made that change.
    streak: usize,
    evaluations: u64,
}

impl<'a> Runner<'a> {
    pub fn new(stage: &'a Stage) -> Runner<'a> {
        let (state, values) = (vec![0; stage.next.len()], vec![0; stage.circuit.gates.len()]);
        let (change, earlier, inputs) = (state.clone(), values.clone(), vec![0; stage.inputs.len()]);
        Runner { stage, state, inputs, slopes: Vec::new(), values, earlier, change, streak: 0, evaluations: 0 }
    }

    /// For after the state or the inputs were set.
    pub fn ramp(&mut self, slopes: &[i64]) {
        slopes.clone_into(&mut self.slopes);
        self.streak = 0;
    }

    /// Whether the round would get to the cut point.
    pub fn evaluate(&mut self) -> bool {
        std::mem::swap(&mut self.values, &mut self.earlier);
        self.values[..self.state.len()].copy_from_slice(&self.state);
        self.stage.inputs.iter().zip(&self.inputs).for_each(|(input, word)| self.values[input.wire] = *word);
        self.stage.circuit.evaluate(&mut self.values);
        self.evaluations += 1;
        self.values[self.stage.arrives] != 0
    }

    /// Ends the round that was evaluated.
    pub fn commit(&mut self) {
        let mut is_same = true;
        for ((word, change), next) in self.state.iter_mut().zip(&mut self.change).zip(&self.stage.next) {
            let step = self.values[*next].wrapping_sub(std::mem::replace(word, self.values[*next]));
            is_same &= step == std::mem::replace(change, step);
        }
        self.streak = if is_same { self.streak + 1 } else { 1 };
        self.inputs.iter_mut().zip(&self.slopes).for_each(|(word, slope)| *word = word.saturating_add(*slope));
    }

    pub fn is_at_rest(&self) -> bool {
        self.streak > 0 && self.change.iter().chain(&self.slopes).all(|step| *step == 0)
    }

    /// Skips at most so many rounds, all of which would go as the last did. Returns how many.
    pub fn leap(&mut self, most: u64) -> u64 {
        if self.streak < 2 || most == 0 {
            return 0;
        }
        let rounds = self.stage.circuit.calm_steps(&self.earlier, &self.values).min(most);
        self.evaluations += 1;
        if rounds > 0 {
            let moving = self.state.iter_mut().zip(&self.change).chain(self.inputs.iter_mut().zip(&self.slopes));
            moving.for_each(|(word, step)| *word = word.saturating_add(step.saturating_mul(rounds as i64)));
            self.streak = 0;
        }
        rounds
    }

    /// Since it was last asked.
    pub fn work(&mut self) -> Work {
        Work(std::mem::take(&mut self.evaluations) * self.stage.cost.0)
    }
}

//! Changes the inputs of a run: at random, towards thresholds, and so that its assumptions hold.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::explorer::Explorer;
use super::runner::Runner;
use crate::engine::transition::Stage;

const MOST_REPAIRS: usize = 40;
/// The share of the heartbeats that are alive, if any is.
const ALIVE: f64 = 0.85;

impl Explorer {
    pub fn vary(&mut self, runner: &mut Runner) {
        let inputs = &runner.stage.inputs;
        if inputs.is_empty() {
            return;
        }
        let first = self.dice.random_range(0..inputs.len());
        match self.dice.random_range(0..16) {
            0 => (0..inputs.len()).for_each(|at| self.redraw(runner, at)),
            // Sensors of one kind mostly agree.
            1 | 2 => {
                let (word, kind) =
                    (inputs[first].draw(&mut self.dice), |at: usize| (inputs[at].range, inputs[at].grain));
                (0..inputs.len()).filter(|at| kind(*at) == kind(first)).for_each(|at| runner.inputs[at] = word);
            }
            8 | 9 => {
                let numbers = (0..inputs.len()).filter(|at| inputs[*at].grain > 0 || first % 2 == 0);
                numbers.for_each(|at| runner.inputs[at] = inputs[at].usual.unwrap_or(runner.inputs[at]));
                self.redraw(runner, first);
            }
            3..=7 => {
                for _ in 0..3 {
                    let at = self.dice.random_range(0..inputs.len());
                    self.redraw(runner, at);
                }
            }
            _ => self.redraw(runner, first),
        }
    }

    /// Those that are to be alive.
    pub fn heartbeats(&mut self, stage: &Stage) -> Vec<(usize, i64)> {
        let all = stage.heartbeats.bits.iter().copied();
        let are_some = all.len() > 0 && self.dice.random_bool(0.5);
        all.filter(|_| are_some && self.dice.random_bool(ALIVE)).collect()
    }

    fn redraw(&mut self, runner: &mut Runner, at: usize) {
        let input = &runner.stage.inputs[at];
        let aimed =
            (!input.comparisons.is_empty() && self.dice.random_bool(0.3)).then(|| self.aim(runner, at)).flatten();
        let flipped = (input.range == (0, 1)).then(|| i64::from(runner.inputs[at] == 0));
        runner.inputs[at] = aimed.or(flipped).unwrap_or_else(|| input.draw(&mut self.dice));
    }

    /// A value at or next to the edge of one of the input's comparisons.
    fn aim(&mut self, runner: &mut Runner, at: usize) -> Option<i64> {
        let (input, before) = (&runner.stage.inputs[at], runner.inputs[at]);
        let [left, right] = *input.comparisons.choose(&mut self.dice)?;
        let [second, first] = [before.saturating_add(input.grain), before].map(|word| {
            runner.inputs[at] = word;
            runner.evaluate();
            i128::from(runner.values[left]) - i128::from(runner.values[right])
        });
        let shift = (first * i128::from(input.grain)).checked_div(first - second)?;
        let nudge = input.grain * [0, 0, -1, 1][self.dice.random_range(0..4)];
        Some(input.clamp(i64::try_from(i128::from(before) + shift).ok()?.saturating_add(nudge)))
    }

    /// Changes the inputs that unmet assumptions are about. Returns whether the round then ends or fails.
    pub fn repair(&mut self, runner: &mut Runner) -> bool {
        let stage = runner.stage;
        for _ in 0..MOST_REPAIRS {
            if runner.evaluate() || runner.values[stage.overflow] != 0 {
                return true;
            }
            if self.sees_a_new_failure(runner) {
                return true;
            }
            let unmet = stage.demands.iter().filter(|(wire, _)| runner.values[*wire] == 0);
            let Some(culprits) =
                unmet.map(|(_, inputs)| inputs.choose(&mut self.dice).copied()).take(8).collect::<Option<Vec<_>>>()
            else {
                break;
            };
            for at in culprits {
                let aimed = (!stage.inputs[at].comparisons.is_empty() && self.dice.random_bool(0.8))
                    .then(|| self.aim(runner, at))
                    .flatten();
                runner.inputs[at] = aimed.unwrap_or_else(|| stage.inputs[at].draw(&mut self.dice));
            }
        }
        false
    }
}

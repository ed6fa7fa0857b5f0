//! How the inputs go on from one round to the next.

use crate::engine::transition::Stage;

/// The default holds them.
#[derive(Clone, Default, PartialEq)]
pub struct Drift {
    /// What is added to each input. Empty if nothing is.
    pub slopes: Vec<i64>,
    /// The heartbeats that are alive: the position of an input, and the bit of it that flips.
    pub flips: Vec<(usize, i64)>,
}

impl Drift {
    /// What would repeat a change of the numeric inputs.
    pub fn repeating(stage: &Stage, before: &[i64], after: &[i64]) -> Drift {
        let slope = |at: usize| if stage.inputs[at].grain == 0 { 0 } else { after[at].saturating_sub(before[at]) };
        let slopes = Some(Vec::from_iter((0..before.len()).map(slope))).filter(|all| all.iter().any(|it| *it != 0));
        Drift { slopes: slopes.unwrap_or_default(), flips: Vec::new() }
    }

    pub fn beating(flips: &[(usize, i64)]) -> Drift {
        Drift { slopes: Vec::new(), flips: flips.to_vec() }
    }

    pub fn has_slopes(&self) -> bool {
        self.slopes.iter().any(|slope| *slope != 0)
    }

    /// In rounds. Only whole periods can be skipped.
    pub fn period(&self) -> u64 {
        if self.flips.is_empty() { 1 } else { 2 }
    }

    pub fn stop(&mut self, input: usize) {
        self.slopes.get_mut(input).into_iter().for_each(|slope| *slope = 0);
        self.flips.retain(|(at, _)| *at != input);
    }

    /// Moves the inputs on by so many rounds, or back.
    pub fn apply(&self, inputs: &mut [i64], rounds: i64) {
        for (word, slope) in inputs.iter_mut().zip(&self.slopes) {
            *word = word.saturating_add(slope.saturating_mul(rounds));
        }
        self.flips.iter().filter(|_| rounds % 2 != 0).for_each(|(at, bit)| inputs[*at] ^= bit);
    }
}

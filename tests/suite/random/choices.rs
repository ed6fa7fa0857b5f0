//! The source of randomness. It records what it chose, so that a case can be made again from fewer choices.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Generators list their simplest option first, so a shorter record of smaller numbers gives a smaller case.
pub struct Choices {
    random: Option<ChaCha8Rng>,
    record: Vec<usize>,
    used: usize,
}

impl Choices {
    pub fn seeded(seed: u64) -> Choices {
        Choices { random: Some(ChaCha8Rng::seed_from_u64(seed)), record: Vec::new(), used: 0 }
    }

    /// Chooses the first option once the record runs out.
    pub fn replaying(record: Vec<usize>) -> Choices {
        Choices { random: None, record, used: 0 }
    }

    pub fn into_record(mut self) -> Vec<usize> {
        self.record.truncate(self.used);
        self.record
    }

    pub fn below(&mut self, count: usize) -> usize {
        if self.used == self.record.len() {
            self.record.push(self.random.as_mut().map_or(0, |random| random.random_range(0..count)));
        }
        self.used += 1;
        self.record[self.used - 1] % count
    }

    pub fn up_to(&mut self, highest: i64) -> i64 {
        self.below(highest as usize + 1) as i64
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) >= 100 - percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

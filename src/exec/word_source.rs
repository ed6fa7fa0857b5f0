//! Random inputs as machine words, for compiled ticks and for the engines' runs.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{ONE, nearest_word};
use crate::logic::{Domain, Sort};

/// The values of one input that are likely to matter.
pub struct WordSource {
    pub range: (i64, i64),
    /// The least step that is worth making. Zero for a Boolean or an enum.
    pub grain: i64,
    /// That of normal operation, if it is known.
    pub usual: Option<i64>,
    /// What the program compares it with, or all the values of a set.
    thresholds: Vec<i64>,
    /// It has only those.
    pub is_listed: bool,
}

impl WordSource {
    /// A number without bounds goes twice as far as its thresholds.
    pub fn new(domain: &Domain, sort: &Sort, mut thresholds: Vec<i64>, usual: Option<i64>) -> WordSource {
        let unit = if *sort == Sort::Real { ONE } else { 1 };
        let far = thresholds.iter().fold(10 * unit, |far, each| far.max(each.saturating_abs().saturating_mul(2)));
        let range = match (sort, domain) {
            (_, Domain::Set(values)) => {
                thresholds = values.iter().filter_map(nearest_word).collect();
                Option::zip(thresholds.iter().min().copied(), thresholds.iter().max().copied()).unwrap_or((0, 0))
            }
            (Sort::Bool, _) => (0, 1),
            (Sort::Enum(sort), _) => (0, sort.members.len() as i64 - 1),
            (_, Domain::Range(low, high)) => {
                Option::zip(nearest_word(low), nearest_word(high)).filter(|(low, high)| low <= high).unwrap_or((0, 0))
            }
            _ => (-far.min(i64::MAX / 4), far.min(i64::MAX / 4)),
        };
        let is_listed = matches!(domain, Domain::Set(_));
        thresholds.extend((!is_listed).then_some(0));
        thresholds.retain(|each| (range.0..=range.1).contains(each));
        let grain = if sort.is_number() { (unit / 1_000).max(1) } else { 0 };
        WordSource { range, grain, usual, thresholds, is_listed }
    }

    pub fn clamp(&self, word: i64) -> i64 {
        word.clamp(self.range.0, self.range.1)
    }

    pub fn draw(&self, dice: &mut impl Rng) -> i64 {
        let any = dice.random_range(self.range.0..=self.range.1);
        self.clamp(match (dice.random_range(0..8), self.thresholds.choose(dice)) {
            (_, Some(member)) if self.is_listed => *member,
            _ if self.grain == 0 => any,
            (0, _) => self.range.0,
            (1, _) => self.range.1,
            (5, _) => self.usual.unwrap_or(any - any % self.grain),
            (2..=4, Some(threshold)) => threshold.saturating_add(self.grain * dice.random_range(-1..=1)),
            _ => any - any % self.grain,
        })
    }
}

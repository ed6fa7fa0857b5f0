//! The places at which the debugger can pause, in order. Those in the repetitions of a leap are made when asked for.

use std::ops::Range;

use crate::logic::Member;
use crate::text::Span;

/// Just before a statement runs.
#[derive(Clone, Default)]
pub struct Moment {
    /// The number of edges taken without those of repetitions, or the position of the state in a C2* witness.
    pub step: usize,
    /// In the round of a leap, how often that has been taken before.
    pub repetition: usize,
    pub span: Span,
    /// The number of calls in progress.
    pub depth: usize,
    pub tick: Option<usize>,
    /// How often a tick has started or ended.
    pub stage: usize,
    pub phase: Option<usize>,
    /// The node that is about to run.
    pub node: Option<Member>,
    /// Where its phase lists that node.
    pub listing: Option<Span>,
    /// It is in the part that repeats forever.
    pub repeats: bool,
}

struct Repetitions {
    /// Among the distinct moments.
    round: Range<usize>,
    /// In ticks.
    period: usize,
    /// Among all moments.
    positions: Range<usize>,
}

#[derive(Default)]
pub struct Moments {
    distinct: Vec<Moment>,
    repetitions: Vec<Repetitions>,
    count: usize,
}

impl Moment {
    pub fn later(self, ticks: usize) -> Moment {
        Moment { tick: self.tick.map(|tick| tick + ticks), stage: self.stage + 2 * ticks, ..self }
    }
}

impl Moments {
    pub fn push(&mut self, moment: Moment) {
        self.distinct.push(moment);
        self.count += 1;
    }

    /// Those from this step on, which take `period` ticks, happen again so many times.
    pub fn repeat(&mut self, step: usize, period: usize, times: usize) {
        let round = self.distinct.partition_point(|moment| moment.step < step)..self.distinct.len();
        let positions = self.count..self.count + round.len() * times;
        self.count = positions.end;
        self.repetitions.push(Repetitions { round, period, positions });
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Without repetitions.
    pub fn distinct(&self) -> &[Moment] {
        &self.distinct
    }

    pub fn at(&self, position: usize) -> Moment {
        let begun = self.repetitions.partition_point(|it| it.positions.start <= position);
        match self.repetitions[..begun].last() {
            None => self.distinct[position].clone(),
            Some(last) if position >= last.positions.end => {
                self.distinct[last.round.end + position - last.positions.end].clone()
            }
            Some(Repetitions { round, period, positions }) => {
                let (repetition, offset) =
                    (1 + (position - positions.start) / round.len(), (position - positions.start) % round.len());
                Moment { repetition, ..self.distinct[round.start + offset].clone().later(repetition * period) }
            }
        }
    }

    /// The position of the first in this tick or after it, or else of the last.
    pub fn start_of(&self, tick: usize) -> usize {
        let (mut low, mut high) = (0, self.count - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.at(middle).tick < Some(tick) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

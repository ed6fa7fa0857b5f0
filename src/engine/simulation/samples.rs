//! Reachable states, each with the inputs that lead to it.

use fixedbitset::FixedBitSet;

use super::drift::Drift;
use super::scenario::{Scenario, Segment};
use crate::engine::transition::{Bound, Cube, Literal};
use crate::exec::ONE;
use crate::logic::{Sort, Term};

const BLOCK: usize = usize::BITS as usize;
/// Where only one sample in so many is left, each is tested by itself.
const SPARSE: usize = 8;

/// So many rounds into a segment.
#[derive(Clone, Copy)]
pub struct Origin {
    pub segment: usize,
    pub rounds: u64,
    /// All rounds since the start.
    pub depth: u64,
}

pub struct Sample {
    pub state: Box<[i64]>,
    pub origin: Origin,
    /// How many runs have started from it.
    pub visits: u32,
}

pub struct Samples {
    pub all: Vec<Sample>,
    /// For each part of the state, its value in each sample.
    pub columns: Vec<Vec<f64>>,
    pub units: Vec<f64>,
    /// For each Boolean or enum, the samples that have each of its values.
    members: Vec<Vec<FixedBitSet>>,
    /// One that follows nothing has the inputs of the start.
    pub segments: Vec<(Option<Origin>, Segment)>,
}

impl Samples {
    pub fn new(state: &[Term]) -> Samples {
        let units = state.iter().map(|part| if *part.sort() == Sort::Real { ONE as f64 } else { 1.0 }).collect();
        let values = |part: &Term| match part.sort() {
            Sort::Bool => 2,
            Sort::Enum(sort) => sort.members.len(),
            _ => 0,
        };
        let members = state.iter().map(|part| vec![FixedBitSet::new(); values(part)]).collect();
        Samples { all: Vec::new(), columns: vec![Vec::new(); state.len()], units, members, segments: Vec::new() }
    }

    pub fn numbers(&self, state: &[i64]) -> impl Iterator<Item = f64> {
        state.iter().zip(&self.units).map(|(word, unit)| *word as f64 / unit)
    }

    pub fn select(&self, literal: &Literal) -> FixedBitSet {
        let count = self.all.len();
        match literal {
            Literal::Among(wire, wanted) => {
                let mut set = FixedBitSet::with_capacity(count);
                self.members[*wire].iter().zip(wanted).filter(|it| *it.1).for_each(|it| set.union_with(it.0));
                set
            }
            Literal::Bound(Bound { rounded: (factors, least), .. }) => {
                let block = |first: usize| {
                    let mut sums = [0.0; BLOCK];
                    for (wire, factor) in factors {
                        sums.iter_mut().zip(&self.columns[*wire][first..]).for_each(|(sum, it)| *sum += factor * it);
                    }
                    sums[..BLOCK.min(count - first)]
                        .iter()
                        .rev()
                        .fold(0, |bits, sum| 2 * bits + usize::from(sum >= least))
                };
                FixedBitSet::with_capacity_and_blocks(count, (0..count).step_by(BLOCK).map(block))
            }
        }
    }

    /// Those in a cube.
    pub fn within(&self, cube: &Cube) -> FixedBitSet {
        let mut common = FixedBitSet::with_capacity(self.all.len());
        common.insert_range(..);
        let (choices, bounds): (Vec<_>, Vec<_>) = cube.0.iter().partition(|it| matches!(it, Literal::Among(..)));
        for literal in choices.into_iter().chain(bounds) {
            if matches!(literal, Literal::Bound(_)) && common.count_ones(..) * SPARSE < self.all.len() {
                let misses = |sample: &usize| !literal.holds(|wire| self.columns[wire][*sample]);
                Vec::from_iter(common.ones().filter(misses)).into_iter().for_each(|sample| common.remove(sample));
            } else {
                common.intersect_with(&self.select(literal));
            }
        }
        common
    }

    pub fn add(&mut self, state: &[i64], origin: Origin) {
        self.columns
            .iter_mut()
            .zip(state.iter().zip(&self.units))
            .for_each(|(column, (word, unit))| column.push(*word as f64 / unit));
        for (sets, word) in self.members.iter_mut().zip(state) {
            let Some(set) = sets.get_mut(*word as usize) else { continue };
            set.grow_and_insert(self.all.len());
        }
        self.all.push(Sample { state: state.into(), origin, visits: 0 });
    }

    pub fn begin(&mut self, after: Option<Origin>, inputs: &[i64], drift: &Drift) -> Origin {
        self.segments.push((after, Segment { inputs: inputs.into(), drift: drift.clone(), rounds: 0 }));
        Origin { segment: self.segments.len() - 1, rounds: 0, depth: after.map_or(0, |after| after.depth) }
    }

    /// Drops the segments that lead to no sample.
    pub fn tidy(&mut self) {
        self.segments.truncate(self.all.last().map_or(0, |last| last.origin.segment + 1));
    }

    pub fn scenario(&self, end: Origin) -> Scenario {
        let origins = std::iter::successors(Some(end), |origin| self.segments[origin.segment].0);
        let mut segments: Vec<_> =
            origins.map(|at| Segment { rounds: at.rounds, ..self.segments[at.segment].1.clone() }).collect();
        segments.reverse();
        Scenario { start: segments.remove(0).inputs, segments }
    }
}

impl Origin {
    pub fn earlier(self, rounds: u64) -> Origin {
        Origin { rounds: self.rounds - rounds, depth: self.depth - rounds, ..self }
    }

    pub fn later(self, rounds: u64) -> Origin {
        Origin { rounds: self.rounds + rounds, depth: self.depth + rounds, ..self }
    }
}

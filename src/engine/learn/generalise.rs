//! From a cube that no sample is in, to a much larger one that no sample is in.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::bounds::{speed, sums, tilted, widened};
use super::circuit::Wire;
use super::cube::{Cube, Literal};
use super::samples::Samples;
use crate::logic::{Rational, fingerprint};
use crate::smt::{Budget, Work};

/// A plain literal costs one. These are added for what makes a lemma less likely to be inductive.
const RISING: f64 = 0.8;
const RISING_WHEN_WARY: f64 = 3.0;
const FOREIGN: f64 = 0.3;
const UNWIELDY: f64 = 0.15;
const RARE: f64 = 0.02;
const MOST_SEARCHED: usize = 70;
/// The share of the room beyond the samples that a wary lemma leaves to states that no run has seen.
const WARY_SLACK: f64 = 0.95;

struct Candidate {
    literal: Literal,
    members: FixedBitSet,
    cost: f64,
}

/// Remembers how often each shape of cube was conjectured, so that no bound is moved step by step forever.
pub struct Generaliser {
    uses: FxHashMap<u128, usize>,
    /// Whether it reckons with reachable states well beyond the samples.
    is_wary: bool,
}

fn shape<'a>(literals: impl Iterator<Item = &'a Literal>) -> u128 {
    let own = |literal: &Literal| match literal {
        Literal::Bound(bound) => fingerprint(&bound.factors),
        Literal::Among(wire, _) => fingerprint(wire),
    };
    literals.map(own).fold(0, u128::wrapping_add)
}

fn common<'a>(count: usize, sets: impl Iterator<Item = &'a FixedBitSet>) -> FixedBitSet {
    let mut all = FixedBitSet::with_capacity(count);
    all.insert_range(..);
    sets.for_each(|set| all.intersect_with(set));
    all
}

/// The samples in a cube.
pub fn members(cube: &Cube, samples: &Samples) -> FixedBitSet {
    let sets: Vec<_> = cube.0.iter().map(|literal| literal.select(&samples.columns, samples.all.len())).collect();
    common(samples.all.len(), sets.iter())
}

/// Two bounds on one sum mostly describe a gap between samples.
fn is_gap(one: &Literal, other: &Literal) -> bool {
    matches!((one, other), (Literal::Bound(_), Literal::Bound(_))) && one.wires() == other.wires()
}

/// A round that breaks a conjecture.
pub struct Offence {
    /// What it adds to each part of the state.
    pub change: Vec<Rational>,
    /// The parts of the state that the fault is computed from.
    pub near: Vec<Wire>,
}

impl Generaliser {
    pub fn new(is_wary: bool) -> Generaliser {
        Generaliser { uses: FxHashMap::default(), is_wary }
    }

    pub fn generalise(
        &self,
        cube: &Cube,
        Offence { change, near }: &Offence,
        is_whole: &dyn Fn(Wire) -> bool,
        samples: &Samples,
        budget: &Budget,
    ) -> Cube {
        let count = samples.all.len();
        let literals = cube.0.iter().map(|literal| (literal.clone(), 1.0)).chain(sums(cube, change, is_whole));
        let candidate = |(literal, cost): (Literal, f64)| Candidate {
            members: literal.select(&samples.columns, count),
            literal,
            cost,
        };
        let mut candidates: Vec<_> = literals.map(candidate).collect();
        budget.charge(Work((200 + candidates.len() * count / 600) as u64));
        candidates.retain(|candidate| !candidate.members.is_full());
        // Where common literals have no sample together, that is least likely to be chance.

        for candidate in &mut candidates {
            // A bound that the round moves towards would need another such bound behind it.
            if matches!(&candidate.literal, Literal::Bound(bound) if speed(bound, change) > Rational::ZERO) {
                candidate.cost += if self.is_wary { RISING_WHEN_WARY } else { RISING };
            }
            if let Literal::Bound(bound) = &candidate.literal {
                if self.is_wary {
                    candidate.cost += FOREIGN * bound.factors.keys().filter(|wire| !near.contains(wire)).count() as f64;
                }
                let largest = bound.factors.values().map(|factor| factor.to_f64().value().abs()).fold(1.0, f64::max);
                candidate.cost += UNWIELDY * (bound.factors.len().saturating_sub(2) as f64 + largest.log10());
            }
            candidate.cost -= RARE * ((candidate.members.count_ones(..) + 1) as f64 / (count + 1) as f64).ln();
        }
        // Starting from each sum finds the large cubes that have one.
        let firsts = (0..candidates.len())
            .filter(|at| candidates[*at].literal.wires().len() > 1)
            .take(12)
            .map(Some)
            .chain([None]);
        let found =
            firsts.filter_map(|first| greedy(&candidates, first, count)).map(|chosen| self.priced(&candidates, chosen));
        let Some(mut best) = found.min_by(|one, other| one.0.total_cmp(&other.0)) else { return cube.clone() };
        self.search(
            &candidates[..candidates.len().min(MOST_SEARCHED)],
            &mut Vec::new(),
            &common(count, [].iter()),
            &mut best,
        );
        let mut chosen: Vec<_> =
            best.1.iter().map(|at| &candidates[*at]).map(|it| (it.literal.clone(), it.members.clone())).collect();
        let uses = self.uses.get(&shape(chosen.iter().map(|(literal, _)| literal))).copied().unwrap_or(0);
        let slack = if uses >= 2 && uses % 2 == 0 { 0.5 } else { 0.0 };
        let sharing = |chosen: &[(Literal, FixedBitSet)], but: usize| {
            common(count, chosen.iter().enumerate().filter(|(at, _)| *at != but).map(|(_, (_, set))| set))
        };
        if uses > 0 {
            let pairs: Vec<_> =
                (0..chosen.len()).flat_map(|one| (0..chosen.len()).map(move |other| (one, other))).collect();
            let tilt = |(one, other): (usize, usize)| match (&chosen[one].0, &chosen[other].0) {
                (Literal::Bound(main), Literal::Bound(side))
                    if one != other
                        && speed(side, change) <= Rational::ZERO
                        && speed(main, change) >= Rational::ZERO =>
                {
                    Some((one, Literal::Bound(tilted(main, side, &sharing(&chosen, one), samples, is_whole)?)))
                }
                _ => None,
            };
            if let Some((at, literal)) = pairs.into_iter().find_map(tilt) {
                chosen[at] = (literal.clone(), literal.select(&samples.columns, count));
            }
        }
        // Timers keep their distance within a mode, so a sum is bounded for the mode that it belongs to.
        if let Some((at, Literal::Bound(sum))) =
            chosen.iter().map(|(literal, _)| literal.clone()).enumerate().find(|(_, it)| it.wires().len() > 1)
        {
            let among = sharing(&chosen, at);
            let heights: Vec<_> =
                among.ones().map(|sample| (sample, sum.sum(|wire| samples.columns[wire][sample]))).collect();
            let highest = |set: &FixedBitSet| {
                heights.iter().filter(|(sample, _)| set[*sample]).map(|(_, it)| *it).reduce(f64::max)
            };
            let modes = candidates
                .iter()
                .filter(|it| matches!(it.literal, Literal::Among(..)) && it.members.intersection_count(&among) >= 8);
            let lowest = modes
                .filter_map(|mode| Some((highest(&mode.members)?, mode)))
                .min_by(|one, other| one.0.total_cmp(&other.0));
            let is_gain = |(height, _): &(f64, _)| {
                highest(&among).is_some_and(|before| before - height > 2.0 + 0.2 * before.abs())
            };
            chosen.extend(lowest.filter(is_gain).map(|(_, mode)| (mode.literal.clone(), mode.members.clone())));
        }
        let is_moving = |literal: &Literal| {
            literal
                .wires()
                .iter()
                .filter(|wire| matches!(literal, Literal::Bound(_)) && change[**wire] != Rational::ZERO)
                .count()
        };
        chosen.sort_by_key(|(literal, _)| std::cmp::Reverse((literal.wires().len(), is_moving(literal))));
        for at in 0..chosen.len() {
            let others = sharing(&chosen, at);
            let moves_on = chosen[at].0.wires().len() > 1 || is_moving(&chosen[at].0) > 0;
            let slack = if self.is_wary && moves_on { WARY_SLACK.powi(1 + uses as i32).max(slack) } else { slack };
            let literal = widened(&chosen[at].0, &others, samples, slack);
            chosen[at] = (literal.clone(), literal.select(&samples.columns, count));
        }
        Cube(chosen.into_iter().map(|(literal, _)| literal).collect())
    }

    pub fn note_use(&mut self, cube: &Cube) {
        *self.uses.entry(shape(cube.0.iter())).or_default() += 1;
    }

    fn priced(&self, candidates: &[Candidate], chosen: Vec<usize>) -> (f64, Vec<usize>) {
        let uses = self.uses.get(&shape(chosen.iter().map(|at| &candidates[*at].literal))).copied().unwrap_or(0);
        let pairs =
            chosen.iter().flat_map(|one| chosen.iter().filter(move |other| one < other).map(move |other| (one, other)));
        let gaps =
            pairs.filter(|(one, other)| is_gap(&candidates[**one].literal, &candidates[**other].literal)).count();
        (
            chosen.iter().map(|at| candidates[*at].cost).sum::<f64>()
                + 0.35 * uses.saturating_sub(1) as f64
                + gaps as f64,
            chosen,
        )
    }

    /// Among all sets of up to three.
    fn search(
        &self,
        candidates: &[Candidate],
        chosen: &mut Vec<usize>,
        left: &FixedBitSet,
        best: &mut (f64, Vec<usize>),
    ) {
        let spent: f64 = chosen.iter().map(|at| candidates[*at].cost).sum();
        for at in chosen.last().map_or(0, |last| last + 1)..candidates.len() {
            let cost = spent + candidates[at].cost;
            chosen.push(at);
            if cost < best.0 && left.is_disjoint(&candidates[at].members) {
                let found = self.priced(candidates, chosen.clone());
                if found.0 < best.0 && is_minimal(candidates, chosen, left.len()) {
                    *best = found;
                }
            } else if chosen.len() < 3 && cost + 1.0 < best.0 {
                let mut rest = left.clone();
                rest.intersect_with(&candidates[at].members);
                self.search(candidates, chosen, &rest, best);
            }
            chosen.pop();
        }
    }
}

fn is_needed(candidates: &[Candidate], chosen: &[usize], own: usize, count: usize) -> bool {
    !common(count, chosen.iter().filter(|at| **at != own).map(|at| &candidates[*at].members)).is_clear()
}

fn is_minimal(candidates: &[Candidate], chosen: &[usize], count: usize) -> bool {
    chosen.iter().all(|own| is_needed(candidates, chosen, *own, count))
}

fn greedy(candidates: &[Candidate], first: Option<usize>, count: usize) -> Option<Vec<usize>> {
    let (mut chosen, mut left) =
        (Vec::from_iter(first), common(count, first.iter().map(|at| &candidates[*at].members)));
    while !left.is_clear() {
        let size = left.count_ones(..) as f64 + 0.5;
        let gain = |at: usize| {
            (size / (left.intersection_count(&candidates[at].members) as f64 + 0.5)).ln() / candidates[at].cost.powi(3)
        };
        let gains = (0..candidates.len()).map(|at| (gain(at), at)).filter(|(gain, _)| *gain > 0.0);
        let (_, next) = gains.max_by(|one, other| one.0.total_cmp(&other.0))?;
        left.intersect_with(&candidates[next].members);
        chosen.push(next);
    }
    let mut dearest_first = chosen.clone();
    dearest_first.sort_by(|one, other| candidates[*other].cost.total_cmp(&candidates[*one].cost));
    for own in dearest_first {
        if !is_needed(candidates, &chosen, own, count) {
            chosen.retain(|at| *at != own);
        }
    }
    Some(chosen)
}

//! From a cube that no sample is in, to a much larger one that no sample is in.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::circuit::Wire;
use super::cube::{Bound, Cube, Literal};
use super::samples::Samples;
use crate::logic::{Rational, Value, fingerprint};
use crate::smt::{Budget, Work};

const MOST_SUMS: usize = 60;
const MOST_SEARCHED: usize = 70;

struct Candidate {
    literal: Literal,
    members: FixedBitSet,
    cost: f64,
}

/// Remembers how often each shape of cube was conjectured, so that no bound is moved step by step forever.
#[derive(Default)]
pub struct Generaliser {
    uses: FxHashMap<u128, usize>,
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

/// Sums of two bounds: plain, and weighted so that a round's changes cancel. They say the same at any time of a wait.
fn sums(cube: &Cube, change: &[Rational], is_whole: &dyn Fn(Wire) -> bool) -> Vec<(Literal, f64)> {
    let speed =
        |bound: &Bound| bound.factors.iter().fold(Rational::ZERO, |sum, (wire, factor)| sum + factor * &change[*wire]);
    let bounds: Vec<_> = cube
        .0
        .iter()
        .filter_map(|it| if let Literal::Bound(bound) = it { Some((bound, speed(bound))) } else { None })
        .collect();
    let (mut cancelling, mut plain) = (Vec::new(), Vec::new());
    for (position, (one, speed)) in bounds.iter().enumerate() {
        for (other, other_speed) in &bounds[..position] {
            if speed * other_speed < Rational::ZERO {
                let weight = -(speed / other_speed);
                let cost = if weight == Rational::ONE { 1.1 } else { 1.45 };
                cancelling
                    .extend(Bound::combined([(one, &Rational::ONE), (other, &weight)], is_whole).map(|it| (it, cost)));
            }
            if one.is_whole == other.is_whole && (*speed != -other_speed || *speed == Rational::ZERO) {
                plain.extend(
                    Bound::combined([(one, &Rational::ONE), (other, &Rational::ONE)], is_whole).map(|it| (it, 1.3)),
                );
            }
        }
    }
    cancelling.into_iter().chain(plain).take(MOST_SUMS).map(|(bound, cost)| (Literal::Bound(bound), cost)).collect()
}

impl Generaliser {
    /// `change` is what the offending round added to each part of the state.
    pub fn generalise(
        &mut self,
        cube: &Cube,
        change: &[Rational],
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
            candidate.cost -= 0.02 * ((candidate.members.count_ones(..) + 1) as f64 / (count + 1) as f64).ln();
        }
        let mut best = self.priced(&candidates, greedy(&candidates, count));
        self.search(
            &candidates[..candidates.len().min(MOST_SEARCHED)],
            &mut Vec::new(),
            &common(count, [].iter()),
            &mut best,
        );
        let mut chosen: Vec<_> =
            best.1.iter().map(|at| &candidates[*at]).map(|it| (it.literal.clone(), it.members.clone())).collect();
        let uses = self.uses.entry(shape(chosen.iter().map(|(literal, _)| literal))).or_default();
        let slack = if *uses >= 2 && *uses % 2 == 0 { 0.5 } else { 0.0 };
        *uses += 1;
        let is_moving = |literal: &Literal| {
            literal
                .wires()
                .iter()
                .filter(|wire| matches!(literal, Literal::Bound(_)) && change[**wire] != Rational::ZERO)
                .count()
        };
        chosen.sort_by_key(|(literal, _)| std::cmp::Reverse((literal.wires().len(), is_moving(literal))));
        for at in 0..chosen.len() {
            let others =
                common(count, chosen.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, (_, set))| set));
            let literal = widened(&chosen[at].0, &others, samples, slack);
            chosen[at] = (literal.clone(), literal.select(&samples.columns, count));
        }
        Cube(chosen.into_iter().map(|(literal, _)| literal).collect())
    }

    fn priced(&self, candidates: &[Candidate], chosen: Vec<usize>) -> (f64, Vec<usize>) {
        let uses = self.uses.get(&shape(chosen.iter().map(|at| &candidates[*at].literal))).copied().unwrap_or(0);
        (chosen.iter().map(|at| candidates[*at].cost).sum::<f64>() + 0.35 * uses.saturating_sub(1) as f64, chosen)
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

fn greedy(candidates: &[Candidate], count: usize) -> Vec<usize> {
    let (mut chosen, mut left) = (Vec::new(), common(count, [].iter()));
    while !left.is_clear() {
        let open = (0..candidates.len()).filter(|at| !chosen.contains(at));
        let Some(next) = open.min_by_key(|at| left.intersection_count(&candidates[*at].members)) else { break };
        left.intersect_with(&candidates[next].members);
        chosen.push(next);
    }
    for own in chosen.clone() {
        if !is_needed(candidates, &chosen, own, count) {
            chosen.retain(|at| *at != own);
        }
    }
    chosen
}

/// As weak as the samples in `among` allow. `slack` is the share of the way that a bound stays back.
fn widened(literal: &Literal, among: &FixedBitSet, samples: &Samples, slack: f64) -> Literal {
    match literal {
        Literal::Among(wire, members) => {
            let mut unseen = vec![true; members.len()];
            among.ones().for_each(|at| unseen[samples.columns[*wire][at] as usize] = false);
            Literal::Among(*wire, unseen.iter().zip(members).map(|(unseen, own)| unseen | own).collect())
        }
        Literal::Bound(bound) => {
            let most =
                among.ones().map(|at| bound.sum(|wire| samples.columns[wire][at])).fold(f64::NEG_INFINITY, f64::max);
            let room = bound.least.to_f64().value() - most;
            let (low, high) =
                (most + room * slack / 2.0, most + room * slack.max(if bound.is_whole { 0.0 } else { 0.02 }));
            match roundest(low, high).filter(|limit| *limit < bound.least) {
                Some(limit) => Literal::Bound(bound.clone().at(limit, true)),
                None => literal.clone(),
            }
        }
    }
}

/// The number with the fewest digits in a range.
fn roundest(low: f64, high: f64) -> Option<Rational> {
    (-9..=6).find_map(|digits: i32| {
        let step = 10_f64.powi(-digits);
        let steps = ((low - 1e-8) / step).ceil();
        let whole = Rational::try_from(steps).ok().filter(|_| steps * step <= high + 1e-8)?;
        let power = Value::Int(crate::logic::Integer::from(10).pow(digits.unsigned_abs() as usize)).as_rational()?;
        Some(if digits < 0 { whole * power } else { whole / power })
    })
}

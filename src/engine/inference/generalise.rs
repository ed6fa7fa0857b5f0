//! From a cube that no sample is in, to a much larger one that no sample is in.

use fixedbitset::FixedBitSet;

use super::bounds::{speed, sums, tilted, widened};
use super::selection::{Candidate, Selector, common};
use crate::engine::simulation::Samples;
use crate::engine::transition::{Cube, Literal, Wire};
use crate::logic::Rational;
use crate::smt::{Budget, Work};

/// A plain literal costs one. These are added for what makes a lemma less likely to be inductive.
const RISING: f64 = 0.8;
const UNWIELDY: f64 = 0.15;
const STEEP: f64 = 0.4;
const RARE: f64 = 0.02;
/// A bound with larger factors mostly fits the samples by chance.
const ORDINARY_FACTOR: f64 = 100.0;

/// A round that breaks a conjecture.
pub struct Offence {
    /// What it adds to each part of the state.
    pub change: Vec<Rational>,
    /// The state that it ends in.
    pub next: Vec<f64>,
}

pub struct Generaliser<'a> {
    pub selector: &'a Selector,
    pub offence: &'a Offence,
    pub is_whole: &'a dyn Fn(Wire) -> bool,
    pub samples: &'a Samples,
}

fn is_bound(candidate: &Candidate) -> bool {
    matches!(candidate.literal, Literal::Bound(_))
}

impl Generaliser<'_> {
    pub fn generalise(&self, cube: &Cube, budget: &Budget) -> Cube {
        let count = self.samples.all.len();
        let literals = cube.0.iter().map(|it| (it.clone(), 1.0)).chain(sums(cube, &self.offence.change, self.is_whole));
        let mut candidates: Vec<_> = literals.map(|(literal, cost)| self.candidate(literal, cost)).collect();
        budget.charge(Work((200 + candidates.len() * count / 600) as u64));
        candidates.retain(|candidate| !candidate.members.is_full());
        candidates.iter_mut().for_each(|candidate| self.surcharge(candidate));
        let Some(mut chosen) = self.selector.cheapest(&candidates, count) else { return cube.clone() };
        let exit = self.stop_crawling(&mut chosen, &candidates);
        let uses = self.selector.uses(chosen.iter().map(|it| &it.literal));
        if uses > 0 {
            self.tilt(&mut chosen);
        }
        chosen.extend(self.mode_of_sum(&chosen, &candidates));
        self.widen(&mut chosen, exit.as_ref(), uses);
        Cube(chosen.into_iter().map(|it| it.literal).collect())
    }

    fn candidate(&self, literal: Literal, cost: f64) -> Candidate {
        Candidate { members: self.samples.select(&literal), literal, cost }
    }

    fn surcharge(&self, candidate: &mut Candidate) {
        if self.is_rising(candidate) {
            candidate.cost += RISING;
        }
        if let Literal::Bound(bound) = &candidate.literal {
            let largest = bound.factors.values().map(|factor| factor.to_f64().value().abs()).fold(1.0, f64::max);
            candidate.cost += UNWIELDY * (bound.factors.len().saturating_sub(2) as f64 + largest.log10());
            candidate.cost += STEEP * (largest / ORDINARY_FACTOR).log10().max(0.0);
        }
        // Where common literals have no sample together, that is least likely to be chance.
        let share = (candidate.members.count_ones(..) + 1) as f64 / (self.samples.all.len() + 1) as f64;
        candidate.cost -= RARE * share.ln();
    }

    /// A bound that the round moves towards would need another such bound behind it.
    fn is_rising(&self, candidate: &Candidate) -> bool {
        matches!(&candidate.literal, Literal::Bound(bound) if speed(bound, &self.offence.change) > Rational::ZERO)
    }

    /// How many of a bound's numbers the round changes.
    fn moving(&self, candidate: &Candidate) -> usize {
        let is_moving = |wire: &&Wire| is_bound(candidate) && self.offence.change[**wire] != Rational::ZERO;
        candidate.literal.wires().iter().filter(is_moving).count()
    }

    /// The samples that meet all but one.
    fn sharing(&self, chosen: &[Candidate], but: usize) -> FixedBitSet {
        let others = chosen.iter().enumerate().filter(|(at, _)| *at != but);
        common(self.samples.all.len(), others.map(|(_, it)| &it.members))
    }

    /// A cube that the round stays in while a bound rises would be pushed back one tick at a time. So it does without
    /// such bounds, or gets a literal that the round leaves, which is returned.
    fn stop_crawling(&self, chosen: &mut Vec<Candidate>, candidates: &[Candidate]) -> Option<Literal> {
        let is_exit = |candidate: &Candidate| !candidate.literal.holds(|wire| self.offence.next[wire]);
        if !chosen.iter().any(|it| self.is_rising(it)) || chosen.iter().any(is_exit) {
            return None;
        }
        let level: Vec<_> = candidates.iter().filter(|it| !self.is_rising(it)).cloned().collect();
        let exit =
            candidates.iter().filter(|it| is_exit(it)).min_by_key(|it| (is_bound(it), it.members.count_ones(..)));
        let cost = |some: &[Candidate]| some.iter().map(|it| it.cost).sum::<f64>();
        match self.selector.cheapest(&level, self.samples.all.len()) {
            Some(other) if exit.is_none_or(|exit| cost(&other) < cost(chosen) + exit.cost) => {
                *chosen = other;
                None
            }
            _ => {
                chosen.extend(exit.cloned());
                exit.map(|it| it.literal.clone())
            }
        }
    }

    /// A shape that keeps coming back may be a staircase below one slanted bound.
    fn tilt(&self, chosen: &mut [Candidate]) {
        let mut pairs = (0..chosen.len()).flat_map(|one| (0..chosen.len()).map(move |other| (one, other)));
        let change = &self.offence.change;
        let found = pairs.find_map(|(one, other)| match (&chosen[one].literal, &chosen[other].literal) {
            (Literal::Bound(main), Literal::Bound(side))
                if one != other && speed(side, change) <= Rational::ZERO && speed(main, change) >= Rational::ZERO =>
            {
                Some((one, tilted(main, side, &self.sharing(chosen, one), self.samples, self.is_whole)?))
            }
            _ => None,
        });
        if let Some((at, bound)) = found {
            chosen[at] = self.candidate(Literal::Bound(bound), chosen[at].cost);
        }
    }

    /// Timers keep their distance within a mode, so a sum is bounded for the mode that it belongs to.
    fn mode_of_sum(&self, chosen: &[Candidate], candidates: &[Candidate]) -> Option<Candidate> {
        let at = chosen.iter().position(|it| it.literal.wires().len() > 1)?;
        let Literal::Bound(sum) = &chosen[at].literal else { return None };
        let among = self.sharing(chosen, at);
        let heights: Vec<_> =
            among.ones().map(|sample| (sample, sum.sum(|wire| self.samples.columns[wire][sample]))).collect();
        let highest =
            |set: &FixedBitSet| heights.iter().filter(|(sample, _)| set[*sample]).map(|(_, it)| *it).reduce(f64::max);
        let modes = candidates.iter().filter(|it| !is_bound(it) && it.members.intersection_count(&among) >= 8);
        let (height, mode) = modes
            .filter_map(|mode| Some((highest(&mode.members)?, mode)))
            .min_by(|one, other| one.0.total_cmp(&other.0))?;
        highest(&among).is_some_and(|before| before - height > 2.0 + 0.2 * before.abs()).then(|| mode.clone())
    }

    /// Each literal in turn takes in as much as the samples allow.
    fn widen(&self, chosen: &mut [Candidate], exit: Option<&Literal>, uses: usize) {
        let halfway = if uses >= 2 && uses.is_multiple_of(2) { 0.5 } else { 0.0 };
        chosen.sort_by_key(|it| std::cmp::Reverse((it.literal.wires().len(), self.moving(it))));
        for at in 0..chosen.len() {
            if exit == Some(&chosen[at].literal) {
                continue;
            }
            let literal = widened(&chosen[at].literal, &self.sharing(chosen, at), self.samples, halfway);
            chosen[at] = self.candidate(literal, chosen[at].cost);
        }
    }
}

//! Guesses why an obligation is unreachable. An exact preimage drags along every condition of its branch, and the
//! search would have to refute each combination by itself. Mostly one bound in one mode is reason enough.

use std::cmp::Reverse;

use super::elimination::{Excess, bounds, eliminate};
use super::part::Tick;
use crate::engine::simulation::Samples;
use crate::engine::transition::{Bound, Cube, Literal};
use crate::logic::Rational;

/// A leap along a variable with no more values than this saves little, and splits the search.
const SHORT_RANGE: i32 = 32;

pub struct Guesser<'a> {
    pub tick: &'a Tick,
    pub samples: &'a Samples,
    pub ranges: &'a [Bound],
    /// Of each part of the state from what the obligation's parent speaks of. Literals about anything else only choose
    /// the branch.
    pub distances: &'a [usize],
}

impl Guesser<'_> {
    fn is_clear(&self, cube: &Cube) -> bool {
        self.samples.within(cube).is_clear()
    }

    /// Where a sum of several variables can do with the range of one of them. Those of a leap are there because they move.
    pub fn with_fewer_variables(&self, mut cube: Cube, is_leap: bool) -> Cube {
        let slanted = bounds(&cube).filter(|bound| bound.factors.len() > 1);
        let mut variables =
            Vec::from_iter(slanted.flat_map(|it| it.factors.keys().copied()).collect::<indexmap::IndexSet<_>>());
        // Monitors come last in the state, and are what a claim is about.
        let quantities = self.tick.quantities();
        variables.sort_by_key(|wire| (!quantities.contains(*wire), *wire));
        for variable in variables {
            let (mut whole, is_own) = (cube.clone(), |range: &&Bound| range.factors.keys().eq([&variable]));
            let own = Vec::from_iter(self.ranges.iter().filter(is_own));
            if is_leap
                && !matches!(own[..], [one, other] if one.is_whole && -(&one.least + &other.least) <= SHORT_RANGE.into())
            {
                continue;
            }
            own.into_iter().for_each(|range| whole.add(Literal::Bound(range.clone())));
            let wider = eliminate(self.tick, whole, |wire| wire != variable, Excess::Forget);
            cube = wider.filter(|wider| self.is_clear(wider)).unwrap_or(cube);
        }
        cube
    }

    /// As few of its literals as keep out all reached states. Its nearest modes stay, since rates differ from mode to mode.
    pub fn with_fewer_literals(&self, mut cube: Cube) -> Cube {
        let nearest = cube.0.iter().filter(|it| self.is_of_a_mode(it)).map(|it| self.distance(it)).min();
        let stays = |literal: &Literal| self.is_of_a_mode(literal) && Some(self.distance(literal)) == nearest;
        cube.0.sort_by_cached_key(|literal| (stays(literal), self.worth(literal)));
        let mut sets = Vec::from_iter(cube.0.iter().map(|it| self.samples.select(it)));
        let mut at = 0;
        while at < cube.0.len() && !stays(&cube.0[at]) {
            let mut others = sets.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, set)| set);
            let common = others.next().map(|first| others.fold(first.clone(), |common, set| &common & set));
            if common.is_some_and(|common| common.is_clear()) {
                _ = (cube.0.remove(at), sets.remove(at));
            } else {
                at += 1;
            }
        }
        cube
    }

    fn is_of_a_mode(&self, literal: &Literal) -> bool {
        literal.wires().into_iter().all(|wire| self.tick.is_mode(wire))
    }

    fn distance(&self, literal: &Literal) -> usize {
        literal.wires().into_iter().map(|wire| self.distances[wire]).min().unwrap_or(0)
    }

    /// The least worthy literal is dropped first. A short slanted bound is what a leap is for.
    fn worth(&self, literal: &Literal) -> (usize, Reverse<usize>) {
        let digits =
            |bound: &Bound| bound.factors.values().map(|it| it.to_string().trim_start_matches('-').len()).sum();
        let (class, size) = match literal {
            _ if self.distance(literal) > 0 => (0, self.distance(literal)),
            Literal::Bound(bound) if bound.factors.len() > 2 => (1, digits(bound)),
            Literal::Bound(bound) if bound.factors.len() == 2 => (4, digits(bound)),
            Literal::Bound(_) if !self.is_of_a_mode(literal) => (2, 0),
            _ => (3, 0),
        };
        (class, Reverse(size))
    }
}

/// If just one of its bounds is falling, the cube with that bound halfway to the reached states.
pub fn halfway(cube: &Cube, steps: &[Option<Rational>], samples: &Samples) -> Option<Cube> {
    let moving = bounds(cube).zip(steps).filter(|(_, step)| step.as_ref().is_none_or(|step| !step.is_zero()));
    let [(bound, _)] = Vec::from_iter(moving)[..] else { return None };
    let mut rest =
        Cube(cube.0.iter().filter(|it| !matches!(it, Literal::Bound(own) if own == bound)).cloned().collect());
    let within = samples.within(&rest);
    let highest = within.ones().map(|it| bound.sum(|wire| samples.columns[wire][it])).reduce(f64::max)?;
    let shift = Some((bound.least.to_f64().value() - highest) / 2.0).filter(|shift| *shift > 1e-6)?;
    // A round number keeps the solver's fractions short.
    let grain = Rational::from(10).pow(shift.log10().floor() as isize);
    let least = Rational::from(((&bound.least - Rational::try_from(shift).ok()?) / &grain).ceil()) * grain;
    rest.add(Literal::Bound(bound.clone().at(least, bound.is_strict)));
    Some(rest)
}

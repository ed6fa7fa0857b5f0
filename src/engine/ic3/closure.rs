//! Looks for an invariant around a fault before any frame is asked. A condition that was checked at the start of
//! a sequence still holds some steps later, but within a few ticks of the first state so does much else.

use super::context::{Context, Surroundings};
use super::obligations::{Link, Obligation};
use super::part::{Tick, Values, holds, position};
use super::solver::{Frame, Step};
use crate::engine::transition::{Cube, Literal};
use crate::logic::Rational;
use crate::smt::Stop;

/// Searches that fail may take one query in so many.
const SHARE: isize = 8;
/// In queries, at first and for each success.
const ALLOWANCE: isize = 32;

/// All claims share one allowance.
pub struct Closures {
    /// In parts of a query.
    credit: isize,
    /// The queries of a search that has just failed.
    wasted: usize,
}

impl Default for Closures {
    fn default() -> Closures {
        Closures { credit: ALLOWANCE * SHARE, wasted: 0 }
    }
}

impl Closures {
    /// The least cube around a fault, with no new literals, that no tick enters. The last query has shown that.
    /// None if it holds a reached state, or was not looked for.
    pub fn around(
        &mut self,
        obligation: &mut Obligation,
        context: &mut Context,
        around: &Surroundings,
    ) -> Result<Option<Cube>, Stop> {
        let has_a_mode = obligation.cube.0.iter().flat_map(Literal::wires).any(|wire| context.tick.is_mode(wire));
        let is_due =
            self.credit > 0 && has_a_mode && matches!(obligation.link, Link::Tick(_)) && obligation.parent.is_none();
        if !is_due || std::mem::replace(&mut obligation.has_sought_a_closure, true) {
            return Ok(None);
        }
        let (mut cube, calls) = (obligation.cube.clone(), context.solver.calls);
        while around.explorer.samples.within(&cube).is_clear() && !context.meets_the_start(&cube)? {
            if !context.solver.can_enter(Frame::Invariants, &cube, Step::Any)? {
                self.credit += ALLOWANCE * SHARE;
                return Ok(Some(cube));
            }
            let Some(wider) = Some(joined(context.tick, &cube, &context.solver.model()?)).filter(|it| *it != cube)
            else {
                break;
            };
            cube = wider;
        }
        self.wasted = context.solver.calls - calls;
        Ok(None)
    }

    /// After a step of the search with so many queries. Returns how many of them were wasted here.
    pub fn settle(&mut self, queries: usize) -> usize {
        self.credit += queries as isize - SHARE * self.wasted as isize;
        std::mem::take(&mut self.wasted)
    }
}

/// It takes in the state's mode, and loses the other bounds that the state breaks.
fn joined(tick: &Tick, cube: &Cube, state: &Values) -> Cube {
    let wider = |literal: &Literal| match literal.clone() {
        kept if holds(&kept, |wire| Some(&state[wire])) == Some(true) => Some(kept),
        Literal::Among(wire, mut members) => {
            members[position(&state[wire])] = true;
            members.contains(&false).then_some(Literal::Among(wire, members))
        }
        Literal::Bound(bound) => bound.factors.keys().all(|wire| tick.is_mode(*wire)).then(|| {
            let sum = bound.factors.iter().fold(Rational::ZERO, |sum, (wire, factor)| sum + factor * &state[*wire]);
            Literal::Bound(bound.at(sum, false))
        }),
    };
    Cube(cube.0.iter().filter_map(wider).collect())
}

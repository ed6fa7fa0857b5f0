//! Counters that carry into each other, as tenths, seconds and minutes do, or a fraction and the steps of a motor.
//! With the right weights they add up to a clock.

use indexmap::IndexSet;

use super::course::Course;
use super::edge::Edge;
use super::templates::exact;
use crate::engine::ic3::Sum;
use crate::engine::transition::Wire;
use crate::logic::Rational;

const MOST_DIGITS: usize = 4;
const MOST_CLOCKS: usize = 8;

/// For each number, what one edge adds to it, if that is fixed.
type Steps = Vec<Option<Rational>>;

#[derive(Clone, Default)]
struct Clock<'a> {
    weights: Vec<(usize, Rational)>,
    /// Those that gave the weights. Each adds one to the sum.
    edges: Vec<&'a Steps>,
}

impl<'a> Clock<'a> {
    /// Each way to weigh one more number, so that one more edge adds one.
    fn longer(&self, edges: &'a [Steps]) -> Vec<Clock<'a>> {
        let mut all = Vec::new();
        for steps in edges {
            let less = |lack: Rational, (at, weight): &(usize, Rational)| Some(lack - weight * steps[*at].as_ref()?);
            let Some(lack) = self.weights.iter().try_fold(Rational::ONE, less).filter(|it| !it.is_zero()) else {
                continue;
            };
            let has_rested = |at: usize| self.edges.iter().all(|earlier| earlier[at] == Some(Rational::ZERO));
            for (at, step) in steps.iter().enumerate().filter(|(at, _)| has_rested(*at)) {
                all.extend(step.as_ref().filter(|it| !it.is_zero()).map(|step| Clock {
                    weights: [&self.weights[..], &[(at, &lack / step)]].concat(),
                    edges: [&self.edges[..], &[steps]].concat(),
                }));
            }
        }
        all.truncate(MOST_CLOCKS * MOST_CLOCKS);
        all
    }
}

/// Sums of several numbers, none of them `timers`, that gain one in the ticks that stay in a mode. The longest first.
pub fn clocks(loops: &[Edge], numbers: &IndexSet<Wire>, timers: &[usize], effort: &mut usize) -> Vec<Sum> {
    let mut edges = Vec::new();
    for edge in loops.chunks(1) {
        let step = |at| (!timers.contains(&at)).then(|| exact(Course::new(edge, vec![(at, 1.0)]).step(effort)?))?;
        let steps = Steps::from_iter((0..numbers.len()).map(step));
        (!edges.contains(&steps)).then(|| edges.push(steps));
    }
    let (mut clocks, mut sums) = (Clock::default().longer(&edges), Vec::new());
    for _ in 1..MOST_DIGITS {
        clocks = clocks.iter().flat_map(|it| it.longer(&edges)).take(MOST_CLOCKS * MOST_CLOCKS).collect();
        for Clock { weights, .. } in &clocks {
            let sum = weights.iter().fold(Sum::default(), |sum, (at, by)| sum.plus(&Sum::of(numbers[*at]), by));
            (!sums.contains(&sum)).then(|| sums.push(sum));
        }
    }
    sums.into_iter().rev().take(MOST_CLOCKS).collect()
}

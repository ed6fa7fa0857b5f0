//! Finds the leaps in a stretch of ticks with the same inputs. A blinker or a slow task makes such ticks differ from
//! each other, but a round of several then repeats.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::leap::settled;
use super::steadiness::lasting;
use super::{Datum, Leap, Motion, State, Walker};
use crate::ir::Step;
use crate::logic::Value;

/// In ticks. Whoever reads a leap sees so many of its kind on either side.
const AROUND_A_LEAP: usize = 3;
const SHORTEST_LEAP: usize = 100;
/// A period is looked for among at most so many ticks, and must occur twice in their last three quarters.
const MOST_WATCHED: usize = 2_048;

#[derive(Default)]
pub struct Stride {
    /// Those between the ticks.
    states: Vec<State>,
    /// For each tick, a hash of its edges and of what it changed by how much.
    gaits: Vec<u64>,
    /// After a gait that did not last, single ticks are tried again from this count on.
    resumes_at: usize,
}

impl Stride {
    /// For before each tick, of which so many are `left`. It makes the leap that it returns.
    pub fn leap(&mut self, walker: &mut Walker, state: &mut State, path: &[Step], left: usize) -> Option<Leap> {
        (left > SHORTEST_LEAP && walker.machine.program.is_system()).then_some(())?;
        walker.settle_picks(state);
        if self.gaits.len() == MOST_WATCHED {
            *self = Stride::default();
        }
        self.gaits.extend(self.states.last().map(|before| gait(walker, before, state, path)));
        self.states.push(state.clone());
        let period = self.period()?;
        let before = &self.states[self.gaits.len() - period];
        let whole = Leap { round: before.steps..state.steps, period, times: (left - AROUND_A_LEAP) / period };
        let motion = Motion::between(&walker.machine, before, state, &walker.world);
        // A float does not move steadily for long. The one real that always does is the clock.
        let motion = motion.filter(|it| it.moving_reals() <= 1 || !walker.machine.program.has_floats());
        let condition = motion.as_ref().map(|it| it.condition(&walker.machine, state, &whole, path, &mut walker.world));
        let leap = Leap { times: condition.map_or(0, |it| lasting(&it, whole.times)), ..whole };
        let is_worthwhile = leap.times > 0 && (leap.times == whole.times || leap.skipped_ticks() >= SHORTEST_LEAP);
        let Some(motion) = motion.filter(|_| is_worthwhile) else {
            self.resumes_at = self.gaits.len() * 2;
            return None;
        };
        motion.repeat(&walker.machine, state, leap.times);
        *self = Stride::default();
        Some(leap)
    }

    /// A round of several ticks is looked for whenever the ticks have doubled.
    fn period(&self) -> Option<usize> {
        let (count, latest) = (self.gaits.len(), &self.gaits[self.gaits.len() / 4..]);
        let repeats = |period: &usize| latest[*period..] == latest[..latest.len() - period];
        let longer = (1..=latest.len() / 2).take_while(|_| count.is_power_of_two()).find(repeats).filter(|it| *it > 1);
        let is_due = count >= AROUND_A_LEAP.max(self.resumes_at);
        longer.or((is_due && self.gaits[count - 1] == self.gaits[count - 2]).then_some(1))
    }
}

fn gait(walker: &Walker, before: &State, after: &State, path: &[Step]) -> u64 {
    let (machine, mut hasher) = (&walker.machine, FxHasher::default());
    path[before.steps..after.steps].iter().for_each(|step| (step.procedure, step.edge).hash(&mut hasher));
    for (position, ((_, old), (_, new))) in machine.variables(before).zip(machine.variables(after)).enumerate() {
        match [old, new].map(|it| settled(it, &walker.world)) {
            [old, new] if old == new => {}
            [Datum::Scalar(old), Datum::Scalar(new)] if !is_long(&new) => {
                let step = new.as_rational().zip(old.as_rational()).map(|(new, old)| new - old);
                (position, step.ok_or(new)).hash(&mut hasher);
            }
            _ => after.steps.hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// As a filter's value soon is. It never moves steadily, and is slow to subtract.
fn is_long(value: &Value) -> bool {
    matches!(value, Value::Real(number) if u128::try_from(number.denominator()).is_err())
}

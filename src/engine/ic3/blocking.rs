//! The search for one claim: blocks its obligations frame by frame.

use dashu_base::Abs;
use fixedbitset::FixedBitSet;

use super::closure::Closures;
use super::context::{Context, Surroundings, includes};
use super::frames::Frames;
use super::guess::{Guesser, halfway};
use super::leap::{steps, swept};
use super::obligations::{Link, Obligation, Obligations};
use super::solver::{Frame, Step};
use crate::engine::transition::{Cube, Literal};
use crate::logic::Rational;
use crate::smt::{Stop, Work};

/// Queries for a guess that no obligation needs, with all that follow from it.
const FOR_A_TREND: usize = 60;

/// Queries for any other guess. One that takes more is mostly empty of runs by chance, or about parts that have
/// nothing to do with the claim. Each that is given up leaves a quarter more for the next.
const FOR_A_GUESS: usize = 40;

/// How often runs may refute a guess before the obligation itself is taken.
const MOST_GUESSES: usize = 4;

pub struct Blocking {
    /// The latest guess that was not blocked at once.
    pub wanted: Option<Cube>,
    pub frames: Frames,
    /// The lowest level goes first, and within it the latest.
    obligations: Obligations,
    /// Every lemma so far.
    history: Vec<Cube>,
    abandoned_guesses: usize,
}

impl Blocking {
    pub fn new(obligations: Obligations) -> Blocking {
        Blocking { wanted: None, frames: Frames::default(), obligations, history: Vec::new(), abandoned_guesses: 0 }
    }

    pub fn hide_at_most(&mut self, hidden: &FixedBitSet) {
        self.obligations.hidden.intersect_with(hidden);
    }

    /// Does a little. True once the invariants rule out the failure.
    pub fn advance(
        &mut self,
        closures: &mut Closures,
        context: &mut Context,
        around: &mut Surroundings,
    ) -> Result<bool, Stop> {
        let queue = &self.obligations.queue;
        let Some(slot) = (0..queue.len()).rev().min_by_key(|slot| queue[*slot].0) else {
            return self.find_fault(context, around);
        };
        let ((level, own), calls) = (queue[slot], context.solver.calls);
        let (obligation, below) = (&self.obligations.all[own], self.frames.frame(level - 1));
        let is_moot = matches!(&obligation.link, Link::Tick(state) if self.frames.excludes(state, level, context));
        if is_moot || self.frames.blocks(&obligation.cube, level, context) {
            self.obligations.queue.remove(slot);
        } else if let Some(sample) = self.obligations.reached_state(own, context, around)? {
            self.obligations.replay(own, sample, context, around)?;
        } else if let Some(closed) = closures.around(&mut self.obligations.all[own], context, around)? {
            let (lemma, _) = self.frames.learn(&closed, None, context, &around.explorer.samples)?;
            tracing::trace!("closed: {}", lemma.excluded(&around.system.state));
        } else if context.solver.can_enter(below, &self.obligations.all[own].cube, Step::Any)? {
            if matches!(self.obligations.all[own].link, Link::Widening) {
                self.wanted = Some(self.obligations.all[own].cube.clone());
            }
            if let Some(guess) = self.guess(own, context, around) {
                self.obligations.add(guess, Some(own), Link::Widening, level);
            } else {
                self.obligations.add_predecessors(own, (below, level - 1), context, around)?;
            }
        } else {
            let (obligation, top) = (&self.obligations.all[own], self.frames.top);
            let (lemma, known) = self.frames.learn(&obligation.cube, Some(level), context, &around.explorer.samples)?;
            tracing::trace!("lemma at {known:?}: {}", lemma.excluded(&around.system.state));
            match known.filter(|known| *known < top && obligation.depth <= 2 * top) {
                Some(known) => self.obligations.queue[slot].0 = known.max(level) + 1,
                None => drop(self.obligations.queue.remove(slot)),
            }
            self.follow_trend(lemma, context, around);
        }
        let wasted = closures.settle(context.solver.calls - calls);
        self.charge_guesses(own, context.solver.calls - calls - wasted);
        Ok(false)
    }

    /// Those that an obligation follows from. The outermost that has had its queries is withdrawn.
    fn charge_guesses(&mut self, own: usize, queries: usize) {
        let mut costly = None;
        for each in Vec::from_iter(self.obligations.chain(own)) {
            let guess = &mut self.obligations.all[each];
            let allowed = match guess.link {
                Link::Trend => FOR_A_TREND,
                Link::Widening => FOR_A_GUESS + self.abandoned_guesses * FOR_A_GUESS / 4,
                Link::Tick(_) | Link::Leap(..) => continue,
            };
            guess.queries += queries;
            costly = (guess.queries > allowed).then_some(each).or(costly);
        }
        if let Some(guess) = costly {
            self.abandoned_guesses += usize::from(matches!(self.obligations.all[guess].link, Link::Widening));
            self.obligations.withdraw(guess);
        }
    }

    fn find_fault(&mut self, context: &mut Context, around: &mut Surroundings) -> Result<bool, Stop> {
        self.obligations.all.clear();
        let is_last = self.frames.lemmas.iter().all(|lemma| lemma.level < self.frames.top);
        let frame = if is_last { Frame::Invariants } else { self.frames.frame(self.frames.top) };
        if context.solver.can_fail(frame)? {
            self.frames.top = self.frames.top.max(1);
            self.obligations.add_fault(self.frames.top, context, around)?;
        } else if is_last {
            return Ok(true);
        } else {
            self.frames.extend(context, &around.explorer.samples)?;
        }
        Ok(false)
    }

    fn guess(&mut self, own: usize, context: &Context, around: &mut Surroundings) -> Option<Cube> {
        let (all, budget) = (&self.obligations.all, context.solver.budget());
        let is_leap = matches!(all[own].link, Link::Leap(..));
        (is_leap || matches!(all[own].link, Link::Tick(_))).then_some(())?;
        let inherited = match self.obligations.chain(own).nth(1 + usize::from(is_leap)) {
            Some(entered) => Vec::from_iter(all[entered].cube.0.iter().flat_map(Literal::wires)),
            None => context.part.subjects.clone(),
        };
        let distances = context.tick.distances(inherited);
        let Obligation { cube, guesses, .. } = &mut self.obligations.all[own];
        while *guesses < MOST_GUESSES {
            *guesses += 1;
            let samples = &around.explorer.samples;
            budget.charge(Work((cube.0.len() * samples.all.len()) as u64 / 100));
            let guesser = Guesser { tick: context.tick, samples, ranges: around.ranges, distances: &distances };
            let guess = guesser.with_fewer_literals(guesser.with_fewer_variables(cube.clone(), is_leap));
            if includes(cube, &guess)
                || self.obligations.withdrawn.contains(&guess)
                || !samples.within(&guess).is_clear()
            {
                break;
            } else if !around.explorer.attack(around.system, &guess, budget) {
                tracing::trace!("guess: {}", guess.excluded(&around.system.state).negated());
                return Some(guess);
            }
        }
        None
    }

    /// Lemmas that differ only in constants come from an outer loop, one round at a time. Candidates where they lead.
    fn follow_trend(&mut self, lemma: Cube, context: &Context, around: &Surroundings) {
        let alike = self.history.iter().rev().filter_map(|earlier| steps(&lemma, earlier));
        let alike: Vec<_> = alike.filter(|steps| steps.iter().flatten().any(|step| !step.is_zero())).take(2).collect();
        if let [latest, earlier] = &alike[..] {
            let goes_on = |(near, far): (&Rational, &Rational)| {
                near * far > Rational::ZERO && near.clone().abs() < far.clone().abs() || near.is_zero() && far.is_zero()
            };
            let onwards = latest.iter().map(|step| step.as_ref().map(|step| -step)).collect();
            if latest.iter().flatten().zip(earlier.iter().flatten()).all(goes_on) {
                let (samples, top) = (&around.explorer.samples, self.frames.top);
                let is_new =
                    |it: &Cube| !self.obligations.withdrawn.contains(it) && !self.frames.blocks(it, top, context);
                let all_the_way = swept(context.tick, &lemma, &onwards).map(|it| context.trimmed(it, around.ranges));
                let guesses = all_the_way.into_iter().chain(halfway(&lemma, &onwards, samples));
                if let Some(guess) = { guesses }.find(|it| is_new(it) && samples.within(it).is_clear()) {
                    tracing::trace!("trend: {}", guess.excluded(&around.system.state).negated());
                    self.obligations.add(guess, None, Link::Trend, top);
                }
            }
        }
        self.history.push(lemma);
    }
}

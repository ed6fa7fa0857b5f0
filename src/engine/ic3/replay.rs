//! Follows a chain of obligations forwards, from a state that a run has reached.

use super::context::{Context, Surroundings, reached};
use super::obligations::{Link, Obligation, Obligations, lost};
use super::part::Values;
use crate::engine::simulation::{Drift, Explorer};
use crate::engine::transition::{Input, START};
use crate::exec::{number_word, word_value};

use crate::smt::{Stop, Work};

/// Rounds and leaps for which inputs are held.
const LONGEST_HOLD: usize = 5_000;

impl Obligations {
    /// The one with the shortest way to it.
    pub fn reached_state(
        &mut self,
        own: usize,
        context: &mut Context,
        around: &mut Surroundings,
    ) -> Result<Option<usize>, Stop> {
        let (Obligation { cube, clear_until, .. }, start) = (&mut self.all[own], &around.system.stages[START]);
        let nearest = |explorer: &Explorer| {
            reached(cube, &explorer.samples, *clear_until)
                .min_by_key(|sample| explorer.samples.all[*sample].origin.depth)
        };
        context.solver.budget().charge(Work((around.explorer.samples.all.len() - *clear_until) as u64 / 50));
        let mut found = nearest(around.explorer);
        if found.is_none()
            && *clear_until == 0
            && context.meets_the_start(cube)?
            && context.solver.can_start_in(cube)?
        {
            let mut inputs: Vec<_> = start.inputs.iter().map(|input| input.clamp(0)).collect();
            for (wire, value) in context.solver.start_inputs(start)? {
                inputs[start.inputs.partition_point(|it| it.wire < wire)] =
                    number_word(&value, start.circuit.sort(wire));
            }
            around.explorer.follow(around.system, None, inputs, context.solver.budget());
            found = Some(nearest(around.explorer).ok_or_else(lost)?);
        }
        if found.is_none() {
            *clear_until = around.explorer.samples.all.len();
        }
        Ok(found)
    }

    /// Follows the chain from a reached state. At its end lies a bug. If it breaks, a guess is withdrawn.
    pub fn replay(
        &mut self,
        mut own: usize,
        mut sample: usize,
        context: &mut Context,
        around: &mut Surroundings,
    ) -> Result<(), Stop> {
        let mut is_astray = false;
        loop {
            if let (Link::Widening, Some(parent)) = (&self.all[own].link, self.all[own].parent) {
                // The guess is wrong, but the state may lead on all the same.
                is_astray = reached(&self.all[parent].cube, &around.explorer.samples, sample).next() != Some(sample);
                self.withdraw(std::mem::replace(&mut own, parent));
                continue;
            }
            let (obligation, round) = (&self.all[own], around.system.round());
            let (target, usual) =
                (obligation.parent.map(|it| &self.all[it].cube), around.explorer.last_inputs(round, sample));
            let inputs = |values: &Values| {
                let own = |(input, usual): (&Input, &i64)| match context.part.has.contains(input.wire) {
                    true => number_word(&values[input.wire], round.circuit.sort(input.wire)),
                    false => *usual,
                };
                Vec::from_iter(round.inputs.iter().zip(&usual).map(own))
            };
            let (system, budget, held) = (around.system, context.solver.budget(), Drift::default());
            let next = match &obligation.link {
                Link::Tick(_) => {
                    let words = around.explorer.samples.all[sample].state.iter().zip(&system.state);
                    let exact = |(word, part): (&i64, &crate::logic::Term)| {
                        word_value(*word, part.sort()).as_rational().unwrap_or((*word).into())
                    };
                    let is_possible = context.solver.can_go(&Vec::from_iter(words.map(exact)), target)?;
                    let values = is_possible.then(|| context.solver.model()).transpose()?;
                    let way = values.map(|values| (inputs(&values), &held));
                    way.and_then(|way| around.explorer.pursue(system, sample, way, target, 1, budget))
                }
                Link::Leap(_, _)
                    if target
                        .is_some_and(|it| reached(it, &around.explorer.samples, sample).next() == Some(sample)) =>
                {
                    Some(sample)
                }
                Link::Leap(values, leanings) => {
                    let (plain, mut extreme) = (inputs(values), inputs(values));
                    for (at, input) in round.inputs.iter().enumerate() {
                        let leaning = leanings.iter().find(|(wire, _)| *wire == input.wire);
                        extreme[at] = leaning
                            .map_or(extreme[at], |(_, is_high)| if *is_high { input.range.1 } else { input.range.0 });
                    }
                    let mut tries = vec![extreme, plain];
                    tries.dedup();
                    let mut drifts = vec![held, Drift::beating(&round.heartbeats.bits)];
                    drifts.dedup();
                    let mut ways = drifts.iter().flat_map(|drift| tries.iter().map(move |it| (it.clone(), drift)));
                    ways.find_map(|way| around.explorer.pursue(system, sample, way, target, LONGEST_HOLD, budget))
                }
                Link::Widening | Link::Trend => None,
            };
            match (next, obligation.parent) {
                _ if !around.explorer.found.is_empty() => return Ok(()),
                (Some(next), Some(parent)) => (own, sample, is_astray) = (parent, next, false),
                _ if is_astray => return Ok(()),
                _ => return self.give_up_on(own),
            }
        }
    }

    /// The obligation holds a reached state that does not lead on.
    fn give_up_on(&mut self, own: usize) -> Result<(), Stop> {
        tracing::trace!("no way on from a reached state");
        let Obligation { link, parent, blind_spots, .. } = &self.all[own];
        let blunt = self.chain(own).find(|each| matches!(self.all[*each].link, Link::Trend));
        if let (false, Some(guess)) = (blind_spots.is_empty(), blunt) {
            self.withdraw(guess);
            return Ok(());
        } else if !blind_spots.is_empty() {
            tracing::trace!("revealed: {blind_spots:?}");
            blind_spots.iter().for_each(|wire| self.hidden.remove(*wire));
            (self.queue, self.withdrawn) = Default::default();
            return Ok(());
        } else if let Link::Tick(_) = link {
            let guess = self.chain(own).find(|each| !matches!(self.all[*each].link, Link::Tick(_)));
            let needs_exact = match *parent {
                Some(parent) => &mut self.all[parent].needs_exact_preimages,
                None => &mut self.needs_exact_faults,
            };
            if std::mem::replace(needs_exact, true) {
                self.withdraw(guess.ok_or_else(lost)?);
            }
        }
        self.withdraw(own);
        Ok(())
    }
}

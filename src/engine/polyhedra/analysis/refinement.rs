//! What an analysis tries next when its polyhedra do not rule out the failure: more templates, and then more modes.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{Analysis, MOST_MODES};
use crate::engine::ic3::{Part, Solver, Sum, Tick, maximum_within};
use crate::engine::polyhedra::bands::{self, RATIOS};
use crate::engine::polyhedra::carries::clocks;
use crate::engine::polyhedra::edge::{Edge, Inequality};
use crate::engine::polyhedra::partition::{Mode, Split, between};
use crate::engine::polyhedra::templates::timed;
use crate::logic::Rational;
use crate::smt::Stop;

impl Analysis {
    /// That a wait is at least as long as something else says nothing once its counter has stopped at its top.
    pub(super) fn split_at_tops(&mut self, tick: &Tick, part: &Part, solver: &mut Solver) -> Result<(), Stop> {
        for split in self.splits.iter_mut().filter(|it| !it.is_exact && part.subjects.contains(&it.wire)) {
            let Some(top) = maximum_within(tick, &Sum::of(split.wire), &self.ranges) else { continue };
            let early = between(tick, &Sum::of(split.wire), Some(&Rational::ONE), Some(&(&top / Rational::from(2))));
            if top > Rational::from(2) && solver.can_fail_from(&early)? {
                *split = Split::at(tick, split.wire, &[Rational::ONE, top]);
            }
        }
        Ok(())
    }

    /// The templates that tie a counter of the claim to counters that carry. If there are any, all limits are found again.
    fn add_clocks(&mut self, tick: &Tick, part: &Part) -> bool {
        let (count, mut loops, numbers) = (self.templates.count(), IndexMap::new(), self.templates.numbers.clone());
        self.gather_loops(&mut loops);
        let mut timers = IndexMap::<_, _>::from_iter(loops.values().flatten().flat_map(Edge::counters));
        timers.retain(|timer, _| part.subjects.contains(&numbers[*timer]));
        for (edges, (timer, step)) in loops.values().flat_map(|edges| timers.iter().map(move |it| (edges, it))) {
            for clock in clocks(edges, &numbers, &[*timer], &mut self.limits.effort) {
                self.templates.share(tick, timed((numbers[*timer], *step), &clock, [1.0; 2]));
            }
        }
        (self.templates.count() > count).then(|| self.restart(tick)).is_some()
    }

    pub(super) fn add_more_templates(&mut self, tick: &Tick, part: &Part) -> Result<(), Stop> {
        self.log("fail");
        let is_new = !self.has_bands()
            && (self.add_clocks(tick, part)
                || !std::mem::replace(&mut self.pairs_all, true) && self.add_templates(0, tick, part));
        is_new.then_some(()).ok_or_else(|| Stop::gave_up("no further templates to try"))
    }

    /// Adds the ticks that stay in each mode, from where this analysis has reached.
    fn gather_loops(&self, loops: &mut IndexMap<Mode, Vec<Edge>>) {
        for edge in self.limits.edges.iter().filter(|it| self.modes[it.from].0 == self.modes[it.to].0) {
            if self.limits.is_reached(edge.from) {
                let known = self.limits.telling(edge.from, &self.templates).into_iter();
                let known = known.map(|(it, most)| Inequality { factors: self.templates.factors(it).clone(), most });
                let guard = edge.guard.iter().cloned().chain(known.filter(|it| it.factors.len() == 1)).collect();
                loops.entry(self.modes[edge.from].0.clone()).or_default().push(Edge { guard, ..edge.clone() });
            }
        }
    }

    /// The same with a mode for each round of a loop over several steps. None if there is no such loop.
    pub fn with_rounds(&self, tick: &Tick) -> Option<Analysis> {
        let counted = |stays: bool| {
            let edges = self.limits.edges.iter().filter(|it| (it.from == it.to) == stays);
            BTreeSet::from_iter(edges.flat_map(Edge::counters).map(|(counter, _)| counter))
        };
        let is_new = |number: &usize| self.splits.iter().all(|it| it.wire != self.templates.numbers[*number]);
        let split = |number: usize| {
            let [least, most] = self.limits.range(number);
            ((most - least + 1.0) * self.modes.len() as f64 <= MOST_MODES as f64).then_some(())?;
            let cuts = Vec::from_iter((least as i64 + 1..=most as i64).map(Rational::from));
            Some(Split::at(tick, self.templates.numbers[number], &cuts))
        };
        let split = (&counted(false) - &counted(true)).into_iter().filter(is_new).find_map(split)?;
        let splits = [&self.splits[..], &[split]].concat();
        (!self.has_bands()).then(|| Analysis::of(splits, self.templates.clone(), self.ranges.clone()))
    }

    /// The same with bands, or with more of them. None if that would cut little more.
    pub fn with_more_bands(mut self, tick: &Tick, part: &Part) -> Option<Analysis> {
        let (mut loops, mut effort) = (std::mem::take(&mut self.loops), 0);
        self.gather_loops(&mut loops);
        let least = bands::count(&self.bands) * 3 / 2 + 1;
        let mut tries = [(RATIOS[0], false)].into_iter().chain(RATIOS.map(|ratio| (ratio, true)));
        let (bands, templates) = tries.find_map(|fineness| {
            let mut templates = self.templates.without_bands();
            let bands = bands::cut((tick, part), &loops, fineness, &mut templates, &mut effort);
            (least..MOST_MODES).contains(&bands::count(&bands)).then_some((bands, templates))
        })?;
        tracing::debug!("{} bands in {} modes", bands::count(&bands), bands.len());
        let mut finer = Analysis::of(self.splits, templates, self.ranges);
        finer.limits.effort = effort;
        Some(Analysis { bands, loops, ..finer })
    }
}

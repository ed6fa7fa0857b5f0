//! The lemmas of one claim, each with the number of ticks for which it is known to hold.

use fixedbitset::FixedBitSet;

use super::context::{Context, includes, reached};
use super::part::{Values, contains};
use super::solver::{Frame, Step};
use crate::engine::simulation::Samples;
use crate::engine::transition::{Cube, Literal};
use crate::logic::Sort;
use crate::smt::{Stop, Work};

pub struct Lemma {
    pub cube: Cube,
    pub level: usize,
    /// A state of its level from which a tick enters the cube. While it stays in the frame, there is no need to ask.
    obstacle: Option<Values>,
    /// No sample before this one is in the cube. None if one is, so that the lemma is no invariant.
    clear_until: Option<usize>,
}

#[derive(Default)]
pub struct Frames {
    pub lemmas: Vec<Lemma>,
    pub top: usize,
}

impl Context<'_, '_, '_> {
    /// Plain literals before slanted ones, since those are what a leap is for; then modes. Far from the claim first.
    fn in_order_of_dropping(&self, cube: &Cube) -> Vec<Literal> {
        let mut literals = cube.0.clone();
        literals.sort_by_cached_key(|literal| {
            let wires = literal.wires();
            let class = match self.tick.circuit.sort(wires[0]) {
                _ if wires.len() > 1 => 2,
                _ if self.tick.is_mode(wires[0]) => 3,
                Sort::Bool => 1,
                _ => 0,
            };
            (class, std::cmp::Reverse(wires.iter().map(|wire| self.part.distance[*wire] + 1).sum::<usize>()))
        });
        literals
    }
}

impl Frames {
    pub fn frame(&self, level: usize) -> Frame {
        Frame::Level(level, self.top)
    }

    fn at<'a>(&'a self, level: usize, invariants: &'a [Cube]) -> impl Iterator<Item = &'a Cube> {
        self.lemmas.iter().filter(move |lemma| lemma.level >= level).map(|lemma| &lemma.cube).chain(invariants)
    }

    pub fn blocks(&self, cube: &Cube, level: usize, context: &Context) -> bool {
        self.at(level, context.invariants).any(|lemma| includes(lemma, cube))
    }

    pub fn excludes(&self, state: &Values, level: usize, context: &Context) -> bool {
        self.at(level, context.invariants).any(|lemma| contains(lemma, state) && context.part.admits(lemma))
    }

    /// The last query found that no tick enters the cube from the level below. Adds a lemma that excludes it and much
    /// more, though no reached state. Returns it with its level. No level stands for the invariants.
    pub fn learn(
        &mut self,
        cube: &Cube,
        level: Option<usize>,
        context: &mut Context,
        samples: &Samples,
    ) -> Result<(Cube, Option<usize>), Stop> {
        let (mut blocked, is_lasting, mut level) = (context.solver.core()?, level.is_none(), level.unwrap_or(0));
        // What is dropped at a low level is mostly missed at the next.
        while blocked.level.is_some_and(|needed| needed + 1 < self.top) {
            level = blocked.level.unwrap_or(0) + 1;
            if context.solver.can_enter(self.frame(level), cube, Step::Any)? {
                break;
            }
            blocked = context.solver.core()?;
        }
        let level = blocked.level.map_or(self.top, |needed| level.max(needed + 1)).min(self.top);
        let below = if is_lasting { Frame::Invariants } else { self.frame(level - 1) };
        let mut needed: Vec<_> = cube.0.iter().zip(&blocked.needed).filter(|it| *it.1).map(|it| it.0.clone()).collect();
        let select = |literal: &Literal| samples.select(literal);
        let mut kept: Vec<_> = context.in_order_of_dropping(cube).into_iter().map(|it| (select(&it), it)).collect();
        context.solver.budget().charge(Work((kept.len() * samples.all.len()) as u64 / 500));
        let as_cube = |literals: &[(FixedBitSet, Literal)]| Cube(literals.iter().map(|(_, it)| it.clone()).collect());
        let mut try_out =
            |literals: &[(FixedBitSet, Literal)], is_blocked: bool, needed: &mut Vec<Literal>| -> Result<bool, Stop> {
                let mut sets = literals.iter().map(|(set, _)| set);
                let common = sets.next().map(|first| {
                    sets.fold(first.clone(), |mut common, set| {
                        common.intersect_with(set);
                        common
                    })
                });
                let wider = as_cube(literals);
                if common.is_none_or(|common| !common.is_clear()) || context.meets_the_start(&wider)? {
                    return Ok(false);
                }
                if !is_blocked {
                    if context.solver.can_enter(below, &wider, Step::Any)? {
                        return Ok(false);
                    }
                    blocked = context.solver.core()?;
                    *needed = wider.0.into_iter().zip(&blocked.needed).filter(|it| *it.1).map(|it| it.0).collect();
                }
                Ok(true)
            };
        let mut at = 0;
        while at < kept.len() {
            let dropped = kept.remove(at);
            if !try_out(&kept, !needed.contains(&dropped.1), &mut needed)? {
                kept.insert(at, dropped);
                at += 1;
            }
        }
        for at in 0..kept.len() {
            let Literal::Among(wire, members) = kept[at].1.clone() else { continue };
            let others = Vec::from_iter((0..members.len()).filter(|member| !members[*member]));
            for member in others.iter().filter(|_| others.len() > 1) {
                let Literal::Among(_, mut more) = kept[at].1.clone() else { continue };
                more[*member] = true;
                let more = Literal::Among(wire, more);
                let narrow = std::mem::replace(&mut kept[at], (select(&more), more));
                if !try_out(&kept, false, &mut needed)? {
                    kept[at] = narrow;
                }
            }
        }
        let (cube, mut known) = (as_cube(&kept), blocked.level.map(|needed| (needed + 1).min(self.top)));
        let mut obstacle = None;
        while let Some(level) = known.filter(|level| *level < self.top && obstacle.is_none()) {
            match context.solver.can_enter(self.frame(level), &cube, Step::Any)? {
                true => obstacle = Some(context.solver.model()?[..context.tick.next.len()].to_vec()),
                false => known = context.solver.core()?.level.map(|needed| (needed + 1).min(self.top)),
            }
        }
        self.add(
            Lemma { cube: cube.clone(), level: 0, obstacle, clear_until: Some(samples.all.len()) },
            known,
            context,
        );
        Ok((cube, known))
    }

    fn add(&mut self, lemma: Lemma, level: Option<usize>, context: &mut Context) {
        self.lemmas
            .retain(|other| level.is_some_and(|level| other.level > level) || !includes(&lemma.cube, &other.cube));
        context.solver.exclude(&lemma.cube, level);
        match level {
            Some(level) => self.lemmas.push(Lemma { level, ..lemma }),
            None => context.invariants.push(lemma.cube),
        }
    }

    /// Opens a level, and moves up the lemmas that hold for one tick more. If a level is left with none of its own,
    /// those above it are invariants.
    pub fn extend(&mut self, context: &mut Context, samples: &Samples) -> Result<(), Stop> {
        self.top += 1;
        for level in 1..self.top {
            let own = Vec::from_iter(self.lemmas.iter().filter(|it| it.level == level).map(|it| it.cube.clone()));
            for cube in own {
                let Some(at) = self.lemmas.iter().position(|it| it.level == level && it.cube == cube) else { continue };
                let clear_until =
                    self.lemmas[at].clear_until.filter(|first| reached(&cube, samples, *first).next().is_none());
                self.lemmas[at].clear_until = clear_until.map(|_| samples.all.len());
                let is_stuck =
                    self.lemmas[at].obstacle.as_ref().is_some_and(|state| !self.excludes(state, level, context));
                if is_stuck || clear_until.is_none() {
                    continue;
                }
                if context.solver.can_enter(self.frame(level), &cube, Step::Any)? {
                    self.lemmas[at].obstacle = Some(context.solver.model()?[..context.tick.next.len()].to_vec());
                } else {
                    let known = context.solver.core()?.level.map(|needed| (needed + 1).min(self.top));
                    let lemma = Lemma { obstacle: None, ..self.lemmas.remove(at) };
                    self.add(lemma, known, context);
                }
            }
            if self.lemmas.iter().all(|lemma| lemma.level != level) {
                for lemma in Vec::from_iter(self.lemmas.extract_if(.., |lemma| lemma.level > level)) {
                    self.add(lemma, None, context);
                }
                break;
            }
        }
        Ok(())
    }
}

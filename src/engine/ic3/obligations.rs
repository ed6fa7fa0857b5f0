//! Sets of states that lead to the failure of one claim, and must be shown to be unreachable.

use fixedbitset::FixedBitSet;

use super::branch::Branch;
use super::context::{Context, Surroundings, includes};
use super::elimination::bounds;
use super::leap::{Leap, leap, outer_leap};
use super::part::Values;
use super::solver::{Frame, Step};
use crate::engine::transition::{Cube, Wire};
use crate::smt::{Stop, Work};

/// How an obligation leads to its parent, or to the failure.
pub enum Link {
    /// In one tick. The state is the solver's.
    Tick(Values),
    /// In a loop, with inputs like those of this model. It may hold states that do not.
    Leap(Values, Vec<(Wire, bool)>),
    /// It merely includes the parent.
    Widening,
    /// It carries on a series of lemmas, and has no parent.
    Trend,
}

pub struct Obligation {
    pub cube: Cube,
    pub parent: Option<usize>,
    pub link: Link,
    /// The hidden parts of the state that its link takes for granted.
    pub blind_spots: Vec<Wire>,
    /// Ticks and leaps from the failure.
    pub depth: usize,
    /// No sample before this one is in the cube.
    pub clear_until: usize,
    has_asked_for_a_loop: bool,
    pub has_sought_a_closure: bool,
    /// A preimage of it was too large.
    pub needs_exact_preimages: bool,
    /// The larger cubes that were tried in its place.
    pub guesses: usize,
    /// Those made for it and for what follows from it, if it is a guess or a trend.
    pub queries: usize,
}

#[derive(Default)]
pub struct Obligations {
    pub all: Vec<Obligation>,
    /// Levels and positions in `all`.
    pub queue: Vec<(usize, usize)>,
    /// Guesses that came to nothing, though no reached state is in them.
    pub withdrawn: Vec<Cube>,
    pub needs_exact_faults: bool,
    /// No cube speaks of these parts of the state, until a replay fails for want of them.
    pub hidden: FixedBitSet,
}

pub fn lost() -> Stop {
    Stop::gave_up("a step could not be followed on machine words")
}

impl Obligations {
    pub fn new(hidden: FixedBitSet) -> Obligations {
        Obligations { hidden, ..Obligations::default() }
    }

    /// The obligation, its parent, and so on.
    pub fn chain(&self, own: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(own), |each| self.all[*each].parent)
    }

    pub fn add(&mut self, cube: Cube, parent: Option<usize>, link: Link, level: usize) -> usize {
        let depth = parent.map_or(0, |parent| self.all[parent].depth + usize::from(matches!(link, Link::Tick(_))));
        self.queue.push((level, self.all.len()));
        let (blind_spots, clear_until, has_asked_for_a_loop, needs_exact_preimages, guesses, queries) =
            Default::default();
        self.all.push(Obligation {
            cube,
            parent,
            link,
            blind_spots,
            depth,
            clear_until,
            has_asked_for_a_loop,
            has_sought_a_closure: false,
            needs_exact_preimages,
            guesses,
            queries,
        });
        self.all.len() - 1
    }

    /// The last query found a tick that breaks the claim.
    pub fn add_fault(&mut self, level: usize, context: &mut Context, around: &Surroundings) -> Result<(), Stop> {
        let values = context.solver.model()?;
        let mut branch = Branch::new(context.tick, context.part, &values, self.needs_exact_faults, &self.hidden);
        let cube = context.trimmed(branch.before_fault().ok_or_else(lost)?, around.ranges);
        tracing::trace!("fault at {level}: {}", cube.excluded(&around.system.state).negated());
        let blind_spots = branch.blind_spots();
        let fault = self.add(cube, None, Link::Tick(values), level);
        self.all[fault].blind_spots = blind_spots;
        Ok(())
    }

    /// The last query found a tick from the frame into the obligation. Adds where that starts at this level, and where
    /// a leap does if the level is not the first.
    pub fn add_predecessors(
        &mut self,
        own: usize,
        (frame, level): (Frame, usize),
        context: &mut Context,
        around: &Surroundings,
    ) -> Result<(), Stop> {
        let (cube, is_exact) = (self.all[own].cube.clone(), self.all[own].needs_exact_preimages);
        let study = |context: &mut Context| {
            let values = context.solver.model()?;
            let mut branch = Branch::new(context.tick, context.part, &values, is_exact, &self.hidden);
            let before = context.trimmed(branch.before(&cube).ok_or_else(lost)?, around.ranges);
            let (blind_spots, leap) = (branch.blind_spots(), leap(context.tick, branch, &cube, around.ranges));
            context.solver.budget().charge(Work(20 * (before.0.len() * if leap.is_some() { 4 } else { 1 }) as u64));
            Ok::<_, Stop>((leap, values, before, blind_spots))
        };
        let mut found = study(context)?;
        let may_loop = level > 0 && bounds(&cube).next().is_some();
        if found.0.is_none()
            && may_loop
            && !std::mem::replace(&mut self.all[own].has_asked_for_a_loop, true)
            && context.solver.can_enter(frame, &cube, Step::Still)?
        {
            found = Some(study(context)?).filter(|still| still.0.is_some()).unwrap_or(found);
        }
        let (leap, values, before, blind_spots) = found;
        tracing::trace!("before, at {level}: {}", before.excluded(&around.system.state).negated());
        let around_a_loop = || {
            let cube = self.chain(own).skip(1).find_map(|it| outer_leap(context.tick, &before, &self.all[it].cube))?;
            Some(Leap { cube, leanings: Vec::new(), blind_spots: Vec::new() })
        };
        let leap = leap.or_else(around_a_loop).filter(|_| level > 0);
        let leap = leap.map(|leap| Leap { cube: context.trimmed(leap.cube, around.ranges), ..leap });
        let leap = leap.filter(|leap| !includes(&before, &leap.cube) && !self.withdrawn.contains(&leap.cube));
        // A predecessor in the first state is reached, and is replayed before its level matters.
        let tick = self.add(before, Some(own), Link::Tick(values.clone()), level.max(1));
        self.all[tick].blind_spots = blind_spots;
        if let Some(Leap { cube, leanings, blind_spots }) = leap {
            tracing::trace!("leap: {}", cube.excluded(&around.system.state).negated());
            let leap = self.add(cube, Some(tick), Link::Leap(values, leanings), level);
            self.all[leap].blind_spots = blind_spots;
        }
        Ok(())
    }

    pub fn withdraw(&mut self, own: usize) {
        let queue = std::mem::take(&mut self.queue);
        self.queue = queue.into_iter().filter(|(_, each)| self.chain(*each).all(|it| it != own)).collect();
        self.withdrawn.push(self.all[own].cube.clone());
    }
}

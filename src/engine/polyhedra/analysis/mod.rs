//! The analysis for one claim. The solver finds ticks that leave the polyhedra, and each becomes an edge.

mod refinement;

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};

use super::bands::{Band, Bands};
use super::edge::{Edge, inequality, sparse};
use super::limits::Limits;
use super::partition::{Grain, Mode, Split, cube_of, is_step_timer, mode_of, splits};
use super::templates::Templates;
use crate::engine::ic3::{Branch, Part, Solver, Tick, Values, bounds, contains};
use crate::engine::transition::{Bound, Cube, Literal, Wire};
use crate::logic::{Rational, Sort, Term};
use crate::smt::{Stop, Work};

const MOST_MODES: usize = 600;
/// Of the state, and of an edge with its inputs.
const MOST_NUMBERS: [usize; 2] = [40, 80];
const ROWS_PER_UNIT: usize = 150;
const FEW_FLAGS: usize = 10;
const FEW_NUMBERS: usize = 3;

pub struct Analysis {
    splits: Vec<Split>,
    /// Each with its band, if it has bands.
    modes: IndexSet<(Mode, usize)>,
    bands: IndexMap<Mode, Bands>,
    /// The ticks that stayed in each mode, in the analyses before this one.
    loops: IndexMap<Mode, Vec<Edge>>,
    templates: Templates,
    limits: Limits,
    /// The invariants that bound single numbers.
    ranges: Vec<Bound>,
    /// Templates pair any counter with any number, and not only what the claim compares.
    pairs_all: bool,
    starts: Vec<usize>,
    has_all_starts: bool,
    /// The mode that is being examined, with the successors that are known to be kept.
    kept: (usize, BTreeSet<usize>),
    /// The modes that were examined at some time, with whatever limits.
    visited: BTreeSet<usize>,
    /// The modes that a tick may leave the polyhedra from, and those in which the claim may fail.
    unexamined: BTreeSet<usize>,
    unjudged: BTreeSet<usize>,
    /// No mode has failed with these templates.
    is_hopeful: bool,
}

fn astray() -> Stop {
    Stop::gave_up("a tick could not be followed")
}

fn cube(polyhedron: Vec<(usize, Literal)>) -> Cube {
    Cube(polyhedron.into_iter().map(|(_, literal)| literal).collect())
}

impl Analysis {
    /// None if the part has no numbers or too many, or if this grain leaves out too little to gain.
    pub fn new(tick: &Tick, part: &Part, ranges: &[Bound], grain: Grain) -> Option<Analysis> {
        let mut splits = splits(tick, part, ranges);
        let is_flag = |split: &mut Split| grain != Grain::Flags && *tick.circuit.sort(split.wire) == Sort::Bool;
        let flags = splits.extract_if(.., is_flag).count();
        let is_number = |wire: &Wire| tick.is_state(*wire) && tick.circuit.sort(*wire).is_number();
        let is_split = |wire: &Wire| splits.iter().any(|split| split.wire == *wire && split.is_exact);
        let mut numbers =
            IndexSet::from_iter(part.free.iter().copied().filter(|wire| is_number(wire) && !is_split(wire)));
        let all = numbers.len();
        numbers.retain(|wire| grain != Grain::Timers || part.subjects.contains(wire) || is_step_timer(tick, *wire));
        match grain {
            Grain::Timers => (all - numbers.len() >= FEW_NUMBERS && numbers.len() > 1).then_some(())?,
            Grain::Steps => (flags > FEW_FLAGS).then_some(())?,
            Grain::Flags => {}
        }
        (1..=MOST_NUMBERS[0]).contains(&numbers.len()).then_some(())?;
        let is_own = |range: &&Bound| range.factors.keys().all(|wire| part.has.contains(*wire));
        let (templates, ranges) = (Templates::new(tick, numbers), ranges.iter().filter(is_own).cloned().collect());
        Some(Analysis::of(splits, templates, ranges))
    }

    fn of(splits: Vec<Split>, templates: Templates, ranges: Vec<Bound>) -> Analysis {
        let (modes, limits, starts, kept, visited, unexamined, unjudged) = Default::default();
        let (bands, loops, pairs_all, has_all_starts, is_hopeful) = Default::default();
        Analysis {
            splits,
            modes,
            bands,
            loops,
            templates,
            limits,
            ranges,
            pairs_all,
            starts,
            has_all_starts,
            kept,
            visited,
            unexamined,
            unjudged,
            is_hopeful,
        }
    }

    fn has_bands(&self) -> bool {
        !self.bands.is_empty()
    }

    fn band(&self, mode: usize) -> Option<&Band> {
        let (mode, band) = &self.modes[mode];
        Some(&self.bands.get(mode)?.all[*band])
    }

    /// Does a little. True once the polyhedra are inductive and rule out the failure.
    pub fn advance(&mut self, tick: &Tick, part: &Part, solver: &mut Solver) -> Result<bool, Stop> {
        solver.budget().charge(Work((std::mem::take(&mut self.limits.effort) / ROWS_PER_UNIT) as u64 + 1));
        if !self.has_all_starts {
            if self.starts.is_empty() && !self.has_bands() {
                self.split_at_tops(tick, part, solver)?;
            }
            return self.find_start(tick, solver).map(|()| false);
        } else if self.limits.advance(&self.templates) {
            return Ok(false);
        }
        for mode in std::mem::take(&mut self.limits.changed) {
            (mode == self.kept.0).then(|| self.kept.1.clear());
            _ = (self.unexamined.insert(mode), self.unjudged.insert(mode));
        }
        // New modes bring new templates, which change all limits. A failure makes a second look needless.
        let new = self.unexamined.difference(&self.visited).next();
        let again = self.unexamined.first().filter(|_| self.is_hopeful || self.unjudged.is_empty());
        match (new.or(again).copied(), self.unjudged.first().copied()) {
            (Some(mode), _) => {
                self.is_hopeful |= new.is_none();
                self.examine(mode, tick, part, solver)?
            }
            (None, Some(mode)) if solver.can_fail_from(&self.region(mode))? => self.add_more_templates(tick, part)?,
            (None, Some(mode)) => drop(self.unjudged.remove(&mode)),
            (None, None) => return Ok(true),
        }
        Ok(false)
    }

    fn number(&mut self, state: &[Rational]) -> Result<usize, Stop> {
        let mode = mode_of(&self.splits, state).ok_or_else(astray)?;
        let band = self.bands.get(&mode).map_or(0, |bands| bands.band_of(state));
        let (number, is_new) = self.modes.insert_full((mode, band));
        is_new.then(|| self.limits.add_mode(self.band(number).map_or(Vec::new(), |it| it.templates.clone())));
        Some(number).filter(|it| *it < MOST_MODES).ok_or_else(|| Stop::gave_up("there are too many modes"))
    }

    fn mode(&self, mode: usize) -> Cube {
        let mut cube = cube_of(&self.splits, &self.modes[mode].0);
        self.band(mode).iter().flat_map(|it| &it.cube.0).for_each(|literal| cube.add(literal.clone()));
        cube
    }

    fn reached(&self) -> impl Iterator<Item = usize> {
        (0..self.modes.len()).filter(|mode| self.limits.is_reached(*mode))
    }

    fn polyhedron(&self, mode: usize) -> Vec<(usize, Literal)> {
        let is_known =
            |bound: &Bound| self.ranges.iter().any(|it| it.factors == bound.factors && it.least >= bound.least);
        let all = self.limits.telling(mode, &self.templates).into_iter();
        let all = all.map(|(template, most)| (template, self.templates.bound(template, most)));
        all.filter(|(_, bound)| !is_known(bound)).map(|(template, bound)| (template, Literal::Bound(bound))).collect()
    }

    fn region(&self, mode: usize) -> Cube {
        Cube([self.mode(mode).0, cube(self.polyhedron(mode)).0].concat())
    }

    fn find_start(&mut self, tick: &Tick, solver: &mut Solver) -> Result<(), Stop> {
        self.has_all_starts =
            !solver.can_start_outside(&Vec::from_iter(self.starts.iter().map(|it| self.mode(*it))))?;
        if self.has_all_starts {
            self.restart(tick);
        } else {
            let mode = self.number(&solver.model()?)?;
            self.starts.push(mode);
        }
        Ok(())
    }

    /// Keeps the modes and the edges.
    fn restart(&mut self, tick: &Tick) {
        let templates = &self.templates;
        let first = |(at, factor): &(usize, f64)| {
            tick.initial[templates.numbers[*at]].as_ref().map_or(f64::INFINITY, |it| factor * it.to_f64().value())
        };
        let most = |template| templates.rounded(template, templates.factors(template).iter().map(first).sum());
        self.limits.restart(&self.starts, most, templates);
        (self.unexamined, self.unjudged, self.kept.1, self.is_hopeful) = Default::default();
    }

    /// Asks one question about a mode whose limits have changed.
    fn examine(&mut self, mode: usize, tick: &Tick, part: &Part, solver: &mut Solver) -> Result<(), Stop> {
        if self.kept.0 != mode {
            self.kept = (mode, BTreeSet::new());
        }
        let (from, successors) = (self.region(mode), self.limits.successors(mode));
        // On a first visit, only the loop matters.
        let others = successors.iter().filter(|_| self.visited.contains(&mode));
        match successors.get(&mode).into_iter().chain(others).copied().find(|it| !self.kept.1.contains(it)) {
            Some(next) => {
                let own = cube(self.polyhedron(next));
                if own.0.is_empty() || !solver.can_leave(&from, &self.mode(next), &[own])? {
                    self.kept.1.insert(next);
                    return Ok(());
                }
                let state = self.add_edge(mode, tick, part, &solver.model()?)?;
                for (template, most) in self.limits.telling(next, &self.templates) {
                    let keeps =
                        |most| contains(&Cube(vec![Literal::Bound(self.templates.bound(template, most))]), &state);
                    if !keeps(most) {
                        let nudged = self.templates.nudged(template, most).filter(|it| keeps(*it));
                        self.limits.loosen((next, template), nudged.unwrap_or(f64::INFINITY));
                    }
                }
            }
            None => {
                let known = Vec::from_iter(successors.iter().map(|it| self.mode(*it)));
                if !solver.can_leave(&from, &Cube::default(), &known)? {
                    (!self.visited.insert(mode)).then(|| self.unexamined.remove(&mode));
                    return Ok(());
                }
                self.add_edge(mode, tick, part, &solver.model()?)?;
                (self.limits.successors(mode) != successors).then_some(()).ok_or_else(astray)?;
            }
        }
        self.add_templates(self.limits.edges.len() - 1, tick, part);
        Ok(())
    }

    /// The branch of this tick. Returns the state in which it ends.
    fn add_edge(&mut self, from: usize, tick: &Tick, part: &Part, values: &Values) -> Result<Values, Stop> {
        let state = Vec::from_iter(tick.next.iter().map(|wire| values[*wire].clone()));
        let (to, nothing) = (self.number(&state)?, FixedBitSet::new());
        let (mut branch, mut positions) =
            (Branch::new(tick, part, values, false, &nothing), self.templates.numbers.clone());
        let next = self.templates.numbers.iter().map(|wire| sparse(&branch.sum(tick.next[*wire]), &mut positions));
        let next = Vec::from_iter(next);
        let mut guard = branch.entering(&self.mode(to)).ok_or_else(astray)?;
        self.mode(from).0.into_iter().for_each(|literal| guard.add(literal));
        let is_near = |range: &&Bound| range.factors.keys().all(|wire| self.templates.numbers.contains(wire));
        self.ranges.iter().filter(is_near).for_each(|range| guard.add(Literal::Bound(range.clone())));
        let guard = bounds(&guard).map(|bound| inequality(bound, &mut positions)).collect();
        (positions.len() <= MOST_NUMBERS[1])
            .then_some(())
            .ok_or_else(|| Stop::gave_up("a tick has too many inputs"))?;
        self.limits.add_edge(Edge { from, to, variables: positions.len(), guard, next }, &self.templates);
        self.limits.effort += 20 * part.wires.len();
        Ok(state)
    }

    /// Those that the edges from this one on suggest. If there are any, all limits are found again.
    fn add_templates(&mut self, first: usize, tick: &Tick, part: &Part) -> bool {
        let (count, mut effort) = (self.templates.count(), 0);
        let is_wanted = |one, other| self.pairs_all || part.subjects.contains(&one) || part.subjects.contains(&other);
        // The rates of a band are known, and would be of no use elsewhere.
        for edge in self.limits.edges[first..].iter().filter(|_| self.bands.is_empty()) {
            let rates = self.templates.rates(edge, &mut effort);
            self.templates.add_pairs(tick, &rates, is_wanted);
        }
        self.limits.effort += effort;
        (self.templates.count() > count).then(|| self.restart(tick)).is_some()
    }

    fn log(&self, result: &str) {
        let (modes, edges, templates) = (self.reached().count(), self.limits.edges.len(), self.templates.count());
        tracing::debug!("{modes} modes, {edges} edges and {templates} templates {result}");
    }

    pub fn lemmas(&self, state: &[Term]) -> Vec<Term> {
        self.log("suffice");
        let within = |mode| self.mode(mode).excluded(state).or(&cube(self.polyhedron(mode)).excluded(state).negated());
        let modes = Term::some(self.reached().map(|mode| self.mode(mode).excluded(state).negated()));
        self.reached().map(within).chain([modes]).filter(|lemma| !lemma.is_true()).collect()
    }
}

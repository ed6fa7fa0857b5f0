//! The least limits of the templates in each mode, along the edges that are known. A limit that has raised itself
//! would go on doing so, so its cycle is solved from above.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::edge::{Edge, Inequality};
use super::simplex::{Row, maximise};
use super::templates::Templates;

const MOST_DESCENTS: usize = 6;
/// A limit is given up once it has so often raised itself, or been broken.
const MOST_CREEPS: usize = 200;

#[derive(Clone)]
struct Limit {
    most: f64,
    /// The edge that raised it last, and the templates at its start that it follows from.
    policy: Option<(usize, Vec<usize>)>,
    creeps: usize,
}

/// A mode and a template.
type Cell = (usize, usize);

#[derive(Default)]
pub struct Limits {
    pub edges: Vec<Edge>,
    outgoing: Vec<Vec<usize>>,
    /// For each mode, the templates that it has besides the shared ones.
    local: Vec<Vec<usize>>,
    /// For each mode. Empty until it is reached.
    limits: Vec<Vec<Limit>>,
    /// The modes whose edges are yet to be followed.
    pending: BTreeSet<usize>,
    /// The modes whose limits have changed since they were last taken from here.
    pub changed: BTreeSet<usize>,
    /// In rows that were looked at.
    pub effort: usize,
}

impl Limits {
    pub fn add_mode(&mut self, local: Vec<usize>) {
        self.local.push(local);
        self.outgoing.push(Vec::new());
        self.limits.push(Vec::new());
    }

    fn has(&self, (mode, template): Cell, templates: &Templates) -> bool {
        templates.is_shared(template) || self.local[mode].contains(&template)
    }

    /// Only these modes are reached, with these limits.
    pub fn restart(&mut self, starts: &[usize], first: impl Fn(usize) -> f64, templates: &Templates) {
        self.limits.iter_mut().for_each(Vec::clear);
        (self.pending, self.changed) = Default::default();
        for mode in starts.iter().copied() {
            let most = |template| if self.has((mode, template), templates) { first(template) } else { f64::INFINITY };
            self.reach(mode, &Vec::from_iter((0..templates.count()).map(most)));
        }
    }

    fn reach(&mut self, mode: usize, first: &[f64]) {
        self.limits[mode] = first.iter().map(|most| Limit { most: *most, policy: None, creeps: 0 }).collect();
        self.note(mode);
    }

    fn note(&mut self, mode: usize) {
        self.pending.insert(mode);
        self.changed.insert(mode);
    }

    pub fn is_reached(&self, mode: usize) -> bool {
        !self.limits[mode].is_empty()
    }

    /// The modes that are reached, and that an edge leads to from this one.
    pub fn successors(&self, mode: usize) -> BTreeSet<usize> {
        self.outgoing[mode].iter().map(|edge| self.edges[*edge].to).filter(|it| self.is_reached(*it)).collect()
    }

    /// Of a number in all modes.
    pub fn range(&self, number: usize) -> [f64; 2] {
        let most =
            |at: usize| self.limits.iter().filter_map(|it| it.get(at)).fold(f64::MIN, |all, it| all.max(it.most));
        [-most(2 * number + 1), most(2 * number)]
    }

    /// The most that a sum of the state can be within the ranges of its variables.
    fn within_ranges(&self, mode: usize, factors: impl Iterator<Item = (usize, f64)>) -> f64 {
        let most =
            |(at, factor): (usize, f64)| self.limits[mode][2 * at + usize::from(factor < 0.0)].most * factor.abs();
        factors.filter(|(_, factor)| *factor != 0.0).map(most).sum()
    }

    /// Those of a mode, but for what the ranges imply.
    pub fn telling(&self, mode: usize, templates: &Templates) -> Vec<(usize, f64)> {
        let is_telling = |(template, most): &(usize, f64)| match &templates.factors(*template)[..] {
            [_] => most.is_finite(),
            factors => *most < self.within_ranges(mode, factors.iter().copied()),
        };
        self.limits[mode].iter().map(|it| it.most).enumerate().filter(is_telling).collect()
    }

    /// For a limit that the solver has seen broken, though the edge keeps it.
    pub fn loosen(&mut self, (mode, template): Cell, most: f64) {
        let own = &mut self.limits[mode][template];
        own.most = most;
        own.policy.take_if(|_| most.is_infinite());
        self.note_creep((mode, template));
    }

    fn note_creep(&mut self, (mode, template): Cell) {
        let own = &mut self.limits[mode][template];
        own.creeps += 1;
        if own.creeps >= MOST_CREEPS {
            (own.most, own.policy) = (f64::INFINITY, None);
        }
        self.note(mode);
    }

    pub fn add_edge(&mut self, edge: Edge, templates: &Templates) {
        self.outgoing[edge.from].push(self.edges.len());
        self.edges.push(edge);
        self.follow(self.edges.len() - 1, templates);
    }

    /// Follows the edges of one mode. False if there is nothing to do.
    pub fn advance(&mut self, templates: &Templates) -> bool {
        let Some(mode) = self.pending.pop_first() else { return false };
        let (loops, others): (Vec<_>, Vec<_>) = self.outgoing[mode].iter().partition(|it| self.edges[**it].to == mode);
        loops.into_iter().for_each(|edge| self.follow(edge, templates));
        // Limits that are still rising would be carried twice to the next mode, four times to the one after, and so on.
        if !self.pending.contains(&mode) {
            others.into_iter().for_each(|edge| self.follow(edge, templates));
        }
        true
    }

    /// What the edge makes of those of these templates that it may take beyond a floor. None if it cannot be taken.
    fn images(&mut self, edge: usize, floors: &[(usize, f64)], templates: &Templates) -> Option<Vec<(usize, Limit)>> {
        let (own, known) = (&self.edges[edge], self.telling(self.edges[edge].from, templates));
        let rows = known.iter().map(|(template, most)| Row { factors: templates.factors(*template), most: *most });
        let rows = Vec::from_iter(rows.chain(own.guard.iter().map(Inequality::row)));
        let (mut images, mut effort, state) = (Vec::new(), 4 * templates.count(), templates.numbers.len());
        for (template, floor) in floors.iter().copied() {
            let (mut objective, mut constant) = (vec![0.0; own.variables], 0.0);
            for (number, scale) in templates.factors(template) {
                own.next[*number].0.iter().for_each(|(at, factor)| objective[*at] += scale * factor);
                constant += scale * own.next[*number].1;
            }
            effort += 2 * own.variables;
            let mut change = objective.clone();
            templates.factors(template).iter().for_each(|(at, factor)| change[*at] -= factor);
            if objective[state..].iter().all(|factor| *factor == 0.0) {
                let rough = |sum: &[f64]| self.within_ranges(own.from, sum.iter().copied().enumerate()) + constant;
                if rough(&objective).min(self.limits[own.from][template].most + rough(&change)) <= floor {
                    continue;
                }
            }
            // In a loop only the ticks that raise a number count. That bounds one which nears its end.
            let is_lone_loop = own.from == own.to && templates.factors(template).len() == 1;
            let loss = Vec::from_iter(change.iter().map(|it| -it).enumerate().filter(|(_, it)| *it != 0.0));
            let rising = (is_lone_loop && !loss.is_empty()).then_some(Row { factors: &loss, most: constant });
            let found = match rising {
                Some(rising) => maximise(&objective, &[&rows[..], &[rising]].concat(), &mut effort),
                None => maximise(&objective, &rows, &mut effort),
            };
            self.effort += std::mem::take(&mut effort);
            let found = match found {
                None if rising.is_some() => continue,
                found => found?,
            };
            let reasons = found.reasons.iter().filter_map(|row| Some(known.get(*row)?.0)).collect();
            let most = templates.rounded(template, found.value + constant);
            images
                .extend((most > floor).then_some((template, Limit { most, policy: Some((edge, reasons)), creeps: 0 })));
        }
        self.effort += effort;
        Some(images)
    }

    fn follow(&mut self, edge: usize, templates: &Templates) {
        let mode = self.edges[edge].to;
        let floor = |template: usize| self.limits[mode].get(template).map_or(f64::NEG_INFINITY, |it| it.most);
        let own = (0..templates.count()).filter(|it| self.has((mode, *it), templates));
        let floors = Vec::from_iter(own.map(|it| (it, floor(it))).filter(|it| it.1 < f64::INFINITY));
        let Some(images) = self.images(edge, &floors, templates) else { return };
        if !self.is_reached(mode) {
            self.reach(mode, &vec![f64::INFINITY; templates.count()]);
            return images.into_iter().for_each(|(template, limit)| self.limits[mode][template] = limit);
        }
        let raised = Vec::from_iter(images.iter().map(|(template, _)| (mode, *template)));
        for (template, limit) in images {
            self.limits[mode][template] = Limit { creeps: self.limits[mode][template].creeps, ..limit };
            self.note(mode);
        }
        let cycle = self.cycles_through(&raised);
        raised.into_iter().filter(|cell| cycle.contains(cell)).for_each(|cell| self.note_creep(cell));
        self.descend(&cycle, templates);
    }

    fn reasons(&self, (mode, template): Cell) -> impl Iterator<Item = Cell> {
        let policy = self.limits[mode][template].policy.iter();
        policy.flat_map(|(edge, reasons)| reasons.iter().map(|reason| (self.edges[*edge].from, *reason)))
    }

    /// The cells that these follow from, each after its own reasons where a cycle allows.
    fn ancestors(&self, cells: &[Cell]) -> IndexSet<Cell> {
        let (mut seen, mut order) = (rustc_hash::FxHashSet::default(), IndexSet::new());
        let mut pending = Vec::from_iter(cells.iter().flat_map(|it| self.reasons(*it)).map(|it| (it, false)));
        while let Some((cell, is_done)) = pending.pop() {
            if is_done {
                order.insert(cell);
            } else if seen.insert(cell) {
                pending.push((cell, true));
                pending.extend(self.reasons(cell).map(|it| (it, false)));
            }
        }
        order
    }

    /// The cells that follow from those of `raised` that follow from themselves, in the modes on the way.
    fn cycles_through(&mut self, raised: &[Cell]) -> IndexSet<Cell> {
        let above = self.ancestors(raised);
        let is_cyclic = |cell: &&Cell| above.contains(*cell) && self.ancestors(&[**cell]).contains(*cell);
        let mut cycle = IndexSet::from_iter(raised.iter().filter(is_cyclic).copied());
        let spread = |cycle: &mut IndexSet<Cell>, cells: &[Cell]| {
            let mut count = 0;
            while std::mem::replace(&mut count, cycle.len()) < cycle.len() {
                for cell in cells {
                    self.reasons(*cell).any(|it| cycle.contains(&it)).then(|| cycle.insert(*cell));
                }
            }
        };
        spread(&mut cycle, &Vec::from_iter(above.iter().copied()));
        let modes = IndexSet::<usize>::from_iter(cycle.iter().map(|(mode, _)| *mode));
        let beside = modes.iter().flat_map(|mode| (0..self.limits[*mode].len()).map(|template| (*mode, template)));
        spread(&mut cycle, &Vec::from_iter(beside));
        cycle.sort_by_cached_key(|(mode, _)| modes.get_index_of(mode));
        self.effort += 20 * above.len();
        cycle
    }

    /// Each round gives limits that their own edges keep.
    fn descend(&mut self, cycle: &IndexSet<Cell>, templates: &Templates) {
        let mut groups = indexmap::IndexMap::<usize, Vec<(usize, f64)>>::new();
        for &(mode, template) in cycle {
            let Limit { most, policy: Some((edge, _)), .. } = &mut self.limits[mode][template] else { continue };
            groups.entry(*edge).or_default().push((template, std::mem::replace(most, f64::INFINITY)));
            self.note(mode);
        }
        for _ in 0..MOST_DESCENTS {
            let mut has_fallen = false;
            for (edge, floors) in &groups {
                let (mode, images) = (self.edges[*edge].to, self.images(*edge, floors, templates).unwrap_or_default());
                for (template, floor) in floors {
                    let (own, image) = (&mut self.limits[mode][*template], images.iter().find(|it| it.0 == *template));
                    let most = image.map_or(*floor, |(_, image)| image.most);
                    has_fallen |= std::mem::replace(&mut own.most, most) > most;
                    image.into_iter().for_each(|(_, image)| own.policy.clone_from(&image.policy));
                }
            }
            if !has_fallen {
                break;
            }
        }
    }
}

//! Which states are worth keeping: those that combine two values in a new way, or push a number further.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::transition::{Gate, TransitionSystem, thresholds};
use crate::exec::ONE;
use crate::logic::Sort;

/// Each part of the state is paired with so many on either side.
const PARTNERS: usize = 40;
const MOST_RECORDS: usize = 500;
const TABLE_BITS: u32 = 22;

pub struct Novelty {
    /// For each number, the values at which its class changes.
    edges: Vec<Option<Vec<i64>>>,
    classes: Vec<usize>,
    pairs: fixedbitset::FixedBitSet,
    wholes: FxHashSet<u64>,
    /// The least and greatest value of a number while another part has some class.
    extremes: FxHashMap<(u32, u32, u32), (i64, i64)>,
    /// The greatest value of a number in a mode.
    records: FxHashMap<(usize, u64), i64>,
    /// The parts of the state that make up its mode.
    pub modes: Vec<usize>,
    /// The largest constant. No wait needs to be much longer.
    pub horizon: i64,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum News {
    None,
    /// Only the classes of all parts together are new.
    Combination,
    Pair,
}

fn mix(hash: u64, number: usize) -> u64 {
    (hash.rotate_left(23) ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Novelty {
    pub fn new(system: &TransitionSystem) -> Novelty {
        let circuit = &system.round().circuit;
        let (mut thresholds, unit) =
            (thresholds(circuit), |wire| if *circuit.sort(wire) == Sort::Real { ONE } else { 1 });
        let size = |(wire, gate): (usize, &Gate)| {
            if let Gate::Constant(word) = gate { word.saturating_abs() / unit(wire) } else { 0 }
        };
        let horizon = circuit.gates.iter().enumerate().map(size).fold(16, i64::max).min(1 << 20);
        let edges = |wire: usize| {
            let own = thresholds.remove(&wire).unwrap_or_default().into_iter().chain([0]);
            let mut edges: Vec<_> = own.flat_map(|each| [-1, 0, 1].map(|step| each.saturating_add(step))).collect();
            edges.sort_unstable();
            edges.dedup();
            circuit.sort(wire).is_number().then_some(edges)
        };
        let (edges, classes) = ((0..system.state.len()).map(edges).collect(), vec![usize::MAX; system.state.len()]);
        let (pairs, (wholes, extremes, records)) =
            (fixedbitset::FixedBitSet::with_capacity(1 << TABLE_BITS), Default::default());
        let of_sort = |test: fn(&Sort) -> bool| {
            Vec::from_iter((0..system.state.len()).filter(|part| test(system.state[*part].sort())))
        };
        let mut enums = of_sort(|sort| matches!(sort, Sort::Enum(_)));
        enums.extend((0..system.state.len()).filter(|part| system.steps(*part).is_some()));
        let modes = if enums.is_empty() { of_sort(|sort| *sort == Sort::Bool) } else { enums };
        Novelty { edges, classes, pairs, wholes, extremes, records, modes, horizon }
    }

    fn partners(&self, part: usize) -> std::ops::Range<usize> {
        let reach = if self.classes.len() > 2 * PARTNERS { PARTNERS / 8 } else { 2 * PARTNERS };
        part.saturating_sub(reach)..(part + reach + 1).min(self.classes.len())
    }

    pub fn judge(&mut self, state: &[i64]) -> News {
        let mut changed = Vec::new();
        for (part, (word, edges)) in state.iter().zip(&self.edges).enumerate() {
            let known = self.classes[part];
            let class = match edges {
                None => *word as usize,
                Some(edges)
                    if known <= edges.len()
                        && (known == 0 || edges[known - 1] <= *word)
                        && edges.get(known).is_none_or(|edge| word < edge) =>
                {
                    continue;
                }
                Some(edges) => edges.partition_point(|edge| edge <= word),
            };
            changed.extend((std::mem::replace(&mut self.classes[part], class) != class).then_some(part));
        }
        if changed.is_empty() || !self.wholes.insert(self.classes.iter().fold(1, |hash, class| mix(hash, *class))) {
            return News::None;
        }
        let mut news = News::Combination;
        for (part, partner) in
            changed.iter().flat_map(|part| self.partners(*part).map(|partner| (*part, partner))).collect::<Vec<_>>()
        {
            let (low, high) = (part.min(partner), part.max(partner));
            let hash = [low, self.classes[low], high, self.classes[high]].into_iter().fold(1, mix);
            if !self.pairs.put((hash >> (64 - TABLE_BITS)) as usize) {
                news = News::Pair;
            }
        }
        news
    }

    pub fn mode(&self, state: &[i64]) -> u64 {
        self.modes.iter().fold(1, |hash, part| mix(hash, state[*part] as usize))
    }

    /// Calls `broken` with each number that is clearly greater than ever before in this mode, and the mode.
    pub fn note_records(&mut self, state: &[i64], mut broken: impl FnMut((usize, u64))) {
        let mode = self.mode(state);
        for (part, word) in state.iter().enumerate() {
            let is_between = |edges: &Vec<i64>| {
                edges[0] < *word && *word < edges[edges.len() - 1] && edges.binary_search(word).is_err()
            };
            if !self.edges[part].as_ref().is_some_and(is_between) {
                continue;
            }
            let has_room = self.records.len() < MOST_RECORDS;
            match self.records.get_mut(&(part, mode)) {
                Some(record) if *word > record.saturating_add(record.saturating_abs() / 128) => *record = *word,
                None if has_room => drop(self.records.insert((part, mode), *word)),
                _ => continue,
            }
            broken((part, mode));
        }
    }

    /// The constants above a value that a part of the state is compared with, and their neighbours, in order.
    pub fn thresholds_above(&self, part: usize, word: i64) -> impl Iterator<Item = i64> {
        self.edges[part].iter().flatten().copied().filter(move |edge| *edge > word)
    }

    /// For the state that was judged last. Past its last threshold a number is no news, however far it goes.
    pub fn is_extreme(&mut self, state: &[i64]) -> bool {
        let mut is_extreme = false;
        for (part, word) in state.iter().enumerate() {
            let Some(edges) = &self.edges[part] else { continue };
            if edges.binary_search(word).is_ok() || *word < edges[0] || *word > edges[edges.len() - 1] {
                continue;
            }
            for partner in self.partners(part).filter(|partner| *partner == part || self.edges[*partner].is_none()) {
                let (least, most) = self
                    .extremes
                    .entry((part as u32, partner as u32, self.classes[partner] as u32))
                    .or_insert((*word, *word));
                let margin = most.saturating_sub(*least) / 32;
                if *word < least.saturating_sub(margin) || *word > most.saturating_add(margin) {
                    (*least, *most, is_extreme) = (*word.min(least), *word.max(most), true);
                }
            }
        }
        is_extreme
    }
}

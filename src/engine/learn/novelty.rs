//! Which states are worth keeping: those that combine two values in a new way, or push a number further.

use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::Gate;
use super::inputs::thresholds;
use super::machine::Machine;
use crate::exec::ONE;
use crate::logic::Sort;

/// Each part of the state is paired with so many on either side.
const PARTNERS: usize = 40;
const TABLE_BITS: u32 = 22;

pub struct Novelty {
    /// For each number, the values at which its class changes.
    edges: Vec<Option<Vec<i64>>>,
    classes: Vec<usize>,
    pairs: fixedbitset::FixedBitSet,
    wholes: FxHashSet<u64>,
    /// The least and greatest value of a number while another part has some class.
    extremes: FxHashMap<(u32, u32, u32), (i64, i64)>,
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
    pub fn new(machine: &Machine) -> Novelty {
        let circuit = &machine.round().circuit;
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
        let (edges, classes) = ((0..machine.state.len()).map(edges).collect(), vec![usize::MAX; machine.state.len()]);
        let (pairs, (wholes, extremes)) =
            (fixedbitset::FixedBitSet::with_capacity(1 << TABLE_BITS), Default::default());
        Novelty { edges, classes, pairs, wholes, extremes, horizon }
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

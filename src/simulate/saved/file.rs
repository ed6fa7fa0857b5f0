//! The fields of a counterexample file.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::spots::Spot;
use crate::db::Plan;
use crate::logic::fingerprint;

pub const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub version: u64,
    pub entry: String,
    /// The `digest` of the source in which it was found.
    pub source: Option<String>,
    pub ending: Ending,
    /// How many ticks begin.
    pub tick_count: usize,
    /// About how many steps the longest tick takes, so that a replay can give up on one that no longer ends.
    pub effort: usize,
    /// The inputs and choices that belong to no tick, by name.
    pub start: BTreeMap<String, String>,
    /// For each name, the ticks at which its value changes.
    pub ticks: BTreeMap<String, Vec<(usize, Option<String>)>>,
    /// A reader may skip these ticks, if it has that confirmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leaps: Vec<SavedLeap>,
}

/// A round of `period` ticks that happens again so many `times`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SavedLeap {
    pub first_tick: usize,
    pub period: usize,
    pub times: usize,
}

impl SavedLeap {
    /// The ticks of its repetitions.
    pub fn skipped(self) -> Range<usize> {
        let start = self.first_tick.saturating_add(self.period);
        start..start.saturating_add(self.period.saturating_mul(self.times))
    }
}

/// Visits count from 1, over the whole execution.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Fails {
        check: Spot,
        visit: usize,
    },
    Repeats {
        head: Spot,
        from_visit: usize,
        to_visit: usize,
        /// The one that a loop across ticks never meets.
        requirement: Option<String>,
    },
}

/// An input or a choice.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub name: String,
    pub tick: Option<usize>,
}

impl Saved {
    pub fn value(&self, Key { name, tick }: &Key) -> Option<&str> {
        let Some(tick) = tick else { return self.start.get(name).map(String::as_str) };
        let changes = self.ticks.get(name)?;
        changes[..changes.partition_point(|(from, _)| from <= tick)].last()?.1.as_deref()
    }

    /// Whether each tick that the leap skips has the values of the tick one period before.
    pub fn repeats(&self, leap: SavedLeap) -> bool {
        self.ticks.iter().all(|(name, changes)| {
            let at = |tick: usize| self.value(&Key { name: name.clone(), tick: Some(tick) });
            let suspects = changes.iter().flat_map(|(tick, _)| [*tick, tick.saturating_add(leap.period)]);
            suspects
                .chain([leap.skipped().start])
                .filter(|tick| leap.skipped().contains(tick))
                .all(|tick| at(tick) == at(tick - leap.period))
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.start.contains_key(name) || self.ticks.contains_key(name)
    }

    /// They lack the ticks that its leaps skip.
    pub fn set_values(&mut self, values: BTreeMap<Key, String>) {
        let mut spans = BTreeMap::<&str, BTreeMap<usize, (usize, &String)>>::new();
        for (Key { name, tick }, value) in &values {
            let Some(tick) = *tick else {
                self.start.insert(name.clone(), value.clone());
                continue;
            };
            let own = spans.entry(name).or_default();
            own.insert(tick, (tick + 1, value));
            for leap in self.leaps.iter().filter(|it| (it.first_tick..it.skipped().start).contains(&tick)) {
                match leap.period {
                    1 => own.extend([(tick + 1, (leap.skipped().end, value))]),
                    period => {
                        own.extend((1..=leap.times).map(|time| tick + time * period).map(|it| (it, (it + 1, value))))
                    }
                }
            }
        }
        for (name, own) in spans {
            let changes = self.ticks.entry(name.into()).or_default();
            for (from, (until, value)) in own {
                changes.pop_if(|(end, _)| *end == from);
                if changes.last().is_none_or(|(_, last)| last.as_ref() != Some(value)) {
                    changes.push((from, Some(value.clone())));
                }
                changes.extend((until < self.tick_count).then_some((until, None)));
            }
        }
    }
}

/// Indentation and empty lines do not count.
pub fn digest(plan: &Plan) -> String {
    let lines = plan.sources.text.lines().map(str::trim).filter(|line| !line.is_empty());
    format!("{:032x}", fingerprint(&Vec::from_iter(lines)))
}

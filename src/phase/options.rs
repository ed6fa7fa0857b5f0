//! The options of a system.

use rustc_hash::FxHashMap;

use crate::logic::Rational;
use crate::text::Place;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub c2star_depth: Option<usize>,
    pub c2star_max_depth: usize,
    pub max_phase_steps: usize,
    pub strict: bool,
    pub refine: bool,
    pub base_dt: Option<Rational>,
    /// Where the value of each option that is set stands.
    pub places: FxHashMap<&'static str, Place>,
}

impl Default for Options {
    fn default() -> Options {
        let (c2star_depth, base_dt, places) = Default::default();
        Options { c2star_depth, c2star_max_depth: 64, max_phase_steps: 64, strict: true, refine: true, base_dt, places }
    }
}

impl Options {
    pub fn seconds_per_tick(&self) -> Rational {
        self.base_dt.clone().unwrap_or(Rational::ONE)
    }
}

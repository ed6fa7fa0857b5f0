//! The `option` declarations.

use crate::logic::{Rational, Sort, Value};

/// Each name with the values it takes.
pub const OPTIONS: [(&str, &str); 6] = [
    ("c2star_depth", "a positive integer"),
    ("c2star_max_depth", "a positive integer"),
    ("max_phase_steps", "a positive integer"),
    ("strict", "`true` or `false`"),
    ("refine", "`true` or `false`"),
    ("base_dt", "a positive number"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    C2starDepth(usize),
    C2starMaxDepth(usize),
    MaxPhaseSteps(usize),
    Strict(bool),
    Refine(bool),
    BaseDt(Rational),
}

impl Setting {
    pub(super) fn read(name: &str, literal: &str) -> Option<Setting> {
        let positive = || literal.parse().ok().filter(|number| *number > 0);
        Some(match name {
            "c2star_depth" => Setting::C2starDepth(positive()?),
            "c2star_max_depth" => Setting::C2starMaxDepth(positive()?),
            "max_phase_steps" => Setting::MaxPhaseSteps(positive()?),
            "strict" => Setting::Strict(literal.parse().ok()?),
            "refine" => Setting::Refine(literal.parse().ok()?),
            _ => Setting::BaseDt(Value::parse(literal, &Sort::Real)?.as_rational().filter(|dt| *dt > Rational::ZERO)?),
        })
    }
}

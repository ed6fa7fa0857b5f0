//! A proof, which remembers what it is about and what it rests on.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::method::{Explanation, Method};
use super::obligations::Obligation;
use crate::ir::Check;

type Obligations = Box<dyn Fn() -> Vec<Obligation> + Send + Sync>;

pub struct Proof {
    pub explanation: Explanation,
    /// The fingerprint of the program or component.
    subject: u128,
    checks: Vec<Check>,
    /// The same, since one proof can cover thousands.
    covered: FxHashSet<Check>,
    /// Few proofs are ever written out, so their formulas are made again on demand.
    obligations: Obligations,
}

impl Proof {
    pub(super) fn new(
        subject: u128,
        checks: Vec<Check>,
        explanation: Explanation,
        obligations: Obligations,
    ) -> Arc<Proof> {
        Arc::new(Proof { explanation, subject, covered: checks.iter().cloned().collect(), checks, obligations })
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    pub fn covers(&self, subject: u128, check: &Check) -> bool {
        self.subject == subject && self.covered.contains(check)
    }

    pub fn obligations(&self) -> Vec<Obligation> {
        (self.obligations)()
    }

    /// Proves all that the parts do. None unless there are some, and they are about one program.
    pub fn of_all(parts: Vec<Arc<Proof>>) -> Option<Arc<Proof>> {
        let subject = parts.first().filter(|first| parts.iter().all(|part| part.subject == first.subject))?.subject;
        let methods: indexmap::IndexSet<_> = parts.iter().map(|part| part.explanation.method.clone()).collect();
        let invariants = parts.iter().flat_map(|part| part.explanation.invariants.iter().cloned()).collect();
        let explanation = Explanation { method: Method::Several(methods.into_iter().collect()), invariants };
        let checks = parts.iter().flat_map(|part| part.checks.iter().cloned()).collect();
        Some(Proof::new(
            subject,
            checks,
            explanation,
            Box::new(move || parts.iter().flat_map(|it| it.obligations()).collect()),
        ))
    }
}

impl std::fmt::Debug for Proof {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.explanation.fmt(f)
    }
}

//! A controller as C99, written from the typed trees so that it keeps the names and the shape of the source.

mod comments;
mod expressions;
mod functions;
mod harness;
mod header;
mod model;
mod names;
mod operators;
mod statements;
mod tick;
mod types;
mod writer;

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::db::Plan;
use crate::diagnostic::Diagnostic;
use crate::engine::{Outcome, Portfolio, Subject, locked};
use crate::ir::{Check, CheckKind};
use crate::logic::Routine;
use crate::model::typed::Declaration;
use crate::smt::Budget;
use crate::text::DeclarationId;
use model::{Model, Proofs};
use writer::Writer;

pub struct Options {
    /// The name of the source, and of the files and identifiers that are made from it.
    pub stem: String,
    /// Further nodes that belong to the environment.
    pub environment: Vec<String>,
    pub allows_rounding: bool,
    pub has_harness: bool,
    pub is_verified: bool,
    /// If it is known.
    pub most_phases: Option<usize>,
}

/// Each file's name and text. `plan` has a system, and the checks for an export.
pub fn export(
    (plan, declarations): (&Plan, &FxHashMap<DeclarationId, Arc<Declaration>>),
    options: &Options,
    portfolio: &Portfolio,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Vec<Diagnostic>> {
    let (Some(system), Some(program)) = (plan.system.as_deref(), plan.ticks()) else { return Err(Vec::new()) };
    // A first draft takes every condition for granted, to learn which of them the code needs.
    let (hopes, mut proofs) = (Proofs::default(), Proofs::default());
    let draft = Model::new(plan, system, declarations, options, &hopes);
    Writer::new(&draft).files()?;
    let is_exported =
        |routine: &Routine| !matches!(routine, Routine::Update(node) if draft.group(&node.name).is_environment);
    let all = program.procedures.iter().filter(|graph| is_exported(&graph.name)).flat_map(|graph| graph.checks());
    let needed: indexmap::IndexSet<_> = all.filter(|it| hopes.was_asked(plan.span(&it.site), it.kind)).collect();
    // The system's own invariants are lemmas, but need no answer.
    let lemmas =
        program.procedures[0].checks().filter(|it| matches!(it.kind, CheckKind::Invariant | CheckKind::Requirement));
    let (checks, outcomes) = (
        indexmap::IndexSet::<Check>::from_iter(needed.iter().cloned().chain(lemmas)),
        Mutex::new(FxHashMap::default()),
    );
    let (subject, effort) = (Subject::system(program), if needed.is_empty() { 0..0 } else { Portfolio::ALL_ROUNDS });
    portfolio.decide(&subject, &Vec::from_iter(checks), effort, budget, &|check, outcome| {
        let mut outcomes = locked(&outcomes);
        outcomes.extend(needed.contains(check).then(|| (check.clone(), outcome)));
        if outcomes.len() == needed.len() {
            budget.cancel();
        }
    });
    for check in &needed {
        match locked(&outcomes).get(check) {
            Some(Outcome::Proved(proof)) if proof.covers(subject.fingerprint, check) => {}
            outcome => proofs.deny(plan.span(&check.site), check.kind, outcome),
        }
    }
    Writer::new(&Model::new(plan, system, declarations, options, &proofs)).files()
}

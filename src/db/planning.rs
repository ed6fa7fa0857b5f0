//! Gathers the results of the queries for one file, and gives their places spans.

use std::sync::Arc;

use salsa::Database;

use super::imports::Loaded;
use super::queries::{self, File, SOLE_ENTRY};
use super::{Plan, system};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::Routine;
use crate::model::{Space, SymbolKind};
use crate::text::{Place, Span};

const MOST_ERRORS: usize = 200;

pub(super) fn plan(database: &dyn Database, Loaded { root, sources, pieces, diagnostics }: Loaded) -> Plan {
    let scope = queries::scope(database, root).clone();
    let mut plan = Plan { sources, dialect: root.dialect(database), diagnostics, scope, ..Plan::default() };
    // A failed export or a wrong redirection leaves an empty file, which must not pass as verified.
    if plan.diagnostics.is_empty()
        && plan.sources.own_text().trim_start_matches([' ', '\t', '\r', '\n', '\x0c', '\u{feff}']).is_empty()
    {
        plan.diagnostics.push(Diagnostic::new(Code::SyntaxError, Span::default(), "the file is empty"));
    }
    let (mut found, mut errors): (Vec<_>, _) = (plan.scope.duplicate_errors().take(MOST_ERRORS).collect(), 0);
    for (start, piece) in pieces {
        let checked = queries::checked(database, piece);
        plan.map.insert(piece.id(database), start, checked.spans.clone());
        let counted = |diagnostic: &&Diagnostic<Place>| {
            errors += usize::from(diagnostic.code.makes_invalid());
            errors <= MOST_ERRORS
        };
        found.extend(checked.diagnostics.iter().filter(counted).cloned());
        // Each unknown name costs a search for what was meant.
        if errors > MOST_ERRORS {
            break;
        }
    }
    if errors <= MOST_ERRORS {
        add_code(database, root, &mut plan, &mut found);
    }
    let located: Vec<_> = found.into_iter().map(|diagnostic| plan.locate(diagnostic)).collect();
    plan.diagnostics.extend(located);
    plan.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    plan.diagnostics
        .dedup_by(|one, other| (one.span, one.code) == (other.span, other.code) && one.message == other.message);
    plan
}

fn add_code(database: &dyn Database, root: File, plan: &mut Plan, found: &mut Vec<Diagnostic<Place>>) {
    plan.definitions = queries::definitions(database, root).clone();
    found.extend(plan.definitions.diagnostics.iter().cloned());
    let mut with_body = Vec::new();
    for symbol in plan.scope.all_in(Space::Callables).filter(|symbol| symbol.kind == SymbolKind::Procedure) {
        let lowered = queries::procedure(database, root, symbol.name.clone());
        found.extend(lowered.diagnostics.iter().cloned());
        plan.procedures.extend(lowered.value.clone().map(|lowered| (symbol.name.clone(), lowered)));
        with_body.extend(plan.scope.bodies.contains_key(&symbol.name).then_some(&symbol.name));
    }
    let system = system::system(database, root);
    found.extend(system.diagnostics.iter().cloned());
    if plan.definitions.lacks_a_premise {
        return plan.procedures.clear();
    }
    let has_sole_entry = with_body.iter().any(|name| &***name == SOLE_ENTRY);
    with_body.retain(|name| !has_sole_entry || &***name == SOLE_ENTRY);
    plan.entries =
        with_body.into_iter().filter_map(|name| queries::entry(database, root, name.clone()).clone()).collect();
    plan.has_sole_entry = has_sole_entry && !plan.entries.is_empty();
    let is_whole = |callee: &Routine| matches!(callee, Routine::Procedure(name) if queries::entry(database, root, name.clone()).is_some());
    plan.system = system.value.clone().filter(|system| {
        system.nodes.iter().filter_map(|node| node.update.as_ref()).flat_map(|it| it.procedure.callees()).all(is_whole)
    });
    found.extend(plan.system.iter().flat_map(|system| &system.diagnostics).cloned());
    plan.layout = plan.system.as_ref().map(|_| Arc::clone(&system::layout(database, root).0)).unwrap_or_default();
}

//! Lowers whole procedures and node updates: parameters, contracts and bodies.

use std::sync::Arc;

use super::statements::Lowering;
use super::{Action, Check, CheckKind, Definitions, EXIT, Edge, INITIAL, Location, Lowered, Role, Source};
use crate::logic::{Name, Term, Variable};
use crate::sema::{Model, SymbolId};
use crate::syntax::Parse;
use crate::syntax::tree::{self, ClauseKind, ItemKind};
use crate::text::Span;

pub(super) fn procedure_at(parse: &Parse, item: Option<usize>) -> &tree::Procedure {
    match item.map(|index| &parse.tree.items[index].kind) {
        Some(ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure)) => procedure,
        _ => unreachable!("a checked call names a procedure"),
    }
}

/// A procedure without a body gets a graph that does whatever its contract allows.
pub fn lower_procedure(parse: &Parse, model: &Model, definitions: &Definitions, id: SymbolId) -> Lowered {
    let (symbol, signature) = (&model.symbols[id], &model.signatures[&id]);
    let declaration = procedure_at(parse, symbol.item);
    let bodies: Vec<_> = signature.bodies.iter().map(|item| procedure_at(parse, Some(*item))).collect();
    let shown = bodies.first().copied().unwrap_or(declaration);
    let mut lowering = Lowering::new(parse, model, definitions, symbol.name.clone(), shown.name.span);
    let inputs = lowering.translator.declare_all(&shown.inputs, &symbol.name);
    let outputs = lowering.translator.declare_all(&shown.outputs, &symbol.name);
    for other in bodies.iter().chain([&declaration]) {
        for (binding, variable) in other.inputs.iter().chain(&other.outputs).zip(inputs.iter().chain(&outputs)) {
            lowering.translator.bindings.insert(lowering.translator.symbol(&binding.name), variable.term());
        }
    }
    let mut assumed: Vec<Term> = definitions.global_conditions.values().cloned().collect();
    assumed.push(lowering.record_conditions(&declaration.inputs, &inputs));
    let start = lowering.graph.location();
    let output_condition = lowering.record_conditions(&declaration.outputs, &outputs);
    let mut at = start;
    let end = lowering.graph.location();
    if bodies.is_empty() {
        let mut changed: Vec<_> = signature.modifies.iter().map(|global| lowering.translator.global(*global)).collect();
        changed.extend(outputs.iter().cloned());
        let havoc = lowering.havoc(changed);
        lowering.graph.edge(at, end, havoc, Role::Statement, &lowering.graph.procedure.site());
    } else {
        for clause in &declaration.clauses {
            let ClauseKind::Requires(condition) = clause.kind else { continue };
            let condition = lowering.translator.term(condition);
            at = lowering.graph.clause(at, condition, None, Source { span: clause.span, clause: None });
        }
        lowering.graph.procedure.entry_condition = Term::all(assumed);
    }
    for (number, body) in bodies.iter().filter_map(|implementation| implementation.body.as_ref()).enumerate() {
        let prefix = if number == 0 { symbol.name.to_string() } else { format!("{}/{number}", symbol.name) };
        lowering.body(body, &prefix, &output_condition, at, end);
    }
    at = end;
    // Free postconditions come last, so that they cannot make the checked ones trivial.
    for free in [false, true] {
        for clause in declaration.clauses.iter().filter(|clause| clause.free == free) {
            let ClauseKind::Ensures(condition) = clause.kind else { continue };
            let (condition, kind) =
                (lowering.translator.term(condition), (!free && !bodies.is_empty()).then_some(CheckKind::Ensures));
            at = lowering.graph.clause(at, condition, kind, Source { span: clause.span, clause: None });
        }
    }
    (lowering.graph.procedure.inputs, lowering.graph.procedure.outputs) = (inputs, outputs);
    finish(lowering, start, at)
}

/// `domains` has the node's restricted variables, each with the condition that it must end in.
pub fn lower_update(
    (parse, model, definitions): (&Parse, &Model, &Definitions),
    name: Name,
    node: &tree::Node,
    domains: &[(Variable, Term, Span)],
) -> Lowered {
    let mut lowering = Lowering::new(parse, model, definitions, name.clone(), node.name.span);
    lowering.conditions.extend(domains.iter().map(|(variable, holds, _)| (variable.clone(), holds.clone())));
    let (start, end) = (lowering.graph.location(), lowering.graph.location());
    lowering.body(&node.updates[0], &name, &true.into(), start, end);
    let mut at = end;
    for (_, holds, span) in domains {
        let (next, site) = (lowering.graph.location(), lowering.graph.site(*span));
        lowering.graph.edge(at, next, Action::Assume(holds.clone()), Role::Passed(CheckKind::Domain), &site);
        lowering.graph.procedure.add_failure(end, holds.negated(), &Check { site, kind: CheckKind::Domain });
        at = next;
    }
    finish(lowering, start, at)
}

fn finish(lowering: Lowering, start: Location, end: Location) -> Lowered {
    let Lowering { translator, mut graph, .. } = lowering;
    let copies = translator.saved.iter().map(|(current, copy)| (copy.clone(), current.term())).collect();
    graph.procedure.locals.extend(translator.saved.into_values());
    graph.procedure.edges.insert(0, Edge::hidden(INITIAL, start, Action::Assign(copies)));
    graph.hidden(end, EXIT, Action::skip());
    Lowered { procedure: Arc::new(graph.procedure), sources: graph.sources, diagnostics: translator.diagnostics }
}

//! What a name, a transition or an option means.

use indexmap::IndexSet;

use super::markdown::{code, escape, list, source_block};
use super::source::name_of;
use super::{Source, verdict_hover};
use crate::model::OPTIONS;
use crate::model::typed::BuiltIn;
use crate::model::{Access, SymbolId, SymbolKind};
use crate::syntax::tree::{Choice, Claim, ClaimKind, ExpressionKind, ItemKind, Node, Phase, Title};
use crate::text::{Dialect, Span, excerpt};
use crate::verify::Report;

pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

/// Paragraphs of Markdown about a place.
pub(super) type Section = (Span, Vec<String>);

pub fn hover(source: &Source, report: &Report, offset: u32) -> Option<Hover> {
    let meaning = match source.model.occurrence_at(offset) {
        Some(found) => Some((found.span, symbol(source, report, found.symbol))),
        None => source.item_at(offset).and_then(|item| match &item.kind {
            ItemKind::Phase(phase) if offset < phase.name.span.start => {
                Some((item.span.to(phase.name.span), symbol(source, report, source.model.resolve(&phase.name)?)))
            }
            ItemKind::Phase(phase) => transition(source, phase, offset),
            ItemKind::Option { name, .. } => Some((item.span, vec![option(&name.text)?])),
            _ => built_in(source, offset),
        }),
    };
    let sections: Vec<Section> = meaning.into_iter().chain(verdict_hover::checks(report, offset)).collect();
    let texts: Vec<_> = sections.iter().map(|(_, paragraphs)| paragraphs.join("\n\n")).collect();
    Some(Hover { span: sections.first()?.0, markdown: texts.join("\n\n---\n\n") })
}

pub(super) fn option(name: &str) -> Option<String> {
    let (_, values) = OPTIONS.iter().find(|(known, _)| *known == name)?;
    let meaning = match name {
        "c2star_depth" => "The depth limit for each component; it does not lift `c2star_max_depth`. Default: none.",
        "c2star_max_depth" => "The depth budget for each component. Default: 64.",
        "max_phase_steps" => "The most phases that a tick may enter when the system runs. Default: 64.",
        "strict" => "Whether a component that is not certified is an error, or else a warning. Default: `true`.",
        "refine" => "Whether real executions may decide a component that is not certified. Default: `true`.",
        "base_dt" => "The step of `Clock.time`, and the length of a tick for durations. Default: 1.0.",
        _ => "",
    };
    Some(format!("{meaning} Takes {values}."))
}

fn symbol(source: &Source, report: &Report, id: SymbolId) -> Vec<String> {
    let (symbol, item) = (&source.model.symbols[id], source.item_of(id).map(|item| &item.kind));
    let mut declaration = source.declaration(id);
    if let (SymbolKind::Procedure, Some(ItemKind::Procedure(procedure))) = (symbol.kind, item) {
        let clauses = procedure.clauses.iter();
        declaration.extend(clauses.map(|clause| format!("\n  {}", excerpt(source.parse.source(clause.span)))));
    }
    let equation = source.lustre.as_ref().and_then(|model| model.declared[id].equation);
    declaration.extend(equation.map(|span| format!("\n{}", excerpt(source.parse.source(span)))));
    let mut paragraphs = vec![source_block(source.parse.dialect, &declaration)];
    paragraphs.extend(source.documentation(id).map(|comment| escape(&comment)));
    match (symbol.kind, item) {
        (SymbolKind::Phase, Some(ItemKind::Phase(phase))) => {
            paragraphs.push(schedule(report, phase));
            paragraphs.extend(verdict_hover::phase(report, &phase.name.text));
        }
        (SymbolKind::Node, Some(ItemKind::Node(node))) => {
            paragraphs.extend(sentence("Runs in", phases_running(source, node)));
            let free = "It has no `update`, so each run gives its variables any values of their domains.";
            paragraphs.extend((node.updates.is_empty() && node.instance.is_none()).then(|| free.to_owned()));
        }
        (SymbolKind::NodeVariable, Some(ItemKind::Node(node))) => {
            paragraphs.extend(domain(report, &source.model.qualified_name(id)));
            let writes = node.updates.is_empty() || !users(source, id, Access::Write).is_empty();
            let writer = format!("Written by {} in", code(&node.name.text));
            let written = sentence(&writer, phases_running(source, node)).filter(|_| writes);
            paragraphs.push(written.unwrap_or_else(|| "Never written.".to_owned()));
            paragraphs.extend(sentence("Read by", users(source, id, Access::Read)));
        }
        (SymbolKind::NodeVariable, None) if &*symbol.name == "tick" => {
            paragraphs.push("0 in the first tick; grows by one after each.".to_owned());
        }
        (SymbolKind::NodeVariable, None) => {
            paragraphs.push("Grows by `base_dt` when the `once` phase ends, or else with `Clock.tick`.".to_owned());
        }
        (SymbolKind::Global, _) => {
            paragraphs.extend(sentence("Written by", users(source, id, Access::Write)));
            paragraphs.extend(sentence("Read by", users(source, id, Access::Read)));
        }
        (SymbolKind::Input, _) => paragraphs.push("Input parameter.".to_owned()),
        (SymbolKind::Output, _) => paragraphs.push("Output parameter.".to_owned()),
        _ => {}
    }
    paragraphs
}

fn sentence(start: &str, parts: Vec<String>) -> Option<String> {
    (!parts.is_empty()).then(|| format!("{start} {}.", list(parts)))
}

fn domain(report: &Report, name: &str) -> Option<String> {
    let state = report.plan.system.as_ref()?.variables.iter().find(|state| state.variable.to_string() == name)?;
    let size = state.domain.size().map_or("infinite".to_owned(), |size| format!("size {size}"));
    Some(format!("Domain: {} ({size}).", code(&excerpt(&state.domain.to_string()))))
}

fn phases_running(source: &Source, node: &Node) -> Vec<String> {
    let runs = |kind: &ItemKind| match kind {
        ItemKind::Phase(phase) if phase.nodes.iter().any(|(name, _)| name.text == node.name.text) => {
            Some(code(&phase.name.text))
        }
        _ => None,
    };
    source.parse.tree.items.iter().filter_map(|item| runs(&item.kind)).collect()
}

/// The declarations that read or write a variable. A `modifies` clause does neither.
fn users(source: &Source, id: SymbolId, access: Access) -> Vec<String> {
    let uses = source.model.occurrences.iter().filter(|found| found.symbol == id && found.access == access);
    let user = |span: Span| {
        let item = source.item_at(span.start).filter(|_| !source.is_in_modifies(span))?;
        Some(match (&item.kind, name_of(item)) {
            (ItemKind::Phase(_), Some(name)) => format!("a guard of {}", code(&name.text)),
            (_, Some(name)) => code(&name.text),
            (ItemKind::Define(name, _) | ItemKind::Claim(Claim { title: Some(Title { name, .. }), .. }), _) => {
                code(&name.text)
            }
            (ItemKind::Claim(claim), _) if claim.kind == ClaimKind::Fair => "a `fair` condition".to_owned(),
            (ItemKind::Claim(_), _) => "an invariant".to_owned(),
            _ => "a `where` clause".to_owned(),
        })
    };
    uses.filter_map(|found| user(found.span)).collect::<IndexSet<_>>().into_iter().collect()
}

fn schedule(report: &Report, phase: &Phase) -> String {
    let ordered = report.plan.system.as_ref().and_then(|system| {
        let schedule = &system.phases[system.phase_named(&phase.name.text)?].schedule;
        sentence("Schedule:", schedule.iter().map(|node| code(&system.nodes[*node].name.to_string())).collect())
    });
    let listed = || sentence("Runs", phase.nodes.iter().map(|(name, _)| code(&name.text)).collect());
    ordered.or_else(listed).unwrap_or_else(|| "Runs no node.".to_owned())
}

fn transition(source: &Source, phase: &Phase, offset: u32) -> Option<Section> {
    let position = phase.transitions.iter().rposition(|transition| transition.span.touches(offset))?;
    let start = phase.transitions[..=position].iter().rposition(|transition| !transition.chained).unwrap_or(0);
    let (earlier, own) = (&phase.transitions[start..position], &phase.transitions[position]);
    let text = |guard: Choice| source.parse.source(guard.span).split_whitespace().collect::<Vec<_>>().join(" ");
    let operand = |guard: Choice| match guard.expression.map(|id| &source.parse.tree.expressions[id].kind) {
        Some(ExpressionKind::Binary(..) | ExpressionKind::Conditional(..)) => format!("({})", text(guard)),
        _ => text(guard),
    };
    let mut parts: Vec<_> = earlier.iter().filter_map(|other| Some(format!("!{}", operand(other.guard?)))).collect();
    parts.extend(own.guard.map(|guard| if earlier.is_empty() { text(guard) } else { operand(guard) }));
    let guard = if parts.is_empty() { "true".to_owned() } else { parts.join("\n  && ") };
    let target = own.target.as_ref().map_or("Ends the tick".to_owned(), |name| format!("Goes to {}", code(&name.text)));
    Some((own.span, vec![format!("{target} under the effective guard"), source_block(source.parse.dialect, &guard)]))
}

fn built_in(source: &Source, offset: u32) -> Option<Section> {
    let span = source.lexeme_at(offset).filter(|_| source.parse.dialect == Dialect::Phase)?.span;
    let (_, name, parameters, meaning) =
        BuiltIn::ALL.iter().find(|(_, name, ..)| *name == source.parse.source(span))?;
    Some((
        span,
        vec![source_block(Dialect::Phase, &format!("{name}({})", parameters.join(", "))), (*meaning).to_owned()],
    ))
}

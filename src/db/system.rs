//! The queries that lower each node, phase and claim, and the one that puts them together.

use std::sync::Arc;

use salsa::Database;

use super::queries::{File, Piece, definitions, in_environment, outline, scope, typed};
use crate::diagnostic::{Code, Diagnostic};
use crate::lower::{self, Environment, Layout, LoweredNodes, NodeShape, Outcome};
use crate::model::DeclarationKind as Kind;
use crate::model::typed::Declaration;
use crate::phase::{Claim, Parts, Phase, System};
use crate::text::{Dialect, Place};

fn lowered<T>(
    (database, root, piece): (&dyn Database, File, Piece),
    layout: &Layout,
    lower: fn(&Environment, &Declaration) -> Outcome<T>,
) -> Outcome<T> {
    match typed(database, piece) {
        Some(declaration) => in_environment(database, root, layout, |environment| lower(environment, declaration)),
        None => Outcome { value: None, diagnostics: Vec::new() },
    }
}

#[salsa::tracked]
fn shapes(database: &dyn Database, root: File, piece: Piece) -> Outcome<Vec<NodeShape>> {
    lowered((database, root, piece), &Layout::default(), lower::shapes)
}

/// Of the nodes that have no error.
#[salsa::tracked]
pub fn layout(database: &dyn Database, root: File) -> (Arc<Layout>, Vec<Diagnostic<Place>>) {
    let (outline, mut all, mut diagnostics, mut size) = (outline(database, root), Vec::new(), Vec::new(), 0);
    for (piece, interface) in outline.of_kind(|kind| kind == Kind::Node) {
        let own = shapes(database, root, *piece);
        diagnostics.extend(own.diagnostics.iter().cloned());
        size += own.value.iter().flatten().map(|shape| shape.variables.len().max(1)).sum::<usize>();
        if let Some((_, place)) = interface.name().filter(|_| size > Layout::MOST_VARIABLES) {
            diagnostics.push(Diagnostic::new(Code::LimitExceeded, place, "the system has more than 200,000 variables"));
            return (Arc::default(), diagnostics);
        }
        all.extend(own.value.iter().flatten());
    }
    let phases = outline.of_kind(|kind| matches!(kind, Kind::Phase { .. }));
    (Arc::new(Layout::new(all, phases.filter_map(|(_, each)| Some(each.name()?.0.clone())).collect())), diagnostics)
}

#[salsa::tracked]
fn nodes(database: &dyn Database, root: File, piece: Piece) -> Outcome<LoweredNodes> {
    lowered((database, root, piece), &layout(database, root).0, lower::lower_nodes)
}

#[salsa::tracked]
pub fn phase(database: &dyn Database, root: File, piece: Piece) -> Outcome<Arc<Phase>> {
    lowered((database, root, piece), &layout(database, root).0, lower::lower_phase)
}

#[salsa::tracked]
fn claims(database: &dyn Database, root: File, piece: Piece) -> Outcome<Vec<Claim>> {
    lowered((database, root, piece), &layout(database, root).0, lower::lower_claims)
}

/// The phases in the order of the layout, and the position of the initial one.
#[salsa::tracked]
fn phase_order(database: &dyn Database, root: File) -> Outcome<(Vec<Piece>, usize)> {
    let (outline, mut diagnostics) = (outline(database, root), Vec::new());
    let phases = outline.of_kind(|kind| matches!(kind, Kind::Phase { .. }));
    let mut phases: Vec<_> = phases.filter_map(|(piece, each)| Some((each.name()?, each.kind, *piece))).collect();
    let mut only = |word: &str, is_marked: fn(Kind) -> bool| {
        let mut marked = phases.iter().filter(|(_, kind, _)| is_marked(*kind));
        let ((_, first), _, piece) = marked.next()?;
        for ((_, place), ..) in marked {
            let error = Diagnostic::new(Code::InvalidStructure, *place, format!("only one phase can be `{word}`"));
            diagnostics.push(error.related(*first, format!("this one is `{word}` too")));
        }
        Some(*piece)
    };
    let initial = only("initial", |kind| matches!(kind, Kind::Phase { is_initial: true, .. }));
    only("once", |kind| matches!(kind, Kind::Phase { is_once: true, .. }));
    let is_whole = !scope(database, root).is_incomplete && outline.all.iter().all(|(_, each)| !each.is_damaged);
    let mut parts =
        outline.of_kind(|kind| matches!(kind, Kind::Node | Kind::Phase { .. } | Kind::Claim | Kind::Fairness));
    if let Some((_, part)) = parts.next().filter(|_| initial.is_none() && is_whole) {
        let place = part.name().map_or(Place { declaration: part.id, part: 0 }, |(_, place)| place);
        let error = Diagnostic::new(Code::InvalidStructure, place, "the system has no initial phase");
        diagnostics.push(error.help("write `initial` before the phase in which every tick starts"));
    }
    phases.sort_by_key(|((name, _), ..)| *name);
    let pieces: Vec<_> = phases.into_iter().map(|(.., piece)| piece).collect();
    let initial = pieces.iter().position(|piece| Some(*piece) == initial).filter(|_| diagnostics.is_empty());
    Outcome { value: initial.map(|initial| (pieces, initial)), diagnostics }
}

/// A claim with an error is left out. Any other error in a part leaves no system.
#[salsa::tracked(no_eq)]
pub fn system(database: &dyn Database, root: File) -> Outcome<Arc<System>> {
    if root.dialect(database) == Dialect::Boostan {
        return Outcome { value: None, diagnostics: Vec::new() };
    }
    let (outline, order, (layout, errors)) =
        (outline(database, root), phase_order(database, root), layout(database, root));
    let mut diagnostics = [&errors[..], &order.diagnostics].concat();
    let mut is_whole = errors.is_empty() && scope(database, root).duplicates.is_empty();
    let (mut members, mut all_claims) = (vec![None; layout.nodes.len()], Vec::new());
    for (piece, interface) in outline.of_kind(|kind| matches!(kind, Kind::Node | Kind::Claim | Kind::Fairness)) {
        if interface.kind == Kind::Node {
            let own = nodes(database, root, *piece);
            diagnostics.extend(own.diagnostics.iter().cloned());
            is_whole &= own.value.is_some();
            own.value.iter().flat_map(|own| &own.nodes).for_each(|(at, node)| members[*at] = Some(node.clone()));
            all_claims.extend(own.value.iter().flat_map(|own| &own.claims).cloned());
        } else {
            let own = claims(database, root, *piece);
            diagnostics.extend(own.diagnostics.iter().cloned());
            is_whole &= own.value.is_some() || interface.kind == Kind::Claim;
            all_claims.extend(own.value.iter().flatten().cloned());
        }
    }
    let lower_phase = |piece: &Piece| {
        let own = phase(database, root, *piece);
        diagnostics.extend(own.diagnostics.iter().cloned());
        own.value.clone()
    };
    let phases: Vec<_> = order.value.iter().flat_map(|(pieces, _)| pieces).map(lower_phase).collect();
    let definitions = definitions(database, root);
    let parts = || {
        Some(Parts {
            options: definitions.options.clone(),
            variables: layout.variables.clone(),
            nodes: members.into_iter().collect::<Option<_>>()?,
            phases: phases.into_iter().collect::<Option<_>>()?,
            initial: order.value.as_ref()?.1,
            claims: all_claims,
            axioms: definitions.axioms.clone(),
        })
    };
    Outcome { value: is_whole.then(parts).flatten().map(|parts| Arc::new(System::new(parts))), diagnostics }
}

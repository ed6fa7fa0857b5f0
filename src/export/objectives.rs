//! What tests should show, each as an error location beside the edge that it is about.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::db::Plan;
use crate::ir::{Action, Check, CheckKind, Edge, Owner, Program, Role, Site};
use crate::logic::{Kind, Operator, Routine, Sort, Term};
use crate::text::{Span, excerpt};

/// In parts. A larger expression gets no objectives for its conditions, since each has a copy of it.
const LARGEST_DECISION: u32 = 3_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectiveKind {
    Transition,
    Branch,
    /// A condition has a value, and alone decides the result.
    Condition,
    Cover,
}

impl ObjectiveKind {
    pub const ALL: [ObjectiveKind; 4] = [Self::Transition, Self::Branch, Self::Condition, Self::Cover];

    pub fn name(self) -> &'static str {
        match self {
            ObjectiveKind::Transition => "transition",
            ObjectiveKind::Branch => "branch",
            ObjectiveKind::Condition => "condition",
            ObjectiveKind::Cover => "cover",
        }
    }
}

pub struct Objective {
    pub check: Check,
    /// None for a condition that is only evaluated with a value. C has a branch for that, but the report counts none.
    pub kind: Option<ObjectiveKind>,
    pub span: Span,
    pub text: String,
}

/// Each with what must be true.
type Wanted = IndexMap<(Option<ObjectiveKind>, String), Vec<Term>>;

/// The program with an error location for each objective.
pub(super) fn objectives(plan: &Plan, ticks: &Program) -> (Program, Vec<Objective>) {
    let (mut program, mut all) = (ticks.clone(), IndexMap::new());
    for (graph, original) in program.procedures.iter_mut().zip(&ticks.procedures) {
        for (edge, site) in original.edges.iter().filter_map(|edge| Some((edge, edge.site.as_ref()?))) {
            if let Some(check) = edge.check().filter(|check| check.kind == CheckKind::Cover) {
                let text = plan.claim(&check).and_then(|claim| claim.name.as_deref()).unwrap_or("this").to_owned();
                let (kind, span, text) = (Some(ObjectiveKind::Cover), plan.span(site), format!("`{text}` is reached"));
                all.entry((site.clone(), kind, text.clone())).or_insert(Objective { check, kind, span, text });
            }
            let instance = plan.instance(site).map(|(name, _)| format!(" in `{name}`")).unwrap_or_default();
            for ((kind, text), conditions) in wanted(edge) {
                let own = Site { owner: Owner::Routine(Routine::Auxiliary("objective")), index: all.len() };
                let (check, span) = (Check { site: own, kind: CheckKind::Cover }, plan.span(site));
                let objective = all.entry((site.clone(), kind, text.clone())).or_insert(Objective {
                    check,
                    kind,
                    span,
                    text: text + &instance,
                });
                Arc::make_mut(graph).add_failure(edge.from, Term::some(conditions), &objective.check);
            }
        }
    }
    (program, all.into_values().collect())
}

fn wanted(edge: &Edge) -> Wanted {
    let mut wanted = Wanted::new();
    let (way, is_first) = match edge.role {
        Role::Transition => (Some((ObjectiveKind::Transition, "this transition is taken")), true),
        Role::Branch(true) | Role::Loop(true) => (Some((ObjectiveKind::Branch, "this condition is true")), true),
        Role::Branch(false) | Role::Loop(false) => (Some((ObjectiveKind::Branch, "this condition is false")), false),
        Role::Case(true) => (Some((ObjectiveKind::Branch, "this case is taken")), true),
        Role::Case(false) => (Some((ObjectiveKind::Branch, "this case is passed by")), false),
        _ => (None, edge.role == Role::Statement && matches!(edge.action, Action::Assign(_) | Action::Call { .. })),
    };
    wanted.extend(way.map(|(kind, text)| ((Some(kind), text.to_owned()), vec![edge.action.terms()[0].clone()])));
    for term in edge.action.terms().into_iter().filter(|term| is_first && term.size() <= LARGEST_DECISION) {
        let is_covered = way.is_some() && connective(term).is_none();
        add_conditions(term, [&true.into(), &true.into()], !is_covered && *term.sort() == Sort::Bool, &mut wanted);
    }
    wanted
}

fn connective(term: &Term) -> Option<(&Operator, &[Term])> {
    term.as_operation().filter(|(operator, parts)| {
        parts[parts.len() - 1].sort() == &Sort::Bool && !matches!(operator, Operator::Select | Operator::Store)
    })
}

/// `term` is evaluated under the first condition, and has an effect under the second.
fn add_conditions(term: &Term, [reached, matters]: [&Term; 2], is_condition: bool, wanted: &mut Wanted) {
    match (term.as_operation(), connective(term)) {
        _ if term.as_value().is_some() || matches!(term.kind(), Kind::Quantifier { .. }) => {}
        (Some((Operator::Conditional, [test, yes, no])), _) => {
            add_conditions(test, [reached, reached], true, wanted);
            for (side, taken) in [(yes, test.clone()), (no, test.negated())] {
                add_conditions(side, [&reached.and(&taken), &matters.and(&taken)], is_condition, wanted);
            }
        }
        (_, Some((Operator::Implies, [premise, rest]))) => {
            add_conditions(&premise.negated().or(rest), [reached, matters], true, wanted)
        }
        (_, Some((operator @ (Operator::And | Operator::Or), parts))) => {
            let passes = |part: &Term| if *operator == Operator::And { part.clone() } else { part.negated() };
            for (at, part) in parts.iter().enumerate() {
                let (before, after) =
                    (Term::all(parts[..at].iter().map(passes)), Term::all(parts[at + 1..].iter().map(passes)));
                add_conditions(
                    part,
                    [&reached.and(&before), &Term::all([matters.clone(), before, after])],
                    true,
                    wanted,
                );
            }
        }
        (_, Some((_, parts))) => parts.iter().for_each(|part| add_conditions(part, [reached, matters], true, wanted)),
        _ => {
            for truth in [true, false].into_iter().filter(|_| is_condition && *term.sort() == Sort::Bool) {
                let value = term.equals(&truth.into());
                let text = format!("`{}` is {truth}", excerpt(&term.to_string()));
                wanted
                    .entry((Some(ObjectiveKind::Condition), format!("{text} and decides the result")))
                    .or_default()
                    .push(matters.and(&value));
                if reached != matters {
                    wanted.entry((None, text)).or_default().push(reached.and(&value));
                }
            }
            term.children().iter().for_each(|part| add_conditions(part, [reached, matters], false, wanted));
        }
    }
}

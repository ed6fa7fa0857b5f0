//! A system as the exporter sees it: each declaration of a node with the fields of its struct, and what is proved.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::names::Names;
use super::types::Type;
use crate::db::Plan;
use crate::engine::Outcome;
use crate::ir::CheckKind;
use crate::logic::{Member, Name, Sort, VariableName, Width};
use crate::model::Space;
use crate::model::typed::{
    Binding, Body, Declaration, Item, Node, NodeBody, NodeSource, Procedure, Statement, StatementKind,
};
use crate::phase::{Initial, StateVariable, System};
use crate::text::{DeclarationId, Place, Span};

/// The members of the state that are no nodes.
pub(super) const OWN_MEMBERS: [&str; 4] = ["phases", "phase_count", "prev", "clock"];

/// A condition holds unless it is denied.
#[derive(Default)]
pub(super) struct Proofs {
    /// Each with the values that break it, if some were found.
    denied: FxHashMap<(Span, CheckKind), Option<String>>,
    asked: RefCell<FxHashSet<(Span, CheckKind)>>,
}

impl Proofs {
    pub fn was_asked(&self, span: Span, kind: CheckKind) -> bool {
        self.asked.borrow().contains(&(span, kind))
    }

    pub fn deny(&mut self, span: Span, kind: CheckKind, outcome: Option<&Outcome>) {
        let known = self.denied.entry((span, kind)).or_default();
        if let Some(Outcome::Violated(found)) = outcome {
            *known = Some(
                found
                    .trace
                    .values
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}"))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
    }
}

/// A variable, or a family of them.
pub(super) struct Field {
    pub identifier: String,
    /// The first index and the length, over all members of the node's family.
    pub indices: Option<(i64, usize)>,
    /// None if C has no type for it.
    pub of_type: Option<Type>,
    pub place: Place,
}

/// A node, or a family of them.
pub(super) struct Group<'a> {
    pub identifier: String,
    pub declaration: &'a Declaration,
    pub node: &'a Node,
    /// Its template's declaration, or its own.
    pub home: &'a Declaration,
    pub body: &'a NodeBody,
    /// Positions among the system's nodes.
    pub members: Range<usize>,
    pub first_index: Option<i64>,
    pub fields: IndexMap<Name, Field>,
    pub is_environment: bool,
}

pub(super) struct Model<'a> {
    pub plan: &'a Plan,
    pub system: &'a System,
    pub options: &'a Options,
    pub declarations: &'a FxHashMap<DeclarationId, Arc<Declaration>>,
    pub groups: IndexMap<Name, Group<'a>>,
    proofs: &'a Proofs,
}

pub(super) fn own_name(state: &StateVariable) -> Option<&Member> {
    if let VariableName::State { variable, .. } = state.variable.name() { Some(variable) } else { None }
}

pub(super) fn all_within<'a>(block: &'a [Statement], all: &mut Vec<&'a StatementKind>) {
    for Statement { kind, .. } in block {
        all.push(kind);
        match kind {
            StatementKind::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|it| all_within(it, all))
            }
            StatementKind::While { body, .. } | StatementKind::For(_, body) => all_within(body, all),
            StatementKind::Switch { cases, otherwise, .. } => {
                cases.iter().map(|it| &it.body).chain(otherwise).for_each(|it| all_within(it, all))
            }
            _ => {}
        }
    }
}

impl<'a> Model<'a> {
    pub fn new(
        plan: &'a Plan,
        system: &'a System,
        declarations: &'a FxHashMap<DeclarationId, Arc<Declaration>>,
        options: &'a Options,
        proofs: &'a Proofs,
    ) -> Model<'a> {
        let mut model = Model { plan, system, options, declarations, groups: IndexMap::new(), proofs };
        let (mut names, mut start) = (Names::new(&options.stem).scope(&OWN_MEMBERS), 0);
        for family in system.nodes.chunk_by(|one, other| one.name.name == other.name.name) {
            let group = model.declared(&family[0].name, family[0].place, start..start + family.len(), &mut names);
            start += family.len();
            model.groups.extend(group.map(|group| (family[0].name.name.clone(), group)));
        }
        model.groups.sort_by_cached_key(|_, group| plan.at(group.node.place));
        model
    }

    fn declared(&self, first: &Member, place: Place, members: Range<usize>, names: &mut Names) -> Option<Group<'a>> {
        let declaration = &**self.declarations.get(&place.declaration)?;
        let Item::Node(node) = &declaration.item else { return None };
        let (home, body) = match &node.source {
            NodeSource::Body(body) => (declaration, body),
            NodeSource::Instance(template, _) => {
                let home = &**self.declarations.get(template)?;
                if let Item::Template(_, body) = &home.item { (home, body) } else { return None }
            }
        };
        let is_environment = self.options.environment.iter().any(|name| **name == *first.name)
            || !body.assumptions.is_empty()
            || body.update.as_ref().is_none_or(|update| self.chooses(update, &mut FxHashSet::default()));
        let (mut states, mut inner) = (IndexMap::<_, Vec<_>>::new(), names.scope(&[]));
        for state in
            self.system.nodes[members.clone()].iter().flat_map(|it| &it.variables).map(|at| &self.system.variables[*at])
        {
            states.entry(own_name(state)?.name.clone()).or_default().push(state);
        }
        let field = |(name, states): (Name, Vec<&StateVariable>)| {
            let indices = || states.iter().filter_map(|state| own_name(state)?.index);
            let indices = indices().min().zip(indices().max()).map(|(low, high)| (low, (high - low) as usize + 1));
            let of_type = match states[0].variable.sort() {
                Sort::Int => Some(Type::Integer(self.storage(&states, is_environment))),
                sort => plain_type(sort),
            };
            (name.clone(), Field { identifier: inner.inner(&name), indices, of_type, place: states[0].place })
        };
        let (identifier, fields) = (names.inner(&first.name), states.into_iter().map(field).collect());
        Some(Group {
            identifier,
            declaration,
            node,
            home,
            body,
            members,
            first_index: first.index,
            fields,
            is_environment,
        })
    }

    /// The type of the domain, unless an update can pass it on the way to its result.
    fn storage(&self, states: &[&StateVariable], is_environment: bool) -> Width {
        let of_state = |state: &&StateVariable| {
            let (own, fits) = (Width::of_domain(&state.domain), |width| {
                is_environment || self.holds(state.place, CheckKind::Fits(width))
            });
            let first = if let Initial::Value(value) = &state.initial {
                value.as_value().and_then(|it| it.as_integer())
            } else {
                None
            };
            let is_small = own.map_or(!is_environment && Width::NARROW.holds(&Vec::from_iter(first)), |own| {
                Width::NARROW.holds(&own.ends())
            });
            match (own.filter(|own| fits(*own)), is_small && fits(Width::NARROW)) {
                (Some(own), _) => own.ends(),
                (_, true) => Width::NARROW.ends(),
                _ => Width::WIDE.ends(),
            }
        };
        Width::of(&Vec::from_iter(states.iter().flat_map(of_state))).unwrap_or(Width::WIDE)
    }

    /// With its only body.
    pub fn procedure(&self, name: &str) -> Option<(&'a Declaration, &'a Procedure, &'a Body)> {
        let [only] = self.plan.scope.bodies.get(name)?[..] else { return None };
        let declaration = &**self.declarations.get(&only)?;
        let Item::Procedure(procedure) = &declaration.item else { return None };
        Some((declaration, procedure, procedure.body.as_ref()?))
    }

    pub fn function(&self, name: &str) -> Option<&'a Declaration> {
        Some(self.declarations.get(&self.plan.scope.find(Space::Callables, name)?.place.declaration)?)
    }

    fn chooses(&self, body: &'a Body, seen: &mut FxHashSet<Name>) -> bool {
        let (mut all, is_restricted) = (Vec::new(), |local: &Binding| local.condition.is_some());
        all_within(&body.statements, &mut all);
        body.locals.iter().any(is_restricted)
            || all.into_iter().any(|kind| match kind {
                StatementKind::Havoc(_) | StatementKind::Assume(_) => true,
                StatementKind::If { guard, .. } | StatementKind::While { guard, .. } => guard.is_none(),
                StatementKind::Goto(targets) => targets.len() > 1,
                StatementKind::Call { callee, .. } if seen.insert(callee.clone()) => self
                    .procedure(callee)
                    .is_none_or(|(_, it, body)| it.outputs.iter().any(is_restricted) || self.chooses(body, seen)),
                _ => false,
            })
    }

    pub fn group(&self, name: &str) -> &Group<'a> {
        &self.groups[name]
    }

    pub fn holds(&self, place: Place, kind: CheckKind) -> bool {
        self.proofs.asked.borrow_mut().insert((self.plan.at(place), kind));
        !self.proofs.denied.contains_key(&(self.plan.at(place), kind))
    }

    pub fn counterexample(&self, place: Place, kind: CheckKind) -> Option<&str> {
        self.proofs.denied.get(&(self.plan.at(place), kind))?.as_deref()
    }
}

/// For a sort other than `int`, whose type depends on what is proved.
pub(super) fn plain_type(sort: &Sort) -> Option<Type> {
    match sort {
        Sort::Bool => Some(Type::Bool),
        Sort::Real => Some(Type::Real),
        Sort::Enum(members) => Some(Type::Enum(members.clone())),
        _ => None,
    }
}

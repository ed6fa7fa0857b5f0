//! What a table can have a column for.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::db::Plan;
use crate::ir::{Action, Program, Role};
use crate::logic::{Domain, Kind, Symbol, Term};
use crate::phase::System;
use crate::text::{Dialect, Span, closest};

pub struct Column {
    /// A variable, or a constant without a value.
    pub subject: Term,
    pub name: String,
    pub domain: Domain,
    pub span: Span,
    /// The environment picks its value: its node has no update, or `havoc` names it.
    pub is_input: bool,
    /// None for the clock, for constants and for what the source does not declare.
    pub node: Option<usize>,
}

pub struct Columns<'a> {
    pub plan: &'a Plan,
    pub system: &'a System,
    pub program: &'a Program,
    /// The system's variables in their order, then the constants.
    pub all: Vec<Column>,
    positions: FxHashMap<Term, usize>,
}

impl<'a> Columns<'a> {
    /// None if the file has no system.
    pub fn new(plan: &'a Plan) -> Option<Columns<'a>> {
        let (system, program) = (plan.system.as_deref()?, plan.ticks()?);
        let picks =
            program.edges().filter(|edge| edge.role != Role::Initial && matches!(edge.action, Action::Havoc(..)));
        let picked: IndexSet<_> = picks.flat_map(|edge| edge.action.writes()).collect();
        let variables = system.variables.iter().map(|state| Column {
            subject: state.variable.term(),
            name: state.variable.to_string(),
            domain: state.domain.clone(),
            span: plan.at(if state.node.is_some() { state.place } else { system.phases[system.initial].place }),
            is_input: picked.contains(&state.variable),
            node: state.node.filter(|_| state.variable.name().is_declared()),
        });
        let (mut all, mut constants) = (Vec::from_iter(variables), IndexSet::new());
        for term in program.edges().flat_map(|edge| edge.action.terms()) {
            let is_constant = |part: &Term| matches!(part.kind(), Kind::Apply(Symbol::Constant(_), _));
            term.visit(&mut |part| constants.extend(is_constant(part).then(|| part.clone())));
        }
        let (span, axioms) = (all[0].span, Term::all(program.axioms.iter().cloned()));
        all.extend(constants.into_iter().map(|subject| {
            let (name, domain) = (subject.to_string(), Domain::implied(&subject, &axioms));
            Column { subject, name, domain, span, is_input: false, node: None }
        }));
        let positions = all.iter().map(|column| column.subject.clone()).zip(0..).collect();
        Some(Columns { plan, system, program, all, positions })
    }

    pub fn position(&self, subject: &Term) -> Option<usize> {
        self.positions.get(subject).copied()
    }

    pub fn is_constant(&self, position: usize) -> bool {
        position >= self.system.variables.len()
    }

    /// Letter case matters only where it tells two names apart.
    pub fn find(&self, name: &str) -> Option<usize> {
        // A Lustre model is one node, so a stream needs no owner.
        let whole = self
            .system
            .nodes
            .first()
            .filter(|_| self.plan.dialect == Dialect::Lustre)
            .map(|node| format!("{}.{name}", node.name));
        [Some(name), whole.as_deref()].into_iter().flatten().find_map(|name| {
            let mut alike = (0..self.all.len()).filter(|at| self.all[*at].name.eq_ignore_ascii_case(name));
            alike
                .clone()
                .find(|at| self.all[*at].name == name)
                .or_else(|| alike.next().filter(|_| alike.next().is_none()))
        })
    }

    /// What a name that is not found probably means.
    pub fn nearest(&self, name: &str) -> Option<&str> {
        let names = || self.all.iter().map(|column| &*column.name);
        let own = |whole: &str| whole.rsplit('.').next().unwrap_or_default().to_lowercase();
        closest(name, names().chain(["tick", "phases"])).or_else(|| names().find(|whole| own(whole) == own(name)))
    }

    /// Says that there is no such variable.
    pub fn unknown(&self, name: &str) -> String {
        let advice = self.nearest(name).map(|meant| format!("; did you mean `{meant}`?"));
        format!("the system has no variable `{}`{}", crate::text::excerpt(name), advice.unwrap_or_default())
    }
}

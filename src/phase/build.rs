//! Builds a system from a checked file.

use rustc_hash::FxHashMap;

use super::system::*;
use super::{Component, Options, TICK, initialization, schedule};
use crate::cfg::{Definitions, Site, Translator, lower_update};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{Domain, Integer, Sort, Term, Value, Variable, fingerprint};
use crate::sema::{Access, Model, Namespace, SymbolId};
use crate::syntax::Parse;
use crate::syntax::tree::{self, DomainSyntax, ExpressionId, ItemKind};
use crate::text::Span;

struct Builder<'a> {
    parse: &'a Parse,
    model: &'a Model,
    definitions: &'a Definitions,
    translator: Translator<'a>,
    variables: Vec<StateVariable>,
    /// The position of each variable, node and phase in its list.
    positions: FxHashMap<SymbolId, usize>,
}

/// Without phases there is no system, but there may be errors in the options.
pub fn build(parse: &Parse, model: &Model, definitions: &Definitions) -> Result<System, Vec<Diagnostic>> {
    let translator = Translator::new(parse, model, definitions, TICK.into());
    let mut builder =
        Builder { parse, model, definitions, translator, variables: Vec::new(), positions: FxHashMap::default() };
    let options = Options::read(parse, &mut builder.translator.diagnostics);
    let (mut nodes, mut phases, mut invariants) = (Vec::new(), Vec::new(), Vec::new());
    for item in &parse.tree.items {
        match &item.kind {
            ItemKind::Node(node) => nodes.push(node),
            ItemKind::Phase(phase) => phases.push(phase),
            ItemKind::Invariant(condition) => invariants.push((*condition, item.span)),
            _ => {}
        }
    }
    nodes.sort_by_key(|node| &node.name.text);
    phases.sort_by_key(|phase| &phase.name.text);
    let Some(initial) = phases.iter().position(|phase| phase.initial) else {
        return Err(builder.translator.diagnostics);
    };
    let names =
        nodes.iter().map(|node| &node.name).enumerate().chain(phases.iter().map(|phase| &phase.name).enumerate());
    builder.positions.extend(names.filter_map(|(position, name)| Some((model.resolve(name)?, position))));
    builder.add_clock();
    for (position, node) in nodes.iter().enumerate() {
        node.variables.iter().for_each(|variable| builder.add_variable(variable, position));
    }
    let mut system = System {
        options,
        nodes: nodes.iter().map(|node| builder.node(node)).collect(),
        phases: phases.iter().map(|phase| builder.phase(phase)).collect(),
        initial,
        invariants: builder.invariants(&invariants),
        saved: builder.translator.saved.into_iter().collect(),
        variables: builder.variables,
        components: Vec::new(),
        axioms: definitions.axioms.clone(),
        diagnostics: builder.translator.diagnostics,
    };
    system.saved.sort_by(|(one, _), (other, _)| one.name().cmp(other.name()));
    if system.diagnostics.iter().any(|diagnostic| diagnostic.code.makes_invalid()) {
        return Err(system.diagnostics);
    }
    schedule::order_nodes(&mut system);
    system.diagnostics.extend(schedule::unused_parts(&system));
    system.diagnostics.extend(initialization::unset_reads(&system));
    system.components = Component::all_of(&system);
    Ok(system)
}

impl Builder<'_> {
    fn position(&self, name: &tree::Name) -> usize {
        self.model.resolve(name).map_or(0, |id| self.positions[&id])
    }

    fn named_in(&self, span: Span) -> Vec<(usize, Span)> {
        let uses = self.model.occurrences_in(span).iter().filter(|found| found.access != Access::Declare);
        let variables = uses.filter(|found| self.model.symbols[found.symbol].owner.is_some());
        variables.filter_map(|found| Some((*self.positions.get(&found.symbol)?, found.span))).collect()
    }

    fn add_clock(&mut self) {
        let clock = self.model.find(Namespace::Owners, "Clock");
        for id in ["tick", "time"].iter().filter_map(|name| self.model.find(Namespace::Members(clock?), name)) {
            let variable = self.translator.global(id);
            let (domain, initial) =
                (Domain::Whole(variable.sort().clone()), Initial::Value(Term::number(0, variable.sort())));
            self.positions.insert(id, self.variables.len());
            self.variables.push(StateVariable { variable, domain, initial, node: None, span: Span::default() });
        }
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.translator.diagnostics.push(Diagnostic::new(code, span, message));
    }

    fn constant(&mut self, id: ExpressionId) -> Option<Value> {
        let value = self.translator.term(id).as_value().cloned();
        if value.is_none() {
            self.error(
                Code::InvalidDomain,
                self.parse.tree.expressions[id].span,
                "this must be a constant with a known value",
            );
        }
        value
    }

    fn domain(&mut self, syntax: &DomainSyntax, span: Span) -> Option<Domain> {
        match syntax {
            DomainSyntax::Set(members) => {
                Some(Domain::set(members.iter().map(|id| self.constant(*id)).collect::<Option<_>>()?))
            }
            DomainSyntax::Range(low, high) => {
                let (low, high) = (self.constant(*low)?, self.constant(*high)?);
                if low > high {
                    self.error(Code::InvalidDomain, span, format!("the domain {low}..{high} is empty"));
                }
                (low <= high).then_some(Domain::Range(low, high))
            }
        }
    }

    fn add_variable(&mut self, syntax: &tree::NodeVariable, node: usize) {
        let Some(id) = self.model.resolve(&syntax.name) else { return };
        let variable = self.translator.global(id);
        let declared = syntax.domain.as_ref().and_then(|(domain, span)| self.domain(domain, *span));
        let domain = declared.unwrap_or_else(|| Domain::Whole(variable.sort().clone()));
        let initial = match syntax.initial.map(|choice| (choice.expression, choice.span)) {
            None => Initial::Unset,
            Some((None, _)) => Initial::Any,
            Some((Some(value), span)) => {
                let restricted = !matches!(domain, Domain::Whole(_));
                if let Some(value) =
                    restricted.then(|| self.constant(value)).flatten().filter(|value| !domain.contains(value))
                {
                    self.error(
                        Code::InvalidDomain,
                        span,
                        format!("the initial value {value} is outside the domain {domain}"),
                    );
                }
                Initial::Value(self.translator.term(value))
            }
        };
        self.positions.insert(id, self.variables.len());
        self.variables.push(StateVariable { variable, domain, initial, node: Some(node), span: syntax.span });
    }

    fn node(&mut self, node: &tree::Node) -> Node {
        let period = node.period.and_then(|id| {
            let period = self
                .translator
                .term(id)
                .as_value()
                .and_then(Value::as_integer)
                .filter(|period| *period > Integer::ZERO);
            if period.is_none() {
                self.error(
                    Code::InvalidStructure,
                    self.parse.tree.expressions[id].span,
                    "a period must be a positive constant",
                );
            }
            period
        });
        let variables: Vec<_> = node.variables.iter().map(|variable| self.position(&variable.name)).collect();
        let mut reads: Vec<_> = node.reads.iter().map(|path| (self.position(&path.name), path.span())).collect();
        let mut own_reads = Vec::new();
        let update = node.updates.first().map(|body| {
            let own = Some(self.position(&node.name));
            reads.extend(self.named_in(body.span).into_iter().filter(|(read, _)| self.variables[*read].node != own));
            let read = self.model.occurrences_in(body.span).iter().filter(|found| found.access == Access::Read);
            let read = read.filter(|found| self.model.symbols[found.symbol].owner.is_some());
            own_reads.extend(read.filter_map(|found| Some((*self.positions.get(&found.symbol)?, found.span))));
            own_reads.retain(|(read, _)| self.variables[*read].node == own);
            let restricted = variables.iter().map(|position| &self.variables[*position]);
            let domains: Vec<_> = restricted
                .filter(|state| !matches!(state.domain, Domain::Whole(_)))
                .map(|state| (state.variable.clone(), state.domain.holds(&state.variable.term()), state.span))
                .collect();
            let name = format!("{}.update", node.name.text).into();
            let mut lowered = lower_update((self.parse, self.model, self.definitions), name, node, &domains);
            self.translator.diagnostics.append(&mut lowered.diagnostics);
            lowered
        });
        Node { name: node.name.text.clone(), span: node.name.span, period, variables, reads, own_reads, update }
    }

    fn phase(&mut self, phase: &tree::Phase) -> Phase {
        let mut none_before = Term::from(true);
        let mut transitions = Vec::new();
        for (position, syntax) in phase.transitions.iter().enumerate() {
            let is_star = syntax.guard.is_some_and(|guard| guard.expression.is_none());
            let star = is_star.then(|| Variable::new(format!("phase {}/{position}::*", phase.name.text), Sort::Bool));
            let stated = syntax.guard.and_then(|guard| guard.expression).map(|guard| self.translator.term(guard));
            let own = stated.or(star.as_ref().map(Variable::term)).unwrap_or(true.into());
            let (guard, rest) = match syntax.chained {
                true => (none_before.and(&own), none_before.and(&own.negated())),
                false => (own.clone(), own.negated()),
            };
            none_before = rest;
            transitions.push(Transition {
                span: syntax.span,
                chained: syntax.chained,
                guarded: syntax.guard.is_some(),
                guard,
                star,
                named: syntax.guard.map_or(Vec::new(), |guard| self.named_in(guard.span)),
                target: syntax.target.as_ref().map(|target| self.position(target)),
            });
        }
        let schedule = phase.nodes.iter().map(|node| self.position(node)).collect();
        Phase { name: phase.name.text.clone(), span: phase.name.span, once: phase.once, schedule, transitions }
    }

    /// Invariants have no names, so their content identifies them.
    fn invariants(&mut self, declared: &[(ExpressionId, Span)]) -> Vec<Invariant> {
        let mut repeats: FxHashMap<Term, usize> = FxHashMap::default();
        let mut invariants = Vec::new();
        for (condition, span) in declared {
            let mut translator = Translator::new(self.parse, self.model, self.definitions, TICK.into());
            let condition = translator.term(*condition);
            self.translator.saved.extend(translator.saved);
            self.translator.diagnostics.extend(translator.diagnostics);
            let index = *repeats.entry(condition.clone()).and_modify(|count| *count += 1).or_default();
            let site = Site { owner: format!("invariant {:x}", fingerprint(&condition)).into(), index };
            invariants.push(Invariant { site, span: *span, condition, named: self.named_in(*span) });
        }
        invariants.sort_by(|one, other| one.site.cmp(&other.site));
        invariants
    }
}

//! Lowers statements to edges.

use rustc_hash::FxHashMap;

use super::procedures::procedure_at;
use super::{Action, CheckKind, Definitions, EXIT, GraphBuilder, Location, Role, Source, Translator};
use crate::logic::{Name, Term, Variable};
use crate::sema::{Model, SymbolId};
use crate::syntax::tree::{self, *};
use crate::syntax::{Dialect, Parse};
use crate::text::Span;

/// A statement that `break` can leave.
struct Enclosing {
    labels: Vec<SymbolId>,
    is_loop: bool,
    after: Location,
}

pub(super) struct Lowering<'a> {
    pub translator: Translator<'a>,
    pub graph: GraphBuilder,
    /// What `havoc` must respect: `where` clauses and domains.
    pub conditions: FxHashMap<Variable, Term>,
    tree: &'a Tree,
    labels: FxHashMap<SymbolId, Location>,
    enclosing: Vec<Enclosing>,
    end: Location,
}

impl<'a> Lowering<'a> {
    pub fn new(parse: &'a Parse, model: &'a Model, definitions: &'a Definitions, name: Name, span: Span) -> Self {
        Lowering {
            translator: Translator::new(parse, model, definitions, name.clone()),
            graph: GraphBuilder::new(name, span),
            conditions: FxHashMap::default(),
            tree: &parse.tree,
            labels: FxHashMap::default(),
            enclosing: Vec::new(),
            end: EXIT,
        }
    }

    /// Remembers the `where` clauses of these variables and returns their conjunction.
    pub fn record_conditions(&mut self, bindings: &[Binding], variables: &[Variable]) -> Term {
        Term::all(bindings.iter().zip(variables).filter_map(|(binding, variable)| {
            let condition = self.translator.term(binding.condition?);
            self.conditions.insert(variable.clone(), condition.clone());
            Some(condition)
        }))
    }

    pub fn havoc(&self, variables: Vec<Variable>) -> Action {
        let variables: Vec<_> = variables.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect();
        let global = |variable: &Variable| self.translator.definitions.global_conditions.get(variable.name());
        let conditions = variables.iter().filter_map(|variable| self.conditions.get(variable).or(global(variable)));
        let condition = Term::all(conditions.cloned());
        Action::Havoc(variables, condition)
    }

    pub fn body(&mut self, body: &Body, prefix: &str, assumed: &Term, from: Location, to: Location) {
        let locals = self.translator.declare_all(&body.locals, prefix);
        let assumed = assumed.and(&self.record_conditions(&body.locals, &locals));
        self.graph.procedure.locals.extend(locals);
        self.end = to;
        let start = self.start_of(&body.statements, to);
        self.graph.hidden(from, start, Action::Assume(assumed));
        self.block(&body.statements, start, to);
    }

    fn label(&mut self, name: &tree::Name) -> Location {
        *self.labels.entry(self.translator.symbol(name)).or_insert_with(|| self.graph.location())
    }

    /// Where a block that ends at `after` begins.
    fn start_of(&mut self, block: &[StatementId], after: Location) -> Location {
        match block.first().map(|id| &self.tree.statements[*id].kind) {
            None => after,
            Some(StatementKind::Label(name)) => self.label(name),
            Some(_) => self.graph.location(),
        }
    }

    fn block(&mut self, block: &[StatementId], mut from: Location, after: Location) {
        let mut labels = Vec::new();
        for (position, id) in block.iter().enumerate() {
            let (statement, to) = (&self.tree.statements[*id], self.start_of(&block[position + 1..], after));
            if let StatementKind::Label(name) = &statement.kind {
                labels.push(self.translator.symbol(name));
            }
            let is_loop = matches!(statement.kind, StatementKind::While { .. });
            self.enclosing.push(Enclosing { labels: labels.clone(), is_loop, after: to });
            self.statement(statement, from, to);
            self.enclosing.pop();
            if !matches!(statement.kind, StatementKind::Label(_)) {
                labels.clear();
            }
            from = to;
        }
    }

    /// Translates, and puts a check of each divisor at `from`, which moves past them.
    fn checked<T>(&mut self, from: &mut Location, translate: impl FnOnce(&mut Self) -> T) -> T {
        self.translator.divisions = (self.translator.parse.dialect == Dialect::Phase).then(Vec::new);
        let result = translate(self);
        for (span, safe) in self.translator.divisions.take().unwrap_or_default() {
            *from = self.graph.clause(*from, safe, Some(CheckKind::Division), Source { span, clause: None });
        }
        result
    }

    fn statement(&mut self, statement: &Statement, mut from: Location, to: Location) {
        let site = self.graph.site(match &statement.kind {
            StatementKind::If { guard, .. } => guard.span,
            StatementKind::While { header, .. } => *header,
            _ => statement.span,
        });
        let (action, to) = match &statement.kind {
            StatementKind::Assign { targets, values } => {
                let pairs = targets.iter().zip(values);
                let pairs =
                    self.checked(&mut from, |this| pairs.map(|(to, value)| this.assignment(*to, *value)).collect());
                (Action::Assign(pairs), to)
            }
            StatementKind::Havoc(targets) => {
                let variables = self.variables(targets);
                (self.havoc(variables), to)
            }
            StatementKind::Assume(condition) => {
                (Action::Assume(self.checked(&mut from, |this| this.translator.term(*condition))), to)
            }
            StatementKind::Assert(condition) => {
                let condition = self.checked(&mut from, |this| this.translator.term(*condition));
                return self.graph.check(from, to, condition, CheckKind::Assert, site);
            }
            StatementKind::Call { targets, callee, arguments } => {
                let arguments = self.checked(&mut from, |this| this.translator.terms(arguments));
                from = self.preconditions(callee, &arguments, from, statement.span);
                (Action::Call { callee: callee.text.clone(), arguments, results: self.variables(targets) }, to)
            }
            StatementKind::If { guard, then, otherwise } => {
                for (taken, condition) in self.directions(guard, &mut from) {
                    let block = if taken { then } else { otherwise };
                    let start = self.start_of(block, to);
                    self.graph.edge(from, start, Action::Assume(condition), Role::Branch(taken), &site);
                    self.block(block, start, to);
                }
                return;
            }
            StatementKind::While { guard, clauses, body, .. } => {
                let head = from;
                let measure = self.loop_clauses(clauses, &mut from);
                self.graph.landmark(head, site.clone(), measure);
                let start = self.start_of(body, head);
                for (taken, condition) in self.directions(guard, &mut from) {
                    self.graph.edge(
                        from,
                        if taken { start } else { to },
                        Action::Assume(condition),
                        Role::Loop(taken),
                        &site,
                    );
                }
                return self.block(body, start, head);
            }
            StatementKind::Break(label) => {
                let label = label.as_ref().map(|label| self.translator.symbol(label));
                let leaves = |around: &&Enclosing| label.map_or(around.is_loop, |label| around.labels.contains(&label));
                (Action::skip(), self.enclosing.iter().rev().find(leaves).map_or(to, |around| around.after))
            }
            StatementKind::Return => (Action::skip(), self.end),
            StatementKind::Goto(labels) => {
                for label in labels {
                    let (target, site) =
                        (self.label(label), self.graph.site(Span::new(statement.span.start, label.span.end)));
                    self.graph.edge(from, target, Action::skip(), Role::Statement, &site);
                }
                return;
            }
            StatementKind::Label(_) | StatementKind::Error => {
                self.graph.landmark(from, site, Vec::new());
                return self.graph.hidden(from, to, Action::skip());
            }
        };
        self.graph.edge(from, to, action, Role::Statement, &site);
    }

    fn directions(&mut self, guard: &Choice, from: &mut Location) -> [(bool, Term); 2] {
        match guard.expression.map(|guard| self.checked(from, |this| this.translator.term(guard))) {
            Some(condition) => [(true, condition.clone()), (false, condition.negated())],
            None => [(true, true.into()), (false, true.into())],
        }
    }

    /// Lowers the invariants and returns the measure.
    fn loop_clauses(&mut self, clauses: &[Clause], from: &mut Location) -> Vec<Term> {
        let mut measure = Vec::new();
        for clause in clauses {
            match &clause.kind {
                ClauseKind::Invariant(condition) => {
                    let (condition, kind) =
                        (self.translator.term(*condition), (!clause.free).then_some(CheckKind::LoopInvariant));
                    *from = self.graph.clause(*from, condition, kind, Source { span: clause.span, clause: None });
                }
                ClauseKind::Decreases(parts) => measure.extend(self.translator.terms(parts)),
                _ => {}
            }
        }
        measure
    }

    fn preconditions(&mut self, callee: &tree::Name, arguments: &[Term], mut from: Location, call: Span) -> Location {
        let item = self.translator.model.symbols[self.translator.symbol(callee)].item;
        let declaration = procedure_at(self.translator.parse, item);
        // A recursive call rebinds this procedure's own parameters, so they are put back afterwards.
        let parameters: Vec<_> = declaration.inputs.iter().map(|input| self.translator.symbol(&input.name)).collect();
        let bindings = &mut self.translator.bindings;
        let rebind = |(id, argument): (&SymbolId, &Term)| Some((*id, bindings.insert(*id, argument.clone())?));
        let hidden: Vec<_> = parameters.iter().zip(arguments).filter_map(rebind).collect();
        for clause in declaration.clauses.iter().filter(|clause| !clause.free) {
            if let ClauseKind::Requires(condition) = clause.kind {
                let (condition, source) =
                    (self.translator.term(condition), Source { span: call, clause: Some(clause.span) });
                from = self.graph.clause(from, condition, Some(CheckKind::Requires), source);
            }
        }
        self.translator.bindings.extend(hidden);
        from
    }

    fn variables(&mut self, targets: &[ExpressionId]) -> Vec<Variable> {
        self.translator.terms(targets).iter().filter_map(Term::as_variable).collect()
    }

    fn assignment(&mut self, mut target: ExpressionId, value: ExpressionId) -> (Variable, Term) {
        let mut indices = Vec::new();
        while let ExpressionKind::Select(map, inner) = &self.tree.expressions[target].kind {
            indices.splice(0..0, self.translator.terms(inner));
            target = *map;
        }
        let variable = self.variables(&[target]).remove(0);
        let value = variable.term().store(&indices, self.translator.term(value));
        (variable, value)
    }
}

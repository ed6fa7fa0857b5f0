//! From checked expressions to terms.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::definitions::{Definitions, Meaning};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{BitOperator, Name, Operator, Sort, Term, Value, Variable};
use crate::sema::{Model, SymbolId, SymbolKind, Type};
use crate::syntax::tree::{Binary, Binding, Expression, ExpressionId, ExpressionKind, Unary};
use crate::syntax::{NESTING_LIMIT, Parse};
use crate::text::Span;

const LARGEST_TERM: u32 = 2_000_000;

/// Needs a file without syntax, name or type errors.
pub struct Translator<'a> {
    pub(super) parse: &'a Parse,
    pub(super) model: &'a Model,
    pub(super) definitions: &'a Definitions,
    owner: Name,
    /// What parameters, locals and bound variables stand for.
    pub(super) bindings: FxHashMap<SymbolId, Term>,
    /// Each variable used inside `old`, with the copy that keeps its earlier value.
    pub saved: IndexMap<Variable, Variable>,
    /// When present, collects for each division the condition that its divisor is not zero.
    pub(super) divisions: Option<Vec<(Span, Term)>>,
    pub diagnostics: Vec<Diagnostic>,
    inside_old: bool,
    binders: usize,
}

impl<'a> Translator<'a> {
    pub fn new(parse: &'a Parse, model: &'a Model, definitions: &'a Definitions, owner: Name) -> Translator<'a> {
        Translator {
            parse,
            model,
            definitions,
            owner,
            bindings: FxHashMap::default(),
            saved: IndexMap::new(),
            divisions: None,
            diagnostics: Vec::new(),
            inside_old: false,
            binders: 0,
        }
    }

    pub(super) fn symbol(&self, name: &crate::syntax::tree::Name) -> SymbolId {
        self.model.resolve(name).expect("a checked file resolves every name")
    }

    /// A global or a node's variable.
    pub fn global(&self, id: SymbolId) -> Variable {
        Variable::new(self.model.qualified_name(id), self.definitions.sort(&self.model.symbols[id].value_type))
    }

    /// Makes a variable for a parameter, local or bound name.
    pub(super) fn declare(&mut self, id: SymbolId, prefix: &str) -> Variable {
        let symbol = &self.model.symbols[id];
        let variable = Variable::new(format!("{prefix}::{}", symbol.name), self.definitions.sort(&symbol.value_type));
        self.bindings.insert(id, variable.term());
        variable
    }

    pub(super) fn declare_all(&mut self, bindings: &[Binding], prefix: &str) -> Vec<Variable> {
        bindings.iter().map(|binding| self.declare(self.symbol(&binding.name), prefix)).collect()
    }

    pub fn term(&mut self, id: ExpressionId) -> Term {
        let Expression { kind, span } = &self.parse.tree.expressions[id];
        let sort = self.definitions.sort(self.model.expression_types.get(id).unwrap_or(&Type::Error));
        let term = self.translate(kind, *span, &sort);
        if term.size() <= LARGEST_TERM && term.depth() as usize <= 2 * NESTING_LIMIT {
            return term;
        }
        let message = "this is too large once its functions and constants are expanded";
        self.diagnostics.push(Diagnostic::new(Code::LimitExceeded, *span, message));
        Term::apply("too large".into(), Vec::new(), sort)
    }

    pub(super) fn terms(&mut self, ids: &[ExpressionId]) -> Vec<Term> {
        ids.iter().map(|id| self.term(*id)).collect()
    }

    fn translate(&mut self, kind: &ExpressionKind, span: Span, sort: &Sort) -> Term {
        match kind {
            ExpressionKind::Bool(truth) => (*truth).into(),
            ExpressionKind::Integer | ExpressionKind::Decimal | ExpressionKind::BitVector | ExpressionKind::String => {
                let digits = self.parse.source(span).split("bv").next().unwrap_or_default();
                Value::parse(digits, sort).expect("the lexer accepts only numbers that parse").into()
            }
            ExpressionKind::Path(path) => self.named(self.symbol(&path.name), Vec::new(), sort),
            ExpressionKind::Call(name, arguments) => {
                let arguments = self.terms(arguments);
                self.named(self.symbol(name), arguments, sort)
            }
            ExpressionKind::Bracketed(inner) => self.term(*inner),
            ExpressionKind::Old(inner) => {
                let outside = std::mem::replace(&mut self.inside_old, true);
                let term = self.term(*inner);
                self.inside_old = outside;
                term
            }
            ExpressionKind::Unary(operator, operand) => match (operator, self.term(*operand)) {
                (Unary::Not, operand) => operand.negated(),
                (Unary::Negate, operand) => Term::operation(Operator::Negate, vec![operand]),
                (Unary::ToInt, operand) if *operand.sort() == Sort::Real => {
                    Term::operation(Operator::ToInt, vec![operand])
                }
                (Unary::ToInt, operand) => operand,
                (Unary::ToReal, operand) => operand.to_real(),
            },
            ExpressionKind::Binary(operator, left, right) => self.binary(*operator, *left, *right, span, sort),
            ExpressionKind::Select(map, indices) => {
                let map = self.term(*map);
                self.terms(indices).iter().fold(map, |map, index| map.select(index))
            }
            ExpressionKind::Store(map, indices, value) => {
                self.term(*map).store(&self.terms(indices), self.term(*value))
            }
            ExpressionKind::Extract(value, high, low) => {
                let [high, low] = [high, low].map(|id| self.parse.source(self.parse.tree.expressions[*id].span));
                let extract = BitOperator::extract(high.parse().unwrap_or(1) - 1, low.parse().unwrap_or(0));
                Term::operation(Operator::Bits(extract), vec![self.term(*value)])
            }
            ExpressionKind::Conditional(guard, yes, no) => {
                let guard = self.term(*guard);
                let yes = self.within(*yes, |safe| guard.implies(safe));
                guard.choose(&yes, &self.within(*no, |safe| guard.or(safe)))
            }
            ExpressionKind::Quantifier { universal, bound, body, .. } => {
                self.binders += 1;
                let bound = self.declare_all(bound, &format!("{}/binder{}", self.owner, self.binders));
                let body = self.within(*body, |safe| Term::quantifier(true, bound.clone(), safe.clone()));
                Term::quantifier(*universal, bound, body)
            }
        }
    }

    /// Translates an operand that counts only in some states, and weakens its division checks to match.
    fn within(&mut self, id: ExpressionId, weaken: impl Fn(&Term) -> Term) -> Term {
        let before = self.divisions.as_ref().map_or(0, Vec::len);
        let term = self.term(id);
        self.divisions.iter_mut().flat_map(|all| &mut all[before..]).for_each(|(_, safe)| *safe = weaken(safe));
        term
    }

    fn named(&mut self, id: SymbolId, arguments: Vec<Term>, sort: &Sort) -> Term {
        if let Some(term) = self.bindings.get(&id) {
            return term.clone();
        }
        let symbol = &self.model.symbols[id];
        match (symbol.kind, self.definitions.meanings.get(&id)) {
            (SymbolKind::Global | SymbolKind::NodeVariable, _) if self.inside_old => {
                let current = self.global(id);
                let copy = Variable::new(format!("{}::old({})", self.owner, current.name()), sort.clone());
                self.saved.entry(current).or_insert(copy).term()
            }
            (SymbolKind::Global | SymbolKind::NodeVariable, _) => self.global(id).term(),
            (_, Some(Meaning { parameters, body })) => body.substitute(|variable| {
                parameters
                    .iter()
                    .position(|parameter| parameter == variable)
                    .map(|position| arguments[position].clone())
            }),
            _ => Term::apply(symbol.name.clone(), arguments, sort.clone()),
        }
    }

    fn binary(&mut self, operator: Binary, left: ExpressionId, right: ExpressionId, span: Span, sort: &Sort) -> Term {
        if operator == Binary::Explies {
            return self.binary(Binary::Implies, right, left, span, sort);
        }
        let left = self.term(left);
        let right = match operator {
            Binary::And | Binary::Implies => self.within(right, |safe| left.implies(safe)),
            Binary::Or => self.within(right, |safe| left.or(safe)),
            _ => self.term(right),
        };
        if let (Binary::Slash | Binary::Div | Binary::Mod, Some(divisions)) = (operator, &mut self.divisions) {
            divisions.push((span, right.equals(&Term::number(0, right.sort())).negated()));
        }
        match operator {
            Binary::Iff | Binary::Equal => left.equals(&right),
            Binary::NotEqual => left.equals(&right).negated(),
            Binary::Implies | Binary::Explies => left.implies(&right),
            Binary::And => left.and(&right),
            Binary::Or => left.or(&right),
            Binary::Less => left.less(&right),
            Binary::LessEqual => left.at_most(&right),
            Binary::Greater => right.less(&left),
            Binary::GreaterEqual => right.at_most(&left),
            Binary::Concat => left.binary(Operator::Bits(BitOperator::concat()), &right),
            Binary::Add => left.plus(&right),
            Binary::Subtract => left.minus(&right),
            Binary::Multiply => left.times(&right),
            Binary::Slash if *sort == Sort::Real => left.to_real().binary(Operator::Quotient, &right.to_real()),
            Binary::Slash | Binary::Div => left.binary(Operator::Divide, &right),
            Binary::Mod => left.binary(Operator::Modulo, &right),
        }
    }
}

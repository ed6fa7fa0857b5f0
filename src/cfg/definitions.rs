//! What constants, functions and enums mean, and the axioms about the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::Translator;
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{BitOperator, EnumSort, Name, Operator, Sort, Term, Value, Variable};
use crate::sema::{Access, Model, SymbolId, SymbolKind, Type};
use crate::syntax::tree::{Attribute, ExpressionId, Function, ItemKind};
use crate::syntax::{self, Parse};
use crate::text::Span;

/// Uses of a defined name are replaced by its body.
#[derive(Debug, PartialEq)]
pub(super) struct Meaning {
    pub parameters: Vec<Variable>,
    pub body: Term,
}

#[derive(Debug, Default, PartialEq)]
pub struct Definitions {
    pub(super) meanings: FxHashMap<SymbolId, Meaning>,
    enums: FxHashMap<Name, Arc<EnumSort>>,
    /// The `where` clause of each global that has one, by name.
    pub(super) global_conditions: BTreeMap<Name, Term>,
    /// In an order that does not depend on the file's.
    pub axioms: Arc<[Term]>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Definitions {
    pub fn new(parse: &Parse, model: &Model) -> Definitions {
        let mut definitions = Definitions::default();
        definitions.define_enums(parse, model);
        let mut axioms = definitions.define_bodies(parse, model);
        let mut unique: BTreeMap<Sort, Vec<Term>> = BTreeMap::new();
        let (mut conditions, mut diagnostics) = (BTreeMap::new(), Vec::new());
        let mut translate = |id: ExpressionId| {
            let mut translator = Translator::new(parse, model, &definitions, "axiom".into());
            let term = translator.term(id);
            diagnostics.append(&mut translator.diagnostics);
            term
        };
        for item in &parse.tree.items {
            match &item.kind {
                ItemKind::Axiom(condition) => axioms.extend(translate(*condition).conjuncts()),
                ItemKind::Globals(bindings) => conditions.extend(
                    bindings.iter().filter_map(|global| Some((global.name.text.clone(), translate(global.condition?)))),
                ),
                ItemKind::Constants { unique: true, names, value, .. } => {
                    for symbol in names.iter().filter_map(|name| model.resolve(name)).map(|id| &model.symbols[id]) {
                        let sort = definitions.sort(&symbol.value_type);
                        let free = Term::apply(symbol.name.clone(), Vec::new(), sort.clone());
                        unique.entry(sort).or_default().push(value.map_or(free, &mut translate));
                    }
                }
                _ => {}
            }
        }
        axioms.extend(unique.into_values().flat_map(all_distinct));
        axioms.retain(|axiom| !axiom.is_true());
        axioms.sort();
        definitions.diagnostics.extend(diagnostics);
        Definitions { axioms: axioms.into(), global_conditions: conditions, ..definitions }
    }

    pub fn sort(&self, of: &Type) -> Sort {
        match of {
            Type::Bool | Type::Error => Sort::Bool,
            Type::Int => Sort::Int,
            Type::Real => Sort::Real,
            Type::BitVector(width) => Sort::BitVector(*width),
            Type::Opaque(name) => Sort::Opaque(name.clone()),
            Type::Enum(name) => Sort::Enum(self.enums[name].clone()),
            Type::Map(indices, cell) => {
                let wrap = |cell, (inner, index)| Sort::map(self.sort(index), cell, inner > 0);
                indices.iter().rev().enumerate().fold(self.sort(cell), wrap)
            }
        }
    }

    fn define_enums(&mut self, parse: &Parse, model: &Model) {
        for item in &parse.tree.items {
            let ItemKind::Enum { name, members } = &item.kind else { continue };
            let sort = EnumSort::new(name.text.clone(), members.iter().map(|member| member.text.clone()).collect());
            for (position, id) in members.iter().filter_map(|member| model.resolve(member)).enumerate() {
                self.meanings
                    .insert(id, Meaning { parameters: Vec::new(), body: Value::Enum(sort.clone(), position).into() });
            }
            self.enums.insert(name.text.clone(), sort);
        }
    }

    /// Defines constants and functions after those they use. Recursive functions become axioms, as in Boogie.
    fn define_bodies(&mut self, parse: &Parse, model: &Model) -> Vec<Term> {
        let mut uses = DiGraphMap::<SymbolId, ()>::new();
        let definable = |id: SymbolId| matches!(model.symbols[id].kind, SymbolKind::Constant | SymbolKind::Function);
        for (id, symbol) in model.symbols.iter().filter(|(id, _)| definable(*id)) {
            uses.add_node(id);
            let span = match symbol.item.map(|index| &parse.tree.items[index].kind) {
                Some(
                    ItemKind::Constants { value: Some(body), .. }
                    | ItemKind::Function(Function { body: Some(body), .. }),
                ) => parse.tree.expressions[*body].span,
                _ => continue,
            };
            for used in
                model.occurrences_in(span).iter().filter(|used| used.access == Access::Read && definable(used.symbol))
            {
                uses.add_edge(id, used.symbol, ());
            }
        }
        let mut axioms = Vec::new();
        for group in kosaraju_scc(&uses) {
            let recursive = group.len() > 1 || uses.contains_edge(group[0], group[0]);
            for id in group {
                let symbol = &model.symbols[id];
                let Some(meaning) = self.meaning(parse, model, id) else { continue };
                if !recursive {
                    self.meanings.insert(id, meaning);
                } else if symbol.kind == SymbolKind::Constant {
                    let message = format!("the constant `{}` is defined by itself", symbol.name);
                    self.diagnostics.push(Diagnostic::new(Code::IllegalUse, symbol.span, message));
                } else {
                    let arguments = meaning.parameters.iter().map(Variable::term).collect();
                    let application = Term::apply(symbol.name.clone(), arguments, meaning.body.sort().clone());
                    axioms.push(Term::quantifier(true, meaning.parameters, application.equals(&meaning.body)));
                }
            }
        }
        axioms
    }

    fn meaning(&mut self, parse: &Parse, model: &Model, id: SymbolId) -> Option<Meaning> {
        let symbol = &model.symbols[id];
        let mut translator = Translator::new(parse, model, self, symbol.name.clone());
        let mut parameters = Vec::new();
        let body = match &parse.tree.items[symbol.item?].kind {
            ItemKind::Constants { value, .. } => Ok(translator.term((*value)?)),
            ItemKind::Function(function) => {
                for (position, (name, _)) in function.parameters.iter().enumerate() {
                    let sort = self.sort(&model.signatures[&id].inputs[position]);
                    parameters.push(match name {
                        Some(name) => translator.declare(translator.symbol(name), &symbol.name),
                        None => Variable::new(format!("{}/{position}::unnamed{position}", symbol.name), sort),
                    });
                }
                match built_in(parse, &function.attributes, &parameters) {
                    Some((_, Some(body))) if *body.sort() == self.sort(&symbol.value_type) => Ok(body),
                    Some((span, _)) => Err(span),
                    None => Ok(translator.term(function.body?)),
                }
            }
            _ => return None,
        };
        let mut diagnostics = translator.diagnostics;
        let feature = "built-in functions with this name and signature";
        diagnostics.extend(body.as_ref().err().map(|span| syntax::unsupported(*span, feature)));
        self.diagnostics.extend(diagnostics);
        Some(Meaning { parameters, body: body.ok()? })
    }
}

fn all_distinct(mut constants: Vec<Term>) -> Vec<Term> {
    // Pairs are easier on the engines, but their number grows with the square.
    const MOST_PAIRED: usize = 40;
    constants.sort();
    let numbered = constants.iter().enumerate();
    if constants.len() <= MOST_PAIRED {
        return numbered
            .flat_map(|(at, one)| constants[..at].iter().map(|other| one.equals(other).negated()))
            .collect();
    }
    let number =
        |constant: &Term| Term::apply(format!("unique {}", constant.sort()).into(), vec![constant.clone()], Sort::Int);
    numbered.map(|(at, constant)| number(constant).equals(&Term::integer(at))).collect()
}

/// The span of a `{:builtin}` name and, if it is known and the parameters fit, what it computes.
fn built_in(parse: &Parse, attributes: &[Attribute], parameters: &[Variable]) -> Option<(Span, Option<Term>)> {
    let arguments_of = |names: &[&str]| {
        let attribute = attributes.iter().find(|attribute| names.contains(&&*attribute.name.text))?;
        Some(attribute.arguments.iter().map(|id| parse.tree.expressions[*id].span).collect::<Vec<_>>())
    };
    let span = *arguments_of(&["builtin", "bvbuiltin"])?.first()?;
    let mut words = parse.source(span).split(['"', '(', ')', ' ']).filter(|word| !["", "_"].contains(word));
    let name = words.next().unwrap_or_default();
    let listed = arguments_of(&["indices"]).unwrap_or_default();
    let indices: Vec<u32> = words.chain(listed.iter().map(|span| parse.source(*span))).flat_map(str::parse).collect();
    Some((span, apply_built_in(name, &indices, parameters.iter().map(Variable::term).collect())))
}

fn apply_built_in(name: &str, indices: &[u32], mut operands: Vec<Term>) -> Option<Term> {
    let operator = match (name, &operands[..]) {
        ("abs", [number]) if number.sort().is_number() => {
            let zero = Term::number(0, number.sort());
            return Some(number.less(&zero).choose(&zero.minus(number), number));
        }
        ("rem", [_, divisor]) => {
            let (remainder, zero) = (Term::try_operation(Operator::Modulo, operands.clone())?, Term::integer(0));
            return Some(divisor.less(&zero).choose(&zero.minus(&remainder), &remainder));
        }
        ("div", _) => Operator::Divide,
        ("mod", _) => Operator::Modulo,
        ("/", _) => Operator::Quotient,
        ("+", _) => Operator::Add,
        ("-", [_]) => Operator::Negate,
        ("-", _) => Operator::Subtract,
        ("*", _) => Operator::Multiply,
        ("=", _) => Operator::Equal,
        ("<" | ">", _) => Operator::Less,
        ("<=" | ">=", _) => Operator::LessEqual,
        ("not", _) => Operator::Not,
        ("and", _) => Operator::And,
        ("or", _) => Operator::Or,
        ("ite", _) => Operator::Conditional,
        ("to_real", _) => Operator::ToReal,
        ("to_int", _) => Operator::ToInt,
        _ => Operator::Bits(BitOperator::named(name, indices)?),
    };
    if name.starts_with('>') {
        operands.reverse();
    }
    Term::try_operation(operator, operands)
}

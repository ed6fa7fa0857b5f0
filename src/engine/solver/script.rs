//! Writes terms as SMT-LIB, declaring each symbol before its first use.
//!
//! A first character keeps the user's names apart from each other and from SMT-LIB's: `$` for variables, `%` for
//! functions and constants, `&` for sorts and enum members.

use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::logic::{Integer, Kind, Operator, Sort, Term, Value, Variable};

/// Smaller terms are repeated rather than named with `let`.
const SHARED_FROM: u32 = 12;

#[derive(Default)]
pub struct Script {
    pub text: String,
    /// For reading answers back: a term that starts with each symbol.
    pub(super) symbols: IndexMap<String, Term, FxBuildHasher>,
    pub(super) sorts: IndexMap<String, Sort, FxBuildHasher>,
}

pub fn sort_text(sort: &Sort) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Int => "Int".into(),
        Sort::Real => "Real".into(),
        Sort::BitVector(width) => format!("(_ BitVec {width})"),
        Sort::Map(map) => format!("(Array {} {})", sort_text(&map.index), sort_text(&map.cell)),
        Sort::Opaque(_) | Sort::Enum(_) => format!("|&{sort}|"),
    }
}

/// A script for any solver, which should answer `unsat`.
pub fn stand_alone(formulas: &[Term]) -> String {
    let mut script = Script { text: "(set-logic ALL)\n".into(), ..Script::default() };
    formulas.iter().for_each(|formula| script.assert(formula));
    script.text + "(check-sat)\n"
}

impl Script {
    pub fn assert(&mut self, formula: &Term) {
        let formula = self.term(formula);
        let _ = writeln!(self.text, "(assert {formula})");
    }

    pub(super) fn symbol_of(term: &Term) -> Option<String> {
        match term.kind() {
            Kind::Variable(name) => Some(format!("${name}")),
            Kind::Apply(name, _) => Some(format!("%{name}")),
            _ => None,
        }
    }

    pub fn declare_sort(&mut self, sort: &Sort) {
        match sort {
            Sort::Map(map) => [&map.index, &map.cell].into_iter().for_each(|part| self.declare_sort(part)),
            Sort::Opaque(_) | Sort::Enum(_) if self.sorts.insert(format!("&{sort}"), sort.clone()).is_some() => {}
            Sort::Opaque(_) => self.text += &format!("(declare-sort {} 0)\n", sort_text(sort)),
            Sort::Enum(listed) => {
                let members = (0..listed.members.len()).map(|position| Value::Enum(listed.clone(), position));
                let constructors: String = members.clone().map(|member| format!("(|&{member}|)")).collect();
                self.symbols.extend(members.map(|member| (format!("&{member}"), member.into())));
                let _ = writeln!(self.text, "(declare-datatypes (({} 0)) (({constructors})))", sort_text(sort));
            }
            _ => {}
        }
    }

    /// Declares what the term needs and returns its text.
    pub fn term(&mut self, term: &Term) -> String {
        let mut bound = FxHashSet::default();
        term.visit(&mut |part| {
            if part.children().is_empty() || !matches!(part.sort(), Sort::Bool | Sort::Int) {
                self.declare_sort(part.sort());
            }
            if let Kind::Quantifier { bound: variables, .. } = part.kind() {
                variables.iter().for_each(|variable| self.declare_sort(variable.sort()));
                bound.extend(variables.iter().map(Variable::term));
            }
            let Some(symbol) = Script::symbol_of(part).filter(|_| !bound.contains(part)) else { return };
            if !self.symbols.contains_key(&symbol) {
                part.children().iter().for_each(|argument| self.declare_sort(argument.sort()));
                let arguments: Vec<_> = part.children().iter().map(|argument| sort_text(argument.sort())).collect();
                let _ = writeln!(
                    self.text,
                    "(declare-fun |{symbol}| ({}) {})",
                    arguments.join(" "),
                    sort_text(part.sort())
                );
                self.symbols.insert(symbol, part.clone());
            }
        });
        let mut text = String::new();
        write_shared(&mut text, term);
        text
    }
}

/// Writes a term with a `let` for each large part that it repeats. Quantifier bodies share on their own.
pub(super) fn write_shared(out: &mut String, term: &Term) {
    fn count<'a>(term: &'a Term, uses: &mut FxHashMap<&'a Term, usize>, innermost_first: &mut Vec<&'a Term>) {
        if term.size() >= SHARED_FROM && *uses.entry(term).and_modify(|uses| *uses += 1).or_insert(1) == 1 {
            if !matches!(term.kind(), Kind::Quantifier { .. }) {
                term.children().iter().for_each(|child| count(child, uses, innermost_first));
            }
            innermost_first.push(term);
        }
    }
    let (mut uses, mut parts, mut names) = (FxHashMap::default(), Vec::new(), FxHashMap::default());
    count(term, &mut uses, &mut parts);
    for part in parts.into_iter().filter(|part| uses[part] > 1) {
        let _ = write!(out, "(let ((s{} ", names.len());
        write_term(out, part, &names);
        out.push_str(")) ");
        names.insert(part, names.len());
    }
    write_term(out, term, &names);
    out.push_str(&")".repeat(names.len()));
}

fn write_term(out: &mut String, term: &Term, names: &FxHashMap<&Term, usize>) {
    let head = match term.kind() {
        _ if names.contains_key(term) => return out.push_str(&format!("s{}", names[term])),
        Kind::Value(value) => return out.push_str(&value_text(value)),
        Kind::Quantifier { universal, bound, body } => {
            let binder = |variable: &Variable| format!("(|${}| {})", variable.name(), sort_text(variable.sort()));
            let _ = write!(
                out,
                "({} ({}) ",
                if *universal { "forall" } else { "exists" },
                bound.iter().map(binder).collect::<String>()
            );
            write_shared(out, body);
            return out.push(')');
        }
        Kind::Operation(operator, _) => operator_text(operator),
        Kind::Variable(_) | Kind::Apply(..) => format!("|{}|", Script::symbol_of(term).unwrap_or_default()),
    };
    if term.children().is_empty() {
        return out.push_str(&head);
    }
    out.push('(');
    out.push_str(&head);
    for child in term.children() {
        out.push(' ');
        write_term(out, child, names);
    }
    out.push(')');
}

fn value_text(value: &Value) -> String {
    let signed = |number: &Integer, suffix: &str| match *number < Integer::ZERO {
        true => format!("(- {}{suffix})", -number),
        false => format!("{number}{suffix}"),
    };
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => signed(number, ""),
        Value::Real(number) if number.denominator().is_one() => signed(number.numerator(), ".0"),
        Value::Real(number) => format!("(/ {} {}.0)", signed(number.numerator(), ".0"), number.denominator()),
        Value::BitVector(number, width) => format!("(_ bv{number} {width})"),
        Value::Enum(..) | Value::Opaque(..) => format!("|&{value}|"),
    }
}

pub(super) const OPERATORS: [(&str, Operator); 18] = [
    ("not", Operator::Not),
    ("and", Operator::And),
    ("or", Operator::Or),
    ("=>", Operator::Implies),
    ("=", Operator::Equal),
    ("ite", Operator::Conditional),
    ("<", Operator::Less),
    ("<=", Operator::LessEqual),
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("*", Operator::Multiply),
    ("div", Operator::Divide),
    ("mod", Operator::Modulo),
    ("/", Operator::Quotient),
    ("to_real", Operator::ToReal),
    ("to_int", Operator::ToInt),
    ("select", Operator::Select),
    ("store", Operator::Store),
];

fn operator_text(operator: &Operator) -> String {
    match operator {
        Operator::ConstantMap(sort) => format!("(as const {})", sort_text(sort)),
        Operator::Bits(bits) => bits.to_string(),
        _ => OPERATORS.iter().find(|(_, known)| known == operator).map_or("-", |(name, _)| name).into(),
    }
}

//! The SMT-LIB operators that `{:builtin}` can name.

use crate::logic::{BitOperator, Operator, Term};

/// None if the name is unknown or the operands do not fit.
pub(super) fn apply(name: &str, indices: &[u32], mut operands: Vec<Term>) -> Option<Term> {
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

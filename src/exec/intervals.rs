//! The values that linear conditions leave for one unknown.

use crate::logic::{Domain, Linear, Operator, Rational, Sort, Term, Value};

/// `condition` has values for all that is known. A choice in it is taken both ways, which is exact for `abs`.
pub(super) fn interval(unknown: &Term, condition: &Term) -> Domain {
    let bounds = condition.conjuncts().into_iter().flat_map(|part| match part.as_operation() {
        Some((operator @ (Operator::Less | Operator::LessEqual), [left, right])) => {
            let sides =
                branches(left).into_iter().flat_map(|left| branches(right).into_iter().map(move |right| (left, right)));
            sides.filter_map(|(left, right)| bound(unknown, operator, &Linear::difference(left, right))).collect()
        }
        _ => vec![part],
    });
    Domain::implied(unknown, &Term::all(bounds))
}

fn branches(side: &Term) -> Vec<&Term> {
    match side.as_operation() {
        Some((Operator::Conditional, [_, yes, no])) => vec![yes, no],
        _ => vec![side],
    }
}

/// `sum` compared with zero, solved for the unknown.
fn bound(unknown: &Term, operator: &Operator, sum: &Linear) -> Option<Term> {
    let factor = sum.factors.get(unknown).filter(|_| sum.factors.len() == 1)?;
    let (limit, is_upper) = (-&sum.constant / factor, *factor > Rational::ZERO);
    let limit = Term::from(match unknown.sort() {
        Sort::Real => Value::Real(limit),
        _ => Value::Int(if is_upper == (*operator == Operator::Less) { limit.ceil() } else { limit.floor() }),
    });
    Some(if is_upper { unknown.binary(operator.clone(), &limit) } else { limit.binary(operator.clone(), unknown) })
}

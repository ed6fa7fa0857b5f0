//! A counter such as `Clock.tick` that is only ever read modulo constants needs only finitely many values.

use dashu_base::Gcd;
use indexmap::{IndexMap, IndexSet};

use super::{Action, Edge};
use crate::logic::{Integer, Operator, Sort, Symbol, Term, Variable};

/// Each variable that is only set to zero, raised by one and read modulo constants, with their least multiple.
/// `observed` are read too.
pub fn periods<'a>(edges: impl Iterator<Item = &'a Edge>, observed: &'a [Term]) -> IndexMap<Variable, Integer> {
    let is_counting = |(to, value): &&(Variable, Term)| {
        *to.sort() == Sort::Int && (*value == to.term().plus(&Term::integer(1)) || *value == Term::integer(0))
    };
    let (mut terms, mut excluded) = (Vec::from_iter(observed), IndexSet::new());
    for edge in edges {
        if let Action::Assign(pairs) = &edge.action {
            for (to, value) in pairs.iter().filter(|pair| !is_counting(pair)) {
                terms.push(value);
                excluded.insert(to.clone());
            }
        } else {
            terms.extend(edge.action.terms());
            excluded.extend(edge.action.writes().into_iter().cloned());
        }
    }
    let mut periods = IndexMap::<Variable, Integer>::new();
    for term in terms {
        let rest = term.rewrite(&mut |part| {
            let (Operator::Modulo, [counter, by]) = part.as_operation()? else { return None };
            let by = by.as_value()?.as_integer().filter(|by| *by > Integer::ZERO)?;
            let period = periods.entry(counter.as_variable()?).or_insert(Integer::ONE);
            *period = &*period * &by / Integer::from((&*period).gcd(&by));
            Some(Term::apply(Symbol::Auxiliary("remainder", part.fingerprint() as usize), Vec::new(), Sort::Int))
        });
        excluded.extend(rest.variables());
    }
    periods.retain(|variable, _| !excluded.contains(variable));
    periods
}

/// Makes those counters wrap around, which no condition can notice.
pub fn wrap_counters(edges: &mut [Edge]) -> IndexMap<Variable, Integer> {
    let periods = periods(edges.iter(), &[]);
    for edge in edges {
        let Action::Assign(pairs) = &mut edge.action else { continue };
        for (to, value) in pairs.iter_mut().filter(|(to, value)| periods.contains_key(to) && value.as_value().is_none())
        {
            *value = value.equals(&Term::integer(periods[&*to].clone())).choose(&Term::integer(0), value);
        }
    }
    periods
}

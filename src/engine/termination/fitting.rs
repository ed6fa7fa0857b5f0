//! Fits linear ranking functions to the rounds seen so far. Their factors are small integers, so that there are
//! finitely many of each form, and each round that refutes one brings the search nearer its end.

use crate::kernel::real_step;
use crate::logic::{Integer, Linear, Rational, Sort, Term, Value, Variable};
use crate::smt::{Answer, Budget, Lease, Session, flag};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The first function falls. Each further one rises by less than the one before it is, and the last has a floor.
    Nested,
    Lexicographic,
}

/// The form, the number of functions and the largest factor, the simplest first.
const TEMPLATES: [(Form, usize, u32); 11] = {
    use Form::*;
    [
        (Nested, 1, 1),
        (Nested, 1, 6),
        (Nested, 2, 1),
        (Nested, 2, 6),
        (Nested, 1, 200),
        (Nested, 3, 2),
        (Nested, 2, 100),
        (Lexicographic, 2, 2),
        (Nested, 4, 2),
        (Nested, 3, 20),
        (Lexicographic, 3, 2),
    ]
};

pub(super) struct Fitter {
    pub features: Vec<Term>,
    /// The largest number that the cycle names.
    scale: Integer,
    /// The templates before this one fit the rounds no more.
    template: usize,
}

impl Fitter {
    pub fn new(features: Vec<Term>, scale: Integer) -> Fitter {
        Fitter { features, scale, template: 0 }
    }

    /// Each round gives the features before and after it.
    pub fn fit(&mut self, rounds: &[[&[Rational]; 2]], lease: &mut Lease, budget: &Budget) -> Option<Vec<Term>> {
        let sort = if self.features.iter().all(|it| *it.sort() == Sort::Int) { Sort::Int } else { Sort::Real };
        let step = if sort == Sort::Int { Rational::ONE } else { real_step() };
        let (real, count) = (|number: &Rational| Term::from(Value::Real(number.clone())), self.features.len());
        while let Some((form, levels, most)) = TEMPLATES.get(self.template).copied().filter(|_| count > 0) {
            // A larger constant never harms, so it is not searched for.
            let constant = Rational::from((&self.scale + Integer::ONE) * Integer::from(most * 16));
            let factors: Vec<_> =
                (0..levels * count).map(|at| Variable::ghost("factor", at, Sort::Int).term()).collect();
            let weighted = |level: usize, values: Vec<Rational>| {
                let parts =
                    factors[level * count..].iter().zip(values).map(|(it, value)| real(&value).times(&it.to_real()));
                parts.fold(real(&Rational::ZERO), |sum, part| sum.plus(&part))
            };
            let explains = |[before, after]: &[&[Rational]; 2]| {
                let height = |level| weighted(level, before.to_vec()).plus(&real(&constant));
                let fall = |level| weighted(level, before.iter().zip(*after).map(|(old, new)| old - new).collect());
                let (zero, step) = (real(&Rational::ZERO), real(&step));
                if form == Form::Nested {
                    let later = (1..levels).map(|level| step.at_most(&fall(level).plus(&height(level - 1))));
                    return Term::all(later.chain([step.at_most(&fall(0)), zero.at_most(&height(levels - 1))]));
                }
                (0..levels).rev().fold(false.into(), |lower: Term, level| {
                    zero.at_most(&height(level))
                        .and(&step.at_most(&fall(level)))
                        .or(&zero.at_most(&fall(level)).and(&lower))
                })
            };
            let (low, high) = (Term::integer(-i64::from(most)), Term::integer(most));
            let mut session = Session::new(lease, budget);
            factors.iter().for_each(|factor| session.assert([&low.at_most(factor), &factor.at_most(&high)]));
            rounds.iter().for_each(|round| session.assert([&explains(round)]));
            let Some(found) = plainest(&mut session, &factors)? else {
                self.template += 1;
                continue;
            };
            let function = |factors: &[Term]| {
                let fitting = |term: &Term| if sort == Sort::Real { term.to_real() } else { term.clone() };
                let parts = factors.iter().zip(&self.features).map(|(factor, it)| fitting(factor).times(&fitting(it)));
                let sum = parts.fold(Term::number(constant.floor(), &sort), |sum, part| sum.plus(&part));
                Linear::of(&sum).term(&sort)
            };
            return Some(found.chunks(count).map(function).collect());
        }
        None
    }
}

/// Values for the factors, with as many zeros as a greedy search finds. The outer None says that the solver stopped.
fn plainest(session: &mut Session, factors: &[Term]) -> Option<Option<Vec<Term>>> {
    let read = |session: &mut Session| session.values(factors).ok()?.into_iter().collect::<Option<Vec<_>>>();
    if session.check(&[]).ok()? != Answer::Satisfiable {
        return Some(None);
    }
    let mut values = read(session)?;
    for (at, factor) in factors.iter().enumerate() {
        let is_zero = factor.equals(&Term::integer(0));
        if values[at] != Term::integer(0) {
            let flag = flag("is zero", at);
            session.assert([&flag.implies(&is_zero)]);
            if session.check(&[flag]).ok()? != Answer::Satisfiable {
                continue;
            }
            values = read(session)?;
        }
        session.assert([&is_zero]);
    }
    Some(Some(values))
}

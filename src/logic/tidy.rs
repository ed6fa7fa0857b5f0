//! Rewrites a condition into an equivalent one that people can read.

use indexmap::IndexMap;

use super::{Linear, Operator, Rational, Sort, Term};

const LARGEST_TIDIED: u32 = 2000;

/// What a conjunction says about one sum of terms.
#[derive(Default)]
struct Range {
    /// The greatest lower bound of the sum, then of its negation, and whether each is strict.
    least: [Option<(Rational, bool)>; 2],
    excluded: Vec<Rational>,
    sources: Vec<Term>,
}

fn scaled(sum: &Linear, factor: &Rational) -> Linear {
    let factors = sum.factors.iter().map(|(term, own)| (term.clone(), own * factor)).collect();
    Linear { factors, constant: &sum.constant * factor }
}

/// `left - right`, and how it compares with zero.
fn comparison(term: &Term) -> Option<(Linear, Operator)> {
    let (operator @ (Operator::Equal | Operator::Less | Operator::LessEqual), [left, right]) = term.as_operation()?
    else {
        return None;
    };
    left.sort().is_number().then(|| {
        let mut sum = Linear::difference(left, right);
        sum.factors.sort_by_cached_key(|term, _| term.to_string());
        (sum, operator.clone())
    })
}

impl Range {
    fn raise(&mut self, side: usize, bound: Rational, is_strict: bool, is_whole: bool) {
        let bound = match (is_whole, is_strict) {
            (true, true) => ((bound.floor() + 1_u8).into(), false),
            (true, false) => (bound.ceil().into(), false),
            (false, _) => (bound, is_strict),
        };
        self.least[side] = self.least[side].take().max(Some(bound));
    }

    fn conditions(mut self, sum: &Linear) -> Vec<Term> {
        if self.sources.len() == 1 {
            return self.sources;
        }
        for (side, sign) in [Rational::ONE, Rational::NEG_ONE].iter().enumerate() {
            while let Some((bound, false)) = self.least[side].clone()
                && self.excluded.contains(&(&bound * sign))
            {
                self.raise(side, bound, true, sum.sort() == Sort::Int);
            }
        }
        let minus = |value: &Rational| Linear { constant: -value, ..sum.clone() };
        let [low, high] = &self.least;
        if let (Some((low, false)), Some((high, false))) = (low, high)
            && *low == -high
        {
            return vec![minus(low).compare(Operator::Equal)];
        }
        let operator = |is_strict: &bool| if *is_strict { Operator::Less } else { Operator::LessEqual };
        let above = low.iter().map(|(low, strict)| scaled(&minus(low), &Rational::NEG_ONE).compare(operator(strict)));
        let below = high.iter().map(|(high, strict)| minus(&-high).compare(operator(strict)));
        let is_inside = |value: &&Rational| {
            low.as_ref().is_none_or(|(low, _)| low < value) && high.as_ref().is_none_or(|(high, _)| **value < -high)
        };
        let holes = self.excluded.iter().filter(is_inside).map(|value| minus(value).compare(Operator::Equal).negated());
        above.chain(below).chain(holes).collect()
    }
}

/// The same conjunction, with all that it says about one sum said once.
fn merged(parts: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut ranges = IndexMap::<Term, (Linear, Range)>::new();
    for part in parts {
        let denied =
            part.as_operation().filter(|(operator, _)| **operator == Operator::Not).map(|(_, inner)| &inner[0]);
        let found = comparison(denied.unwrap_or(&part)).filter(|(difference, _)| !difference.factors.is_empty());
        let Some((difference, operator)) = found else {
            ranges.insert(part.clone(), (Linear::default(), Range { sources: vec![part], ..Range::default() }));
            continue;
        };
        let sum = Linear { constant: Rational::ZERO, ..difference.clone() };
        let sum = scaled(&sum, &(Rational::ONE / &sum.factors[0])).normalized();
        let scale = &sum.factors[0] / &difference.factors[0];
        let (value, is_whole) = (-&difference.constant * &scale, sum.sort() == Sort::Int);
        let (_, range) = ranges.entry(sum.term(&sum.sort())).or_insert((sum, Range::default()));
        let is_equation = operator == Operator::Equal;
        if denied.is_some() {
            range.excluded.push(value.clone());
        }
        if denied.is_none() && (is_equation || scale < Rational::ZERO) {
            range.raise(0, value.clone(), operator == Operator::Less, is_whole);
        }
        if denied.is_none() && (is_equation || scale > Rational::ZERO) {
            range.raise(1, -value, operator == Operator::Less, is_whole);
        }
        range.sources.push(part);
    }
    ranges.into_values().flat_map(|(sum, range)| range.conditions(&sum)).collect()
}

impl Term {
    /// Moves negations inwards, puts comparisons in a normal form and merges those of one sum.
    pub fn tidied(&self) -> Term {
        self.rewrite(&mut |part| match part.as_operation().filter(|_| part.size() <= LARGEST_TIDIED)? {
            (Operator::Not, [inner]) => match inner.as_operation()? {
                (Operator::And, parts) => Some(Term::some(parts.iter().map(Term::negated)).tidied()),
                (Operator::Or, parts) => Some(Term::all(parts.iter().map(Term::negated)).tidied()),
                _ => None,
            },
            (Operator::And, parts) => Some(Term::all(merged(parts.iter().flat_map(|each| each.tidied().conjuncts())))),
            (Operator::Or, parts) => {
                let kept = merged(parts.iter().map(|each| each.tidied().negated())).into_iter();
                Some(Term::some(kept.map(|each| normal(&each.negated()))))
            }
            _ => {
                comparison(part)?;
                Some(normal(&part.with_children(part.children().iter().map(Term::tidied).collect())))
            }
        })
    }
}

fn normal(term: &Term) -> Term {
    comparison(term).map_or(term.clone(), |(sum, operator)| sum.compare(operator))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::logic::{Value, Variable};

    fn condition(random: &mut ChaCha8Rng, variables: &[Term; 2], depth: usize) -> Term {
        let mut number = |range| Term::number(random.random_range::<i8, _>(range), variables[0].sort());
        let sum = number(-2..3).times(&variables[0]).plus(&number(0..2).times(&variables[1]));
        let constant = number(-2..3);
        let atom = match random.random_range(0..if depth == 0 { 3 } else { 9 }) {
            0 => sum.equals(&constant),
            1 => sum.less(&constant),
            2 => constant.less(&sum),
            3..6 => Term::all((0..3).map(|_| condition(random, variables, depth - 1))),
            _ => Term::some((0..3).map(|_| condition(random, variables, depth - 1))),
        };
        if random.random() { atom.negated() } else { atom }
    }

    #[test]
    fn tidying_keeps_the_meaning() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for sort in [Sort::Int, Sort::Real].iter().cycle().take(1000) {
            let variables = ["x", "y"]
                .map(|name| Variable::new(crate::logic::VariableName::Global(name.into()), sort.clone()).term());
            let before = condition(&mut random, &variables, 2);
            let after = before.tidied();
            for point in (-6..7).flat_map(|x| (-2..3).map(move |y| [x, y])) {
                let value = |variable: &Variable| {
                    let number = point[usize::from(variable.term() == variables[1])];
                    let half = Value::Real(Rational::from_parts(number.into(), 2_u8.into()));
                    Some(if *sort == Sort::Real { half.into() } else { Term::integer(number) })
                };
                assert_eq!(before.substitute(value), after.substitute(value), "{before} became {after}");
            }
        }
    }

    #[test]
    fn what_is_said_twice_is_said_once() {
        let [x, y] =
            ["x", "y"].map(|name| Variable::new(crate::logic::VariableName::Global(name.into()), Sort::Int).term());
        let number = |value: i8| Term::integer(value);
        for (condition, tidy) in [
            (y.at_most(&x).and(&x.equals(&y).negated()).negated(), "x <= y"),
            (Term::all([x.at_most(&number(3)), x.equals(&number(0)), number(0).at_most(&x)]), "x == 0"),
            (x.less(&y.plus(&number(1))), "x <= y"),
        ] {
            assert_eq!(condition.tidied().to_string(), tidy);
        }
    }
}

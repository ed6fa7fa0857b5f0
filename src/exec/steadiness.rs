//! For how many repetitions of a round its condition holds. Each number in that moves along a line, until a comparison
//! turns or a remainder wraps. The kernel does not rely on this, and asks a solver.

use dashu_base::Abs;
use rustc_hash::FxHashMap;

use super::Leap;
use crate::logic::{Operator, Rational, Term, Value};

/// Its values in the first two repetitions.
type Line = [Value; 2];

struct Lines {
    known: FxHashMap<Term, Line>,
    /// For so many repetitions, all are straight.
    reach: usize,
}

pub(super) fn lasting(condition: &Term, most: usize) -> usize {
    let count = (Leap::repetitions().term(), [0, 1].map(|it| Value::Int(it.into())));
    let mut lines = Lines { known: FxHashMap::from_iter([count]), reach: most };
    if lines.of(condition).is_some_and(|[first, _]| first == Value::Bool(true)) { lines.reach } else { 0 }
}

fn moves([first, second]: &Line) -> bool {
    first != second
}

fn numbers([first, second]: &Line) -> Option<[Rational; 2]> {
    Some([first.as_rational()?, second.as_rational()?])
}

impl Lines {
    fn of(&mut self, term: &Term) -> Option<Line> {
        if let Some(line) = term.as_value().map(|it| [it.clone(), it.clone()]).or_else(|| self.known.get(term).cloned())
        {
            return Some(line);
        }
        let line = match term.as_operation()? {
            (Operator::Conditional, [test, yes, no]) => {
                let is_true = term.descend(|| self.of(test))?[0] == Value::Bool(true);
                term.descend(|| self.of(if is_true { yes } else { no }))?
            }
            (operator, operands) => {
                let operands: Vec<_> = operands.iter().map(|it| term.descend(|| self.of(it))).collect::<Option<_>>()?;
                self.apply(operator, &operands)?
            }
        };
        self.known.insert(term.clone(), line.clone());
        Some(line)
    }

    fn apply(&mut self, operator: &Operator, operands: &[Line]) -> Option<Line> {
        use Operator::*;
        let at = |count: usize| operator.evaluate(&Vec::from_iter(operands.iter().map(|it| it[count].clone())));
        let line = [at(0)?, at(1)?];
        match (operator, operands) {
            _ if !operands.iter().any(moves) => {}
            (Add | Subtract | Negate | ToReal, _) => {}
            (Multiply, [left, right]) if !moves(left) || !moves(right) => {}
            (Quotient, [_, by]) if !moves(by) => {}
            (Equal | Less | LessEqual, [left, right]) => {
                let ([left, next_left], [right, next_right]) = (numbers(left)?, numbers(right)?);
                self.keep_sign(left - right, next_left - next_right, |gap| match operator {
                    Equal => gap.is_zero(),
                    Less => *gap < Rational::ZERO,
                    _ => *gap <= Rational::ZERO,
                });
                return Some([line[0].clone(), line[0].clone()]);
            }
            (Divide | Modulo, [dividend, by]) if !moves(by) => {
                self.keep_quotient(numbers(dividend)?, by[0].as_rational()?.abs())
            }
            (ToInt, [only]) => self.keep_quotient(numbers(only)?, Rational::ONE),
            _ => return None,
        }
        Some(line)
    }

    /// Ends the reach where a test of a line first comes out differently.
    fn keep_sign(&mut self, first: Rational, second: Rational, test: impl Fn(&Rational) -> bool) {
        let slope = second - &first;
        let root = (!slope.is_zero()).then(|| (-&first / &slope).floor());
        let counts =
            root.into_iter().flat_map(|root| [root.clone(), root + 1]).filter_map(|it| usize::try_from(it).ok());
        let turn = { counts }.find(|count| test(&(&first + &slope * Rational::from(*count))) != test(&first));
        self.reach = turn.map_or(self.reach, |turn| self.reach.min(turn));
    }

    fn keep_quotient(&mut self, dividend: [Rational; 2], by: Rational) {
        let [first, second] = dividend.map(|it| &it - Rational::from((&it / &by).floor()) * &by);
        self.keep_sign(&first - &by, &second - &by, |gap| *gap < Rational::ZERO);
        self.keep_sign(first, second, |rest| *rest < Rational::ZERO);
    }
}

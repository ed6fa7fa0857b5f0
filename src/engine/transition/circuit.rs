//! Terms as straight-line code over machine words. Reals are rounded, so a result is a guess until it is replayed.

use rustc_hash::FxHashMap;

use crate::exec::{ONE, nearest_word};
use crate::logic::{Integer, Linear, Operator, Rational, Sort, Term, TermKind, Value};

/// The position of a gate, and of its value.
pub type Wire = usize;

#[derive(Clone, Copy, Debug)]
pub enum Gate {
    /// Set from outside.
    Free,
    Constant(i64),
    Not(Wire),
    And(Wire, Wire),
    Or(Wire, Wire),
    Choose(Wire, Wire, Wire),
    Equal(Wire, Wire),
    Less(Wire, Wire),
    AtMost(Wire, Wire),
    Add(Wire, Wire),
    Subtract(Wire, Wire),
    Multiply(Wire, Wire),
    MultiplyReals(Wire, Wire),
    Divide(Wire, Wire),
    Modulo(Wire, Wire),
    Quotient(Wire, Wire),
    ToReal(Wire),
    ToInt(Wire),
}

#[derive(Clone, Default)]
pub struct Circuit {
    pub gates: Vec<Gate>,
    /// What each gate computes.
    pub terms: Vec<Term>,
    pub free: Vec<Wire>,
    wires: FxHashMap<Term, Wire>,
    meanings: FxHashMap<Term, Term>,
}

/// A truth value is 0 or 1, and a member of an enum is its position.
pub fn number(value: &Value) -> Rational {
    match value {
        Value::Bool(truth) => u8::from(*truth).into(),
        Value::Enum(_, member) => (*member).into(),
        _ => value.as_rational().unwrap_or_default(),
    }
}

/// The parts of `(counter + shift) mod period`.
pub fn shifted_remainder(term: &Term) -> Option<(Term, Integer, Integer)> {
    let (Operator::Modulo, [dividend, period]) = term.as_operation()? else { return None };
    let (period, sum) = (period.as_value()?.as_integer().filter(|it| *it > Integer::ONE)?, Linear::of(dividend));
    let (counter, factor) = sum.factors.first().filter(|_| sum.factors.len() == 1)?;
    (factor.is_one() && counter.as_variable().is_some()).then(|| (counter.clone(), sum.constant.floor(), period))
}

impl Gate {
    pub fn operands(self) -> Vec<Wire> {
        use Gate::*;
        match self {
            Free | Constant(_) => vec![],
            Not(only) | ToReal(only) | ToInt(only) => vec![only],
            Choose(condition, yes, no) => vec![condition, yes, no],
            And(left, right)
            | Or(left, right)
            | Equal(left, right)
            | Less(left, right)
            | AtMost(left, right)
            | Add(left, right)
            | Subtract(left, right)
            | Multiply(left, right)
            | MultiplyReals(left, right)
            | Divide(left, right)
            | Modulo(left, right)
            | Quotient(left, right) => vec![left, right],
        }
    }
}

impl Circuit {
    /// The `first` terms get the first wires. Each definition equates a name with its meaning, or implies it.
    pub fn new(first: &[Term], definitions: &[Term]) -> Option<Circuit> {
        let mut circuit = Circuit::default();
        for term in first {
            if shifted_remainder(term).is_some() {
                circuit.free.push(circuit.gates.len());
                circuit.wires.insert(term.clone(), circuit.gates.len());
                circuit.add(Gate::Free, term);
            }
            circuit.wire(term)?;
        }
        for definition in definitions {
            let (Operator::Equal | Operator::Implies, [left, right]) = definition.as_operation()? else { return None };
            let (name, meaning) = if left.as_variable().is_some() { (left, right) } else { (right, left) };
            circuit.meanings.insert(name.clone(), meaning.clone());
        }
        Some(circuit)
    }

    /// For a name that has no wire yet.
    pub fn define(&mut self, name: Term, meaning: Term) {
        self.meanings.insert(name, meaning);
    }

    /// The free wires from `first_input` on that a conjunct of the condition equates with something that does not
    /// depend on them, each with that.
    pub fn equations(&self, condition: Wire, first_input: Wire) -> FxHashMap<Wire, Wire> {
        let mut defined = FxHashMap::default();
        for conjunct in self.conjuncts(condition) {
            let Gate::Equal(left, right) = self.gates[conjunct] else { continue };
            let reads = |from: Wire, input: Wire| {
                let (mut pending, mut seen) = (vec![from], rustc_hash::FxHashSet::default());
                while let Some(wire) = pending.pop().filter(|_| !seen.contains(&input)) {
                    if seen.insert(wire) {
                        pending.extend(self.gates[wire].operands().into_iter().chain(defined.get(&wire).copied()));
                    }
                }
                seen.contains(&input)
            };
            let is_input = |wire: Wire| wire >= first_input && matches!(self.gates[wire], Gate::Free);
            let fits = |(input, value): &(Wire, Wire)| {
                is_input(*input) && !defined.contains_key(input) && !reads(*value, *input)
            };
            let found = [(left, right), (right, left)].into_iter().find(fits);
            defined.extend(found);
        }
        defined
    }

    pub fn sort(&self, wire: Wire) -> &Sort {
        self.terms[wire].sort()
    }

    pub fn find(&self, term: &Term) -> Option<Wire> {
        self.wires.get(term).copied()
    }

    fn add(&mut self, gate: Gate, term: &Term) -> Wire {
        self.gates.push(gate);
        self.terms.push(term.clone());
        self.gates.len() - 1
    }

    /// None if it has maps, bit-vectors, functions or quantifiers.
    pub fn wire(&mut self, term: &Term) -> Option<Wire> {
        if let Some(known) = self.find(term) {
            return Some(known);
        }
        let wire = match (term.kind(), self.meanings.get(term).cloned()) {
            _ if !matches!(term.sort(), Sort::Bool | Sort::Int | Sort::Real | Sort::Enum(_)) => return None,
            (_, Some(meaning)) => self.wire(&meaning)?,
            (TermKind::Value(value), _) => self.add(Gate::Constant(nearest_word(value)?), term),
            _ if let Some(plainer) = self.wrapped(term).or_else(|| term.bit_by_remainder()) => self.wire(&plainer)?,
            (TermKind::Operation(operator, operands), _) => self.operation(term, operator, operands)?,
            _ if term.children().is_empty() => {
                self.free.push(self.gates.len());
                self.add(Gate::Free, term)
            }
            _ => return None,
        };
        self.wires.insert(term.clone(), wire);
        Some(wire)
    }

    /// `(counter + shift) mod period`, in terms of `counter mod period` if that has a wire of its own.
    fn wrapped(&self, term: &Term) -> Option<Term> {
        let (counter, shift, period) = shifted_remainder(term)?;
        let remainder = Some(counter.modulo(period.clone()))
            .filter(|it| self.find(it).is_some_and(|wire| matches!(self.gates[wire], Gate::Free)))?;
        let (shifted, period) = (remainder.plus(&Term::integer(shift).modulo(period.clone())), Term::integer(period));
        Some(shifted.less(&period).choose(&shifted, &shifted.minus(&period)))
    }

    fn operation(&mut self, term: &Term, operator: &Operator, operands: &[Term]) -> Option<Wire> {
        let wires: Vec<_> = operands.iter().map(|operand| self.wire(operand)).collect::<Option<_>>()?;
        let join = match operator {
            Operator::Equal if wires[0] == wires[1] => return self.wire(&true.into()),
            Operator::Not => return Some(self.add(Gate::Not(wires[0]), term)),
            Operator::ToReal => return Some(self.add(Gate::ToReal(wires[0]), term)),
            Operator::ToInt => return Some(self.add(Gate::ToInt(wires[0]), term)),
            Operator::Conditional => return Some(self.add(Gate::Choose(wires[0], wires[1], wires[2]), term)),
            Operator::Negate => {
                let zero = self.wire(&Term::number(0, term.sort()))?;
                return Some(self.add(Gate::Subtract(zero, wires[0]), term));
            }
            Operator::Implies => {
                let denied = self.add(Gate::Not(wires[0]), term);
                return Some(self.add(Gate::Or(denied, wires[1]), term));
            }
            Operator::And => Gate::And,
            Operator::Or => Gate::Or,
            Operator::Equal => Gate::Equal,
            Operator::Less => Gate::Less,
            Operator::LessEqual => Gate::AtMost,
            Operator::Add => Gate::Add,
            Operator::Subtract => Gate::Subtract,
            Operator::Multiply if *term.sort() == Sort::Real => Gate::MultiplyReals,
            Operator::Multiply => Gate::Multiply,
            Operator::Divide => Gate::Divide,
            Operator::Modulo => Gate::Modulo,
            Operator::Quotient => Gate::Quotient,
            _ => return None,
        };
        wires.into_iter().reduce(|left, right| self.add(join(left, right), term))
    }

    /// `values` has one for each gate, and those of the free ones are set.
    pub fn evaluate(&self, values: &mut [i64]) {
        (0..self.gates.len()).for_each(|wire| values[wire] = self.output(wire, values));
    }

    #[inline]
    pub fn output(&self, wire: Wire, values: &[i64]) -> i64 {
        Circuit::output_as(self.gates[wire], wire, values)
    }

    #[inline]
    pub fn output_as(gate: Gate, wire: Wire, values: &[i64]) -> i64 {
        let scaled = |left: i64, by: i64, over: i64| {
            (i128::from(left) * i128::from(by)).checked_div(over.into()).unwrap_or(0) as i64
        };
        match gate {
            Gate::Free => values[wire],
            Gate::Constant(word) => word,
            Gate::Not(only) => values[only] ^ 1,
            Gate::And(left, right) => values[left] & values[right],
            Gate::Or(left, right) => values[left] | values[right],
            Gate::Choose(condition, yes, no) => values[if values[condition] != 0 { yes } else { no }],
            Gate::Equal(left, right) => i64::from(values[left] == values[right]),
            Gate::Less(left, right) => i64::from(values[left] < values[right]),
            Gate::AtMost(left, right) => i64::from(values[left] <= values[right]),
            Gate::Add(left, right) => values[left].saturating_add(values[right]),
            Gate::Subtract(left, right) => values[left].saturating_sub(values[right]),
            Gate::Multiply(left, right) => values[left].saturating_mul(values[right]),
            Gate::MultiplyReals(left, right) => scaled(values[left], values[right], ONE),
            Gate::Divide(left, right) => values[left].checked_div_euclid(values[right]).unwrap_or(0),
            Gate::Modulo(left, right) => values[left].checked_rem_euclid(values[right]).unwrap_or(0),
            Gate::Quotient(left, right) => scaled(values[left], ONE, values[right]),
            Gate::ToReal(only) => values[only].saturating_mul(ONE),
            Gate::ToInt(only) => values[only].div_euclid(ONE),
        }
    }

    /// If the free wires go on changing as they did between two evaluations, in how many more no comparison changes.
    /// `touched` has each gate with an operand that changed.
    pub fn calm_steps(&self, earlier: &[i64], now: &[i64], touched: impl Iterator<Item = Wire>) -> u64 {
        let (mut steps, moves) = (u128::from(u64::MAX), |wire: Wire| earlier[wire] != now[wire]);
        for (wire, gate) in touched.map(|wire| (wire, &self.gates[wire])) {
            let (room, slope): (i128, i128) = match *gate {
                Gate::Equal(left, right) | Gate::Less(left, right) | Gate::AtMost(left, right) => {
                    if moves(wire) {
                        return 0;
                    }
                    let [before, gap] =
                        [earlier, now].map(|values| i128::from(values[left]) - i128::from(values[right]));
                    let is_low = if gap == 0 { now[wire] != 0 } else { gap < 0 };
                    let holds_at_zero = !matches!(gate, Gate::Less(..));
                    let may_touch = holds_at_zero == (now[wire] != 0);
                    (gap.abs() - i128::from(!may_touch), if is_low { gap - before } else { before - gap })
                }
                Gate::Multiply(left, right) | Gate::MultiplyReals(left, right) if moves(left) && moves(right) => {
                    return 0;
                }
                Gate::Divide(_, by) | Gate::Modulo(_, by) | Gate::Quotient(_, by) if moves(by) => return 0,
                Gate::ToInt(only) if moves(only) => return 0,
                Gate::Divide(left, by) | Gate::Modulo(left, by) if moves(left) => {
                    let (before, after, by) =
                        (i128::from(earlier[left]), i128::from(now[left]), i128::from(now[by]).abs().max(1));
                    if before.div_euclid(by) != after.div_euclid(by) {
                        return 0;
                    }
                    (
                        if after > before { by - 1 - after.rem_euclid(by) } else { after.rem_euclid(by) },
                        (after - before).abs(),
                    )
                }
                _ => continue,
            };
            if slope > 0 {
                steps = steps.min((room.max(0) / slope) as u128);
            }
        }
        steps as u64
    }

    /// The parts of a conjunction.
    pub fn conjuncts(&self, wire: Wire) -> Vec<Wire> {
        let (mut pending, mut seen) = (vec![wire], indexmap::IndexSet::new());
        while let Some(wire) = pending.pop() {
            if let (true, Gate::And(left, right)) = (seen.insert(wire), self.gates[wire]) {
                pending.extend([right, left]);
            }
        }
        seen.into_iter().filter(|wire| !matches!(self.gates[*wire], Gate::And(..))).collect()
    }

    /// The parts of a condition that are no connectives.
    pub fn atoms(&self, wire: Wire) -> Vec<Wire> {
        let is_connective = |wire: Wire| matches!(self.gates[wire], Gate::Not(_) | Gate::And(..) | Gate::Or(..));
        let (mut pending, mut seen) = (vec![wire], indexmap::IndexSet::new());
        while let Some(wire) = pending.pop() {
            if seen.insert(wire) && is_connective(wire) {
                pending.extend(self.gates[wire].operands());
            }
        }
        seen.into_iter().filter(|wire| !is_connective(*wire)).collect()
    }

    /// For each wire, the first few free wires that it depends on; through conditions too, or through values alone.
    pub fn sources(&self, through_conditions: bool) -> Vec<Vec<Wire>> {
        const MOST: usize = 24;
        let mut all: Vec<Vec<Wire>> = Vec::with_capacity(self.gates.len());
        for (wire, gate) in self.gates.iter().enumerate() {
            let skipped = usize::from(!through_conditions && matches!(gate, Gate::Choose(..)));
            let mut own: Vec<_> =
                gate.operands()[skipped..].iter().flat_map(|operand| all[*operand].iter().copied()).collect();
            own.extend(matches!(gate, Gate::Free).then_some(wire));
            own.sort_unstable_by(|one, other| other.cmp(one));
            own.dedup();
            own.truncate(MOST);
            all.push(own);
        }
        all
    }

    /// Each comparison of numbers, with its two sides.
    pub fn comparisons(&self) -> impl Iterator<Item = (Wire, [Wire; 2])> {
        self.gates.iter().enumerate().filter_map(|(wire, gate)| match *gate {
            Gate::Equal(left, right) | Gate::Less(left, right) | Gate::AtMost(left, right)
                if self.sort(left).is_number() =>
            {
                Some((wire, [left, right]))
            }
            _ => None,
        })
    }
}

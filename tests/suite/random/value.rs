//! The values that the oracles compute with.

use std::cmp::Ordering;
use std::fmt;

/// Maps and unknown functions are used only at 0 and 1, which keeps their states few.
pub const LAST_CELL: i64 = 1;

/// The usual greatest value of an integer variable or a cell.
pub const HIGHEST: i64 = 2;

pub type State = Vec<Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Bool,
    Int,
    Real,
    Map,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(i64),
    /// A fraction in lowest terms, with a positive denominator.
    Real(i64, i64),
    Map([i64; 2]),
}

impl Type {
    /// The values that a variable can start with.
    pub fn values(self, highest: i64) -> Vec<Value> {
        match self {
            Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Type::Int => (0..=highest).map(Value::Int).collect(),
            Type::Real => [0, 1, 2, 4, 6].map(|quarters| Value::real(quarters, 4)).to_vec(),
            Type::Map => (0..=highest).flat_map(|low| (0..=highest).map(move |high| Value::Map([low, high]))).collect(),
        }
    }
}

impl Value {
    pub fn real(numerator: i64, denominator: i64) -> Value {
        let (mut divisor, mut rest) = (denominator, numerator.abs());
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Value::Real(numerator / divisor, denominator / divisor)
    }

    pub fn is_true(self) -> bool {
        self == Value::Bool(true)
    }

    pub fn integer(self) -> i64 {
        let Value::Int(number) = self else { panic!("not an integer") };
        number
    }

    pub fn cells(self) -> [i64; 2] {
        let Value::Map(cells) = self else { panic!("not a map") };
        cells
    }

    pub fn combine(self, operator: &str, other: Value) -> Value {
        use Value::{Bool, Int, Real};
        match (self, operator, other) {
            (Bool(left), "&&", Bool(right)) => Bool(left && right),
            (Bool(left), "||", Bool(right)) => Bool(left || right),
            (Bool(left), "==>", Bool(right)) => Bool(!left || right),
            (Int(left), "+", Int(right)) => Int(left + right),
            (Int(left), "-", Int(right)) => Int(left - right),
            (Int(left), "*", Int(right)) => Int(left * right),
            (Int(left), "div", Int(right)) => Int(left.div_euclid(right)),
            (Int(left), "mod", Int(right)) => Int(left.rem_euclid(right)),
            (Real(left, under), "+", Real(right, below)) => Value::real(left * below + right * under, under * below),
            (Real(left, under), "-", Real(right, below)) => Value::real(left * below - right * under, under * below),
            (Real(left, under), "*", Real(right, below)) => Value::real(left * right, under * below),
            (Real(left, under), "/", Real(right, below)) => Value::real(left * below, under * right),
            (Real(left, under), _, Real(right, below)) => Int(left * below).combine(operator, Int(right * under)),
            _ => Bool(match self.cmp(&other) {
                Ordering::Less => matches!(operator, "<" | "<=" | "!="),
                Ordering::Equal => matches!(operator, "<=" | "==" | "<==>"),
                Ordering::Greater => matches!(operator, ">" | "!="),
            }),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["bool", "int", "real", "[int]int"][*self as usize])
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Int(number) => write!(out, "{number}"),
            // Literals are whole quarters, which a float holds exactly.
            Value::Real(numerator, denominator) => write!(out, "{:?}", numerator as f64 / denominator as f64),
            Value::Map(_) => panic!("maps have no literals"),
        }
    }
}

pub fn with(state: &[Value], slot: usize, value: Value) -> State {
    let mut state = state.to_vec();
    state[slot] = value;
    state
}

/// Each state with each of the values in one slot.
pub fn with_each<'a>(states: impl IntoIterator<Item = &'a State>, slot: usize, values: &[Value]) -> Vec<State> {
    states.into_iter().flat_map(|state| values.iter().map(|value| with(state, slot, *value))).collect()
}

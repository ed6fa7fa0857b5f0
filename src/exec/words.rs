//! Values as machine words. A real is a whole number of billionths.

use crate::logic::{Integer, Rational, Sort, Value};

/// The word for the real number one.
pub const ONE: i64 = 1_000_000_000;
/// Stands in a variable that has no value yet. No value has this word.
pub const UNSET: i64 = i64::MIN;

/// None if no word stands for exactly this value.
pub fn exact_word(value: &Value) -> Option<i64> {
    let word = match value {
        Value::Bool(truth) => i64::from(*truth),
        Value::Enum(_, member) => *member as i64,
        Value::Int(number) => number.try_into().ok()?,
        Value::Real(number) => {
            let below = i64::try_from(number.denominator()).ok().filter(|below| ONE % below == 0)?;
            i64::try_from(number.numerator()).ok()?.checked_mul(ONE / below)?
        }
        Value::BitVector(..) | Value::Opaque(..) => return None,
    };
    (word != UNSET).then_some(word)
}

pub fn word_value(word: i64, sort: &Sort) -> Value {
    match sort {
        Sort::Bool => Value::Bool(word != 0),
        Sort::Enum(members) => Value::Enum(members.clone(), word as usize),
        Sort::Real => Value::Real(Rational::from_parts(word.into(), ONE.unsigned_abs().into())),
        _ => Value::Int(word.into()),
    }
}

pub fn nearest_word(value: &Value) -> Option<i64> {
    let clamped =
        |number: &Integer| i64::try_from(number).unwrap_or(if *number < Integer::ZERO { i64::MIN } else { i64::MAX });
    match value {
        Value::Bool(truth) => Some(i64::from(*truth)),
        Value::Enum(_, member) => Some(*member as i64),
        Value::Int(number) => Some(clamped(number)),
        Value::Real(number) => Some(clamped(&(number * Rational::from(ONE)).round())),
        _ => None,
    }
}

/// The nearest word for a real, and for any other sort that of the number rounded down.
pub fn number_word(number: &Rational, sort: &Sort) -> i64 {
    nearest_word(&if *sort == Sort::Real { Value::Real(number.clone()) } else { Value::Int(number.floor()) })
        .unwrap_or(0)
}

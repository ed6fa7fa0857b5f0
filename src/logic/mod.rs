//! Terms and values that belong to no solver.

mod binders;
mod bit_vector;
mod build;
mod domain;
mod linear;
mod names;
mod operator;
mod print;
mod stored_order;
mod term;
mod tidy;
mod value;
mod width;

use std::hash::Hash;

pub use bit_vector::BitOperator;
pub use dashu_int::IBig as Integer;
pub use dashu_ratio::RBig as Rational;
pub use domain::Domain;
pub use linear::Linear;
pub use names::{Member, Monitor, Name, Routine, Symbol, VariableName, Version};
pub use operator::Operator;
use siphasher::sip128::{Hasher128, SipHasher13};
pub use term::{Kind, Term, Variable};
pub use value::{EnumSort, MapSort, Sort, Value};
pub use width::Width;

/// A hash wide enough to stand for the value itself.
pub fn fingerprint(value: &impl Hash) -> u128 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish128().as_u128()
}

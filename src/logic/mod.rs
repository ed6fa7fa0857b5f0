//! Terms and values that belong to no solver.

mod bit_vector;
mod build;
mod domain;
mod linear;
mod operator;
mod print;
mod term;
mod tidy;
mod value;

use std::hash::Hash;

pub use bit_vector::BitOperator;
pub use dashu_int::IBig as Integer;
pub use dashu_ratio::RBig as Rational;
pub use domain::Domain;
pub use linear::Linear;
pub use operator::Operator;
pub use print::display_name;
use siphasher::sip128::{Hasher128, SipHasher13};
pub use term::{Kind, Term, Variable};
pub use value::{EnumSort, MapSort, Sort, Value};

pub type Name = std::sync::Arc<str>;

/// A hash wide enough to stand for the value itself.
pub fn fingerprint(value: &impl Hash) -> u128 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish128().as_u128()
}

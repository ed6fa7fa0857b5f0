//! An order of terms that must never change: saved counterexamples number the edges of invariants by it, and
//! their digest lists the axioms in it.

use rustc_hash::FxHashMap;

use super::{Kind, Operator, Term, Value, fingerprint};

#[derive(Hash)]
enum Stored<'a> {
    Value(&'a Value),
    Variable(String),
    Apply(String, Vec<Key>),
    Operation(&'a Operator, Vec<Key>),
    Quantifier(bool, Vec<Key>, Key),
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub u128);

impl Term {
    pub fn stored_key(&self) -> Key {
        key(self, &mut FxHashMap::default())
    }
}

fn key(term: &Term, known: &mut FxHashMap<Term, Key>) -> Key {
    if let Some(found) = known.get(term) {
        return *found;
    }
    let parts: Vec<_> = term.children().iter().map(|child| key(child, known)).collect();
    let stored = match term.kind() {
        Kind::Value(value) => Stored::Value(value),
        Kind::Variable(name) => Stored::Variable(name.qualified()),
        Kind::Apply(symbol, _) => Stored::Apply(symbol.to_string(), parts),
        Kind::Operation(operator, _) => Stored::Operation(operator, parts),
        Kind::Quantifier { universal, bound, .. } => {
            Stored::Quantifier(*universal, bound.iter().map(|each| key(&each.term(), known)).collect(), parts[0])
        }
    };
    let found = Key(fingerprint(&(&stored, term.sort())));
    known.insert(term.clone(), found);
    found
}

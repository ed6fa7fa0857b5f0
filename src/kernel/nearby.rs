//! In a large block, most goals follow from the few premises near them. Each formula that is picked here follows
//! from the premises and the goal, so a bad pick can only make a refutation fail.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::clauses::Block;
use crate::logic::{Operator, Term, Variable};
use crate::smt::{Session, Stop, Work};

/// In definitions.
const SMALLEST_BLOCK: usize = 300;
/// A variable that more lemmas than this mention is shared by parts that have little to do with each other.
const MOST_MENTIONS: usize = 8;
const PATIENCE: Work = Work::thousands(30);

type Variables = IndexSet<Variable, FxBuildHasher>;

/// A conjunct that holds whenever its flag does. A lemma has no flag.
struct Fact {
    flag: Option<usize>,
    condition: Term,
    variables: IndexSet<Variable>,
}

pub struct Nearby<'a> {
    /// The equation that defines each name.
    equations: FxHashMap<Variable, &'a Term>,
    /// Each flag of a path, with the conjuncts that it implies.
    flags: IndexMap<Term, Vec<Term>, FxBuildHasher>,
    implied_flags: Vec<Vec<usize>>,
    facts: Vec<Fact>,
    mentions: FxHashMap<Variable, Vec<usize>>,
}

impl<'a> Nearby<'a> {
    /// `lemmas` hold where the block starts. None if it is too small to gain.
    pub fn new(block: &'a Block, lemmas: &[Term]) -> Option<Nearby<'a>> {
        (block.definitions.len() >= SMALLEST_BLOCK).then_some(())?;
        let (mut equations, mut flags) = (FxHashMap::default(), IndexMap::<_, Vec<Term>, _>::default());
        for definition in &block.definitions {
            match definition.as_operation() {
                Some((Operator::Implies, [flag, meaning])) => drop(flags.insert(flag.clone(), meaning.conjuncts())),
                Some((Operator::Equal, [name, _])) => equations.extend(name.as_variable().map(|it| (it, definition))),
                _ => {}
            }
        }
        let fact =
            |flag, condition: &Term| Fact { flag, condition: condition.clone(), variables: condition.variables() };
        let (mut facts, mut implied_flags) = (Vec::from_iter(lemmas.iter().map(|it| fact(None, it))), Vec::new());
        for (flag, parts) in flags.values().enumerate() {
            implied_flags.push(parts.iter().filter_map(|part| flags.get_index_of(part)).collect());
            facts.extend(parts.iter().filter(|part| !flags.contains_key(*part)).map(|part| fact(Some(flag), part)));
        }
        let mut mentions = FxHashMap::<_, Vec<_>>::default();
        for (position, fact) in facts.iter().enumerate() {
            fact.variables.iter().for_each(|variable| mentions.entry(variable.clone()).or_default().push(position));
        }
        Some(Nearby { equations, flags, implied_flags, facts, mentions })
    }

    /// Whether none of the goals can hold, as far as the premises near them show.
    pub fn refutes(&self, goals: &[Term], session: &mut Session) -> Result<bool, Stop> {
        let mut all = Variables::default();
        let either = Term::some(goals.iter().map(|goal| self.weakened(goal, &mut all)));
        let mut formulas: Vec<_> = all.iter().filter_map(|name| Some((*self.equations.get(name)?).clone())).collect();
        if 2 * formulas.len() > self.equations.len() {
            return Ok(false);
        }
        formulas.push(either);
        let usual = session.set_patience(Some(PATIENCE));
        let result = session.refutes(&formulas);
        session.set_patience(usual);
        result
    }

    /// Adds the variables that the result depends on to `all`.
    fn weakened(&self, goal: &Term, all: &mut Variables) -> Term {
        let parts = self.flags.get(goal).cloned().unwrap_or_else(|| goal.conjuncts());
        let mut pending: Vec<_> = parts.iter().filter_map(|part| self.flags.get_index_of(part)).collect();
        let mut is_implied = FixedBitSet::with_capacity(self.flags.len());
        while let Some(flag) = pending.pop() {
            if !is_implied.put(flag) {
                pending.extend(&self.implied_flags[flag]);
            }
        }
        let mut kept: IndexSet<_> = parts.into_iter().filter(|part| !self.flags.contains_key(part)).collect();
        let (mut cone, mut next) = (Variables::from_iter(kept.iter().flat_map(Term::variables)), 0);
        while let Some(variable) = cone.get_index(next) {
            cone.extend(self.equations.get(variable).map(|equation| equation.variables()).unwrap_or_default());
            next += 1;
        }
        for mentions in cone.iter().filter_map(|variable| self.mentions.get(variable)) {
            let is_near = |fact: &&Fact| match fact.flag {
                None if mentions.len() <= MOST_MENTIONS => true,
                flag => flag.is_none_or(|it| is_implied[it]) && fact.variables.iter().all(|it| cone.contains(it)),
            };
            kept.extend(mentions.iter().map(|at| &self.facts[*at]).filter(is_near).map(|it| it.condition.clone()));
        }
        all.extend(cone);
        Term::all(kept)
    }
}

//! Which bits stand for which variable, and operations on diagrams that count their work.

use std::cell::{Cell, RefCell};

use biodivine_lib_bdd::{Bdd, BddValuation, BddVariable, BddVariableSet, op_function};
use dashu_base::BitTest;
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::kernel::{Code, Coding, Encoding};
use crate::logic::{Domain, Integer, Operator, Sort, Term, Value, Variable};
use crate::smt::{Budget, Stop};
use std::rc::Rc;

const MOST_NODES: usize = 400_000;
const MOST_BITS: usize = 8_000;
const WIDEST: usize = 40;

pub(super) fn too_large() -> Stop {
    Stop::gave_up("the state space is too large for decision diagrams")
}

pub fn coding_of(domain: &Domain) -> Option<Coding> {
    let size = domain.size()?;
    match domain {
        Domain::Range(Value::Int(low), _) => {
            Some(Coding::Offset(low.clone(), (size - Integer::ONE).bit_len())).filter(|coding| coding.width() <= WIDEST)
        }
        _ => (0..usize::try_from(size).ok()?)
            .map(|at| domain.value_at(at.into()))
            .collect::<Option<_>>()
            .map(Coding::Listed),
    }
}

/// `offset` plus an unsigned number, lowest bit first. Sums grow a bit, so nothing wraps.
#[derive(Clone)]
pub(super) struct Word {
    pub offset: Integer,
    pub bits: Vec<Bdd>,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Truth(Rc<Bdd>),
    Word(Rc<Word>),
    Cases(Rc<Vec<(Value, Bdd)>>),
}

pub(super) fn next(bit: BddVariable) -> BddVariable {
    BddVariable::from_index(bit.to_index() + 1)
}

pub struct Space<'a> {
    pub(super) set: BddVariableSet,
    pub(super) variables: IndexMap<Variable, Code>,
    pub(super) meanings: RefCell<FxHashMap<Term, Meaning>>,
    /// Where a division translated so far has a zero divisor.
    pub(super) undefined: RefCell<Bdd>,
    /// Nodes that may still be made. Unlike time, this is the same in every run.
    work: &'a Cell<usize>,
    budget: &'a Budget,
}

impl<'a> Space<'a> {
    /// Variables that one of `conditions` compares get interleaved bits; the others keep their order.
    pub fn new(
        codings: &IndexMap<Variable, Coding>,
        conditions: &[Term],
        work: &'a Cell<usize>,
        budget: &'a Budget,
    ) -> Result<Space<'a>, Stop> {
        let mut compared = UnionFind::new(codings.len());
        for condition in conditions {
            condition.visit(&mut |part| {
                let Some((Operator::Equal | Operator::Less | Operator::LessEqual, sides)) = part.as_operation() else {
                    return;
                };
                if *sides[0].sort() != Sort::Bool || part.size() <= 4 {
                    let mut members =
                        part.variables().into_iter().filter_map(|variable| codings.get_index_of(&variable));
                    let first = members.next().unwrap_or(0);
                    members.for_each(|member| _ = compared.union(first, member));
                }
            });
        }
        let mut groups = IndexMap::<usize, Vec<usize>>::new();
        (0..codings.len()).for_each(|position| groups.entry(compared.find(position)).or_default().push(position));
        let (mut bits, mut count) = (vec![Vec::new(); codings.len()], 0);
        for group in groups.values() {
            let widest = group.iter().map(|member| codings[*member].width()).max().unwrap_or(0);
            // Many narrow variables are better kept whole.
            for members in group.chunks(if widest <= 4 && group.len() > 8 { 1 } else { group.len() }) {
                for bit in (0..widest).rev() {
                    for member in members.iter().filter(|member| bit < codings[**member].width()) {
                        bits[*member].insert(0, BddVariable::from_index(count.min(MOST_BITS)));
                        count += 2;
                    }
                }
            }
        }
        if count > MOST_BITS {
            return Err(too_large());
        }
        let set = BddVariableSet::new_anonymous(count as u16);
        let variables = codings
            .iter()
            .zip(bits)
            .map(|((variable, coding), current)| (variable.clone(), Code { coding: coding.clone(), current }));
        Ok(Space {
            undefined: RefCell::new(set.mk_false()),
            set,
            variables: variables.collect(),
            meanings: RefCell::default(),
            work,
            budget,
        })
    }

    pub fn encoding(&self) -> Encoding {
        Encoding { bit_count: self.set.num_vars(), variables: self.variables.clone() }
    }

    pub fn constant(&self, truth: bool) -> Bdd {
        if truth { self.set.mk_true() } else { self.set.mk_false() }
    }

    fn charge(&self, result: Bdd) -> Result<Bdd, Stop> {
        let before = self.work.get();
        self.work.set(before.checked_sub(result.size() + 8).ok_or(Stop::Spent)?);
        if before >> 10 != self.work.get() >> 10 && self.budget.is_out_of_time() {
            return Err(Stop::Spent);
        }
        if result.size() > MOST_NODES { Err(too_large()) } else { Ok(result) }
    }

    pub(super) fn apply(
        &self,
        left: &Bdd,
        right: &Bdd,
        operator: fn(Option<bool>, Option<bool>) -> Option<bool>,
    ) -> Result<Bdd, Stop> {
        match operator(left.as_bool(), right.as_bool()) {
            Some(truth) => Ok(self.constant(truth)),
            None => self.charge(Bdd::binary_op_with_limit(MOST_NODES, left, right, operator).ok_or_else(too_large)?),
        }
    }

    pub fn and(&self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stop> {
        match (left.is_true(), right.is_true()) {
            (true, _) => Ok(right.clone()),
            (_, true) => Ok(left.clone()),
            _ => self.apply(left, right, op_function::and),
        }
    }

    pub fn or(&self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stop> {
        match (left.is_false(), right.is_false()) {
            (true, _) => Ok(right.clone()),
            (_, true) => Ok(left.clone()),
            _ => self.apply(left, right, op_function::or),
        }
    }

    pub fn without(&self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stop> {
        self.apply(left, right, op_function::and_not)
    }

    /// `∃ bits. left ∧ right`
    pub fn project(&self, left: &Bdd, right: &Bdd, bits: &[BddVariable]) -> Result<Bdd, Stop> {
        if bits.is_empty() || left.is_false() || right.is_false() {
            return self.and(left, right);
        }
        self.charge(Bdd::binary_op_with_exists(left, right, op_function::and, bits))
    }

    pub fn bits_of<'v>(&self, variables: impl IntoIterator<Item = &'v Variable>) -> Vec<BddVariable> {
        variables
            .into_iter()
            .filter_map(|variable| self.variables.get(variable))
            .flat_map(|bits| bits.current.clone())
            .collect()
    }

    /// The state with every variable at its lowest value.
    pub fn origin(&self) -> BddValuation {
        BddValuation::all_false(self.set.num_vars())
    }

    /// A member of a set that is not empty, as close to `preferred` as a greedy walk gets.
    pub fn pick(&self, set: &Bdd, preferred: &BddValuation) -> BddValuation {
        let (mut state, mut node) = (preferred.clone(), set.root_pointer());
        while !node.is_terminal() {
            let (bit, children) = (set.var_of(node), [set.low_link_of(node), set.high_link_of(node)]);
            let value = state.value(bit) != children[usize::from(state.value(bit))].is_zero();
            state.set_value(bit, value);
            node = children[usize::from(value)];
        }
        state
    }

    /// The members of `set` that agree with `state` on `bits`.
    pub fn agreeing(&self, set: &Bdd, state: &BddValuation, bits: &[BddVariable]) -> Result<Bdd, Stop> {
        self.charge(set.select(&bits.iter().map(|bit| (*bit, state.value(*bit))).collect::<Vec<_>>()))
    }

    pub fn value(&self, variable: &Variable, state: &BddValuation) -> Option<Value> {
        let bits = self.variables.get(variable)?;
        let number = bits.current.iter().rev().fold(0, |number, bit| 2 * number + usize::from(state.value(*bit)));
        match &bits.coding {
            Coding::Offset(low, _) => Some(Value::Int(low + Integer::from(number))),
            Coding::Listed(values) => values.get(number).cloned(),
        }
    }

    /// The states in which a variable's bits stand for a value.
    pub fn coded(&self, variable: &Variable) -> Result<Bdd, Stop> {
        match &self.variables[variable].coding {
            Coding::Listed(values) if !values.len().is_power_of_two() => {
                let mut each = (0..values.len()).map(|number| self.number(&self.variables[variable].current, number));
                each.try_fold(self.constant(false), |all, one| self.or(&all, &one))
            }
            _ => Ok(self.constant(true)),
        }
    }

    pub(super) fn number(&self, bits: &[BddVariable], number: usize) -> Bdd {
        let literals: Vec<_> = bits.iter().enumerate().map(|(at, bit)| (*bit, number >> at & 1 == 1)).collect();
        self.set.mk_conjunctive_clause(&biodivine_lib_bdd::BddPartialValuation::from_values(&literals))
    }

    /// Where the terms translated since the last call divide by zero.
    pub fn take_undefined(&self) -> Bdd {
        let undefined = self.undefined.replace(self.constant(false));
        if !undefined.is_false() {
            // A remembered meaning would not report its division again.
            self.meanings.borrow_mut().clear();
        }
        undefined
    }
}

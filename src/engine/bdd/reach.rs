//! The exact reachable states of a finite, call-free procedure.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashMap};

use biodivine_lib_bdd::{Bdd, BddVariable};
use rustc_hash::FxHashMap;

use super::codings::Prepared;
use super::space::{Space, next};
use crate::ir::{Action, Check, INITIAL, Location, Procedure};
use crate::logic::{Term, Value, Variable};
use crate::smt::{Budget, Stop};

/// An edge as a relation.
pub(super) struct Transfer {
    pub relation: Bdd,
    /// Where it divides by zero.
    undefined: Bdd,
    /// Where an assigned value has no code.
    uncovered: Bdd,
    pub written: Vec<BddVariable>,
    /// Of variables that are dead afterwards.
    dying: Vec<BddVariable>,
}

/// States that got to a location in one round, and the edges and earlier arrivals that they came from.
pub(super) struct Arrival {
    pub states: Bdd,
    pub sources: Vec<(usize, usize)>,
}

pub struct Reach<'a> {
    pub(super) space: Space<'a>,
    pub(super) prepared: Prepared,
    transfers: Vec<OnceCell<Transfer>>,
    pub(super) arrivals: Vec<Arrival>,
    /// At each loop head.
    pub(super) reached: FxHashMap<Location, Bdd>,
    /// The failing edges and arrivals of each violated check, earliest first.
    pub(super) failures: FxHashMap<Check, Vec<(usize, usize)>>,
    /// False if the search stopped early: when it had found every check violated, or was out of work.
    pub complete: bool,
}

impl<'a> Reach<'a> {
    /// With `enough`, stops once that many checks are violated.
    pub fn new(
        graph: &Procedure,
        enough: Option<usize>,
        work: &'a Cell<usize>,
        budget: &'a Budget,
    ) -> Result<Reach<'a>, Stop> {
        let mut prepared = Prepared::new(graph)?;
        let related = |action: &Action| match action {
            Action::Assign(pairs) => pairs.iter().map(|(to, value)| to.term().equals(value)).collect(),
            _ => action.terms().into_iter().cloned().collect::<Vec<_>>(),
        };
        let conditions: Vec<Term> = prepared.edges.iter().flat_map(|edge| related(&edge.action)).collect();
        loop {
            let mut reach = Reach {
                space: Space::new(&prepared.codings, &conditions, work, budget)?,
                transfers: prepared.edges.iter().map(|_| OnceCell::new()).collect(),
                prepared,
                arrivals: Vec::new(),
                reached: FxHashMap::default(),
                failures: FxHashMap::default(),
                complete: false,
            };
            let (variable, value) = match reach.explore(enough) {
                Ok(Some(overflow)) => overflow,
                Err(stop) if reach.failures.is_empty() => return Err(stop),
                _ => return Ok(reach),
            };
            if let Err(stop) = reach.prepared.widen(&variable, value) {
                return if reach.failures.is_empty() { Err(stop) } else { Ok(reach) };
            }
            prepared = reach.prepared;
        }
    }

    pub(super) fn initial_states(&self) -> Result<Bdd, Stop> {
        let mut live = self.prepared.live[INITIAL].ones().map(|at| &self.prepared.variables[at]);
        live.try_fold(self.space.constant(true), |all, variable| self.space.and(&all, &self.space.coded(variable)?))
    }

    /// Breadth first, so that traces are short. Returns a value that a variable's coding lacks, if it meets one.
    fn explore(&mut self, enough: Option<usize>) -> Result<Option<(Variable, Value)>, Stop> {
        let (order, heads) = self.prepared.shape.order([INITIAL]);
        let rank: FxHashMap<_, _> = order.iter().enumerate().map(|(rank, location)| (*location, rank)).collect();
        let mut pending = BTreeMap::from([((0, 0), Arrival { states: self.initial_states()?, sources: Vec::new() })]);
        while let Some(((round, position), mut arrival)) = pending.pop_first() {
            let location = order[position];
            if heads[location] {
                let known = self.reached.remove(&location).unwrap_or_else(|| self.space.constant(false));
                arrival.states = self.space.without(&arrival.states, &known)?;
                self.reached.insert(location, self.space.or(&known, &arrival.states)?);
            }
            // It is on record before anything refers to it, since the search may stop at any edge.
            self.arrivals.push(arrival);
            let (number, arrival) = (self.arrivals.len() - 1, &self.arrivals[self.arrivals.len() - 1]);
            for &index in self.prepared.shape.outgoing[location].iter().filter(|_| !arrival.states.is_false()) {
                if let Some(overflow) = self.overflow(index, &arrival.states)? {
                    return Ok(Some(overflow));
                }
                let (edge, after) = (&self.prepared.edges[index], self.after(index, &arrival.states)?);
                if after.is_false() {
                    continue;
                }
                if let Some(check) = edge.check() {
                    self.failures.entry(check).or_default().push((index, number));
                    continue;
                }
                let key = (round + usize::from(rank[&edge.to] <= position), rank[&edge.to]);
                let waiting = pending
                    .entry(key)
                    .or_insert_with(|| Arrival { states: self.space.constant(false), sources: Vec::new() });
                waiting.states = self.space.or(&waiting.states, &after)?;
                waiting.sources.push((index, number));
            }
            if enough == Some(self.failures.len()) {
                return Ok(None);
            }
        }
        self.complete = true;
        Ok(None)
    }

    fn overflow(&self, index: usize, states: &Bdd) -> Result<Option<(Variable, Value)>, Stop> {
        let (space, transfer) = (&self.space, self.transfer(index)?);
        if !space.and(states, &transfer.undefined)?.is_false() {
            return Err(Stop::gave_up("a divisor can be zero"));
        }
        let outside = space.and(states, &transfer.uncovered)?;
        let (false, Action::Assign(pairs)) = (outside.is_false(), &self.prepared.edges[index].action) else {
            return Ok(None);
        };
        let state = space.pick(&outside, &space.origin());
        for (variable, term) in pairs {
            let value = term.substitute(|read| space.value(read, &state).map(Term::from));
            if space.condition(&variable.term().equals(&value))?.is_false() {
                return Ok(Some((variable.clone(), value.as_value().ok_or_else(super::space::too_large)?.clone())));
            }
        }
        Err(super::space::too_large())
    }

    pub(super) fn transfer(&self, index: usize) -> Result<&Transfer, Stop> {
        if let Some(known) = self.transfers[index].get() {
            return Ok(known);
        }
        let (space, Prepared { edges, live, variables, .. }) = (&self.space, &self.prepared);
        let (edge, mut uncovered) = (&edges[index], space.constant(false));
        let written = space.bits_of(edge.action.writes());
        let mut relation = space.constant(true);
        if let Action::Assign(pairs) = &edge.action {
            for (variable, value) in pairs {
                let bits = &space.variables[variable];
                let later = space.coded_as(&bits.coding, &bits.current.iter().copied().map(next).collect::<Vec<_>>());
                relation = space.and(&relation, &space.equal(&later, &space.meaning(value)?)?)?;
            }
            uncovered = space
                .project(&relation, &space.constant(true), &written.iter().copied().map(next).collect::<Vec<_>>())?
                .not();
        } else {
            relation = space.condition(edge.action.terms()[0])?;
            for variable in edge.action.writes() {
                relation = space.and(&relation, &space.coded(variable)?)?;
            }
        }
        let is_dead = |variable: &&Variable| variables.get_index_of(*variable).is_none_or(|at| !live[edge.to][at]);
        let ending = live[edge.from].difference(&live[edge.to]).map(|at| &variables[at]);
        let dying = space.bits_of(ending.chain(edge.action.writes().into_iter().filter(is_dead)));
        Ok(self.transfers[index].get_or_init(|| Transfer {
            relation,
            undefined: space.take_undefined(),
            uncovered,
            written,
            dying,
        }))
    }

    fn after(&self, index: usize, states: &Bdd) -> Result<Bdd, Stop> {
        let (space, Transfer { relation, written, dying, .. }) = (&self.space, self.transfer(index)?);
        match &self.prepared.edges[index].action {
            _ if self.prepared.edges[index].fails() => space.and(states, relation),
            Action::Assign(_) => {
                let later = space.project(states, relation, &[&written[..], dying].concat())?;
                Ok(renamed(later, written.iter().map(|bit| (next(*bit), *bit)).collect()))
            }
            _ => space.project(&space.project(states, &space.constant(true), written)?, relation, dying),
        }
    }

    /// The states from which an edge can lead into `states`.
    pub(super) fn before(&self, index: usize, states: &Bdd) -> Result<Bdd, Stop> {
        let (space, Transfer { relation, written, .. }) = (&self.space, self.transfer(index)?);
        match &self.prepared.edges[index].action {
            Action::Assign(_) => {
                let later = renamed(states.clone(), written.iter().map(|bit| (*bit, next(*bit))).collect());
                space.project(&later, relation, &written.iter().copied().map(next).collect::<Vec<_>>())
            }
            _ => space.project(states, relation, written),
        }
    }
}

fn renamed(mut set: Bdd, renaming: HashMap<BddVariable, BddVariable>) -> Bdd {
    if !renaming.is_empty() {
        // SAFETY: each bit moves to its neighbour, which the set does not use, so the order is kept.
        unsafe { set.rename_variables(&renaming) };
    }
    set
}

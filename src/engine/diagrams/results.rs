//! What the reachable states yield: traces, invariants and extreme values.

use biodivine_lib_bdd::Bdd;
use rustc_hash::FxHashMap;

use super::{Coding, Reach};
use crate::cfg::{Action, Check, INITIAL, Location};
use crate::engine::Stop;
use crate::logic::{Integer, Term, Value, Variable};

/// An edge, or the start if there is none, with the values that it picked.
pub type Choice = (Option<usize>, Vec<(Variable, Value)>);

impl Reach<'_> {
    pub fn violates(&self, check: &Check) -> bool {
        self.failures.contains_key(check)
    }

    /// A shortest way to a violated check.
    pub fn trace(&self, check: &Check) -> Result<Vec<Choice>, Stop> {
        let (space, prepared) = (&self.space, &self.prepared);
        let (edge, mut at) = self.failures[check][0];
        let mut state =
            space.pick(&space.and(&self.arrivals[at].states, &self.transfer(edge)?.relation)?, &space.origin());
        let live = |location: Location| prepared.live[location].ones().map(|position| &prepared.variables[position]);
        let values = |variables: Vec<&Variable>, state: &_| {
            variables
                .into_iter()
                .filter_map(|variable| Some((variable.clone(), space.value(variable, state)?)))
                .collect()
        };
        let mut choices = vec![(Some(edge), Vec::new())];
        'walk: while !self.arrivals[at].sources.is_empty() {
            for &(index, earlier) in &self.arrivals[at].sources {
                let edge = &prepared.edges[index];
                let here = space.agreeing(&space.constant(true), &state, &space.bits_of(live(edge.to)))?;
                let possible = space.and(&self.before(index, &here)?, &self.arrivals[earlier].states)?;
                if !possible.is_false() {
                    let picked =
                        if matches!(edge.action, Action::Havoc(..)) { edge.action.writes() } else { Vec::new() };
                    choices.push((
                        Some(index),
                        values(
                            picked.into_iter().filter(|each| live(edge.to).any(|live| live == *each)).collect(),
                            &state,
                        ),
                    ));
                    (state, at) = (space.pick(&possible, &state), earlier);
                    continue 'walk;
                }
            }
            return Err(Stop::gave_up("a trace could not be followed back"));
        }
        choices.push((None, values(live(INITIAL).collect(), &state)));
        Ok(choices.into_iter().rev().collect())
    }

    /// The greatest value of an integer variable at the error locations of a check.
    pub fn greatest(&self, check: &Check, variable: &Variable) -> Result<Option<Value>, Stop> {
        let (space, mut states) = (&self.space, self.space.constant(false));
        for (_, arrival) in self.failures.get(check).into_iter().flatten() {
            states = space.or(&states, &self.arrivals[*arrival].states)?;
        }
        if states.is_false() {
            return Ok(None);
        }
        for bit in space.bits_of([variable]).into_iter().rev() {
            let set = states.var_select(bit, true);
            states = if set.is_false() { states } else { set };
        }
        Ok(space.value(variable, &space.pick(&states, &space.origin())))
    }

    /// Small enough for a solver to re-check quickly.
    pub fn is_small(&self) -> bool {
        self.reached.values().map(Bdd::size).sum::<usize>() <= 1_500
            && self.space.variables.values().all(|bits| bits.current.len() <= 6)
    }

    fn subject(&self, variable: &Variable) -> Term {
        self.prepared.wrapped.get(variable).map_or(variable.term(), |period| variable.term().modulo(period.clone()))
    }

    fn coded_values(&self, variable: &Variable) -> Vec<Value> {
        match &self.space.variables[variable].coding {
            Coding::Listed(values) => values.clone(),
            Coding::Offset(low, width) => {
                (0..1_usize << width).map(|step| Value::Int(low + Integer::from(step))).collect()
            }
        }
    }

    /// That a variable has one of the values whose code `accepts`, with neighbouring integers as ranges.
    fn among(&self, variable: &Variable, accepts: impl Fn(usize) -> bool) -> Term {
        let (subject, values) = (self.subject(variable), self.coded_values(variable));
        let codes: Vec<usize> = (0..values.len()).filter(|code| accepts(*code)).collect();
        let is_range = matches!(self.space.variables[variable].coding, Coding::Offset(..));
        Term::some(codes.chunk_by(|code, next| is_range && code + 1 == *next).map(|run| {
            let [low, high] = [run[0], run[run.len() - 1]].map(|code| Term::from(values[code].clone()));
            if run.len() == 1 { subject.equals(&low) } else { low.at_most(&subject).and(&subject.at_most(&high)) }
        }))
    }

    fn live_at(&self, head: Location) -> impl Iterator<Item = &Variable> {
        let live = self.prepared.live[head].ones().map(|position| &self.prepared.variables[position]);
        live.filter(|variable| self.space.variables.contains_key(*variable))
    }

    /// The reachable states at a loop head as a formula. Needs `is_small`.
    pub fn invariant(&self, head: Location) -> Term {
        let Some(states) = self.reached.get(&head) else { return false.into() };
        let mut tests = FxHashMap::default();
        for variable in self.live_at(head) {
            let bits = self.space.variables[variable].current.iter().enumerate();
            tests.extend(bits.map(|(at, bit)| (*bit, self.among(variable, |code| code >> at & 1 == 1))));
        }
        let mut terms: Vec<Term> = vec![false.into(), true.into()];
        for node in states.pointers().skip(2) {
            let test = tests.get(&states.var_of(node)).cloned().unwrap_or(false.into());
            terms.push(
                test.choose(&terms[states.high_link_of(node).to_index()], &terms[states.low_link_of(node).to_index()]),
            );
        }
        let coded = self.live_at(head).map(|variable| self.among(variable, |_| true));
        Term::all(coded.chain([terms[states.root_pointer().to_index()].clone()]))
    }

    /// For people: the values that each of the user's variables takes at a loop head, where that is not all of them.
    pub fn ranges(&self, head: Location, owner: &str) -> Term {
        let Some(states) = self.reached.get(&head) else { return false.into() };
        let is_shown = |variable: &&Variable| {
            let in_scope =
                variable.name().split_once("::").is_none_or(|(own, name)| own == owner && !name.contains(' '));
            in_scope && self.space.variables[*variable].current.len() <= 8
        };
        Term::all(self.live_at(head).filter(is_shown).filter_map(|variable| {
            let bits = &self.space.variables[variable].current;
            let own = states.exists_trigger(|bit| !bits.contains(&bit));
            let occurs = |code: usize| !own.and(&self.space.number(bits, code)).is_false();
            let is_whole = !variable.sort().is_number() && (0..self.coded_values(variable).len()).all(occurs);
            Some(self.among(variable, occurs)).filter(|values| !is_whole && values.size() < 40)
        }))
    }
}

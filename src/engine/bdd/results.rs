//! What the reachable states yield: traces, invariants and extreme values.

use super::reach::Reach;
use crate::ir::{Action, Check, INITIAL, Location};
use crate::kernel::{Coding, Evidence};
use crate::logic::{Integer, Routine, Term, Value, Variable};
use crate::smt::Stop;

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

    pub fn evidence(&self) -> Evidence {
        let mut sets: indexmap::IndexMap<_, _> = self.reached.iter().map(|(head, set)| (*head, set.clone())).collect();
        sets.sort_keys();
        Evidence::States(self.space.encoding(), sets)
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

    /// For people: the values that each of the user's variables takes at a loop head, where that is not all of them.
    pub fn ranges(&self, head: Location, owner: Option<&Routine>) -> Term {
        let Some(states) = self.reached.get(&head) else { return false.into() };
        let is_shown = |variable: &&Variable| {
            let in_scope = (variable.name().is_declared()
                || matches!(variable.name(), crate::logic::VariableName::FirstStep(_)))
                && variable.name().routine().is_none_or(|own| Some(own) == owner);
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

/// An edge, or the start if there is none, with the values that it picked.
type Choice = (Option<usize>, Vec<(Variable, Value)>);

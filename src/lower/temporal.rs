//! Durations and the built-in functions. One that looks back becomes a condition on a monitor.

use super::translate::{Translator, unknown};
use crate::diagnostic::{Code, Diagnostic};
use crate::logic::{Integer, Monitor, Rational, Sort, Symbol, Term, Value, VariableName};
use crate::model::typed::{BuiltIn, Expression};
use crate::text::Place;

/// How many ticks a duration is in a library.
pub(super) const TICKS_IN: Symbol = Symbol::Auxiliary("ticks in seconds", 0);

impl Translator<'_> {
    pub fn ticks_in(&mut self, seconds: &Rational, place: Place) -> Term {
        let definitions = self.environment.definitions;
        if definitions.is_library && definitions.options.base_dt.is_none() {
            return Term::apply(TICKS_IN, vec![Value::Real(seconds.clone()).into()], Sort::Int);
        }
        let tick = definitions.options.seconds_per_tick();
        let ticks = Value::Real(seconds / &tick);
        ticks.as_integer().map(Term::integer).unwrap_or_else(|| {
            let error = Diagnostic::new(Code::InvalidConstant, place, format!("this duration is {ticks} ticks"));
            self.report(error.help(format!("use a multiple of `base_dt`, which is {} s", Value::Real(tick))));
            unknown(&Sort::Int)
        })
    }

    pub fn built_in(&mut self, function: BuiltIn, operands: &[Expression]) -> Term {
        let first = &operands[0];
        match function {
            BuiltIn::Min => self.term(first).least(&self.term(&operands[1])),
            BuiltIn::Max => self.term(first).greatest(&self.term(&operands[1])),
            BuiltIn::Clamp => self.term(first).greatest(&self.term(&operands[1])).least(&self.term(&operands[2])),
            BuiltIn::Abs => {
                let (number, zero) = (self.term(first), Term::number(0, &first.sort));
                number.less(&zero).choose(&zero.minus(&number), &number)
            }
            BuiltIn::Prev => self.previous(first),
            BuiltIn::Rose => self.term(first).and(&self.previous(first).negated()),
            BuiltIn::Fell => self.term(first).negated().and(&self.previous(first)),
            BuiltIn::Held => {
                let (condition, length) = (self.remembered(first), self.length(&operands[1], 1));
                Term::integer(length.clone()).at_most(&self.monitor(Monitor::Streak(condition, length)))
            }
            BuiltIn::Recently => {
                let (condition, length) = (self.remembered(first), self.length(&operands[1], 1));
                Term::integer(0).less(&self.monitor(Monitor::Afterglow(condition, length)))
            }
            BuiltIn::Since => {
                let (kept, started) = (self.remembered(first), self.remembered(&operands[1]));
                self.monitor(Monitor::Since(kept, started))
            }
        }
    }

    /// What it reads is no dependency, since the tick has not begun to change it.
    pub fn previous(&mut self, operand: &Expression) -> Term {
        let (reads, conditions) = (self.reads.len(), self.side_conditions.len());
        let subject = self.remembered(operand);
        self.earlier_reads.extend(self.reads.drain(reads..));
        for mut condition in self.side_conditions.split_off(conditions) {
            condition.holds = self.monitor(Monitor::Previous(condition.holds));
            self.side_conditions.push(condition);
        }
        self.monitor(Monitor::Previous(subject))
    }

    /// A term that a monitor evaluates at each point.
    pub fn remembered(&mut self, operand: &Expression) -> Term {
        let outside = (std::mem::take(&mut self.inside_old), std::mem::replace(&mut self.old_is_previous, true));
        let term = self.term(operand);
        (self.inside_old, self.old_is_previous) = outside;
        let lasts = |name: &VariableName| matches!(name, VariableName::State { .. } | VariableName::Monitor(_));
        if let Some(local) = term.variables().iter().find(|variable| !lasts(variable.name())) {
            let error =
                Diagnostic::new(Code::IllegalUse, operand.place, format!("`{local}` has no value between ticks"));
            self.report(error.help("look back at variables of nodes; over a range, use `(forall i in a..b :: …)`"));
        }
        term
    }

    pub fn monitor(&mut self, monitor: Monitor) -> Term {
        if let Monitor::Previous(subject) = &monitor
            && subject.as_value().is_some()
        {
            return subject.clone();
        }
        let variable = monitor.variable();
        self.monitors.insert(variable.clone());
        self.read(&variable)
    }

    pub fn length(&mut self, ticks: &Expression, least: u8) -> Integer {
        let found = self.constant(ticks, Code::InvalidConstant).and_then(|value| value.as_integer());
        if let Some(short) = found.as_ref().filter(|length| **length < least.into() && !self.is_dead) {
            self.error(
                Code::InvalidConstant,
                ticks.place,
                format!("this is {short} ticks, but must be at least {least}"),
            );
        }
        found.unwrap_or_default().max(least.into())
    }
}

//! Writes random statements.

use super::case::Listing;
use super::choices::Choices;
use super::expression::{Expression, Variable, commas};
use super::scope::Scope;
use super::statement::{Procedure, Statement};
use super::value::{HIGHEST, LAST_CELL, Type};

pub struct Body<'a> {
    pub choices: &'a mut Choices,
    pub listing: &'a mut Listing,
    pub scope: &'a Scope,
    pub writable: &'a [Variable],
    pub callees: &'a [Procedure],
}

impl Body<'_> {
    pub fn block(&mut self, depth: u32, in_loop: bool) -> Vec<Statement> {
        let mut block = vec![self.statement(depth, in_loop)];
        while block.len() < 2 + depth as usize && self.choices.chance(60) {
            block.push(self.statement(depth, in_loop));
        }
        block
    }

    pub fn assert(&mut self) -> Statement {
        let claim = self.scope.claim(self.choices);
        Statement::Assert(self.listing.claim("assert", format!("assert {claim};")), claim)
    }

    pub fn assume(&mut self) -> Statement {
        let condition = self.scope.claim(self.choices);
        self.listing.add(format!("assume {condition};"));
        Statement::Assume(condition)
    }

    pub fn assign(&mut self, pairs: Vec<(Variable, Expression)>) -> Statement {
        let (targets, values) = (pairs.iter().map(|pair| &pair.0.name), pairs.iter().map(|pair| &pair.1));
        self.listing.add(format!("{} := {};", commas(targets), commas(values)));
        Statement::Assign(pairs)
    }

    pub fn branch(
        &mut self,
        guard: Option<Expression>,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Statement>,
    ) -> Statement {
        self.listing.add(format!("if ({}) {{", guard.as_ref().map_or("*".into(), Expression::to_string)));
        let then = arm(self, true);
        self.listing.add("} else {");
        let otherwise = arm(self, false);
        self.listing.add("}");
        Statement::If(guard, then, otherwise)
    }

    pub fn guard(&mut self) -> Option<Expression> {
        self.choices.chance(75).then(|| self.scope.expression(self.choices, Type::Bool, 1))
    }

    pub fn call(&mut self, procedure: usize, name: &str, arguments: Vec<Expression>) -> Statement {
        let integers: Vec<_> = self.writable.iter().filter(|variable| variable.kind == Type::Int).collect();
        let result = self.choices.pick(&integers).clone();
        let line = self.listing.add(format!("call {} := {name}({});", result.name, commas(&arguments)));
        Statement::Call { line, procedure, arguments, result }
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> Statement {
        let target = self.choices.pick(self.writable);
        match self.choices.below(if depth == 0 { 11 } else { 15 }) {
            1 | 2 => self.assert(),
            3 if self.choices.chance(40) => self.assume(),
            4 if matches!(target.kind, Type::Int | Type::Bool) => {
                self.listing.add(format!("havoc {}; assume {};", target.name, target.range()));
                Statement::Havoc(target)
            }
            5..=8 if !self.callees.is_empty() => {
                let position = self.choices.below(self.callees.len());
                let callee = &self.callees[position];
                let arguments = callee.parameters.iter().map(|to| self.scope.value_for(self.choices, to, 1)).collect();
                self.call(position, &callee.name, arguments)
            }
            11 | 12 => {
                let guard = self.guard();
                self.branch(guard, |body, _| body.block(depth - 1, in_loop))
            }
            13 | 14 => self.repetition(depth),
            _ if target.kind == Type::Map && self.choices.chance(70) => {
                let [index, value] = [LAST_CELL, HIGHEST].map(|highest| self.scope.within(self.choices, highest, 1));
                self.listing.add(format!("{}[{index}] := {value};", target.name));
                Statement::Assign(vec![(target.clone(), Expression::Store([target.read(), index, value].into()))])
            }
            _ => self.assignment(target, in_loop),
        }
    }

    fn assignment(&mut self, first: Variable, in_loop: bool) -> Statement {
        let second = self.choices.pick(self.writable);
        let second = (second.name != first.name && self.choices.chance(30)).then_some(second);
        let pair = |target: Variable| {
            // Arithmetic on a real in a loop could give endlessly many states.
            let depth = if in_loop && target.kind == Type::Real { 0 } else { 2 };
            let value = self.scope.value_for(self.choices, &target, depth);
            (target, value)
        };
        let pairs = [first].into_iter().chain(second).map(pair).collect();
        self.assign(pairs)
    }

    fn repetition(&mut self, depth: u32) -> Statement {
        let guard = self.guard();
        self.listing.add(format!("while ({})", guard.as_ref().map_or("*".into(), Expression::to_string)));
        let invariants = Vec::from_iter(self.choices.chance(25).then(|| {
            let claim = self.scope.claim(self.choices);
            Statement::Assert(self.listing.claim("loop-invariant", format!("invariant {claim};")), claim)
        }));
        self.listing.add("{");
        let body = self.block(depth - 1, true);
        self.listing.add("}");
        Statement::While { invariants, guard, body }
    }
}

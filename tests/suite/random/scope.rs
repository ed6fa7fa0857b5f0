//! Makes random, well-typed expressions from what is visible at some place.

use super::choices::Choices;
use super::expression::{Expression, Slot, Variable};
use super::value::{HIGHEST, LAST_CELL, Type};

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub position: usize,
    pub parameters: Vec<Variable>,
    pub result: Type,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub unknown_functions: Vec<Variable>,
    /// The results of dividing by zero, if the file does that.
    pub quotients: Option<Variable>,
    /// Whichever of `old` and `prev` may be used.
    pub looking_back: Vec<&'static str>,
    /// What only `prev` may read, since that makes no dependency.
    pub delayed: Vec<Variable>,
    /// The few names that all declarations share, so that they clash. Without any there are no quantifiers.
    pub names: Vec<&'static str>,
    pub bound: usize,
}

impl Scope {
    /// Hides whatever had the name.
    pub fn declare(&mut self, variable: &Variable) {
        self.variables.retain(|other| other.name != variable.name);
        self.variables.push(variable.clone());
    }

    pub fn bind(&mut self, name: &str, kind: Type, highest: Option<i64>) -> Variable {
        let variable = Variable { name: name.into(), kind, slot: Slot::Bound(self.bound), highest };
        self.bound += 1;
        self.declare(&variable);
        variable
    }

    /// Takes a name that is not yet among `taken`.
    pub fn fresh_name(&self, choices: &mut Choices, taken: &mut Vec<String>) -> String {
        let free: Vec<_> = self.names.iter().filter(|name| !taken.iter().any(|other| other == *name)).collect();
        let name = if free.is_empty() { format!("v{}", taken.len()) } else { choices.pick(&free).to_string() };
        taken.push(name.clone());
        name
    }

    pub fn has(&self, kind: Type) -> bool {
        self.variables.iter().any(|variable| variable.kind == kind)
    }

    /// Prefers the latest declarations, which are the bound variables and the locals.
    fn variable(&self, choices: &mut Choices, kind: Type) -> Option<&Variable> {
        let matching: Vec<_> = self.variables.iter().rev().filter(|variable| variable.kind == kind).collect();
        (!matching.is_empty()).then(|| if choices.chance(70) { choices.pick(&matching) } else { matching[0] })
    }

    pub fn expression(&self, choices: &mut Choices, kind: Type, depth: u32) -> Expression {
        if depth == 0 || !choices.chance(if kind == Type::Bool { 90 } else { 60 }) {
            return self.leaf(choices, kind);
        }
        let functions: Vec<_> = self.functions.iter().filter(|function| function.result == kind).collect();
        match choices.below(12) {
            7..=9 if !functions.is_empty() => {
                let function = choices.pick(&functions);
                self.application(choices, function, depth - 1)
            }
            9 | 10 if !self.looking_back.is_empty() => self.look_back(choices, kind, depth - 1),
            11 => Expression::If([Type::Bool, kind, kind].map(|kind| self.expression(choices, kind, depth - 1)).into()),
            _ => match kind {
                Type::Bool => self.condition(choices, depth - 1),
                Type::Int => self.integer(choices, depth - 1),
                Type::Real => self.real(choices, depth - 1),
                Type::Map => {
                    let (map, index) = (self.expression(choices, kind, depth - 1), self.within(choices, LAST_CELL, 0));
                    Expression::Store([map, index, self.within(choices, HIGHEST, depth - 1)].into())
                }
            },
        }
    }

    /// An integer from 0 to `highest`.
    pub fn within(&self, choices: &mut Choices, highest: i64, depth: u32) -> Expression {
        let number = self.expression(choices, Type::Int, depth);
        let fits = match &number {
            Expression::Literal(value) => return Expression::integer(value.integer() % (highest + 1)),
            Expression::Variable(variable) => variable.highest.is_some_and(|own| own <= highest),
            _ => false,
        };
        if fits { number } else { number.join("mod", Expression::integer(highest + 1)) }
    }

    /// A value that keeps the variable in its range.
    pub fn value_for(&self, choices: &mut Choices, variable: &Variable, depth: u32) -> Expression {
        match (variable.kind, variable.highest) {
            (Type::Int, Some(highest)) => self.within(choices, highest, depth),
            (kind, _) => self.expression(choices, kind, depth),
        }
    }

    /// A condition that is more often true than a random one, so that some get proved.
    pub fn claim(&self, choices: &mut Choices) -> Expression {
        let claim = self.expression(choices, Type::Bool, 2);
        if choices.chance(60) { claim.join("||", self.expression(choices, Type::Bool, 2)) } else { claim }
    }

    pub fn application(&self, choices: &mut Choices, function: &Function, depth: u32) -> Expression {
        let argument = |parameter: &Variable| {
            if parameter.kind == function.result && parameter.highest.is_none() && choices.chance(20) {
                self.application(choices, function, 0)
            } else {
                self.value_for(choices, parameter, depth)
            }
        };
        let arguments = function.parameters.iter().map(argument).collect();
        Expression::Apply(function.name.clone(), function.position, arguments)
    }

    /// `body` gets the scope with the bound variable.
    pub fn quantified(
        &self,
        choices: &mut Choices,
        body: impl FnOnce(&Scope, &mut Choices) -> Expression,
    ) -> Expression {
        let (mut inner, kind) = (self.clone(), choices.pick(&[Type::Int, Type::Int, Type::Bool]));
        let variable = inner.bind(self.names[choices.pick(&[0, 0, 0, 0, 1, 2])], kind, Some(1 + choices.up_to(1)));
        // A bound variable has no value in the tick before, so it must not capture a name in a monitor's text either.
        inner.variables.retain(|other| !(other.name.contains('(') && other.name.contains(&variable.name)));
        inner.looking_back.retain(|operator| *operator != "prev");
        Expression::Quantified(choices.pick(&["forall", "exists"]), variable, body(&inner, choices).into())
    }

    /// Mostly relates the latest variable to another, so that mixing up the two changes the value.
    pub fn relation(&self, choices: &mut Choices) -> Expression {
        let (latest, others) = self.variables.split_last().unwrap();
        match others.iter().rfind(|other| other.kind == latest.kind) {
            Some(other) if choices.chance(75) => latest.read().join(choices.pick(&["==", "!="]), other.read()),
            _ => self.expression(choices, Type::Bool, 1),
        }
    }

    pub fn look_back(&self, choices: &mut Choices, kind: Type, depth: u32) -> Expression {
        let mut inner = Scope { looking_back: vec![], ..self.clone() };
        let operator = match choices.pick(&self.looking_back) {
            "prev" if kind == Type::Bool => choices.pick(&["prev", "rose", "fell"]),
            operator => operator,
        };
        if operator == "prev" {
            self.delayed.iter().for_each(|variable| inner.declare(variable));
        }
        Expression::Unary(operator, inner.expression(choices, kind, depth).into())
    }

    fn leaf(&self, choices: &mut Choices, kind: Type) -> Expression {
        if kind == Type::Bool && self.has(Type::Int) && choices.chance(if self.has(kind) { 50 } else { 95 }) {
            return self.comparison(choices, 0);
        }
        let variable = if kind == Type::Map || choices.chance(75) { self.variable(choices, kind) } else { None };
        variable.map_or_else(|| Expression::Literal(choices.pick(&kind.values(3))), Variable::read)
    }

    fn comparison(&self, choices: &mut Choices, depth: u32) -> Expression {
        let operator = choices.pick(&["==", "!=", "<", "<=", ">"]);
        let Some(left) = self.variable(choices, Type::Int).filter(|_| depth == 0 || choices.chance(50)) else {
            return self
                .expression(choices, Type::Int, depth)
                .join(operator, self.expression(choices, Type::Int, depth));
        };
        let right = choices.chance(70).then(|| self.expression(choices, Type::Int, depth));
        let right = right.filter(|right| !matches!(right, Expression::Variable(other) if other.name == left.name));
        let literal = || Expression::integer(choices.up_to(left.highest.unwrap_or(HIGHEST)));
        left.read().join(operator, right.unwrap_or_else(literal))
    }

    fn condition(&self, choices: &mut Choices, depth: u32) -> Expression {
        let (kind, operators): (_, &[_]) = match choices.below(12) {
            3..=5 => (Type::Bool, &["&&", "||", "==>", "<==>"]),
            6 => return Expression::Unary("!", self.expression(choices, Type::Bool, depth).into()),
            7 | 8 if self.has(Type::Real) => (Type::Real, &["==", "<", "<="]),
            9 if self.has(Type::Map) => (Type::Map, &["==", "!="]),
            10 | 11 if !self.names.is_empty() => {
                return self.quantified(choices, |inner, choices| inner.expression(choices, Type::Bool, depth.max(1)));
            }
            _ => return self.comparison(choices, depth.max(1)),
        };
        self.expression(choices, kind, depth).join(choices.pick(operators), self.expression(choices, kind, depth))
    }

    fn integer(&self, choices: &mut Choices, depth: u32) -> Expression {
        let operand = |choices: &mut Choices, kind| self.expression(choices, kind, depth);
        let cell = |choices: &mut Choices| self.within(choices, LAST_CELL, depth);
        match (choices.below(14), &self.quotients) {
            (1 | 2, _) => operand(choices, Type::Int)
                .join(choices.pick(&["*", "div", "mod"]), Expression::integer(choices.pick(&[2, 3, -2]))),
            (3, _) => Expression::Unary("-", operand(choices, Type::Int).into()),
            (4, _) if self.has(Type::Real) => Expression::Unary("int", operand(choices, Type::Real).into()),
            (5..=7, _) if self.has(Type::Map) => {
                Expression::Select([operand(choices, Type::Map), cell(choices)].into())
            }
            (8..=10, _) if !self.unknown_functions.is_empty() => {
                Expression::Unknown(choices.pick(&self.unknown_functions), cell(choices).into())
            }
            (11.., Some(table)) => {
                let divisor =
                    if choices.chance(30) { self.within(choices, HIGHEST, 0) } else { Expression::integer(0) };
                Expression::Quotient(table.clone(), [cell(choices), divisor].into())
            }
            _ => operand(choices, Type::Int).join(choices.pick(&["+", "-"]), operand(choices, Type::Int)),
        }
    }

    fn real(&self, choices: &mut Choices, depth: u32) -> Expression {
        let operand = |choices: &mut Choices, kind| self.expression(choices, kind, depth);
        match choices.below(3) {
            0 => Expression::Unary("real", operand(choices, Type::Int).into()),
            1 => operand(choices, Type::Real).join(choices.pick(&["+", "-"]), operand(choices, Type::Real)),
            _ => {
                let factor = Expression::Literal(choices.pick(&Type::Real.values(0)[1..]));
                operand(choices, Type::Real).join(choices.pick(&["*", "/"]), factor)
            }
        }
    }
}

//! The operators that look at earlier points. Each keeps its present value and its memory in the state.

use super::background::Background;
use super::choices::Choices;
use super::expression::{Context, Expression, Variable};
use super::value::{State, Type, Value};

enum Operator {
    Prev,
    Rose,
    Fell,
    Held(i64),
    Recently(i64),
    /// What must have stayed true since the operand was.
    Since(Expression),
}

pub struct Monitor {
    operator: Operator,
    operand: Expression,
    /// The memory is in the next slot.
    slot: usize,
}

impl Monitor {
    /// Declares a variable that has the source text for its name, so later monitors nest it.
    pub fn random(choices: &mut Choices, background: &mut Background) -> Monitor {
        let kind = if choices.chance(15) { Type::Int } else { Type::Bool };
        let (operand, ticks) = (background.scope.expression(choices, kind, 0), choices.pick(&[1, 2, 2, 3, 4, 9]));
        let (name, operator) = match if kind == Type::Int { 0 } else { choices.below(8) } {
            0 => (format!("prev({operand})"), Operator::Prev),
            1 => (format!("rose({operand})"), Operator::Rose),
            2 => (format!("fell({operand})"), Operator::Fell),
            3 | 4 => (format!("held({operand}, {ticks})"), Operator::Held(ticks)),
            5 | 6 => (format!("recently({operand}, {ticks})"), Operator::Recently(ticks)),
            _ => {
                let kept = background.scope.expression(choices, kind, 0);
                (format!("since({kept}, {operand})"), Operator::Since(kept))
            }
        };
        let [slot, _] = [(); 2].map(|()| background.slot(&[Value::Int(0)]));
        let variable = Variable { name, kind, slot, highest: None };
        background.scope.declare(&variable);
        Monitor { operator, operand, slot: variable.position() }
    }

    /// Moves on to a new point, at which the monitors before this one already are.
    pub fn observe(&self, functions: &[Expression], state: &mut State, is_first: bool) {
        let (context, memory) = (Context::new(functions, state), state[self.slot + 1]);
        let now = self.operand.value(context);
        let before = if is_first { now } else { memory };
        let (value, memory) = match &self.operator {
            Operator::Prev => (before, now),
            Operator::Rose => (Value::Bool(now.is_true() && !before.is_true()), now),
            Operator::Fell => (Value::Bool(!now.is_true() && before.is_true()), now),
            Operator::Held(ticks) => {
                let streak = if now.is_true() && !is_first { (memory.integer() + 1).min(*ticks) } else { 0 };
                (Value::Bool(streak == *ticks), Value::Int(streak))
            }
            Operator::Recently(ticks) => {
                let left = if now.is_true() && !is_first { *ticks } else { (memory.integer() - 1).max(0) };
                (Value::Bool(left > 0), Value::Int(left))
            }
            Operator::Since(kept) => {
                let value = Value::Bool(now.is_true() || (memory.is_true() && kept.holds(context)));
                (value, value)
            }
        };
        (state[self.slot], state[self.slot + 1]) = (value, memory);
    }
}

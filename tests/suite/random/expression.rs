//! Expressions, as source text and as values. Names only get printed: the oracles go by slots.

use std::fmt;

use super::value::{HIGHEST, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    /// Constants and unknown functions are in the state too, and just never change.
    State(usize),
    /// A parameter of a function or a quantifier's variable, counted from the outermost.
    Bound(usize),
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub kind: Type,
    pub slot: Slot,
    /// For an integer that is known to lie between 0 and this.
    pub highest: Option<i64>,
}

#[derive(Clone)]
pub enum Expression {
    Literal(Value),
    Variable(Variable),
    /// `!`, `-`, `int`, `real`, `old`, or the `prev`, `rose` and `fell` of an update.
    Unary(&'static str, Box<Expression>),
    Binary(Box<Expression>, &'static str, Box<Expression>),
    If(Box<[Expression; 3]>),
    Select(Box<[Expression; 2]>),
    Store(Box<[Expression; 3]>),
    /// A function without a body, whose values are the cells of the variable.
    Unknown(Variable, Box<Expression>),
    /// `div`, where the cells of the variable are the results of dividing by zero.
    Quotient(Variable, Box<[Expression; 2]>),
    Apply(String, usize, Vec<Expression>),
    /// `forall` or `exists`.
    Quantified(&'static str, Variable, Box<Expression>),
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub functions: &'a [Expression],
    pub state: &'a [Value],
    /// What `old` sees. Slots past its end are locals, which `old` leaves alone.
    pub old: &'a [Value],
    /// What `prev` sees.
    pub tick_start: &'a [Value],
    pub bound: &'a [Value],
}

impl Variable {
    pub fn new(name: impl Into<String>, kind: Type, slot: Slot) -> Variable {
        Variable { name: name.into(), kind, slot, highest: Some(HIGHEST) }
    }

    pub fn position(&self) -> usize {
        let (Slot::State(position) | Slot::Bound(position)) = self.slot;
        position
    }

    pub fn values(&self) -> Vec<Value> {
        self.kind.values(self.highest.unwrap())
    }

    pub fn read(&self) -> Expression {
        Expression::Variable(self.clone())
    }

    pub fn declaration(&self) -> String {
        format!("{}: {}", self.name, self.kind)
    }

    /// The condition that the value is one of `values`.
    pub fn range(&self) -> String {
        let within = |name: &str| format!("0 <= {name} && {name} <= {}", self.highest.unwrap());
        match self.kind {
            Type::Int => within(&self.name),
            Type::Map => [0, 1].map(|cell| within(&format!("{}[{cell}]", self.name))).join(" && "),
            _ => "true".into(),
        }
    }
}

impl<'a> Context<'a> {
    pub fn new(functions: &'a [Expression], state: &'a [Value]) -> Context<'a> {
        Context { functions, state, old: state, tick_start: state, bound: &[] }
    }
}

impl Expression {
    pub fn integer(number: i64) -> Expression {
        Expression::Literal(Value::Int(number))
    }

    pub fn join(self, operator: &'static str, right: Expression) -> Expression {
        Expression::Binary(self.into(), operator, right.into())
    }

    pub fn holds(&self, context: Context) -> bool {
        self.value(context).is_true()
    }

    pub fn value(&self, context: Context) -> Value {
        let cell = |map: Value, index: Value| Value::Int(map.cells()[index.integer() as usize]);
        match self {
            Expression::Literal(value) => *value,
            Expression::Variable(variable) => match variable.slot {
                Slot::State(position) => context.state[position],
                Slot::Bound(position) => context.bound[position],
            },
            Expression::Unary(operator, inner) => inner.under(operator, context),
            Expression::Binary(left, operator, right) => left.value(context).combine(operator, right.value(context)),
            Expression::If(parts) => parts[if parts[0].holds(context) { 1 } else { 2 }].value(context),
            Expression::Select(parts) => cell(parts[0].value(context), parts[1].value(context)),
            Expression::Store(parts) => {
                let mut cells = parts[0].value(context).cells();
                cells[parts[1].value(context).integer() as usize] = parts[2].value(context).integer();
                Value::Map(cells)
            }
            Expression::Unknown(table, argument) => cell(context.state[table.position()], argument.value(context)),
            Expression::Quotient(table, parts) => match parts.each_ref().map(|part| part.value(context)) {
                [dividend, Value::Int(0)] => cell(context.state[table.position()], dividend),
                [dividend, divisor] => dividend.combine("div", divisor),
            },
            Expression::Apply(_, function, arguments) => {
                let bound: Vec<_> = arguments.iter().map(|argument| argument.value(context)).collect();
                context.functions[*function].value(Context { bound: &bound, ..context })
            }
            Expression::Quantified(quantifier, variable, body) => {
                let holds = |value| body.holds(Context { bound: &[context.bound, &[value]].concat(), ..context });
                let mut values = variable.values().into_iter();
                Value::Bool(if *quantifier == "forall" { values.all(holds) } else { values.any(holds) })
            }
        }
    }

    fn under(&self, operator: &str, context: Context) -> Value {
        let earlier = || self.value(Context { state: context.tick_start, ..context });
        match operator {
            "old" => {
                let state = [context.old, &context.state[context.old.len()..]].concat();
                self.value(Context { state: &state, ..context })
            }
            "prev" => earlier(),
            "rose" => Value::Bool(self.holds(context) && !earlier().is_true()),
            "fell" => Value::Bool(!self.holds(context) && earlier().is_true()),
            _ => match (operator, self.value(context)) {
                ("!", value) => Value::Bool(!value.is_true()),
                ("real", value) => Value::real(value.integer(), 1),
                ("int", Value::Real(numerator, denominator)) => Value::Int(numerator.div_euclid(denominator)),
                (_, value) => Value::Int(-value.integer()),
            },
        }
    }
}

pub fn commas<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Expression::Literal(value) => write!(out, "{value}"),
            Expression::Variable(variable) => write!(out, "{}", variable.name),
            Expression::Unary(operator, inner) => write!(out, "{operator}({inner})"),
            Expression::Binary(left, operator, right) => write!(out, "({left} {operator} {right})"),
            Expression::If(parts) => write!(out, "(if {} then {} else {})", parts[0], parts[1], parts[2]),
            Expression::Select(parts) => write!(out, "{}[{}]", parts[0], parts[1]),
            Expression::Store(parts) => write!(out, "{}[{} := {}]", parts[0], parts[1], parts[2]),
            Expression::Unknown(table, argument) => write!(out, "{}({argument})", table.name),
            Expression::Quotient(_, parts) => write!(out, "({} div {})", parts[0], parts[1]),
            Expression::Apply(name, _, arguments) => write!(out, "{name}({})", commas(arguments)),
            Expression::Quantified(quantifier, variable, body) => {
                write!(out, "({quantifier} {} :: ", variable.declaration())?;
                if variable.kind == Type::Int {
                    write!(out, "({}) {} ", variable.range(), if *quantifier == "forall" { "==>" } else { "&&" })?;
                }
                write!(out, "{body})")
            }
        }
    }
}

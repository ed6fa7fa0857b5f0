//! A tiny language that can be printed as source and executed exhaustively.

use std::collections::BTreeSet;

use rand::Rng;
use rand_chacha::ChaCha8Rng;

pub type State = Vec<i64>;

pub enum Number {
    Literal(i64),
    Variable(usize),
    Operation(Box<Number>, &'static str, Box<Number>),
}

pub enum Condition {
    Compare(Number, &'static str, Number),
    Join(Box<Condition>, &'static str, Box<Condition>),
}

pub enum Statement {
    Assign(usize, Number),
    /// Any value from 0 to this one.
    Havoc(usize, i64),
    Assume(Condition),
    Assert(Condition),
    If(Option<Condition>, Vec<Statement>, Vec<Statement>),
    While(Option<Condition>, Vec<Statement>),
}

pub fn pick<T: Copy>(random: &mut ChaCha8Rng, options: &[T]) -> T {
    options[random.random_range(0..options.len())]
}

impl Number {
    pub fn random(random: &mut ChaCha8Rng, variables: &[usize], depth: u32) -> Number {
        match random.random_range(0..if depth == 0 { 3 } else { 6 }) {
            0 => Number::Literal(random.random_range(0..4)),
            1 | 2 => Number::Variable(pick(random, variables)),
            3 => {
                let inner = Number::random(random, variables, depth - 1);
                Number::Operation(
                    inner.into(),
                    pick(random, &["*", "div", "mod"]),
                    Number::Literal(pick(random, &[-2, 2, 3])).into(),
                )
            }
            _ => {
                let [left, right] = [(); 2].map(|()| Box::new(Number::random(random, variables, depth - 1)));
                Number::Operation(left, pick(random, &["+", "-"]), right)
            }
        }
    }

    pub fn modulo(self, divisor: i64) -> Number {
        Number::Operation(self.into(), "mod", Number::Literal(divisor).into())
    }

    pub fn value(&self, state: &State) -> i64 {
        let Number::Operation(left, operator, right) = self else {
            return if let Number::Variable(at) = self { state[*at] } else { self.source(&[]).parse().unwrap() };
        };
        let (left, right) = (left.value(state), right.value(state));
        match *operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "div" => left.div_euclid(right),
            _ => left.rem_euclid(right),
        }
    }

    fn source(&self, names: &[String]) -> String {
        match self {
            Number::Literal(number) => number.to_string(),
            Number::Variable(at) => names[*at].clone(),
            Number::Operation(left, operator, right) => {
                format!("({} {operator} {})", left.source(names), right.source(names))
            }
        }
    }
}

impl Condition {
    pub fn random(random: &mut ChaCha8Rng, variables: &[usize], depth: u32) -> Condition {
        if depth > 0 && random.random_bool(0.4) {
            let [left, right] = [(); 2].map(|()| Box::new(Condition::random(random, variables, depth - 1)));
            return Condition::Join(left, pick(random, &["&&", "||", "==>"]), right);
        }
        let (left, right) = (Number::Variable(pick(random, variables)), Number::random(random, variables, 1));
        Condition::Compare(left, pick(random, &["==", "!=", "<", "<=", ">"]), right)
    }

    pub fn holds(&self, state: &State) -> bool {
        match self {
            Condition::Join(left, "&&", right) => left.holds(state) && right.holds(state),
            Condition::Join(left, "||", right) => left.holds(state) || right.holds(state),
            Condition::Join(left, _, right) => !left.holds(state) || right.holds(state),
            Condition::Compare(left, operator, right) => match left.value(state).cmp(&right.value(state)) {
                std::cmp::Ordering::Less => ["<", "<=", "!="].contains(operator),
                std::cmp::Ordering::Equal => ["<=", "=="].contains(operator),
                std::cmp::Ordering::Greater => [">", "!="].contains(operator),
            },
        }
    }

    pub fn source(&self, names: &[String]) -> String {
        match self {
            Condition::Compare(left, operator, right) => {
                format!("{} {operator} {}", left.source(names), right.source(names))
            }
            Condition::Join(left, operator, right) => {
                format!("({}) {operator} ({})", left.source(names), right.source(names))
            }
        }
    }
}

/// Source lines, and the line on which each `assert` was put.
#[derive(Default)]
pub struct Listing {
    pub lines: Vec<String>,
    asserts: Vec<(*const Condition, u64)>,
}

impl Listing {
    /// Returns the line's number.
    pub fn add(&mut self, line: impl Into<String>) -> u64 {
        self.lines.push(line.into());
        self.lines.len() as u64
    }

    /// With `in_domain`, `havoc` already stays within its bounds.
    pub fn block(&mut self, block: &[Statement], names: &[String], in_domain: bool) {
        let guard = |guard: &Option<Condition>| guard.as_ref().map_or("*".into(), |guard| guard.source(names));
        for statement in block {
            let line = self.add(match statement {
                Statement::Assign(to, value) => format!("{} := {};", names[*to], value.source(names)),
                Statement::Havoc(to, _) if in_domain => format!("havoc {};", names[*to]),
                Statement::Havoc(to, high) => format!("havoc {0}; assume 0 <= {0} && {0} <= {high};", names[*to]),
                Statement::Assume(condition) => format!("assume {};", condition.source(names)),
                Statement::Assert(condition) => format!("assert {};", condition.source(names)),
                Statement::If(condition, ..) => format!("if ({}) {{", guard(condition)),
                Statement::While(condition, _) => format!("while ({}) {{", guard(condition)),
            });
            match statement {
                Statement::Assert(condition) => self.asserts.push((condition, line)),
                Statement::If(_, then, otherwise) => {
                    self.block(then, names, in_domain);
                    self.add("} else {");
                    self.block(otherwise, names, in_domain);
                    self.add("}");
                }
                Statement::While(_, body) => {
                    self.block(body, names, in_domain);
                    self.add("}");
                }
                _ => {}
            }
        }
    }

    /// All states in which the block can end. Adds the lines of the asserts that can fail.
    pub fn execute(
        &self,
        block: &[Statement],
        mut states: BTreeSet<State>,
        violated: &mut BTreeSet<u64>,
    ) -> BTreeSet<State> {
        let with = |state: &State, at: usize, value: i64| [&state[..at], &[value], &state[at + 1..]].concat();
        let passing = |states: &BTreeSet<State>, guard: Option<&Condition>, wanted: bool| -> BTreeSet<State> {
            states.iter().filter(|state| guard.is_none_or(|guard| guard.holds(state) == wanted)).cloned().collect()
        };
        for statement in block {
            states = match statement {
                Statement::Assign(to, value) => {
                    states.iter().map(|state| with(state, *to, value.value(state))).collect()
                }
                Statement::Havoc(to, high) => {
                    states.iter().flat_map(|state| (0..=*high).map(|value| with(state, *to, value))).collect()
                }
                Statement::Assume(condition) => passing(&states, Some(condition), true),
                Statement::Assert(condition) => {
                    let line = self.asserts.iter().find(|(known, _)| std::ptr::eq(*known, condition)).unwrap().1;
                    violated.extend(states.iter().any(|state| !condition.holds(state)).then_some(line));
                    passing(&states, Some(condition), true)
                }
                Statement::If(guard, then, otherwise) => {
                    &self.execute(then, passing(&states, guard.as_ref(), true), violated)
                        | &self.execute(otherwise, passing(&states, guard.as_ref(), false), violated)
                }
                Statement::While(guard, body) => loop {
                    let after = self.execute(body, passing(&states, guard.as_ref(), true), violated);
                    if after.is_subset(&states) {
                        break passing(&states, guard.as_ref(), false);
                    }
                    states.extend(after);
                },
            };
        }
        states
    }
}

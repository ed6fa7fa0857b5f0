//! Random Boolean models against a search of all their states.

use std::collections::BTreeSet;

use super::named;
use crate::checking::{check_all, problems};
use crate::random::choices::Choices;

const INPUTS: usize = 2;
const STREAMS: usize = 5;
const MOST_MEMORIES: usize = 6;

enum Expression {
    Truth(bool),
    Stream(usize),
    Not(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    If(Box<[Expression; 3]>),
    /// With the number of its memory.
    Pre(usize),
    /// `toggle` of the second, clocked by the first, with the third as its default. It has two memories.
    Condact(usize, Box<[Expression; 3]>),
}

const TOGGLE: &str = "node toggle(p: bool) returns (q: bool); let q = p xor (false -> pre q); tel";

#[derive(Default)]
struct Model {
    equations: Vec<Expression>,
    /// The operand of each `pre`; None for a memory of a `condact`.
    memories: Vec<Option<Expression>>,
    assertion: Option<Expression>,
    properties: Vec<Expression>,
}

struct Step {
    is_first: bool,
    streams: Vec<bool>,
    before: Vec<bool>,
    after: Vec<bool>,
}

impl Model {
    fn random(choices: &mut Choices) -> Model {
        let mut model = Model::default();
        model.equations = (INPUTS..STREAMS).map(|known| model.expression(choices, known, 2)).collect();
        model.assertion = choices.chance(40).then(|| model.expression(choices, STREAMS, 2));
        for _ in 0..3 {
            // A plain random expression hardly ever holds.
            let mut part = || model.expression(choices, STREAMS, 1);
            let either = Expression::Binary("or", [part(), part()].into());
            let property = Expression::Binary("or", [either, part()].into());
            model.properties.push(property);
        }
        model
    }

    /// Outside a `pre`, it reads only the first `known` streams.
    fn expression(&mut self, choices: &mut Choices, known: usize, depth: usize) -> Expression {
        let has_room = self.memories.len() < MOST_MEMORIES;
        let mut part = |choices: &mut Choices| self.expression(choices, known, depth - 1);
        match choices.below(if depth == 0 { 3 } else { 12 }) {
            0 if choices.chance(40) => Expression::Truth(choices.chance(50)),
            1 | 3 | 4 if has_room => {
                let operand = self.expression(choices, STREAMS, depth.saturating_sub(1));
                let is_same = |other: &Option<_>| other.as_ref().is_some_and(|it| self.text(it) == self.text(&operand));
                let shared = self.memories.iter().position(is_same).filter(|_| !self.text(&operand).contains("toggle"));
                Expression::Pre(shared.unwrap_or_else(|| {
                    self.memories.push(Some(operand));
                    self.memories.len() - 1
                }))
            }
            5 => Expression::Not(part(choices).into()),
            6 => Expression::If([part(choices), part(choices), part(choices)].into()),
            7 if has_room => {
                let parts = [part(choices), part(choices), part(choices)];
                self.memories.extend([None, None]);
                Expression::Condact(self.memories.len() - 2, parts.into())
            }
            8.. => {
                let sign = choices.pick(&["and", "or", "xor", "=>", "=", "->", "->"]);
                Expression::Binary(sign, [part(choices), part(choices)].into())
            }
            _ => Expression::Stream(choices.below(known)),
        }
    }

    fn text(&self, expression: &Expression) -> String {
        match expression {
            Expression::Truth(truth) => truth.to_string(),
            Expression::Stream(number) => format!("s{number}"),
            Expression::Not(operand) => format!("(not {})", self.text(operand)),
            Expression::Binary(sign, parts) => format!("({} {sign} {})", self.text(&parts[0]), self.text(&parts[1])),
            Expression::If(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| self.text(part));
                format!("(if {test} then {yes} else {no})")
            }
            Expression::Pre(memory) => format!("(pre {})", self.text(self.memories[*memory].as_ref().unwrap())),
            Expression::Condact(_, parts) => {
                let [clock, argument, default] = parts.each_ref().map(|part| self.text(part));
                format!("condact({clock}, toggle({argument}), {default})")
            }
        }
    }

    fn source(&self) -> String {
        let equations = self.equations.iter().zip(INPUTS..).map(|(it, at)| format!("s{at} = {};\n", self.text(it)));
        let assertion = self.assertion.iter().map(|it| format!("assert {};\n", self.text(it)));
        let checks = self.properties.iter().zip(0..).map(|(it, at)| format!("check \"p{at}\" {};\n", self.text(it)));
        let body: String = checks.chain(assertion).chain(equations).collect();
        format!("{TOGGLE}\nnode main(s0, s1: bool) returns (s2: bool); var s3, s4: bool; let\n{body}tel\n")
    }

    /// The names of the properties that fail in some execution.
    fn failing(&self) -> Vec<String> {
        let bits = |count: usize| (0..1 << count).map(move |all| (0..count).map(|at| all >> at & 1 == 1).collect());
        let is_start = |state: &Vec<bool>| state.iter().zip(&self.memories).all(|(bit, pre)| pre.is_some() || !bit);
        let mut open: Vec<_> = bits(self.memories.len()).filter(is_start).map(|state| (true, state)).collect();
        let (mut seen, mut failing) = (BTreeSet::new(), BTreeSet::new());
        while let Some((is_first, before)) = open.pop() {
            for streams in bits(INPUTS) {
                let mut step = Step { is_first, streams, before: before.clone(), after: before.clone() };
                for equation in &self.equations {
                    let value = step.value(equation);
                    step.streams.push(value);
                }
                if self.assertion.as_ref().is_some_and(|assertion| !step.value(assertion)) {
                    continue;
                }
                failing.extend((0..self.properties.len()).filter(|at| !step.value(&self.properties[*at])));
                for (memory, operand) in self.memories.iter().enumerate() {
                    if let Some(operand) = operand {
                        step.after[memory] = step.value(operand);
                    }
                }
                if seen.insert(step.after.clone()) {
                    open.push((false, step.after));
                }
            }
        }
        failing.iter().map(|at| format!("p{at}")).collect()
    }
}

impl Step {
    /// Every part is computed, since a `condact` runs in a branch that is not taken too.
    fn value(&mut self, expression: &Expression) -> bool {
        match expression {
            Expression::Truth(truth) => *truth,
            Expression::Stream(number) => self.streams[*number],
            Expression::Not(operand) => !self.value(operand),
            Expression::Binary(sign, parts) => {
                let [left, right] = parts.each_ref().map(|part| self.value(part));
                match *sign {
                    "and" => left && right,
                    "or" => left || right,
                    "xor" => left != right,
                    "=>" => !left || right,
                    "=" => left == right,
                    _ if self.is_first => left,
                    _ => right,
                }
            }
            Expression::If(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| self.value(part));
                if test { yes } else { no }
            }
            Expression::Pre(memory) => self.before[*memory],
            Expression::Condact(inner, parts) => {
                let ([clock, argument, default], output) = (parts.each_ref().map(|part| self.value(part)), inner + 1);
                let held = if self.is_first { default } else { self.before[output] };
                self.after[*inner] = self.before[*inner] ^ (clock && argument);
                self.after[output] = if clock { self.after[*inner] } else { held };
                self.after[output]
            }
        }
    }
}

#[test]
fn verdicts_agree_with_brute_force() {
    let models: Vec<_> = (0..120).map(|seed| Model::random(&mut Choices::seeded(seed))).collect();
    let sources: Vec<_> = models.iter().map(Model::source).collect();
    let (mut proved, mut violated) = (0, 0);
    for (model, report) in models.iter().zip(check_all("lus", &sources, &[])) {
        let (failing, holding) = (model.failing(), named(&report, "proved").len());
        assert_eq!(named(&report, "violated"), failing, "{}{:?}", model.source(), problems(&report));
        assert_eq!(holding + failing.len(), model.properties.len(), "{}{:?}", model.source(), problems(&report));
        (proved, violated) = (proved + holding, violated + failing.len());
    }
    assert!(proved >= 50 && violated >= 50, "{proved} proved, {violated} violated");
}

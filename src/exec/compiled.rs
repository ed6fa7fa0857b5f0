//! One tick of a system as code over machine words. It is exact: what a word cannot hold makes it refuse the tick,
//! which is then left to the interpreter.

use indexmap::IndexSet;

use super::words::{ONE, UNSET, exact_word, word_value};
use super::{Datum, Machine, Oracle, State, World};
use crate::ir::Step;
use crate::logic::{Term, Variable};

pub(super) type Register = u32;
/// A position in the code.
pub(super) type Address = u32;

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Subtract,
    Multiply,
    Divide,
    Modulo,
    MultiplyReals,
    Quotient,
}

#[derive(Clone, Copy)]
pub(super) enum Instruction {
    /// The result comes first.
    Copy(Register, Register),
    Add(Register, Register, Register),
    Compute(Arithmetic, Register, Register, Register),
    IfEqual(Register, Register, Address),
    IfUnequal(Register, Register, Address),
    IfLess(Register, Register, Address),
    IfAtMost(Register, Register, Address),
    Jump(Address),
    /// With a position in `Compiled::choices`.
    Pick(Register, u32),
    UnlessTaken(u32, Address),
    /// At the head of a loop.
    Count,
    Phase(u32),
    Halt(Halt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    Done,
    /// At an error location.
    Failed,
    /// An assumption does not hold.
    Blocked,
    /// A value does not fit a word, or the tick is very long.
    Refused,
}

/// A value that an edge picks, or without a variable, whether an edge behind `*` is taken.
pub struct Choice {
    pub step: Step,
    pub variable: Option<Variable>,
}

pub trait Chooser {
    /// `held` is the variable's value so far; for an edge it is zero, and so is the answer that passes it by.
    fn choose(&mut self, choice: usize, held: i64) -> i64;
}

pub struct Compiled {
    pub(super) code: Vec<Instruction>,
    /// The variables and constants that last from tick to tick. They have the first registers.
    pub lasting: IndexSet<Term>,
    /// All registers, with the literals in theirs.
    pub(super) registers: Vec<i64>,
    pub choices: Vec<Choice>,
    pub(super) most_phases: usize,
    pub(super) most_rounds: usize,
}

impl Arithmetic {
    fn apply(self, left: i64, right: i64) -> Option<i64> {
        let scaled = |by: i64, over: i64| {
            let (product, over) = (i128::from(left) * i128::from(by), i128::from(over));
            (product.checked_rem(over)? == 0).then(|| (product / over).try_into().ok())?
        };
        match self {
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div_euclid(right),
            Arithmetic::Modulo => left.checked_rem_euclid(right),
            Arithmetic::MultiplyReals => scaled(right, ONE),
            Arithmetic::Quotient => scaled(ONE, right),
        }
    }
}

impl Compiled {
    /// Runs a tick on `words`, which are left alone unless it is `Done`. `phases` gets the positions of those entered.
    pub fn tick(&mut self, words: &mut [i64], chooser: &mut impl Chooser, phases: &mut Vec<u32>) -> Halt {
        let (registers, mut at, mut rounds) = (&mut self.registers[..], 0, 0);
        registers[..words.len()].copy_from_slice(words);
        phases.clear();
        loop {
            let (instruction, get) = (self.code[at], |register: Register| registers[register as usize]);
            let exact = |word: Option<i64>| word.filter(|word| *word != UNSET);
            at += 1;
            match instruction {
                Instruction::Copy(result, source) => registers[result as usize] = get(source),
                Instruction::IfEqual(left, right, to) if get(left) == get(right) => at = to as usize,
                Instruction::IfUnequal(left, right, to) if get(left) != get(right) => at = to as usize,
                Instruction::IfLess(left, right, to) if get(left) < get(right) => at = to as usize,
                Instruction::IfAtMost(left, right, to) if get(left) <= get(right) => at = to as usize,
                Instruction::UnlessTaken(choice, to) if chooser.choose(choice as usize, 0) == 0 => at = to as usize,
                Instruction::IfEqual(..)
                | Instruction::IfUnequal(..)
                | Instruction::IfLess(..)
                | Instruction::IfAtMost(..)
                | Instruction::UnlessTaken(..) => {}
                Instruction::Jump(to) => at = to as usize,
                Instruction::Add(result, left, right) => match exact(get(left).checked_add(get(right))) {
                    Some(word) => registers[result as usize] = word,
                    None => return Halt::Refused,
                },
                Instruction::Compute(how, result, left, right) => match exact(how.apply(get(left), get(right))) {
                    Some(word) => registers[result as usize] = word,
                    None => return Halt::Refused,
                },
                Instruction::Pick(result, choice) => match chooser.choose(choice as usize, get(result)) {
                    UNSET => return Halt::Refused,
                    word => registers[result as usize] = word,
                },
                Instruction::Count if rounds < self.most_rounds => rounds += 1,
                Instruction::Phase(phase) if phases.len() < self.most_phases => phases.push(phase),
                Instruction::Count | Instruction::Phase(_) => return Halt::Refused,
                Instruction::Halt(Halt::Done) => {
                    words.copy_from_slice(&registers[..words.len()]);
                    return Halt::Done;
                }
                Instruction::Halt(halt) => return halt,
            }
        }
    }

    /// None if a value does not fit a word. `is_unset` knows the variables that nothing has assigned yet.
    pub fn words(
        &self,
        (machine, state): (&Machine, &State),
        world: &mut World,
        oracle: &mut impl Oracle,
        is_unset: impl Fn(&Datum) -> bool,
    ) -> Option<Vec<i64>> {
        let word = |part: &Term| match machine.read(state, part) {
            Some(datum) if is_unset(datum) => Some(UNSET),
            _ => match machine.evaluate(state, part, world, oracle) {
                Datum::Scalar(value) => exact_word(&value),
                _ => None,
            },
        };
        self.lasting.iter().map(word).collect()
    }

    pub fn restore(&self, words: &[i64], machine: &Machine, state: &mut State) {
        for (part, word) in self.lasting.iter().zip(words).filter(|(_, word)| **word != UNSET) {
            if let Some(variable) = part.as_variable() {
                machine.write(state, &variable, Datum::Scalar(word_value(*word, part.sort())));
            }
        }
    }
}

//! One part of a system in the solver, for thousands of small queries.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::encoding::{Encoding, joined, number};
use super::part::{Part, Tick, Values, below, position};
use crate::engine::transition::{Cube, Gate, Literal, Stage, Wire};
use crate::logic::{Rational, Sort, Value};
use crate::smt::{Answer, Arithmetic, Budget, Expression, Lease, Session, Stop, Work};

const MOST_FLAGS: usize = 60;
const FOR_A_SCOPE: Work = Work(400);
/// The prefixes of the names of wires: in this tick, and on the way to the first state.
const NOW: char = 'w';
const BEFORE: char = 's';

/// What is assumed of the state before the tick.
#[derive(Clone, Copy)]
pub enum Frame {
    /// Zero is the first state. The lemmas of this level hold, and so do all up to the second number.
    Level(usize, usize),
    Invariants,
}

/// What is asked of a tick, besides that it ends in a cube.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Any,
    /// No flag or mode changes.
    Still,
}

pub struct Blocked {
    /// For each literal, whether the refutation needed it.
    pub needed: Vec<bool>,
    /// The lowest level whose lemmas it needed.
    pub level: Option<usize>,
}

pub struct Solver<'a, 'p> {
    session: Session<'a, 'p>,
    tick: &'a Tick,
    part: &'a Part,
    encoding: Encoding<'a>,
    levels: usize,
    scope: Scope,
    /// For the last cube that was to be entered, the number of each literal's flag.
    selectors: Vec<usize>,
    /// The wires of the start that the solver knows.
    start: Vec<Wire>,
    /// What `ask_once` has asserted last. A solver that is asked so is asked in no other way.
    source: Option<Cube>,
    pub calls: usize,
}

/// Reading a literal costs the solver about as much as a query, and most come up again and again. Each one also slows
/// the later queries, so after a while all are forgotten.
#[derive(Default)]
struct Scope {
    /// The number of the flag that implies each literal after the tick, by its text before the tick.
    next: FxHashMap<String, usize>,
    /// Those for single queries too.
    flags: usize,
    /// What was said in this scope and must outlast it.
    lasting: String,
}

fn read(value: &Expression) -> Option<Rational> {
    match (value.atom(), value.list()) {
        (Some("true"), _) => Some(Rational::ONE),
        (Some("false"), _) => Some(Rational::ZERO),
        (Some(digits), _) => {
            digits.parse::<i64>().map(Rational::from).ok().or_else(|| Value::parse(digits, &Sort::Real)?.as_rational())
        }
        (_, [_, only]) => Some(-read(only)?),
        (_, [_, above, below]) => Some(read(above)? / read(below).filter(|it| !it.is_zero())?),
        _ => None,
    }
}

fn all(wires: impl IntoIterator<Item = Wire>) -> String {
    joined("and", wires.into_iter().map(|wire| format!("{NOW}{wire}")))
}

impl<'a, 'p> Solver<'a, 'p> {
    pub fn new(lease: &'a mut Lease<'p>, budget: &'a Budget, tick: &'a Tick, part: &'a Part, start: &Stage) -> Self {
        let (circuit, mut text) = (&tick.circuit, String::new());
        let state = Vec::from_iter(part.free.iter().copied().filter(|wire| tick.is_state(*wire)));
        let is_fixed = state.iter().all(|wire| tick.initial[*wire].is_some());
        let arrives = (!is_fixed).then_some(start.arrives);
        let before = below(&start.circuit, state.iter().map(|wire| start.next[*wire]).chain(arrives));
        let asked: rustc_hash::FxHashSet<_> = state.iter().map(|wire| tick.next[*wire]).collect();
        let encoding = Encoding::new(circuit, NOW, &part.wires, |wire| asked.contains(&wire), &mut text);
        let earlier = Encoding::new(&start.circuit, BEFORE, &before, |_| false, &mut text);
        let first = state.iter().map(|wire| encoding.equal(*wire, &earlier, start.next[*wire]));
        let modes = state.iter().filter(|wire| !circuit.sort(**wire).is_number() || tick.is_mode(**wire));
        for (flag, meaning) in [
            ("f0", joined("and", first.chain(arrives.map(|wire| format!("{BEFORE}{wire}"))))),
            ("step", all(part.assumptions.iter().map(|it| it.wire))),
            ("fault", all(part.fault.0.iter().chain(&part.fault.1).copied())),
            ("still", joined("and", modes.map(|wire| encoding.equal(*wire, &encoding, tick.next[*wire])))),
        ] {
            _ = write!(text, "(declare-const {flag} Bool)(assert (=> {flag} {meaning}))");
        }
        _ = write!(text, "(assert {})", all(part.invariants.iter().copied()));
        let sorts =
            part.wires.iter().map(|it| circuit.sort(*it)).chain(before.iter().map(|it| start.circuit.sort(*it)));
        let has_reals = { sorts }.any(|sort| *sort == Sort::Real);
        let arithmetic = match part.wires.iter().any(|it| matches!(circuit.gates[*it], Gate::ToInt(_))) {
            false if tick.is_linear(part) && has_reals => Arithmetic::Linear,
            false if tick.is_linear(part) => Arithmetic::LinearIntegers,
            _ => Arithmetic::Any,
        };
        let mut session = Session::for_small_queries(lease, budget, arithmetic, budget.work_left().share(4));
        session.command(&(text + "(push 1)"));
        let (scope, selectors) = Default::default();
        Solver { session, tick, part, encoding, levels: 1, scope, selectors, start: before, source: None, calls: 0 }
    }

    pub fn budget(&self) -> &'a Budget {
        self.session.budget()
    }

    fn now(&self, literal: &Literal) -> String {
        self.encoding.literal(literal, |wire| wire)
    }

    fn next(&self, literal: &Literal) -> String {
        self.encoding.literal(literal, |wire| self.tick.next[wire])
    }

    fn cube(&self, cube: &Cube) -> String {
        joined("and", cube.0.iter().map(|literal| self.now(literal)))
    }

    fn state(&mut self, text: &str) {
        self.session.command(text);
        self.scope.lasting += text;
    }

    /// Before a query.
    fn tidy(&mut self) {
        if self.scope.flags > MOST_FLAGS {
            self.session.command(&format!("(pop 1){}(push 1)", std::mem::take(&mut self.scope).lasting));
        }
    }

    /// The number of a new flag that implies the formula.
    fn flag(&mut self, formula: &str) -> usize {
        let number = self.scope.flags;
        self.session.command(&format!("(declare-const a{number} Bool)(assert (=> a{number} {formula}))"));
        self.scope.flags += 1;
        number
    }

    fn selector(&mut self, literal: &Literal) -> usize {
        let key = self.now(literal);
        self.scope.next.get(&key).copied().unwrap_or_else(|| {
            let number = self.flag(&self.next(literal));
            self.scope.next.insert(key, number);
            number
        })
    }

    fn declare_levels(&mut self, top: usize) {
        (self.levels..=top).for_each(|level| self.state(&format!("(declare-const f{level} Bool)")));
        self.levels = self.levels.max(top + 1);
    }

    /// Without a level, it is an invariant.
    pub fn exclude(&mut self, cube: &Cube, level: Option<usize>) {
        self.declare_levels(level.unwrap_or(0));
        let (flag, cube) = (level.map_or("true".into(), |level| format!("f{level}")), self.cube(cube));
        self.state(&format!("(assert (not (and {flag} {cube})))"));
    }

    /// Whether the formulas can hold together with the flags, in a tick that ends in `end`.
    fn ask(&mut self, frame: Frame, formulas: Vec<String>, flags: &str, end: &Cube) -> Result<bool, Stop> {
        let levels = match frame {
            Frame::Level(0, _) => 0..=0,
            Frame::Level(level, top) => level..=top,
            Frame::Invariants => std::ops::RangeInclusive::new(1, 0),
        };
        self.tidy();
        self.declare_levels(*levels.end());
        self.selectors = end.0.iter().map(|literal| self.selector(literal)).collect();
        let own = (!formulas.is_empty()).then(|| self.flag(&joined("and", formulas)));
        let mut text = String::from("(check-sat-assuming (");
        // Of two refutations, the solver tends to find the one with the earlier assumptions.
        levels.rev().for_each(|level| _ = write!(text, "f{level} "));
        text += flags;
        own.iter().chain(&self.selectors).for_each(|number| _ = write!(text, " a{number}"));
        self.calls += 1;
        self.answer(&(text + "))"))
    }

    fn answer(&mut self, question: &str) -> Result<bool, Stop> {
        match self.session.answer_in_time(question)? {
            Answer::Unknown => Err(Stop::Spent),
            answer => Ok(answer == Answer::Satisfiable),
        }
    }

    fn read(&mut self, prefix: char, wires: &[Wire]) -> Result<Vec<Rational>, Stop> {
        if wires.is_empty() {
            return Ok(Vec::new());
        }
        let names: String = wires.iter().map(|wire| format!("{prefix}{wire} ")).collect();
        let pairs = Expression::parse_list(&self.session.ask(&format!("(get-value ({names}))"))?).unwrap_or_default();
        let values: Option<Vec<_>> = pairs.iter().map(|pair| read(pair.list().get(1)?)).collect();
        values.filter(|values| values.len() == wires.len()).ok_or_else(|| Stop::gave_up("a value is no fraction"))
    }

    /// Of the last query, which was satisfiable.
    pub fn model(&mut self) -> Result<Values, Stop> {
        let mut values = vec![Rational::ZERO; self.tick.circuit.gates.len()];
        self.part.free.iter().zip(self.read(NOW, &self.part.free)?).for_each(|(wire, value)| values[*wire] = value);
        self.tick.evaluate(self.part, &mut values);
        self.budget().charge(Work(self.part.wires.len() as u64 / 4));
        Ok(values)
    }

    /// Of the last query, which was about the first state: the values of those of the start's inputs that matter.
    pub fn start_inputs(&mut self, start: &Stage) -> Result<Vec<(Wire, Rational)>, Stop> {
        let wires =
            Vec::from_iter(start.inputs.iter().map(|it| it.wire).filter(|it| self.start.binary_search(it).is_ok()));
        Ok(wires.iter().copied().zip(self.read(BEFORE, &wires)?).collect())
    }

    /// Of the last query, which was `can_enter` and unsatisfiable.
    pub fn core(&mut self) -> Result<Blocked, Stop> {
        let flags = Expression::parse_list(&self.session.ask("(get-unsat-assumptions)")?).unwrap_or_default();
        let numbered =
            |prefix: char| flags.iter().filter_map(move |it| it.atom()?.strip_prefix(prefix)?.parse::<usize>().ok());
        let needed = self.selectors.iter().map(|own| numbered('a').any(|it| it == *own)).collect();
        Ok(Blocked { needed, level: numbered('f').min() })
    }

    pub fn can_fail(&mut self, frame: Frame) -> Result<bool, Stop> {
        self.ask(frame, Vec::new(), "fault", &Cube::default())
    }

    /// Whether a tick can lead into the cube from outside.
    pub fn can_enter(&mut self, frame: Frame, cube: &Cube, step: Step) -> Result<bool, Stop> {
        let formulas = vec![format!("(not {})", self.cube(cube))];
        self.ask(frame, formulas, if step == Step::Still { "step still" } else { "step" }, cube)
    }

    pub fn can_start_in(&mut self, cube: &Cube) -> Result<bool, Stop> {
        self.ask(Frame::Level(0, 0), vec![self.cube(cube)], "", &Cube::default())
    }

    /// For a large formula that will not come up again, about the states of a cube that will.
    fn ask_once(&mut self, from: &Cube, formula: String, flag: &str) -> Result<bool, Stop> {
        let before = match self.source.replace(from.clone()) {
            Some(source) if source == *from => "(pop 1)".into(),
            Some(_) => format!("(pop 2)(push 1)(assert {})", self.cube(from)),
            None => format!("(push 1)(assert {})", self.cube(from)),
        };
        self.calls += 1;
        self.budget().charge(FOR_A_SCOPE);
        self.answer(&format!("{before}(push 1)(assert {formula})(check-sat-assuming ({flag}))"))
    }

    pub fn can_start_outside(&mut self, cubes: &[Cube]) -> Result<bool, Stop> {
        let outside = joined("and", cubes.iter().map(|cube| format!("(not {})", self.cube(cube))));
        self.ask_once(&Cube::default(), outside, "f0")
    }

    /// Whether a tick leads from one cube into another, and into none of the `avoided` ones.
    pub fn can_leave(&mut self, from: &Cube, to: &Cube, avoided: &[Cube]) -> Result<bool, Stop> {
        let later = |cube: &Cube| joined("and", cube.0.iter().map(|literal| self.next(literal)));
        let avoided = avoided.iter().map(|cube| format!("(not {})", later(cube)));
        self.ask_once(from, joined("and", [later(to)].into_iter().chain(avoided)), "step")
    }

    pub fn can_fail_from(&mut self, cube: &Cube) -> Result<bool, Stop> {
        self.ask_once(cube, "true".into(), "fault")
    }

    /// Whether a tick leads from this state into the cube or, without one, breaks the claim.
    pub fn can_go(&mut self, state: &[Rational], to: Option<&Cube>) -> Result<bool, Stop> {
        let fixed = |wire: &Wire| match self.tick.circuit.sort(*wire) {
            Sort::Bool => format!("(= {NOW}{wire} {})", !state[*wire].is_zero()),
            Sort::Enum(_) => format!("{NOW}{wire}_{}", position(&state[*wire])),
            sort => format!("(= {NOW}{wire} {})", number(&state[*wire], *sort == Sort::Real)),
        };
        let own = self.part.free.iter().filter(|wire| self.tick.is_state(**wire));
        let (formulas, flag) = (own.map(fixed).collect(), if to.is_some() { "step" } else { "fault" });
        self.ask(Frame::Invariants, formulas, flag, to.unwrap_or(&Cube::default()))
    }

    /// Whether one of the `wanted` wires can have this value while the `given` ones are true.
    pub fn can_be(&mut self, frame: Frame, given: &[Wire], wanted: &[Wire], value: bool) -> Result<bool, Stop> {
        let some = joined("or", wanted.iter().map(|wire| format!("(= {NOW}{wire} {value})")));
        self.ask(frame, vec![all(given.iter().copied()), some], "", &Cube::default())
    }

    pub fn assert(&mut self, wires: &[Wire]) {
        self.state(&format!("(assert {})", all(wires.iter().copied())));
    }
}

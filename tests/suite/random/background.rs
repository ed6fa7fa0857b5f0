//! Constants, functions and axioms, and all the ways in which they can be given values.

use super::case::Listing;
use super::choices::Choices;
use super::expression::{Context, Expression, Slot, Variable, commas};
use super::scope::{Function, Scope};
use super::value::{HIGHEST, LAST_CELL, State, Type, Value, with_each};

/// Most mean something in SMT-LIB, or look like names that a translation might make up.
const NAMES: [&str; 16] =
    ["x", "i", "f", "and", "select", "ite", "Int", "let", "_", "as", "store", "not", "x'", "x#0", "x$1", "distinct"];

pub struct Background {
    pub scope: Scope,
    pub bodies: Vec<Expression>,
    /// One state for each model of the axioms.
    pub states: Vec<State>,
    /// Constants share their names with globals, and functions with procedures.
    pub constant_names: Vec<String>,
    pub function_names: Vec<String>,
    slots: usize,
}

impl Background {
    pub fn empty() -> Background {
        let (scope, states) = (Scope::default(), vec![vec![]]);
        Background { scope, bodies: vec![], states, constant_names: vec![], function_names: vec![], slots: 0 }
    }

    /// `percent` is the chance of an unknown function, and that of axioms about dividing by zero.
    pub fn for_program(choices: &mut Choices, listing: &mut Listing, percent: usize) -> Background {
        let mut background = Background::with_names(choices);
        background.constants(choices, listing);
        if choices.chance(percent) {
            let name = background.scope.fresh_name(choices, &mut background.function_names);
            listing.add(format!("function {name}(int): int;"));
            let table = background.table(choices, listing, &name, |argument| format!("{name}({argument})"));
            background.scope.unknown_functions.push(table);
        }
        if choices.chance(percent) {
            background.scope.quotients = Some(background.table(choices, listing, "", |cell| format!("{cell} div 0")));
        }
        background.functions(choices, listing);
        if choices.chance(20) {
            // This one may contradict the others, and then everything is proved.
            let axiom = background.scope.claim(choices);
            listing.add(format!("axiom {axiom};"));
            background.states.retain(|state| axiom.holds(Context::new(&background.bodies, state)));
        }
        background
    }

    pub fn for_system(choices: &mut Choices, listing: &mut Listing) -> Background {
        let mut background = Background::with_names(choices);
        background.constants(choices, listing);
        if choices.chance(40) {
            background.functions(choices, listing);
            background.valued_constant(choices, listing);
        }
        // Quantifiers all over a system would leave little to the decision diagrams.
        if !choices.chance(15) {
            background.scope.names.clear();
        }
        background
    }

    pub fn of_definitions(choices: &mut Choices, listing: &mut Listing) -> Background {
        let mut background = Background::with_names(choices);
        background.function(choices, listing, Type::Bool);
        background.functions(choices, listing);
        background.valued_constant(choices, listing);
        background
    }

    /// Adds a slot, which starts with each of the values.
    pub fn slot(&mut self, values: &[Value]) -> Slot {
        self.states.iter_mut().for_each(|state| state.push(Value::Int(0)));
        self.states = with_each(&self.states, self.slots, values);
        self.slots += 1;
        Slot::State(self.slots - 1)
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    fn with_names(choices: &mut Choices) -> Background {
        let mut background = Background::empty();
        background.scope.names = NAMES.iter().cycle().skip(choices.below(NAMES.len())).take(4).copied().collect();
        background
    }

    fn constants(&mut self, choices: &mut Choices, listing: &mut Listing) {
        for _ in 0..choices.pick(&[0, 1, 1, 2]) {
            let kind = choices.pick(&[Type::Int, Type::Int, Type::Bool]);
            let name = self.scope.fresh_name(choices, &mut self.constant_names);
            listing.add(format!("const {name}: {kind};"));
            self.unknown(choices, listing, &name, kind);
            if choices.chance(25) {
                listing.add(format!("function {name}(): {kind};"));
                self.unknown(choices, listing, &format!("{name}()"), kind);
                self.function_names.push(name);
            }
        }
    }

    fn unknown(&mut self, choices: &mut Choices, listing: &mut Listing, text: &str, kind: Type) {
        let values = if kind == Type::Int { bounded(choices, listing, text) } else { kind.values(0) };
        let slot = self.slot(&values);
        self.scope.declare(&Variable::new(text, kind, slot));
    }

    fn table(
        &mut self,
        choices: &mut Choices,
        listing: &mut Listing,
        name: &str,
        at: impl Fn(&str) -> String,
    ) -> Variable {
        let tables: Vec<_> = if choices.chance(40) {
            let (name, offset) = (choices.pick(&self.scope.names), choices.up_to(HIGHEST - LAST_CELL));
            let fact = format!("{} == {name} + {offset}", at(name));
            listing.add(format!("axiom (forall {name}: int :: 0 <= {name} && {name} <= {LAST_CELL} ==> {fact});"));
            vec![Value::Map([offset, offset + 1])]
        } else {
            let [lows, highs] = ["0", "1"].map(|cell| bounded(choices, listing, &at(cell)));
            lows.iter().flat_map(|low| highs.iter().map(|high| Value::Map([low.integer(), high.integer()]))).collect()
        };
        Variable::new(name, Type::Map, self.slot(&tables))
    }

    fn functions(&mut self, choices: &mut Choices, listing: &mut Listing) {
        for _ in 0..choices.below(3) {
            let result = choices.pick(&[Type::Bool, Type::Int]);
            self.function(choices, listing, result);
        }
    }

    fn function(&mut self, choices: &mut Choices, listing: &mut Listing, result: Type) {
        let (name, is_recursive) = (self.scope.fresh_name(choices, &mut self.function_names), choices.chance(10));
        let (mut inner, mut taken) = (self.scope.clone(), Vec::new());
        let mut parameters = Vec::new();
        for _ in 0..if is_recursive { 1 } else { 1 + choices.below(2) } {
            let kind = if is_recursive { Type::Int } else { choices.pick(&[Type::Int, result]) };
            let name = inner.fresh_name(choices, &mut taken);
            parameters.push(inner.bind(&name, kind, is_recursive.then_some(HIGHEST)));
        }
        let function = Function { name, position: self.bodies.len(), parameters, result };
        let body = if is_recursive {
            recursion(choices, &inner, &function)
        } else if result == Type::Bool && choices.chance(75) {
            inner.quantified(choices, Scope::relation)
        } else {
            inner.expression(choices, result, 2)
        };
        let parameters = commas(function.parameters.iter().map(Variable::declaration));
        listing.add(format!("function {}({parameters}): {result} {{ {body} }}", function.name));
        self.bodies.push(body);
        self.scope.functions.push(function);
    }

    /// Passes a bound variable to a function, and takes that function's name if it can.
    fn valued_constant(&mut self, choices: &mut Choices, listing: &mut Listing) {
        let Some(function) = self.scope.functions.iter().find(|function| function.result == Type::Bool) else { return };
        let value = self.scope.quantified(choices, |inner, choices| inner.application(choices, function, 0));
        let name = if self.constant_names.contains(&function.name) { "valued".into() } else { function.name.clone() };
        listing.add(format!("const {name}: bool = {value};"));
        let constant = Variable::new(name, Type::Bool, self.slot(&[Value::Bool(false)]));
        for state in &mut self.states {
            state[constant.position()] = value.value(Context::new(&self.bodies, state));
        }
        self.scope.declare(&constant);
    }
}

/// States an axiom that leaves an unknown integer a few values, and returns those.
fn bounded(choices: &mut Choices, listing: &mut Listing, text: &str) -> Vec<Value> {
    let mut text = text.to_owned();
    if choices.chance(30) {
        // The code never mentions this constant, so the axioms look irrelevant to it.
        let link = format!("link{}", listing.next_line());
        listing.add(format!("const {link}: int; axiom {link} == {text};"));
        text = link;
    }
    let lowest = choices.up_to(HIGHEST);
    let highest = lowest + choices.up_to(HIGHEST - lowest);
    listing.add(match highest - lowest {
        0 => format!("axiom {text} == {lowest};"),
        _ => format!("axiom {lowest} <= {text} && {text} <= {highest};"),
    });
    (lowest..=highest).map(Value::Int).collect()
}

fn recursion(choices: &mut Choices, scope: &Scope, function: &Function) -> Expression {
    let counter = function.parameters[0].read();
    let less = counter.clone().join("-", Expression::integer(1));
    let again = Expression::Apply(function.name.clone(), function.position, vec![less]);
    let [base, step] = [0, 1].map(|depth| scope.expression(choices, function.result, depth));
    let operator = if function.result == Type::Int { "+" } else { choices.pick(&["&&", "||", "!="]) };
    Expression::If([counter.join("<=", Expression::integer(0)), base, again.join(operator, step)].into())
}

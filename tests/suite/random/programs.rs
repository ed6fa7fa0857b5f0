//! Random Boostan programs.

use super::background::Background;
use super::body::Body;
use super::case::{Case, Generator, Listing};
use super::choices::Choices;
use super::expression::{Expression, Slot, Variable, commas};
use super::scope::Scope;
use super::statement::{MOST_LOCALS, Machine, Procedure, Statement};
use super::trial::Trial;
use super::value::{HIGHEST, Type, Value, with_each};

pub const PROGRAMS: Generator = Generator { extension: "bpl", generate: program };

struct Program<'a> {
    choices: &'a mut Choices,
    listing: Listing,
    background: Background,
    globals: Vec<Variable>,
    procedures: Vec<Procedure>,
    /// How deep the statements of a body nest.
    depth: u32,
}

fn program(choices: &mut Choices) -> Option<Case> {
    let mut listing = Listing::default();
    let background = Background::for_program(choices, &mut listing, 20);
    let mut program = Program { choices, listing, background, globals: vec![], procedures: vec![], depth: 1 };
    for (kind, percent) in [(Type::Int, 50), (Type::Bool, 15), (Type::Map, 30)] {
        if program.choices.chance(percent) {
            program.global(kind);
        }
    }
    let (helpers, has_start) = (program.choices.below(3), program.choices.chance(30));
    let mut entries = Vec::new();
    for position in 0..=helpers {
        let (is_last, background) = (position == helpers, &mut program.background);
        let name = background.scope.fresh_name(program.choices, &mut background.function_names);
        let has_body = is_last || !program.choices.chance(30);
        program.procedure(if is_last && has_start { "ULTIMATE.start".into() } else { name }, has_body);
        entries.extend((is_last || (has_body && !has_start)).then_some(position));
    }
    program.explore(&entries)
}

/// One procedure over integers, with nested loops.
fn loops(choices: &mut Choices) -> Option<Case> {
    let (listing, background) = (Listing::default(), Background::empty());
    let mut program = Program { choices, listing, background, globals: vec![], procedures: vec![], depth: 2 };
    program.procedure("main".into(), true);
    program.explore(&[0])
}

impl Program<'_> {
    fn global(&mut self, kind: Type) {
        let name = self.background.scope.fresh_name(self.choices, &mut self.background.constant_names);
        let global = Variable::new(name, kind, self.background.slot(&kind.values(HIGHEST)));
        self.listing.add(format!("var {} where {};", global.declaration(), global.range()));
        self.background.scope.declare(&global);
        self.globals.push(global);
    }

    /// Parameters and the result, with names of their own for each call of this.
    fn signature(&mut self, kinds: &[Type]) -> (Vec<Variable>, Variable, String) {
        let (mut taken, mut parameters) = (Vec::new(), Vec::new());
        for (position, kind) in kinds.iter().chain([&Type::Int]).enumerate() {
            let name = self.background.scope.fresh_name(self.choices, &mut taken);
            parameters.push(Variable::new(name, *kind, Slot::State(self.background.slots() + position)));
        }
        let result = parameters.pop().unwrap();
        let inputs = commas(parameters.iter().map(Variable::declaration));
        let text = format!("({inputs}) returns ({})", result.declaration());
        (parameters, result, text)
    }

    fn scope_with<'b>(&self, variables: impl IntoIterator<Item = &'b Variable>) -> Scope {
        let mut scope = self.background.scope.clone();
        variables.into_iter().for_each(|variable| scope.declare(variable));
        scope
    }

    fn procedure(&mut self, name: String, has_body: bool) {
        let kinds = self.choices.pick(&[&[][..], &[Type::Int], &[Type::Int], &[Type::Int, Type::Bool]]);
        let (parameters, result, signature) = self.signature(kinds);
        let implementations = if has_body { self.choices.pick(&[0, 0, 0, 0, 1, 2]) } else { 0 };
        let is_inline = has_body && implementations == 0;
        self.listing.add(format!("procedure {name}{signature}{}", if is_inline { "" } else { ";" }));
        if let Some(first) = parameters.first() {
            self.listing.add(format!("requires {};", first.range()));
        }
        let requires = self.choices.chance(25).then(|| self.scope_with(&parameters).claim(self.choices));
        requires.iter().for_each(|requires| _ = self.listing.add(format!("requires {requires};")));
        // The oracle compares maps by two cells, which is right only while the others stay as they are.
        let modified: Vec<_> =
            self.globals.iter().filter(|global| has_body || global.kind != Type::Map).cloned().collect();
        if !modified.is_empty() {
            self.listing.add(format!("modifies {};", commas(modified.iter().map(|global| &global.name))));
        }
        let scope = Scope { looking_back: vec!["old"], ..self.scope_with(parameters.iter().chain([&result])) };
        let ensures = self.choices.chance(if has_body { 40 } else { 80 }).then(|| scope.claim(self.choices));
        let mut procedure = Procedure { name, parameters, result, requires, bodies: vec![] };
        if has_body {
            let ensures = ensures.map(|claim| (self.listing.claim("ensures", format!("ensures {claim};")), claim));
            for _ in 0..implementations.max(1) {
                let mut body = self.implementation(&procedure, is_inline);
                body.extend(ensures.clone().map(|(check, claim)| Statement::Assert(check, claim)));
                procedure.bodies.push(body);
            }
        } else {
            self.listing.add(format!("ensures {};", procedure.result.range()));
            ensures.iter().for_each(|ensures| _ = self.listing.add(format!("ensures {ensures};")));
            let havocs = modified.into_iter().chain([procedure.result.clone()]).map(Statement::Havoc);
            procedure.bodies.push(havocs.chain(ensures.map(Statement::Assume)).collect());
        }
        self.procedures.push(procedure);
    }

    fn implementation(&mut self, procedure: &Procedure, is_inline: bool) -> Vec<Statement> {
        let (mut parameters, mut result) = (procedure.parameters.clone(), procedure.result.clone());
        if !is_inline {
            let signature;
            (parameters, result, signature) = self.signature(&Vec::from_iter(parameters.iter().map(|own| own.kind)));
            self.listing.add(format!("implementation {}{signature}", procedure.name));
        }
        self.listing.add("{");
        let mut own = vec![result];
        let mut taken = parameters.iter().chain(&own).map(|variable| variable.name.clone()).collect();
        let is_plain = self.background.scope.names.is_empty();
        for _ in 0..if is_plain { MOST_LOCALS } else { self.choices.below(MOST_LOCALS + 1) } {
            let kind = if is_plain { Type::Int } else { self.choices.pick(&[Type::Int, Type::Bool, Type::Real]) };
            let name = self.background.scope.fresh_name(self.choices, &mut taken);
            let local = Variable::new(name, kind, Slot::State(own[0].position() + own.len()));
            self.listing.add(format!("var {};", local.declaration()));
            own.push(local);
        }
        let scope = Scope { looking_back: vec!["old"], ..self.scope_with(parameters.iter().chain(&own)) };
        let visible = self.globals.iter().filter(|global| !taken.contains(&global.name));
        let writable: Vec<_> = own.iter().chain(visible).cloned().collect();
        let starts = own.iter().map(|local| (local.clone(), Expression::Literal(self.choices.pick(&local.values()))));
        let starts = starts.collect();
        let (listing, callees) = (&mut self.listing, &self.procedures);
        let mut body = Body { choices: self.choices, listing, scope: &scope, writable: &writable, callees };
        let mut statements = vec![body.assign(starts)];
        statements.extend(body.block(self.depth, false));
        if !parameters.is_empty() && !is_plain && body.choices.chance(25) {
            statements.push(recursion(&mut body, &procedure.name, &parameters));
        }
        statements.push(body.assert());
        self.listing.add("}");
        statements
    }

    fn explore(self, entries: &[usize]) -> Option<Case> {
        let mut machine = Machine::new(&self.background.bodies, &self.procedures);
        for procedure in entries.iter().map(|entry| &self.procedures[*entry]) {
            let mut states = self.background.states.clone();
            for parameter in &procedure.parameters {
                states.iter_mut().for_each(|state| state.push(Value::Int(0)));
                states = with_each(&states, parameter.position(), &parameter.values());
            }
            for state in states {
                machine.enter(procedure, state, None)?;
            }
        }
        Some(self.listing.into_case(machine.violated))
    }
}

/// The procedure that is being written calls itself, with its first parameter one less.
fn recursion(body: &mut Body, name: &str, parameters: &[Variable]) -> Statement {
    let counter = parameters[0].read();
    body.branch(Some(counter.clone().join(">", Expression::integer(0))), |body, is_taken| {
        if !is_taken {
            return vec![];
        }
        let mut arguments = vec![counter.clone().join("-", Expression::integer(1))];
        arguments.extend(parameters[1..].iter().map(|parameter| body.scope.value_for(body.choices, parameter, 1)));
        let call = body.call(body.callees.len(), name, arguments);
        [call].into_iter().chain(body.block(0, false)).collect()
    })
}

#[test]
fn loops_over_integers_are_all_decided_rightly() {
    let trial = Trial { timeout: "60", ..Trial::new(Generator { extension: "bpl", generate: loops }) };
    trial.passes(0..80, 100, &["proved", "violated"]);
}

#[test]
fn calls_maps_quantifiers_axioms_and_clashing_names_agree_with_brute_force() {
    Trial::new(PROGRAMS).passes(0..100, 80, &["proved", "violated"]);
}

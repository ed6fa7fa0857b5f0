//! Random nodes.

use super::background::Background;
use super::body::Body;
use super::case::Listing;
use super::choices::Choices;
use super::expression::{Expression, Variable};
use super::scope::Scope;
use super::statement::Statement;
use super::value::{HIGHEST, Type, Value};

pub struct Node {
    pub period: i64,
    /// Ends by asserting the domain. For a sensor it is a `havoc`.
    pub update: Vec<Statement>,
}

/// The variable of a node, before the node is written.
pub struct Owned {
    pub variable: Variable,
    /// `None` is `*`.
    start: Option<Value>,
}

impl Owned {
    /// With `highest`, it is an integer with that domain.
    pub fn random(choices: &mut Choices, background: &mut Background, node: usize, highest: Option<i64>) -> Owned {
        let kind = if highest.is_none() && choices.chance(30) { Type::Bool } else { Type::Int };
        let start = (highest.is_some() || !choices.chance(15)).then(|| choices.pick(&kind.values(HIGHEST)));
        let slot = background.slot(&start.map_or(kind.values(HIGHEST), |start| vec![start]));
        Owned {
            variable: Variable { name: format!("N{node}.v"), kind, slot, highest: highest.or(Some(HIGHEST)) },
            start,
        }
    }
}

impl Node {
    /// `scope` has only this node and earlier ones, so that the listed order is the running order.
    pub fn random(choices: &mut Choices, listing: &mut Listing, scope: &Scope, node: usize, owned: &Owned) -> Node {
        let (variable, period) = (&owned.variable, choices.pick(&[1, 1, 1, 1, 1, 2, 3]));
        let highest = variable.highest.unwrap();
        let every = if period == 1 { String::new() } else { format!(" every {period}") };
        let domain = if variable.kind == Type::Int { format!(" in 0..{highest}") } else { String::new() };
        let start = owned.start.map_or("*".into(), |start| start.to_string());
        let line = listing.add(format!("node N{node}{every} {{ var v: {}{domain} = {start};", variable.kind));
        if highest == HIGHEST && choices.chance(if node == 0 { 60 } else { 10 }) {
            listing.add("}");
            return Node { period, update: vec![Statement::Havoc(variable.clone())] };
        }
        listing.add("update {");
        let mut body = Body { choices, listing, scope, writable: &[], callees: &[] };
        let guard =
            if body.choices.chance(25) { Some(scope.look_back(body.choices, Type::Bool, 0)) } else { body.guard() };
        let mut update = vec![body.branch(guard, |body, is_first| vec![write(body, variable, is_first)])];
        update.extend(body.choices.chance(20).then(|| body.assert()));
        update.extend(body.choices.chance(5).then(|| body.assume()));
        listing.add("} }");
        if variable.kind == Type::Int {
            let above = Expression::integer(0).join("<=", variable.read());
            let below = variable.read().join("<=", Expression::integer(highest));
            update.push(Statement::Assert((line, "domain".into()), above.join("&&", below)));
        }
        Node { period, update }
    }
}

fn write(body: &mut Body, variable: &Variable, is_first: bool) -> Statement {
    let highest = variable.highest.unwrap();
    let next = variable.read().join("+", Expression::integer(1));
    let is_counting =
        variable.kind == Type::Int && body.choices.chance(if is_first && highest > HIGHEST { 100 } else { 30 });
    let value = match body.choices.below(12) {
        0..=4 if is_counting => next.join("mod", Expression::integer(highest + 1)),
        5..=10 if is_counting => {
            let has_room = variable.read().join("<", Expression::integer(highest - body.choices.up_to(1)));
            Expression::If([has_room, next, variable.read()].into())
        }
        // These two may leave the domain.
        _ if is_counting => next,
        11 => body.scope.expression(body.choices, variable.kind, 1),
        9 | 10 if highest == HIGHEST => {
            body.listing.add(format!("havoc {};", variable.name));
            return Statement::Havoc(variable.clone());
        }
        _ => body.scope.value_for(body.choices, variable, 2),
    };
    body.assign(vec![(variable.clone(), value)])
}

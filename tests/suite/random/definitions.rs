//! Files with hardly any code, whose claims rest on definitions and axioms alone.

use std::collections::BTreeSet;

use super::background::Background;
use super::case::{Case, Generator, Listing};
use super::choices::Choices;
use super::expression::{Context, Expression};
use super::trial::Trial;
use super::value::{HIGHEST, LAST_CELL, Type};

/// Only `.phase` files have constants with values.
pub const DEFINITIONS: Generator = Generator { extension: "phase", generate: definitions };
pub const AXIOMS: Generator = Generator { extension: "bpl", generate: axioms };

/// Quantifiers inside each other's arguments, where substitution could capture a variable.
fn definitions(choices: &mut Choices) -> Option<Case> {
    let (mut listing, mut violated) = (Listing::default(), BTreeSet::new());
    let Background { scope, bodies, states, .. } = Background::of_definitions(choices, &mut listing);
    listing.add("initial phase p0 { terminate; }");
    let applied = scope.quantified(choices, |inner, choices| inner.application(choices, &scope.functions[0], 1));
    let claims: [Expression; 3] = [scope.variables[0].read(), applied, scope.claim(choices)];
    for claim in claims {
        let check = listing.claim("invariant", format!("invariant {claim};"));
        violated.extend((!claim.holds(Context::new(&bodies, &states[0]))).then_some(check));
    }
    let mut case = listing.into_case(violated);
    case.longest_tick = Some(1);
    Some(case)
}

/// Each claim has a procedure to itself, so that it mentions little of what the axioms speak about.
fn axioms(choices: &mut Choices) -> Option<Case> {
    let (mut listing, mut violated) = (Listing::default(), BTreeSet::new());
    let Background { scope, bodies, states, .. } = Background::for_program(choices, &mut listing, 60);
    let mut terms = vec![scope.expression(choices, Type::Int, 2)];
    let cell = Expression::integer(choices.up_to(LAST_CELL));
    terms.extend(scope.unknown_functions.into_iter().map(|table| Expression::Unknown(table, cell.clone().into())));
    terms.extend(scope.quotients.map(|table| Expression::Quotient(table, [cell, Expression::integer(0)].into())));
    for (number, term) in terms.into_iter().enumerate() {
        let claim = term.join(choices.pick(&["<=", "!=", "=="]), Expression::integer(choices.up_to(HIGHEST)));
        let check = listing.claim("assert", format!("procedure p{number}() {{ assert {claim}; }}"));
        violated.extend(states.iter().any(|state| !claim.holds(Context::new(&bodies, state))).then_some(check));
    }
    Some(listing.into_case(violated))
}

#[test]
fn claims_about_axioms_agree_with_brute_force() {
    Trial { timeout: "2", ..Trial::new(AXIOMS) }.passes(0..60, 70, &["proved", "violated"]);
}

#[test]
fn quantified_definitions_agree_with_brute_force() {
    Trial::new(DEFINITIONS).passes(0..100, 70, &["proved", "violated"]);
}

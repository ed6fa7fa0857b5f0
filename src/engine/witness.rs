//! Turns paths into executions, and accepts an execution only after replaying it.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::solver::{Answer, Lease, Session, definitions_among};
use super::{Budget, Counterexample, Stop};
use crate::cfg::{Check, Program, Step};
use crate::exec::{Facts, Silent, Trace, Witness, path_condition, replay};
use crate::logic::{Kind, Name, Operator, Sort, Term, Value, Variable};

fn symbols(term: &Term) -> Vec<Name> {
    let mut names = Vec::new();
    term.visit(&mut |part| {
        if let Kind::Apply(name, _) = part.kind() {
            names.push(name.clone());
        }
        let mut sort = part.sort();
        while let Sort::Map(map) = sort {
            names.extend(matches!(map.index, Sort::Opaque(_)).then(|| format!("type {}", map.index).into()));
            sort = &map.cell;
        }
        names.extend(matches!(sort, Sort::Opaque(_)).then(|| format!("type {sort}").into()));
    });
    names
}

/// The axioms that share a function, constant or type with these terms, directly or through other axioms.
pub fn related_axioms<'a>(axioms: &[Term], terms: impl IntoIterator<Item = &'a Term>) -> Vec<Term> {
    if axioms.is_empty() {
        return Vec::new();
    }
    let (mut users, mut related) = (FxHashMap::<Name, Vec<usize>>::default(), vec![false; axioms.len()]);
    for (position, axiom) in axioms.iter().enumerate() {
        let names = symbols(axiom);
        related[position] = names.is_empty();
        names.into_iter().for_each(|name| users.entry(name).or_default().push(position));
    }
    let mut pending: Vec<Name> = terms.into_iter().flat_map(symbols).collect();
    while let Some(name) = pending.pop() {
        for position in users.remove(&name).unwrap_or_default() {
            if !std::mem::replace(&mut related[position], true) {
                pending.extend(symbols(&axioms[position]));
            }
        }
    }
    axioms.iter().zip(related).filter(|(_, related)| *related).map(|(axiom, _)| axiom.clone()).collect()
}

/// Finds inputs, small ones if it can, with which an execution follows `path`.
pub fn inputs_for(program: &Program, path: Vec<Step>, lease: &mut Lease, budget: &Budget) -> Result<Witness, Stop> {
    let conditions = path_condition(program, &path).map_err(Stop::GaveUp)?;
    let axioms = related_axioms(&program.axioms, &conditions);
    let mut session = Session::new(lease, budget);
    session.script.assert_axioms(&axioms);
    session.assert(&conditions);
    if !conditions.is_empty() && !solve_small(&mut session, &conditions)? {
        return Err(Stop::gave_up("the solver found a path but no inputs for it"));
    }
    // The solver cannot be asked about a value of an uninterpreted type, only about a term that has it.
    let mut holders: FxHashMap<Value, Term> = FxHashMap::default();
    let mut oracle = |unknown: &Term| {
        let question = unknown.rewrite(&mut |part| holders.get(part.as_value()?).cloned());
        let is_free = conditions.is_empty() || !session.knows(&question) || question.any(is_opaque_value);
        if is_free {
            return unknown
                .sort()
                .first_value()
                .filter(|_| program.axioms.is_empty() || unknown.as_variable().is_some());
        }
        let value = session.value(&question).ok()??;
        if matches!(value, Value::Opaque(..)) {
            holders.entry(value.clone()).or_insert(question);
        }
        Some(value)
    };
    let facts = replay(program, &path, Facts::default(), &mut oracle).map_err(Stop::GaveUp)?.facts;
    Ok(Witness { path, facts })
}

fn solve_small(session: &mut Session, conditions: &[Term]) -> Result<bool, Stop> {
    let mut numbers = IndexSet::new();
    for condition in conditions.iter().filter(|condition| !condition.has_quantifier()) {
        condition.visit(&mut |part| {
            let is_input =
                matches!(part.kind(), Kind::Variable(_) | Kind::Apply(..) | Kind::Operation(Operator::Select, _));
            numbers.extend((is_input && part.sort().is_number()).then(|| part.clone()));
        });
    }
    session.set_patience(Some(Duration::from_millis(100)));
    for (low, high) in [(0, 3), (-10, 10), (-1000, 1000)].into_iter().filter(|_| !numbers.is_empty()) {
        let within = |number: &Term| {
            Term::number(low, number.sort()).at_most(number).and(&number.at_most(&Term::number(high, number.sort())))
        };
        session.push();
        session.assert(&numbers.iter().map(within).collect::<Vec<_>>());
        if session.check(&[])? == Answer::Satisfiable {
            return Ok(true);
        }
        session.pop();
    }
    session.set_patience(None);
    Ok(session.check_hard()? == Answer::Satisfiable)
}

fn is_opaque_value(term: &Term) -> bool {
    matches!(term.as_value(), Some(Value::Opaque(..)))
}

/// Whether `claims` can hold together with the axioms. Recursive definitions, and axioms about other things, need only
/// not be refuted.
pub fn is_consistent(axioms: &[Term], claims: &[Term], lease: &mut Lease, budget: &Budget) -> Result<bool, Stop> {
    let mut elements = IndexSet::new();
    let mut name_element = |part: &Term| {
        let element =
            Variable::new(format!("element {}", is_opaque_value(part).then_some(part)?), part.sort().clone()).term();
        elements.insert(element.clone());
        Some(element)
    };
    let claims: Vec<_> = claims.iter().map(|claim| claim.rewrite(&mut name_element)).collect();
    let number =
        |element: &Term| Term::apply(format!("number of {}", element.sort()).into(), vec![element.clone()], Sort::Int);
    let distinct: Vec<_> =
        elements.iter().enumerate().map(|(at, element)| number(element).equals(&Term::integer(at))).collect();
    let related: FxHashSet<_> = related_axioms(axioms, &claims).into_iter().collect();
    let (related, mut others): (Vec<_>, Vec<_>) = axioms.iter().cloned().partition(|axiom| related.contains(axiom));
    others.extend(definitions_among(&related).cloned());
    let mut session = Session::new(lease, budget);
    session.set_patience(Some(Duration::from_millis(150)));
    if !others.is_empty() && session.refutes(&others)? {
        return Ok(false);
    }
    session.set_patience(None);
    session.script.assert_axioms(&related);
    session.assert(claims.iter().chain(&distinct));
    Ok(session.check_hard()? == Answer::Satisfiable)
}

/// The only way to a `Counterexample`: the witness runs on the interpreter and ends at an error location.
pub fn confirm(
    program: &Program,
    witness: Witness,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<(Check, Arc<Counterexample>), Stop> {
    let rejected = |why: &str| Stop::GaveUp(format!("a counterexample failed its replay: {why}"));
    let check = witness
        .path
        .last()
        .and_then(|step| program.edge(*step).check())
        .ok_or(rejected("it ends at no error location"))?;
    let world = replay(program, &witness.path, witness.facts.clone(), &mut Silent).map_err(|why| rejected(&why))?;
    if !program.axioms.is_empty() || !world.obligations.is_empty() {
        let facts = world.facts.iter().map(|(unknown, value)| unknown.equals(&value.clone().into()));
        if !is_consistent(&program.axioms, &facts.chain(world.obligations).collect::<Vec<_>>(), lease, budget)? {
            return Err(rejected("the solver did not confirm its quantifiers and axioms"));
        }
    }
    let trace = Trace::new(program, &witness);
    Ok((check, Arc::new(Counterexample { program: program.clone(), witness, trace })))
}

//! Z3's Spacer. It gets an over-approximation of the clauses, and its invariants are only ever candidates.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{Application, Block, Horn, Lemmas};
use crate::cfg::Check;
use crate::engine::Stop;
use crate::engine::solver::{Answer, Expression, Session};
use crate::logic::{Kind, Name, Operator, Sort, Term, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuning {
    Plain,
    GlobalGuidance,
}

/// Spacer has no uninterpreted functions, so each becomes a map that every predicate carries along.
#[derive(Default)]
struct Approximation {
    functions: IndexMap<Name, (Variable, usize)>,
    forgotten: IndexSet<Term>,
}

impl Approximation {
    fn of(&mut self, term: &Term) -> Term {
        term.rewrite(&mut |part| match part.kind() {
            Kind::Apply(name, arguments) => {
                let sort = arguments
                    .iter()
                    .rev()
                    .fold(part.sort().clone(), |cell, index| Sort::map(index.sort().clone(), cell, false));
                let entry = self.functions.entry(name.clone());
                let map = entry
                    .or_insert_with(|| (Variable::new(format!("function {name}"), sort), arguments.len()))
                    .0
                    .term();
                Some(arguments.iter().fold(map, |map, argument| map.select(&self.of(argument))))
            }
            Kind::Operation(operator, parts) if operator.is_division() => {
                (parts[1].as_value().is_none() || parts[1] == Term::number(0, part.sort())).then(|| self.forget(part))
            }
            Kind::Quantifier { .. } => Some(self.forget(part)),
            _ => None,
        })
    }

    fn forget(&mut self, term: &Term) -> Term {
        Variable::new(format!("forgotten {}", self.forgotten.insert_full(term.clone()).0), term.sort().clone()).term()
    }

    fn undo(&self, term: &Term) -> Term {
        term.rewrite(&mut |part| {
            let (mut map, mut arguments) = (part, Vec::new());
            while let Some((Operator::Select, [inner, index])) = map.as_operation() {
                arguments.insert(0, index);
                map = inner;
            }
            let (name, _) = self
                .functions
                .iter()
                .find(|(_, (variable, arity))| variable.term() == *map && *arity == arguments.len())?;
            Some(Term::apply(
                name.clone(),
                arguments.into_iter().map(|argument| self.undo(argument)).collect(),
                part.sort().clone(),
            ))
        })
    }
}

/// None if an error location is reachable in the approximation.
pub fn spacer(
    horn: &Horn,
    known: &Lemmas,
    checks: &[Check],
    tuning: Tuning,
    session: &mut Session,
) -> Result<Option<Lemmas>, Stop> {
    session.command("(set-logic HORN) (set-option :fp.engine spacer) (set-option :fp.xform.slice false)");
    session.command("(set-option :fp.xform.inline_linear false) (set-option :fp.xform.inline_eager false)");
    session
        .command("(set-option :fp.xform.subsumption_checker false) (set-option :fp.xform.tail_simplifier_pve false)");
    if tuning == Tuning::GlobalGuidance {
        session.command("(set-option :fp.spacer.global true)");
    }
    let mut approximation = Approximation::default();
    let clauses = clauses(horn, known, checks, &mut approximation);
    for clause in clauses {
        session.assert([&Term::quantifier(true, clause.variables().into_iter().collect(), clause)]);
    }
    match session.answer("(check-sat)")? {
        Answer::Satisfiable => {}
        Answer::Unsatisfiable => return Ok(None),
        Answer::Unknown => return Err(Stop::gave_up("Spacer gave up")),
    }
    let mut lemmas = horn.no_lemmas();
    for definition in Expression::parse_list(&session.ask("(get-model)")?).unwrap_or_default() {
        let [_, name, parameters, _, body] = definition.list() else { continue };
        let Some(predicate) = name.atom().and_then(|name| name.strip_prefix("%predicate ")?.parse::<usize>().ok())
        else {
            continue;
        };
        let own =
            horn.predicates[predicate].variables.iter().chain(approximation.functions.values().map(|(map, _)| map));
        let names = parameters.list().iter().filter_map(|parameter| Some(parameter.list().first()?.atom()?.to_owned()));
        let invariant = session.script.read(body, names.zip(own.map(Variable::term).chain([true.into()])));
        let invariant = approximation.undo(&invariant.ok_or(Stop::gave_up("Spacer's invariant could not be read"))?);
        lemmas[predicate] = invariant.conjuncts();
    }
    Ok(Some(lemmas))
}

fn clauses(horn: &Horn, known: &Lemmas, checks: &[Check], approximation: &mut Approximation) -> Vec<Term> {
    let plain =
        |terms: &[Term]| Term::all(terms.iter().filter(|term| !term.has_quantifier() && term.size() < 40).cloned());
    // Bodies and heads before the functions are known, since those are arguments of every predicate.
    let mut rules: Vec<(Term, Vec<Application>, Option<Application>)> = Vec::new();
    for block in &horn.blocks {
        let (expand, kept) = expander(block);
        let mut premises =
            horn.premises(block, |predicate| plain(&known[predicate])).split_off(block.definitions.len());
        premises = premises.iter().chain(&kept).map(&expand).collect();
        premises.extend(
            horn.program.axioms.iter().filter(|axiom| block.source.is_none() && !axiom.has_quantifier()).cloned(),
        );
        let premise = approximation.of(&Term::all(premises));
        let failure = Term::some(
            block.failures.iter().filter(|(check, _)| checks.contains(check)).map(|(_, guard)| guard.clone()),
        );
        let heads = block.exits.iter().map(|exit| (&exit.guard, Some(exit))).chain([(&failure, None)]);
        for (guard, head) in heads.filter(|(guard, _)| !guard.is_false()) {
            let guard = approximation.of(&expand(guard));
            let mut convert = |each: &Application, guard: Term| Application {
                predicate: each.predicate,
                guard,
                arguments: each.arguments.iter().map(|argument| approximation.of(&expand(argument))).collect(),
            };
            let mut uses: Vec<_> = block.calls.iter().map(|call| convert(call, call.guard.clone())).collect();
            uses.extend(block.source.map(|predicate| own_application(horn, predicate, true)));
            let head = head.map(|head| convert(head, true.into()));
            rules.push((premise.and(&guard), uses, head));
        }
    }
    // A summary has one more argument, false where the call is not made.
    let summaries: IndexSet<_> = horn.blocks.iter().flat_map(|block| &block.calls).map(|call| call.predicate).collect();
    rules.extend(
        summaries.iter().map(|summary| (true.into(), Vec::new(), Some(own_application(horn, *summary, false)))),
    );
    let atom = |each: &Application| {
        let functions = approximation.functions.values().map(|(map, _)| map.term());
        let arguments = each
            .arguments
            .iter()
            .cloned()
            .chain(functions)
            .chain(summaries.contains(&each.predicate).then(|| each.guard.clone()));
        Term::apply(format!("predicate {}", each.predicate).into(), arguments.collect(), Sort::Bool)
    };
    let clause = |(body, uses, head): &(Term, Vec<Application>, Option<Application>)| {
        let body = Term::all(uses.iter().map(atom).chain([body.clone()]));
        head.as_ref().map_or_else(|| body.negated(), |head| body.implies(&atom(head)))
    };
    rules.iter().map(clause).collect()
}

/// Spacer does better with nested formulas than with names for their parts. Returns a function that expands the
/// block's names, and the definitions that have to stay.
fn expander(block: &Block) -> (impl Fn(&Term) -> Term, Vec<Term>) {
    const DEEPEST: u32 = 500;
    let (mut meanings, mut kept) = (FxHashMap::<Term, Term>::default(), Vec::new());
    for definition in &block.definitions {
        let is_call = |name: &Term| block.calls.iter().any(|call| call.guard == *name);
        let expanded = match definition.as_operation() {
            Some((Operator::Implies | Operator::Equal, [name, meaning]))
                if name.as_variable().is_some() && !is_call(name) =>
            {
                Some((name.clone(), meaning.rewrite(&mut |part| meanings.get(part).cloned())))
            }
            _ => None,
        };
        match expanded.filter(|(_, meaning)| meaning.depth() < DEEPEST) {
            Some((name, meaning)) => _ = meanings.insert(name, meaning),
            None => kept.push(definition.clone()),
        }
    }
    (move |term: &Term| term.rewrite(&mut |part| meanings.get(part).cloned()), kept)
}

fn own_application(horn: &Horn, predicate: usize, active: bool) -> Application {
    Application {
        predicate,
        guard: active.into(),
        arguments: horn.predicates[predicate].variables.iter().map(Variable::term).collect(),
    }
}

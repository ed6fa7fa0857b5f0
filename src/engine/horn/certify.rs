//! The only way from invariants to a proof: plain queries that trust nothing about where the invariants came from.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::{Block, Horn, Lemmas};
use crate::cfg::{Check, Site};
use crate::engine::solver::{Answer, Session};
use crate::engine::{Obligation, Proof, Stop, flag};
use crate::logic::{Kind, Operator, Term};

const LARGEST_MINIMISED: usize = 12;

/// The checks among `open` that the lemmas exclude, with their proof. Lemmas that are not inductive prove nothing.
pub fn certify(
    horn: &Horn,
    lemmas: &Lemmas,
    open: &[Check],
    trim: bool,
    session: &mut Session,
) -> Result<(Vec<Check>, Proof), Stop> {
    session.push();
    session.assert(&*horn.program.axioms);
    let result = excluded(horn, lemmas, open, session).and_then(|proved| {
        if proved.is_empty() {
            return Ok((proved, Proof::default()));
        }
        let needed = if trim { needed(horn, lemmas, &proved, session)? } else { None };

        let lemmas = needed.unwrap_or_else(|| lemmas.clone());
        let obligations = obligations(horn, &lemmas, &proved, session)?;
        Ok((proved, Proof { method: String::new(), invariants: readable(horn, &lemmas), obligations }))
    });
    session.pop();
    result
}

/// Confirms that the lemmas are inductive and exclude the checks.
pub(super) fn obligations(
    horn: &Horn,
    lemmas: &Lemmas,
    checks: &[Check],
    session: &mut Session,
) -> Result<Vec<Obligation>, Stop> {
    let mut obligations = Vec::new();
    for (block, goal, title) in goals(horn, lemmas, checks) {
        let mut formulas = horn.premises(block, |predicate| Term::all(lemmas[predicate].clone()));
        formulas.push(goal);
        if !session.refutes(&formulas)? {
            return Err(Stop::gave_up("an invariant failed its re-check"));
        }
        formulas.extend(horn.program.axioms.iter().cloned());
        obligations.push(Obligation { title: title.into(), formulas });
    }
    Ok(obligations)
}

fn failure(block: &Block, checks: &[Check]) -> Term {
    Term::some(block.failures.iter().filter(|(check, _)| checks.contains(check)).map(|(_, guard)| guard.clone()))
}

/// What must be impossible in each block.
fn goals<'a>(horn: &'a Horn, lemmas: &Lemmas, checks: &[Check]) -> Vec<(&'a Block, Term, &'static str)> {
    let mut goals = Vec::new();
    for block in &horn.blocks {
        for exit in &block.exits {
            let (quantified, plain): (Vec<_>, Vec<_>) =
                lemmas[exit.predicate].iter().cloned().partition(Term::has_quantifier);
            for lemma in quantified.into_iter().chain([Term::all(plain)]) {
                goals.push((
                    block,
                    exit.guard.and(&horn.instance(exit, &lemma).negated()),
                    "an invariant is established or kept",
                ));
            }
        }
        goals.push((block, failure(block, checks), "the error locations are not reached"));
    }
    goals.retain(|(_, goal, _)| !goal.is_false());
    goals
}

fn excluded(horn: &Horn, lemmas: &Lemmas, open: &[Check], session: &mut Session) -> Result<Vec<Check>, Stop> {
    let mut proved = open.to_vec();
    for block in &horn.blocks {
        let here: Vec<_> =
            proved.iter().filter(|check| block.failures.iter().any(|(own, _)| own == *check)).cloned().collect();
        if here.is_empty() {
            continue;
        }
        session.push();
        session.assert(&horn.premises(block, |predicate| Term::all(lemmas[predicate].clone())));
        // Halving finds the few failures among many checks quickly.
        let mut groups = vec![&here[..]];
        while let Some(group) = groups.pop() {
            match group {
                _ if session.refutes(&[failure(block, group)])? => {}
                [only] => proved.retain(|check| check != only),
                _ => groups.extend(group.chunks(group.len().div_ceil(2))),
            }
        }
        session.pop();
    }
    Ok(proved)
}

/// The lemmas that the proof rests on, by unsatisfiable cores. None if the solver cannot tell.
fn needed(horn: &Horn, lemmas: &Lemmas, checks: &[Check], session: &mut Session) -> Result<Option<Lemmas>, Stop> {
    let switch = |predicate: usize, position: usize| flag(format_args!("lemma {predicate} {position}"));
    let switches = |predicate: usize| (0..lemmas[predicate].len()).map(move |position| switch(predicate, position));
    let switched =
        |predicate: usize| Term::all(switches(predicate).zip(&lemmas[predicate]).map(|(on, lemma)| on.implies(lemma)));
    let (mut needed, mut used) = (horn.no_lemmas(), FxHashSet::default());
    let mut pending = goals(horn, &needed, checks);
    while !pending.is_empty() {
        for (block, goal, _) in pending {
            let predicates = block.source.into_iter().chain(block.calls.iter().map(|call| call.predicate));
            let offered: indexmap::IndexSet<_> = predicates.flat_map(switches).collect();
            let (old, new): (Vec<_>, Vec<_>) = offered.into_iter().partition(|on| used.contains(on));
            if new.is_empty() {
                continue;
            }
            session.push();
            session.assert(horn.premises(block, switched).iter().chain(&old).chain([&goal]));
            let core = small_core(&new, session);
            session.pop();
            let Some(core) = core? else { return Ok(None) };
            used.extend(core);
        }
        let mut added = horn.no_lemmas();
        for (predicate, all) in lemmas.iter().enumerate() {
            let is_new = |(on, lemma): &(Term, &Term)| used.contains(on) && !needed[predicate].contains(lemma);
            added[predicate] = switches(predicate).zip(all).filter(is_new).map(|(_, lemma)| lemma.clone()).collect();
            needed[predicate].extend(added[predicate].iter().cloned());
        }
        pending = goals(horn, &added, &[]);
    }
    needed.iter_mut().try_for_each(|lemmas| drop_implied(lemmas, session))?;
    Ok(Some(needed))
}

fn small_core(switches: &[Term], session: &mut Session) -> Result<Option<Vec<Term>>, Stop> {
    let patience = session.set_patience(Some(Duration::from_millis(150)));
    let mut core = if session.check(switches)? == Answer::Unsatisfiable { Some(session.core()?) } else { None };
    if let Some(core) = core.as_mut().filter(|core| core.len() <= LARGEST_MINIMISED) {
        session.set_patience(Some(Duration::from_millis(20)));
        for switch in core.clone() {
            let rest: Vec<_> = core.iter().filter(|other| **other != switch).cloned().collect();
            if session.check(&rest)? == Answer::Unsatisfiable {
                *core = rest;
            }
        }
    }
    session.set_patience(patience);
    Ok(core)
}

/// Drops each lemma that follows from the others at its place, the longest first.
fn drop_implied(lemmas: &mut Vec<Term>, session: &mut Session) -> Result<(), Stop> {
    if !(2..=LARGEST_MINIMISED).contains(&lemmas.len()) || lemmas.iter().any(Term::has_quantifier) {
        return Ok(());
    }
    lemmas.sort_by_key(Term::size);
    let patience = session.set_patience(Some(Duration::from_millis(20)));
    for position in (0..lemmas.len()).rev() {
        let mut others = lemmas.clone();
        others[position] = others[position].negated();
        if session.refutes(&others)? {
            lemmas.remove(position);
        }
    }
    session.set_patience(patience);
    Ok(())
}

/// One invariant per landmark, in the terms of the procedure that it stands in. A loop that was inlined several
/// times gets the disjunction.
fn readable(horn: &Horn, lemmas: &Lemmas) -> Vec<(Site, Term)> {
    let mut invariants = indexmap::IndexMap::<Site, Term>::new();
    for (predicate, lemmas) in horn.predicates.iter().zip(lemmas) {
        let Some(mark) = horn.program.procedures[predicate.procedure].landmarks.get(&predicate.location) else {
            continue;
        };
        let is_erased = |part: &Term| matches!(part.kind(), Kind::Variable(name) | Kind::Apply(name, _) if horn.erased.contains(name));
        let is_foreign = |part: &Term| match part.kind() {
            Kind::Operation(Operator::Equal, parts) => is_erased(&parts[0]) != is_erased(&parts[1]),
            Kind::Operation(_, parts) => parts.iter().any(is_erased),
            _ => false,
        };
        let in_scope = |name: &str| {
            let owner = name.split_once("::").map(|(owner, _)| owner.split('/').next().unwrap_or(owner));
            owner.is_none_or(|owner| *owner == *mark.site.owner && !name.contains("::watch "))
        };
        let shown = lemmas.iter().filter(|lemma| lemma.is_source_expressible() && !lemma.any(is_foreign));
        let shown = shown.filter(|lemma| lemma.variables().iter().all(|each| in_scope(each.name())));
        let mut parts = Term::all(shown.cloned()).tidied().conjuncts();
        parts.sort_by_cached_key(|part| (part.size(), part.to_string()));
        let invariant = Term::all(parts);
        invariants.entry(mark.site.clone()).and_modify(|known| *known = known.or(&invariant)).or_insert(invariant);
    }
    invariants.into_iter().filter(|(_, invariant)| !invariant.is_true()).collect()
}

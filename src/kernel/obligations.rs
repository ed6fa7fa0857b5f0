//! The solver queries that make invariants a proof.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::clauses::{Block, Clauses, Cuts, Lemmas};
use super::nearby::Nearby;
use super::symbolic::Frontier;
use super::unrolling::Unrolling;
use crate::ir::{Action, Check, Location, Owner, Procedure, Program};
use crate::logic::{Routine, Term};
use crate::smt::{Session, Stop};

/// A solver refutes a few lemmas or checks at a time far sooner than a long disjunction.
const TOGETHER: usize = 12;

/// Formulas that are unsatisfiable together.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub title: String,
    pub formulas: Vec<Term>,
}

/// Clauses with a candidate solution.
pub(super) struct Argument {
    pub clauses: Clauses,
    pub lemmas: Lemmas,
}

impl Argument {
    pub fn new(
        program: Program,
        cuts: &Cuts,
        offered: &IndexMap<(Routine, Location), Vec<Term>>,
    ) -> Result<Argument, Stop> {
        let kept: indexmap::IndexSet<_> = offered.values().flatten().flat_map(Term::variables).collect();
        let is_location = |at: &Location| (2..program.procedures[0].location_count).contains(at);
        let at = cuts.at.iter().copied().filter(is_location).collect();
        let clauses = Clauses::new(program, Cuts { at, rounds: cuts.rounds, kept: kept.into_iter().collect() });
        let mut lemmas = clauses.no_lemmas();
        for (predicate, own) in clauses.predicates.iter().zip(&mut lemmas) {
            let routine = clauses.program.procedures[predicate.procedure].name.clone();
            *own = offered.get(&(routine, predicate.location)).cloned().unwrap_or_default();
            // Any other variable could be one that the clauses define.
            if !own.iter().all(|lemma| *lemma.sort() == crate::logic::Sort::Bool && predicate.admits(lemma)) {
                return Err(Stop::gave_up("an invariant speaks of what its place does not have"));
            }
        }
        Ok(Argument { clauses, lemmas })
    }

    /// That these of its lemmas hold at first, and are kept where all hold.
    pub fn confirm_kept(&self, some: &Lemmas, session: &mut Session) -> Result<(), Stop> {
        session.assert(&*self.clauses.program.axioms);
        for block in &self.clauses.blocks {
            let mut goals = self.clauses.preservation(block, some);
            if let Some(nearby) = self.clauses.nearby(block, &self.lemmas) {
                goals.retain(|goal| nearby.refutes(std::slice::from_ref(goal), session) != Ok(true));
            }
            session.push();
            session.assert(&if goals.is_empty() { Vec::new() } else { self.clauses.assuming(block, &self.lemmas) });
            for goal in goals {
                if !session.refutes(&[goal])? {
                    return Err(Stop::gave_up("an invariant failed its re-check"));
                }
            }
            session.pop();
        }
        Ok(())
    }

    /// Those of `checks` that the lemmas exclude, once the session has found them to be inductive.
    pub fn confirm(&self, checks: &[Check], depth: usize, session: &mut Session) -> Result<Vec<Check>, Stop> {
        match depth {
            0 => self.clauses.excluded_given(&self.lemmas, checks, session, |block| self.at_exits(block)),
            _ => {
                let [step, base] = self.induction(checks, depth)?;
                Ok(if session.refutes(&step)? && session.refutes(&base)? { checks.to_vec() } else { Vec::new() })
            }
        }
    }

    /// What a block is known to end with, once the lemmas are shown to be kept. A system's claims are judged there.
    fn at_exits(&self, block: &Block) -> Vec<Term> {
        let exits = block.exits.iter().filter(|_| self.clauses.program.is_system());
        exits
            .map(|exit| {
                exit.guard.implies(&self.clauses.instance(exit, &Term::all(self.lemmas[exit.predicate].clone())))
            })
            .collect()
    }

    pub fn obligations(&self, checks: &[Check], depth: usize) -> Vec<Obligation> {
        let (mut all, checks_set) = (Vec::new(), FxHashSet::from_iter(checks));
        for block in &self.clauses.blocks {
            let kept = self.clauses.preservation(block, &self.lemmas).into_iter();
            let failure =
                Some(block.failure(|check| depth == 0 && checks_set.contains(check))).filter(|it| !it.is_false());
            let goals = kept.map(|goal| (goal, "an invariant is established or kept"));
            for (goal, title) in goals.chain(failure.map(|goal| (goal, "the error locations are not reached"))) {
                all.push((title, [self.clauses.assuming(block, &self.lemmas), vec![goal]].concat()));
            }
        }
        let cases = (depth > 0).then(|| self.induction(checks, depth).ok()).flatten();
        all.extend(["the step holds", "the base case holds"].into_iter().zip(cases.into_iter().flatten()));
        if all.is_empty() {
            all.push(("no path of the program leads to the error locations", vec![false.into()]));
        }
        let axioms = &*self.clauses.program.axioms;
        all.into_iter()
            .map(|(title, own)| Obligation { title: title.into(), formulas: [&own, axioms].concat() })
            .collect()
    }

    /// That a check fails in the last of `depth` rounds from where the lemmas hold, and that one fails in the first
    /// rounds. Apart, each has equations that a solver can substitute.
    fn induction(&self, checks: &[Check], depth: usize) -> Result<[Vec<Term>; 2], Stop> {
        let Clauses { program, predicates, cuts, .. } = &self.clauses;
        let ([graph], true) = (&program.procedures[..], cuts.rounds.is_none()) else {
            return Err(Stop::gave_up("induction needs a program without calls"));
        };
        let graph = stopping_at(graph, checks);
        let round = |unrolling: &mut Unrolling| {
            Term::some(unrolling.advance().into_iter().filter(|it| checks.contains(&it.check)).map(|it| it.guard))
        };
        let mut unrolling = Unrolling::new(&graph, &cuts.kept);
        let early = Term::some(Vec::from_iter((0..depth).map(|_| round(&mut unrolling))));
        let base = [unrolling.definitions(), &[early]].concat();
        let mut unrolling = Unrolling::new(&graph, &cuts.kept);
        let (encoder, mut anywhere) = (&mut unrolling.encoder, Frontier::new());
        let mut rest = encoder.start();
        for (predicate, lemmas) in predicates.iter().zip(&self.lemmas) {
            let (mut state, is_here) = (rest.clone(), encoder.fresh_flag());
            encoder.restrict(&mut rest, is_here.negated(), true);
            encoder.restrict(&mut state, is_here, true);
            encoder.restrict(&mut state, Term::all(lemmas.clone()), false);
            anywhere.insert(predicate.location, vec![state]);
        }
        unrolling.frontier = anywhere;
        let late = (0..depth).fold(Term::from(true), |_, _| round(&mut unrolling));
        Ok([[unrolling.definitions(), &[late]].concat(), base])
    }
}

/// A claim only observes. Up to the first failure of any of these checks, executions may as well stop at them.
fn stopping_at(graph: &Procedure, checks: &[Check]) -> Procedure {
    let (mut stopping, mut conditions) = (graph.clone(), IndexMap::<Location, Vec<Term>>::new());
    let is_claim = |check: Check| matches!(check.site.owner, Owner::Claim(_)) && checks.contains(&check);
    for edge in graph.edges.iter().filter(|edge| edge.check().is_some_and(is_claim)) {
        conditions.entry(edge.from).or_default().push(edge.action.terms()[0].negated());
    }
    for edge in stopping.edges.iter_mut().filter(|edge| !edge.fails()) {
        if let (Action::Assume(own), Some(held)) = (&mut edge.action, conditions.get(&edge.from)) {
            *own = own.and(&Term::all(held.clone()));
        }
    }
    stopping
}

impl Clauses {
    pub fn assuming(&self, block: &Block, lemmas: &Lemmas) -> Vec<Term> {
        self.premises(block, |predicate| Term::all(lemmas[predicate].clone()))
    }

    fn nearby<'a>(&self, block: &'a Block, lemmas: &Lemmas) -> Option<Nearby<'a>> {
        Nearby::new(block, block.source.map_or(&[], |source| &lemmas[source]))
    }

    /// The lemmas that small queries do not show to be kept.
    pub fn doubtful(&self, lemmas: &Lemmas, session: &mut Session) -> Result<Lemmas, Stop> {
        let mut doubtful = vec![indexmap::IndexSet::new(); lemmas.len()];
        for block in &self.blocks {
            let nearby = self.nearby(block, lemmas);
            for (exit, group) in
                block.exits.iter().flat_map(|it| std::iter::repeat(it).zip(lemmas[it.predicate].chunks(TOGETHER)))
            {
                let goal = exit.guard.and(&self.instance(exit, &Term::all(group.to_vec())).negated());
                if !goal.is_false() && !nearby.as_ref().map_or(Ok(false), |it| it.refutes(&[goal], session))? {
                    doubtful[exit.predicate].extend(group.iter().cloned());
                }
            }
        }
        Ok(doubtful.into_iter().map(Vec::from_iter).collect())
    }

    /// What must be impossible in a block for the lemmas to be kept.
    pub fn preservation(&self, block: &Block, lemmas: &Lemmas) -> Vec<Term> {
        let mut goals = vec![block.overflow.clone()];
        for exit in &block.exits {
            let (quantified, plain): (Vec<_>, Vec<_>) =
                lemmas[exit.predicate].iter().cloned().partition(Term::has_quantifier);
            let groups = quantified.into_iter().chain(plain.chunks(TOGETHER).map(|group| Term::all(group.to_vec())));
            goals.extend(groups.map(|lemma| exit.guard.and(&self.instance(exit, &lemma).negated())));
        }
        goals.retain(|goal| !goal.is_false());
        goals
    }

    /// The checks that cannot fail where the lemmas hold. A hard one takes only its share of the work.
    pub fn excluded(&self, lemmas: &Lemmas, checks: &[Check], session: &mut Session) -> Result<Vec<Check>, Stop> {
        self.excluded_given(lemmas, checks, session, |_| Vec::new())
    }

    fn excluded_given(
        &self,
        lemmas: &Lemmas,
        checks: &[Check],
        session: &mut Session,
        known: impl Fn(&Block) -> Vec<Term>,
    ) -> Result<Vec<Check>, Stop> {
        let mut proved: indexmap::IndexSet<_> = checks.iter().collect();
        let usual = session.set_patience(None);
        for block in &self.blocks {
            let mut failures = IndexMap::<_, Vec<_>>::new();
            for failure in block.failures.iter().filter(|it| proved.contains(&it.check)) {
                failures.entry(&failure.check).or_default().push(failure.guard.clone());
            }
            let guards = |group: &[&Check]| Vec::from_iter(group.iter().flat_map(|check| &failures[check]).cloned());
            let mut here: Vec<_> = failures.keys().copied().collect();
            if let Some(nearby) = self.nearby(block, lemmas) {
                let is_hard = |group: &&[&Check]| nearby.refutes(&guards(group), session) != Ok(true);
                here = here.chunks(TOGETHER).filter(is_hard).flatten().copied().collect();
            }
            if here.is_empty() {
                continue;
            }
            session.push();
            session.assert(self.assuming(block, lemmas).iter().chain(&known(block)));
            // Halving finds the few failures among many checks quickly.
            let mut groups = vec![&here[..]];
            while let Some(group) = groups.pop() {
                let share = session.budget().work_left().share(if checks.len() == 1 { 2 } else { 8 });
                session.set_patience(Some(usual.map_or(share, |usual| usual.min(share))));

                match group {
                    _ if session.refutes(&[Term::some(guards(group))])? => {}
                    [only] => drop(proved.shift_remove(only)),
                    _ => groups.extend(group.chunks(group.len().div_ceil(2))),
                }
            }
            session.pop();
        }
        session.set_patience(usual);
        Ok(proved.into_iter().cloned().collect())
    }
}

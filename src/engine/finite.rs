//! Decides the checks of a finite-state program by exact reachability.

use std::cell::Cell;

use super::diagrams::{Reach, declares_domains};
use super::horn::certify;
use super::search::Search;
use super::solver::{Lease, Session};
use super::{Budget, Proof, Stop};
use crate::cfg::Check;
use crate::exec::{Facts, Walker, Witness};

pub const METHOD: &str = "exact reachability";

/// On the `first` try, a program that may not be finite gets only a little of the work.
pub fn run(search: &Search, work: usize, first: bool, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
    if search.flat.has_calls() {
        return Err(Stop::gave_up("the program is recursive"));
    }
    let entry = search.flat.entry();
    let work = Cell::new(if first && !declares_domains(entry) { work / 20 } else { work });
    let wanted: rustc_hash::FxHashSet<_> = entry.checks().collect();
    let reach = Reach::new(entry, Some(wanted.len()), &work, budget)?;
    work.set(usize::MAX);
    let (violated, safe): (Vec<_>, Vec<_>) = search.open().into_iter().partition(|check| reach.violates(check));
    for check in &violated {
        search.refute(witness(search, &reach, check)?, lease, budget)?;
    }
    if safe.is_empty() {
        return Ok(());
    }
    if !reach.complete {
        return Err(Stop::OutOfTime);
    }
    if !reach.is_closed()? {
        return Err(Stop::gave_up("the reachable states failed their re-check"));
    }
    let mut proof = Proof::default();
    // Without loops the diagrams are the whole argument, and no solver need start.
    let (_, heads) = crate::cfg::Shape::of(entry.location_count, &entry.edges).order([crate::cfg::INITIAL]);
    if reach.is_small() && (heads.contains(&true) || search.engine.wants_obligations()) {
        let horn = search.horn();
        let lemmas = horn.predicates.iter().map(|predicate| vec![reach.invariant(predicate.location)]).collect();
        let confirmed;
        (confirmed, proof) = certify(horn, &lemmas, &safe, false, &mut Session::new(lease, budget))?;
        if confirmed != safe {
            return Err(Stop::gave_up("the solver did not confirm the reachable states"));
        }
    }
    let marks = entry.landmarks.iter().filter(|(head, _)| heads[**head]);
    proof.invariants = marks.map(|(head, mark)| (mark.site.clone(), reach.ranges(*head, &mark.site.owner))).collect();
    // A loop that was inlined twice has no single set of ranges.
    let is_once = |site: &_| entry.landmarks.values().filter(|mark| mark.site == *site).count() == 1;
    proof.invariants.retain(|(site, ranges)| !ranges.is_true() && is_once(site));
    search.prove(&safe, Proof { method: METHOD.into(), ..proof });
    Ok(())
}

/// The diagrams choose the inputs that matter; the walker fills in the others.
fn witness(search: &Search, reach: &Reach, check: &Check) -> Result<Witness, Stop> {
    let (mut path, mut facts) = (Vec::new(), Facts::default());
    for (edge, values) in reach.trace(check)? {
        path.extend(edge.and_then(|edge| search.flat.origin(edge)));
        facts.extend(values.into_iter().map(|(variable, value)| (variable.version(path.len()).term(), value)));
    }
    let mut walker = Walker::new(search.program, 0);
    walker.world.facts = facts;
    let followed = walker.start().is_some_and(|mut state| path.iter().all(|step| walker.steer(&mut state, *step)));
    followed
        .then_some(Witness { path, facts: walker.world.facts })
        .ok_or(Stop::gave_up("a trace could not be completed"))
}

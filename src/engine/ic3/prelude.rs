//! What is cheap to know before any claim is searched: ranges, the user's invariants, and what the runs make evident.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::candidates::candidates;
use super::elimination::{Sum, bounds, require};
use super::part::Tick;
use super::solver::{Frame, Solver};
use crate::engine::attempt::PreludeReach;
use crate::engine::simulation::Samples;
use crate::engine::transition::{Bound, Cube, START, TransitionSystem, Wire};
use crate::logic::{Linear, Operator, Rational, Term};
use crate::smt::{Budget, Lease, Stop, Work};

const FOLLOWING_TICKS: usize = 4;
/// A solver refutes a few at a time far sooner than a long disjunction.
const FAILURES_TOGETHER: usize = 6;

#[derive(Default)]
pub struct Prelude {
    pub invariants: Vec<Term>,
    /// Those that are single bounds.
    pub ranges: Vec<Bound>,
    /// The failures that they rule out by themselves.
    pub excluded: Vec<Wire>,
    pub reach: PreludeReach,
}

fn as_range(invariant: &Term, state: &IndexSet<Term>, tick: &Tick) -> Option<Bound> {
    let (operator @ (Operator::Less | Operator::LessEqual), [low, high]) = invariant.as_operation()? else {
        return None;
    };
    let Linear { factors, constant } = Linear::difference(high, low);
    let factors =
        factors.into_iter().map(|(part, factor)| Some((state.get_index_of(&part)?, factor))).collect::<Option<_>>()?;
    let mut cube = Cube::default();
    require(tick, &mut cube, Sum { factors, constant }, *operator == Operator::Less)?;
    bounds(&cube).next().cloned()
}

/// Houdini. Leaves the invariants with the tick, and takes from it the assumptions that follow from them. It skips the
/// candidates that were `dropped` before, and adds to those, also if work runs out. Without samples it tries
/// only the `known` ones.
pub fn prelude(
    system: &TransitionSystem,
    tick: &mut Tick,
    samples: Option<&Samples>,
    (known, unreachable, dropped): (&[Term], &[Cube], &mut FxHashSet<Term>),
    failures: &[Wire],
    (lease, budget): (&mut Lease, &Budget),
) -> Result<Prelude, Stop> {
    let (state, mut kept) = (IndexSet::<_>::from_iter(system.state.iter().cloned()), Vec::new());
    let guessed = samples.map(|samples| candidates(system, tick, samples)).unwrap_or_default();
    let offered = known.iter().cloned().chain(guessed).filter(|it| !dropped.contains(it));
    for candidate in offered.collect::<IndexSet<_>>() {
        budget.check()?;
        let later =
            candidate.rewrite(&mut |part| Some(tick.circuit.terms[tick.next[state.get_index_of(part)?]].clone()));
        kept.extend(
            tick.circuit.wire(&candidate).zip(tick.circuit.wire(&later)).map(|(now, later)| (candidate, now, later)),
        );
    }
    let whole = tick.whole(kept.iter().flat_map(|(_, now, later)| [*now, *later]).chain(failures.iter().copied()));
    let (mut solver, is_false) = (Solver::new(lease, budget, tick, &whole, &system.stages[START]), Rational::is_zero);
    unreachable.iter().for_each(|cube| solver.exclude(cube, None));
    let now = |kept: &[(Term, Wire, Wire)]| Vec::from_iter(kept.iter().map(|(_, now, _)| *now));
    while solver.can_be(Frame::Level(0, 0), &[], &now(&kept), false)? {
        let values = solver.model()?;
        let broken = kept.extract_if(.., |(_, now, _)| is_false(&values[*now]));
        broken.map(|(candidate, ..)| dropped.insert(candidate)).reduce(bool::max).ok_or_else(astray)?;
    }
    let all = Vec::from_iter(tick.assumptions.iter().map(|it| it.wire));
    while solver.can_be(
        Frame::Invariants,
        &[&all[..], &now(&kept)].concat(),
        &Vec::from_iter(kept.iter().map(|it| it.2)),
        false,
    )? {
        let (mut values, before) = (solver.model()?, kept.len());
        // The state after the tick has all candidates that are left, so the ticks from there tell against them too.
        for _ in 0..FOLLOWING_TICKS {
            let broken = kept.extract_if(.., |(.., later)| is_false(&values[*later]));
            dropped.extend(broken.map(|(candidate, ..)| candidate));
            let next = Vec::from_iter(tick.next.iter().map(|wire| values[*wire].clone()));
            if values.starts_with(&next) {
                break;
            }
            values.splice(..next.len(), next);
            tick.evaluate(&whole, &mut values);
            budget.charge(Work(whole.wires.len() as u64 / 4));
            if all.iter().chain(kept.iter().map(|(_, now, _)| now)).any(|wire| is_false(&values[*wire])) {
                break;
            }
        }
        (kept.len() < before).then_some(()).ok_or_else(astray)?;
    }
    solver.assert(&now(&kept));
    // In the order of the tick, so that a domain check is needed only if it can fail after the earlier assumptions.
    let is_of_inputs =
        |it: &&super::part::Condition| it.support.iter().all(|read| !tick.is_state(*read)) && it.support.len() == 1;
    let mut needed = Vec::from_iter(tick.assumptions.iter().filter(is_of_inputs).map(|it| it.wire));
    let of_inputs = needed.len();
    while solver.can_be(Frame::Invariants, &needed, &all, false)? {
        let values = solver.model()?;
        let broken = all.iter().copied().filter(|wire| is_false(&values[*wire]) && !needed.contains(wire));
        // One at a time, but a model that is mostly assumptions cannot afford a query for each.
        let broken = Vec::from_iter(broken.take(1 + needed.len().saturating_sub(of_inputs) / 4));
        needed.extend(Some(broken).filter(|it| !it.is_empty()).ok_or_else(astray)?);
    }
    let (mut excluded, mut reach) = (Vec::new(), PreludeReach::Checks);
    for some in failures.chunks(FAILURES_TOGETHER) {
        match excluded_among(some, &mut solver) {
            // A hard one is left to its own search, and must not cost the invariants.
            Err(Stop::Spent) => reach = PreludeReach::Invariants,
            own => excluded.extend(own?),
        }
    }
    let calls = solver.calls;
    drop(solver);
    tick.assumptions.retain(|assumption| needed.contains(&assumption.wire));
    let ranges = Vec::from_iter(kept.iter().map(|(invariant, ..)| as_range(invariant, &state, tick)));
    let mut strongest = std::collections::BTreeMap::new();
    for (at, range) in ranges.iter().enumerate().filter_map(|(at, range)| Some((at, range.as_ref()?))) {
        let own = (&range.least, range.is_strict, std::cmp::Reverse(at));
        strongest.entry(&range.factors).and_modify(|best| *best = own.max(*best)).or_insert(own);
    }
    let is_needless = |at: usize| ranges[at].as_ref().is_some_and(|range| strongest[&range.factors].2.0 != at);
    let needed = (0..kept.len()).filter(|at| !is_needless(*at));
    let (kept, ranges): (Vec<_>, Vec<_>) = needed.map(|at| (kept[at].clone(), ranges[at].clone())).unzip();
    tracing::debug!("{} queries in the prelude", calls);
    kept.iter().for_each(|(invariant, ..)| tracing::trace!("invariant: {invariant}"));
    tick.invariants = kept.iter().map(|(_, now, _)| tick.condition(*now)).collect();
    let ranges = ranges.into_iter().flatten().collect();
    Ok(Prelude { invariants: kept.into_iter().map(|(invariant, ..)| invariant).collect(), ranges, excluded, reach })
}

fn excluded_among(failures: &[Wire], solver: &mut Solver) -> Result<Vec<Wire>, Stop> {
    let mut excluded = failures.to_vec();
    while !excluded.is_empty() && solver.can_be(Frame::Invariants, &[], &excluded, true)? {
        let values = solver.model()?;
        excluded.extract_if(.., |wire| !values[*wire].is_zero()).last().ok_or_else(astray)?;
    }
    Ok(excluded)
}

fn astray() -> Stop {
    Stop::gave_up("the solver's model divides by zero")
}

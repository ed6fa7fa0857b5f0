//! From an execution to a file.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::file::{Ending, Saved, SavedLeap, VERSION, digest};
use super::names::{Names, ways};
use super::{program_at, spots};
use crate::db::Plan;
use crate::exec::{Abridged, Leap, Leaper, Machine, Silent, Witness, World};
use crate::ir::{Program, Role, Step};
use crate::logic::{Variable, VariableName, Version};

/// Of an execution that never ends.
#[derive(Clone)]
pub struct Lasso {
    /// The position in the path from which the rest repeats.
    pub start: usize,
    /// The one that a loop across ticks never meets.
    pub requirement: Option<String>,
}

/// `program` is the plan's, or for a termination check the plan's with edges added that watch for a repeat.
/// None if the execution is not one of the plan's.
pub fn save(plan: &Plan, program: &Program, execution: &Abridged) -> Option<serde_json::Value> {
    let is_endless = execution.witness.path.iter().any(|step| program.edge(*step).role == Role::LoopStart);
    let spelt_out = (is_endless && !execution.leaps.is_empty()).then(|| execution.unabridged().into());
    let Abridged { witness, leaps } = spelt_out.as_ref().unwrap_or(execution);
    let original = program_at(plan, &program.procedures[0].name.to_string()).ok()?;
    let names = original.names();
    let (mut path, mut loop_start, mut renumbered) = (Vec::new(), None, vec![0]);
    for step in &witness.path {
        if program.edge(*step).role == Role::LoopStart {
            loop_start = Some(path.len());
        }
        let procedure = names.get_index_of(&program.procedures[step.procedure as usize].name);
        let procedure = procedure.filter(|at| (step.edge as usize) < original.procedures[*at].edges.len());
        path.extend(procedure.map(|procedure| Step { procedure: procedure as u32, edge: step.edge }));
        renumbered.push(path.len());
    }
    let own: FxHashSet<_> = original.procedures.iter().flat_map(|graph| graph.used_variables()).collect();
    let renumber = |input: &Variable| match input.name() {
        VariableName::Version(variable, Version::Step(step)) => {
            Some(variable.version(Version::Step(*renumbered.get(*step)?)).term())
        }
        _ => None,
    };
    let is_watchers = |input: &Variable| matches!(input.name(), VariableName::Version(it, _) if it.name().is_ghost() && !own.contains(it));
    let facts = witness.facts.iter().filter(|(unknown, _)| !unknown.variables().iter().any(is_watchers));
    let facts = facts.map(|(unknown, value)| (unknown.substitute(renumber), value.clone())).collect();
    let broken = witness.path.last().and_then(|step| program.edge(*step).check());
    let requirement = broken.and_then(|check| plan.claim(&check)?.name.as_deref().map(String::from));
    let lasso = loop_start.map(|start| Lasso { start, requirement });
    let moved = |leap: &Leap| Leap { round: renumbered[leap.round.start]..renumbered[leap.round.end], ..*leap };
    let execution = Abridged { witness: Witness { path, facts }, leaps: leaps.iter().map(moved).collect() };
    let saved = describe(plan, &original, execution, lasso)?;
    serde_json::to_value(Saved { source: Some(digest(plan)), ..saved }).ok()
}

/// None unless the path ends at a failed check, or its lasso at the head of a loop.
pub fn describe(plan: &Plan, program: &Program, execution: Abridged, lasso: Option<Lasso>) -> Option<Saved> {
    let Abridged { witness, leaps } = execution;
    let (mut leaper, mut saved_leaps) = (Leaper::new(&leaps), Vec::new());
    let (machine, mut names, mut values) = (Machine::new(program), Names::new(program), BTreeMap::new());
    let (mut state, mut world) = (machine.start(), World { facts: witness.facts, obligations: Vec::new() });
    let (mut tick_count, mut tick_start, mut effort) = (0, 0, 0);
    for step in &witness.path {
        if let Some(leap @ &Leap { period, times, .. }) = leaper.arrive(&machine, &mut state, &world) {
            saved_leaps.push(SavedLeap { first_tick: tick_count - period, period, times });
            tick_count += leap.skipped_ticks();
            names.skip(leap.skipped_ticks());
        }
        let (edge, ways) = (program.edge(*step), ways(&machine, &state, &mut world, &mut Silent));
        if let Some(taken) = ways.iter().position(|way| way == step).filter(|_| ways.len() > 1) {
            let (key, mut words) = names.choice(plan, program, &ways);
            values.insert(key, words.swap_remove(taken));
        }
        if edge.role == Role::TickStart {
            (tick_count, tick_start) = (tick_count + 1, state.steps);
        }
        names.note(edge, &state);
        machine.take(&mut state, *step, &mut world, &mut Silent).then_some(())?;
        effort = effort.max(state.steps - tick_start);
    }
    values.extend(world.facts.iter().map(|(unknown, value)| (names.input(unknown), value.to_string())));
    let source = |step: &Step| (step.procedure as usize, program.edge(*step).from);
    let ending = match lasso {
        None => {
            let checks = spots::checks(plan, program);
            let check = checks.describe(*witness.path.last()?)?;
            let places: FxHashSet<_> = checks.find(&check).keys().map(source).collect();
            let visits = |path: &[Step]| path.iter().filter(|step| places.contains(&source(step))).count();
            let skipped: usize = leaps.iter().map(|leap| leap.times * visits(&witness.path[leap.round.clone()])).sum();
            Ending::Fails { check, visit: visits(&witness.path) + skipped }
        }
        Some(Lasso { start, requirement }) => {
            let heads = spots::heads(plan, program);
            let head = heads.describe(source(witness.path.get(start)?))?;
            let places = heads.find(&head);
            let visit = |path: &[Step]| 1 + path.iter().filter(|step| places.contains_key(&source(step))).count();
            let (from_visit, to_visit) = (visit(&witness.path[..start]), visit(&witness.path));
            Ending::Repeats { head, from_visit, to_visit, requirement }
        }
    };
    let (entry, (source, start, ticks)) = (program.procedures[0].name.to_string(), Default::default());
    let mut saved =
        Saved { version: VERSION, entry, source, ending, tick_count, effort, start, ticks, leaps: saved_leaps };
    saved.set_values(values);
    Some(saved)
}

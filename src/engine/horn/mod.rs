//! A program as Horn clauses over its loop heads and summaries, and the engines that look for their solutions.

mod arrays;
mod certify;
mod erase;
mod guess;
mod houdini;
mod hull;
mod induction;
mod samples;
mod spacer;

use std::sync::Arc;

pub use certify::certify;
pub use guess::{Guesses, Level, given, guess};
pub use houdini::houdini;
pub use induction::induction;
use rustc_hash::FxHashMap;
pub use spacer::{Tuning, spacer};

use super::flatten::call_graph;
use super::symbolic::{Arrivals, Encoder, Footprint, all_variables};
use crate::cfg::{Action, Check, EXIT, INITIAL, Location, Program};
use crate::logic::{Name, Term, Variable};

/// For each predicate, conditions on its variables.
pub type Lemmas = Vec<Vec<Term>>;

/// The states at one location. At a callee's start these are its calling contexts; at its end, its summary.
pub struct Predicate {
    pub procedure: usize,
    pub location: Location,
    pub variables: Vec<Variable>,
}

#[derive(Clone)]
pub struct Application {
    pub predicate: usize,
    pub guard: Term,
    pub arguments: Vec<Term>,
}

/// All paths from one cut point to the next ones.
pub struct Block {
    /// Holds of its own variables at the start. None at the start of the program.
    pub source: Option<usize>,
    pub definitions: Vec<Term>,
    /// The summaries that hold where their guards do.
    pub calls: Vec<Application>,
    /// What must hold where its guard does.
    pub exits: Vec<Application>,
    pub failures: Vec<(Check, Term)>,
}

pub struct Horn {
    pub program: Program,
    pub predicates: Vec<Predicate>,
    pub blocks: Vec<Block>,
    /// Variables and functions of uninterpreted types, which here are integers.
    erased: Vec<Name>,
}

impl Horn {
    /// `flat` has been through `Flat::new`.
    pub fn new(flat: &Program, axioms: &[Term]) -> Horn {
        let (mut program, erased) =
            erase::opaque_sorts(Program { procedures: flat.procedures.clone(), axioms: axioms.into() });
        let (names, footprints) = (program.names(), footprints(&program));
        let footprint = |name: &Name| footprints[names.get_index_of(name).unwrap_or(0)].clone();
        let interfaces: Vec<_> =
            (0..names.len()).map(|index| interface(&mut program, index, &footprints[index])).collect();
        let mut encoders: Vec<_> = program
            .procedures
            .iter()
            .zip(&interfaces)
            .map(|(graph, (_, summary))| Encoder::new(graph, summary, &footprint))
            .collect();
        let (mut predicates, mut summaries) = (Vec::new(), FxHashMap::default());
        for (procedure, (encoder, (context, summary))) in encoders.iter().zip(&interfaces).enumerate() {
            let end =
                program.procedures[procedure].edges.iter().find(|edge| edge.to == EXIT).map_or(EXIT, |edge| edge.from);
            if procedure > 0 {
                predicates.push(Predicate { procedure, location: INITIAL, variables: context.clone() });
                summaries.insert(procedure, predicates.len());
                predicates.push(Predicate { procedure, location: end, variables: summary.clone() });
            }
            let heads = (0..encoder.is_cut.len()).filter(|location| encoder.is_cut[*location] && *location != end);
            predicates.extend(heads.map(|location| Predicate {
                procedure,
                location,
                variables: encoder.live_at(location),
            }));
        }
        let at: FxHashMap<_, _> =
            predicates.iter().enumerate().map(|(index, each)| ((each.procedure, each.location), index)).collect();
        let sources =
            predicates.iter().enumerate().filter(|(index, each)| summaries.get(&each.procedure) != Some(index));
        let mut blocks = Vec::new();
        for (source, procedure, start) in [(None, 0, INITIAL)]
            .into_iter()
            .chain(sources.map(|(index, each)| (Some(index), each.procedure, each.location)))
        {
            let (encoder, mut arrivals) = (&mut encoders[procedure], Arrivals::default());
            encoder.run(start, encoder.start(), &mut arrivals);
            let (mut calls, mut exits) = (Vec::new(), Vec::new());
            for (location, states) in arrivals.cuts {
                let (predicate, state) = (at[&(procedure, location)], encoder.merge(location, states));
                let arguments = predicates[predicate]
                    .variables
                    .iter()
                    .map(|variable| encoder.value(&state, &variable.term()))
                    .collect();
                exits.push(Application { predicate, guard: state.guard, arguments });
            }
            for call in arrivals.calls {
                let summary = summaries[&names.get_index_of(&call.callee).unwrap_or(0)];
                calls.push(Application {
                    predicate: summary,
                    guard: call.after.0,
                    arguments: [&call.before.1[..], &call.after.1].concat(),
                });
                exits.push(Application { predicate: summary - 1, guard: call.before.0, arguments: call.before.1 });
            }
            let failures = arrivals.failures.into_iter().map(|(check, state)| (check, state.guard)).collect();
            blocks.push(Block {
                source,
                definitions: std::mem::take(&mut encoder.definitions),
                calls,
                exits,
                failures,
            });
        }
        drop(encoders);
        Horn { program, predicates, blocks, erased }
    }

    pub fn no_lemmas(&self) -> Lemmas {
        vec![Vec::new(); self.predicates.len()]
    }

    /// A condition on a predicate's variables, said of an application's arguments.
    pub fn instance(&self, application: &Application, condition: &Term) -> Term {
        let variables = &self.predicates[application.predicate].variables;
        condition.substitute(|variable| {
            Some(application.arguments[variables.iter().position(|each| each == variable)?].clone())
        })
    }

    /// What a block may assume, given what holds of each predicate.
    pub fn premises(&self, block: &Block, holds: impl Fn(usize) -> Term) -> Vec<Term> {
        let summaries = block.calls.iter().map(|call| call.guard.implies(&self.instance(call, &holds(call.predicate))));
        block.definitions.iter().cloned().chain(block.source.map(&holds)).chain(summaries).collect()
    }
}

fn footprints(program: &Program) -> Vec<Footprint> {
    let calls = call_graph(program);
    let footprint = |index: usize| {
        let mut footprint = Footprint::default();
        for (graph, _) in program.procedures.iter().zip(calls.forward([index], |_| true)).filter(|(_, called)| *called)
        {
            let is_global = |variable: &Variable| !graph.variables().any(|local| local == variable);
            footprint.used.extend(all_variables(graph).into_iter().filter(is_global));
            footprint.changed.extend(
                graph.edges.iter().flat_map(|edge| edge.action.writes()).filter(|each| is_global(each)).cloned(),
            );
        }
        footprint
    };
    [Footprint::default()].into_iter().chain((1..program.procedures.len()).map(footprint)).collect()
}

/// Makes a callee remember the globals it changes, and returns the variables of its context and of its summary.
fn interface(program: &mut Program, index: usize, footprint: &Footprint) -> (Vec<Variable>, Vec<Variable>) {
    if index == 0 {
        return Default::default();
    }
    let graph = Arc::make_mut(&mut program.procedures[index]);
    let earlier = |global: &Variable| match footprint.changed.contains(global) {
        true => Variable::new(format!("entry {index}::old({})", global.name()), global.sort().clone()),
        false => global.clone(),
    };
    if let Some(first) = graph.edges.iter_mut().find(|edge| edge.from == INITIAL) {
        first.action =
            Action::Assign(footprint.changed.iter().map(|global| (earlier(global), global.term())).collect());
    }
    graph.locals.extend(footprint.changed.iter().map(earlier));
    let context = graph.inputs.iter().chain(&footprint.used).cloned().collect();
    let before = graph.inputs.iter().cloned().chain(footprint.used.iter().map(earlier));
    (context, before.chain(graph.outputs.iter().chain(&footprint.changed).cloned()).collect())
}

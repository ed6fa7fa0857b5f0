//! Counterexample files. They hold edges and inputs but no positions, so comments and whitespace do not matter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rows::{Progress, Row, Table};
use super::stop::{Reason, Scene, Stop};
use crate::db::Plan;
use crate::exec::{Datum, Machine, Silent, State, Witness, World};
use crate::ir::{CheckKind, Edge, Program, Role, Site, Step};
use crate::logic::{Kind, Operator, Routine, Symbol, Term, Value, VariableName, Version, fingerprint};
use crate::phase::Demand;

const VERSION: u64 = 1;

#[derive(Deserialize, Serialize)]
struct Saved {
    version: u64,
    /// The entry procedure first.
    procedures: Vec<String>,
    /// Of the code that it was found in.
    digest: String,
    /// Each a position in `procedures` and an edge of that procedure.
    path: Vec<(usize, u32)>,
    /// The position in `path` from which the rest repeats.
    loop_start: Option<usize>,
    inputs: BTreeMap<String, String>,
    /// The one that a loop across ticks never meets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    requirement: Option<String>,
}

/// A saved counterexample, executed again.
pub struct Replay {
    pub table: Table,
    pub rows: Vec<Row>,
    pub stop: Stop,
    pub program: Program,
    pub witness: Witness,
    /// The code differs from that in which it was found.
    pub is_edited: bool,
    /// It rests on a quantifier, which only a solver can evaluate.
    pub has_assumed: bool,
}

fn program_at(plan: &Plan, entry: &str) -> Option<Program> {
    if entry == Routine::Ticks.to_string() {
        plan.ticks().cloned()
    } else {
        plan.program_from(plan.procedures.get(entry)?.procedure.clone())
    }
}

fn digest(program: &Program) -> String {
    let procedures = program.procedures.iter().map(|procedure| format!("{procedure}{}", procedure.entry_condition));
    let text: Vec<_> = procedures.chain(program.axioms.iter().map(Term::to_string)).collect();
    let (mut text, mut functions) = (text.join("\n"), indexmap::IndexSet::new());
    // The format spells a function without arguments like a constant.
    for term in program.edges().flat_map(|edge| edge.action.terms()).chain(program.axioms.iter()) {
        term.visit(&mut |part| {
            functions.extend(as_constant(part).map(|constant| (part.to_string(), constant.to_string())))
        });
    }
    functions.iter().for_each(|(function, constant)| text = text.replace(function, constant));
    format!("{:032x}", fingerprint(&text))
}

fn as_constant(term: &Term) -> Option<Term> {
    match term.kind() {
        Kind::Apply(Symbol::Function(name), arguments) if arguments.is_empty() => {
            Some(Term::apply(Symbol::Constant(name.clone()), Vec::new(), term.sort().clone()))
        }
        _ => None,
    }
}

/// The name of an input in the file. `renumber` maps the step at which a variable became arbitrary.
fn key(unknown: &Term, renumber: &impl Fn(usize) -> usize) -> String {
    match unknown.kind() {
        Kind::Variable(name) => match &**name {
            VariableName::Version(variable, Version::Step(step)) => {
                format!("{}@{}", variable.name().qualified(), renumber(*step))
            }
            name => name.qualified(),
        },
        Kind::Operation(Operator::Select, operands) => format!("{}[{}]", key(&operands[0], renumber), operands[1]),
        _ => unknown.to_string(),
    }
}

/// `program` is the plan's, or for a termination check the plan's with edges added that watch for a repeat.
pub fn save(plan: &Plan, program: &Program, witness: &Witness) -> serde_json::Value {
    let original = program_at(plan, &program.procedures[0].name.to_string()).unwrap_or_else(|| program.clone());
    let names = original.names();
    let (mut path, mut loop_start, mut renumbered) = (Vec::new(), None, vec![0]);
    for step in &witness.path {
        if program.edge(*step).role == Role::LoopStart {
            loop_start = Some(path.len());
        }
        let procedure = names.get_index_of(&program.procedures[step.procedure as usize].name);
        let procedure = procedure.filter(|at| (step.edge as usize) < original.procedures[*at].edges.len());
        path.extend(procedure.map(|procedure| (procedure, step.edge)));
        renumbered.push(path.len());
    }
    let renumber = |step: usize| renumbered.get(step).copied().unwrap_or(step);
    let broken =
        witness.path.last().and_then(|step| program.edge(*step).site.as_ref()).filter(|_| loop_start.is_some());
    let requirement = broken.and_then(|site| plan.system.as_ref()?.claims.get(site)?.name.as_deref().map(String::from));
    serde_json::json!(Saved {
        requirement,
        version: VERSION,
        procedures: names.iter().map(|name| name.to_string()).collect(),
        digest: digest(&original),
        path,
        loop_start,
        inputs: witness.facts.iter().map(|(unknown, value)| (key(unknown, &renumber), value.to_string())).collect(),
    })
}

fn read(json: &str) -> Result<Saved, String> {
    let malformed = |error: serde_json::Error| format!("it is not a counterexample file: {error}");
    let value: serde_json::Value = serde_json::from_str(json).map_err(malformed)?;
    match value["version"].as_u64() {
        Some(VERSION) | None => serde_json::from_value(value).map_err(malformed),
        Some(other) => Err(format!("it has version {other}, and this Tickproof reads version {VERSION}")),
    }
}

/// The error is a message for people.
pub fn replay(plan: &Plan, json: &str) -> Result<Replay, String> {
    let saved = read(json)?;
    let entry = saved.procedures.first().ok_or("it is not a counterexample file: it names no procedure")?;
    let gone = if *entry == Routine::Ticks.to_string() {
        "it has no phases".into()
    } else {
        format!("it has no procedure `{entry}`")
    };
    let replayed = program_at(plan, entry).ok_or(gone).and_then(|program| follow(plan, &program, &saved));
    replayed.map_err(|why| format!("the source no longer fits it: {why}"))
}

fn follow(plan: &Plan, program: &Program, saved: &Saved) -> Result<Replay, String> {
    let (machine, names) = (Machine::new(program), program.names());
    let position_of = |saved: &String| names.iter().position(|name| name.to_string() == *saved);
    let positions: Vec<_> = saved.procedures.iter().map(position_of).collect();
    let (mut state, mut world, mut progress) = (machine.start(), World::default(), Progress::default());
    let given = |unknown: &Term| saved.inputs.get(&key(unknown, &|step| step));
    let mut oracle = |unknown: &Term| {
        Value::parse(given(unknown).or_else(|| given(&unknown.rewrite(&mut as_constant)))?, unknown.sort())
    };
    let start = Term::all(program.axioms.iter().cloned().chain([program.procedures[0].entry_condition.clone()]));
    if !machine.assume(&state, &start, &mut world, &mut oracle) {
        return Err("its inputs break an axiom or a `where` clause".into());
    }
    let (table, mut tick_ends) = (Table::new(plan, &machine), Vec::new());
    let (mut edges, mut loop_state) = (Vec::<&Edge>::new(), None);
    let (mut points, mut path) = (Vec::new(), Vec::new());
    let line = |edge: &Edge| Some(plan.sources.line_and_column(plan.span(edge.site.as_ref()?).start).0);
    let near = |edges: &[&Edge]| edges.iter().rev().find_map(|edge| line(edge)).map(|line| format!(" at line {line}"));
    for (position, (procedure, edge)) in saved.path.iter().enumerate() {
        let procedure = positions.get(*procedure).copied().flatten();
        let step = procedure.map(|procedure| Step { procedure: procedure as u32, edge: *edge });
        let Some(step) = step.filter(|step| machine.outgoing(&state).any(|possible| possible == *step)) else {
            return Err(format!("the control flow has changed{}", near(&edges).unwrap_or_default()));
        };
        if saved.loop_start == Some(position) {
            loop_state = Some(state.clone());
        }
        let edge = program.edge(step);
        edges.push(edge);
        path.push(step);
        points.extend((edge.role == Role::TickStart && loop_state.is_some()).then(|| state.clone()));
        if !machine.take(&mut state, step, &mut world, &mut oracle) {
            let (what, how) =
                if edge.fails() { ("check", "now holds") } else { ("condition", "now goes the other way") };
            return Err(format!("with the saved inputs, the {what}{} {how}", near(&edges).unwrap_or_default()));
        }
        progress.note(edge);
        tick_ends.extend((edge.role == Role::TickEnd).then(|| (state.clone(), progress.clone())));
    }
    let is_edited = digest(program) != saved.digest;
    if is_edited && !world.obligations.is_empty() {
        return Err("it has changed, and the saved inputs do not decide every condition on the path".into());
    }
    let row = |(state, progress): &(State, Progress)| table.row((&machine, state), progress, &mut world, &mut oracle);
    let rows = tick_ends.iter().map(row).collect();
    let has_assumed = !world.obligations.is_empty();
    let repeats = |earlier: &State, world: &mut World| {
        let place = |state: &State| (state.frame.procedure, state.frame.location);
        // A loop may also be endless without repeating a state, which `check` proved of the unedited code.
        place(earlier) == place(&state)
            && (!is_edited || data(&machine, earlier, world) == data(&machine, &state, world))
    };
    let is_endless = loop_state.is_some_and(|earlier| repeats(&earlier, &mut world));
    let mut holds = |condition: &Term, point: &State| {
        machine.evaluate(point, condition, &mut world, &mut Silent).truth() == Some(true)
    };
    for claim in plan.system.iter().flat_map(|system| system.claims.values()).filter(|_| saved.requirement.is_some()) {
        if claim.demand == Demand::Fairness && !points.iter().any(|point| holds(&claim.condition, point)) {
            return Err("the loop is not fair".into());
        }
        let is_meant = claim.name.as_deref() == saved.requirement.as_deref();
        if is_meant && (claim.demand != Demand::Transient || !points.iter().all(|point| holds(&claim.condition, point)))
        {
            return Err("the loop no longer waits for the response".into());
        }
    }
    let scene = Scene { plan, machine: &machine, state: &state, world: &mut world, progress: &progress };
    let stop = match (saved.loop_start, edges.last().and_then(|last| Some((last, last.check()?)))) {
        (Some(start), _) if is_endless => match &saved.requirement {
            Some(name) => {
                let mut claims = plan.system.iter().flat_map(|system| system.claims.values());
                let claim = claims.find(|claim| claim.name.as_deref() == Some(name));
                unanswered(scene, edges[start], name, &claim.ok_or(format!("it has no requirement `{name}`"))?.site)
            }
            None => endless(scene, &edges[start..]),
        },
        (Some(_), _) => return Err("the loop does not come back to the state in which it started".into()),
        (None, Some((last, check))) => scene.failure(last, check.kind),
        (None, None) => return Err("the path does not end at a check".into()),
    };
    Ok(Replay {
        table,
        rows,
        stop,
        program: program.clone(),
        witness: Witness { path, facts: world.facts },
        is_edited,
        has_assumed,
    })
}

fn data(machine: &Machine, state: &State, world: &mut World) -> Vec<Datum> {
    let variables = machine.globals.iter().chain(machine.locals(&state.frame).map(|(variable, _)| variable));
    variables.map(|variable| machine.evaluate(state, &variable.term(), world, &mut Silent)).collect()
}

fn endless(scene: Scene, cycle: &[&Edge]) -> Stop {
    let phase = cycle.iter().find(|edge| matches!(edge.role, Role::Phase(_)));
    match (phase, cycle.iter().find(|edge| edge.site.is_some()).unwrap_or(&cycle[0])) {
        (Some(edge), _) => scene.stop(Reason::Loop, edge, "the run comes back to this phase forever".into()),
        (None, edge) => scene.failure(edge, CheckKind::Termination),
    }
}

fn unanswered(scene: Scene, edge: &Edge, name: &str, site: &Site) -> Stop {
    let edge = Edge { site: Some(site.clone()), action: crate::ir::Action::skip(), ..edge.clone() };
    scene.stop(
        Reason::Failed(CheckKind::Requirement),
        &edge,
        format!("`{name}` still waits, and the run repeats forever"),
    )
}

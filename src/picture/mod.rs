//! Pictures of the phase graph and of control-flow graphs.

mod diagram;
mod export;
mod flow;
mod layout;
mod phases;
mod shortening;
mod svg;

use crate::db::Plan;
use crate::logic::Routine;
use crate::phase::System;
use crate::syntax::tree::ItemKind;
use crate::text::Span;
use crate::text::closest;
use crate::verify::{Report, Status};

/// A system with more phases is shown one component at a time, if the request points into one.
const MOST_READABLE_PHASES: usize = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Svg,
    Dot,
    Mermaid,
    Json,
    Text,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub format: Format,
    /// A procedure, or a node for its update.
    pub procedure: Option<String>,
    /// The name of one of its phases.
    pub component: Option<String>,
    /// Picks what to show when no name does, and which counterexample to highlight.
    pub offset: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub title: String,
    pub content: String,
}

enum Subject<'a> {
    /// All of it, or one of its components.
    System(&'a System, Option<usize>),
    Procedure(&'a crate::ir::Lowered),
}

/// The error is a message for people.
pub fn render(report: &Report, request: &Request) -> Result<Picture, String> {
    let subject = subject(report, request)?;
    let mut diagram = match subject {
        Subject::System(system, component) => phases::diagram(report, system, component),
        Subject::Procedure(lowered) => flow::diagram(report, lowered, request.offset),
    };
    if request.format == Format::Svg {
        shortening::shorten(&mut diagram);
    }
    let content = match (request.format, subject) {
        (Format::Svg, _) => svg::draw(&diagram, &layout::arrange(&diagram)?),
        (Format::Dot, _) => export::dot(&diagram),
        (Format::Mermaid, _) => export::mermaid(&diagram),
        (Format::Json, _) => export::json(&diagram),
        (Format::Text, Subject::System(system, _)) => export::listing(system),
        (Format::Text, Subject::Procedure(lowered)) => lowered.procedure.to_string(),
    };
    Ok(Picture { title: diagram.title, content })
}

fn subject<'a>(report: &'a Report, request: &Request) -> Result<Subject<'a>, String> {
    let plan = &*report.plan;
    if plan.is_invalid() {
        return Err("the file has errors, so it has no graph".into());
    }
    if let Some(name) = &request.procedure {
        let is_named = |lowered: &&crate::ir::Lowered| match &lowered.procedure.name {
            routine @ Routine::Update(node) => {
                [routine.to_string(), node.to_string(), node.name.to_string()].contains(name)
            }
            routine => routine.to_string() == *name,
        };
        let nodes = plan.system.iter().flat_map(|system| system.nodes.iter()).filter(|node| node.update.is_some());
        let (found, names) = (
            plan.all_lowered().find(is_named),
            plan.procedures.keys().chain(nodes.map(|node| &node.name.name)).map(|name| &**name),
        );
        return found.map(Subject::Procedure).ok_or_else(|| missing("procedure or node with an update", name, names));
    }
    if let Some(name) = &request.component {
        let system = plan.system.as_deref().ok_or("the file has no phases")?;
        let names = system.phases.iter().map(|phase| &*phase.name);
        system.phase_named(name).ok_or_else(|| missing("phase", name, names))?;
        let component = component_of(system, name).ok_or_else(|| format!("`{name}` is not on a cycle of phases"))?;
        return Ok(Subject::System(system, Some(component)));
    }
    let violated = || report.checks.iter().find(|result| result.status() == Status::Violated);
    let first_procedure = || {
        let failing = violated().and_then(|result| result.check.site.routine());
        plan.lowered(failing.or(plan.entries.first().map(|entry| &entry.program.procedures[0].name))?)
    };
    (request.offset.and_then(|offset| subject_at(plan, offset)))
        .or_else(|| Some(Subject::System(plan.system.as_deref()?, None)))
        .or_else(|| first_procedure().map(Subject::Procedure))
        .ok_or_else(|| "the file has no phases and no procedure with a body".into())
}

/// A line picks by any offset in it, so the indentation before a declaration counts as part of it.
fn subject_at(plan: &Plan, offset: u32) -> Option<Subject<'_>> {
    let rest = plan.sources.text.get(offset as usize..)?;
    let offset = offset + (rest.len() - rest.trim_start_matches([' ', '\t']).len()) as u32;
    let line = Span::new(offset, offset + rest.trim_start_matches([' ', '\t']).find('\n').unwrap_or(0) as u32);
    // An update's span leaves out its keyword.
    let is_head = |body: Span| rest.trim_start().starts_with("update") && line.touches(body.start);
    match &plan.parse().tree.items.iter().rfind(|item| item.span.touches(offset))?.kind {
        ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure) => {
            plan.procedures.get(&*procedure.name.text).map(|lowered| Subject::Procedure(lowered))
        }
        ItemKind::Node(node)
            if node.updates.iter().any(|update| update.span.touches(offset) || is_head(update.span)) =>
        {
            let mut members = plan.system.as_ref()?.nodes.iter().filter(|each| *each.name.name == *node.name.text);
            members.find_map(|member| member.update.as_ref()).map(Subject::Procedure)
        }
        ItemKind::Phase(phase) => {
            let system = plan.system.as_deref().filter(|system| system.phases.len() > MOST_READABLE_PHASES)?;
            Some(Subject::System(system, component_of(system, &phase.name.text)))
        }
        _ => None,
    }
}

fn component_of(system: &System, phase: &str) -> Option<usize> {
    let phase = system.phase_named(phase)?;
    system.structure.component_of[phase]
}

fn missing<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let advice = closest(name, known).map(|meant| format!("; did you mean `{meant}`?"));
    format!("there is no {kind} named `{name}`{}", advice.unwrap_or_default())
}

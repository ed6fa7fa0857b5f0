//! Pictures of the phase graph and of control-flow graphs.

mod diagram;
mod export;
mod flow;
mod layout;
mod phases;
mod svg;

use crate::db::Plan;
use crate::phase::System;
use crate::sema::closest;
use crate::syntax::tree::ItemKind;
use crate::verify::Report;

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
    Procedure(&'a crate::cfg::Lowered),
}

/// The error is a message for people.
pub fn render(report: &Report, request: &Request) -> Result<Picture, String> {
    let subject = subject(report, request)?;
    let diagram = match subject {
        Subject::System(system, component) => phases::diagram(report, system, component),
        Subject::Procedure(lowered) => flow::diagram(report, lowered, request.offset),
    };
    let content = match (request.format, subject) {
        (Format::Svg, _) => svg::draw(&diagram, &layout::arrange(&diagram)?),
        (Format::Dot, _) => export::dot(&diagram),
        (Format::Mermaid, _) => export::mermaid(&diagram),
        (Format::Json, _) => export::json(&diagram),
        (Format::Text, Subject::System(system, _)) => system.to_string(),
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
        let found = plan.lowered(name).or_else(|| plan.lowered(&format!("{name}.update")));
        let nodes = plan.system.iter().flat_map(|system| &system.nodes).filter(|node| node.update.is_some());
        let names = plan.procedures.keys().chain(nodes.map(|node| &node.name)).map(|name| &**name);
        return found.map(Subject::Procedure).ok_or_else(|| missing("procedure or node with an update", name, names));
    }
    if let Some(name) = &request.component {
        let system = plan.system.as_deref().ok_or("the file has no phases")?;
        let names = system.phases.iter().map(|phase| &*phase.name);
        system.phase_named(name).ok_or_else(|| missing("phase", name, names))?;
        let component = component_of(system, name).ok_or_else(|| format!("`{name}` is not on a cycle of phases"))?;
        return Ok(Subject::System(system, Some(component)));
    }
    let violated = || report.checks.iter().find(|result| result.status() == "violated");
    let first_procedure = || {
        let failing = violated().map(|result| &result.check.site.owner);
        plan.lowered(failing.or(plan.entries.first().map(|entry| &entry.program.procedures[0].name))?)
    };
    (request.offset.and_then(|offset| subject_at(plan, offset)))
        .or_else(|| Some(Subject::System(plan.system.as_deref()?, None)))
        .or_else(|| first_procedure().map(Subject::Procedure))
        .ok_or_else(|| "the file has no phases and no procedure with a body".into())
}

/// A line picks by any offset in it, so the indentation before a declaration counts as part of it.
fn subject_at(plan: &Plan, offset: u32) -> Option<Subject<'_>> {
    let rest = plan.parse.text.get(offset as usize..)?;
    let offset = offset + (rest.len() - rest.trim_start_matches([' ', '\t']).len()) as u32;
    match &plan.parse.tree.items.iter().rfind(|item| item.span.touches(offset))?.kind {
        ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure) => {
            plan.lowered(&procedure.name.text).map(Subject::Procedure)
        }
        ItemKind::Node(node) if node.updates.iter().any(|update| update.span.touches(offset)) => {
            plan.lowered(&format!("{}.update", node.name.text)).map(Subject::Procedure)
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
    system.components.iter().position(|component| component.phases.contains(&phase))
}

fn missing<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let advice = closest(name, known).map(|meant| format!("; did you mean `{meant}`?"));
    format!("there is no {kind} named `{name}`{}", advice.unwrap_or_default())
}

//! Picks, among all that a check has found, what a launch asks for.

use super::launch::{Course, Ending};
use crate::db::Plan;
use crate::engine::Outcome;
use crate::kernel::{Counterexample, PhasePath};
use crate::logic::Routine;
use crate::text::Span;
use crate::verify::{CheckResult, Report, Status};

/// How well a partial report serves a launch.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    None,
    /// A check that is still running could give a better finding.
    Fair,
    Best,
}

pub struct Wanted<'a> {
    pub line: Option<u32>,
    pub requirement: Option<&'a str>,
    pub procedure: Option<&'a str>,
}

/// From what a launch asks for, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Named,
    OnTheLine,
    InTheDeclaration,
    Elsewhere,
}

impl Wanted<'_> {
    fn distance(&self, plan: &Plan, name: Option<&str>, places: &[Span]) -> Distance {
        let line = |offset: u32| plan.sources.line_and_column(offset).0;
        let is_here = |span: &Span| {
            plan.sources.is_own(*span) && self.line.is_some_and(|it| (line(span.start)..=line(span.end)).contains(&it))
        };
        let around = || plan.parse().tree.items.iter().find(|item| is_here(&item.span));
        match () {
            _ if name.is_some() && name == self.requirement => Distance::Named,
            _ if places.iter().any(is_here) => Distance::OnTheLine,
            _ if around().is_some_and(|item| places.iter().any(|it| item.span.contains(*it))) => {
                Distance::InTheDeclaration
            }
            _ => Distance::Elsewhere,
        }
    }

    /// The first of the nearest findings.
    fn nearest<'r>(&self, report: &'r Report) -> Option<(Distance, Finding<'r>)> {
        let is_owned = |finding: &Finding| {
            self.procedure.is_none_or(|name| finding.owner.is_some_and(|owner| owner.to_string() == name))
        };
        let all = findings(report).into_iter().filter(is_owned);
        all.map(|finding| (self.distance(&report.plan, finding.name, &finding.places), finding))
            .filter(|(distance, finding)| finding.is_failure || *distance < Distance::Elsewhere)
            .min_by_key(|(distance, _)| *distance)
    }

    pub fn fit(&self, report: &Report) -> Fit {
        if report.decided {
            return Fit::Best;
        }
        let Some((found, _)) = self.nearest(report) else { return Fit::None };
        let plan = &*report.plan;
        let checks = report.checks.iter().filter(|result| result.outcome.is_none());
        let checks = checks.map(|result| self.distance(plan, name(plan, result), &places(plan, result)));
        let cycles = plan.system.iter().flat_map(|system| {
            let all = system.components.iter().zip(report.components.iter());
            all.filter(|(_, result)| !result.is_accepted() && result.refined.is_none()).map(|(component, _)| {
                let places: Vec<_> = component.phases.iter().map(|at| plan.at(system.phases[*at].place)).collect();
                self.distance(plan, None, &places)
            })
        });
        let asked = if self.requirement.is_some() { Distance::Named } else { Distance::OnTheLine };
        match checks.chain(cycles).min() {
            _ if found <= asked => Fit::Best,
            Some(pending) if pending < found && pending <= Distance::OnTheLine => Fit::None,
            _ => Fit::Fair,
        }
    }

    pub fn choose(&self, report: &Report) -> Option<(Course, Ending)> {
        let (_, finding) = self.nearest(report)?;
        let course = match finding.evidence {
            Evidence::Execution(found) => Course::Execution {
                program: found.program.clone(),
                execution: found.abridged.clone(),
                loop_start: None,
            },
            Evidence::Phases(component, path) => Course::Phases(component, path.clone()),
        };
        Some((course, Ending { message: finding.message, is_failure: finding.is_failure, span: None }))
    }
}

fn places(plan: &Plan, result: &CheckResult) -> Vec<Span> {
    [result.span].into_iter().chain(plan.instance(&result.check.site).map(|(_, span)| span)).collect()
}

fn name<'a>(plan: &'a Plan, result: &CheckResult) -> Option<&'a str> {
    plan.claim(&result.check)?.name.as_deref()
}

enum Evidence<'a> {
    Execution(&'a Counterexample),
    Phases(usize, &'a PhasePath),
}

struct Finding<'a> {
    places: Vec<Span>,
    /// Of its requirement or cover.
    name: Option<&'a str>,
    /// The procedure that has the check.
    owner: Option<&'a Routine>,
    evidence: Evidence<'a>,
    message: String,
    is_failure: bool,
}

fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for result in &report.checks {
        let Some(Outcome::Violated(found)) = &result.outcome else { continue };
        let is_failure = result.status() == Status::Violated;
        findings.push(Finding {
            places: places(&report.plan, result),
            name: name(&report.plan, result),
            owner: result.check.site.routine(),
            evidence: Evidence::Execution(found),
            message: result.diagnostic(&report.plan).map(|diagnostic| diagnostic.message).unwrap_or_default(),
            is_failure,
        });
    }
    let Some(system) = &report.plan.system else { return findings };
    for (position, (component, result)) in system.components.iter().zip(report.components.iter()).enumerate() {
        let (title, certificate) = (component.title(system), result.certificate.as_deref());
        let (evidence, message) = match (&result.refined, certificate.and_then(|each| each.witness.as_ref())) {
            (Some(Outcome::Violated(found)), _) => {
                (Evidence::Execution(found), format!("this tick stays in {title} forever"))
            }
            // A real execution may yet show that the witness means nothing.
            (None, _) if system.options.refine && !report.decided => continue,
            (_, Some(path)) if path.loop_start.is_some() => {
                (Evidence::Phases(position, path), format!("the guards let a tick repeat this loop in {title} forever"))
            }
            (_, Some(path)) => {
                let length = crate::text::count(path.states.len().saturating_sub(1), "transition");
                (Evidence::Phases(position, path), format!("the guards let a tick stay in {title} for {length}"))
            }
            (_, None) => continue,
        };
        let places = component.phases.iter().map(|phase| report.plan.at(system.phases[*phase].place)).collect();
        findings.push(Finding {
            places,
            name: None,
            owner: None,
            evidence,
            message,
            is_failure: !result.is_accepted(),
        });
    }
    findings
}

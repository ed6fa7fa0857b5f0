//! Collects the engines' answers, and turns those known so far into a report.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    CheckResult, ComponentResult, Report, Selection, Status, Verdict, check_messages, component_messages, tick_length,
};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::{C2star, Coverage, Outcome};
use crate::ir::{Check, Site};
use crate::phase::System;
use crate::smt::Stop;

/// A check can be reached from several entries, and holds only if it holds from all.
#[derive(Clone, Default)]
struct Tally {
    pending: usize,
    worst: Option<Outcome>,
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    checks: IndexMap<Check, Tally>,
    /// Shared with the reports, which are many.
    pub components: Arc<Vec<ComponentResult>>,
    /// From C3 and the `once` rule.
    pub structural: Vec<Diagnostic>,
    /// Violated means that some tick finishes. None if nothing could block one.
    pub finishing_tick: Option<Outcome>,
    pub survey: Option<Arc<Coverage>>,
    /// Proved checks that no execution gets to.
    pub unreached: Vec<Site>,
    /// Other warnings that leave the verdict alone.
    pub warnings: Vec<Diagnostic>,
}

impl Findings {
    pub fn new(plan: &Plan, selection: &Selection) -> Findings {
        let count = plan.system.as_ref().map_or(0, |system| system.components.len());
        let mut findings =
            Findings { components: vec![ComponentResult::default(); count].into(), ..Findings::default() };
        let entries = plan.entries.iter().filter(|_| selection.is_everything());
        for entry in entries {
            let cycles = selection.cycles(plan, entry).into_iter().map(|goal| goal.check);
            plan.checks_from(entry).into_iter().chain(cycles).for_each(|check| findings.expect(&check));
        }
        findings
    }

    pub fn component(&mut self, position: usize) -> &mut ComponentResult {
        &mut Arc::make_mut(&mut self.components)[position]
    }

    pub fn expect(&mut self, check: &Check) {
        self.checks.entry(check.clone()).or_default().pending += 1;
    }

    pub fn settle(&mut self, check: &Check, outcome: Outcome) {
        let gravity = |outcome: &Outcome| match outcome {
            Outcome::Proved(_) => (0, 0),
            Outcome::Unknown(_) => (1, 0),
            Outcome::Violated(found) => (2, usize::MAX - found.witness.path.len()),
        };
        let tally = self.checks.entry(check.clone()).or_default();
        tally.pending = tally.pending.saturating_sub(1);
        tally.worst = tally.worst.take().into_iter().chain([outcome]).max_by_key(gravity);
    }

    /// Work that was stopped did not run out of time.
    pub fn cancel(&mut self) {
        let cancelled = Stop::gave_up("the check was cancelled");
        let of_checks = self.checks.values_mut().map(|tally| &mut tally.worst);
        let others = Arc::make_mut(&mut self.components)
            .iter_mut()
            .map(|result| &mut result.refined)
            .chain([&mut self.finishing_tick]);
        for outcome in of_checks.chain(others).flatten() {
            if matches!(outcome, Outcome::Unknown(doubt) if doubt.stop == Stop::Spent) {
                *outcome = cancelled.clone().into();
            }
        }
    }

    pub fn executions_are_defined(&self, plan: &Plan) -> bool {
        !plan.diagnostics.iter().chain(&self.structural).any(|diagnostic| diagnostic.code.leaves_executions_undefined())
    }
}

pub(super) fn report(plan: &Arc<Plan>, findings: &Findings, decided: bool) -> Report {
    let result = |(check, tally): (&Check, &Tally)| {
        let outcome = tally.worst.clone().filter(|worst| tally.pending == 0 || matches!(worst, Outcome::Violated(_)));
        CheckResult { check: check.clone(), span: plan.span(&check.site), outcome }
    };
    let mut report = Report {
        plan: plan.clone(),
        verdict: Verdict::Unknown,
        diagnostics: plan.diagnostics.iter().chain(&findings.structural).chain(&findings.warnings).cloned().collect(),
        checks: findings.checks.iter().map(result).collect(),
        components: findings.components.clone(),
        tick_steps: None,
        never_taken: Vec::new(),
        decided,
    };
    let member = |check: &Check| plan.claim(check).map(|claim| claim.number);
    report.checks.sort_by_cached_key(|result| (result.span, member(&result.check), result.check.clone()));
    report.diagnostics.extend(report.checks.iter().filter_map(|result| check_messages::of_check(plan, result)));
    report.diagnostics.extend(findings.unreached.iter().map(|site| check_messages::empty_proof(plan, site)));
    report.verdict = verdict(&report, findings);
    if let Some(system) = &plan.system {
        add_system(&mut report, system, findings);
    }
    report
        .diagnostics
        .sort_by(|one, other| (one.span, one.code, &one.message).cmp(&(other.span, other.code, &other.message)));
    report
}

fn verdict(report: &Report, findings: &Findings) -> Verdict {
    let is_refining = report.plan.system.as_ref().is_some_and(|system| system.options.refine) && !report.decided;
    let of_component =
        |result: &ComponentResult| match (result.certificate.as_ref().map(|known| known.c2star), &result.refined) {
            _ if result.is_accepted() => Verdict::Verified,
            (_, Some(Outcome::Violated(_))) => Verdict::Failed,
            (None | Some(C2star::Unknown | C2star::Certified), _) | (_, Some(Outcome::Unknown(_))) => Verdict::Unknown,
            (_, None) if is_refining => Verdict::Unknown,
            _ => Verdict::Failed,
        };
    let of_check = |result: &CheckResult| match result.status() {
        Status::Proved => Verdict::Verified,
        Status::Violated => Verdict::Failed,
        Status::Unknown => Verdict::Unknown,
    };
    let of_diagnostic = |diagnostic: &Diagnostic| match diagnostic.code {
        code if code.makes_invalid() => Verdict::Invalid,
        code if code.leaves_executions_undefined() => Verdict::Failed,
        Code::CheckUnknown => Verdict::Unknown,
        _ => Verdict::Verified,
    };
    let is_open = !report.decided || matches!(findings.finishing_tick, Some(Outcome::Proved(_) | Outcome::Unknown(_)));
    let parts = report.components.iter().map(of_component).chain(report.checks.iter().map(of_check));
    parts
        .chain(report.diagnostics.iter().map(of_diagnostic))
        .fold(if is_open { Verdict::Unknown } else { Verdict::Verified }, Verdict::min)
}

fn add_system(report: &mut Report, system: &System, findings: &Findings) {
    let plan = report.plan.clone();
    let awaits_refinement = !report.decided && system.options.refine;
    for (component, result) in system.components.iter().zip(report.components.iter()) {
        if !awaits_refinement || result.refined.is_some() {
            report.diagnostics.extend(component_messages::of_component(&plan, system, component, result));
        }
    }
    let (start, is_blocked) =
        (plan.at(system.phases[system.initial].place), matches!(findings.finishing_tick, Some(Outcome::Proved(_))));
    match &findings.finishing_tick {
        _ if report.verdict == Verdict::Failed => {}
        Some(Outcome::Proved(_)) => report.diagnostics.push(
            Diagnostic::new(Code::Vacuous, start, "no tick can finish, so the proofs say nothing").help(
                match plan.dialect {
                    crate::text::Dialect::Lustre => "look for `assert`s that contradict each other or the equations",
                    _ => "look for `assume`s, axioms or contracts that contradict each other or the initial values",
                },
            ),
        ),
        Some(Outcome::Unknown(reason)) => {
            report.diagnostics.push(Diagnostic::new(
                Code::CheckUnknown,
                start,
                format!("could not decide whether any tick finishes: {reason}"),
            ));
        }
        _ => {}
    }
    let exact = findings.survey.as_ref().and_then(|survey| survey.tick_steps);
    report.tick_steps = tick_length::tick_steps(system, &report.components, exact);
    report.diagnostics.extend(report.tick_steps.and_then(|steps| tick_length::too_long(&plan, system, steps)));
    report.never_taken =
        findings.survey.iter().filter(|_| !is_blocked).flat_map(|survey| survey.never.iter().cloned()).collect();
    for site in &report.never_taken {
        let message =
            if site.index == 0 { "no execution enters this phase" } else { "no execution takes this transition" };
        report.diagnostics.push(Diagnostic::new(Code::NeverTaken, plan.span(site), message));
    }
}

//! Collects the engines' answers, and turns those known so far into a report.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::emptiness::Emptiness;
use super::{
    Assumed, CheckResult, ComponentResult, Report, Selection, Status, Verdict, check_messages, component_messages,
    tick_length,
};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::{C2star, Coverage, Outcome};
use crate::ir::{Check, Owner, Site};
use crate::kernel::{self, Proof, Stops};
use crate::phase::{Claim, Demand, System};
use crate::smt::Stop;

/// A check can be reached from several entries, and holds only if it holds from all.
#[derive(Clone, Default)]
struct Tally {
    pending: usize,
    worst: Option<Outcome>,
    /// False for one that is decided only because a chosen claim may need it.
    is_reported: bool,
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    checks: IndexMap<Check, Tally>,
    /// Of the system's executions.
    stops: Option<Arc<Stops>>,
    /// For each cycle of phases among the stops, its component.
    components_of_cycles: Arc<FxHashMap<Check, usize>>,
    /// Shared with the reports, which are many.
    pub components: Arc<Vec<ComponentResult>>,
    /// From C3 and the `once` rule.
    pub structural: Vec<Diagnostic>,
    pub emptiness: Vec<Emptiness>,
    pub survey: Option<Arc<Coverage>>,
    /// Proved checks that no execution gets to.
    pub unreached: Vec<Site>,
    /// Proved claims whose left side is never true.
    pub untriggered: Vec<Site>,
    /// Other warnings that leave the verdict alone.
    pub warnings: Vec<Diagnostic>,
}

impl Tally {
    fn outcome(&self) -> Option<&Outcome> {
        self.worst.as_ref().filter(|worst| self.pending == 0 || matches!(worst, Outcome::Violated(_)))
    }
}

impl Findings {
    pub fn new(plan: &Plan, selection: &Selection) -> Findings {
        let count = plan.system.as_ref().map_or(0, |system| system.components.len());
        let mut findings =
            Findings { components: vec![ComponentResult::default(); count].into(), ..Findings::default() };
        let entries = plan.entries.iter().filter(|_| selection.is_everything());
        for entry in entries {
            let cycles = selection.cycles(plan, entry).into_iter().map(|goal| goal.check);
            plan.checks_from(entry).into_iter().chain(cycles).for_each(|check| findings.expect(&check, true));
        }
        findings
    }

    pub fn note_stops(&mut self, system: &System, stops: Arc<Stops>) {
        let component = |check: &Check| {
            let Owner::Phase(name) = &check.site.owner else { return None };
            Some((check.clone(), system.structure.component_of[system.phase_named(name)?]?))
        };
        self.components_of_cycles = Arc::new(stops.cycles.iter().filter_map(|goal| component(&goal.check)).collect());
        self.stops = Some(stops);
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty() || !self.components.is_empty()
    }

    pub fn proof(&self, check: &Check) -> Option<&Arc<Proof>> {
        self.checks.get(check)?.outcome()?.proof()
    }

    pub fn has_proved(&self, check: &Check) -> bool {
        match self.components_of_cycles.get(check) {
            Some(component) => self.components[*component].is_accepted(),
            None => self.proof(check).is_some(),
        }
    }

    /// With a theorem that assumes less, or a counterexample that depends on less.
    pub fn replace(&mut self, check: &Check, outcome: Outcome) {
        self.checks.get_mut(check).into_iter().for_each(|tally| tally.worst = Some(outcome.clone()));
    }

    fn unproved_stops(&self) -> Vec<&Check> {
        self.stops.iter().flat_map(|stops| stops.all()).filter(|check| !self.has_proved(check)).collect()
    }

    /// What the theorem of a claim assumes among `unproved` stops, and the unproved checks of its own parts.
    fn rests_on(&self, claim: &Claim, unproved: &[&Check], parts: &[&Claim]) -> Vec<Check> {
        let Some(proof) = claim.check().filter(|_| claim.demand != Demand::Reachable).and_then(|it| self.proof(&it))
        else {
            return Vec::new();
        };
        let stops = unproved.iter().filter(|check| match proof.assumed() {
            kernel::Assumed::EveryStop => true,
            kernel::Assumed::Only(kept) => kept.contains(check),
        });
        let parts = parts.iter().filter(|part| claim.needs(part)).filter_map(|part| part.check());
        stops.map(|check| (*check).clone()).chain(parts).collect()
    }

    fn unproved_parts<'p>(&self, plan: &'p Plan) -> Vec<&'p Claim> {
        let parts = plan.system.iter().flat_map(|system| system.claims.values()).filter(|it| it.part_of.is_some());
        parts.filter(|part| part.check().is_some_and(|check| !self.has_proved(&check))).collect()
    }

    /// From now on, reports the checks that a reported claim rests on. Returns those that are still to be decided.
    pub fn reveal_needed(&mut self, plan: &Plan) -> IndexSet<Check> {
        let unproved = self.unproved_stops();
        let claims =
            self.checks.iter().filter(|(_, tally)| tally.is_reported).filter_map(|(check, _)| plan.claim(check));
        let mut needed: IndexSet<_> = claims.flat_map(|claim| self.rests_on(claim, &unproved, &[])).collect();
        needed.retain(|check| {
            self.checks.get_mut(check).is_some_and(|tally| {
                tally.is_reported = true;
                tally
                    .worst
                    .take_if(|worst| matches!(worst, Outcome::Unknown(_)))
                    .inspect(|_| tally.pending += 1)
                    .is_some()
            })
        });
        needed
    }

    pub fn component(&mut self, position: usize) -> &mut ComponentResult {
        &mut Arc::make_mut(&mut self.components)[position]
    }

    pub fn expect(&mut self, check: &Check, is_reported: bool) {
        let tally = self.checks.entry(check.clone()).or_default();
        tally.pending += 1;
        tally.is_reported |= is_reported;
    }

    pub fn settle(&mut self, check: &Check, outcome: Outcome) {
        let gravity = |outcome: &Outcome| match outcome {
            Outcome::Proved(_) => (0, 0),
            Outcome::Unknown(_) => (1, 0),
            Outcome::Violated(found) => {
                (3 - u8::from(found.is_in_doubt()), usize::MAX - found.abridged.unabridged_length())
            }
        };
        let tally = self.checks.entry(check.clone()).or_default();
        tally.pending = tally.pending.saturating_sub(1);
        tally.worst = tally.worst.take().into_iter().chain([outcome]).max_by_key(gravity);
    }

    /// Work that was stopped did not run out of time.
    pub fn cancel(&mut self) {
        let cancelled = Stop::gave_up("the check was cancelled");
        let of_checks = self.checks.values_mut().map(|tally| &mut tally.worst);
        let others = Arc::make_mut(&mut self.components).iter_mut().map(|result| &mut result.refined);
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
    let (unproved, parts) = (findings.unproved_stops(), findings.unproved_parts(plan));
    let result = |(check, tally): (&Check, &Tally)| {
        let mut result = CheckResult::new(check.clone(), plan.span(&check.site), tally.outcome().cloned());
        let assumed = plan.claim(check).map(|claim| findings.rests_on(claim, &unproved, &parts)).unwrap_or_default();
        result.rests_on = assumed.into_iter().map(|check| Assumed { span: plan.span(&check.site), check }).collect();
        result.rests_on.sort_by_key(|assumed| assumed.span);
        result.is_vacuous = result.status() == Status::Proved
            && (findings.untriggered.contains(&check.site) || findings.emptiness.iter().any(|it| it.empties(check)));
        result
    };
    let mut report = Report {
        plan: plan.clone(),
        verdict: Verdict::Unknown,
        diagnostics: plan.diagnostics.iter().chain(&findings.structural).chain(&findings.warnings).cloned().collect(),
        checks: findings.checks.iter().filter(|(_, tally)| tally.is_reported).map(result).collect(),
        components: findings.components.clone(),
        tick_steps: None,
        never_taken: Vec::new(),
        decided,
    };
    let member = |check: &Check| plan.claim(check).map(|claim| claim.number);
    report.checks.sort_by_cached_key(|result| (result.span, member(&result.check), result.check.clone()));
    // What a proof rests on is known only at the end.
    let is_told = |result: &&CheckResult| decided || result.status() != Status::Conditional;
    report.diagnostics.extend(report.checks.iter().filter(is_told).filter_map(|it| check_messages::of_check(plan, it)));
    report.diagnostics.extend(findings.untriggered.iter().map(|site| check_messages::untriggered(plan, site)));
    let is_traced = |it: &Diagnostic| findings.warnings.iter().any(|own| (own.code, own.span) == (it.code, it.span));
    report
        .diagnostics
        .extend(findings.emptiness.iter().filter_map(|it| it.diagnostic(plan)).filter(|it| !is_traced(it)));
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
        Status::Unknown | Status::Conditional => Verdict::Unknown,
    };
    let of_diagnostic = |diagnostic: &Diagnostic| match diagnostic.code {
        code if code.makes_invalid() => Verdict::Invalid,
        code if code.leaves_executions_undefined() => Verdict::Failed,
        Code::CheckUnknown => Verdict::Unknown,
        _ => Verdict::Verified,
    };
    let is_open = !report.decided || !findings.emptiness.is_empty();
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
    let is_blocked = findings.emptiness.contains(&Emptiness::NoTickFinishes);
    for emptiness in &findings.emptiness {
        let Emptiness::ReadsIdleNode(node) = emptiness else { continue };
        let span = plan.at(system.nodes[*node].place);
        let warnings = report.diagnostics.iter_mut().filter(|it| it.code == Code::NodeNeverRun && it.span == span);
        for warning in warnings.filter(|warning| warning.label.is_none()) {
            warning.label = Some("a claim depends on it, so that proof says little".into());
        }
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

//! Warnings and hints, which are looked for once the verdict is known and cannot change it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::check_messages::with_trace;
use super::emptiness::{Emptiness, can_block};
use super::run::{Run, subject};
use super::{Report, Verdict};
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::{Coverage, Outcome, Subject, locked, parallel};
use crate::ir::{Action, Check, CheckKind, INITIAL, Role, Shape};
use crate::phase::{Demand, System};
use crate::text::FileId;

/// Diagram nodes for the exact tick length and the unused phases.
const SURVEY_WORK: usize = 1_500_000;
/// Without updates the survey rarely says more than C2* has.
const BRIEF_SURVEY_WORK: usize = 30_000;
const MOST_PHASES_SURVEYED: usize = 200;

impl Run<'_> {
    pub fn add_hints(&self, report: &Report) {
        if report.verdict == Verdict::Invalid {
            return;
        }
        let proved =
            report.checks.iter().filter(|it| it.rests_on.is_empty() && matches!(it.outcome, Some(Outcome::Proved(_))));
        let proved: FxHashSet<_> = proved.map(|result| &result.check).collect();
        parallel(&self.plan.entries, |entry| {
            // A failing check blocks what follows it, and is the thing to mend first.
            if self.selection.is_everything() && entry.checks.iter().all(|check| proved.contains(check)) {
                self.find_empty_proofs(&subject(entry), &entry.checks);
            }
        });
        let Some(system) =
            self.plan.system.as_ref().filter(|_| locked(&self.findings).executions_are_defined(self.plan))
        else {
            return;
        };
        let Some(program) = (system.phases.len() <= MOST_PHASES_SURVEYED).then(|| self.plan.ticks()).flatten() else {
            return;
        };
        let ticks = Subject::system(program);
        let is_verified = report.verdict == Verdict::Verified && self.selection.is_everything();
        let survey = || self.survey(system, &ticks, report);
        let claims = || {
            self.find_empty_claims(system, &ticks, &proved);
            self.find_restatements(&ticks, report);
        };
        let code = || {
            if is_verified && system.conventions.has_branches {
                self.find_dead_branches(&ticks);
            }
            if is_verified {
                let updates = system.nodes.iter().filter_map(|node| node.update.as_ref());
                self.find_empty_proofs(&ticks, &Vec::from_iter(updates.flat_map(|update| update.procedure.checks())));
            }
        };
        parallel(&[&claims as &(dyn Fn() + Sync), &survey, &code], |job| job());
    }

    fn survey(&self, system: &System, ticks: &Subject, report: &Report) {
        let is_straight = system.phases.iter().all(|phase| phase.transitions.len() == 1)
            && system.structure.branching.is_empty()
            && system.components.is_empty()
            && system.structure.longest_path(&[]) == system.phases.len();
        // In a verified system some tick finishes.
        let survey = if is_straight && report.verdict == Verdict::Verified {
            Arc::new(Coverage { tick_steps: Some(system.phases.len()), ..Coverage::default() })
        } else {
            let (ends, has_bodies) = (report.components.iter().all(|it| it.is_accepted()), system.has_bodies());
            let work = if has_bodies { SURVEY_WORK } else { BRIEF_SURVEY_WORK };
            self.portfolio.survey(ticks, ends, work, has_bodies, self.budget)
        };
        self.record(|findings| findings.survey = Some(survey));
    }

    fn find_empty_proofs(&self, subject: &Subject, checks: &[Check]) {
        let is_stated = |kind: &CheckKind| matches!(kind, CheckKind::Assert | CheckKind::Ensures);
        if !checks.iter().any(|check| is_stated(&check.kind)) {
            return;
        }
        let mut meant_to_be_reached = FxHashSet::default();
        // `assert false` and `assume false` say that what follows is not meant to be reached.
        let is_false = |action: &Action| *action == Action::Assume(false.into());
        for graph in &subject.program.procedures {
            let reached = Shape::of(graph.location_count, &graph.edges)
                .forward([INITIAL], |edge| !is_false(&graph.edges[edge].action));
            let claims = |role: &Role| matches!(role, Role::Passed(kind) if is_stated(kind));
            let passes =
                graph.edges.iter().filter(|edge| claims(&edge.role) && reached[edge.from] && !is_false(&edge.action));
            meant_to_be_reached.extend(passes.filter_map(|edge| edge.site.as_ref()));
        }
        let checks: Vec<_> = checks.iter().filter(|check| meant_to_be_reached.contains(&check.site)).cloned().collect();
        if !checks.is_empty() {
            let never = &self.portfolio.unreached(subject, &checks, self.budget).never;
            // A check in a callee may be reached from its own entry instead.
            let entry = &subject.program.procedures[0].name;
            let is_alone = self.plan.entries.len() == 1 || subject.is_system;
            never
                .iter()
                .filter(|site| is_alone || site.routine() == Some(entry))
                .for_each(|site| self.record(|findings| findings.unreached.push(site.clone())));
        }
    }

    /// Those of which no execution takes any copy.
    fn find_dead_branches(&self, ticks: &Subject) {
        let is_branch = |edge: &crate::ir::Edge| matches!(edge.role, Role::Branch(true) | Role::Case(true));
        let (never, mut is_dead) = (self.portfolio.untaken(ticks, is_branch, self.budget), indexmap::IndexMap::new());
        for site in ticks.program.edges().filter(|edge| is_branch(edge)).filter_map(|edge| edge.site.as_ref()) {
            *is_dead.entry(self.plan.span(site)).or_insert(true) &= never.never.contains(site);
        }
        for (span, _) in is_dead.into_iter().filter(|(span, is_dead)| *is_dead && self.plan.sources.is_own(*span)) {
            let hint = Diagnostic::new(Code::NeverTaken, span, "no execution takes this branch");
            self.record(|findings| findings.warnings.push(hint));
        }
    }

    /// Premises that are never true, and dead ends.
    fn find_empty_claims(&self, system: &System, ticks: &Subject, proved: &FxHashSet<&Check>) {
        let mut program = ticks.program.clone();
        let Some(point) = program.point() else { return };
        let (mut probes, emptiness) = (Vec::new(), locked(&self.findings).emptiness.clone());
        for claim in system.claims.values().filter(|it| it.demand != Demand::Reachable) {
            // The standard library's claims are about all uses of a template, and one instance need not exercise them.
            let is_own = self.plan.sources.file_at(self.plan.at(claim.place).start).id != FileId::Standard
                && !emptiness.iter().any(|it| claim.check().is_some_and(|check| it.empties(&check)));
            if let Some(premise) =
                claim.premise.as_ref().filter(|_| is_own && claim.check().is_some_and(|it| proved.contains(&it)))
            {
                Arc::make_mut(&mut program.procedures[0]).add_failure(point, premise.clone(), &claim.site.probe());
                probes.push(claim.site.probe());
            }
        }
        // A failing check stops an execution too, and is no dead end.
        let stops = |check: &Check| !system.claims.contains_key(&check.site) && !proved.contains(check);
        let is_own = |edge: &&crate::ir::Edge| edge.check().is_some_and(|check| stops(&check));
        let can_block = can_block(ticks.program)
            && !ticks.program.edges().any(|edge| is_own(&edge))
            && !emptiness.contains(&Emptiness::NoTickFinishes);
        let mut warnings = Vec::new();
        if can_block || !probes.is_empty() {
            let found = self.portfolio.between_ticks(&Subject::system(&program), &probes, can_block, self.budget);
            if !found.never.is_empty() {
                self.record(|findings| findings.untriggered.clone_from(&found.never));
            }
            warnings.extend(found.dead_end.iter().map(|found| {
                let ticks = found.trace.steps.iter().filter_map(|step| step.tick).max().map_or(0, |last| last + 1);
                let message =
                    format!("after {}, the assumptions can allow no further tick", crate::text::count(ticks, "tick"));
                let mut warning =
                    Diagnostic::new(Code::DeadEnd, self.plan.at(system.phases[system.initial].place), message)
                        .note("the proofs say nothing about what the real system does next")
                        .help("weaken the `assume` that cannot be met in this state");
                warning.label =
                    emptiness.contains(&Emptiness::EveryExecutionEnds).then(|| "every execution ends so".into());
                self.illustrate(found);
                with_trace(warning, self.plan, found)
            }));
        }
        if !warnings.is_empty() {
            self.record(|findings| findings.warnings.extend(warnings));
        }
    }
}

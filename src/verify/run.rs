//! The order of work for one file.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;

use super::assemble::{self, Findings};
use super::timeline::timeline;
use super::{Report, Selection, guard_messages};
use crate::db::{Entry, Plan};
use crate::diagnostic::Diagnostic;
use crate::engine::{C2star, Certificate, Outcome, Portfolio, Subject, locked, parallel, with_probes};
use crate::ir::{Action, Check, Program, Role};
use crate::kernel::{Counterexample, Goal, Proof, goals};
use crate::logic::{Routine, Term, Variable};
use crate::phase::{Demand, System, gap_check, once_checks, overlap_check};
use crate::smt::{Budget, Stop};

/// Everything else waits for the guards, so they cannot have all the time.
const GUARD_ROUNDS: usize = 4;

enum Job<'a> {
    Component(usize),
    Checks(&'a Subject<'a>, Vec<Check>),
    Termination(&'a Subject<'a>, &'a Goal),
    Vacuity(&'a Program),
}

pub(super) struct Run<'a> {
    pub portfolio: &'a Portfolio,
    pub plan: &'a Arc<Plan>,
    pub selection: &'a Selection,
    pub budget: &'a Budget,
    pub findings: Mutex<Findings>,
    pub has_news: AtomicBool,
}

impl<'a> Run<'a> {
    pub fn new(portfolio: &'a Portfolio, plan: &'a Arc<Plan>, selection: &'a Selection, budget: &'a Budget) -> Run<'a> {
        Run {
            portfolio,
            plan,
            selection,
            budget,
            findings: Mutex::new(Findings::new(plan, selection)),
            has_news: AtomicBool::new(true),
        }
    }

    pub fn report(&self, decided: bool) -> Report {
        let mut findings = locked(&self.findings).clone();
        if self.budget.is_cancelled() {
            findings.cancel();
        }
        assemble::report(self.plan, &findings, decided)
    }

    pub fn news(&self) -> Option<Report> {
        self.has_news.swap(false, Ordering::Relaxed).then(|| self.report(false))
    }

    pub fn record(&self, change: impl FnOnce(&mut Findings)) {
        change(&mut locked(&self.findings));
        self.has_news.store(true, Ordering::Relaxed);
    }

    /// Makes the timeline here, so that no report has to wait for it.
    pub fn illustrate(&self, found: &Counterexample) {
        found.timeline.get_or_init(|| timeline(self.plan, found));
    }

    fn illustrated(&self, outcome: Outcome) -> Outcome {
        if let Outcome::Violated(found) = &outcome {
            self.illustrate(found);
        }
        outcome
    }

    fn settle(&self, check: &Check, outcome: Outcome) {
        // The verdict need not wait, in case time runs out.
        self.record(|findings| findings.settle(check, outcome.clone()));
        self.illustrated(outcome);
        self.has_news.store(true, Ordering::Relaxed);
    }

    pub fn decide(&self) {
        let jobs: Vec<Option<&Arc<Entry>>> = self
            .plan
            .system
            .iter()
            .map(|_| None)
            .chain(self.plan.entries.iter().filter(|_| self.selection.is_everything()).map(Some))
            .collect();
        parallel(&jobs, |job| match (job, &self.plan.system) {
            (Some(entry), _) => self.decide_entry(entry),
            (None, Some(system)) => self.decide_system(system),
            (None, None) => {}
        });
    }

    fn decide_entry(&self, entry: &Entry) {
        let (subject, goals) = (subject(entry), self.selection.cycles(self.plan, entry));
        let jobs: Vec<_> = [None].into_iter().chain(goals.iter().map(Some)).collect();
        parallel(&jobs, |job| match job {
            Some(goal) => self.settle(&goal.check, self.terminates(&subject, goal, &[])),
            None => self.decide_checks(&subject, &self.plan.checks_from(entry)),
        });
    }

    fn decide_checks(&self, subject: &Subject, checks: &[Check]) {
        self.portfolio.decide(subject, checks, Portfolio::ALL_ROUNDS, self.budget, &|check, outcome| {
            self.settle(check, vouched(outcome, subject, check, true))
        });
    }

    fn terminates(&self, ticks: &Subject, goal: &Goal, finite: &[Variable]) -> Outcome {
        vouched(
            self.portfolio.terminates(ticks, goal, finite, Portfolio::ALL_ROUNDS, self.budget),
            ticks,
            &goal.check,
            false,
        )
    }

    fn decide_system(&self, system: &System) {
        self.check_guards(system);
        let is_defined = locked(&self.findings).executions_are_defined(self.plan);
        let needs_executions = is_defined
            && (system.structure.has_bodies
                || !system.claims.is_empty()
                || !system.axioms.is_empty()
                || system.structure.has_computed_indices);
        let lazy_ticks = std::sync::OnceLock::new();
        let ticks = || {
            lazy_ticks
                .get_or_init(|| self.plan.ticks().map(|program| (Subject::system(program), goals(program))))
                .as_ref()
        };
        let mut jobs: Vec<_> = self.recall_certificates(system).into_iter().map(Job::Component).collect();
        let executions = needs_executions.then(ticks).flatten();
        let waits: Vec<_> = executions.iter().flat_map(|(subject, _)| waits(system, subject.program)).collect();
        if let Some((subject, goals)) = executions {
            // A procedure's own entry decides its checks, unless that entry assumes a `where` clause.
            let is_own = |routine: &Routine| match routine {
                Routine::Procedure(name) => {
                    self.plan.has_chosen_entries
                        || self.plan.procedures.get(name).is_none_or(|it| !it.procedure.entry_condition.is_true())
                }
                _ => true,
            };
            let is_selected = |check: &Check| self.selection.has(self.plan, check);
            let own = subject.program.procedures.iter().filter(|graph| is_own(&graph.name));
            let checks: indexmap::IndexSet<_> = own.flat_map(|graph| graph.checks()).filter(is_selected).collect();
            let loops =
                goals.iter().filter(|goal| goal.procedure > 0).chain(&waits).filter(|goal| is_selected(&goal.check));
            self.record(|findings| {
                checks.iter().chain(loops.clone().map(|goal| &goal.check)).for_each(|check| findings.expect(check))
            });
            jobs.push(Job::Checks(subject, checks.into_iter().collect()));
            jobs.extend(loops.map(|goal| Job::Termination(subject, goal)));
            jobs.extend(can_block(subject.program).then_some(Job::Vacuity(subject.program)));
        }
        parallel(&jobs, |job| match job {
            Job::Component(position) => {
                if !self.certify(system, *position) && is_defined && system.options.refine {
                    let refined = ticks()
                        .map(|(subject, goals)| self.illustrated(self.refine(system, *position, subject, goals)));
                    self.record(|findings| findings.component(*position).refined = refined);
                }
            }
            Job::Checks(subject, checks) => self.decide_checks(subject, checks),
            Job::Termination(subject, goal) => {
                let finite = if goal.is_across_ticks() { finite_variables(system) } else { Vec::new() };
                self.settle(&goal.check, self.terminates(subject, goal, &finite));
            }
            Job::Vacuity(ticks) => {
                let (program, probes) = with_probes(ticks, |edge| (edge.role == Role::TickEnd).then(|| true.into()));
                // Nearly always a tick finishes, so the round that only looks for proofs is skipped.
                let outcome = self.portfolio.decide_one(
                    &Subject::system(&program),
                    &probes[0],
                    1..Portfolio::ALL_ROUNDS.end,
                    self.budget,
                );
                self.record(|findings| findings.finishing_tick = Some(outcome));
            }
        });
    }

    /// C3 for each phase and, in the last job, the `once` rule.
    fn check_guards(&self, system: &System) {
        let branching = system.structure.branching.iter().map(|position| &system.phases[*position]);
        let guards = branching.map(|phase| (Some(phase), system.guard_program(phase)));
        let jobs: Vec<_> = guards.chain(system.once_program().map(|program| (None, program))).collect();
        parallel(&jobs, |(phase, program)| {
            let checks = if phase.is_some() { [overlap_check(), gap_check()] } else { once_checks() };
            let faults = Mutex::new(Vec::new());
            self.portfolio.decide(
                &Subject::system(program),
                &checks,
                0..GUARD_ROUNDS,
                self.budget,
                &|check, outcome| {
                    locked(&faults).extend(match phase {
                        Some(phase) => guard_messages::of_guards(self.plan, system, phase, check, &outcome),
                        None => guard_messages::of_once(self.plan, system, check, &outcome),
                    });
                },
            );
            // One fault per phase, as in Regelum: mending an overlap often closes the gap too.
            let first = locked(&faults).drain(..).min_by_key(|fault: &Diagnostic| (fault.code, fault.message.clone()));
            self.record(|findings| findings.structural.extend(first));
        });
    }

    /// Files the proofs that are cached, and returns the other components.
    fn recall_certificates(&self, system: &System) -> Vec<usize> {
        let keys = system.components.iter().map(|component| component.fingerprint);
        let (known, mut others) = (self.portfolio.known_certificates(keys, self.budget), Vec::new());
        self.record(|findings| {
            let results = Arc::make_mut(&mut findings.components).iter_mut();
            for (position, (result, known)) in results.zip(known).enumerate() {
                result.certificate = known.filter(|certificate| certificate.proof.is_some());
                others.extend(result.certificate.is_none().then_some(position));
            }
        });
        others
    }

    fn certify(&self, system: &System, position: usize) -> bool {
        let component = &system.components[position];
        let mut certificate = self.portfolio.certify(&component.problem, component.fingerprint, self.budget);
        if component.has_star && matches!(certificate.c2star, C2star::Infinite | C2star::Unproved) {
            certificate = Arc::new(Certificate { c2star: C2star::Unsupported, ..Certificate::clone(&certificate) });
        }
        let is_certified = certificate.proof.is_some();
        self.record(|findings| findings.component(position).certificate = Some(certificate));
        is_certified
    }

    /// A component ends if each of its nested cycles does.
    fn refine(&self, system: &System, position: usize, ticks: &Subject, goals: &[Goal]) -> Outcome {
        let heads: FxHashSet<_> =
            system.components[position].phases.iter().map(|phase| system.phases[*phase].site()).collect();
        let own: Vec<_> =
            goals.iter().filter(|goal| goal.procedure == 0 && heads.contains(&goal.check.site)).enumerate().collect();
        let finite = finite_variables(system);
        let outcomes = Mutex::new(std::collections::BTreeMap::new());
        parallel(&own, |(at, goal)| {
            let outcome = self.terminates(ticks, goal, &finite);
            locked(&outcomes).insert(*at, outcome);
        });
        let (mut parts, mut unknown) = (Vec::new(), None);
        for outcome in locked(&outcomes).values() {
            match outcome {
                Outcome::Violated(_) => return outcome.clone(),
                Outcome::Unknown(_) => unknown = Some(outcome.clone()),
                Outcome::Proved(proof) => parts.push(proof.clone()),
            }
        }
        unknown
            .or(Proof::of_all(parts).map(Outcome::Proved))
            .unwrap_or_else(|| Stop::gave_up("the cycle was not found").into())
    }
}

pub(super) fn subject(entry: &Entry) -> Subject<'_> {
    Subject { program: &entry.program, fingerprint: entry.fingerprint, is_system: false }
}

/// Whether anything but a failing check could keep every tick from finishing.
pub(super) fn can_block(ticks: &Program) -> bool {
    let restricts = |edge: &crate::ir::Edge| match (&edge.role, &edge.action) {
        (Role::Statement | Role::Hidden, Action::Assume(condition) | Action::Havoc(_, condition)) => {
            !condition.is_true()
        }
        _ => false,
    };
    !ticks.axioms.is_empty() || ticks.procedures[1..].iter().flat_map(|graph| &graph.edges).any(restricts)
}

pub(super) fn finite_variables(system: &System) -> Vec<Variable> {
    system.variables.iter().filter(|state| state.domain.size().is_some()).map(|state| state.variable.clone()).collect()
}

pub(super) fn fairness(system: &System) -> Vec<Term> {
    system
        .claims
        .values()
        .filter(|claim| claim.demand == Demand::Fairness)
        .map(|claim| claim.condition.clone())
        .collect()
}

/// One goal for each `leads to` without a deadline.
fn waits(system: &System, ticks: &Program) -> Vec<Goal> {
    let claims = system.claims.values().filter(|claim| claim.demand == Demand::Transient);
    claims.filter_map(|claim| Goal::waiting(ticks, claim.check()?, claim.condition.clone(), fairness(system))).collect()
}

/// The kernel's word counts only for what it was about. An endless execution runs on a program with a watcher added.
fn vouched(outcome: Outcome, subject: &Subject, check: &Check, is_safety: bool) -> Outcome {
    let fits = match &outcome {
        Outcome::Proved(proof) => proof.covers(subject.fingerprint, check),
        Outcome::Violated(found) => found.check() == check && (!is_safety || found.program == *subject.program),
        Outcome::Unknown(_) => true,
    };
    if fits { outcome } else { Stop::gave_up("an engine answered another question").into() }
}

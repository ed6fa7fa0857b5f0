//! The order of work for one file.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::assemble::{self, Findings};
use super::assumptions::Proved;
use super::illustration::Gallery;
use super::{Report, Selection, Verdict, guard_messages};
use crate::db::{Entry, Plan};
use crate::diagnostic::Diagnostic;
use crate::engine::{C2star, Certificate, Effort, Outcome, Portfolio, Subject, locked, parallel};
use crate::exec::Abridged;
use crate::ir::{Check, CheckKind, Program};
use crate::kernel::{Counterexample, Goal, Proof, Stops, confirm};
use crate::logic::{Routine, Term};
use crate::phase::{Component, Demand, System, gap_check, once_checks, overlap_check};
use crate::smt::{Budget, Stop};

/// Everything else waits for the guards, so they cannot have all the time.
const GUARD_ROUNDS: usize = 4;
/// For a check that was not chosen, and that may turn out not to matter.
const SHORT_TRY: Effort = 0..2;
const TO_FIND_ANOTHER: Effort = 0..5;

enum Job<'a> {
    Component(usize),
    Checks(&'a Subject<'a>, Vec<Check>, Effort),
    Termination(&'a Subject<'a>, &'a Goal, Effort),
}

pub(super) struct Run<'a> {
    pub portfolio: &'a Portfolio,
    pub plan: &'a Arc<Plan>,
    pub selection: &'a Selection,
    pub budget: &'a Budget,
    pub findings: Mutex<Findings>,
    pub has_news: AtomicBool,
    pub gallery: Gallery,
    /// Set if the system's executions are examined.
    executions: std::sync::OnceLock<Arc<Stops>>,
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
            gallery: Gallery::default(),
            executions: std::sync::OnceLock::new(),
        }
    }

    fn report(&self, decided: bool) -> Report {
        let mut findings = locked(&self.findings).clone();
        if self.budget.is_cancelled() {
            findings.cancel();
        }
        assemble::report(self.plan, &findings, decided)
    }

    pub fn latest(&self, decided: bool) -> Report {
        self.has_news.store(false, Ordering::Relaxed);
        self.report(decided)
    }

    /// None if nothing has changed since the latest report.
    pub fn news(&self, decided: bool) -> Option<Report> {
        self.has_news.load(Ordering::Relaxed).then(|| self.latest(decided))
    }

    pub fn record(&self, change: impl FnOnce(&mut Findings)) {
        change(&mut locked(&self.findings));
        self.has_news.store(true, Ordering::Relaxed);
    }

    fn settle(&self, check: &Check, outcome: Outcome) {
        let found = if let Outcome::Violated(found) = &outcome { Some(found.clone()) } else { None };
        // A timeline can put such a failure in doubt. For no other does the verdict wait.
        found.iter().filter(|it| it.program.has_stand_ins()).for_each(|it| self.illustrate(it));
        self.record(|findings| findings.settle(check, outcome));
        found.into_iter().for_each(|it| self.gallery.add(it));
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
        if let Some((system, ticks)) = self.plan.system.as_ref().zip(self.executions.get().and(self.plan.ticks())) {
            self.weigh_claims(system, ticks);
        }
        if !self.plan.definitions.axioms.is_empty() && self.would_pass() {
            self.examine_axioms();
        }
    }

    fn decide_entry(&self, entry: &Entry) {
        let (subject, goals) = (subject(entry), self.selection.cycles(self.plan, entry));
        let mut checks = self.plan.checks_from(entry);
        if self.plan.has_chosen_entries {
            let all: Vec<_> = self.plan.procedures.values().map(|lowered| &*lowered.procedure).collect();
            let proof = Proof::of_uncalled(&entry.program, &all);
            let uncalled = checks.extract_if(.., |check| proof.covers(entry.fingerprint, check));
            uncalled.for_each(|check| self.settle(&check, Outcome::Proved(proof.clone())));
        }
        let jobs: Vec<_> = [None].into_iter().chain(goals.iter().map(Some)).collect();
        parallel(&jobs, |job| match job {
            Some(goal) => self.decide_cycle(&subject, goal, Portfolio::ALL_ROUNDS),
            None => self.decide_checks(&subject, &checks, Portfolio::ALL_ROUNDS),
        });
    }

    pub fn decide_checks(&self, subject: &Subject, checks: &[Check], effort: Effort) {
        let doubtful = Mutex::new(Vec::new());
        self.portfolio.decide(subject, checks, effort, self.budget, &|check, outcome| {
            let outcome = of_check(outcome, subject, check);
            self.settle(check, outcome.clone());
            locked(&doubtful)
                .extend(matches!(outcome, Outcome::Violated(it) if it.is_in_doubt()).then(|| check.clone()));
        });
        let doubtful = Vec::from_iter(checks.iter().filter(|check| locked(&doubtful).contains(check)).cloned());
        self.seek_certain_failures(subject, &doubtful);
    }

    /// For checks whose counterexample depends on a stand-in, since another may not.
    fn seek_certain_failures(&self, subject: &Subject, checks: &[Check]) {
        let Some(program) =
            (!checks.is_empty()).then(|| subject.program.undisputed()).filter(|it| it != subject.program)
        else {
            return;
        };
        let found = Mutex::new(Vec::new());
        self.portfolio.decide(
            &Subject::system(&program).about(&"undisputed"),
            checks,
            TO_FIND_ANOTHER,
            self.budget,
            &|_, outcome| {
                locked(&found).extend(if let Outcome::Violated(own) = outcome { Some(own) } else { None });
            },
        );
        let confirmed = |own: &Arc<Counterexample>| {
            let execution = Abridged { witness: own.abridged.witness.clone(), leaps: own.abridged.leaps.clone() };
            confirm(subject.program, execution, &mut self.portfolio.pool.lease(self.budget).ok()?, self.budget).ok()
        };
        for own in locked(&found).iter().filter_map(confirmed) {
            self.illustrate(&own);
            if !own.is_in_doubt() {
                self.record(|findings| findings.replace(&own.check().clone(), Outcome::Violated(own)));
            }
        }
    }

    pub fn decide_cycle(&self, subject: &Subject, goal: &Goal, effort: Effort) {
        self.settle(
            &goal.check,
            of_cycle(self.portfolio.terminates(subject, goal, effort, self.budget), subject, goal),
        );
    }

    /// With `--only`, the invariants that were not chosen.
    fn unchosen_invariants(&self, system: &System) -> Vec<Check> {
        let checks = system.claims.values().filter_map(|claim| claim.check());
        checks.filter(|check| check.kind == CheckKind::Invariant && !self.selection.is_everything()).collect()
    }

    fn decide_system(&self, system: &System) {
        self.check_guards(system);
        let is_defined = locked(&self.findings).executions_are_defined(self.plan);
        let needs_executions = is_defined
            && (system.has_bodies()
                || !system.claims.is_empty()
                || !system.axioms.is_empty()
                || system.structure.has_computed_indices);
        let (lazy_ticks, lemmas) = (std::sync::OnceLock::new(), self.unchosen_invariants(system));
        let subject = |program| {
            (Subject { lemmas: &lemmas, ..Subject::system(program).about(&"checks") }, Arc::new(Stops::of(program)))
        };
        let ticks = || lazy_ticks.get_or_init(|| self.plan.ticks().map(subject)).as_ref();
        let mut jobs: Vec<_> = self.recall_certificates(system).into_iter().map(Job::Component).collect();
        let executions = needs_executions.then(ticks).flatten();
        let waits: Vec<_> = executions.iter().flat_map(|(subject, _)| waits(system, subject.program)).collect();
        if let Some((subject, stops)) = executions {
            let _ = self.executions.set(stops.clone());
            // A procedure's own entry decides its checks, unless that entry assumes a `where` clause.
            let is_own = |routine: &Routine| match routine {
                Routine::Procedure(name) if self.selection.is_everything() => {
                    self.plan.has_chosen_entries
                        || self.plan.procedures.get(name).is_none_or(|it| !it.procedure.entry_condition.is_true())
                }
                _ => true,
            };
            let is_selected = |check: &Check| self.selection.has(self.plan, check);
            let own = subject.program.procedures.iter().filter(|graph| is_own(&graph.name));
            let own: IndexSet<_> = own.flat_map(|graph| graph.checks()).collect();
            let (checks, mut others): (Vec<_>, Vec<_>) = own.into_iter().partition(is_selected);
            others.retain(|check| stops.checks.contains(check));
            let loops = stops.cycles.iter().filter(|goal| goal.procedure > 0);
            let loops: Vec<_> = loops.chain(waits.iter().filter(|goal| is_selected(&goal.check))).collect();
            self.record(|findings| {
                let all = checks.iter().chain(&others).chain(loops.iter().map(|goal| &goal.check));
                all.for_each(|check| findings.expect(check, is_selected(check)));
                findings.note_stops(system, stops.clone());
            });
            jobs.push(Job::Checks(subject, checks, Portfolio::ALL_ROUNDS));
            jobs.extend((!others.is_empty()).then_some(Job::Checks(subject, others, SHORT_TRY)));
            let effort = |goal: &Goal| if is_selected(&goal.check) { Portfolio::ALL_ROUNDS } else { SHORT_TRY };
            jobs.extend(loops.into_iter().map(|goal| Job::Termination(subject, goal, effort(goal))));
        }
        parallel(&jobs, |job| match job {
            Job::Component(position) => {
                if !self.certify(system, *position) && is_defined && system.options.refine {
                    let refined =
                        ticks().map(|(subject, stops)| self.refine(system, *position, subject, &stops.cycles));
                    if let Some(Outcome::Violated(found)) = &refined {
                        self.illustrate(found);
                    }
                    self.record(|findings| findings.component(*position).refined = refined);
                }
            }
            Job::Checks(subject, checks, effort) => self.decide_checks(subject, checks, effort.clone()),
            Job::Termination(subject, goal, effort) => self.decide_cycle(subject, goal, effort.clone()),
        });
    }

    /// Once every check has its answer: what the proofs of the claims rest on, and whether they are empty.
    fn weigh_claims(&self, system: &System, program: &Program) {
        let (Some(stops), lemmas) = (self.executions.get(), self.unchosen_invariants(system)) else { return };
        let (ticks, waits) =
            (Subject { lemmas: &lemmas, ..Subject::system(program).about(&"checks") }, waits(system, program));
        let claims = system.claims.values().filter(|claim| claim.demand != Demand::Reachable);
        let proved = claims.filter_map(|claim| {
            let (check, wait) = (claim.check()?, waits.iter().find(|goal| goal.check.site == claim.site));
            Some(Proved { proof: locked(&self.findings).proof(&check)?.clone(), check, wait })
        });
        self.discharge(&ticks, stops, proved.collect());
        if !self.selection.is_everything() {
            self.decide_needed(&ticks, stops);
        }
        if self.would_pass() {
            self.examine_executions(system, &ticks);
        }
    }

    fn would_pass(&self) -> bool {
        self.report(true).verdict == Verdict::Verified
    }

    /// C3 for each phase and, in the last job, the `once` rule.
    fn check_guards(&self, system: &System) {
        let branching = system.structure.branching.iter().map(|position| &system.phases[*position]);
        let guards = branching.map(|phase| (Some(phase), system.guard_program(phase)));
        let jobs: Vec<_> = guards.chain(system.once_program().map(|program| (None, program))).collect();
        parallel(&jobs, |(phase, program)| {
            let checks = if phase.is_some() { [overlap_check(), gap_check()] } else { once_checks() };
            let faults = Mutex::new(Vec::new());
            let subject = Subject::system(program);
            self.portfolio.decide(&subject, &checks, 0..GUARD_ROUNDS, self.budget, &|check, outcome| {
                let outcome = of_check(outcome, &subject, check);
                locked(&faults).extend(match phase {
                    Some(phase) => guard_messages::of_guards(self.plan, system, phase, check, &outcome),
                    None => guard_messages::of_once(self.plan, system, check, &outcome),
                });
            });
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
            for (position, ((result, known), component)) in results.zip(known).zip(system.components.iter()).enumerate()
            {
                result.certificate = known.filter(|certificate| certifies(certificate, component));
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
        let is_certified = certifies(&certificate, component);
        if certificate.proof.is_some() && !is_certified {
            certificate = Arc::new(astray().into());
        }
        self.record(|findings| findings.component(position).certificate = Some(certificate));
        is_certified
    }

    /// A component ends if each of its nested cycles does.
    fn refine(&self, system: &System, position: usize, ticks: &Subject, goals: &[Goal]) -> Outcome {
        let heads: FxHashSet<_> =
            system.components[position].phases.iter().map(|phase| system.phases[*phase].site()).collect();
        let own: Vec<_> =
            goals.iter().filter(|goal| goal.procedure == 0 && heads.contains(&goal.check.site)).enumerate().collect();
        let outcomes = Mutex::new(std::collections::BTreeMap::new());
        parallel(&own, |(at, goal)| {
            let outcome =
                of_cycle(self.portfolio.terminates(ticks, goal, Portfolio::ALL_ROUNDS, self.budget), ticks, goal);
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
    Subject::procedure(&entry.program, entry.fingerprint).about(&entry.program.procedures[0].name)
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

fn astray() -> Stop {
    Stop::gave_up("an engine answered another question")
}

fn certifies(certificate: &Certificate, component: &Component) -> bool {
    certificate.proof.as_ref().is_some_and(|proof| proof.certifies(component.fingerprint))
}

/// The kernel's word counts only for what it was about.
fn of_check(outcome: Outcome, subject: &Subject, check: &Check) -> Outcome {
    let fits = match &outcome {
        Outcome::Proved(proof) => proof.covers(subject.fingerprint, check),
        Outcome::Violated(found) => found.check() == check && found.program == *subject.program,
        Outcome::Unknown(_) => true,
    };
    if fits { outcome } else { astray().into() }
}

/// An endless execution runs on a program with a watcher added.
fn of_cycle(outcome: Outcome, subject: &Subject, goal: &Goal) -> Outcome {
    let fits = match &outcome {
        Outcome::Proved(proof) => proof.ends(subject.fingerprint, goal),
        Outcome::Violated(found) => *found.check() == goal.check,
        Outcome::Unknown(_) => true,
    };
    if fits { outcome } else { astray().into() }
}

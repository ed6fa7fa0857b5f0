//! The order of work for one file.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;

use super::assemble::{self, Findings};
use super::{Report, Verdict, guard_messages};
use crate::cfg::{Action, Check, CheckKind, INITIAL, Program, Role, Shape};
use crate::db::{Entry, Plan};
use crate::diagnostic::Diagnostic;
use crate::engine::{
    Budget, C2star, Certificate, Engine, Goal, Outcome, Proof, Subject, goals, locked, parallel, with_probes,
};
use crate::logic::Variable;
use crate::phase::{System, gap_check, once_checks, overlap_check};

/// Diagram nodes for the exact tick length and the unused phases.
const SURVEY_WORK: usize = 1_500_000;
/// Without updates the survey rarely says more than C2* has.
const BRIEF_SURVEY_WORK: usize = 30_000;
const MOST_PHASES_SURVEYED: usize = 200;

enum Job<'a> {
    Component(usize),
    Checks(&'a Subject<'a>, Vec<Check>),
    Termination(&'a Subject<'a>, &'a Goal),
    Vacuity(&'a Program),
}

pub(super) struct Run<'a> {
    engine: &'a Engine,
    plan: &'a Arc<Plan>,
    budget: &'a Budget,
    findings: Mutex<Findings>,
    has_news: AtomicBool,
}

impl<'a> Run<'a> {
    pub fn new(engine: &'a Engine, plan: &'a Arc<Plan>, budget: &'a Budget) -> Run<'a> {
        Run { engine, plan, budget, findings: Mutex::new(Findings::new(plan)), has_news: AtomicBool::new(true) }
    }

    pub fn report(&self, decided: bool) -> Report {
        let findings = locked(&self.findings).clone();
        assemble::report(self.plan, &findings, decided)
    }

    pub fn news(&self) -> Option<Report> {
        self.has_news.swap(false, Ordering::Relaxed).then(|| self.report(false))
    }

    fn record(&self, change: impl FnOnce(&mut Findings)) {
        change(&mut locked(&self.findings));
        self.has_news.store(true, Ordering::Relaxed);
    }

    fn settle(&self, check: &Check, outcome: Outcome) {
        self.record(|findings| findings.settle(check, outcome));
    }

    pub fn decide(&self) {
        let jobs: Vec<Option<&Arc<Entry>>> =
            self.plan.system.iter().map(|_| None).chain(self.plan.entries.iter().map(Some)).collect();
        parallel(&jobs, |job| match (job, &self.plan.system) {
            (Some(entry), _) => self
                .engine
                .decide(&subject(entry), &entry.checks, self.budget, &|check, outcome| self.settle(check, outcome)),
            (None, Some(system)) => self.decide_system(system),
            (None, None) => {}
        });
    }

    fn decide_system(&self, system: &System) {
        self.check_guards(system);
        let is_defined = locked(&self.findings).executions_are_defined(self.plan);
        let has_bodies = system.nodes.iter().any(|node| node.update.is_some());
        let needs_executions = is_defined && (has_bodies || !system.invariants.is_empty() || !system.axioms.is_empty());
        let lazy_ticks = std::sync::OnceLock::new();
        let ticks = || {
            lazy_ticks
                .get_or_init(|| self.plan.ticks().map(|program| (Subject::system(program), goals(program))))
                .as_ref()
        };
        let mut jobs: Vec<_> = (0..system.components.len()).map(Job::Component).collect();
        if let Some((subject, goals)) = needs_executions.then(ticks).flatten() {
            // A procedure's own entry decides its checks, unless that entry assumes a `where` clause.
            let is_own = |name: &str| {
                self.plan.procedures.get(name).is_none_or(|lowered| !lowered.procedure.entry_condition.is_true())
            };
            let own = subject.program.procedures.iter().filter(|graph| is_own(&graph.name));
            let checks: indexmap::IndexSet<_> = own.flat_map(|graph| graph.checks()).collect();
            let loops = goals.iter().filter(|goal| goal.procedure > 0);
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
                    let refined = ticks().map(|(subject, goals)| self.refine(system, *position, subject, goals));
                    self.record(|findings| findings.components[*position].refined = refined);
                }
            }
            Job::Checks(subject, checks) => {
                self.engine.decide(subject, checks, self.budget, &|check, outcome| self.settle(check, outcome))
            }
            Job::Termination(subject, goal) => {
                self.settle(&goal.check, self.engine.terminates(subject, goal, &[], self.budget))
            }
            Job::Vacuity(ticks) => {
                let (program, probes) = with_probes(ticks, |edge| (edge.role == Role::TickEnd).then(|| true.into()));
                let outcome = self.engine.decide_one(&Subject::system(&program), &probes[0], self.budget);
                self.record(|findings| findings.finishing_tick = Some(outcome));
            }
        });
    }

    /// C3 for each phase and, in the last job, the `once` rule.
    fn check_guards(&self, system: &System) {
        let share = self.budget.slice(self.budget.remaining() / 2);
        let guards = system.phases.iter().filter_map(|phase| Some((Some(phase), system.guard_program(phase)?)));
        let jobs: Vec<_> = guards.chain(system.once_program().map(|program| (None, program))).collect();
        parallel(&jobs, |(phase, program)| {
            let checks = if phase.is_some() { [overlap_check(), gap_check()] } else { once_checks() };
            let faults = Mutex::new(Vec::new());
            self.engine.decide(&Subject::system(program), &checks, &share, &|check, outcome| {
                locked(&faults).extend(match phase {
                    Some(phase) => guard_messages::of_guards(system, phase, check, &outcome),
                    None => guard_messages::of_once(system, check, &outcome),
                });
            });
            // One fault per phase, as in Regelum: mending an overlap often closes the gap too.
            let first = locked(&faults).drain(..).min_by_key(|fault: &Diagnostic| (fault.code, fault.message.clone()));
            self.record(|findings| findings.structural.extend(first));
        });
    }

    fn certify(&self, system: &System, position: usize) -> bool {
        let component = &system.components[position];
        let mut certificate = self.engine.certify(&component.problem, self.budget);
        if component.has_star && matches!(certificate.c2star, C2star::Infinite | C2star::Unproved) {
            certificate = Arc::new(Certificate { c2star: C2star::Unsupported, ..Certificate::clone(&certificate) });
        }
        let is_certified = certificate.c2star == C2star::Certified;
        self.record(|findings| findings.components[position].certificate = Some(certificate));
        is_certified
    }

    /// A component ends if each of its nested cycles does.
    fn refine(&self, system: &System, position: usize, ticks: &Subject, goals: &[Goal]) -> Outcome {
        let heads: FxHashSet<_> =
            system.components[position].phases.iter().map(|phase| system.phases[*phase].site()).collect();
        let own: Vec<_> =
            goals.iter().filter(|goal| goal.procedure == 0 && heads.contains(&goal.check.site)).enumerate().collect();
        let finite = system.variables.iter().filter(|state| state.domain.size().is_some());
        let finite: Vec<Variable> = finite.map(|state| state.variable.clone()).collect();
        let outcomes = Mutex::new(std::collections::BTreeMap::new());
        parallel(&own, |(at, goal)| {
            let outcome = self.engine.terminates(ticks, goal, &finite, self.budget);
            locked(&outcomes).insert(*at, outcome);
        });
        let (mut methods, mut whole, mut unknown) = (indexmap::IndexSet::new(), Proof::default(), None);
        for outcome in locked(&outcomes).values() {
            match outcome {
                Outcome::Violated(_) => return outcome.clone(),
                Outcome::Unknown(_) => unknown = Some(outcome.clone()),
                Outcome::Proved(proof) => {
                    methods.insert(proof.method.clone());
                    whole.invariants.extend(proof.invariants.iter().cloned());
                    whole.obligations.extend(proof.obligations.iter().cloned());
                }
            }
        }
        whole.method = methods.into_iter().collect::<Vec<_>>().join(" and ");
        unknown.unwrap_or(Outcome::Proved(Arc::new(whole)))
    }

    /// True if anything was found.
    pub fn add_hints(&self, report: &Report) -> bool {
        self.has_news.store(false, Ordering::Relaxed);
        if report.verdict == Verdict::Invalid {
            return false;
        }
        let proved = report.checks.iter().filter(|result| matches!(result.outcome, Some(Outcome::Proved(_))));
        let proved: FxHashSet<_> = proved.map(|result| &result.check).collect();
        parallel(&self.plan.entries, |entry| {
            // A failing check blocks what follows it, and is the thing to mend first.
            if entry.checks.iter().all(|check| proved.contains(check)) {
                self.find_empty_proofs(&subject(entry), &entry.checks);
            }
        });
        let Some(system) =
            self.plan.system.as_ref().filter(|_| locked(&self.findings).executions_are_defined(self.plan))
        else {
            return self.has_news.load(Ordering::Relaxed);
        };
        let has_bodies = system.nodes.iter().any(|node| node.update.is_some());
        if let Some(program) = (system.phases.len() <= MOST_PHASES_SURVEYED).then(|| self.plan.ticks()).flatten() {
            let ends = |result: &super::ComponentResult| result.is_accepted();
            let work = if has_bodies { SURVEY_WORK } else { BRIEF_SURVEY_WORK };
            let ticks = Subject::system(program);
            let survey = self.engine.survey(&ticks, report.components.iter().all(ends), work, has_bodies, self.budget);
            self.record(|findings| findings.survey = Some(survey));
            if report.verdict == Verdict::Verified {
                let updates = system.nodes.iter().filter_map(|node| node.update.as_ref());
                self.find_empty_proofs(
                    &ticks,
                    &updates.flat_map(|update| update.procedure.checks()).collect::<Vec<_>>(),
                );
            }
        }
        self.has_news.load(Ordering::Relaxed)
    }

    fn find_empty_proofs(&self, subject: &Subject, checks: &[Check]) {
        let mut meant_to_be_reached = FxHashSet::default();
        // `assert false` and `assume false` say that what follows is not meant to be reached.
        let is_false = |action: &Action| *action == Action::Assume(false.into());
        for graph in &subject.program.procedures {
            let reached = Shape::of(graph.location_count, &graph.edges)
                .forward([INITIAL], |edge| !is_false(&graph.edges[edge].action));
            let claims = |role: &Role| matches!(role, Role::Passed(CheckKind::Assert | CheckKind::Ensures));
            let passes =
                graph.edges.iter().filter(|edge| claims(&edge.role) && reached[edge.from] && !is_false(&edge.action));
            meant_to_be_reached.extend(passes.filter_map(|edge| edge.site.as_ref()));
        }
        let checks: Vec<_> = checks.iter().filter(|check| meant_to_be_reached.contains(&check.site)).cloned().collect();
        if !checks.is_empty() {
            let never = &self.engine.unreached(subject, &checks, self.budget).never;
            // A check in a callee may be reached from its own entry instead.
            let entry = &subject.program.procedures[0].name;
            let is_alone = self.plan.entries.len() == 1 || subject.is_system;
            never
                .iter()
                .filter(|site| is_alone || site.owner == *entry)
                .for_each(|site| self.record(|findings| findings.unreached.push(site.clone())));
        }
    }
}

fn subject(entry: &Entry) -> Subject<'_> {
    Subject { program: &entry.program, fingerprint: entry.fingerprint, is_system: false }
}

/// Whether anything but a failing check could keep every tick from finishing.
fn can_block(ticks: &Program) -> bool {
    let restricts = |edge: &crate::cfg::Edge| match (&edge.role, &edge.action) {
        (Role::Statement | Role::Hidden, Action::Assume(condition) | Action::Havoc(_, condition)) => {
            !condition.is_true()
        }
        _ => false,
    };
    !ticks.axioms.is_empty() || ticks.procedures[1..].iter().flat_map(|graph| &graph.edges).any(restricts)
}

//! Questions that cannot change a verdict: which places no execution gets to, and how long a tick can be.
//! They get little time, and whatever is not settled in it is left unsaid.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::diagrams::Reach;
use super::explore::Explorer;
use super::flatten::Flat;
use super::horn::{self, Horn};
use super::solver::Session;
use super::{Budget, Engine, Stop, Subject};
use crate::cfg::{Action, Check, CheckKind, Edge, Program, Role, Site};
use crate::exec::{State, Walker};
use crate::logic::{Sort, Term, Variable, fingerprint};

const SOLVER_TIME: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub struct Coverage {
    /// Proved unreachable.
    pub never: Vec<Site>,
    /// The most phases that one tick enters, if the reachable states are known.
    pub tick_steps: Option<usize>,
}

pub fn probe_of(site: &Site) -> Check {
    Check { site: site.clone(), kind: CheckKind::Probe }
}

/// Beside each edge for which `condition` has an answer, adds an error edge that is enabled under that condition.
pub fn with_probes(program: &Program, condition: impl Fn(&Edge) -> Option<Term>) -> (Program, Vec<Check>) {
    let (mut probed, mut probes) = (program.clone(), indexmap::IndexSet::new());
    for (graph, original) in probed.procedures.iter_mut().zip(&program.procedures) {
        for (edge, site, condition) in
            original.edges.iter().filter_map(|edge| Some((edge, edge.site.as_ref()?, condition(edge)?)))
        {
            Arc::make_mut(graph).add_failure(edge.from, condition, &probe_of(site));
            probes.insert(probe_of(site));
        }
    }
    (probed, probes.into_iter().collect())
}

impl Engine {
    fn covering(&self, key: u128, budget: &Budget, find: impl FnOnce() -> Coverage) -> Arc<Coverage> {
        self.coverage.get(key, budget).unwrap_or_else(|| {
            let coverage = Arc::new(find());
            self.coverage.put(key, coverage.clone(), !budget.is_spent(), budget);
            coverage
        })
    }

    /// Which of these checks stand where no execution gets.
    pub fn unreached(&self, subject: &Subject, checks: &[Check], budget: &Budget) -> Arc<Coverage> {
        self.covering(fingerprint(&(subject.fingerprint, checks)), budget, || {
            let wanted: FxHashSet<_> = checks.iter().collect();
            let (program, probes) =
                with_probes(subject.program, |edge| wanted.contains(&edge.check()?).then(|| true.into()));
            Coverage { never: self.never(&program, probes, budget).unwrap_or_default(), tick_steps: None }
        })
    }

    /// For a system. Ticks are counted only if they are known to end. `work` bounds the diagrams.
    pub fn survey(
        &self,
        ticks: &Subject,
        ticks_end: bool,
        work: usize,
        use_solver: bool,
        budget: &Budget,
    ) -> Arc<Coverage> {
        self.covering(fingerprint(&(ticks.fingerprint, ticks_end)), budget, || {
            let guard = |edge: &Edge| {
                matches!(edge.role, Role::Phase(_) | Role::Transition).then(|| edge.action.terms()[0].clone())
            };
            let (program, probes) = with_probes(ticks.program, guard);
            self.survey_exactly(&program, &probes, ticks_end, work, budget).unwrap_or_else(|_| {
                let never = use_solver.then(|| self.never(&program, probes, budget).ok()).flatten();
                Coverage { never: never.unwrap_or_default(), tick_steps: None }
            })
        })
    }

    fn survey_exactly(
        &self,
        program: &Program,
        probes: &[Check],
        ticks_end: bool,
        work: usize,
        budget: &Budget,
    ) -> Result<Coverage, Stop> {
        let (mut program, steps) = (program.clone(), Variable::new("tick::watch steps", Sort::Int));
        let counted = probe_of(&Site { owner: "steps".into(), index: 0 });
        let graph = Arc::make_mut(&mut program.procedures[0]);
        for index in (0..graph.edges.len()).filter(|_| ticks_end) {
            let edge = &mut graph.edges[index];
            match (&edge.role, &mut edge.action, edge.to) {
                (Role::TickStart, Action::Assign(pairs), _) => pairs.push((steps.clone(), Term::integer(0))),
                (Role::Phase(_), action, entered) => {
                    *action = Action::assign(&steps, steps.term().plus(&Term::integer(1)));
                    graph.add_failure(entered, Term::integer(0).less(&steps.term()), &counted);
                }
                _ => {}
            }
        }
        let (flat, work) = (Flat::new(&program, &[probes, std::slice::from_ref(&counted)].concat()), Cell::new(work));
        if flat.has_calls() || !flat.complete || self.is_disabled("diagrams") {
            return Err(Stop::gave_up("the system is recursive"));
        }
        let _core = self.pool.lease(budget)?;
        let reach = Reach::new(flat.entry(), None, &work, budget)?;
        work.set(usize::MAX);
        if !reach.complete || !reach.is_closed()? {
            return Err(Stop::OutOfTime);
        }
        let tick_steps = reach.greatest(&counted, &steps)?.and_then(|most| most.as_integer()?.try_into().ok());
        Ok(Coverage {
            never: probes.iter().filter(|probe| !reach.violates(probe)).map(|probe| probe.site.clone()).collect(),
            tick_steps,
        })
    }

    fn never(&self, program: &Program, mut probes: Vec<Check>, budget: &Budget) -> Result<Vec<Site>, Stop> {
        let mut lease = self.pool.lease(budget)?;
        if !program.axioms.iter().any(Term::has_quantifier) {
            let mut explorer = Explorer::new(Walker::new(program, 0));
            for _ in 0..24 {
                let mut seen = FxHashSet::default();
                let length = if probes.is_empty() { 0 } else { 300 + 4 * program.procedures[0].edges.len() };
                explorer.run(
                    length,
                    &|_| false,
                    &mut |state: &State| _ = seen.insert((state.frame.procedure, state.frame.location)),
                    budget,
                );
                let taken: FxHashSet<_> =
                    explorer.path.iter().filter_map(|step| program.edge(*step).site.as_ref()).collect();
                let edges = program
                    .procedures
                    .iter()
                    .enumerate()
                    .flat_map(|(at, graph)| graph.edges.iter().map(move |edge| (at, edge)));
                let stood = edges.filter(|(at, edge)| edge.action.is_skip() && seen.contains(&(*at, edge.from)));
                let reached: FxHashSet<_> = stood.filter_map(|(_, edge)| edge.check()).collect();
                // A run that assumed a quantifier may not be real.
                if explorer.walker.world.obligations.is_empty() {
                    probes.retain(|probe| !reached.contains(probe) && !taken.contains(&probe.site));
                }
            }
        }
        let flat = Flat::new(program, &probes);
        if probes.is_empty() || !flat.complete {
            return Ok(Vec::new());
        }
        let (horn, budget) = (Horn::new(&flat.program, &program.axioms), budget.slice(SOLVER_TIME));
        let mut session = Session::new(&mut lease, &budget);
        let patience = Duration::from_millis(8);
        let guesses = if program.procedures[0].name.contains(' ') {
            horn::guess(&horn, horn::Level::Bounds, &budget)?
        } else {
            horn::given(&horn)
        };
        let lemmas = horn::houdini(&horn, &horn.no_lemmas(), guesses, patience, &mut session)?;
        session.set_patience(Some(patience));
        Ok(horn::certify(&horn, &lemmas, &probes, false, &mut session)?.0.into_iter().map(|probe| probe.site).collect())
    }
}

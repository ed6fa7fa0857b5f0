//! Which engine has a turn in a round, and with how much work.
//!
//! Engines join in a fixed order, a few in each round, and leave when they have nothing more to try. An engine's first
//! share is about what one useful step of it costs, and doubles with each round. On a system, IC3 has one lane to
//! itself and as much work as the others really use. Any other engine goes to the lane that has less work so far,
//! except in the first round, which mostly ends before a second solver could start.

use crate::engine::attempt::{Engine, Knowledge, PreludeReach};
use crate::engine::axioms::Axioms;
use crate::engine::bdd::BddReachability;
use crate::engine::bmc::Bmc;
use crate::engine::condition::VerificationCondition;
use crate::engine::houdini::{Houdini, Level};
use crate::engine::ic3::Ic3;
use crate::engine::induction::{Depth, Induction};
use crate::engine::inference::Inference;
use crate::engine::polyhedra::{Polyhedra, has_deadlines};
use crate::engine::recall::Repair;
use crate::engine::simulation::{ConcreteRun, RandomSimulation};
use crate::engine::spacer::Spacer;
use crate::ir::{CheckKind, Procedure};
use crate::kernel::Question;
use crate::smt::Work;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EngineKind {
    Recall,
    Condition,
    Bdd,
    Bmc,
    Ic3,
    Polyhedra,
    Inference,
    Houdini(Level),
    Spacer,
    Induction(Depth),
    Simulation,
    Concrete,
    Axioms,
}

/// Which of two findings for one check counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Precedence {
    /// That of the earlier turn.
    Turn,
    /// That for which its lane had done less work.
    Work,
    /// The first. Lanes then also learn from each other between their turns.
    Time,
}

/// The rounds of the schedule that a search goes through.
pub type Effort = std::ops::Range<usize>;

#[derive(Clone, Copy)]
pub struct Schedule {
    is_system: bool,
    edges: usize,
    /// Of all its terms.
    size: usize,
}

/// The two lanes of a round work side by side, and share their lemmas only when it ends.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub lane: usize,
    pub kind: EngineKind,
    pub work: Work,
    /// It takes place only if, and once, the other lane has done so much. It leaves out what that had decided by then.
    pub once_other_has: Work,
}

impl Turn {
    pub fn new(kind: EngineKind, work: Work) -> Turn {
        Turn { lane: 0, kind, work, once_other_has: Work(0) }
    }
}

/// One verification condition and one round of unrolling cost about as much as the program is long. A system's
/// condition that outlasts its first turn has many stated invariants, and is worth much more.
const SYSTEM_EDGES_PER_SHARE: usize = 40;
const EDGES_PER_SHARE: usize = 1_000;
const SIZE_PER_SHARE: usize = 1_000;
/// A larger term mostly repeats its parts.
const LARGEST_TERM: u32 = 2_000;
const MOST_STEPS: u64 = 64;
const POLYHEDRA_STEPS: usize = 8;
pub const MOST_ROUNDS: usize = 18;

impl Schedule {
    pub fn new(graph: &Procedure, is_system: bool) -> Schedule {
        let terms = graph.edges.iter().flat_map(|edge| edge.action.terms());
        Schedule {
            is_system,
            edges: graph.edges.len(),
            size: terms.map(|it| it.size().min(LARGEST_TERM) as usize).sum(),
        }
    }

    /// The engines that join in each round. Of two findings in one round, the one from the earlier engine counts.
    fn newcomers(self) -> &'static [&'static [EngineKind]] {
        use Depth::*;
        use EngineKind::*;
        use Level::*;
        match self.is_system {
            true => &[
                &[Bdd, Condition, Bmc, Ic3],
                &[Polyhedra, Induction(Shallow), Inference, Houdini(Bounds)],
                &[Houdini(Relations), Simulation, Axioms],
                &[Induction(Deep)],
                &[Houdini(Ranges), Houdini(Polynomials), Spacer],
            ],
            false => &[
                &[Condition, Bmc],
                &[Houdini(Bounds), Simulation],
                &[Houdini(Relations), Axioms, Spacer, Concrete],
                &[Houdini(Ranges), Houdini(Polynomials), Induction(Deep), Inference],
                &[Bdd, Ic3],
            ],
        }
    }

    /// After the last round nothing can use what the others leave, so IC3 gets it.
    pub fn round(self, number: usize, is_last: bool, goes_on: impl Fn(EngineKind) -> bool) -> Vec<Turn> {
        let mut joined = Vec::from_iter(self.newcomers().iter().enumerate().take(number + 1));
        // A procedure mostly falls to the right engine at once, or not at all.
        if !self.is_system {
            joined.reverse();
        }
        let share = |kind: EngineKind, first_round: usize| {
            let size = 1 + match kind {
                EngineKind::Condition if self.is_system && number > 0 => self.edges / SYSTEM_EDGES_PER_SHARE,
                EngineKind::Condition => self.edges / EDGES_PER_SHARE,
                EngineKind::Bmc | EngineKind::Induction(Depth::Shallow) => self.size / SIZE_PER_SHARE,
                _ => 0,
            };
            // A long run starts from the beginning in each turn.
            let doublings = if matches!(kind, EngineKind::Simulation | EngineKind::Concrete) { 2 } else { 1 };
            Turn::new(kind, Work((kind.first_share().0 * size as u64) << (doublings * (number - first_round))))
        };
        let all =
            joined.into_iter().flat_map(|(first_round, kinds)| kinds.iter().map(move |kind| share(*kind, first_round)));
        let mut turns = Vec::from_iter(all.filter(|turn| goes_on(turn.kind)));
        // These soon end, and where they succeed the others would have taken long.
        let goes_first = |kind| {
            matches!(kind, EngineKind::Condition | EngineKind::Polyhedra | EngineKind::Induction(Depth::Shallow))
        };
        turns.sort_by_key(|turn| self.is_system && number > 0 && !goes_first(turn.kind));
        let (lead, mut loads) = (turns.iter().position(|it| self.is_system && it.kind == EngineKind::Ic3), [0, 0]);
        for (_, turn) in turns.iter_mut().enumerate().filter(|(at, _)| Some(*at) != lead) {
            turn.lane = usize::from(number > 0 && lead.is_none() && loads[1] < loads[0]);
            loads[turn.lane] += turn.work.0;
        }
        if let Some(lead) = lead {
            // In steps, since the others may use little of their shares.
            let step = turns[lead].work.share(number.clamp(1, 2)).max(Work(loads[0] / MOST_STEPS));
            let count = loads[0].max(turns[lead].work.0).div_ceil(step.0);
            let is_certain = |at: u64| is_last || at * step.0 < turns[lead].work.0;
            let once_other_has = |at: u64| Work(if is_certain(at) { 0 } else { at * step.0 - step.0 / 2 });
            let steps =
                (0..count).map(|at| Turn { lane: 1, work: step, once_other_has: once_other_has(at), ..turns[lead] });
            turns.splice(lead..=lead, Vec::from_iter(steps));
        }
        // It goes from claim to claim, and between its steps it learns which of them IC3 has proved.
        let steps = |turn: Turn| if turn.kind == EngineKind::Polyhedra { POLYHEDRA_STEPS } else { 1 };
        let split = |turn: Turn| std::iter::repeat_n(Turn { work: turn.work.share(steps(turn)), ..turn }, steps(turn));
        turns.into_iter().flat_map(split).collect()
    }

    /// The first engines give the plainest proofs and the shortest traces.
    pub fn precedence(self, round: usize) -> Precedence {
        if self.is_system && round > 0 { Precedence::Work } else { Precedence::Turn }
    }

    pub fn can_prove(self, kind: EngineKind) -> bool {
        // Unrolling proves only what ends.
        !(matches!(kind, EngineKind::Simulation | EngineKind::Concrete) || self.is_system && kind == EngineKind::Bmc)
    }
}

impl EngineKind {
    pub fn first_share(self) -> Work {
        Work::thousands(match self {
            EngineKind::Bdd | EngineKind::Bmc | EngineKind::Simulation => 40,
            EngineKind::Axioms | EngineKind::Induction(_) => 200,
            EngineKind::Ic3 | EngineKind::Inference | EngineKind::Spacer => 400,
            // These start afresh in each turn, and mostly end long before it does.
            EngineKind::Condition | EngineKind::Houdini(_) | EngineKind::Concrete => 800,
            EngineKind::Recall => 2_000,
            EngineKind::Polyhedra => 4_800,
        })
    }

    /// Asked before a round, since a share that goes unused still lengthens it.
    pub fn suits(self, question: &Question, known: &Knowledge) -> bool {
        match self {
            EngineKind::Polyhedra => has_deadlines(question, &known.open),
            // IC3's prelude has tried what is stated, but not the lemmas about variables that the next tick overwrites.
            EngineKind::Condition => {
                known.prelude < PreludeReach::Checks || known.open.iter().any(|it| it.kind == CheckKind::Invariant)
            }
            // It is a weak form of IC3's search.
            EngineKind::Induction(Depth::Shallow) => known.prelude == PreludeReach::Nothing,
            _ => true,
        }
    }

    pub fn engine(self) -> Box<dyn Engine> {
        match self {
            EngineKind::Recall => Box::new(Repair::default()),
            EngineKind::Condition => Box::new(VerificationCondition::default()),
            EngineKind::Bdd => Box::new(BddReachability::default()),
            EngineKind::Bmc => Box::new(Bmc::default()),
            EngineKind::Ic3 => Box::new(Ic3::default()),
            EngineKind::Polyhedra => Box::new(Polyhedra::default()),
            EngineKind::Inference => Box::new(Inference::default()),
            EngineKind::Houdini(level) => Box::new(Houdini(level)),
            EngineKind::Spacer => Box::new(Spacer::default()),
            EngineKind::Induction(depth) => Box::new(Induction::new(depth)),
            EngineKind::Simulation => Box::new(RandomSimulation::default()),
            EngineKind::Concrete => Box::new(ConcreteRun),
            EngineKind::Axioms => Box::new(Axioms),
        }
    }

    /// For `TICKPROOF_DISABLE` and the log.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn can_refute(self) -> bool {
        use EngineKind::*;
        matches!(self, Bdd | Bmc | Ic3 | Polyhedra | Inference | Simulation | Concrete)
    }
}

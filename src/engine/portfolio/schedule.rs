//! The order in which engines take their turns, and the work that each gets.

use crate::engine::attempt::Engine;
use crate::engine::bdd::Diagrams;
use crate::engine::bounded::Unroll;
use crate::engine::horn::{Axioms, Given, Guess, Induction, Level, Spacer};
use crate::engine::learn::{Glance, Learn, Style};
use crate::engine::random::{Follow, Hunt};
use crate::smt::Work;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Diagrams,
    Given,
    Glance,
    Learn(Style),
    Guess(Level),
    Spacer,
    Induction,
    Unroll,
    Hunt,
    Follow,
    Axioms,
}

/// The rounds of the schedule that a search goes through.
pub type Effort = std::ops::Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Procedure,
    SmallSystem,
    LargeSystem,
    /// With several loops inside a tick, each of which needs an invariant.
    NestedSystem,
}

/// The two lanes of a round work side by side, and share what they know only when it ends.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub lane: usize,
    pub kind: Kind,
    pub work: Work,
}

/// Lanes, engines and thousands of units of work. Of two findings, the one from the earlier turn counts.
type Round = &'static [(usize, Kind, u64)];

use Level::{Bounds, Polynomials, Ranges, Relations};

const LEARN: Kind = Kind::Learn(Style::Deep);
const LEARN_WARILY: Kind = Kind::Learn(Style::Wary);
const LEARN_FAITHFULLY: Kind = Kind::Learn(Style::Faithful);

/// The last round of each is repeated with doubled work.
const PROCEDURE: &[Round] = &[
    &[(0, Kind::Given, 700)],
    &[(1, Kind::Unroll, 100), (0, Kind::Guess(Bounds), 1000), (1, Kind::Hunt, 100)],
    &[
        (0, Kind::Guess(Relations), 1500),
        (1, Kind::Axioms, 200),
        (1, Kind::Spacer, 300),
        (0, Kind::Unroll, 400),
        (0, Kind::Follow, 5000),
    ],
    &[
        (1, Kind::Guess(Ranges), 2500),
        (1, Kind::Spacer, 1000),
        (1, Kind::Hunt, 2000),
        (0, Kind::Guess(Polynomials), 1000),
        (0, Kind::Induction, 600),
        (0, LEARN, 300),
    ],
    &[
        (0, Kind::Diagrams, 500),
        (0, Kind::Given, 1000),
        (1, Kind::Spacer, 3000),
        (1, Kind::Unroll, 1500),
        (0, Kind::Induction, 1500),
        (1, LEARN, 1500),
        (0, Kind::Hunt, 6000),
        (1, Kind::Guess(Relations), 3000),
    ],
];
const SYSTEM: &[Round] = &[
    &[],
    &[
        (1, Kind::Unroll, 40),
        (0, LEARN, 500),
        (1, Kind::Diagrams, 100),
        (1, Kind::Guess(Bounds), 250),
        (1, LEARN_WARILY, 200),
    ],
    &[
        (0, LEARN, 1500),
        (1, LEARN_WARILY, 500),
        (1, Kind::Given, 3500),
        (1, Kind::Hunt, 50),
        (1, Kind::Axioms, 200),
        (1, Kind::Diagrams, 300),
        (1, Kind::Unroll, 200),
    ],
    &[(0, LEARN, 3500), (1, Kind::Guess(Relations), 400), (1, Kind::Guess(Ranges), 300), (1, LEARN_FAITHFULLY, 3200)],
    &[(0, LEARN, 2500), (1, Kind::Induction, 200), (1, LEARN_WARILY, 1000), (1, Kind::Spacer, 300)],
    &[
        (0, LEARN, 5000),
        (1, Kind::Diagrams, 1500),
        (1, Kind::Given, 1000),
        (1, Kind::Unroll, 1000),
        (1, LEARN_FAITHFULLY, 2000),
        (1, LEARN_WARILY, 2000),
        (1, Kind::Guess(Polynomials), 500),
        (0, Kind::Spacer, 1500),
        (0, Kind::Hunt, 1500),
        (1, Kind::Guess(Bounds), 1500),
        (1, Kind::Guess(Relations), 1500),
        (0, Kind::Guess(Ranges), 1500),
        (1, Kind::Induction, 1000),
    ],
];
const MOST_DOUBLINGS: usize = 20;

impl Profile {
    pub fn round(self, number: usize) -> Vec<Turn> {
        let all = if self == Profile::Procedure { PROCEDURE } else { SYSTEM };
        let (position, doublings) = (number.min(all.len() - 1), number.saturating_sub(all.len() - 1));
        let round: Round = match (self, number) {
            _ if doublings > MOST_DOUBLINGS => &[],
            (Profile::SmallSystem, 0) => &[(0, Kind::Diagrams, 40), (0, Kind::Given, 700), (1, Kind::Glance, 80)],
            (Profile::LargeSystem, 0) => &[(0, Kind::Given, 8000), (0, Kind::Diagrams, 20)],
            (Profile::NestedSystem, 0) => &[(0, Kind::Diagrams, 40), (0, Kind::Given, 1500)],
            (Profile::NestedSystem, 1) => &[(1, Kind::Unroll, 40), (0, Kind::Guess(Bounds), 1200), (1, LEARN, 300)],
            (Profile::NestedSystem, 2) => &[
                (0, Kind::Guess(Relations), 1500),
                (1, Kind::Hunt, 100),
                (1, Kind::Axioms, 200),
                (1, Kind::Diagrams, 300),
                (1, Kind::Unroll, 200),
                (1, LEARN, 1000),
                (0, Kind::Induction, 600),
            ],
            _ => all[position],
        };
        round.iter().map(|&(lane, kind, work)| Turn { lane, kind, work: Work::thousands(work << doublings) }).collect()
    }
}

impl Kind {
    pub fn engine(self) -> Box<dyn Engine> {
        match self {
            Kind::Diagrams => Box::new(Diagrams::default()),
            Kind::Given => Box::new(Given::default()),
            Kind::Glance => Box::new(Glance),
            Kind::Learn(style) => Box::new(Learn::new(style)),
            Kind::Guess(level) => Box::new(Guess(level)),
            Kind::Spacer => Box::new(Spacer::default()),
            Kind::Induction => Box::new(Induction::default()),
            Kind::Unroll => Box::new(Unroll::default()),
            Kind::Hunt => Box::new(Hunt::default()),
            Kind::Follow => Box::new(Follow),
            Kind::Axioms => Box::new(Axioms),
        }
    }

    /// For `TICKPROOF_DISABLE` and the log.
    pub fn name(self) -> String {
        match self {
            Kind::Spacer => "spacer(globalguidance)".into(),
            Kind::Glance => "learn(glance)".into(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    pub fn can_prove(self) -> bool {
        !matches!(self, Kind::Hunt | Kind::Follow)
    }

    pub fn can_refute(self) -> bool {
        matches!(self, Kind::Diagrams | Kind::Glance | Kind::Learn(_) | Kind::Unroll | Kind::Hunt | Kind::Follow)
    }
}

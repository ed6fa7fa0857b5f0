//! Does a cycle end? A lasso or a drift shows that it does not. A ranking function shows that it does, and so does
//! the absence of a lasso when the state is finite. Each is put to the portfolio as a question of reachability.

use std::sync::Arc;
use std::time::Duration;

use super::ranking::{Evidence, decreases};
use super::watch::Goal;
use super::{Budget, Engine, Outcome, Proof, Subject, finite};
use crate::logic::{Sort, Term, Variable, fingerprint};

const MOST_RANKINGS: usize = 24;
const FIRST_LOOK: Duration = Duration::from_millis(300);
const SECOND_LOOK: Duration = Duration::from_secs(1);

fn named(proof: &Proof, method: String) -> Outcome {
    Outcome::Proved(Arc::new(Proof { method, ..proof.clone() }))
}

impl Engine {
    /// `finite` are the variables that have finitely many values whenever the goal's head is reached.
    pub fn terminates(&self, ticks: &Subject, goal: &Goal, finite: &[Variable], budget: &Budget) -> Outcome {
        let key = fingerprint(&(ticks.fingerprint, &goal.check, goal.extent()));
        self.outcomes.get(key, budget).unwrap_or_else(|| {
            let part = (!self.is_disabled("slice"))
                .then(|| self.pool.lease(budget).ok().and_then(|_core| goal.sliced(ticks.program)));
            let share = budget.slice(budget.remaining() * 2 / 3);
            let outcome = match part
                .flatten()
                .map(|(program, goal)| self.terminates(&Subject::system(&program), &goal, finite, &share))
            {
                Some(proved @ Outcome::Proved(_)) => proved,
                on_slice => self.argue(ticks, goal, finite, matches!(on_slice, Some(Outcome::Violated(_))), budget),
            };
            self.outcomes.put(key, outcome.clone(), !matches!(outcome, Outcome::Unknown(_)), budget);
            outcome
        })
    }

    fn argue(&self, ticks: &Subject, goal: &Goal, finite: &[Variable], is_doubted: bool, budget: &Budget) -> Outcome {
        let state = goal.state(ticks.program);
        let present: Vec<_> = state.iter().map(Variable::term).collect();
        let repeats =
            |earlier: &[Term]| Term::all(earlier.iter().zip(&present).map(|(earlier, now)| earlier.equals(now)));
        let lasso = goal.watch(ticks.program, &present, true, repeats).program;
        let find_lasso = |budget: &Budget| self.decide_one(&Subject::system(&lasso), &goal.check, budget);
        let is_finite = state.iter().all(|each| {
            matches!(each.sort(), Sort::Bool | Sort::Enum(_) | Sort::BitVector(_)) || finite.contains(each)
        });
        let by_no_repeat = |proof: &Proof| match &*proof.method {
            finite::METHOD => named(proof, finite::METHOD.into()),
            _ => named(proof, "invariants that exclude the looping states".into()),
        };
        // A small finite system gets its exact answer at once; elsewhere a ranking function is the cheaper proof.
        if is_finite && !is_doubted {
            match find_lasso(&budget.slice(FIRST_LOOK)) {
                Outcome::Proved(proof) => return by_no_repeat(&proof),
                Outcome::Unknown(_) => {}
                violated => return violated,
            }
        }
        let rank = || self.rank(ticks, goal, &state, &budget.slice(budget.remaining() * 2 / 3));
        if !is_doubted && let Some(proved) = rank() {
            return proved;
        }
        if !is_finite {
            if let lasso @ Outcome::Violated(_) = find_lasso(&budget.slice((budget.remaining() / 3).min(SECOND_LOOK))) {
                return lasso;
            }
            if let Some(drift) = self.drifts(ticks, goal, &state, budget) {
                return drift;
            }
            if is_doubted && let Some(proved) = rank() {
                return proved;
            }
        }
        match find_lasso(budget) {
            Outcome::Proved(proof) if is_finite => by_no_repeat(&proof),
            Outcome::Proved(_) => Outcome::Unknown("no state repeats, but no ranking function was found either".into()),
            Outcome::Unknown(reason) => Outcome::Unknown(format!("no ranking function was found, and {reason}").into()),
            violated => violated,
        }
    }

    fn rank(&self, ticks: &Subject, goal: &Goal, state: &[Variable], budget: &Budget) -> Option<Outcome> {
        let watch = |ranking: &[Term]| {
            goal.watch(ticks.program, ranking, false, |earlier| decreases(earlier, ranking).negated())
        };
        let mut evidence = Evidence::new(ticks.program, goal, state);
        evidence.sample(goal, &watch(&[]), budget);
        let mut stated = goal
            .graph(ticks.program)
            .landmarks
            .get(&goal.head)
            .map(|mark| mark.measure.clone())
            .filter(|measure| !measure.is_empty());
        let has_stated = stated.is_some();
        for _ in 0..MOST_RANKINGS {
            let origin = if stated.is_some() { "stated " } else { "" };
            let remark = if has_stated && stated.is_none() { ", though the stated `decreases` fails" } else { "" };
            let ranking = stated.take().or_else(|| evidence.ranking())?;
            let (watched, listed) =
                (watch(&ranking), ranking.iter().map(Term::to_string).collect::<Vec<_>>().join(", "));
            match self.decide_one(&Subject::system(&watched.program), &goal.check, budget) {
                Outcome::Proved(proof) => {
                    let method = match ranking.len() {
                        0 => "invariants that exclude the looping states".into(),
                        1 => format!("the {origin}ranking function `{listed}`"),
                        _ => format!("the {origin}lexicographic ranking function `({listed})`"),
                    };
                    return Some(named(&proof, method + remark));
                }
                Outcome::Violated(counterexample) if evidence.study(goal, &watched, &counterexample) => {}
                _ => return None,
            }
        }
        None
    }
}

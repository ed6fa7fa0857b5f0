use std::collections::BTreeSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::language::{Condition, State};
use crate::checking::{check_all, list, text};

pub const HIGHEST: i64 = 2;

/// Node `i` owns variable `i`. The last transition is the `else`.
pub struct Phase {
    pub nodes: Vec<usize>,
    guards: Vec<Condition>,
    targets: Vec<Option<usize>>,
}

impl Phase {
    /// Each phase leads to the next, so that all are reachable.
    pub fn random(random: &mut ChaCha8Rng, position: usize, count: usize) -> Phase {
        let guards: Vec<_> = (0..random.random_range(1..3)).map(|_| Condition::random(random, &[0, 1, 2], 1)).collect();
        let mut targets: Vec<_> =
            (0..=guards.len()).map(|_| random.random_bool(0.6).then(|| random.random_range(0..count))).collect();
        targets[random.random_range(0..=guards.len())] = Some(position + 1).filter(|next| *next < count);
        Phase { nodes: (0..3).filter(|_| random.random_bool(0.35)).collect(), guards, targets }
    }

    pub fn target(&self, state: &State) -> Option<usize> {
        self.targets[self.guards.iter().position(|guard| guard.holds(state)).unwrap_or(self.guards.len())]
    }

    pub fn source(&self, position: usize) -> String {
        let nodes: Vec<_> = self.nodes.iter().map(|node| format!("N{node}")).collect();
        let run = if nodes.is_empty() { String::new() } else { format!("run {};", nodes.join(", ")) };
        let jumps =
            self.targets.iter().map(|target| target.map_or("terminate;".into(), |target| format!("goto p{target};")));
        let tests = self.guards.iter().map(|guard| format!("if ({}) ", guard.source(&names()))).chain([String::new()]);
        let chain: Vec<_> = tests.zip(jumps).map(|(test, jump)| test + &jump).collect();
        format!("{}phase p{position} {{ {run} {} }}", if position == 0 { "initial " } else { "" }, chain.join(" else "))
    }
}

pub fn names() -> Vec<String> {
    (0..3).map(|node| format!("N{node}.v")).collect()
}

pub fn members(component: &Value) -> Vec<usize> {
    list(&component["phases"]).iter().map(|name| text(name)[1..].parse().unwrap()).collect()
}

/// The least number of transitions that no path inside `members` has.
fn first_unsat_depth(phases: &[Phase], members: &[usize]) -> Option<usize> {
    let states: Vec<State> = (0..27).map(|code| vec![code % 3, code / 3 % 3, code / 9]).collect();
    let mut layer: BTreeSet<_> =
        members.iter().flat_map(|phase| states.iter().map(move |state| (*phase, state))).collect();
    for depth in 1.. {
        let goes_on = |(phase, before): &&(usize, &State)| {
            let mut after = states
                .iter()
                .filter(|after| (0..3).all(|at| after[at] == before[at] || phases[*phase].nodes.contains(&at)));
            after.any(|after| phases[*phase].target(after).is_some_and(|target| layer.contains(&(target, after))))
        };
        match layer.iter().filter(goes_on).copied().collect::<BTreeSet<_>>() {
            next if next.is_empty() => return Some(depth),
            next if next == layer => break,
            next => layer = next,
        }
    }
    None
}

#[test]
fn diagrams_solver_and_brute_force_agree_on_c2star() {
    let systems: Vec<Vec<Phase>> = (0..120)
        .map(|seed| {
            let (mut random, count) = (ChaCha8Rng::seed_from_u64(seed), 1 + seed as usize % 4);
            (0..count).map(|position| Phase::random(&mut random, position, count)).collect()
        })
        .collect();
    let source = |phases: &Vec<Phase>| {
        let nodes = (0..3).map(|node| format!("node N{node} {{ var v: int in 0..{HIGHEST} = 0; }}\n"));
        let phases = phases.iter().enumerate().map(|(position, phase)| phase.source(position) + "\n");
        format!("option refine = false; option c2star_depth = 2;\n{}", nodes.chain(phases).collect::<String>())
    };
    let sources: Vec<_> = systems.iter().map(source).collect();
    for disabled in ["", "diagrams"] {
        let mut outcomes = BTreeSet::new();
        for ((report, phases), source) in
            check_all("phase", &sources, &[("TICKPROOF_DISABLE", disabled)]).iter().zip(&systems).zip(&sources)
        {
            for component in list(&report["sccs"]) {
                let depth = first_unsat_depth(phases, &members(component));
                let outcome = depth.map_or("infinite", |depth| if depth <= 2 { "certified" } else { "unproved" });
                assert_eq!(
                    json!([component["c2star"], component["first_unsat_depth"]]),
                    json!([outcome, depth]),
                    "{disabled}\n{source}"
                );
                outcomes.insert(outcome);
            }
        }
        assert_eq!(outcomes.len(), 3);
    }
}

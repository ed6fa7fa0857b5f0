use std::collections::{BTreeMap, BTreeSet};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::guards::{HIGHEST, Phase, members, names};
use super::language::{Condition, Listing, Number, State, Statement};
use crate::checking::{check_all, lines, list, tickproof};

type Place = (usize, State);

struct Explored {
    source: String,
    violated: Vec<u64>,
    /// The transitions between reachable phase entries.
    successors: BTreeMap<Place, BTreeSet<Place>>,
}

/// A node reads only itself and earlier nodes, so the listed order is the running order.
fn update(random: &mut ChaCha8Rng, node: usize) -> Vec<Statement> {
    let visible: Vec<_> = (0..=node).collect();
    let write = |random: &mut ChaCha8Rng| match random.random_range(0..12) {
        0 => Statement::Assign(node, Number::random(random, &visible, 1)),
        1 | 2 => Statement::Havoc(node, HIGHEST),
        3..=6 => Statement::Assign(
            node,
            Number::Operation(Number::Variable(node).into(), "+", Number::Literal(1).into()).modulo(HIGHEST + 1),
        ),
        _ => Statement::Assign(node, Number::random(random, &visible, 1).modulo(HIGHEST + 1)),
    };
    let mut body =
        vec![Statement::If(Some(Condition::random(random, &visible, 0)), vec![write(random)], vec![write(random)])];
    body.extend(random.random_bool(0.25).then(|| Statement::Assert(Condition::random(random, &visible, 2))));
    body
}

fn explore(seed: u64) -> Explored {
    let (random, count) = (&mut ChaCha8Rng::seed_from_u64(seed), 1 + seed as usize % 3);
    let phases: Vec<_> = (0..count).map(|position| Phase::random(random, position, count)).collect();
    let (updates, invariant): (Vec<_>, _) =
        ((0..3).map(|node| update(random, node)).collect(), Condition::random(random, &[0, 1, 2], 2));
    let (mut listing, mut declarations) = (Listing::default(), Vec::new());
    for (node, update) in updates.iter().enumerate() {
        declarations.push(listing.add(format!("node N{node} {{ var v: int in 0..{HIGHEST} = {node}; update {{")));
        listing.block(update, &names(), true);
        listing.add("} }");
    }
    phases.iter().enumerate().for_each(|(position, phase)| _ = listing.add(phase.source(position)));
    let invariant_line = listing.add(format!("invariant {};", invariant.source(&names())));
    let (mut violated, mut successors, mut pending) = (BTreeSet::new(), BTreeMap::new(), vec![(None, vec![0, 1, 2])]);
    while let Some((phase, state)) = pending.pop() {
        violated.extend((phase.is_none() && !invariant.holds(&state)).then_some(invariant_line));
        let place = (phase.unwrap_or(0), state);
        if successors.contains_key(&place) {
            continue;
        }
        let mut states = BTreeSet::from([place.1.clone()]);
        for &node in &phases[place.0].nodes {
            states = listing.execute(&updates[node], states, &mut violated);
            let count = states.len();
            states.retain(|state| (0..=HIGHEST).contains(&state[node]));
            violated.extend((states.len() < count).then_some(declarations[node]));
        }
        let next: Vec<_> = states.into_iter().map(|state| (phases[place.0].target(&state), state)).collect();
        successors.insert(place, next.iter().filter_map(|(target, state)| Some(((*target)?, state.clone()))).collect());
        pending.extend(next);
    }
    Explored { source: listing.lines.join("\n"), violated: violated.into_iter().collect(), successors }
}

impl Explored {
    /// The most phases in a row among `members`; None if there is no end.
    fn longest_stay(&self, members: &[usize]) -> Option<usize> {
        let mut layer: BTreeSet<_> = self.successors.keys().filter(|(phase, _)| members.contains(phase)).collect();
        (0..=self.successors.len()).find(|_| {
            let was_empty = layer.is_empty();
            layer = layer
                .iter()
                .copied()
                .filter(|place| self.successors[*place].iter().any(|next| layer.contains(next)))
                .collect();
            was_empty
        })
    }
}

#[test]
fn finite_and_solver_engines_agree_with_brute_force() {
    let systems: Vec<_> = (0..50).map(explore).collect();
    let sources: Vec<_> = systems.iter().map(|system| &system.source).collect();
    for disabled in ["", "diagrams"] {
        let mut refinements = BTreeSet::new();
        for (report, system) in check_all("phase", &sources, &[("TICKPROOF_DISABLE", disabled)]).iter().zip(&systems) {
            let context = format!("without {disabled:?}:\n{}", system.source);
            assert_eq!(
                (lines(report, "violated"), lines(report, "unknown")),
                (system.violated.clone(), vec![]),
                "{context}"
            );
            for component in list(&report["sccs"]).iter().filter(|component| component["c2star"] != "certified") {
                let refined =
                    if system.longest_stay(&members(component)).is_some() { "terminates" } else { "diverges" };
                assert_eq!(component["refined"], refined, "{context}");
                refinements.insert(refined);
            }
            if let (Some(max), "") = (system.longest_stay(&[0, 1, 2]), disabled) {
                assert_eq!(report["tick_steps"], json!({"max": max, "exact": true}), "{context}");
            }
        }
        assert_eq!(refinements.len(), 2);
    }
}

#[test]
fn no_simulated_run_contradicts_a_proof() {
    let sources: Vec<_> = (100..180).map(|seed| explore(seed).source).collect();
    let (reports, file) =
        (check_all("phase", &sources, &[]), tempfile::Builder::new().suffix(".phase").tempfile().unwrap());
    let verified: Vec<_> = sources.iter().zip(&reports).filter(|(_, report)| report["verdict"] == "verified").collect();
    assert!(verified.len() >= 8);
    for (source, _) in verified {
        std::fs::write(file.path(), source).unwrap();
        let output = tickproof()
            .args(["run", "--ticks", "60", "--seed", "7", "--format", "json"])
            .arg(file.path())
            .output()
            .unwrap();
        let run: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((list(&run["rows"]).len(), &run["stop"]), (60, &json!(null)), "{source}");
    }
}

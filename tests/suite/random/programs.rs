use std::collections::BTreeSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::language::{Condition, Listing, Number, Statement, pick};
use crate::checking::{check_all, lines};

const VARIABLES: [usize; 3] = [0, 1, 2];

fn block(random: &mut ChaCha8Rng, depth: u32) -> Vec<Statement> {
    let statement = |random: &mut ChaCha8Rng| {
        let (to, condition) = (pick(random, &VARIABLES), Condition::random(random, &VARIABLES, 1));
        match random.random_range(0..if depth == 0 { 7 } else { 11 }) {
            0..=2 => Statement::Assign(to, Number::random(random, &VARIABLES, 1).modulo(4)),
            3 => Statement::Havoc(to, 2),
            4 if random.random_bool(0.3) => Statement::Assume(condition),
            4..=6 => Statement::Assert(Condition::Join(
                condition.into(),
                "||",
                Condition::random(random, &VARIABLES, 1).into(),
            )),
            7 | 8 => Statement::If(
                random.random_bool(0.7).then_some(condition),
                block(random, depth - 1),
                block(random, depth - 1),
            ),
            _ => Statement::While(random.random_bool(0.5).then_some(condition), block(random, depth - 1)),
        }
    };
    (0..random.random_range(2..5)).map(|_| statement(random)).collect()
}

#[test]
fn verdicts_equal_those_of_exhaustive_execution() {
    let names = ["x", "y", "z"].map(String::from);
    let (mut sources, mut expected) = (Vec::new(), Vec::new());
    for seed in 0..60 {
        let (body, mut listing, mut violated) =
            (block(&mut ChaCha8Rng::seed_from_u64(seed), 2), Listing::default(), BTreeSet::new());
        listing.add("procedure main() { var x, y, z: int; x, y, z := 0, 1, 2;");
        listing.block(&body, &names, false);
        listing.add("}");
        listing.execute(&body, BTreeSet::from([vec![0, 1, 2]]), &mut violated);
        sources.push(listing.lines.join("\n"));
        expected.push(Vec::from_iter(violated));
    }
    let reports = check_all("bpl", &sources, &[]);
    for ((report, source), violated) in reports.iter().zip(&sources).zip(&expected) {
        assert_eq!((lines(report, "violated"), lines(report, "unknown")), (violated.clone(), vec![]), "{source}");
    }
    for status in ["proved", "violated"] {
        assert!(
            reports.iter().map(|report| lines(report, status).len()).sum::<usize>() > 25,
            "too few checks are {status}"
        );
    }
}

//! Seeded random programs and systems, against brute force that shares no code with the product.

mod background;
mod body;
mod case;
pub mod choices;
mod definitions;
mod expression;
mod guards;
mod monitors;
mod nodes;
mod phases;
mod programs;
mod requirements;
pub mod samples;
mod scope;
mod statement;
mod systems;
mod ticks;
mod trial;
mod value;

use definitions::{AXIOMS, DEFINITIONS};
use programs::PROGRAMS;
use requirements::REQUIREMENTS;
use systems::{FORCED_SLICING, SYSTEMS};
use trial::{Tally, Trial};

const BATCH: u64 = 250;
const MOST_EXPLAINED: usize = 5;

/// `TICKPROOF_RANDOM_CASES` is the number of files, and `TICKPROOF_RANDOM_SEED` the first seed.
#[test]
#[ignore = "takes hours"]
fn long_run() {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().expect(name));
    let (cases, mut seed) = (setting("TICKPROOF_RANDOM_CASES", 100_000), setting("TICKPROOF_RANDOM_SEED", 1000));
    let trials = [
        (PROGRAMS, &[][..]),
        (SYSTEMS, &[]),
        (DEFINITIONS, &[]),
        (AXIOMS, &[]),
        (SYSTEMS, &[FORCED_SLICING]),
        (REQUIREMENTS, &[]),
    ];
    let (mut tally, mut explained) = (Tally::default(), 0);
    for (generator, environment) in trials.into_iter().cycle() {
        let left = cases - (tally.right + tally.unknown + tally.wrong + tally.panics) as u64;
        if left == 0 {
            break;
        }
        let (trial, seeds) = (Trial { generator, environment, timeout: "1" }, seed..seed + left.min(BATCH));
        seed = seeds.end;
        for (seed, outcome) in trial.run(seeds, &mut tally) {
            println!("seed {seed}, .{}: {outcome:?}", generator.extension);
            if explained < MOST_EXPLAINED {
                println!("{}", trial.explain(seed, outcome));
                explained += 1;
            }
        }
        println!("{tally}");
    }
    assert_eq!((tally.wrong, tally.panics), (0, 0), "{tally}");
    assert!(tally.right > 4 * tally.unknown, "too few are decided: {tally}");
}

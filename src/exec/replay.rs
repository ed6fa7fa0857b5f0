//! Follows a claimed execution edge by edge.

use super::{Facts, Leap, Leaper, Machine, Oracle, Silent, World};
use crate::ir::{Program, Role, Step};
use crate::logic::Term;

/// An execution: its edges, and the values of whatever the program leaves open.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    pub path: Vec<Step>,
    pub facts: Facts,
}

/// Runs a path from the initial location. The execution is real if the returned world's facts and obligations
/// are consistent with the axioms, which needs no solver when there are neither axioms nor obligations.
pub fn replay(program: &Program, path: &[Step], facts: Facts, oracle: &mut impl Oracle) -> Result<World, String> {
    Ok(replay_leaping(program, (path, &[]), facts, oracle)?.0)
}

/// Also returns a formula for each leap. The leap is right if that is unsatisfiable.
pub fn replay_leaping(
    program: &Program,
    (path, leaps): (&[Step], &[Leap]),
    facts: Facts,
    oracle: &mut impl Oracle,
) -> Result<(World, Vec<Term>), String> {
    let (machine, mut leaper, mut doubts) = (Machine::new(program), Leaper::new(leaps), Vec::new());
    let (mut state, mut world) = (machine.start(), World { facts, obligations: Vec::new() });
    if !machine.assume(&state, &program.procedures[0].entry_condition, &mut world, oracle) {
        return Err("the initial state breaks a `where` clause".into());
    }
    for (number, step) in path.iter().enumerate() {
        if let Some((leap, motion)) = leaper.due(&machine, &state, &world) {
            let motion = motion.ok_or("a leap changes more than numbers")?;
            let starts = path[leap.round.clone()].iter().filter(|it| program.edge(**it).role == Role::TickStart);
            if leap.period == 0 || starts.count() != leap.period {
                return Err("a leap does not repeat whole ticks".into());
            }
            doubts.push(motion.doubt(&machine, &state, leap, path, &mut world));
            motion.repeat(&machine, &mut state, leap.times);
        }
        if !machine.outgoing(&state).any(|possible| possible == *step) {
            return Err(format!("step {} does not continue the path", number + 1));
        }
        if !machine.take(&mut state, *step, &mut world, oracle) {
            return Err(format!("the condition of step {} does not hold", number + 1));
        }
    }
    if doubts.len() == leaps.len() { Ok((world, doubts)) } else { Err("a leap is out of place".into()) }
}

/// What the inputs must satisfy for an execution to follow a path.
pub fn path_condition(program: &Program, path: &[Step]) -> Result<Vec<Term>, String> {
    Ok(replay(program, path, Facts::default(), &mut Silent)?.obligations)
}

//! The interpreter. It replays counterexamples and makes random runs.

mod compiled;
mod compiler;
mod enclosure;
mod inputs;
mod intervals;
mod leap;
mod machine;
mod replay;
mod script;
mod steadiness;
mod stride;
mod timeline;
mod trace;
mod walker;
mod word_source;
mod words;
mod world;

pub use compiled::{Choice, Chooser, Compiled, Halt};
pub use compiler::Compilation;

pub use inputs::{Dice, FIRST_HELD, stay};
pub use leap::{Abridged, Leap, Leaper, Motion};
pub use machine::{Frame, Machine, State};
pub use replay::{Witness, path_condition, replay, replay_leaping};
pub use script::Script;
pub use stride::Stride;
pub use timeline::{Moment, Reading, Signal, Timeline};
pub use trace::{Bindings, StepKind, Trace, TraceStep};
pub use walker::Walker;
pub use word_source::WordSource;
pub use words::{ONE, UNSET, exact_word, nearest_word, number_word, word_value};
pub use world::{Datum, Facts, Oracle, Silent, World, is_unknown};

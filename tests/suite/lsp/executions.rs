//! What a waveform asks for: the steps of a stretch, and an execution to debug.

use serde_json::{Value, json};

use super::client::{Editor, items};
use crate::tables::timelines::CROSSING;
use crate::tools::adapter::Adapter;

/// With the parameters that name its violated check.
fn failed_crossing() -> (Editor, Value) {
    let mut editor = Editor::checked("phase", CROSSING);
    let results = editor.request("tickproof/results", json!({"uri": editor.uri}));
    let check = items(&results["checks"]).iter().position(|check| check["status"] == "violated").unwrap();
    let parameters = json!({"uri": editor.uri, "version": results["version"], "check": check});
    (editor, parameters)
}

#[test]
fn a_folded_stretch_opens_into_its_steps() {
    let (mut editor, mut parameters) = failed_crossing();
    (parameters["first_tick"], parameters["last_tick"]) = (json!(20), json!(22));
    let steps = items(&editor.request("tickproof/steps", parameters.clone()));
    let starts = steps.iter().filter(|step| step["kind"] == "tick").map(|step| &step["tick"]);
    assert_eq!(starts.collect::<Vec<_>>(), [20, 21, 22]);
    assert_eq!(steps.iter().filter(|step| step["line"] == 12).count(), 3);
    parameters["version"] = json!(99);
    assert!(editor.call("tickproof/steps", parameters)["error"].is_object());
}

#[test]
fn the_debugger_opens_the_same_execution_at_a_tick() {
    let (mut editor, parameters) = failed_crossing();
    let counterexample = editor.request("tickproof/counterexample", parameters);
    let mut adapter = Adapter::new("crossing.phase", CROSSING);
    adapter.start(json!({"counterexample": counterexample, "tick": 20}));
    assert!(adapter.stack().iter().any(|frame| frame.starts_with("tick 20:")), "{:?}", adapter.stack());
    adapter.go("continue");
    assert_eq!(adapter.watch("Approach.ticks", 0), "60");
}

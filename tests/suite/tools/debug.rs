use serde_json::json;

use super::adapter::Adapter;
use super::{COUNTER, RETRY, SUM, SWITCH};

#[test]
fn stops_on_the_failing_line_and_steps_backwards() {
    let mut adapter = Adapter::new("a.phase", COUNTER);
    assert_eq!(adapter.start(json!({}))["reason"], "exception");
    assert_eq!(adapter.stack(), ["Counter.update:9", "phase tally:15", "tick 1:13"]);
    let nodes =
        json!({"Button": {"pressed": "true"}, "Clock": {"tick": "1", "time": "1.0"}, "Counter": {"count": "2"}});
    assert_eq!(adapter.variables(), json!({"Nodes": nodes}));
    assert_eq!(adapter.watch("count * 10 + old(count)", 1), "21");
    assert_eq!(adapter.go("stepBack")["reason"], "step");
    assert_eq!((adapter.stack()[0].as_str(), adapter.watch("Counter.count", 1).as_str()), ("Counter.update:7", "1"));
    assert_eq!(adapter.go("reverseContinue")["reason"], "entry");
    assert_eq!(adapter.stack(), ["phase sense:13", "tick 0:13"]);
    assert_eq!(adapter.go("continue")["reason"], "exception");
    adapter.ask("continue", json!({"threadId": 1}));
    adapter.event("terminated");
    adapter.ask("disconnect", json!({}));
    assert!(adapter.wait().success());
}

#[test]
fn steps_into_over_and_out_of_calls() {
    let mut adapter = Adapter::new("a.bpl", SUM);
    adapter.set_breakpoints(json!([{"line": 18}]));
    adapter.ask("configurationDone", json!({}));
    adapter.launch(json!({}));
    assert_eq!(adapter.event("stopped")["reason"], "breakpoint");
    adapter.go("stepIn");
    assert_eq!(adapter.stack(), ["add:6", "sum:18"]);
    assert_eq!(adapter.variables()["Locals"], json!({"left": "0", "right": "1", "result": "(any)"}));
    assert_eq!([adapter.watch("n - i", 2), adapter.watch("left < right", 1)], ["1", "true"]);
    adapter.go("stepOut");
    assert_eq!(adapter.stack(), ["sum:16"]);
    adapter.go("continue");
    adapter.go("next");
    assert_eq!((adapter.stack(), adapter.watch("calls - old(calls)", 1)), (vec!["sum:16".to_owned()], "2".to_owned()));
    assert_eq!(adapter.go("reverseContinue")["reason"], "breakpoint");
    assert_eq!(adapter.watch("i", 1), "2");
    let answers = adapter.set_breakpoints(json!([{"line": 7}, {"line": 9}, {"line": 900}]));
    assert_eq!([0, 1, 2].map(|position| answers[position]["verified"].clone()), [true, false, false]);
}

#[test]
fn a_simulated_run_has_conditional_breakpoints() {
    let mut adapter = Adapter::new("a.phase", RETRY);
    adapter.set_breakpoints(json!([{"line": 14, "condition": "offset == -20 && link == Link.Up"}]));
    assert_eq!(adapter.start(json!({"mode": "run", "ticks": 50}))["reason"], "breakpoint");
    assert_eq!(adapter.stack(), ["Meter.update:14", "phase report:23", "tick 40:17"]);
    adapter.go("stepBack");
    assert_eq!(adapter.stack()[0], "node Meter:10");
    adapter.set_breakpoints(json!([]));
    adapter.go("stepOut");
    assert_eq!(adapter.stack(), ["phase connect:17", "tick 41:17"]);
    adapter.set_breakpoints(json!([{"line": 6, "condition": "left + 1"}]));
    assert_eq!(adapter.go("continue")["text"], "`left + 1` is not a condition");
    adapter.set_breakpoints(json!([]));
    assert_eq!(adapter.go("continue")["description"], "the run is complete");
    assert_eq!(adapter.watch("Meter.offset", 1), "-25");
}

#[test]
fn walks_a_witness_round_its_loop() {
    let mut adapter = Adapter::new("a.phase", SWITCH);
    assert_eq!(adapter.start(json!({"line": 10, "stopOnEntry": true}))["reason"], "entry");
    let mut visits = Vec::new();
    loop {
        visits.push((adapter.stack()[0].clone(), adapter.watch("Switch.on", 1)));
        if adapter.go("next")["reason"] == "exception" {
            break;
        }
    }
    assert!(visits.contains(&(adapter.stack()[0].clone(), adapter.watch("Switch.on", 1))));
    for (place, value) in [("phase turn_on:10", "false"), ("phase turn_on:12", "true"), ("phase turn_off:18", "false")]
    {
        assert!(visits.contains(&(place.into(), value.into())), "{visits:?}");
    }
}

#[test]
fn a_divergence_ends_where_its_loop_starts() {
    let mut adapter = Adapter::new("a.phase", &RETRY.replace("left - 1", "left"));
    assert!(adapter.start(json!({}))["text"].as_str().unwrap().contains("forever"));
    assert_eq!(adapter.stack(), ["phase connect:17", "tick 0 (repeats):17"]);
}

#[test]
fn the_line_picks_the_check_and_maps_expand() {
    let source = "procedure p(x: int) {\n  var m: [int]bool;\n  assert x != 1;\n  m[x] := true;\n  assert x != 2;\n}";
    let mut adapter = Adapter::new("a.bpl", source);
    adapter.start(json!({"line": 5}));
    assert_eq!(adapter.variables(), json!({"Locals": {"x": "2", "m": {"[2]": "true"}}}));
    assert_eq!(adapter.watch("(exists k: int :: 2 <= k && k <= x && m[k]) // é", 1), "true");
    assert_eq!(adapter.watch("m[7]", 1), "(not determined by this execution)");
    for (expression, complaint) in
        [("y", "`y`"), ("x +", "not an expression"), ("x) + (x", "not an expression"), ("!x", "bool")]
    {
        assert!(adapter.watch(expression, 1).contains(complaint), "{expression}");
    }
}

#[test]
fn bad_requests_get_answers_and_the_adapter_goes_on() {
    let mut adapter = Adapter::new("a.phase", RETRY);
    adapter.send("{not json");
    let failures = [
        (adapter.request("next", json!({})), "nothing has been launched"),
        (adapter.request("attach", json!({})), "not supported"),
        (adapter.request("launch", json!({})), "program"),
        (adapter.request("launch", json!({"program": "missing.phase"})), "missing.phase"),
        (adapter.launch(json!({})), "has no counterexample"),
    ];
    for (response, complaint) in failures {
        assert!(
            response["success"] == false && response["message"].as_str().unwrap().contains(complaint),
            "{response}"
        );
    }
    adapter.start(json!({"mode": "run", "ticks": 0}));
    assert_eq!(adapter.stack(), ["initial state:17"]);
    assert_eq!(adapter.request("variables", json!({"variablesReference": 99}))["success"], false);
    assert!(Adapter::new("a.bpl", "\nconst").launch(json!({}))["message"].as_str().unwrap().contains("a.bpl:2:"));
}

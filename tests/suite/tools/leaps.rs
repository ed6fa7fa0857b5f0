//! Counterexamples that leap, in files, in the store and in the debugger.

use serde_json::{Value, json};

use super::Folder;
use super::adapter::Adapter;
use crate::check::leaps::{sequence, with_blinker};
use crate::check::sequences::oven;

fn saved(folder: &Folder) -> Value {
    folder.run("check --timeout 120 --save-counterexamples out batch.phase").exits(1);
    let files = std::fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().path());
    let file = { files }.find(|path| path.extension().unwrap() == "json").unwrap();
    folder.write("saved.json", std::fs::read(file).unwrap());
    serde_json::from_str(&folder.read("saved.json")).unwrap()
}

fn values(adapter: &mut Adapter) -> [String; 4] {
    ["Clock.tick", "Batch.spent", "Lamp.n", "prev(Lamp.on)"].map(|it| adapter.watch(it, 0))
}

/// Before the tick, in the step that starts at tick 1,500.
fn expected(tick: usize) -> [String; 4] {
    [tick.to_string(), (tick - 1_501).to_string(), (tick % 7).to_string(), (tick / 7 % 2 == 1).to_string()]
}

#[test]
fn the_debugger_stops_inside_a_leap_however_it_got_the_counterexample() {
    let source = with_blinker(&sequence(500, 4_999));
    let file = saved(&Folder::with("batch.phase", &source));
    assert!(file["leaps"].as_array().unwrap().iter().any(|leap| leap["period"] == 14), "{file}");
    let mut forged = file.clone();
    forged["leaps"] = json!([{"first_tick": 2_000, "period": 1, "times": 1_000}]);
    for given in [Value::Null, file, forged] {
        let mut adapter = Adapter::new("batch.phase", &source);
        adapter.start(json!({"tick": 3_003, "timeout": 120, "counterexample": given}));
        assert_eq!(values(&mut adapter), expected(3_003));
        let line = source.lines().position(|line| line.contains("spent := spent + 1")).unwrap() + 1;
        adapter.set_breakpoints(json!([{"line": line, "condition": "Clock.tick == 2500"}]));
        adapter.go("reverseContinue");
        assert_eq!(adapter.watch("Batch.spent", 0), "999");
        adapter.set_breakpoints(json!([]));
        assert_eq!(adapter.go("continue")["reason"], "exception");
        assert_eq!(adapter.watch("Clock.tick", 0), "5000");
    }
}

#[test]
fn the_debugger_does_not_leap_over_an_input_that_was_changed_by_hand() {
    let source = sequence(500, 4_999);
    let mut file = saved(&Folder::with("batch.phase", &source));
    file["ticks"]["Io.done"] = json!([[0, "false"], [700, "true"], [701, "false"]]);
    let mut adapter = Adapter::new("batch.phase", &source);
    adapter.start(json!({"timeout": 120, "counterexample": file}));
    assert!(adapter.events_so_far("output").iter().any(|it| it["output"].as_str().unwrap().contains("has changed")));
}

#[test]
fn a_saved_leap_replays_tick_by_tick() {
    let folder = Folder::with("batch.phase", with_blinker(&sequence(500, 4_999)));
    assert_eq!(saved(&folder)["tick_count"], 5_000);
    let run = folder.run("run --replay saved.json --format csv batch.phase").exits(1);
    assert_eq!(run.output.lines().count(), 5_001);
}

#[test]
fn a_heartbeat_goes_on_through_a_leap() {
    let (source, folder) = (oven(19_999), Folder::with("batch.phase", oven(19_999)));
    let file = saved(&folder);
    assert!(file["leaps"].as_array().unwrap().iter().any(|leap| leap["period"] == 2), "{}", file["leaps"]);
    let run = folder.run("run --replay saved.json --format csv batch.phase").exits(1);
    assert_eq!(run.output.lines().count(), 20_001);
    let mut adapter = Adapter::new("batch.phase", &source);
    adapter.start(json!({"tick": 9_001, "timeout": 120, "counterexample": file}));
    assert_eq!(adapter.watch("Oven.baked", 0), "9001");
    assert_eq!(adapter.go("continue")["reason"], "exception");
}

#[test]
fn a_kept_counterexample_outlasts_a_new_blinker_and_an_event_in_its_wait() {
    let (source, engines) =
        (sequence(50_000, 499_999), "bdd,ic3,polyhedra,inference,houdini,spacer,induction,bmc,simulation");
    let folder = Folder::with("batch.phase", &source);
    let check = |disabled: &str| {
        let mut command = folder.command("check --timeout 120 batch.phase");
        command.env("TICKPROOF_CACHE", folder.path("cache")).env("TICKPROOF_DISABLE", disabled);
        command.output().unwrap().status.code()
    };
    assert_eq!(check(""), Some(1));
    folder.write("batch.phase", with_blinker(&source).replace("if (n == 6)", "if (n == 6 || Batch.spent == 1234)"));
    assert_eq!(check(engines), Some(1));
}

//! Generated tables catch faults that random runs miss. `benches/mutants.py` tries every token.

use super::controller::Controller;
use super::example;

#[test]
fn faults_planted_in_the_model_are_caught() {
    let source = example("emergency_stop");
    let controller = Controller::export(&source, "--allow-rounding").unwrap();
    let (tables, _) = controller.generate_tests();
    // Without its requirements, only the values in the tables can give a mutant away.
    let (behaviour, _) = source.split_once("requirement").unwrap();
    let is_caught = |mutant: &str| {
        controller.0.write("mutant.phase", mutant);
        let stop = |table| controller.0.run(&format!("run --quiet --format json --inputs {table} mutant.phase")).json();
        tables.iter().any(|table| stop(table)["stop"]["reason"] == "mismatch")
    };
    assert!(!is_caught(behaviour));
    for (right, wrong) in [
        ("rose(Panel.reset)", "Panel.reset"),
        ("&& !prev(Power.output)", "|| !prev(Power.output)"),
        ("!Released || Fault.output", "!Released"),
        ("Released = (forall", "Released = (exists"),
        ("Pressed = (forall", "Pressed = (exists"),
        ("500ms", "510ms"),
        ("Preset: 1s", "Preset: 990ms"),
        ("Fault = SetLatch(set: Mismatch.done", "Fault = SetLatch(set: !Mismatch.done"),
        ("3000.0", "3001.0"),
    ] {
        assert!(is_caught(&behaviour.replacen(right, wrong, 1)), "{wrong}");
    }
}

#[test]
fn a_reset_on_level_planted_in_the_code_is_caught() {
    let controller = Controller::export(&example("emergency_stop"), "--allow-rounding").unwrap();
    let code = controller.0.read("code/model.c");
    controller.0.write("code/model.c", code.replacen(" && !state->prev[0].Panel.reset", "", 1));
    controller.tool("gcc -o faulty code/model.c code/model_harness.c");
    let runs = controller.generate_tests().0.into_iter().map(|table| controller.feed("faulty", &table));
    runs.max_by_key(|run| run.status).unwrap().exits(1).says("differs from what the controller computes");
}

//! What generated tables reach, by their own report and by `gcov`.

use super::controller::{Controller, STRICT};
use super::{MODES, example};
use crate::checking::{list, text};
use crate::tools::Folder;

/// The lines of C with a branch that no generated table takes.
fn lines_with_a_branch_left(source: &str) -> Vec<String> {
    let controller = Controller::export(source, "--allow-rounding").unwrap();
    controller.tool(&format!("gcc {STRICT} --coverage -c code/model.c"));
    controller.tool("gcc --coverage -o counted model.o code/model_harness.c");
    for table in controller.generate_tests().0 {
        controller.feed("counted", &table).exits(0);
    }
    let (mut line, mut left, mut taken) = ("", Vec::new(), 0);
    let report = controller.tool("gcov --branch-probabilities --branch-counts --stdout model.o");
    for entry in report.lines() {
        match entry.split_whitespace().collect::<Vec<_>>()[..] {
            ["branch", _, "taken", "0", ..] | ["branch", _, "never", ..] => left.push(line.to_owned()),
            ["branch", ..] => taken += 1,
            _ => line = entry.splitn(3, ':').nth(2).map_or(line, str::trim),
        }
    }
    assert!(taken >= 10, "{report}");
    // No execution of the model leaves a domain, so no table does.
    left.retain(|line| !line.starts_with("if (!(state->"));
    left
}

#[test]
fn every_branch_of_the_code_is_taken_unless_it_is_dead() {
    for source in [&example("crossing"), &example("emergency_stop"), &example("level_crossing"), MODES] {
        assert_eq!(lines_with_a_branch_left(source), [""; 0], "{source}");
    }
    // The cabin never runs at its target.
    let left = lines_with_a_branch_left(&example("lift"));
    assert!(matches!(&left[..], [line] if line.contains("(from > to)")), "{left:?}");
}

const TIMER: &str = "node Key { var down: bool = false; }
node Timer {
  var elapsed: int in 0..3000 = 0;
  var done: bool = false;
  update {
    elapsed := if Key.down then min(elapsed + 1, 3000) else 0;
    if (elapsed == 3000) { done := true; }
    if (elapsed > 3000) { done := false; }
  }
}
initial phase scan { run Key, Timer; if (Timer.done) goto alarm; else terminate; }
phase alarm { terminate; }
cover Released: Timer.done && !Key.down;
";

#[test]
fn objectives_behind_a_long_timer_are_reached_and_the_rest_is_proved_dead() {
    let folder = Folder::with("timer.phase", TIMER);
    let report = folder.run("tests --out tables --format json --timeout 60 timer.phase").exits(0).json();
    let (reached, others): (Vec<_>, Vec<_>) =
        list(&report["objectives"]).iter().partition(|it| it["status"] == "reached");
    assert!(!others.is_empty() && others.iter().all(|it| it["status"] == "dead" && it["line"] == 8), "{others:?}");
    assert_eq!(reached.iter().filter(|it| it["kind"] == "transition").count(), 3);
    let cover = reached.iter().find(|it| it["kind"] == "cover").unwrap();
    let line = format!("run --format json --inputs tables/{} timer.phase", text(&cover["table"]));
    let run = folder.run(&line).exits(0).json();
    let values = &run["rows"][cover["tick"].as_u64().unwrap() as usize]["values"];
    assert_eq!((text(&values["Timer.done"]), text(&values["Key.down"])), ("true", "false"));
    let ticks: u64 = list(&report["tables"]).iter().map(|table| table["ticks"].as_u64().unwrap()).sum();
    assert!((3001..10_000).contains(&ticks), "{ticks}");
}

#[test]
fn tables_of_an_earlier_run_are_replaced_and_other_files_are_kept() {
    let folder = Folder::with("timer.phase", TIMER.replace("3000", "3"));
    (1..=30).for_each(|number| folder.write(&format!("tables/timer-test-{number:03}.csv"), "stale"));
    folder.write("tables/mine.csv", "mine");
    let report = folder.run("tests --out tables --format json --timeout 60 timer.phase").exits(0).json();
    assert_eq!(folder.path("tables").read_dir().unwrap().count(), list(&report["tables"]).len() + 1);
    assert!(folder.read("tables/timer-test-001.csv").starts_with("tick,"));
    assert_eq!(folder.read("tables/mine.csv"), "mine");
}

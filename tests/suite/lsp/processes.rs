//! Solver processes end with their query or their server, and an idle server does nothing.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::client::{Editor, PATIENCE};
use super::samples::{TWO_ASSERTS, hard};

struct Process {
    parent: u32,
    /// In clock ticks.
    time: u64,
}

/// None once it has ended.
fn process(id: u32) -> Option<Process> {
    let status = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let fields: Vec<_> = status.rsplit_once(") ")?.1.split(' ').collect();
    let number = |index: usize| fields[index].parse::<u64>().unwrap();
    (fields[0] != "Z").then(|| Process { parent: number(1) as u32, time: number(11) + number(12) })
}

fn workers(editor: &Editor) -> Vec<u32> {
    let ids = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|id| process(*id).is_some_and(|process| process.parent == editor.server.id())).collect()
}

fn time_used(editor: &Editor) -> u64 {
    workers(editor).into_iter().chain([editor.server.id()]).filter_map(process).map(|process| process.time).sum()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn solving() -> Editor {
    let mut editor = Editor::with_settings(json!({"timeout": 600, "workers": 2}));
    editor.open("boostan", &hard());
    eventually("a worker is busy", || workers(&editor).into_iter().filter_map(process).any(|worker| worker.time > 15));
    editor
}

fn assert_goes_idle(editor: &Editor) {
    eventually("a second passes without work", || {
        let before = time_used(editor);
        std::thread::sleep(Duration::from_secs(1));
        time_used(editor) == before
    });
}

#[test]
fn no_worker_outlives_its_server() {
    let endings: [fn(&mut Editor); 3] = [
        |editor| editor.notify("exit", Value::Null),
        |editor| editor.input = None,
        |editor| editor.server.kill().unwrap(),
    ];
    for end in endings {
        let mut editor = solving();
        let all = [workers(&editor), vec![editor.server.id()]].concat();
        end(&mut editor);
        eventually("all processes end", || all.iter().all(|id| process(*id).is_none()));
    }
}

#[test]
fn workers_do_not_pile_up_and_an_overtaken_query_stops() {
    let mut editor = solving();
    for bound in 1..20 {
        editor.set_text(&hard().replace("0 <= p0", &format!("0 <= p0 && -{bound} <= p0")));
        editor.hover("assert");
        std::thread::sleep(Duration::from_millis(30));
        assert!(workers(&editor).len() <= 2);
    }
    editor.set_text(TWO_ASSERTS);
    assert_eq!(editor.verdict(), "failed");
    assert_goes_idle(&editor);
}

#[test]
fn closing_a_document_stops_its_query() {
    let mut editor = solving();
    editor.close();
    assert_goes_idle(&editor);
}

#[test]
fn fewer_workers_take_effect_on_a_running_check() {
    let mut editor = solving();
    editor.notify("workspace/didChangeConfiguration", json!({"settings": {"tickproof": {"workers": 1}}}));
    editor.set_text(&format!("{}{}", hard(), hard().replace("pigeons", "doves").replace("0 <= p1 ", "1 <= p1 ")));
    editor.wait_from(editor.log.len(), |message| message["params"]["value"]["message"] == "0 of 2 decided");
    eventually("one worker is left", || workers(&editor).len() == 1);
    for _ in 0..20 {
        std::thread::sleep(Duration::from_millis(20));
        assert!(workers(&editor).len() <= 1);
    }
}

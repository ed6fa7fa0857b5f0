//! Settings take effect at once, and a long check can be cancelled.

use serde_json::{Value, json};

use super::client::{Editor, assert_says, string};
use super::samples::{SPLIT_WRITES, TWO_ASSERTS, hard};

/// Does something that checks the same version again, and returns the status that ends that check.
fn again(editor: &mut Editor, action: impl FnOnce(&mut Editor)) -> Value {
    let from = editor.log.len();
    action(editor);
    editor.done_from(from)
}

fn configure(editor: &mut Editor, settings: Value) -> Value {
    again(editor, |editor| {
        editor.notify("workspace/didChangeConfiguration", json!({"settings": {"tickproof": settings}}))
    })
}

#[test]
fn on_save_an_edit_keeps_errors_and_drops_proofs_until_it_is_saved() {
    let mut editor = Editor::with_settings(json!({"check": "onSave", "timeout": 600}));
    editor.open("boostan", TWO_ASSERTS);
    assert_eq!(editor.verdict(), "failed");
    let calls = editor.statistic("solver_calls");
    editor.replace("x + x", "3 *\n x");
    let status = editor.done_from(0);
    assert_eq!((&status["verdict"], &status["stale"]), (&json!("unknown"), &json!(true)));
    let [error] = &editor.diagnostics()[..] else { panic!("{:?}", editor.diagnostics()) };
    assert_says(&editor.text_in(&error["range"]), &["y != 14"]);
    assert_eq!(editor.statistic("solver_calls"), calls);
    let status = again(&mut editor, |editor| {
        editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri}}))
    });
    assert_eq!((&status["verdict"], &status["stale"]), (&json!("verified"), &json!(false)));
}

#[test]
fn on_command_only_the_command_solves_and_it_does_so_from_scratch() {
    let mut editor = Editor::reading("boostan", TWO_ASSERTS);
    assert_eq!(editor.verdict(), "unknown");
    let mut solved = editor.statistic("problems_solved");
    assert_eq!(solved, 0);
    for _ in 0..2 {
        let command = json!({"command": "tickproof.check", "arguments": [editor.uri]});
        assert_eq!(
            again(&mut editor, |editor| _ = editor.request("workspace/executeCommand", command))["verdict"],
            "failed"
        );
        assert!(std::mem::replace(&mut solved, editor.statistic("problems_solved")) < solved);
    }
    editor.replace("x + x", "x +");
    assert_eq!(editor.verdict(), "invalid");
}

#[test]
fn hints_can_be_turned_off() {
    let mut editor = Editor::checked("phase", &format!("{SPLIT_WRITES}{TWO_ASSERTS}"));
    assert_eq!((editor.with_code("assert-proved").len(), editor.hints().len()), (1, 5));
    configure(&mut editor, json!({"hints": {"proved": false, "values": false}}));
    assert_eq!((editor.with_code("assert-proved").len(), editor.hints().len()), (0, 2));
    configure(&mut editor, json!({"hints": {"depths": false}}));
    assert!(editor.hints().is_empty());
}

#[test]
fn a_new_time_out_applies_to_the_running_check() {
    let mut editor = Editor::new();
    editor.open("boostan", &hard());
    assert_eq!(configure(&mut editor, json!({"timeout": 0.2}))["verdict"], "unknown");
    assert_eq!(editor.with_code("check-unknown").len(), 1);
}

#[test]
fn settings_are_fetched_from_a_client_that_offers_them_and_a_bad_one_is_named() {
    let mut editor = Editor::start(json!({"capabilities": {"workspace": {"configuration": true}}}));
    editor.configuration = json!({"check": "onCommand", "timeout": -1});
    let complaint = editor.wait_from(0, |message| message["method"] == "window/showMessage");
    assert_says(&string(&complaint["params"]["message"]), &["tickproof.timeout", "positive"]);
    editor.open("phase", SPLIT_WRITES);
    assert_eq!(editor.verdict(), "unknown");
    editor.configuration = json!({"check": "onType"});
    let status =
        again(&mut editor, |editor| editor.notify("workspace/didChangeConfiguration", json!({"settings": null})));
    assert_eq!(status["verdict"], "verified");
}

#[test]
fn a_long_check_shows_progress_answers_requests_and_can_be_cancelled() {
    let mut editor = Editor::new();
    editor.open("boostan", &hard());
    let begin = editor.wait_from(0, |message| message["params"]["value"]["kind"] == "begin");
    assert_eq!(begin["params"]["value"]["cancellable"], true);
    assert_says(&editor.hover("assert"), &["not decided yet"]);
    assert_eq!(editor.ask_at("completion", "assert p1¦ ==")["isIncomplete"], false);
    editor.notify("window/workDoneProgress/cancel", json!({"token": begin["params"]["token"]}));
    assert_eq!(editor.verdict(), "unknown");
    let reason = string(&editor.with_code("check-unknown")[0]["message"]);
    assert!(reason.contains("was cancelled") && !reason.contains("time"), "{reason}");
    editor.wait_from(0, |message| message["params"]["value"]["kind"] == "end");
}

//! Proofs that outlast edits, and what they rest on.

use serde_json::json;

use super::client::{Editor, assert_says, strings};
use crate::check::grounds::TANK;
use crate::check::store::OVEN;
use crate::tools::Folder;

#[test]
fn a_claim_whose_slice_is_as_it_was_is_not_solved_again() {
    let mut editor = Editor::checked("phase", &format!("{OVEN}\ninvariant Oven.n >= 0;"));
    let lamp = "Panel, Oven, Lamp; terminate; } node Lamp { var on: bool = false; update { on := Oven.n > 3; } }";
    let edits = [
        ("Panel, Oven; terminate; }", lamp),
        ("> 3", "> 4"),
        ("n + 1", "1 + n"),
        ("Oven", "Attic"),
        ("invariant Attic.n >= 0;", ""),
    ];
    for (old, new) in edits {
        let solved = editor.statistic("problems_solved");
        editor.set_text(&editor.text.replace(old, new));
        assert_eq!((editor.verdict(), editor.statistic("problems_solved")), ("verified".into(), solved), "{new}");
    }
    assert_says(&editor.hover("Ends"), &["proved", "Attic.n"]);
    editor.replace(">= 250", ">= 270");
    assert_eq!(editor.verdict(), "failed");
}

#[test]
fn the_shell_finds_what_the_editor_has_proved() {
    let (folder, mut server) = (Folder::with("oven.phase", OVEN), crate::checking::binary());
    server.env("TICKPROOF_CACHE", folder.path("cache"));
    let mut editor = Editor::start_with(
        server,
        json!({"capabilities": {}, "initializationOptions": {"settings": {"timeout": 600}}}),
    );
    editor.open_as(&format!("file://{}", folder.path("oven.phase").display()), "phase", OVEN);
    assert_eq!(editor.verdict(), "verified");
    let mut check = folder.command("check --timeout 120 oven.phase");
    check
        .env("TICKPROOF_CACHE", folder.path("cache"))
        .env("TICKPROOF_DISABLE", "bdd,ic3,polyhedra,inference,houdini,spacer,induction,bmc,simulation");
    assert!(check.output().unwrap().status.success());
}

#[test]
fn a_request_and_then_the_hover_say_what_a_requirement_rests_on() {
    let mut editor = Editor::checked("phase", TANK);
    let answer = editor.request("tickproof/restsOn", json!({"uri": editor.uri, "line": 17}));
    assert_eq!(strings(&answer["places"], "/kind"), ["assume", "assume", "statement"]);
    let hover = editor.hover("Low");
    assert_says(&hover, &["(line 4)", "(line 5)"]);
    assert!(!hover.contains("noise <= level"), "{hover}");
    let refused = editor.call("tickproof/restsOn", json!({"uri": editor.uri, "line": 3}));
    assert_eq!(refused["error"]["message"], "no proved requirement or invariant is on this line");
}

#[test]
fn what_the_time_out_leaves_open_is_decided_in_spare_time() {
    // Each try gets twice the time of the last, so one of them ends short of the proof, though not by much.
    let is_finished_later = |timeout: f64| {
        let mut editor = Editor::with_settings(json!({"timeout": timeout}));
        editor.open("phase", OVEN);
        if editor.verdict() == "verified" {
            return Some(false);
        }
        std::thread::sleep(std::time::Duration::from_secs_f64(8.0 * timeout));
        editor.statistic("solver_calls");
        editor.received("tickproof/status").iter().any(|status| status["verdict"] == "verified").then_some(true)
    };
    let tries = || (0..12).find_map(|doublings| is_finished_later(0.02 * f64::from(1 << doublings)));
    assert!((0..3).any(|_| tries() == Some(true)));
}

#[test]
fn the_first_failure_makes_the_verdict_final_while_a_hard_check_goes_on() {
    let mut editor = Editor::with_settings(json!({"timeout": 600}));
    editor.open(
        "boostan",
        "procedure easy(x: int) { assert x > 0; }
         procedure hard(x: int, y: int, z: int) { assert x * x * x + y * y * y + z * z * z != 33; }",
    );
    let status = editor.wait_from(0, |message| message["params"]["verdict"].is_string());
    assert_eq!([&status["params"]["state"], &status["params"]["verdict"]], ["checking", "failed"]);
}

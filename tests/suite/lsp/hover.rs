//! What hovers say about names and transitions.

use super::client::{Editor, assert_says};
use super::samples::CHARGER;

#[test]
fn a_variable_shows_its_type_domain_comment_writer_and_readers() {
    let parts = [
        "var Battery.level: int in 0..Full = 0",
        "How full it is.",
        "Domain: `0..3` (size 4)",
        "Written by `Battery` in `sense`.",
        "Read by `Battery`, a guard of `sense`, an invariant.",
    ];
    assert_says(&Editor::reading("phase", CHARGER).hover("Battery.¦level == Full"), &parts);
}

#[test]
fn a_global_shows_its_writers_and_a_procedure_its_contract() {
    let text = "var total: int; // In cents.
procedure reset() modifies total; ensures true; { total := 0; }
procedure audit() { assert total >= 0; }";
    let mut editor = Editor::reading("boostan", text);
    assert_says(&editor.hover("total"), &["In cents.", "Written by `reset`.", "Read by `audit`."]);
    assert_says(&editor.hover("reset"), &["procedure reset()\n  modifies total;\n  ensures true;"]);
}

#[test]
fn a_phase_shows_its_nodes_in_running_order() {
    assert_says(&Editor::reading("phase", CHARGER).hover("phase ¦sense"), &["Schedule: `Plug`, `Battery`."]);
}

#[test]
fn a_transition_shows_its_effective_guard_also_in_a_broken_file() {
    let mut editor = Editor::reading("phase", &CHARGER.replace("level := next;", "level := ;"));
    assert_says(
        &editor.hover("else if"),
        &["Goes to `rest`", "!(Battery.level == Full)\n  && (Plug.mode == Mode.Idle)"],
    );
    assert_says(&editor.hover("else terminate"), &["Ends the tick", "&& !(Plug.mode == Mode.Idle)"]);
    assert_says(&editor.hover("clamp(before"), &["function clamp(value: int, high: int): int", "within the bounds"]);
}

#[test]
fn markup_in_names_and_comments_stays_text() {
    let text = "// <img src=x> **bold** [link](command:run)\n// # Title\nvar a```b: int;\nprocedure p`q() { assert a```b > 0; }";
    let parts = [
        "````boostan\nvar a```b: int\n````",
        "\\<img src=x\\> \\*\\*bold\\*\\* \\[link\\](command:run)\n\\# Title",
        "Read by `` p`q ``.",
    ];
    assert_says(&Editor::reading("boostan", text).hover("a```b"), &parts);
}

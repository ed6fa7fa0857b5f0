//! Each quick fix, applied, mends what it was offered for. So does formatting.

use serde_json::json;

use super::client::{Editor, assert_says, string};
use super::samples::{COUNTING, SPLIT_WRITES};

/// Applies the action at `place` whose title has `word` in it, after which the file must verify.
fn fixed(language: &str, text: &str, place: &str, word: &str) -> Editor {
    let mut editor = Editor::checked(language, text);
    let actions = editor.actions(place);
    let action = actions.iter().find(|action| string(&action["title"]).contains(word));
    editor.apply(
        &action.unwrap_or_else(|| panic!("no `{word}` in {actions:#?}"))["edit"]["changes"][&editor.uri.clone()],
    );
    assert_eq!(editor.verdict(), "verified", "{}", editor.text);
    editor
}

#[test]
fn the_budget_is_raised_to_the_exact_depth() {
    let text = format!("option refine = false;\noption c2star_max_depth = 2;\n{SPLIT_WRITES}");
    assert_says(&fixed("phase", &text, "phase ¦first", "3").text, &["option c2star_max_depth = 3;"]);
}

#[test]
fn a_missing_else_is_added() {
    let text = "node N { var on: bool = false; }\ninitial phase p { run N; if (N.on) terminate; }\n";
    assert_says(&fixed("phase", text, "phase ¦p", "else").text, &["else terminate;"]);
}

#[test]
fn an_overlapping_if_becomes_else_if() {
    let text = "node N { var v: int in 0..2 = 0; }\ninitial phase p { run N; if (N.v <= 1) terminate; if (N.v >= 1) terminate; }\n";
    assert_says(&fixed("phase", text, "if (N.v >= 1)", "else if").text, &["else if (N.v >= 1)"]);
}

#[test]
fn an_inferred_invariant_is_inserted_once_and_proved() {
    let mut editor = fixed("boostan", &COUNTING.replace('\n', "\r\n"), "while", "inferred invariant");
    assert_says(&editor.text, &["while (i < n)\r\n    invariant "]);
    let clause = editor.text.lines().find(|line| line.contains("invariant")).unwrap().to_owned();
    let results = editor.request("tickproof/results", json!({"uri": editor.uri}));
    assert_eq!(results["checks"][0]["kind"], "loop-invariant");
    let condition = clause.trim().trim_start_matches("invariant ").split(';').next().unwrap();
    assert!(
        editor.actions("while").iter().all(|action| !string(&action["title"]).ends_with(&format!("`{condition}`")))
    );
}

#[test]
fn a_missing_modifies_clause_is_added() {
    assert_says(
        &fixed("boostan", "var g: int;\nprocedure p() { g := 1; }", "g := 1", "modifies").text,
        &["modifies g;"],
    );
}

#[test]
fn a_missing_phase_is_created() {
    assert_says(&fixed("phase", "initial phase p { goto later; }", "later", "Create").text, &["phase later {"]);
}

#[test]
fn a_misspelt_name_is_corrected() {
    let text = SPLIT_WRITES.replace("run Gate", "run Gtae");
    assert_eq!(fixed("phase", &text, "Gtae", "Gate").text, SPLIT_WRITES);
}

#[test]
fn formatting_keeps_comments_and_line_endings_and_leaves_a_broken_file_alone() {
    let options = json!({"options": {"tabSize": 2, "insertSpaces": true}});
    let mut editor = Editor::reading("boostan", "var   x :int ; // 🙂 kept  \r\n");
    let edits = editor.ask("formatting", options.clone());
    editor.apply(&edits);
    assert!(editor.text.starts_with("var x: int; // 🙂 kept") && editor.text.ends_with("\r\n"), "{:?}", editor.text);
    assert_eq!(editor.ask("formatting", options.clone()), json!([]));
    editor.set_text("var   x :");
    assert!(editor.ask("formatting", options).is_null());
}

#[test]
fn an_invariant_that_holds_between_ticks_is_inserted_at_the_top_level() {
    let text = "node Cart { var speed: int = 0; var way: int = 0; update { way := way + speed; speed := speed + 1; } }
initial phase drive { run Cart; terminate; }
invariant Cart.way >= 0;";
    let mut editor = fixed("phase", text, "invariant", "inferred invariant");
    assert_says(editor.text.strip_prefix(text).unwrap(), &["\n\ninvariant ", "Cart.speed"]);
    assert_eq!(editor.text.matches("Cart.way >= 0").count(), 1, "{}", editor.text);
    assert_eq!(editor.with_code("assert-proved").len(), 2);
    assert_says(&editor.hover("invariant"), &["Between ticks:"]);
}

#[test]
fn the_fix_of_a_phase_is_offered_on_each_of_its_lines_and_on_no_other() {
    let gap = SPLIT_WRITES.replace("goto second;\n  else terminate;", "goto second;");
    for place in ["initial", "run Pump", "goto second", "}\n\nphase"] {
        assert_eq!(fixed("phase", &gap, place, "else").text, SPLIT_WRITES, "{place}");
    }
    assert!(Editor::checked("phase", &gap).actions("run Gate").is_empty());
}

#[test]
fn a_first_clause_is_laid_out_as_the_formatter_would() {
    let writer = "var g: int;\n\nprocedure p() {\n  g := 1;\n}\n";
    for (text, place, word) in [(COUNTING, "while", "inferred invariant"), (writer, "g := 1", "modifies")] {
        let mut editor = fixed("boostan", text, place, word);
        let edits = editor.ask("formatting", json!({"options": {"tabSize": 2, "insertSpaces": true}}));
        assert_eq!(edits, json!([]), "{}", editor.text);
    }
}

#[test]
fn a_file_that_cannot_be_formatted_is_told_why() {
    let mut editor = Editor::reading("boostan", "var x: int;\nvar   y :");
    assert!(editor.ask("formatting", json!({"options": {"tabSize": 2, "insertSpaces": true}})).is_null());
    let told = editor.wait_from(0, |message| message["method"] == "window/showMessage");
    assert_says(&string(&told["params"]["message"]), &["Not formatted: line 2", "expected a type"]);
}

//! A model in an editor.

use serde_json::{Value, json};

use super::TANK;
use super::client::{Editor, assert_says, items, string, strings};

fn rename(editor: &mut Editor, place: &str, name: &str) -> Value {
    let parameters = json!({"textDocument": {"uri": editor.uri}, "position": editor.position(place), "newName": name});
    editor.call("textDocument/rename", parameters)
}

#[test]
fn diagnostics_follow_each_edit() {
    let mut editor = Editor::checked("lustre", TANK);
    assert_eq!(editor.verdict(), "verified");
    assert_says(&editor.lenses().join("\n"), &["2", "proved"]);
    editor.replace("<= LIMIT then", "<= LIMIT + 1 then");
    let [failure] = &editor.with_code("requirement-violated")[..] else { panic!("{:?}", editor.diagnostics()) };
    assert_eq!(editor.text_in(&failure["range"]), "--%PROPERTY safe;");
    editor.replace("LIMIT + 1", "LIMT");
    assert_eq!(editor.verdict(), "invalid");
    let fix = editor.actions("LIMT").remove(0);
    editor.apply(&fix["edit"]["changes"][&editor.uri.clone()]);
    assert_eq!((editor.verdict().as_str(), editor.text.as_str()), ("verified", TANK));
}

#[test]
fn the_extension_selects_the_dialect_for_an_editor_that_does_not_know_it() {
    let mut editor = Editor::new();
    editor.open_as("file:///project/tank.lus", "plaintext", &TANK.replace('\n', "\r\n"));
    assert_eq!(editor.verdict(), "verified");
}

#[test]
fn a_hover_shows_the_declaration_the_equation_and_the_comment() {
    let mut editor = Editor::reading("lustre", TANK);
    assert_says(&editor.hover("level = ¦count"), &["```lustre", "count: int", "count = streak(open);"]);
    let parts = ["node streak(tick: bool) returns (count: int)", "Counts the steps in a row."];
    assert_says(&editor.hover("streak(open)"), &parts);
    assert_says(&editor.hover("<= ¦LIMIT"), &["const LIMIT = 3"]);
    assert_says(&editor.hover("then ¦Filling"), &["Filling: Mode"]);
    assert_says(&editor.hover("seen.¦level"), &["level: int"]);
}

#[test]
fn a_name_leads_to_its_declaration_and_its_uses_also_in_a_broken_file() {
    let mut editor = Editor::reading("lustre", &format!("{TANK}node half(x: int) returns (y: int); let y = ; tel"));
    let cases = [
        ("pre ¦count", "returns (¦count"),
        ("level = ¦count", "Reading; ¦count"),
        ("streak(true)", "node ¦streak"),
        ("seen.¦level", "struct { ¦level"),
        ("= ¦Reading", "type ¦Reading"),
        ("else ¦Idle", "{ ¦Idle"),
        ("PROPERTY ¦safe", "safe: bool"),
    ];
    for (usage, declaration) in cases {
        assert_eq!(editor.ask_at("definition", usage)["range"]["start"], editor.position(declaration), "{usage}");
    }
    let parameters = json!({"position": editor.position("Reading; ¦count"), "context": {"includeDeclaration": false}});
    let lines: Vec<_> =
        items(&editor.ask("references", parameters)).iter().map(|at| at["range"]["start"]["line"].clone()).collect();
    assert_eq!(lines, [13, 14, 17]);
}

#[test]
fn rename_changes_every_use_and_no_namesake() {
    let mut editor = Editor::reading("lustre", TANK);
    for (place, name) in [("Reading; ¦count", "total"), ("safe =", "sound"), ("seen.¦level", "depth")] {
        let edits = rename(&mut editor, place, name)["result"]["changes"][&editor.uri].take();
        editor.apply(&edits);
    }
    let (others, tank) = TANK.split_at(TANK.find("node tank").unwrap());
    let expected = format!("{others}{}", tank.replace("count", "total"));
    assert_eq!(editor.text, expected.replace("safe", "sound").replace("level", "depth"));
}

#[test]
fn rename_refuses_what_would_change_a_meaning() {
    let mut editor = Editor::reading("lustre", TANK);
    let cases = [
        ("safe =", "open", "already declared"),
        ("safe =", "LIMIT", "would then mean another declaration"),
        ("safe =", "pre", "keyword"),
        ("safe =", "a.b", "not a name"),
    ];
    for (place, name, reason) in cases {
        assert_says(&string(&rename(&mut editor, place, name)["error"]["message"]), &[reason]);
    }
    editor.replace("spare <> 1", "spare <> ");
    assert_says(&string(&rename(&mut editor, "spare", "extra")["error"]["message"]), &["line 19", "may hide a use"]);
}

#[test]
fn the_outline_nests_members_fields_and_streams() {
    let outline = Editor::reading("lustre", TANK).ask("documentSymbol", json!({}));
    assert_eq!(strings(&outline, "/name"), ["LIMIT", "Mode", "Reading", "streak", "tank"]);
    let children = |position: usize| strings(&outline[position]["children"], "/name").join(" ");
    assert_eq!([1, 2, 4].map(children), ["Idle Filling", "level valid", "open spare mode seen count marks safe"]);
}

#[test]
fn completion_offers_what_can_stand_at_the_cursor() {
    let mut editor = Editor::reading("lustre", "");
    let cases: [(&str, &str, &[&str], &[&str]); 4] = [
        ("spare <> 1", "¦", &["open", "seen", "LIMIT", "Idle", "streak", "pre"], &["tick", "level", "procedure"]),
        ("spare <> 1", "seen.¦", &["level", "valid"], &["open", "pre"]),
        ("int[2]", "¦", &["Mode", "Reading", "int", "subrange"], &["open", "LIMIT", "pre"]),
        ("in a row", "¦", &[], &["LIMIT", "pre"]),
    ];
    for (old, typed, offered, withheld) in cases {
        let text = TANK.replace(old, typed);
        editor.set_text(&text.replace('¦', ""));
        let answer = editor.ask("completion", json!({"position": editor.position_of(text.find('¦').unwrap())}));
        let labels = strings(&answer["items"], "/label");
        let has = |word: &&str| labels.iter().any(|label| label == word);
        assert!(offered.iter().all(has) && !withheld.iter().any(has), "`{typed}` for `{old}`: {labels:?}");
    }
}

#[test]
fn every_request_is_answered_while_a_model_is_typed() {
    let mut editor = Editor::reading("lustre", "");
    for end in (0..TANK.len()).step_by(7) {
        editor.set_text(&TANK[..end]);
        let (position, range) = (editor.position_of(end), editor.whole_range());
        let methods = ["hover", "definition", "completion", "signatureHelp", "documentSymbol", "foldingRange"];
        for method in methods.into_iter().chain(["codeLens", "inlayHint", "semanticTokens/full"]) {
            let parameters = json!({"textDocument": {"uri": editor.uri}, "position": position, "range": range});
            let response = editor.call(&format!("textDocument/{method}"), parameters);
            assert!(response["error"].is_null(), "{method} after {end} bytes: {response}");
        }
    }
}

//! Finding, listing and renaming names, and the shape of the text.

use serde_json::{Value, json};

use super::client::{Editor, assert_says, items, string, strings};
use super::samples::CHARGER;

fn broken() -> Editor {
    Editor::reading("phase", &format!("{CHARGER}procedure half(x: int) {{ assert x > ; }}\n"))
}

fn rename(editor: &mut Editor, place: &str, name: &str) -> Value {
    let parameters = json!({"textDocument": {"uri": editor.uri}, "position": editor.position(place), "newName": name});
    editor.call("textDocument/rename", parameters)
}

#[test]
fn a_name_leads_to_its_declaration_and_its_uses() {
    let mut editor = broken();
    assert_eq!(editor.ask_at("definition", "Battery.¦level >=")["range"]["start"], editor.position("var ¦level"));
    assert!(editor.ask_at("definition", "invariant").is_null());
    let parameters = json!({"position": editor.position("var ¦level"), "context": {"includeDeclaration": false}});
    let lines: Vec<_> =
        items(&editor.ask("references", parameters)).iter().map(|at| at["range"]["start"]["line"].clone()).collect();
    assert_eq!(lines, [16, 17, 24, 31]);
    let kinds: Vec<_> =
        items(&editor.ask_at("documentHighlight", "next")).iter().map(|at| at["kind"].clone()).collect();
    assert_eq!(kinds, [1, 3, 2]);

    editor.open("boostan", "procedure p();\nimplementation p() {}");
    assert_eq!(editor.ask_at("implementation", "p();")[0]["range"]["start"], editor.position("p() {}"));
}

#[test]
fn rename_changes_every_use_and_no_namesake() {
    let mut editor = Editor::reading("phase", &format!("{CHARGER}node Tank {{ var level: int = 0; }} // level\n"));
    let expected = format!("{}node Tank {{ var level: int = 0; }} // level\n", CHARGER.replace("level", "charge"));
    let edits = rename(&mut editor, "raise(¦level)", "charge")["result"]["changes"][&editor.uri].take();
    editor.apply(&edits);
    assert_eq!(editor.text, expected);
}

#[test]
fn rename_refuses_what_would_change_a_meaning() {
    let mut editor = broken();
    editor.replace("Battery.level >= 0", "Clock.tick >= 0");
    let cases = [
        ("phase ¦rest", "sense", "already declared"),
        ("var ¦next", "level", "would then mean another declaration"),
        ("Full", "before", "would then mean another declaration"),
        ("Plug", "phase", "keyword"),
        ("Plug", "a b", "not a name"),
        ("Plug", "", "not a name"),
        ("Clock", "Watch", "built in"),
        ("half(¦x", "y", "syntax error"),
    ];
    for (place, name, reason) in cases {
        assert_says(&string(&rename(&mut editor, place, name)["error"]["message"]), &[reason]);
    }
    assert_eq!(items(&rename(&mut editor, "phase ¦rest", "Full")["result"]["changes"][&editor.uri]).len(), 3);
}

#[test]
fn the_outline_nests_members_in_their_owners() {
    let outline = broken().ask("documentSymbol", json!({}));
    let names =
        ["Full", "Mode", "clamp", "raise", "Plug", "Battery", "sense", "rest", "invariant Battery.level >= 0", "half"];
    assert_eq!(strings(&outline, "/name"), names);
    assert_eq!(strings(&outline[1]["children"], "/name"), ["Idle", "Charging"]);
    assert_eq!(strings(&outline[5]["children"], "/name"), ["level"]);
}

#[test]
#[cfg(unix)]
fn workspace_symbols_come_from_open_text_and_from_files_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("closed.bpl"), "procedure pumpOnDisk();").unwrap();
    std::fs::write(folder.path().join("open.bpl"), "procedure pumpAsSaved();").unwrap();
    let root = format!("file://{}", folder.path().display());
    let mut editor = Editor::start(json!({"capabilities": {}, "workspaceFolders": [{"uri": root, "name": "root"}]}));
    editor.open_as(&format!("{root}/open.bpl"), "boostan", "procedure pumpAsEdited(); procedure valve();");
    assert_eq!(
        strings(&editor.request("workspace/symbol", json!({"query": "PMP"})), "/name"),
        ["pumpAsEdited", "pumpOnDisk"]
    );
}

#[test]
fn the_call_hierarchy_runs_from_phases_through_nodes_to_functions() {
    let mut editor = broken();
    let cases: [(&str, &[&str], &[&str]); 3] = [
        ("raise(level)", &["Battery"], &["clamp"]),
        ("node ¦Battery", &["sense"], &["raise"]),
        ("phase ¦sense", &[], &["Battery", "Plug", "rest"]),
    ];
    for (place, callers, callees) in cases {
        let item = json!({"item": editor.ask_at("prepareCallHierarchy", place)[0]});
        assert_eq!(strings(&editor.request("callHierarchy/incomingCalls", item.clone()), "/from/name"), callers);
        assert_eq!(strings(&editor.request("callHierarchy/outgoingCalls", item), "/to/name"), callees);
    }
}

#[test]
fn blocks_and_runs_of_comments_fold() {
    let mut editor =
        Editor::reading("boostan", "// One.\n// Two.\nprocedure p() {\n  if (*) {\n    assert ;\n  } else { }\n}\n");
    let expected = json!([
        {"startLine": 0, "endLine": 1, "kind": "comment"},
        {"startLine": 2, "endLine": 5},
        {"startLine": 3, "endLine": 4},
    ]);
    assert_eq!(editor.ask("foldingRange", json!({})), expected);
}

#[test]
fn a_selection_grows_along_the_tree() {
    let mut editor = broken();
    let innermost = editor.ask("selectionRange", json!({"positions": [editor.position("clamp(be¦fore")]}))[0].take();
    let levels = std::iter::successors(Some(&innermost), |level| level.get("parent"));
    let texts: Vec<_> = levels.map(|level| editor.text_in(&level["range"])).collect();
    assert_eq!(texts[..4], ["before", "before + 1", "clamp(before + 1, Full)", "after := clamp(before + 1, Full);"]);
    assert_eq!(texts.last(), Some(&editor.text));
}

#[test]
fn semantic_tokens_tell_names_apart() {
    let mut editor = Editor::reading("phase", "enum E { A }\nnode N { var v: E = E.A; oops }");
    let data: Vec<usize> = serde_json::from_value(editor.ask("semanticTokens/full", json!({}))["data"].take()).unwrap();
    let types = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let tokens: Vec<_> =
        data.chunks(5).map(|token| (token[0], token[1], types[token[3]].as_str().unwrap(), token[4])).collect();
    let declared = [(0, 5, "enum", 1), (0, 4, "enumMember", 1), (1, 5, "class", 1), (0, 8, "property", 1)];
    assert_eq!(tokens, [&declared[..], &[(0, 3, "enum", 0), (0, 4, "enum", 0), (0, 2, "enumMember", 0)]].concat());
}

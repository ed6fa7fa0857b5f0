//! After an edit that cannot be decoded, there is no verdict until the text is known again.

use serde_json::{Value, json};

use super::client::{DIAGNOSTICS, Editor, STATUS, assert_says, string, strings};
use super::samples::{COUNTING, TWO_ASSERTS};
use crate::tools::Folder;

fn uri(folder: &Folder, name: &str) -> String {
    format!("file://{}", folder.path(name).display())
}

fn assert_is_withdrawn(editor: &mut Editor, from: usize) {
    let status = editor.wait_from(from, |message| message["method"] == STATUS)["params"].take();
    assert_eq!(json!([status["state"], status["verdict"], status["stale"]]), json!(["done", null, true]));
    let shown = editor.received(DIAGNOSTICS).last().unwrap()["diagnostics"].clone();
    assert_eq!(strings(&shown, "/code"), ["check-unknown"]);
    assert_says(&string(&shown[0]["message"]), &["could not be decoded"]);
    assert_eq!(editor.request("tickproof/results", json!({"uri": editor.uri})), Value::Null);
}

#[test]
fn only_a_change_with_the_whole_text_brings_the_verdict_back() {
    let mut editor = Editor::checked("boostan", COUNTING);
    let from = editor.log.len();
    editor.send_changes(json!([{"text": 7}]));
    assert_is_withdrawn(&mut editor, from);
    editor.replace("n >= 0", "n >= 1");
    assert_eq!(editor.request("tickproof/results", json!({"uri": editor.uri})), Value::Null);
    editor.set_text(TWO_ASSERTS);
    assert_eq!(editor.verdict(), "failed");
}

#[test]
#[cfg(unix)]
fn half_an_emoji_loses_the_text_until_it_is_saved() {
    let (folder, mut editor) = (Folder::with("a.bpl", TWO_ASSERTS), Editor::new());
    editor.open_as(&uri(&folder, "a.bpl"), "boostan", COUNTING);
    assert_eq!(editor.verdict(), "verified");
    let from = editor.log.len();
    editor.send_body(br#"{"method": "textDocument/didChange", "params": {"contentChanges": [{"text": "\ud83d"}]}}"#);
    assert_is_withdrawn(&mut editor, from);
    let from = editor.log.len();
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri}}));
    assert_eq!(editor.done_from(from)["verdict"], "failed");
}

#[test]
fn an_importer_is_not_verified_from_the_disk_while_the_edited_text_is_lost() {
    let (folder, mut editor) = (Folder::with("lib.phase", "const Full: int = 3;\n"), Editor::new());
    let (library, importer) = (uri(&folder, "lib.phase"), uri(&folder, "a.phase"));
    editor.open_as(&library, "phase", "const Full: int = 4;\n");
    let text = "import \"lib.phase\";\nnode N { var x: bool = false; }\ninitial phase p { run N; terminate; }\ninvariant Full == 3;\n";
    editor.open_as(&importer, "phase", text);
    assert_eq!(editor.verdict(), "failed");
    let from = editor.log.len();
    let change = json!({"textDocument": {"uri": library, "version": 9}, "contentChanges": [{"text": 7}]});
    editor.notify("textDocument/didChange", change);
    let is_done =
        |it: &Value| it["method"] == STATUS && it["params"]["uri"] == importer && it["params"]["state"] == "done";
    let status = editor.wait_from(from, is_done)["params"].take();
    assert_eq!(json!([status["verdict"], status["stale"]]), json!(["unknown", true]));
}

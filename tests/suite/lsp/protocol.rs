//! The server outlives bad messages and its own panics, and ends as the protocol says.

use std::io::Write;

use serde_json::{Value, json};

use super::client::{Editor, assert_says};
use super::samples::SPLIT_WRITES;

fn assert_still_serves(editor: &mut Editor) {
    editor.open("phase", SPLIT_WRITES);
    assert_eq!(editor.verdict(), "verified");
    assert_says(&editor.hover("Pump"), &["node Pump"]);
}

#[test]
fn a_panic_fails_its_request_alone() {
    let mut editor = Editor::new();
    assert_eq!(editor.call("tickproof/panic", Value::Null)["error"]["code"], -32603);
    assert_still_serves(&mut editor);
}

#[test]
fn a_malformed_message_gets_an_error() {
    let mut editor = Editor::new();
    let cases: [(&[u8], Value, i64); 7] = [
        (b"{not json", Value::Null, -32700),
        (b"\xff\xfe", Value::Null, -32700),
        (b"", Value::Null, -32700),
        (b"[1, 2]", Value::Null, -32600),
        (br#"{"jsonrpc": "2.0", "id": "a", "method": 7}"#, json!("a"), -32600),
        (br#"{"jsonrpc": "2.0", "id": "b", "method": "no/such"}"#, json!("b"), -32601),
        (
            br#"{"jsonrpc": "2.0", "id": "c", "method": "textDocument/hover", "params": {"position": -1}}"#,
            json!("c"),
            -32602,
        ),
    ];
    for (body, id, code) in cases {
        editor.send_body(body);
        let response = editor.wait_from(editor.log.len(), |message| message["error"].is_object());
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)));
    }
    editor.input.as_mut().unwrap().write_all(b"Content-Length: many\r\n\r\n{}").unwrap();
    editor.notify("textDocument/didChange", json!({"textDocument": 3}));
    assert_still_serves(&mut editor);
}

#[test]
fn messages_about_a_document_that_is_not_open_do_nothing() {
    let mut editor = Editor::new();
    editor.uri = "file:///never/opened.bpl".to_owned();
    editor.set_text("var x: int;");
    assert!(editor.ask_at("hover", "x").is_null());
    assert!(editor.call("tickproof/graph", json!({"uri": editor.uri}))["error"].is_object());
    assert_still_serves(&mut editor);
}

#[test]
fn input_past_the_limits_gets_a_diagnostic() {
    let mut editor = Editor::new();
    for text in [format!("axiom {}", "(".repeat(100_000)), format!("axiom 0 < 1{};", " + 1".repeat(100_000))] {
        editor.open("boostan", &text);
        assert_eq!(editor.with_code("limit-exceeded").len(), 1);
        editor.ask("completion", json!({"position": editor.position_of(text.len())}));
    }
}

#[test]
fn the_exit_status_tells_whether_shutdown_came_first() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::new();
        if shuts_down {
            editor.request("shutdown", Value::Null);
        }
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn a_client_that_can_is_asked_to_refresh_and_gets_edits_with_their_version() {
    let refresh = json!({"refreshSupport": true});
    let workspace = json!({"inlayHint": refresh, "codeLens": refresh, "workspaceEdit": {"documentChanges": true}});
    let mut editor = Editor::start(json!({"capabilities": {"workspace": workspace}}));
    editor.open("phase", SPLIT_WRITES);
    for method in ["workspace/inlayHint/refresh", "workspace/codeLens/refresh"] {
        editor.wait_from(0, |message| message["method"] == method);
    }
    let edit = editor.ask("rename", json!({"position": editor.position("Pump"), "newName": "Motor"}));
    assert_eq!(edit["documentChanges"][0]["textDocument"], json!({"uri": editor.uri, "version": editor.version}));
}

#[test]
fn shutdown_and_exit_may_have_empty_parameters() {
    let mut editor = Editor::new();
    editor.request("shutdown", json!({}));
    editor.notify("exit", json!({}));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn an_unknown_dollar_request_is_answered_and_such_a_notification_is_not() {
    let mut editor = Editor::new();
    editor.notify("$/unknown", json!({}));
    assert_eq!(editor.call("$/unknown", json!({}))["error"]["code"], -32601);
    assert_still_serves(&mut editor);
    assert_eq!(editor.log.iter().filter(|message| message["error"].is_object()).count(), 1);
}

#[test]
#[cfg(unix)]
fn a_uri_with_raw_brackets_and_accents_names_its_file() {
    let folder = crate::tools::Folder::with("[é] x/limits.phase", "const Full: int = 3;\n");
    let raw = format!("file://{}", folder.path("[é] x/a.phase").display());
    let encoded = raw.replace("[é] x", "%5B%C3%A9%5D%20x");
    let mut editor = Editor::new();
    editor.open_as(&raw, "phase", "import \"limits.phase\";\ninitial phase p { terminate; }\ninvariant Full == 3;\n");
    assert_eq!(editor.ask_at("definition", "phase ¦p")["uri"], encoded);
    editor.uri = encoded;
    assert_eq!(editor.verdict(), "verified");
}

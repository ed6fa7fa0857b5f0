//! Positions in every encoding, and documents under every kind of URI.

use serde_json::json;

use super::client::{Editor, assert_says, items};

const TEXT: &str = "// 🙂\u{2028}é\r\n/* 🙂é */ var count: int;\r\nprocedure p() { /* 🙂🙂 */ assume cuont > 0; }";

fn in_encoding(encoding: &str) -> Editor {
    let mut editor = Editor::start(json!({"capabilities": {"general": {"positionEncodings": ["other", encoding]}}}));
    assert_eq!(editor.capabilities["positionEncoding"], encoding);
    editor.open("boostan", TEXT);
    editor
}

#[test]
fn emoji_and_crlf_shift_no_range() {
    for (encoding, column) in [("utf-8", 38), ("utf-16", 34), ("utf-32", 32)] {
        let mut editor = in_encoding(encoding);
        let range = json!({"start": {"line": 2, "character": column}, "end": {"line": 2, "character": column + 5}});
        assert_eq!(editor.diagnostics()[0]["range"], range);
        editor.replace("🙂🙂 */ assume cuont", "🙂 */ assume count");
        assert_eq!(editor.verdict(), "verified");
        let declaration = editor.ask_at("definition", "count >");
        assert_eq!(editor.text_in(&declaration["range"]), "count");
    }
}

#[test]
fn a_position_past_an_end_means_that_end() {
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let mut editor = in_encoding(encoding);
        let insertion = |line: u32, text: &str| {
            let position = json!({"line": line, "character": 9_999});
            json!({"range": {"start": position, "end": position}, "text": text})
        };
        editor.send_changes(json!([insertion(1, " var cuont: int;"), insertion(u32::MAX, "\nvar last: bool;")]));
        editor.text = format!("{}\nvar last: bool;", TEXT.replace("int;", "int; var cuont: int;"));
        assert_eq!(editor.verdict(), "verified");
        assert_eq!(editor.ask_at("definition", "cuont >")["range"]["start"], editor.position("cuont: int"));
        assert_says(&editor.hover("last"), &["var last: bool"]);
    }
}

#[test]
fn every_request_is_answered_at_every_position_of_a_text_cut_anywhere() {
    let text = "/*🙂*/node N{var v:int in 0..1=0;update{v:=f(v);}}\r\nphase p{run N;if(N.v>0)goto p;}";
    let mut editor = in_encoding("utf-8");
    editor.open("phase", "");
    for (end, _) in text.char_indices() {
        editor.set_text(&text[..end]);
        for position in
            [editor.position_of(end), json!({"line": 0, "character": 3}), json!({"line": 7, "character": 7})]
        {
            for method in
                ["hover", "completion", "signatureHelp", "definition", "documentHighlight", "prepareCallHierarchy"]
            {
                editor.ask(method, json!({"position": position}));
            }
            let backwards = json!({"start": position, "end": {"line": 0, "character": 0}});
            editor.ask("codeAction", json!({"range": backwards, "context": {"diagnostics": []}}));
            assert_eq!(items(&editor.ask("selectionRange", json!({"positions": [position]}))).len(), 1);
        }
        for method in ["documentSymbol", "foldingRange", "semanticTokens/full", "codeLens"] {
            assert!(!editor.ask(method, json!({})).is_null());
        }
    }
}

#[test]
fn any_uri_comes_back_as_it_was_sent() {
    let mut editor = Editor::new();
    let uris = [
        ("untitled:Untitled-1", "boostan"),
        ("file:///c%3A/My%20Models/a.bpl", ""),
        ("file:///C:/Models/b.BPL", "plaintext"),
        ("file:///home/%c3%a9t%C3%A9/100%25%23%5B1%5D.bpl", ""),
        ("vscode-remote://ssh-remote%2Bbox/c.bpl", ""),
    ];
    for (uri, language) in uris {
        editor.open_as(uri, language, "var phase: int; procedure p() { assume phase > 0; }");
        assert_eq!(editor.verdict(), "verified", "{uri}");
        assert_eq!(editor.ask_at("definition", "phase >")["uri"], uri);
        assert_eq!(editor.request("tickproof/results", json!({"uri": uri}))["verdict"], "verified");
    }
}

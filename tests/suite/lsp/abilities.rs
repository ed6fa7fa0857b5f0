//! A client gets the newer parts of the protocol only if it declares them.

use serde_json::{Value, json};

use super::client::{Editor, assert_says, items, strings};
use super::samples::{CHARGER, SPLIT_WRITES};

/// It has opened the charger, with signs in a comment that Markdown must escape.
fn declaring(capabilities: Value) -> Editor {
    let options = json!({"settings": {"check": "onCommand"}});
    let mut editor = Editor::start(json!({"capabilities": capabilities, "initializationOptions": options}));
    editor.open("phase", &CHARGER.replace("Stays within the bounds.", "Stays <= *high*."));
    editor
}

#[test]
fn markdown_is_declared_for_each_feature() {
    let formats = json!({"documentationFormat": ["markdown"]});
    let declared = [
        ("hover", json!({"contentFormat": ["markdown"]})),
        ("completion", json!({"completionItem": formats})),
        ("signatureHelp", json!({"signatureInformation": formats})),
    ];
    let signature = "function clamp(value: int, high: int): int";
    let (plain, escaped) = ("Stays <= *high*.", r"Stays \<= \*high\*.");
    for (feature, ability) in declared {
        let mut editor = declaring(json!({"textDocument": {feature: ability}}));
        let hover = match feature {
            "hover" => json!({"kind": "markdown", "value": format!("```phase\n{signature}\n```\n\n{escaped}")}),
            _ => json!({"kind": "plaintext", "value": format!("{signature}\n\n{plain}")}),
        };
        let comment =
            |of: &str| if of == feature { json!({"kind": "markdown", "value": escaped}) } else { json!(plain) };
        assert_eq!(editor.ask_at("hover", "clamp(before")["contents"], hover);
        assert_eq!(editor.ask_at("completion", "clamp¦(before")["items"][0]["documentation"], comment("completion"));
        let help = editor.ask_at("signatureHelp", "clamp(¦before");
        assert_eq!(help["signatures"][0]["documentation"], comment("signatureHelp"));
    }
}

#[test]
fn parameters_are_offsets_or_else_text() {
    for (has_offsets, first) in [(true, json!([15, 25])), (false, json!("value: int"))] {
        let information = json!({"parameterInformation": {"labelOffsetSupport": has_offsets}});
        let mut editor = declaring(json!({"textDocument": {"signatureHelp": {"signatureInformation": information}}}));
        assert_eq!(editor.ask_at("signatureHelp", "clamp(¦before")["signatures"][0]["parameters"][0]["label"], first);
    }
}

#[test]
fn only_a_client_that_prepares_renames_gets_their_options() {
    for (prepares, provider) in [(true, json!({"prepareProvider": true})), (false, json!(true))] {
        let editor = declaring(json!({"textDocument": {"rename": {"prepareSupport": prepares}}}));
        assert_eq!(editor.capabilities["renameProvider"], provider);
    }
}

#[test]
fn a_phase_is_an_event_only_where_the_client_knows_that_kind() {
    let kinds = json!({"valueSet": (1..=25).collect::<Vec<u64>>()});
    let cases: [(Value, [u64; 3]); 4] = [
        (json!({}), [12, 12, 18]),
        (json!({"textDocument": {"documentSymbol": {"symbolKind": kinds}}}), [24, 12, 18]),
        (json!({"workspace": {"symbol": {"symbolKind": kinds}}}), [12, 24, 18]),
        (json!({"textDocument": {"completion": {"completionItemKind": kinds}}}), [12, 12, 23]),
    ];
    for (capabilities, expected) in cases {
        let mut editor = declaring(capabilities);
        let outline = items(&editor.ask("documentSymbol", json!({})));
        let outlined = outline.iter().find(|symbol| symbol["name"] == "sense").unwrap();
        let found = editor.request("workspace/symbol", json!({"query": "sense"}));
        let offered = editor.ask_at("completion", "goto ¦rest");
        assert_eq!(json!([outlined["kind"], found[0]["kind"], offered["items"][0]["kind"]]), json!(expected));
    }
}

#[test]
fn a_keyword_is_listed_once_as_a_snippet_or_as_itself() {
    for (has_snippets, label) in [(true, "node …"), (false, "node")] {
        let completion = json!({"completionItem": {"snippetSupport": has_snippets}});
        let mut editor = declaring(json!({"textDocument": {"completion": completion}}));
        editor.set_text("");
        let mut labels = strings(&editor.ask_at("completion", "¦")["items"], "/label");
        labels.retain(|offered| offered.starts_with("node"));
        assert_eq!(labels, [label]);
    }
}

#[test]
fn without_code_action_literals_a_command_carries_the_fix() {
    let [mut editor, mut unable] = [true, false].map(|applies_edits| {
        let mut editor = declaring(json!({"workspace": {"applyEdit": applies_edits}}));
        editor.set_text(&SPLIT_WRITES.replace("run Gate", "run Gtae"));
        assert_eq!(editor.verdict(), "invalid");
        editor
    });
    assert!(unable.actions("Gtae").is_empty());
    assert_says(&editor.capabilities["executeCommandProvider"].to_string(), &["tickproof.applyFix"]);
    let command = editor.actions("Gtae").remove(0);
    assert_eq!(command["command"], "tickproof.applyFix");
    editor.request("workspace/executeCommand", command);
    let edits = editor.received("workspace/applyEdit")[0]["edit"]["changes"][&editor.uri].clone();
    editor.apply(&edits);
    assert_eq!(editor.text, SPLIT_WRITES);
    let refused = editor.call("workspace/executeCommand", json!({"command": "tickproof.applyFix", "arguments": [3]}));
    assert_eq!(refused["error"]["code"], -32602);
}

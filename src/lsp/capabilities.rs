//! What the client and the server tell each other that they can do.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::*;

use super::editing;
use crate::ide;
use crate::text::Encoding;

pub const CHECK_COMMAND: &str = "tickproof.check";

/// Carries a fix, for a client that takes only commands as code actions.
pub const FIX_COMMAND: &str = "tickproof.applyFix";

const ENCODINGS: [(&str, Encoding); 3] =
    [("utf-8", Encoding::Utf8), ("utf-16", Encoding::Utf16), ("utf-32", Encoding::Utf32)];

#[derive(Debug)]
pub struct Abilities {
    pub encoding: Encoding,
    pub snippets: bool,
    pub nested_symbols: bool,
    pub versioned_edits: bool,
    pub progress: bool,
    pub configuration: bool,
    pub configuration_registration: bool,
    pub hint_refresh: bool,
    pub lens_refresh: bool,
    pub markdown_hover: bool,
    pub markdown_completion: bool,
    pub markdown_signature: bool,
    pub action_literals: bool,
    pub applies_edits: bool,
    pub label_offsets: bool,
    prepares_renames: bool,
    /// Whether it knows the kinds beyond those of the protocol's first version, or promises to cope with them.
    pub newer_outline_kinds: bool,
    pub newer_workspace_kinds: bool,
    pub newer_completion_kinds: bool,
    commands: Vec<Value>,
}

impl Abilities {
    pub fn new(capabilities: &ClientCapabilities, options: &Value) -> Abilities {
        let all = json!(capabilities);
        let has = |path: &str| all.pointer(path) == Some(&Value::Bool(true));
        let list = |path: &str| all.pointer(path).and_then(Value::as_array);
        let has_markdown = |path: &str| list(path).is_some_and(|formats| formats.contains(&json!("markdown")));
        let mut offered = all["general"]["positionEncodings"].as_array().into_iter().flatten();
        let encoding = offered.find_map(|name| ENCODINGS.into_iter().find(|(known, _)| name == known));
        Abilities {
            encoding: encoding.map_or(Encoding::Utf16, |(_, encoding)| encoding),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            progress: has("/window/workDoneProgress"),
            configuration: has("/workspace/configuration"),
            configuration_registration: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            hint_refresh: has("/workspace/inlayHint/refreshSupport"),
            lens_refresh: has("/workspace/codeLens/refreshSupport"),
            markdown_hover: has_markdown("/textDocument/hover/contentFormat"),
            markdown_completion: has_markdown("/textDocument/completion/completionItem/documentationFormat"),
            markdown_signature: has_markdown("/textDocument/signatureHelp/signatureInformation/documentationFormat"),
            action_literals: list("/textDocument/codeAction/codeActionLiteralSupport/codeActionKind/valueSet")
                .is_some(),
            applies_edits: has("/workspace/applyEdit"),
            label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            prepares_renames: has("/textDocument/rename/prepareSupport"),
            newer_outline_kinds: list("/textDocument/documentSymbol/symbolKind/valueSet").is_some(),
            newer_workspace_kinds: list("/workspace/symbol/symbolKind/valueSet").is_some(),
            newer_completion_kinds: list("/textDocument/completion/completionItemKind/valueSet").is_some(),
            commands: options["clientCommands"].as_array().cloned().unwrap_or_default(),
        }
    }

    /// The client's name for a command, if it has that command.
    pub fn command(&self, command: ide::Command) -> Option<&'static str> {
        let name = match command {
            ide::Command::ShowGraph => "tickproof.showGraph",
            ide::Command::ShowTrace => "tickproof.showTrace",
            ide::Command::Debug => "tickproof.debug",
        };
        self.commands.iter().any(|listed| listed == name).then_some(name)
    }
}

pub fn of_server(client: &Abilities) -> ServerCapabilities {
    let rename = RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() };
    let strings = |all: &[&str]| all.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: editing::legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: ENCODINGS
            .into_iter()
            .find(|(_, known)| *known == client.encoding)
            .map(|(name, _)| name.into()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&["."])),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&["(", ","])),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        implementation_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        document_formatting_provider: Some(OneOf::Left(true)),
        rename_provider: Some(if client.prepares_renames { OneOf::Right(rename) } else { OneOf::Left(true) }),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(if client.action_literals { &[CHECK_COMMAND] } else { &[CHECK_COMMAND, FIX_COMMAND] }),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..Default::default()
    }
}

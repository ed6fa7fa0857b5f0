//! The parameters of the call around the cursor.

use super::Source;
use super::markdown::escape;
use crate::model::{Namespace, Space, SymbolId};
use crate::syntax::Token;
use crate::syntax::tree::{Binding, ItemKind, Name, TypeId};
use crate::text::{Span, excerpt};

pub struct Signature {
    pub label: String,
    /// Where the parameters stand in `label`.
    pub parameters: Vec<Span>,
}

pub struct Help {
    pub signature: Signature,
    pub active_parameter: usize,
    pub markdown: Option<String>,
}

pub(super) fn of(source: &Source, id: SymbolId) -> Option<Signature> {
    let typed = |name: Option<&Name>, declared: TypeId| {
        let declared = excerpt(source.parse.source(source.parse.tree.types[declared].span));
        name.map_or(declared.clone(), |name| format!("{}: {declared}", name.text))
    };
    let all =
        |bindings: &[Binding]| bindings.iter().map(|one| typed(Some(&one.name), one.declared)).collect::<Vec<_>>();
    let (keyword, inputs, results) = match &source.item_of(id)?.kind {
        ItemKind::Function(function) => {
            let inputs = function.parameters.iter().map(|(name, declared)| typed(name.as_ref(), *declared));
            ("function", inputs.collect(), format!(": {}", typed(None, function.result)))
        }
        ItemKind::Template(template) => {
            let keyword = |is_constant| if is_constant { "const " } else { "" };
            let inputs = template
                .parameters
                .iter()
                .map(|it| format!("{}{}", keyword(it.is_constant), typed(Some(&it.name), it.declared)));
            ("template", inputs.collect(), String::new())
        }
        ItemKind::Procedure(procedure) if procedure.outputs.is_empty() => {
            ("procedure", all(&procedure.inputs), String::new())
        }
        ItemKind::Procedure(procedure) => {
            ("procedure", all(&procedure.inputs), format!(" returns ({})", all(&procedure.outputs).join(", ")))
        }
        _ => return None,
    };
    let (mut label, mut parameters) = (format!("{keyword} {}(", source.model.symbols[id].name), Vec::new());
    for input in inputs {
        label += if parameters.is_empty() { "" } else { ", " };
        parameters.push(Span::new(label.len() as u32, (label.len() + input.len()) as u32));
        label += &input;
    }
    Some(Signature { label: format!("{label}){results}"), parameters })
}

/// Reads tokens, since a call that is being typed does not parse.
pub fn help(source: &Source, offset: u32) -> Option<Help> {
    let (mut depth, mut commas) = (0_usize, 0);
    for pair in source.lexemes_before(offset).windows(2).rev() {
        match pair[1].token {
            Token::Semicolon => return None,
            Token::CloseParenthesis | Token::CloseBracket => depth += 1,
            Token::OpenParenthesis | Token::OpenBracket if depth > 0 => depth -= 1,
            Token::OpenParenthesis if pair[0].token == Token::Name => {
                let find = |space| source.model.find(Namespace::Top(space), source.parse.source(pair[0].span));
                let id = find(Space::Callables).or_else(|| find(Space::Templates))?;
                let markdown = source.documentation(id).map(|comment| escape(&comment));
                return Some(Help { signature: of(source, id)?, active_parameter: commas, markdown });
            }
            Token::OpenParenthesis | Token::OpenBracket => commas = 0,
            Token::Comma if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}

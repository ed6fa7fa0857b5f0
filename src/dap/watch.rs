//! Watch expressions. Each is checked as the body of a procedure added to the file, whose parameters are the locals.

use indexmap::IndexMap;

use super::snapshot::{Frame, Snapshot, Values};
use crate::cfg::{Definitions, Translator};
use crate::diagnostic::{Code, Diagnostic};
use crate::exec::{Datum, Silent, World};
use crate::logic::{Sort, Term, Variable};
use crate::sema::{self, Model, SymbolKind};
use crate::simulate::expand_quantifiers;
use crate::syntax::tree::{ExpressionKind, ItemKind};
use crate::syntax::{self, Parse};
use crate::text::Span;

const PROCEDURE: &str = "$watch$";

pub struct Watch {
    term: Term,
    /// Each variable used inside `old`, with the copy that stands for its earlier value.
    saved: IndexMap<Variable, Variable>,
}

/// The variables that a bare name can mean in a frame, by that name.
fn scope<'a>(snapshot: &'a Snapshot, frame: &'a Frame) -> IndexMap<String, &'a Variable> {
    let own = |variable: &'a Variable| {
        let (node, name) = variable.name().split_once('.')?;
        (frame.node.as_deref() == Some(node)).then(|| (name.to_owned(), variable))
    };
    let locals = frame.locals.keys().map(|variable| (variable.to_string(), variable));
    snapshot.globals.keys().filter_map(own).chain(locals).collect()
}

/// Procedures may not read nodes, but a watch may.
fn only_reads_a_node(parse: &Parse, model: &Model, error: &Diagnostic) -> bool {
    let is_node_variable =
        |name| model.resolve(name).is_some_and(|id| model.symbols[id].kind == SymbolKind::NodeVariable);
    error.code == Code::IllegalUse
        && parse.tree.expressions.values().any(|expression| {
            matches!(&expression.kind, ExpressionKind::Path(path) if path.span() == error.span && is_node_variable(&path.name))
        })
}

impl Watch {
    pub fn new(file: &Parse, expression: &str, snapshot: &Snapshot, frame: &Frame) -> Result<Watch, String> {
        let scope = scope(snapshot, frame);
        let parameters: Vec<_> = scope.iter().map(|(name, variable)| format!("{name}: {}", variable.sort())).collect();
        let before = format!("{}\nprocedure {PROCEDURE}({}) {{ assume ", file.text, parameters.join(", "));
        let operand = format!("({expression}\n)");
        let span = Span::new(before.len() as u32, (before.len() + operand.len()) as u32);
        let parse = syntax::parse(format!("{before}{operand} == {operand}; }}").into(), file.dialect);
        let found = parse
            .tree
            .expressions
            .iter()
            .find(|(_, each)| each.span == span && matches!(each.kind, ExpressionKind::Bracketed(_)));
        let (Some((id, _)), Some(ItemKind::Procedure(procedure)), []) =
            (found, parse.tree.items.last().map(|item| &item.kind), &parse.diagnostics[..])
        else {
            return Err(format!("`{expression}` is not an expression"));
        };
        let mut model = sema::analyse(&parse);
        if let Some(error) = model.diagnostics.iter().find(|error| !only_reads_a_node(&parse, &model, error)) {
            return Err(error.message.clone());
        }
        // As globals with their full names, the parameters translate to the variables of the running program.
        for (input, variable) in procedure.inputs.iter().zip(scope.values()) {
            let Some(id) = model.resolve(&input.name) else { continue };
            (model.symbols[id].kind, model.symbols[id].name) = (SymbolKind::Global, variable.name().clone());
        }
        let definitions = Definitions::new(&parse, &model);
        let mut translator = Translator::new(&parse, &model, &definitions, PROCEDURE.into());
        Ok(Watch { term: translator.term(id), saved: translator.saved })
    }

    pub fn sort(&self) -> &Sort {
        self.term.sort()
    }

    pub fn uses_old(&self) -> bool {
        !self.saved.is_empty()
    }

    /// `earlier` has the globals that `old` refers to. Of a local, `old` is the present value.
    pub fn evaluate(&self, globals: &Values, frame: &Frame, earlier: &Values, world: &mut World) -> Datum {
        let read = |term: &Term| match self.saved.iter().find(|(_, copy)| copy.term() == *term) {
            Some((variable, _)) => frame.locals.get(variable).or(earlier.get(variable)),
            None => frame.locals.get(term).or(globals.get(term)),
        };
        let mut value_of = |leaf: &Term| world.evaluate(leaf, &read, &mut Silent).term().as_value().cloned();
        let term = expand_quantifiers(&self.term, &mut value_of);
        world.evaluate(&term, &read, &mut Silent)
    }
}

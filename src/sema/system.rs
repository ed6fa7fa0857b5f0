//! The rules that make phases and nodes a system.

use rustc_hash::FxHashMap;

use super::{Access, Checker, SymbolId, SymbolKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::tree::{ItemKind, Phase};
use crate::syntax::{self, NESTING_LIMIT};
use crate::text::Span;

impl Checker<'_> {
    pub(super) fn check_system(&mut self) {
        let (mut initial, mut once, mut first_part) = (None, None, None);
        let touching = self.procedures_touching_globals();
        for (index, item) in self.tree.items.iter().enumerate() {
            self.item = index;
            match &item.kind {
                ItemKind::Phase(phase) => {
                    first_part.get_or_insert((index, phase.name.span));
                    self.check_transitions(phase);
                    self.check_single(phase.initial, &mut initial, "initial", phase);
                    self.check_single(phase.once, &mut once, "once", phase);
                }
                ItemKind::Node(node) => {
                    first_part.get_or_insert((index, node.name.span));
                    self.check_calls(item.span, &touching);
                }
                ItemKind::Invariant(_) if self.parse.dialect == syntax::Dialect::Phase => {
                    first_part.get_or_insert((index, item.span));
                }
                _ => {}
            }
        }
        if let (Some((index, span)), None, true) = (first_part, initial, self.parse.diagnostics.is_empty()) {
            self.item = index;
            let error = Diagnostic::new(Code::InvalidStructure, span, "the system has no initial phase");
            self.report(error.help("write `initial` before the phase in which every tick starts"));
        }
    }

    fn check_single(&mut self, marked: bool, first: &mut Option<Span>, word: &str, phase: &Phase) {
        match (marked, *first) {
            (true, Some(first)) => {
                let message = format!("only one phase can be `{word}`");
                let error = Diagnostic::new(Code::InvalidStructure, phase.name.span, message);
                self.report(error.related(first, format!("this one is `{word}` too")));
            }
            (true, None) => *first = Some(phase.name.span),
            _ => {}
        }
    }

    fn check_transitions(&mut self, phase: &Phase) {
        if phase.transitions.is_empty() {
            let error = Diagnostic::new(Code::InvalidStructure, phase.name.span, "this phase has no transition");
            self.report(error.help("end it with `goto` or `terminate`"));
        }
        if let Some(excess) = phase.transitions.get(NESTING_LIMIT) {
            self.report(syntax::too_deep(excess.span));
        }
        let mut chain_open = false;
        for transition in &phase.transitions {
            let error = |message| Diagnostic::new(Code::InvalidStructure, transition.span, message);
            if transition.chained && !chain_open {
                self.report(error("this `else` follows no `if`"));
            } else if !transition.chained && transition.guard.is_none() && phase.transitions.len() > 1 {
                let mut error = error("a transition without a guard must be the only one of its phase");
                if chain_open {
                    error =
                        error.help("put `else` before it").fix("Add `else`", Span::at(transition.span.start), "else ");
                }
                self.report(error);
            }
            chain_open = transition.guard.is_some();
        }
    }

    fn check_calls(&mut self, node: Span, touching: &FxHashMap<SymbolId, SymbolId>) {
        for occurrence in self.model.occurrences_in(node).to_vec() {
            if let Some(global) = touching.get(&occurrence.symbol) {
                let (callee, global) = (&self.model.symbols[occurrence.symbol], &self.model.symbols[*global]);
                let message =
                    format!("an update cannot call `{}`, which uses the global `{}`", callee.name, global.name);
                let error = Diagnostic::new(Code::IllegalUse, occurrence.span, message);
                self.report(error.help("pass the value as a parameter"));
            }
        }
    }

    /// Each procedure that uses a global, itself or through calls, with one such global.
    fn procedures_touching_globals(&self) -> FxHashMap<SymbolId, SymbolId> {
        let mut users: FxHashMap<SymbolId, Vec<SymbolId>> = FxHashMap::default();
        for item in &self.tree.items {
            let (ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure)) = &item.kind else { continue };
            let Some(user) = self.model.resolve(&procedure.name) else { continue };
            for used in self.model.occurrences_in(item.span).iter().filter(|used| used.access != Access::Declare) {
                users.entry(used.symbol).or_default().push(user);
            }
        }
        let globals = self.model.symbols.iter().filter(|(_, symbol)| symbol.kind == SymbolKind::Global);
        let mut pending: Vec<_> = globals.map(|(id, _)| (id, id)).collect();
        let mut touching = FxHashMap::default();
        while let Some((used, global)) = pending.pop() {
            for user in users.remove(&used).unwrap_or_default() {
                touching.entry(user).or_insert(global);
                pending.push((user, global));
            }
        }
        touching
    }
}

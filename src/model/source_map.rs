//! From places to spans.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::text::{DeclarationId, Place, Span};

/// Numbers the parts of one declaration. Spans count from its start.
pub(super) struct Places {
    declaration: DeclarationId,
    pub spans: Vec<Span>,
    names: FxHashMap<Span, Place>,
}

impl Places {
    /// Part zero is the whole.
    pub fn new(declaration: DeclarationId, whole: Span) -> Places {
        Places { declaration, spans: vec![whole], names: FxHashMap::default() }
    }

    pub fn add(&mut self, span: Span) -> Place {
        self.spans.push(span);
        Place { declaration: self.declaration, part: self.spans.len() as u32 - 1 }
    }

    /// The one place of a declared name, which also identifies what it declares.
    pub fn of_name(&mut self, span: Span) -> Place {
        self.names.get(&span).copied().unwrap_or_else(|| {
            let place = self.add(span);
            self.names.insert(span, place);
            place
        })
    }
}

/// For each declaration of a program, where it starts and where its parts are.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    starts: Vec<u32>,
    parts: imbl::Vector<Arc<[Span]>>,
}

impl SourceMap {
    pub fn insert(&mut self, declaration: DeclarationId, start: u32, parts: Arc<[Span]>) {
        while self.starts.len() <= declaration.0 as usize {
            self.starts.push(0);
            self.parts.push_back(Arc::default());
        }
        self.starts[declaration.0 as usize] = start;
        self.set_parts(declaration, parts);
    }

    /// For a declaration that was inserted.
    pub fn set_parts(&mut self, declaration: DeclarationId, parts: Arc<[Span]>) {
        self.parts.set(declaration.0 as usize, parts);
    }

    /// Gives new starts to declarations that were inserted.
    pub fn move_all(&mut self, starts: impl Iterator<Item = (DeclarationId, u32)>) {
        starts.for_each(|(declaration, start)| self.starts[declaration.0 as usize] = start);
    }

    /// What is built in has an empty span at the start.
    pub fn span(&self, place: Place) -> Span {
        let position = place.declaration.0 as usize;
        let part = self.parts.get(position).and_then(|parts| parts.get(place.part as usize));
        part.map(|span| span.shifted(self.starts[position])).unwrap_or_default()
    }
}

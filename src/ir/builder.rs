//! Grows a procedure's graph together with the table that maps its sites back to the source.

use std::sync::Arc;

use super::{Action, Check, CheckKind, Edge, Landmark, Location, Owner, Procedure, Role, Site};

use crate::logic::{Routine, Term};
use crate::text::Place;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Source {
    pub place: Place,
    /// The `requires` clause of a check at a call.
    pub clause: Option<Place>,
}

impl From<Place> for Source {
    fn from(place: Place) -> Source {
        Source { place, clause: None }
    }
}

#[derive(Debug, PartialEq)]
pub struct Lowered {
    pub procedure: Arc<Procedure>,
    /// By site index.
    pub sources: Vec<Source>,
}

pub struct GraphBuilder {
    pub procedure: Procedure,
    pub sources: Vec<Source>,
}

impl GraphBuilder {
    pub fn new(name: Routine, place: Place) -> GraphBuilder {
        GraphBuilder { procedure: Procedure::new(name), sources: vec![Source { place, clause: None }] }
    }

    pub fn site(&mut self, place: Place) -> Site {
        self.sources.push(Source { place, clause: None });
        Site { owner: Owner::Routine(self.procedure.name.clone()), index: self.sources.len() - 1 }
    }

    pub fn location(&mut self) -> Location {
        self.procedure.add_location()
    }

    pub fn edge(&mut self, from: Location, to: Location, action: Action, role: Role, site: &Site) {
        self.procedure.edges.push(Edge { from, to, action, role, site: Some(site.clone()) });
    }

    pub fn hidden(&mut self, from: Location, to: Location, action: Action) {
        self.procedure.edges.push(Edge::hidden(from, to, action));
    }

    pub fn landmark(&mut self, location: Location, site: Site, measure: Vec<Term>) {
        self.procedure.landmarks.insert(location, Landmark { site, measure });
    }

    pub fn check(&mut self, from: Location, to: Location, condition: Term, kind: CheckKind, site: Site) {
        let failure = condition.negated();
        self.edge(from, to, Action::Assume(condition), Role::Passed(kind), &site);
        self.procedure.add_failure(from, failure, &Check { site, kind });
    }

    /// A check that lets the execution go on either way.
    pub fn observe(&mut self, at: Location, condition: &Term, kind: CheckKind, place: Place) {
        if !condition.is_true() {
            let site = self.site(place);
            self.procedure.add_failure(at, condition.negated(), &Check { site, kind });
        }
    }

    /// A check, or an assumption if it is `free`, that leads to a new location.
    pub fn clause(&mut self, from: Location, condition: Term, kind: Option<CheckKind>, source: Source) -> Location {
        let (to, site) = (self.location(), self.site(source.place));
        self.sources[site.index] = source;
        match kind {
            Some(kind) => self.check(from, to, condition, kind, site),
            None => self.edge(from, to, Action::Assume(condition), Role::Statement, &site),
        }
        to
    }
}

//! Everything that verifying a file needs.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::cfg::{Check, Lowered, Program, Site, Source};
use crate::diagnostic::Diagnostic;
use crate::logic::{Name, Term};
use crate::phase::System;
use crate::syntax::Parse;
use crate::text::Span;

/// A procedure at which executions start, and the checks to decide from there.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub program: Program,
    pub checks: Vec<Check>,
    /// Of the two fields above.
    pub fingerprint: u128,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub parse: Arc<Parse>,
    /// All that is known without solving. If one of these makes the file invalid, the rest is empty.
    pub diagnostics: Vec<Diagnostic>,
    /// The declared procedures, with or without a body.
    pub procedures: BTreeMap<Name, Arc<Lowered>>,
    pub entries: Vec<Arc<Entry>>,
    pub system: Option<Arc<System>>,
    pub axioms: Arc<[Term]>,
    pub(super) ticks: OnceLock<Program>,
}

impl Plan {
    /// For a file that could not be read.
    pub fn refused(error: Diagnostic) -> Plan {
        Plan { diagnostics: vec![error], ..Plan::default() }
    }

    pub fn is_invalid(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code.makes_invalid())
    }

    /// A procedure, or the update of a node as `Node.update`.
    pub fn lowered(&self, name: &str) -> Option<&Lowered> {
        self.procedures.get(name).map(|lowered| &**lowered).or_else(|| {
            let system = self.system.as_ref()?;
            system.nodes[system.node_named(name.strip_suffix(".update")?)?].update.as_ref()
        })
    }

    /// The system as a program. Many systems never need it, so it is built on first use.
    pub fn ticks(&self) -> Option<&Program> {
        let system = self.system.as_ref()?;
        Some(self.ticks.get_or_init(|| self.program_from(Arc::new(system.tick_procedure()))))
    }

    pub fn program_from(&self, entry: Arc<crate::cfg::Procedure>) -> Program {
        let find = |name: &Name| self.lowered(name).expect("every callee is lowered").procedure.clone();
        Program::gather(entry, self.axioms.clone(), find)
    }

    pub fn source(&self, site: &Site) -> Source {
        let in_body = self.lowered(&site.owner).and_then(|lowered| lowered.sources.get(site.index).copied());
        in_body.unwrap_or_else(|| Source {
            span: self.system.as_ref().and_then(|system| system.span_of(site)).unwrap_or_default(),
            clause: None,
        })
    }

    pub fn span(&self, site: &Site) -> Span {
        self.source(site).span
    }
}

//! Brings a plan up to date after edits of guards, without a pass over all declarations.

use std::sync::Arc;

use salsa::Database;

use super::imports::Loaded;
use super::queries::{self, File, Piece};
use super::{Plan, system};

/// The last plan, for as long as nothing but the bodies of phases has changed.
pub(super) struct Recent {
    pub root: File,
    pub entry: Option<String>,
    pub plan: Arc<Plan>,
    pub edited: Vec<Piece>,
}

impl Recent {
    /// None if an edit may have a wider effect, or an edited phase has or had a diagnostic of its own.
    pub fn revised(&self, database: &dyn Database, loaded: &Loaded, entry: Option<&str>) -> Option<Plan> {
        let (earlier, is_same) = (&*self.plan, self.root == loaded.root && self.entry.as_deref() == entry);
        if !is_same || earlier.is_invalid() || !loaded.diagnostics.is_empty() {
            return None;
        }
        let (mut system, mut map) = (earlier.system.clone()?, earlier.map.clone());
        map.move_all(loaded.pieces.iter().map(|piece| (piece.id, piece.start)));
        for piece in &self.edited {
            let (id, checked) = (piece.id(database), queries::checked(database, *piece));
            let lowered = system::phase(database, self.root, *piece);
            let had_remarks = earlier.remarks.iter().any(|remark| remark.span.declaration == id);
            if had_remarks || !checked.diagnostics.is_empty() || !lowered.diagnostics.is_empty() {
                return None;
            }
            system = Arc::new(system.with_phase(lowered.value.clone()?)?);
            map.set_parts(id, checked.spans.clone());
        }
        let mut plan = Plan {
            sources: loaded.sources.clone(),
            dialect: earlier.dialect,
            procedures: earlier.procedures.clone(),
            entries: earlier.entries.clone(),
            has_chosen_entries: earlier.has_chosen_entries,
            system: Some(system),
            scope: earlier.scope.clone(),
            definitions: earlier.definitions.clone(),
            layout: earlier.layout.clone(),
            remarks: earlier.remarks.clone(),
            map,
            ..Plan::default()
        };
        plan.locate_diagnostics();
        Some(plan)
    }
}

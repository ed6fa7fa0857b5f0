//! Which checks a run decides.

use crate::db::Plan;
use crate::ir::Check;

/// Names of requirements and covers. Without any, every check is selected.
#[derive(Clone, Debug, Default)]
pub struct Selection(pub Vec<String>);

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, plan: &Plan, check: &Check) -> bool {
        let name = plan.claim(check).and_then(|claim| claim.name.as_deref());
        self.is_everything() || name.is_some_and(|name| self.0.iter().any(|wanted| Selection::names(wanted, name)))
    }

    /// `Over[3].Settles` answers to that, and to any of it without the node or without the indices.
    pub fn names(wanted: &str, name: &str) -> bool {
        let bare: String = name.split(['[', ']']).step_by(2).collect();
        [name, &bare]
            .into_iter()
            .any(|name| name == wanted || name.strip_suffix(wanted).is_some_and(|it| it.ends_with('.')))
    }
}

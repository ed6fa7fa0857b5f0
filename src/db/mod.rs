//! Incremental queries, from a file's text to the problems that the engines decide.

mod plan;
mod queries;

use std::sync::Arc;

pub use plan::{Entry, Plan};
use salsa::{Database, Setter};

use crate::sema::Model;
use crate::syntax::{Dialect, Parse};

/// One file. After an edit, a problem is built again only if a procedure in it changed.
pub struct Analysis {
    database: salsa::DatabaseImpl,
    file: queries::File,
}

impl Analysis {
    pub fn new(text: &str, dialect: Dialect) -> Analysis {
        let database = salsa::DatabaseImpl::new();
        let file = queries::File::new(&database, text.into(), dialect);
        Analysis { database, file }
    }

    pub fn set_text(&mut self, text: &str) {
        if **self.file.text(&self.database) != *text {
            self.file.set_text(&mut self.database).to(text.into());
        }
    }

    /// Frees what the last edit replaced, which the next edit would otherwise have to do first.
    pub fn tidy(&mut self) {
        self.database.trigger_lru_eviction();
    }

    pub fn parse(&self) -> Arc<Parse> {
        queries::parse(&self.database, self.file).clone()
    }

    pub fn model(&self) -> Arc<Model> {
        queries::model(&self.database, self.file).clone()
    }

    /// The result holds no database handle, so solvers can work on it while edits go on.
    pub fn plan(&self) -> Arc<Plan> {
        queries::plan(&self.database, self.file).clone()
    }
}

//! Names and types. Each declaration is checked alone, against the interfaces of the others, and becomes a typed
//! tree with no positions and a source map beside it.

mod check;
mod index;
mod interface;
mod options;
mod scope;
mod source_map;
pub mod typed;
mod types;

pub use check::{Access, Checked, check, check_watch};
pub use index::{Index, Indexed, Namespace, Occurrence, SymbolId};
pub use interface::{DeclarationKind, Interface, SymbolKind};
pub use options::{OPTIONS, Setting};
pub use scope::{Scope, Space, Symbol};
pub use source_map::SourceMap;
pub use types::{Ranged, SIZED_TYPES, Type};

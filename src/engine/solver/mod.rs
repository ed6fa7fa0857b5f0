//! Z3, spoken to in SMT-LIB. Only worker processes load it, so it can always be killed, and a file that needs no
//! solver never pays for loading one.

mod library;
mod pool;
mod reader;
mod recursion;
mod script;
mod session;

pub use library::{library_path, serve, z3_version};
pub use pool::{Lease, Pool};
pub use reader::Expression;
pub use recursion::definitions_among;
pub use script::{Script, stand_alone};
pub use session::{Answer, Session};

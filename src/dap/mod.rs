//! A debug adapter. It records an execution first, so stepping backwards is as cheap as stepping forwards.

mod debugger;
mod findings;
mod history;
mod launch;
mod moments;
mod session;
mod snapshot;
mod timeline;
mod variables;
mod watch;
mod wire;

pub use findings::Fit;
pub use launch::Host;
pub use session::serve;

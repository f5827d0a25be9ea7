//! An MCP server whose client chooses what to make, on terms that the user has set.
//!
//! The server hands each [`Errand`] to a copy of the program as JSON, so nothing that a client
//! says is ever part of a command line.

mod arguments;
mod errand;
mod fence;
mod launcher;
mod server;
mod terms;
mod trusted;

use errand::Errand;
pub use errand::Task;
pub use server::serve;
pub use terms::{Amount, Terms};

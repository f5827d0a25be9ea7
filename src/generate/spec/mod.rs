//! Reads a spec: Markdown as people write it, with optional front matter.

pub(super) mod cues;
mod document;
mod error;
mod front_matter;
mod mention;
mod naming_line;

pub use document::{MAX_BYTES, Spec};
pub use error::{Problem, SpecError};
pub(super) use mention::Mention;
pub(super) use naming_line::NamingLine;

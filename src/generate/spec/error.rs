//! Why a spec cannot be used.

use std::io;
use std::path::PathBuf;

use super::MAX_BYTES;

/// A spec that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the spec {} {problem}", path.display())]
pub struct SpecError {
    /// The spec, as the user named it.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a spec. Each message follows the spec's path.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// There is no such file.
    #[error("does not exist; check the path, or run `infinite init` for a starter spec")]
    Missing,
    /// The path names a directory.
    #[error("is a directory; give the Markdown file first and the output folder second")]
    Directory,
    /// The system refused.
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    /// It has no text beside its front matter.
    #[error("is empty; describe in it what to make")]
    Empty,
    /// It is no text.
    #[error("is a binary file; save it as Markdown or plain text in UTF-8")]
    Binary,
    /// It is text in another encoding, first seen on this line.
    #[error("is not valid UTF-8 (line {0}); save it as UTF-8, or as UTF-16 with a byte-order mark")]
    Encoding(usize),
    /// It is larger than [`MAX_BYTES`].
    #[error("is over the limit of {} MiB; shorten it, since every agent reads all of it", MAX_BYTES >> 20)]
    TooLarge,
    /// Its front matter is wrong.
    #[error("has a mistake in its front matter on line {line}: {message}")]
    FrontMatter {
        /// Counted from 1 in the whole file.
        line: usize,
        /// The cause.
        message: String,
    },
}

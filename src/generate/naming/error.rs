//! Why variants cannot be named.

use std::path::PathBuf;

use super::pattern::{MAX_BYTES, MAX_DIGITS, MAX_VARYING_PARTS};

/// Why a text is no usable pattern. Each variant holds the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    /// It is absolute or climbs up.
    #[error("`{0}` leaves the output folder; give a plain name such as `card_{{n}}.html`")]
    Escapes(String),
    /// It has more than one component.
    #[error(
        "`{0}` is a path; give one name, such as `card_{{n}}.html` or `card_{{n}}/`, and put \
         the folders in OUT"
    )]
    Nested(String),
    /// It starts with a dot.
    #[error("`{0}` is hidden, like the state folder `.infinite`; drop the leading dot")]
    Hidden(String),
    /// Nothing in it varies.
    #[error("`{0}` gives every variant the same name; add `{{n}}`, as in `card_{{n}}.html`")]
    Constant(String),
    /// Its number could not be read back.
    #[error("`{0}` has the number twice; keep one")]
    TwoNumbers(String),
    /// It has a stray bracket, a wildcard or a control character.
    #[error("`{0}` has a stray {1:?}; write varying parts as `{{n}}`, `{{n:03}}` or `{{name}}`")]
    Stray(String, char),
    /// Its names could be too long for a file system.
    #[error(
        "`{0}` is too long; a pattern may have {MAX_BYTES} bytes, {MAX_VARYING_PARTS} varying \
         parts and {MAX_DIGITS} digits of padding"
    )]
    TooLong(String),
}

/// Why no pattern could be chosen. `--name` settles each case.
#[derive(Debug, thiserror::Error)]
pub enum NamingError {
    /// The spec has naming lines that disagree.
    #[error(
        "the spec names its output in two ways, `{}` on line {} and `{}` on line {}; choose with \
         --name, such as --name '{}'", .0.0, .0.1, .1.0, .1.1, .0.0
    )]
    TwoLines((String, usize), (String, usize)),
    /// The spec names nothing and the folder holds several series.
    #[error(
        "the spec does not name its output, and {} holds two series, `{first}` and `{second}`; \
         choose with --name, such as --name '{first}'", out.display()
    )]
    TwoSeries {
        /// The output folder.
        out: PathBuf,
        /// The largest series.
        first: String,
        /// The next largest.
        second: String,
    },
    /// The spec's pattern cannot be used.
    #[error("the name on line {0} of the spec cannot be used: {1}, or pass --name")]
    Unusable(usize, PatternError),
    /// `files:` stands beside a pattern for single files.
    #[error(
        "the spec's front matter lists `files:`, but `{0}` names single files; end the name with \
         `/` instead of an extension, or pass --name"
    )]
    FilesOfAFile(String),
    /// `--name` is no pattern.
    #[error("--name cannot be used: {0}")]
    Flag(#[from] PatternError),
    /// The pattern, a part of it that is no column, and the table's columns.
    #[error(
        "the name `{0}` cannot be filled, since the table has no column `{1}`; it has {2}. Choose among them with --name"
    )]
    NoColumn(String, String, String),
    /// A row has several variants, and the pattern no number.
    #[error("`{0}` gives all the variants of a row one name; add `{{n}}` to it with --name")]
    OneNamePerRow(String),
    /// The pattern, the keys of two rows that it cannot tell apart, and the key column.
    #[error("`{0}` gives the rows `{a}` and `{b}` the same names; add `{{{2}}}` to it with --name", a = .1[0], b = .1[1])]
    RowsAlike(String, [String; 2], String),
}

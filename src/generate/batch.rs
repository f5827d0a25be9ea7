//! A run over a table: so many variants for each row.

use std::collections::HashMap;

use super::input::{Table, template};
use super::naming::{NamingError, Pattern, RowNames};
use super::spec::Spec;

/// A table, with the names of its variants.
#[derive(Debug)]
pub struct Batch {
    pub(super) table: Table,
    pub(super) names: RowNames,
    pub(super) per_row: u64,
    /// The name pattern and the key column. Records of rows hold only while these stay the same.
    pub(super) series: String,
    /// The spec asks for some column. If it does not, makers are given the whole row.
    pub(super) is_named_in_spec: bool,
    rows_by_key: HashMap<String, usize>,
}

impl Batch {
    /// Fails unless `pattern` gives each of `per_row` variants of each row a name of its own.
    pub fn new(
        table: Table,
        spec: &Spec,
        pattern: &Pattern,
        per_row: u64,
    ) -> Result<Self, NamingError> {
        let rows_by_key = (0..table.height()).map(|row| (table.key(row).to_owned(), row)).collect();
        let series = format!("{pattern} by {}", template::plain_name(table.key_column()));
        let is_named_in_spec =
            template::names(&spec.plain_text).any(|name| table.column(name).is_some());
        Ok(Self {
            names: RowNames::new(pattern, &table, per_row)?,
            table,
            is_named_in_spec,
            per_row,
            series,
            rows_by_key,
        })
    }

    /// How many rows the table has.
    pub fn height(&self) -> usize {
        self.table.height()
    }

    pub(super) fn row_of(&self, key: &str) -> Option<usize> {
        self.rows_by_key.get(key).copied()
    }

    /// What the user should know before paying: words in braces that may be misspelt columns.
    pub fn doubt(&self, spec: &Spec) -> Option<String> {
        let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
        let mut unknown: Vec<_> = template::names(&spec.plain_text)
            .filter(|name| *name != "n" && is_word(name) && self.table.column(name).is_none())
            .map(|name| format!("{{{name}}}"))
            .collect();
        unknown.sort_unstable();
        unknown.dedup();
        unknown.truncate(8);
        let (braces, columns) = (unknown.join(", "), self.table.listed());
        (!unknown.is_empty()).then(|| {
            format!("{braces} in the spec stays as it is, since the table has only {columns}")
        })
    }
}

//! A run over a table: so many variants for each row.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::input::{Row, Table, template};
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

    /// The row and number that this batch would give `name`.
    pub fn place_of(&self, name: &str) -> Option<(Row, u64)> {
        let mut places = (0..self.table.height())
            .flat_map(|row| (1..=self.per_row).map(move |number| (row, number)));
        let (row, number) = places
            .find(|&(row, number)| self.names.name(row, number).eq_ignore_ascii_case(name))?;
        Some((self.table.row(row), number))
    }

    /// The row with this key.
    pub fn row(&self, key: &str) -> Option<Row> {
        Some(self.table.row(self.row_of(key)?))
    }

    /// Words in braces in the spec that may be misspelt columns, for the user to hear of. If no
    /// column is named at all, that is an error: the header or the spec must be wrong.
    pub fn doubt(&self, spec: &Spec) -> Result<Option<String>, String> {
        let is_word = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c))
        };
        let unknown = template::names(&spec.plain_text)
            .filter(|name| *name != "n" && is_word(name) && self.table.column(name).is_none());
        let unknown: IndexSet<_> = unknown.map(|name| format!("{{{name}}}")).collect();
        let (braces, columns) =
            (Vec::from_iter(unknown.into_iter().take(8)).join(", "), self.table.listed());
        match (braces.is_empty(), self.is_named_in_spec) {
            (true, _) => Ok(None),
            (false, true) => Ok(Some(format!(
                "{braces} in the spec stays as it is, since the table has only {columns}"
            ))),
            (false, false) => Err(format!(
                "the spec has {braces}, and names none of the table's columns: {columns}; check its first line, or name one in braces"
            )),
        }
    }
}

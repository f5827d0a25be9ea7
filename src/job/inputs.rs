//! The files and values that an order gives besides its spec.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::JobError;
use crate::generate::Count;
use crate::generate::input::{Reference, Table, directions};
use crate::types::Direction;

/// What is named in an order.
#[derive(Clone, Debug, Default)]
pub struct GivenInputs {
    /// A CSV or JSON Lines file: the count is then made for each of its rows.
    pub each: Option<PathBuf>,
    /// The column that tells its rows apart, if not the first.
    pub key: Option<String>,
    /// Keys and values, for `{key}` in the spec and in the name pattern.
    pub variables: Vec<(String, String)>,
    /// Text files that every maker gets.
    pub context: Vec<PathBuf>,
    /// A file of directions, to be used before any other.
    pub directions: Option<PathBuf>,
    /// A record of the folder's variants, to read and to add to.
    pub ledger: Option<PathBuf>,
}

/// The same, read, so that a resume does not depend on the files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inputs {
    pub table: Option<Table>,
    pub variables: Vec<(String, String)>,
    pub references: Vec<Reference>,
    pub directions: Vec<Direction>,
    pub ledger: Option<PathBuf>,
}

impl GivenInputs {
    pub(super) fn read(self, count: Count) -> Result<Inputs, JobError> {
        let Self { each, key, variables, context, directions, ledger } = self;
        let table = each.map(|path| Table::read(&path, key.as_deref())).transpose()?;
        if let Some(table) = &table {
            let per_row = count.fixed().ok_or(JobError::EndlessBatch)?;
            if per_row.saturating_mul(table.height() as u64) > Count::MAX {
                return Err(JobError::LargeBatch(per_row, table.height()));
            }
        }
        Ok(Inputs {
            table,
            variables,
            references: context
                .iter()
                .map(|path| Reference::read(path))
                .collect::<Result<_, _>>()?,
            directions: directions
                .map(|path| directions::read(&path))
                .transpose()?
                .unwrap_or_default(),
            ledger,
        })
    }
}

//! What can go wrong with a state folder, in words that name the remedy.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;
use rustix::fs::{StatVfs, statvfs};

use crate::types::Stop;

/// With fewer bytes free than this, a disk counts as full.
const LEAST_ROOM: u64 = 256 << 10;

/// A state folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another run holds it.
    #[error("another run is at work in {0}; wait for it, or end it with `infinite stop`")]
    Busy(PathBuf),
    /// There is no room to write.
    #[error(
        "the disk that holds {0} is full; published variants are safe, so free some space and resume"
    )]
    Full(PathBuf),
    /// The database is not as it was written.
    #[error(
        "the records in {0} are damaged ({1}); published variants are safe, and a new run sets the records aside and numbers on from the files"
    )]
    Damaged(PathBuf, String),
    /// A later release wrote it.
    #[error("{0} was written by a newer release of infinite; upgrade to use it")]
    Newer(PathBuf),
    /// The system refused something else.
    #[error("cannot use {0}: {1}")]
    Unusable(PathBuf, String),
}

/// A low-level error that can say what it means for the folder in which it happened.
pub trait Cause {
    fn in_folder(self, path: &Path) -> StoreError;
}

impl Cause for io::Error {
    fn in_folder(self, path: &Path) -> StoreError {
        match self.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                StoreError::Full(path.to_owned())
            }
            _ => StoreError::Unusable(path.to_owned(), self.to_string()),
        }
    }
}

impl Cause for rusqlite::Error {
    fn in_folder(self, path: &Path) -> StoreError {
        // SQLite reports some failures to grow a file as plain I/O errors.
        match (self.sqlite_error_code(), &self) {
            (Some(ErrorCode::DiskFull), _) => StoreError::Full(path.to_owned()),
            (Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen), _) if has_no_room(path) => {
                StoreError::Full(path.to_owned())
            }
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (
                _,
                Self::FromSqlConversionFailure(..)
                | Self::InvalidColumnType(..)
                | Self::Utf8Error(..),
            ) => StoreError::Damaged(path.to_owned(), self.to_string()),
            _ => StoreError::Unusable(path.to_owned(), self.to_string()),
        }
    }
}

/// File systems that do not count their blocks report none at all.
pub fn has_no_room(path: &Path) -> bool {
    let is_full = |disk: StatVfs| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM
    };
    statvfs(path).is_ok_and(is_full)
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Error(error.to_string())
    }
}

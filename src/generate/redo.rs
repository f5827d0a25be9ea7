//! Making one variant again, in place of the one that is there.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::input::Row;
use super::memory::exists;
use super::{Variant, publish};
use crate::gate::Exhibit;
use crate::store::StateFolder;
use crate::types::Direction;

/// The variant to replace, and what the user wants changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redo {
    /// Its name.
    #[serde(deserialize_with = "super::naming::stored::plain")]
    pub name: String,
    pub(super) number: u64,
    pub(super) direction: Option<Direction>,
    /// The table row that it is made for.
    pub row: Option<Row>,
    pub(super) note: Option<String>,
    /// The old text, for a maker that has a note to follow and no tools to read with.
    pub(super) old_text: Option<String>,
}

/// Where the old variant is kept once its replacement is ready.
pub(super) struct Replaced {
    path: PathBuf,
    aside: PathBuf,
}

impl Redo {
    /// The order to replace `variant`, with the same name and direction.
    pub fn new(variant: Variant, note: Option<String>) -> Self {
        let Variant { name, path, number, direction, row, .. } = variant;
        let old_text = note
            .as_ref()
            .and_then(|_| Some(Exhibit::of(&path)).filter(|it| it.is_whole).map(|it| it.text));
        Self { name, number: number.unwrap_or(1), direction, row, note, old_text }
    }
}

impl Replaced {
    pub fn of(folder: &StateFolder, run: i64, name: &str) -> Self {
        Self { path: folder.parent().join(name), aside: folder.replaced_by(run).join(name) }
    }

    /// Moves the old variant out of the way, unless it is gone already.
    pub fn set_aside(&self) -> io::Result<()> {
        fs::create_dir_all(self.aside.parent().unwrap_or(&self.aside))?;
        if exists(&self.path) { publish::rename_new(&self.path, &self.aside) } else { Ok(()) }
    }

    /// Brings it back, unless something else has its name.
    pub fn put_back(&self) -> io::Result<()> {
        match exists(&self.aside) && !exists(&self.path) {
            true => publish::rename_new(&self.aside, &self.path),
            false => Ok(()),
        }
    }

    pub fn aside(&self) -> &Path {
        &self.aside
    }
}

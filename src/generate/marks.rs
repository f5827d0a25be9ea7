//! The user's stars and rejections.
//!
//! They are given while a run holds the database, and in folders that have none, so they have a
//! file of their own. It is replaced whole, and a reader needs no lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::store::{StateFolder, StoreError};

const VERSION: u32 = 1;

/// What the user thinks of a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// More like this.
    Star,
    /// Fewer like this.
    Reject,
}

#[derive(Serialize, Deserialize)]
struct Stored<Marks> {
    version: u32,
    marks: Marks,
}

/// Every mark in `out`, by the variant's name. The variant may have been deleted since.
pub fn marks(out: &Path) -> Result<BTreeMap<String, Mark>, StoreError> {
    let path = StateFolder::under(out)?.marks();
    let unusable = |cause: String| StoreError::Unusable(path.clone(), cause);
    let damaged = |cause| unusable(format!("{cause}; delete it to go on without your stars"));
    let text = match fs::read(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(BTreeMap::new());
        }
        text => text.map_err(|cause| unusable(cause.to_string()))?,
    };
    let stored: Stored<serde_json::Value> = serde_json::from_slice(&text).map_err(damaged)?;
    if stored.version > VERSION {
        return Err(StoreError::Newer(path));
    }
    serde_json::from_value(stored.marks).map_err(damaged)
}

/// Gives the variant called `name` a mark, or with `None` takes its mark away.
pub fn set_mark(out: &Path, name: &str, mark: Option<Mark>) -> Result<(), StoreError> {
    if marks(out)?.get(name) == mark.as_ref() {
        return Ok(());
    }
    let folder = StateFolder::under(out)?;
    let lock = || {
        folder.create()?;
        let lock = File::create(folder.marks().with_extension("lock"))?;
        lock.lock().map(|()| lock)
    };
    let _lock = lock().map_err(|cause| folder.error(cause))?;
    let mut marks = marks(out)?;
    match mark {
        Some(mark) => marks.insert(name.to_owned(), mark),
        None => marks.remove(name),
    };
    let save = || -> std::io::Result<()> {
        let next = folder.marks().with_extension("next");
        fs::write(&next, serde_json::to_vec_pretty(&Stored { version: VERSION, marks })?)?;
        File::open(&next)?.sync_all()?;
        fs::rename(next, folder.marks())
    };
    save().map_err(|cause| folder.error(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_given_at_once_are_all_kept() {
        let out = tempfile::tempdir().unwrap();
        let out = out.path();
        std::thread::scope(|scope| {
            for n in 0..8 {
                scope.spawn(move || set_mark(out, &format!("v{n}"), Some(Mark::Star)).unwrap());
            }
        });
        set_mark(out, "v0", None).unwrap();
        set_mark(out, "v1", Some(Mark::Reject)).unwrap();
        let marks = marks(out).unwrap();
        assert_eq!((marks.len(), marks["v1"], marks["v7"]), (7, Mark::Reject, Mark::Star));
    }

    #[test]
    fn marks_of_a_later_release_are_not_overwritten() {
        let out = tempfile::tempdir().unwrap();
        set_mark(out.path(), "v1", Some(Mark::Star)).unwrap();
        let file = StateFolder::under(out.path()).unwrap().marks();
        fs::write(file, r#"{"version":2,"marks":[]}"#).unwrap();
        assert!(matches!(set_mark(out.path(), "v1", None), Err(StoreError::Newer(_))));
    }
}

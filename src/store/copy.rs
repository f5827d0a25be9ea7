//! Copies work from one folder to another.

use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

/// Copies a file, or a directory's plain files and folders.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let inner = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let target = to.components().chain(inner.components()).collect::<std::path::PathBuf>();
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

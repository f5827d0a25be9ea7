//! Claude Code loads every `.md` file below `.claude/agents` and its neighbours, in hidden and
//! ignored folders too. So in a state folder there, Markdown at rest has another extension.

use std::fs;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "inert";

/// Renames each `NAME.md` below `folder` to `NAME.md.inert`, if Claude Code would load it.
pub fn make_inert(folder: &Path) {
    for file in files_in_reach(folder, "md") {
        let _ = fs::rename(&file, file.with_added_extension(EXTENSION));
    }
}

/// Undoes [`make_inert`].
pub fn revive(folder: &Path) {
    for file in files_in_reach(folder, EXTENSION) {
        let _ = fs::rename(&file, file.with_extension(""));
    }
}

fn files_in_reach(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let is_loaded = |path: &Path| {
        path.to_string_lossy().replace("/.claude/worktrees/", "/").contains("/.claude/")
    };
    if !is_loaded(folder) && !folder.canonicalize().is_ok_and(|real| is_loaded(&real)) {
        return Vec::new();
    }
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path());
    files.filter(|file| file.extension().is_some_and(|it| it == extension)).collect()
}

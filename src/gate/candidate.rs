//! The gates that need only the files: present, plain, within size, complete and well-formed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::{Rejection, format};
use crate::types::Reason;

const MAX_BYTES: u64 = 64 << 20;
pub const MAX_ENTRIES: usize = 10_000;
/// Files that do their job by existing.
const MAY_BE_EMPTY: [&str; 5] = ["__init__.py", "py.typed", ".gitkeep", ".keep", ".nojekyll"];

/// What a candidate has to be.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    /// One file.
    File,
    /// A directory that holds at least these paths.
    Directory(&'a [String]),
}

/// Passes the candidate at `path`, or says what is wrong with it.
pub fn inspect(path: &Path, shape: Shape<'_>) -> Result<(), Rejection> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let metadata = fs::symlink_metadata(path).map_err(|_| not_written(path, &name))?;
    require_plain(metadata.is_file() || metadata.is_dir(), &name)?;
    match (shape, metadata.is_dir()) {
        (Shape::File, true) => {
            Err(invalid(format!("{name} is a directory, and should be one file")))
        }
        (Shape::Directory(_), false) => {
            Err(invalid(format!("{name} is a file, and should be a directory")))
        }
        (Shape::File, false) if metadata.nlink() > 1 => {
            Err(invalid(format!("{name} is a link to another file")))
        }
        (Shape::File, false) => {
            require_small(metadata.len(), &name).and_then(|()| require_content(path, &name))
        }
        (Shape::Directory(required), true) => inspect_directory(path, &name, required),
    }
}

fn inspect_directory(path: &Path, name: &str, required: &[String]) -> Result<(), Rejection> {
    let (mut bytes, mut top_files) = (0, Vec::new());
    for (index, entry) in WalkDir::new(path).min_depth(1).into_iter().enumerate() {
        let unreadable = |error| invalid(format!("{name} cannot be read: {error}"));
        let entry = entry.map_err(unreadable)?;
        let metadata = entry.metadata().map_err(unreadable)?;
        let inner = entry.path().strip_prefix(path).unwrap_or(entry.path()).to_string_lossy();
        require_plain(metadata.is_file() || metadata.is_dir(), &inner)?;
        if index >= MAX_ENTRIES {
            return Err(invalid(format!("{name} holds more than {MAX_ENTRIES} files")));
        }
        if metadata.is_file() {
            bytes += metadata.len();
            require_small(bytes, name)?;
            top_files.extend(
                (entry.depth() == 1 && format::is_judged(&inner)).then(|| inner.into_owned()),
            );
        }
    }
    let absent: Vec<_> =
        required.iter().filter(|file| !path.join(file).exists()).map(String::as_str).collect();
    if !absent.is_empty() {
        return Err(Rejection::new(Reason::Missing, format!("{name} lacks {}", absent.join(", "))));
    }
    if bytes == 0 {
        return Err(Rejection::new(Reason::Missing, format!("{name} is empty")));
    }
    // Deeper files that nobody asked for may be templates or fixtures, malformed on purpose.
    let mut files = if required.is_empty() { top_files.iter() } else { required.iter() };
    files.try_for_each(|file| {
        let path = path.join(file);
        let exempt = path.is_dir() || MAY_BE_EMPTY.iter().any(|name| path.ends_with(name));
        if exempt { Ok(()) } else { require_content(&path, file) }
    })
}

fn require_plain(is_plain: bool, name: &str) -> Result<(), Rejection> {
    if !is_plain {
        return Err(invalid(format!(
            "{name} is a link or a special file; only plain files are published"
        )));
    }
    Ok(())
}

fn require_small(bytes: u64, name: &str) -> Result<(), Rejection> {
    if bytes > MAX_BYTES {
        return Err(invalid(format!("{name} is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(())
}

fn require_content(path: &Path, name: &str) -> Result<(), Rejection> {
    let bytes =
        fs::read(path).map_err(|error| invalid(format!("{name} cannot be read: {error}")))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if text.trim().is_empty() {
        return Err(Rejection::new(Reason::Missing, format!("{name} is empty")));
    }
    if is_malformed && format::must_be_unicode(name) {
        return Err(invalid(format!("{name} is not valid UTF-8")));
    }
    format::verify(name, &text).map_err(|fault| invalid(format!("{name} {fault}")))
}

/// Agents that miss the path usually write beside it, which tells the retry what to correct.
fn not_written(path: &Path, name: &str) -> Rejection {
    let others =
        path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let others: Vec<_> =
        others.take(3).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let instead =
        if others.is_empty() { String::new() } else { format!(", only {}", others.join(", ")) };
    Rejection::new(Reason::Missing, format!("the agent did not write {name}{instead}"))
}

fn invalid(detail: String) -> Rejection {
    Rejection::new(Reason::Invalid, detail)
}

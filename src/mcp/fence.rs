//! Keeps a client's paths inside the current folder, which is the server's.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::project::resolve;
use crate::store::StateFolder;
use crate::types::holds_keys;

/// Below this depth a state folder holds only agents' work, which the gates look at.
const OWN_STATE_DEPTH: usize = 2;

/// Where `path` really is, relative to the server's folder.
pub fn inside(path: &Path) -> Result<PathBuf, String> {
    let refuse = |why: &str| Err(format!("cannot use `{}`: {why}", path.display()));
    let root = std::env::current_dir().map_err(|cause| cause.to_string())?;
    let real = resolve(&root.join(path));
    // What is left of a link or of `..` leads through something that does not exist yet.
    let is_settled = !real.ancestors().any(Path::is_symlink)
        && !real.components().any(|part| part == Component::ParentDir);
    let Some(inner) = real.strip_prefix(&root).ok().filter(|_| is_settled) else {
        return refuse(&format!("it does not stay inside {}", root.display()));
    };
    if inner.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
        return refuse("hidden files and folders hold keys and tools' settings; choose another");
    }
    match inner.as_os_str().as_encoded_bytes() {
        _ if holds_keys(inner) => refuse("it may hold keys"),
        _ if path.as_os_str().is_empty() => refuse("give a path"),
        [b'-', ..] => refuse("it looks like a flag, and this server takes none from its client"),
        [] => Ok(".".into()),
        _ => Ok(inner.to_owned()),
    }
}

/// The same for a folder whose state is to be used.
pub fn with_state(out: &Path) -> Result<PathBuf, String> {
    let out = inside(out)?;
    let state = StateFolder::under(&out).map_err(|error| error.to_string())?;
    match links(state.path(), OWN_STATE_DEPTH).next() {
        Some(link) => Err(format!("{} is a link, and no run makes one; remove it", link.display())),
        None => Ok(out),
    }
}

/// The same for a folder whose variants are to be read too.
pub fn with_variants(out: &Path) -> Result<PathBuf, String> {
    let out = with_state(out)?;
    links(&out, 1).try_for_each(|link| inside(&link).map(drop))?;
    Ok(out)
}

fn links(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.is_symlink())
}

//! Turns a one-shot reply into the candidate that an agent with tools would have written.

use std::fs;
use std::io;
use std::path::Path;

use super::reply::unwrap_reply;
use super::reply_files::unwrap_files;
use super::{Exhibit, Rejection, Shape};

/// Writes what `reply` holds at `candidate`. `extension` is a file's, in lower case. A revision of
/// a directory may leave out the files that stay as they are.
pub fn stage_reply(
    reply: &str,
    candidate: &Path,
    shape: Shape<'_>,
    extension: &str,
    is_revision: bool,
) -> io::Result<Result<(), Rejection>> {
    let name = candidate.file_name().unwrap_or_default().to_string_lossy();
    let files = match shape {
        // A model that was shown a file may answer in the same tags.
        Shape::File => unwrap_reply(Exhibit::untagged(reply).unwrap_or(reply), extension)
            .map(|it| vec![(candidate.to_owned(), it)]),
        Shape::Directory(_) => unwrap_files(reply, &name).map(|files| {
            files.into_iter().map(|(path, it)| (candidate.join(path), it.to_owned())).collect()
        }),
    };
    let files = match files {
        Ok(files) => files,
        Err(rejection) => return Ok(Err(rejection)),
    };
    // Anything at that path is not the reply, and a link there must not be written through.
    match fs::symlink_metadata(candidate) {
        Ok(found) if found.is_dir() && is_revision => {}
        Ok(found) if found.is_dir() => fs::remove_dir_all(candidate)?,
        Ok(_) => fs::remove_file(candidate)?,
        Err(_) => {}
    }
    for (path, content) in files {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)?;
    }
    Ok(Ok(()))
}

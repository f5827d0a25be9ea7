//! The files that a page may load, arranged as they will be once it is published.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use walkdir::WalkDir;

/// Nothing listens there: requests are answered over the pipe. Unlike a file's, this origin allows
/// modules, and a name under `localhost` is a secure context.
pub(super) const ORIGIN: &str = "http://variant.localhost";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MOST_SEARCHED: usize = 2000;

/// A variant that is seen as if it were somewhere else.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// Where the file or directory is.
    pub staged: &'a Path,
    /// The absolute path at which it will be.
    pub published: &'a Path,
}

impl Site<'_> {
    /// The address of `page`, which is the staged variant or a file in it.
    pub(super) fn url_of(&self, page: &Path) -> String {
        let inner = page.strip_prefix(self.staged).unwrap_or(page);
        format!("{ORIGIN}{}", url_path(&within(self.published, inner)))
    }

    /// The file behind `url`, if a request of this DevTools resource type may have it. A page may
    /// read its folder. From further away it may only use scripts, styles and media, and nowhere
    /// is it given a hidden file.
    pub(super) fn file_at(&self, url: &str, resource: &str) -> Option<PathBuf> {
        let path = url.strip_prefix(ORIGIN)?.split(['?', '#']).next()?;
        let path = PathBuf::from(OsStr::from_bytes(&percent_decode_str(path).collect::<Vec<_>>()));
        let shared = path.iter().zip(self.published).take_while(|(a, b)| a == b).count();
        if crate::types::holds_keys(&path)
            || path.iter().skip(shared).any(|part| part.as_bytes().starts_with(b"."))
        {
            return None;
        }
        if let Ok(inner) = path.strip_prefix(self.published) {
            return Some(within(self.staged, inner));
        }
        let kind = media_type(&path);
        let is_asset = ["javascript", "css", "image/", "font", "audio/", "video/"]
            .iter()
            .any(|asset| kind.contains(asset));
        let is_used = matches!(resource, "Script" | "Stylesheet" | "Image" | "Font" | "Media");
        (path.starts_with(self.published.parent()?) || (is_asset && is_used)).then_some(path)
    }
}

/// Unlike `join`, this adds no slash to a file for an empty `inner`.
fn within(root: &Path, inner: &Path) -> PathBuf {
    root.iter().chain(inner).collect()
}

/// Whether a file of this name is an HTML page.
pub fn is_page(name: impl AsRef<Path>) -> bool {
    let extension = name.as_ref().extension().unwrap_or_default();
    ["html", "htm", "xhtml"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

/// The variant itself if it is a page, or the shallowest page in a directory, the index first.
pub fn page_in(variant: &Path) -> Option<PathBuf> {
    let walk = WalkDir::new(variant).follow_root_links(false).max_depth(3).into_iter();
    let entries = walk.filter_entry(|entry| {
        let name = entry.file_name();
        entry.depth() == 0 || !(name.as_bytes().starts_with(b".") || name == "node_modules")
    });
    let pages = entries.flatten().take(MOST_SEARCHED);
    let pages = pages.filter(|entry| entry.file_type().is_file() && is_page(entry.path()));
    let ranked = pages.map(|page| {
        let is_index = page.path().file_stem().is_some_and(|it| it.eq_ignore_ascii_case("index"));
        (page.depth(), !is_index, page.into_path())
    });
    ranked.min().map(|(.., path)| path)
}

/// `path` as it stands in a URL.
pub fn url_path(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
}

/// The `Content-Type` for a file of this name.
pub fn media_type(path: &Path) -> String {
    match mime_guess::from_path(path).first_or_text_plain() {
        text if text.type_() == "text" => format!("{text}; charset=utf-8"),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_reads_its_folder_and_only_uses_what_is_further_away() {
        let site = Site { staged: "/stage/v 1".as_ref(), published: "/.p/out/v 1".as_ref() };
        let file = |path: &str, resource| site.file_at(&format!("{ORIGIN}{path}"), resource);
        assert_eq!(file("/.p/out/v%201/a.js?x#y", "Fetch"), Some("/stage/v 1/a.js".into()));
        assert_eq!(file("/.p/out/data.json", "Fetch"), Some("/.p/out/data.json".into()));
        assert_eq!(file("/.p/lib/a.js", "Script"), Some("/.p/lib/a.js".into()));
        for (path, resource) in [
            ("/.p/lib/a.js", "Fetch"),
            ("/.p/keys.json", "Script"),
            ("/.p/out/.infinite/state.db", "Fetch"),
            ("/.p/out/v%201/..%2F..%2Fkeys.json", "Fetch"),
        ] {
            assert_eq!(file(path, resource), None, "{path}");
        }
    }
}

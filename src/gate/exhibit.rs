//! A candidate as text, for an agent that has no tools to read it with.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use unicode_segmentation::UnicodeSegmentation;
use walkdir::WalkDir;

use crate::types::first_bytes;

/// About 60,000 tokens.
const MAX_BYTES: usize = 240 << 10;
const MAX_REMARK_BYTES: usize = 600;

/// A file, or the files of a directory.
#[derive(Debug, PartialEq, Eq)]
pub struct Exhibit {
    /// Each file between tags that name it.
    pub text: String,
    /// No file had to be cut short or left out.
    pub is_whole: bool,
}

impl Exhibit {
    /// Reads the work at `path`. Where it is too large, the smallest files are shown whole.
    pub fn of(path: &Path) -> Self {
        let entries =
            WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_file());
        let mut files: Vec<_> = entries
            .map(|it| (fs::metadata(it.path()).map_or(0, |it| it.len()), it.into_path()))
            .collect();
        files.sort_unstable();
        let mut exhibit = Self { text: String::new(), is_whole: true };
        for (size, file) in files {
            let room = MAX_BYTES.saturating_sub(exhibit.text.len());
            let content = (room > 0).then(|| fs::read_to_string(&file).ok()).flatten();
            let shown = first_bytes(content.as_deref().unwrap_or_default(), room);
            let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
            let name = file.strip_prefix(root).unwrap_or(&file);
            let rest = match size.saturating_sub(shown.len() as u64) {
                0 => String::new(),
                bytes => format!("\n[{bytes} more bytes are not shown]"),
            };
            exhibit.is_whole &= rest.is_empty();
            if room > 0 {
                exhibit.text +=
                    &format!("<file path={name:?}>\n{}{rest}\n</file>\n", shown.trim_end());
            }
        }
        exhibit
    }

    /// What stands between the tags, if `text` is one file as an exhibit shows it.
    pub fn untagged(text: &str) -> Option<&str> {
        let (_, content) = text.trim().strip_prefix("<file path=")?.split_once('\n')?;
        content.strip_suffix("</file>")
    }

    /// Whether this is a remark about `original` in place of a new version: short, and in other words.
    pub fn is_remark_on(&self, original: &Self) -> bool {
        let words = |exhibit: &'_ Self| -> HashSet<String> {
            let lines = exhibit
                .text
                .lines()
                .filter(|line| !line.starts_with("<file path=") && *line != "</file>");
            lines.flat_map(str::unicode_words).map(str::to_lowercase).collect()
        };
        let (new, old) = (words(self), words(original));
        self.text.len() < MAX_REMARK_BYTES
            && new.intersection(&old).count() * 3 < new.len().max(old.len())
    }
}

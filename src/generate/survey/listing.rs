//! The names in a folder.

use std::path::Path;
use std::{fs, io};

use crate::generate::naming::{Family, families};

/// The visible entries of a folder, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing(Vec<(String, bool)>);

impl Listing {
    /// Reads `out` in one pass. An absent folder is empty. Hidden names and those that are not
    /// Unicode are left out, since no pattern makes them.
    pub fn read(out: &Path) -> io::Result<Self> {
        let entries = match fs::read_dir(out) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            entries => entries?,
        };
        let mut found = Vec::new();
        for entry in entries {
            let entry = entry?;
            let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
            found.extend(entry.file_name().into_string().ok().map(|name| (name, is_dir)));
        }
        Ok(found.into_iter().collect())
    }

    /// Each name, with whether it is a directory. A link to a directory is not one.
    pub fn entries(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().map(|(name, is_dir)| (name.as_str(), *is_dir))
    }

    /// The series in the folder, the largest first. Names that merely share a word, and a lone
    /// numbered name, count only if they are a good part of the folder.
    pub(in crate::generate) fn families(&self) -> Vec<Family> {
        let mut families = families(self.entries());
        families.retain(|family| match family.pattern.has_number() {
            true => family.members > 1 || self.0.len() <= 3,
            false => family.members > 2 && family.members * 2 > self.0.len(),
        });
        families
    }
}

impl<S: Into<String>> FromIterator<(S, bool)> for Listing {
    fn from_iter<I: IntoIterator<Item = (S, bool)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(name, is_dir)| (name.into(), is_dir));
        let mut visible: Vec<(String, bool)> =
            entries.filter(|(name, _)| !name.starts_with('.')).collect();
        visible.sort_unstable();
        Self(visible)
    }
}

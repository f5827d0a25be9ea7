//! What is kept of a variant in order to recognise a copy of it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::concept::{self, Title};
use super::files::{self, Content};
use super::meaning::{Embed, Meaning};
use super::reading::{Dialect, Format, Reading};
use super::sketch::Sketch;
use super::words::{Class, chain, short};

/// Beyond this much text in a variant, and this many files, files are only hashed.
const MOST_BYTES: usize = 4 << 20;
const MOST_PARTS: usize = 48;

/// A variant's fingerprint. Its size is bounded, whatever the variant's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub(super) parts: Vec<Part>,
    /// The hashes of the files that were not read as text, summed.
    pub(super) opaque: u64,
    /// Of the file that says most, if it was embedded.
    pub(super) meaning: Option<Meaning>,
}

/// One text file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Equal for files that differ only in layout.
    pub digest: u64,
    /// See [`Reading::essence`].
    pub essence: Option<u32>,
    /// Its text is mostly coordinates.
    pub is_drawing: bool,
    pub text: Sketch,
    pub code: Sketch,
    pub title: Option<Title>,
}

impl Fingerprint {
    /// Changes whenever the same files would give other stored bytes or index keys.
    pub const VERSION: u32 = 1;

    /// Reads a file or a directory that goes by `title`. What cannot be read is left out.
    pub fn read(path: &Path, title: Option<&str>, embed: Option<Embed<'_>>) -> Self {
        let (mut fingerprint, mut room) = (Self::default(), MOST_BYTES);
        let mut opening = String::new();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        for file in files::within(path) {
            let most_bytes = if fingerprint.parts.len() < MOST_PARTS { room } else { 0 };
            match files::read(&file, most_bytes) {
                Ok(Content::Text(text)) if text.is_empty() => {}
                Ok(Content::Text(text)) => {
                    room -= text.len().min(room);
                    let format =
                        Format::of(&file.file_name().unwrap_or_default().to_string_lossy());
                    let reading = Reading::of(&text, format);
                    let title = title.filter(|title| concept::is_declared(title, &text, format));
                    let title = title.map(|title| Title::new(title, &name));
                    fingerprint.parts.push(Part::new(&text, format, &reading, title));
                    if !matches!(format, Format::Code(_)) && reading.opening.len() > opening.len() {
                        opening = reading.opening;
                    }
                }
                Ok(Content::Opaque(hash)) => {
                    fingerprint.opaque = fingerprint.opaque.wrapping_add(hash);
                }
                Err(_) => {}
            }
        }
        fingerprint.meaning = embed.and_then(|embed| Meaning::of(&opening, embed));
        fingerprint
    }

    /// Whether the two differ in layout at most.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.digest().is_some_and(|digest| other.digest() == Some(digest))
    }

    /// Equal for variants whose files differ only in name and layout. `None` if nothing was read.
    pub(super) fn digest(&self) -> Option<u64> {
        let sum = self.parts.iter().fold(self.opaque, |sum, part| sum.wrapping_add(part.digest));
        (sum != 0).then_some(sum)
    }

    pub(super) fn sketches(&self) -> impl Iterator<Item = &Sketch> + Clone {
        self.parts.iter().flat_map(|part| [&part.text, &part.code])
    }

    pub(super) fn title(&self) -> Option<&Title> {
        self.parts.iter().find_map(|part| part.title.as_ref())
    }
}

impl Part {
    fn new(text: &str, format: Format, reading: &Reading, title: Option<Title>) -> Self {
        Self {
            digest: digest(text, format, reading),
            essence: reading.essence(format).map(short),
            is_drawing: format == Format::Markup(Dialect::Drawing),
            text: Sketch::of_text(&reading.words),
            code: Sketch::of_code(&reading.tokens),
            title,
        }
    }
}

fn digest(text: &str, format: Format, Reading { words, .. }: &Reading) -> u64 {
    let symbols = words.iter().filter(|word| word.class == Class::Symbols).count();
    match format {
        Format::Prose if symbols * 3 < words.len() => chain(words.iter().map(|word| word.hash)),
        // In a picture made of characters, and in YAML, the spaces matter.
        Format::Prose | Format::Fields => {
            chain(text.trim_end().lines().map(|line| xxh3_64(line.trim_end().as_bytes())))
        }
        // This puts the keys in order.
        Format::Json if let Ok(value) = serde_json::from_str::<serde_json::Value>(text) => {
            xxh3_64(value.to_string().as_bytes())
        }
        _ => xxh3_64(&text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()),
    }
}

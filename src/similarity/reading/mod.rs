//! Splits a file into what it says and how it is built.

mod code;
mod data;
mod markup;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

pub use code::Syntax;
pub use markup::Dialect;

use super::words::{self, Word, chain};
use crate::types::first_bytes;

/// About as much as an embedding takes in.
const OPENING_BYTES: usize = 1200;
/// With fewer, a drawing is a plain shape, and its paint is all that it has.
const FEWEST_FIGURES: usize = 6;

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Prose,
    Json,
    /// Lines of `key: value` or `key = value`.
    Fields,
    Markup(Dialect),
    Code(Syntax),
}

/// One token of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What a reskin keeps: tags, keywords, operators and CSS properties. Otherwise zero.
    pub shape: u64,
    /// What a reskin changes: names, numbers and colours. Otherwise zero.
    pub skin: u64,
}

/// A file's text and its code. Data has only text, since its structure is fixed by design.
#[derive(Debug, Default)]
pub struct Reading {
    pub words: Vec<Word>,
    pub tokens: Vec<Token>,
    /// Every token as it is spelt, or the tags of a drawing.
    spelling: Vec<u64>,
    /// The names that a program has chosen for itself.
    own_names: FxHashSet<u64>,
    /// The start of the text, as it was written.
    pub opening: String,
}

impl Format {
    /// The formats in which a spec's code block may be meant.
    pub const OF_TEMPLATES: [Self; 8] = [
        Self::Json,
        Self::Fields,
        Self::Markup(Dialect::Page),
        Self::Markup(Dialect::Drawing),
        Self::Markup(Dialect::Data),
        Self::Code(Syntax::Css),
        Self::Code(Syntax::Slashes),
        Self::Code(Syntax::Hashes),
    ];

    /// Going by a file's extension. What is not known is read as prose.
    pub fn of(name: &str) -> Self {
        match name.rsplit_once('.').unwrap_or_default().1.to_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" | "geojson" | "ipynb" => Self::Json,
            "yaml" | "yml" | "toml" | "ini" => Self::Fields,
            "html" | "htm" | "xhtml" | "vue" | "svelte" | "astro" | "mjml" => {
                Self::Markup(Dialect::Page)
            }
            "svg" => Self::Markup(Dialect::Drawing),
            "xml" | "rss" | "atom" | "musicxml" | "gpx" => Self::Markup(Dialect::Data),
            "css" | "scss" | "less" => Self::Code(Syntax::Css),
            "py" | "rb" | "sh" | "bash" | "zsh" | "pl" | "r" | "jl" | "ex" | "exs" | "gd"
            | "ps1" | "nim" => Self::Code(Syntax::Hashes),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" | "rs" | "go" | "c" | "h" | "cc"
            | "cpp" | "hpp" | "cs" | "java" | "kt" | "scala" | "swift" | "dart" | "php" | "zig"
            | "sol" | "glsl" | "frag" | "vert" | "wgsl" | "pde" | "scad" | "lua" => {
                Self::Code(Syntax::Slashes)
            }
            _ => Self::Prose,
        }
    }
}

impl Reading {
    pub fn of(text: &str, format: Format) -> Self {
        let mut reading = Self::default();
        match format {
            Format::Prose => reading.say(text),
            Format::Json => data::read_json(&mut reading, text),
            Format::Fields => data::read_fields(&mut reading, text),
            Format::Markup(dialect) => markup::read(&mut reading, text, dialect),
            Format::Code(syntax) => code::read(&mut reading, text, syntax),
        }
        reading
    }

    /// Equal for programs that differ only in comments and in the names that they chose, and for
    /// drawings that differ only in paint. It finds the reskins that are too small to measure.
    pub fn essence(&self, format: Format) -> Option<u64> {
        let has_one = match format {
            Format::Code(_) => !self.tokens.is_empty(),
            Format::Markup(Dialect::Drawing) => self.words.len() >= FEWEST_FIGURES,
            _ => false,
        };
        let mut numbers = FxHashMap::default();
        let anonymous = self.spelling.iter().map(|token| {
            let next = numbers.len() as u64;
            if self.own_names.contains(token) {
                *numbers.entry(token).or_insert(next)
            } else {
                *token
            }
        });
        has_one.then(|| chain(anonymous.chain(self.words.iter().map(|word| word.hash))))
    }

    fn spell(&mut self, text: &str) -> u64 {
        let hash = xxh3_64(text.as_bytes());
        self.spelling.push(hash);
        hash
    }

    fn say(&mut self, text: &str) {
        words::split_into(&mut self.words, text);
        if !text.is_empty() && self.opening.len() < OPENING_BYTES {
            self.opening += first_bytes(text, OPENING_BYTES - self.opening.len());
            self.opening.push(' ');
        }
    }

    fn push_shape(&mut self, text: &str) {
        let shape = self.spell(text);
        self.tokens.push(Token { shape, skin: 0 });
    }

    /// Blanks in a row are one token, so that the length of a text or a list of names is no shape.
    fn push_skin(&mut self, text: &str) {
        let skin = if text.is_empty() { 0 } else { self.spell(text) };
        match self.tokens.last_mut() {
            Some(last) if last.shape == 0 => last.skin = last.skin.wrapping_add(skin),
            _ => self.tokens.push(Token { shape: 0, skin }),
        }
    }

    /// Text within code.
    fn push_text(&mut self, text: &str) {
        self.say(text);
        self.push_skin("");
    }
}

/// What comes before `end` and what comes after it. Without an `end`, all comes before.
fn split_at<'a>(text: &'a str, end: &str) -> (&'a str, &'a str) {
    text.split_once(end).unwrap_or((text, ""))
}

/// The longest start of `text` whose characters all pass, and the rest.
fn split_while(text: &str, passes: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !passes(c)).unwrap_or(text.len()))
}

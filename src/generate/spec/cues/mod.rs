//! Words that tell what a part of a spec is for, in many languages.
//!
//! `words.txt` holds them. A line `[Name]` starts a cue, and entries are parted by commas or
//! lines. An entry matches whole words in any letter case. A `*` at either end lets it be part of
//! a longer word. Entries in scripts without spaces match anywhere.

use std::collections::HashMap;
use std::sync::LazyLock;

/// A meaning that many words share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// "File name", "naming convention", "save as".
    Naming,
    /// "Output", "file", "write".
    Output,
    /// "Directory", "folder".
    Directory,
    /// A file that is not the variant: "read", "reference", "never".
    Other,
    /// "Optional", "if needed".
    Optional,
}

impl Cue {
    /// Whether `text` holds one of the cue's words.
    pub fn is_in(self, text: &str) -> bool {
        let text = spaced(text);
        self.entries().iter().any(|entry| text.contains(entry))
    }

    fn entries(self) -> &'static [String] {
        static CUES: LazyLock<HashMap<&str, Vec<String>>> = LazyLock::new(|| {
            let sections =
                include_str!("words.txt").split('[').filter_map(|section| section.split_once(']'));
            sections
                .map(|(name, words)| (name, words.split([',', '\n']).filter_map(entry).collect()))
                .collect()
        });
        &CUES[format!("{self:?}").as_str()]
    }
}

/// An entry as it would stand in [`spaced`] text.
fn entry(word: &str) -> Option<String> {
    let word = word.trim();
    let is_unspaced = word.chars().next()? >= '\u{2e80}'
        || word.contains(|c| ('\u{e00}'..='\u{e7f}').contains(&c));
    let edge = |is_open| if is_open || is_unspaced { "" } else { " " };
    Some(format!(
        "{}{}{}",
        edge(word.starts_with('*')),
        spaced(word).trim(),
        edge(word.ends_with('*'))
    ))
}

/// `text` in lower case, with one space around every word and nothing else between them.
fn spaced(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(String::from(" "), |text, word| text + word + " ")
}

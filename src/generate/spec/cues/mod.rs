//! Words that tell what a part of a spec is for, in many languages.
//!
//! `words.txt` holds them. A line `[Name]` starts a cue, and entries are parted by commas or
//! lines. An entry matches whole words in any letter case. A `*` at either end lets it be part of
//! a longer word. Entries in scripts without spaces match anywhere.

use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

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
    /// What may be a by-product: "log", "screenshot".
    Aside,
    /// "For example", "such as".
    Example,
    /// "Optional", "if needed".
    Optional,
    /// "Choose", "one of".
    Choose,
    /// "Options", "ideas".
    Offer,
    /// What is counted in "Option 2".
    Alternative,
    /// "Vary", "dimensions".
    Vary,
    /// Sorts of which a variant takes one: "themes", "genres".
    Kinds,
    /// Those kinds that are options even in a section of requirements.
    Themes,
    /// An aspect whose list is used all together: "palette".
    Set,
    /// A respect in which variants may differ: "tone", "layout".
    Aspect,
    /// What heads things that all hold: "requirements", "steps", "features".
    Rule,
    /// "All of these".
    Every,
    /// "Avoid", "never".
    Forbid,
    /// "Must", "at least".
    Order,
    /// A verb that starts an instruction: "use", "keep".
    Command,
    /// What every variant should have: "accessibility", "performance".
    Virtue,
    /// "Iteration", "variant".
    Iteration,
    /// What else comes in ranges: "score", "age".
    Measure,
    /// "Anything else", "your own".
    Etcetera,
    /// Words that add nothing to an axis' name: "the", "following".
    Filler,
}

impl Cue {
    /// Whether `text` holds one of the cue's words.
    pub fn is_in(self, text: &str) -> bool {
        self.words().is_match(&spaced(text))
    }

    /// Whether `text` starts with one of the cue's words.
    pub fn starts(self, text: &str) -> bool {
        self.words().find(&spaced(text)).is_some_and(|found| found.start() <= 1)
    }

    /// Whether `text` is one of the cue's words and no more.
    pub fn is(self, text: &str) -> bool {
        let text = spaced(text);
        let Some(found) = self.words().find(&text).filter(|found| found.start() <= 1) else {
            return false;
        };
        let (word, rest) = text.split_at(found.end());
        let is_stem = !word.ends_with(|c| c == ' ' || is_unspaced(c));
        rest.trim().is_empty() || is_stem && !rest.trim().contains(' ')
    }

    /// What follows the cue's words and their fillers, if `text` starts with them.
    pub fn after(self, text: &str) -> Option<&str> {
        let is_lead = |word: &&str| self.is(word) || Self::Filler.is(word);
        let lead: usize = text.split_inclusive(' ').take_while(is_lead).map(str::len).sum();
        self.is_in(&text[..lead]).then(|| &text[lead..])
    }

    fn words(self) -> &'static AhoCorasick {
        static CUES: LazyLock<HashMap<&str, AhoCorasick>> = LazyLock::new(|| {
            let search = |words: &str| {
                // Texts are short, so the automaton that is quickest to build wins.
                let entries = words.split([',', '\n']).filter_map(entry);
                AhoCorasick::builder()
                    .match_kind(MatchKind::LeftmostLongest)
                    .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                    .dense_depth(2)
                    .prefilter(false)
                    .build(entries)
                    .expect("a small list")
            };
            let sections =
                include_str!("words.txt").split('[').filter_map(|section| section.split_once(']'));
            sections.map(|(name, words)| (name, search(words))).collect()
        });
        &CUES[format!("{self:?}").as_str()]
    }
}

/// Whether `c` is of a script whose words run together or take endings without a break: Thai,
/// Chinese, Japanese or Korean.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{d7af}')
}

/// An entry as it would stand in [`spaced`] text.
fn entry(word: &str) -> Option<String> {
    let word = Some(word.trim()).filter(|word| !word.is_empty())?;
    let edge = |is_open| if is_open || word.contains(is_unspaced) { "" } else { " " };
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

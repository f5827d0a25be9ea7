//! Splits text in any script into words.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::xxh3_64;

const PUNCTUATION: &str = ".,!?;:'\"`‘’“”«»„¡¿–—。、「」『』《》।؟،\u{feff}\u{200b}\u{ad}";

/// A word, a number, a run of symbols, or one character of a script that has no spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub hash: u64,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Spaced,
    Ideograph,
    Kana,
    /// Of Thai, Lao, Tibetan, Burmese or Khmer.
    Letter,
    Number,
    Symbols,
}

impl Class {
    /// The weight of a word in a script with spaces.
    pub const WORD: usize = 6;

    /// Roughly how much one of these says.
    pub fn weight(self) -> usize {
        match self {
            Self::Spaced => Self::WORD,
            Self::Ideograph => 4,
            Self::Kana | Self::Number => 3,
            Self::Letter | Self::Symbols => 2,
        }
    }

    pub fn is_unspaced(self) -> bool {
        matches!(self, Self::Ideograph | Self::Kana | Self::Letter)
    }

    /// `None` for what only separates words.
    fn of(c: char) -> Option<Self> {
        Some(match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' => Self::Spaced,
            _ if c.is_whitespace() || PUNCTUATION.contains(c) => return None,
            '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' => Self::Ideograph,
            '\u{3040}'..='\u{30ff}' => Self::Kana,
            '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Self::Letter,
            _ if c.is_alphanumeric() || is_combining_mark(c) => Self::Spaced,
            _ => Self::Symbols,
        })
    }
}

impl Word {
    pub fn new(text: &[u8], class: Class) -> Self {
        Self { hash: xxh3_64(text), class }
    }
}

/// Adds the words of `text`. Letter case, punctuation and Unicode form make no difference.
pub fn split_into(words: &mut Vec<Word>, text: &str) {
    if text.is_ascii() {
        split_chars(words, text.chars().map(|c| c.to_ascii_lowercase()));
    } else {
        split_chars(words, text.nfkc().flat_map(char::to_lowercase));
    }
}

pub fn split(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    split_into(&mut words, text);
    words
}

fn split_chars(words: &mut Vec<Word>, chars: impl Iterator<Item = char>) {
    let (mut word, mut open) = (String::new(), None::<Class>);
    for c in chars.chain([' ']) {
        let class = Class::of(c);
        if let Some(ended) = open.filter(|ended| class != open || ended.is_unspaced()) {
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            words.push(Word::new(word.as_bytes(), if is_number { Class::Number } else { ended }));
            word.clear();
        }
        open = class;
        word.extend(class.map(|_| c));
    }
}

/// One hash for a sequence of hashes. Stored fingerprints depend on it.
pub fn chain(hashes: impl IntoIterator<Item = u64>) -> u64 {
    let step =
        |all: u64, next: u64| (all.rotate_left(23) ^ next).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hashes.into_iter().fold(1, step)
}

/// The best-mixed half of a [`chain`].
pub fn short(hash: u64) -> u32 {
    (hash >> 32) as u32
}

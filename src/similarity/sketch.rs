//! The features of a text or of a piece of code, and a bounded sample of them.

use serde::{Deserialize, Serialize};

use super::reading::Token;
use super::words::{Class, Word, chain, short};

/// Enough to measure a share to within about 0.03.
const KEPT: usize = 1024;
/// A phrase is two words, or as much in another script.
const PHRASE: usize = 2 * Class::WORD;
/// How much on each side of a phrase is its setting.
const MARGIN: usize = 3 * Class::WORD;
const SHINGLE_TOKENS: usize = 12;

/// A phrase of text, or the shape of a few tokens of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Feature {
    #[serde(with = "postcard::fixint::le")]
    pub hash: u32,
    /// The words around the phrase, or the names and values in the code. It is the same only
    /// where a passage is shared verbatim.
    pub setting: u8,
}

/// Every feature with a hash up to `ceiling`, in order. Sketches so sample the same features.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    pub features: Vec<Feature>,
    pub ceiling: u32,
}

impl Feature {
    fn new(hash: u64, setting: u64) -> Self {
        Self { hash: short(hash), setting: (setting >> 56) as u8 }
    }
}

impl Sketch {
    /// A phrase that a text repeats says little, as in a table of digits, so there it stands for
    /// its whole setting.
    pub fn of_text(words: &[Word]) -> Self {
        let mut phrases: Vec<_> = phrases(words).collect();
        phrases.sort_unstable_by_key(|&(phrase, _)| phrase);
        let groups = phrases.chunk_by(|a, b| a.0 == b.0);
        let features = groups.flat_map(|group| {
            group.iter().map(|&(phrase, setting)| {
                Feature::new(if group.len() == 1 { phrase } else { setting }, setting)
            })
        });
        Self::sample(features.collect(), u32::MAX)
    }

    pub fn of_code(tokens: &[Token]) -> Self {
        Self::sample(shingles(tokens).collect(), u32::MAX)
    }

    /// The sketch of several files together.
    pub fn union<'a>(sketches: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let ceiling = sketches.clone().map(|sketch| sketch.ceiling).min().unwrap_or(u32::MAX);
        Self::sample(sketches.flat_map(|sketch| sketch.up_to(ceiling)).copied().collect(), ceiling)
    }

    pub fn up_to(&self, ceiling: u32) -> &[Feature] {
        &self.features[..self.features.partition_point(|feature| feature.hash <= ceiling)]
    }

    pub fn hashes(&self) -> impl Iterator<Item = u32> + Clone {
        self.features.iter().map(|feature| feature.hash)
    }

    fn sample(mut features: Vec<Feature>, ceiling: u32) -> Self {
        features.sort_unstable_by_key(|it| u64::from(it.hash) << 8 | u64::from(it.setting));
        features.dedup_by_key(|feature| feature.hash);
        let ceiling = if features.len() > KEPT { features[KEPT - 1].hash } else { ceiling };
        features.truncate(KEPT);
        features.shrink_to_fit();
        Self { features, ceiling }
    }
}

/// Every hash that these words and tokens can give to a sketch.
pub fn every_hash(words: &[Word], tokens: &[Token]) -> impl Iterator<Item = u32> {
    let of_text = phrases(words).flat_map(|(phrase, setting)| [short(phrase), short(setting)]);
    of_text.chain(shingles(tokens).map(|feature| feature.hash))
}

/// The hashes of each phrase and of its setting.
fn phrases(words: &[Word]) -> impl Iterator<Item = (u64, u64)> {
    let hash = |words: &[Word]| chain(words.iter().map(|word| word.hash));
    (0..words.len()).filter_map(move |start| {
        let end = start + reach(words[start..].iter(), PHRASE)?;
        let from = reach(words[..start].iter().rev(), MARGIN).map_or(0, |count| start - count);
        let to = reach(words[end..].iter(), MARGIN).map_or(words.len(), |count| end + count);
        Some((hash(&words[start..end]), hash(&words[from..to])))
    })
}

/// How many of `words` it takes to weigh `weight`.
fn reach<'a>(mut words: impl Iterator<Item = &'a Word>, weight: usize) -> Option<usize> {
    let mut sum = 0;
    let last = words.position(|word| {
        sum += word.class.weight();
        sum >= weight
    });
    last.map(|index| index + 1)
}

fn shingles(tokens: &[Token]) -> impl Iterator<Item = Feature> {
    tokens.windows(SHINGLE_TOKENS).map(|window| {
        let hash = |part: fn(&Token) -> u64| chain(window.iter().map(part));
        Feature::new(hash(|token| token.shape), hash(|token| token.skin))
    })
}

//! Finds values in the titles of variants that came with no direction.

use super::deck::{Deck, Value};
use super::hash::{self, Map, Set};
use super::words;

/// A title that seems to quote more values than this is a list of them, not a concept.
const MAX_QUOTED: usize = 24;

/// The titles, and the pairs of values that they have taken.
#[derive(Default)]
pub struct Titles {
    /// For each cue, the titles that have it, in order.
    index: Map<Vec<usize>>,
    /// Titles with the same cues are indexed once.
    known: Set,
    /// For each title, the terms found in it, each with the hash of its cues.
    quoted: Vec<Vec<(u64, u64)>>,
    taken: Set,
    /// For each deck, how many of its values have been compared with how many titles.
    compared: Vec<(usize, usize)>,
}

impl Titles {
    pub fn add(&mut self, title: &str) {
        let cues = words::title_cues(title);
        if self.known.insert(hash::group(cues.iter().copied())) {
            for cue in cues {
                self.index.entry(cue).or_default().push(self.quoted.len());
            }
            self.quoted.push(Vec::new());
        }
    }

    /// Whether the two terms stand together in a title.
    pub fn pairs(&self, a: u64, b: u64) -> bool {
        !self.taken.is_empty() && self.taken.contains(&a.wrapping_add(b))
    }

    /// Compares the values and titles that have not met yet, and counts what it finds as used.
    pub fn apply(&mut self, decks: &mut [Deck]) {
        self.compared.resize(decks.len(), (0, 0));
        for (number, deck) in decks.iter_mut().enumerate() {
            let now = (deck.values.len(), self.quoted.len());
            let (values, titles) = std::mem::replace(&mut self.compared[number], now);
            // The only value of an axis is a constant, and tells nothing about a title.
            if now.0 == 1 {
                self.compared[number] = (0, 0);
                continue;
            }
            for index in (if titles == now.1 { values } else { 0 })..now.0 {
                let value = &deck.values[index];
                let found = self.quoting(deck, value, if index < values { titles } else { 0 });
                found.iter().for_each(|&title| self.note(title, value));
                deck.raise(index, found.len() as u32);
            }
        }
    }

    /// The titles from `first` on that quote `value`. Real titles shorten "Zen Philosophy" to
    /// "Zen", so half of the cues will do if no other value of the axis has one of them.
    fn quoting(&self, deck: &Deck, value: &Value, first: usize) -> Vec<usize> {
        let mut hits = Vec::new();
        for cue in &value.cues {
            let titles = self.index.get(cue).map_or(&[][..], Vec::as_slice);
            let own = deck.cue_counts[cue] == 1;
            let unmet = &titles[titles.partition_point(|&title| title < first)..];
            hits.extend(unmet.iter().map(|&title| (title, own)));
        }
        hits.sort();
        let quotes = |hits: &&[(usize, bool)]| {
            hits.len() == value.cues.len()
                || hits.len() * 2 >= value.cues.len() && hits.iter().any(|&(_, own)| own)
        };
        hits.chunk_by(|a, b| a.0 == b.0).filter(quotes).map(|hits| hits[0].0).collect()
    }

    fn note(&mut self, title: usize, value: &Value) {
        let wording = hash::group(value.cues.iter().copied());
        let quoted = &mut self.quoted[title];
        if quoted.len() < MAX_QUOTED {
            // One "blue" in a title is not blue on blue.
            let others = quoted.iter().filter(|&&(_, other)| other != wording);
            self.taken.extend(others.map(|&(term, _)| hash::group([term, value.term])));
            quoted.push((value.term, wording));
        }
    }
}

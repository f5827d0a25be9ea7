//! Finds values in the titles of variants that came with no direction.

use super::catalog::{Card, Catalog, Sources};
use super::deck::{Deck, Origin, Value};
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
    /// For each title, the values found in it.
    quoted: Vec<Vec<Card>>,
    taken: Set,
    /// For each deck, how many of its values have been compared with how many titles.
    compared: Vec<(usize, usize)>,
}

/// Each value of the spec's own axes, with its axis and the number of different titles that quote it.
pub fn quoted_in<'a>(
    titles: impl Iterator<Item = &'a str>,
    sources: Sources,
) -> Vec<(String, String, usize)> {
    let (mut decks, mut found) = (Catalog::new(sources, 0).decks, Titles::default());
    decks.retain(|deck| deck.origin <= Origin::Listed);
    titles.for_each(|title| found.add(title));
    found.apply(&mut decks);
    let values = decks.iter().flat_map(|deck| deck.values.iter().map(move |value| (deck, value)));
    values
        .map(|(deck, it)| (deck.name.clone(), it.choice.label.clone(), it.level as usize))
        .collect()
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
        for deck in 0..decks.len() {
            let now = (decks[deck].values.len(), self.quoted.len());
            // The only value of an axis is a constant, and tells nothing about a title.
            if now.0 == 1 || now.1 == 0 {
                continue;
            }
            let (values, titles) = std::mem::replace(&mut self.compared[deck], now);
            for index in (if titles == now.1 { values } else { 0 })..now.0 {
                let first = if index < values { titles } else { 0 };
                let found = self.quoting(&decks[deck], &decks[deck].values[index], first);
                found.iter().for_each(|&title| self.note(title, (deck, index), decks));
                decks[deck].raise(index, found.len() as u32);
            }
        }
    }

    /// The titles from `first` on that quote `value`. Real titles shorten "Zen Philosophy" to
    /// "Zen", so half of the cues will do if no other value of the axis has one of them.
    fn quoting(&self, deck: &Deck, value: &Value, first: usize) -> Vec<usize> {
        let having = |cue: u64| {
            let titles = self.index.get(&cue).map_or(&[][..], Vec::as_slice);
            titles[titles.partition_point(|&title| title < first)..].iter().copied()
        };
        let mut hits = Vec::new();
        for &cue in &value.cues {
            let own = deck.cue_counts[&cue] == 1;
            hits.extend(having(cue).map(|title| (title, own)));
        }
        hits.sort();
        let quotes = |hits: &&[(usize, bool)]| {
            hits.len() == value.cues.len()
                || hits.len() * 2 >= value.cues.len() && hits.iter().any(|&(_, own)| own)
        };
        let worded = hits.chunk_by(|a, b| a.0 == b.0).filter(quotes).map(|hits| hits[0].0);
        let joined = words::joined_cue(&value.choice.label).into_iter().flat_map(having);
        let mut found: Vec<_> = worded.chain(joined).collect();
        found.sort();
        found.dedup();
        found
    }

    fn note(&mut self, title: usize, card: Card, decks: &[Deck]) {
        let quoted = &mut self.quoted[title];
        if quoted.len() == MAX_QUOTED {
            return;
        }
        let value = &decks[card.0].values[card.1];
        let within = |a: &Value, b: &Value| a.cues.iter().all(|cue| b.cues.contains(cue));
        for other in quoted.iter().map(|&(deck, index)| &decks[deck].values[index]) {
            // "Dark blue" in a title is not dark blue on blue.
            if !within(value, other) && !within(other, value) {
                self.taken.insert(hash::group([value.term, other.term]));
            }
        }
        quoted.push(card);
    }
}

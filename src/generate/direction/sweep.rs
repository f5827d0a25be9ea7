//! Keeps track of the front matter's combinations, and finds the last few that a search misses.

use super::catalog::{Card, Catalog};
use super::deck::{Deck, Origin};
use super::hash::{self, Set};
use super::titles::Titles;

/// After so many combinations in a row that titles rule out, the rest are given up too.
const PATIENCE: usize = 1_000_000;

/// The combinations of the declared axes, which are the catalog's first decks.
pub struct Sweep {
    axes: usize,
    total: usize,
    used: Set,
    /// Every combination before this one is spent. It never goes back, so all the sweeping of a
    /// run takes one pass.
    cursor: Option<Vec<usize>>,
}

impl Sweep {
    pub fn new(catalog: &Catalog) -> Self {
        let sizes = || catalog.of(Origin::Declared).map(|deck| catalog.decks[deck].values.len());
        let axes = sizes().count();
        let total = sizes().fold(1, usize::saturating_mul);
        Self { axes, total, used: Set::default(), cursor: (axes > 0).then(|| vec![0; axes]) }
    }

    /// How many combinations are left, counting those that a title will turn out to have taken.
    pub fn left(&self) -> usize {
        if self.cursor.is_some() { self.total - self.used.len() } else { 0 }
    }

    pub fn is_used(&self, combination: u64) -> bool {
        self.used.contains(&combination)
    }

    /// Marks the combination among `terms` as used, if they hold one.
    pub fn record(&mut self, catalog: &Catalog, terms: &[u64]) {
        if self.left() == 0 {
            return;
        }
        let mut found = vec![None; self.axes];
        for &term in terms {
            if let Some(slot) = catalog.card(term).and_then(|(deck, _)| found.get_mut(deck)) {
                slot.get_or_insert(term);
            }
        }
        self.used.extend(found.into_iter().collect::<Option<Vec<_>>>().map(hash::group));
    }

    /// The next combination that is free.
    pub fn find(&mut self, decks: &[Deck], titles: &Titles) -> Option<Vec<Card>> {
        let mut ruled_out = 0;
        while ruled_out < PATIENCE {
            let cursor = self.cursor.as_mut()?;
            // Shifting each axis by the fastest one changes every value at every step.
            let fastest = self.axes - 1;
            let shift = |deck| if deck == fastest { 0 } else { cursor[fastest] };
            let card =
                |deck: usize| (deck, (cursor[deck] + shift(deck)) % decks[deck].values.len());
            let cards: Vec<_> = (0..self.axes).map(card).collect();
            let terms: Vec<_> =
                cards.iter().map(|&(d, index)| decks[d].values[index].term).collect();
            if !self.used.contains(&hash::group(terms.iter().copied())) {
                let taken = |at: usize| terms[..at].iter().any(|&t| titles.pairs(t, terms[at]));
                if !(0..self.axes).any(taken) {
                    return Some(cards);
                }
                ruled_out += 1;
            }
            let Some(deck) = (0..self.axes).rfind(|&d| cursor[d] + 1 < decks[d].values.len())
            else {
                break;
            };
            cursor[deck] += 1;
            cursor[deck + 1..].fill(0);
        }
        self.cursor = None;
        None
    }
}

//! The directions used so far, indexed so that no question about them slows as they grow.
//!
//! It holds terms, not axes, and so also answers for values that are added later.

use std::collections::VecDeque;

use super::hash::{self, Map, Set};

const WINDOW_WORDS: usize = 16;
/// How many of the latest directions a candidate is compared with value by value.
const WINDOW: usize = WINDOW_WORDS * 64;
/// Pairs are counted among this many values of a direction, as their number grows by the square.
pub const PAIRED: usize = 12;
/// The size of the filter of near misses: 8 MB.
const NEAR_WORDS: usize = 1 << 20;

/// One bit for each of the latest directions.
pub type Rows = [u64; WINDOW_WORDS];

/// What has been used.
pub struct History {
    uses: Map<u32>,
    pairs: Map<u32>,
    whole: Set,
    /// A one-hash Bloom filter of every direction, whole and with each value left out. A false
    /// alarm only makes a good candidate look worse.
    near: Vec<u64>,
    latest: VecDeque<Vec<u64>>,
    rows: Map<Rows>,
    count: usize,
}

impl History {
    pub fn new() -> Self {
        Self {
            uses: Map::default(),
            pairs: Map::default(),
            whole: Set::default(),
            near: vec![0; NEAR_WORDS],
            latest: VecDeque::new(),
            rows: Map::default(),
            count: 0,
        }
    }

    pub fn record(&mut self, terms: Vec<u64>) {
        let (word, bit) = (self.count % WINDOW / 64, 1 << (self.count % 64));
        if self.latest.len() == WINDOW {
            for term in self.latest.pop_front().unwrap_or_default() {
                let rows = self.rows.entry(term).or_default();
                rows[word] &= !bit;
                if *rows == Rows::default() {
                    self.rows.remove(&term);
                }
            }
        }
        for (index, &term) in terms.iter().enumerate() {
            *self.uses.entry(term).or_default() += 1;
            self.rows.entry(term).or_default()[word] |= bit;
            for &earlier in terms[..index].iter().filter(|_| index < PAIRED) {
                *self.pairs.entry(hash::group([earlier, term])).or_default() += 1;
            }
        }
        let whole = hash::group(terms.iter().copied());
        self.whole.insert(whole);
        for &left_out in terms.iter().chain(&[0]) {
            let (word, bit) = near_bit(whole, left_out);
            self.near[word] |= bit;
        }
        self.latest.push_back(terms);
        self.count += 1;
    }

    /// How many directions were recorded.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn uses(&self, term: u64) -> u32 {
        self.uses.get(&term).copied().unwrap_or(0)
    }

    pub fn pair_uses(&self, a: u64, b: u64) -> u32 {
        self.pairs.get(&a.wrapping_add(b)).copied().unwrap_or(0)
    }

    /// Whether a direction with this group hash was used.
    pub fn holds(&self, whole: u64) -> bool {
        self.whole.contains(&whole)
    }

    /// Whether a used direction has all of `terms` but one.
    pub fn nearly_holds(&self, terms: &[u64]) -> bool {
        let whole = hash::group(terms.iter().copied());
        let mut bits = terms.iter().map(|&left_out| near_bit(whole, left_out));
        bits.any(|(word, bit)| self.near[word] & bit != 0)
    }

    /// Which of the latest directions have `term`.
    pub fn rows(&self, term: u64) -> &Rows {
        self.rows.get(&term).unwrap_or(&[0; WINDOW_WORDS])
    }
}

fn near_bit(whole: u64, left_out: u64) -> (usize, u64) {
    let rest = whole.wrapping_sub(left_out);
    ((rest / 64 % NEAR_WORDS as u64) as usize, 1 << (rest % 64))
}

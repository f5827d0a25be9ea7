//! The values of one axis, in the order in which they are due.

use std::collections::BTreeSet;

use super::axis::Choice;
use super::hash::{self, Map};
use super::words;

/// A value further behind than this joins the others after one use, instead of catching up.
const CATCH_UP: u32 = 2;

/// Where an axis or a value came from, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Declared,
    Listed,
    Planned,
    BuiltIn,
}

/// One alternative.
pub struct Value {
    pub choice: Choice,
    /// Stands for this value in the history.
    pub term: u64,
    pub origin: Origin,
    /// Its uses, plus those that it was excused from catching up on.
    pub level: u32,
    pub cues: Vec<u64>,
}

/// An axis.
pub struct Deck {
    pub name: String,
    pub key: u64,
    pub origin: Origin,
    pub values: Vec<Value>,
    /// How many values have never been used.
    pub unused: usize,
    /// How many values have each cue.
    pub cue_counts: Map<u32>,
    /// Each value's level, shuffled rank and index.
    queue: BTreeSet<(u32, u64, usize)>,
    seed: u64,
}

impl Deck {
    pub fn new(name: String, origin: Origin, seed: u64) -> Self {
        let (key, cue_counts, queue) = (words::key(&name), Map::default(), BTreeSet::new());
        Self { name, key, origin, values: Vec::new(), unused: 0, cue_counts, queue, seed }
    }

    pub fn push(&mut self, choice: Choice, term: u64, origin: Origin, level: u32) {
        let cues = words::cues(&choice.label);
        for &cue in &cues {
            *self.cue_counts.entry(cue).or_default() += 1;
        }
        self.values.push(Value { choice, term, origin, level, cues });
        self.unused += usize::from(level == 0);
        self.queue.insert(self.place(self.values.len() - 1));
    }

    /// The indices of the values, least used first.
    pub fn due(&self) -> impl Iterator<Item = usize> {
        self.queue.iter().map(|&(_, _, index)| index)
    }

    /// The level of the least used value.
    pub fn level(&self) -> u32 {
        self.queue.first().map_or(0, |&(level, ..)| level)
    }

    /// Counts uses from before this run.
    pub fn raise(&mut self, index: usize, uses: u32) {
        if uses > 0 {
            self.queue.remove(&self.place(index));
            self.unused -= usize::from(self.values[index].level == 0);
            self.values[index].level += uses;
            self.queue.insert(self.place(index));
        }
    }

    /// Counts a use in this run.
    pub fn deal(&mut self, index: usize) {
        let level = self.values[index].level;
        let next = self.queue.range((level + 1, 0, 0)..).next();
        let gap = next.map_or(1, |&(next, ..)| next - level);
        self.raise(index, if gap > CATCH_UP { gap } else { 1 });
    }

    fn place(&self, index: usize) -> (u32, u64, usize) {
        let Value { term, origin, level, .. } = self.values[index];
        // The spec's own values open the first round. Every round has a new order.
        let precedence = if level == 0 { origin as u64 } else { 0 };
        let shuffled = hash::mix(self.seed, term.wrapping_add(level.into()));
        (level, precedence << 62 | shuffled >> 2, index)
    }
}

//! Chooses the earlier variants that a brief mentions: the nearest and the newest.

use std::collections::{HashMap, VecDeque};

use unicode_segmentation::UnicodeSegmentation;

use crate::types::{Direction, first_bytes, one_line};

/// Only the newest variants are searched, so that a large folder costs no more than this one.
const SEARCHED: usize = 2000;
/// For each word, the newest variants that have it.
const HOLDERS_KEPT: usize = 24;
const MAX_LINE_BYTES: usize = 220;

/// A variant in the folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    pub name: String,
    pub number: Option<u64>,
    pub title: Option<String>,
    pub direction: Option<Direction>,
}

/// The folder's variants, oldest first.
pub struct Digest {
    variants: Vec<Known>,
    holders: HashMap<String, VecDeque<usize>>,
}

impl Known {
    /// One line for a brief.
    pub fn line(&self) -> String {
        let title = self
            .title
            .as_ref()
            .map(|title| format!(": {}", first_bytes(title, 90)))
            .unwrap_or_default();
        let direction =
            self.direction.as_ref().map(|direction| format!(" ({direction})")).unwrap_or_default();
        format!(
            "- {}\n",
            first_bytes(&one_line(&format!("{}{title}{direction}", self.name)), MAX_LINE_BYTES)
        )
    }
}

impl Digest {
    pub fn new(variants: Vec<Known>) -> Self {
        let searched = variants.len().saturating_sub(SEARCHED)..variants.len();
        let mut digest = Self { variants, holders: HashMap::new() };
        searched.for_each(|index| digest.index(index));
        digest
    }

    pub fn add(&mut self, variant: Known) {
        self.variants.push(variant);
        self.index(self.variants.len() - 1);
    }

    pub fn all(&self) -> &[Known] {
        &self.variants
    }

    /// Up to `newest` of the newest variants, then those most like `direction`, then more of the newest.
    pub fn relevant_to(
        &self,
        direction: &Direction,
        newest: usize,
    ) -> impl Iterator<Item = &Known> {
        let mut likeness: HashMap<usize, usize> = HashMap::new();
        for holders in words(direction.values()).iter().filter_map(|word| self.holders.get(word)) {
            // A rare word says more than a common one.
            holders
                .iter()
                .for_each(|&index| *likeness.entry(index).or_default() += 1000 / holders.len());
        }
        let older = self.variants.len().saturating_sub(newest);
        let mut nearest: Vec<_> = likeness
            .iter()
            .map(|(&index, &score)| (score, index))
            .filter(|&(_, index)| index < older)
            .collect();
        nearest.sort_unstable();
        let rest = (0..older).rev().filter(move |index| !likeness.contains_key(index));
        let order = (older..self.variants.len())
            .rev()
            .chain(nearest.into_iter().rev().map(|(_, index)| index))
            .chain(rest);
        order.map(|index| &self.variants[index])
    }

    fn index(&mut self, index: usize) {
        let Known { title, direction, .. } = &self.variants[index];
        for word in words(direction.iter().flat_map(Direction::values).chain(title.as_deref())) {
            let holders = self.holders.entry(word).or_default();
            holders.push_front(index);
            holders.truncate(HOLDERS_KEPT);
        }
        if index.is_multiple_of(SEARCHED) {
            self.holders.retain(|_, holders| holders[0] + SEARCHED > index);
        }
    }
}

fn words<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut words: Vec<_> = texts.flat_map(str::unicode_words).map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_come_first_and_then_the_nearest() {
        let titles =
            ["Tidal dial", "Brass strip", "Tidal radial clock", "潮汐", "Paper map", "Neon grid"];
        let known = |title: &str| Known {
            name: title.into(),
            number: None,
            title: Some(title.into()),
            direction: None,
        };
        let digest = Digest::new(titles.map(known).to_vec());
        let order = |direction: Direction| {
            digest.relevant_to(&direction, 1).map(|known| known.name.clone()).collect::<Vec<_>>()
        };
        assert_eq!(
            order([("Theme", "tidal"), ("Layout", "Radial")].into_iter().collect()),
            ["Neon grid", "Tidal radial clock", "Tidal dial", "Paper map", "潮汐", "Brass strip"]
        );
        assert_eq!(order([("主题", "潮水")].into_iter().collect())[1], "潮汐");
    }
}

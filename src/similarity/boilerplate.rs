//! What variants share by design: what the spec gives, and what most of the latest ones have.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Fingerprint;
use super::concept::{self, Terms};
use super::reading::{Dialect, Format, Reading};
use super::sketch::every_hash;
use super::words::{chain, short};

/// How many of the latest variants are learned from.
pub const WINDOW: usize = 32;
/// Two variants that share something may be a copy and its original.
const FEWEST_HOLDERS: usize = 3;

#[derive(Default)]
pub struct Boilerplate {
    given: FxHashSet<u32>,
    spec_lines: Vec<Terms>,
    window: VecDeque<Vec<u32>>,
    holders: FxHashMap<u32, u8>,
}

impl Boilerplate {
    pub fn of_spec(spec: &str) -> Self {
        let blocks = code_blocks(spec);
        let templates =
            blocks.iter().flat_map(|block| Format::OF_TEMPLATES.map(|it| (block.as_str(), it)));
        let mut given = FxHashSet::default();
        for (text, format) in
            templates.chain([(spec, Format::Prose), (spec, Format::Markup(Dialect::Page))])
        {
            let reading = Reading::of(text, format);
            given.extend(every_hash(&reading.words, &reading.tokens));
            given.extend(reading.essence(format).map(short));
        }
        Self { given, spec_lines: spec.lines().map(concept::terms).collect(), ..Self::default() }
    }

    pub fn learn(&mut self, variant: &Fingerprint) {
        let mut hashes: Vec<_> = variant.sketches().flat_map(|sketch| sketch.hashes()).collect();
        hashes.extend(variant.title().map(|title| title_hash(&title.whole())));
        hashes.sort();
        hashes.dedup();
        hashes.iter().for_each(|&hash| *self.holders.entry(hash).or_default() += 1);
        self.window.push_front(hashes);
        for hash in self.window.drain(WINDOW.min(self.window.len())..).flatten() {
            match self.holders.entry(hash) {
                Entry::Occupied(last) if *last.get() == 1 => drop(last.remove()),
                others => *others.or_default() -= 1,
            }
        }
    }

    pub fn is_given(&self, hash: u32) -> bool {
        self.given.contains(&hash)
    }

    /// Whether several of the latest variants have it.
    pub fn is_learned(&self, hash: u32) -> bool {
        self.holders.get(&hash).is_some_and(|&holders| usize::from(holders) >= FEWEST_HOLDERS)
    }

    /// Whether a title with these terms was not the agent's idea: it comes from one line of the
    /// spec, from the variant's direction and the spec's words, or is the folder's custom.
    pub fn dictates(&self, title: &Terms, direction: &str) -> bool {
        let direction = concept::terms(direction);
        let own: Vec<_> = title.iter().filter(|term| !direction.contains(term)).collect();
        let has = |line: &Terms, term| line.binary_search(term).is_ok();
        let is_directed = own.len() < title.len()
            && (own.len() <= 1
                || own.iter().all(|term| self.spec_lines.iter().any(|line| has(line, term))));
        is_directed
            || self.spec_lines.iter().any(|line| title.iter().all(|term| has(line, term)))
            || self.holders.get(&title_hash(title)).is_some_and(|&holders| {
                usize::from(holders) > (FEWEST_HOLDERS + 1).max(self.window.len() / 2)
            })
    }
}

fn title_hash(terms: &Terms) -> u32 {
    short(chain(terms.iter().copied().map(u64::from)))
}

fn code_blocks(spec: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(spec) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(_)), _) => open = Some(String::new()),
            (Event::Text(text), Some(block)) => *block += &text,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

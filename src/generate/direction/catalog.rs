//! Every axis and value on offer, with those that mean the same merged.

use super::axis::{Axis, Choice};
use super::deck::{Deck, Origin};
use super::hash::{self, Map, Set};
use super::history::History;
use super::medium::Medium;
use super::{builtin, words};
use crate::types::one_line;

/// Further axes would each get too few turns to be worth having.
pub const MAX_PLANNED_AXES: usize = 8;

/// What a spec offers to make directions from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sources {
    /// The axes in the front matter. Where there are any, `listed` is ignored.
    pub declared: Vec<Axis>,
    /// The lists of options in the text, the most telling first.
    pub listed: Vec<Axis>,
    /// What the variants are.
    pub medium: Medium,
    /// The maker is a small model, which needs two or three plain values.
    pub small: bool,
}

/// A value's deck, and its index there.
pub type Card = (usize, usize);

/// The axes, in the order in which they came.
pub struct Catalog {
    pub decks: Vec<Deck>,
    cards: Map<Card>,
    /// The keys of values that the spec has on two axes, such as a text and a background colour.
    shared: Set,
    /// Built-in decks, each with the cues of the axis names that make it redundant.
    rivals: Vec<(usize, Vec<u64>)>,
    retired: Vec<usize>,
    seed: u64,
}

impl Catalog {
    pub fn new(sources: Sources, seed: u64) -> Self {
        let has_value = |axis: &Axis| axis.choices.iter().any(|c| !one_line(&c.label).is_empty());
        let (axes, origin) = match sources.declared.iter().any(has_value) {
            true => (sources.declared, Origin::Declared),
            false => (sources.listed, Origin::Listed),
        };
        let mut catalog = Self {
            decks: Vec::new(),
            cards: Map::default(),
            shared: shared_keys(&axes),
            rivals: Vec::new(),
            retired: Vec::new(),
            seed,
        };
        for axis in axes {
            catalog.add(axis, origin, |_| 0);
        }
        for (axis, rivals) in builtin::axes(sources.medium, sources.small) {
            let deck = catalog.decks.len();
            if catalog.add(axis, Origin::BuiltIn, |_| 0) > 0 {
                catalog.rivals.push((deck, words::cues(rivals)));
            }
        }
        catalog.retire_redundant();
        catalog
    }

    /// Adds what is new in `axes`, and says how many values that was.
    pub fn add_planned(&mut self, axes: Vec<Axis>, history: &History) -> usize {
        let add = |axis| self.add(axis, Origin::Planned, |term| history.uses(term));
        let added = axes.into_iter().map(add).sum();
        self.retire_redundant();
        added
    }

    /// The indices of the decks in play that have this origin.
    pub fn of(&self, origin: Origin) -> impl Iterator<Item = usize> {
        (0..self.decks.len())
            .filter(move |deck| self.decks[*deck].origin == origin && !self.retired.contains(deck))
    }

    /// What stands for a value in the history. It leaves out the axis where it can, so that
    /// renaming an axis forgets nothing.
    pub fn term(&self, axis: &str, value: &str) -> u64 {
        let key = words::key(value);
        if self.shared.contains(&key) { hash::mix(words::key(axis), key) } else { key }
    }

    pub fn card(&self, term: u64) -> Option<Card> {
        self.cards.get(&term).copied()
    }

    fn add(&mut self, axis: Axis, origin: Origin, uses: impl Fn(u64) -> u32) -> usize {
        let name = one_line(&axis.name);
        let key = words::key(&name);
        let known = self.decks.iter().position(|d| d.key == key && d.origin != Origin::BuiltIn);
        let refused = match (origin, known) {
            (Origin::BuiltIn, known) => known.is_some(),
            // The front matter may mean "one of these", so its axes are closed.
            (Origin::Planned, Some(deck)) => self.decks[deck].origin == Origin::Declared,
            (Origin::Planned, None) => self.of(origin).count() >= MAX_PLANNED_AXES,
            _ => false,
        };
        if refused {
            return 0;
        }
        let deck = known.unwrap_or(self.decks.len());
        let before = self.cards.len();
        for Choice { label, detail } in axis.choices {
            let label = one_line(&label);
            let term = self.term(&name, &label);
            if label.is_empty() || self.cards.contains_key(&term) {
                continue;
            }
            if deck == self.decks.len() {
                self.decks.push(Deck::new(name.clone(), origin, self.seed));
            }
            self.cards.insert(term, (deck, self.decks[deck].values.len()));
            self.decks[deck].push(Choice { label, detail }, term, origin, uses(term));
        }
        self.cards.len() - before
    }

    /// A built-in look would contradict a spec's own list of themes.
    fn retire_redundant(&mut self) {
        let others = || self.decks.iter().filter(|deck| deck.origin != Origin::BuiltIn);
        let cues: Set = others().flat_map(|deck| words::cues(&deck.name)).collect();
        let redundant = self.rivals.iter().filter(|(deck, rivals)| {
            rivals.iter().any(|cue| cues.contains(cue))
                || others().any(|other| other.key == self.decks[*deck].key)
        });
        self.retired = redundant.map(|&(deck, _)| deck).collect();
    }
}

fn shared_keys(axes: &[Axis]) -> Set {
    let mut homes = Map::default();
    let mut shared = Set::default();
    for axis in axes {
        let home = words::key(&axis.name);
        let keys = axis.choices.iter().map(|choice| words::key(&choice.label));
        shared.extend(keys.filter(|&key| *homes.entry(key).or_insert(home) != home));
    }
    shared
}

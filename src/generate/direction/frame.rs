//! Chooses the axes of the next direction.

use super::catalog::Catalog;
use super::deck::Origin;
use super::hash;

/// How many values a direction has.
#[derive(Clone, Copy)]
pub struct Width {
    /// Built-in axes fill it up to this.
    pub least: usize,
    /// Planned axes fill it up to this.
    pub planned: usize,
    /// Only the front matter, or the need to be unique, takes it past this.
    pub most: usize,
}

impl Width {
    /// The widths once the combinations of the `declared` axes are spent.
    pub fn new(small: bool, declared: usize) -> Self {
        let (least, planned, most) = if small { (2, 2, 3) } else { (3, 4, 5) };
        Self { least: least.max(declared + 1), planned, most }
    }
}

/// The decks of one direction, the most telling first: `at_least` of them if there are as many.
pub fn choose(catalog: &Catalog, width: Width, at_least: usize, chance: u64) -> Vec<usize> {
    let mut frame: Vec<_> = catalog.of(Origin::Declared).collect();
    let has_plan = catalog.of(Origin::Planned).next().is_some();
    // The first axes of a source say what a variant is, so they are in every direction. The
    // others take turns, those with the freshest values first.
    let fill = |frame: &mut Vec<usize>, origin, fixed: usize, up_to: usize| {
        let mut decks: Vec<_> = catalog.of(origin).collect();
        if let Some(others) = decks.get_mut(fixed..) {
            others.sort_by_key(|&d| (catalog.decks[d].level(), hash::mix(chance, d as u64)));
        }
        decks.truncate(up_to.saturating_sub(frame.len()));
        decks.sort_unstable();
        frame.extend(decks);
    };
    fill(&mut frame, Origin::Listed, 2, width.most - usize::from(has_plan));
    let up_to = width.planned.max(frame.len() + 1).max(at_least);
    fill(&mut frame, Origin::Planned, 1, up_to);
    let fixed = usize::from(frame.is_empty());
    fill(&mut frame, Origin::BuiltIn, fixed, at_least);
    frame
}

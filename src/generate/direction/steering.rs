//! Bends new directions towards what the user liked, and away from what they did not.

use std::collections::HashSet;

use super::{Picker, hash};
use crate::types::Direction;

/// Sets a descendant apart where its axes alone cannot.
const TWIST: &str = "Twist";

impl Picker {
    /// A new direction that has no `shunned` value, where its axis offers another.
    pub fn pick_avoiding(&mut self, shunned: &HashSet<String>) -> Direction {
        let fresh = self.pick();
        if shunned.is_empty() {
            return fresh;
        }
        let bent = self.without(&fresh, shunned);
        if self.claim(&bent) { bent } else { fresh }
    }

    /// A new direction with about half of `parent`'s values. `turn` decides which, so that
    /// together the descendants try each value without the others.
    pub fn pick_after(
        &mut self,
        parent: &Direction,
        turn: usize,
        shunned: &HashSet<String>,
    ) -> Direction {
        let width = parent.values().count();
        let is_kept = |index: usize| (index + width - turn % width) % width < width.div_ceil(2);
        let kept: Vec<_> = parent
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_kept(index))
            .map(|(_, pair)| pair)
            .collect();
        let mut twists: Vec<String> = Vec::new();
        loop {
            let fresh = self.pick();
            let fresh = self.without(&fresh, shunned);
            let others = fresh.iter().filter(|(axis, _)| kept.iter().all(|(own, _)| own != axis));
            let others = others.take((width - kept.len()).max(1));
            let twist = (twists.len() > 2).then(|| twists[2..].join(", "));
            let pairs =
                kept.iter().copied().chain(others).map(|(axis, value)| (axis, value.to_owned()));
            let child = pairs.chain(twist.map(|twist| (TWIST, twist))).collect();
            if self.claim(&child) {
                return child;
            }
            twists.extend(fresh.values().last().map(str::to_owned));
        }
    }

    fn without(&self, direction: &Direction, shunned: &HashSet<String>) -> Direction {
        let allowed = |axis: &str, value: &str| {
            let (deck, _) = self.catalog.card(self.catalog.term(axis, value))?;
            let deck = &self.catalog.decks[deck];
            deck.due()
                .map(|index| &deck.values[index].choice.label)
                .find(|it| !shunned.contains(*it))
        };
        let pairs = direction.iter().map(|(axis, value)| {
            let other = shunned.contains(value).then(|| allowed(axis, value)).flatten();
            (axis, other.map_or(value, String::as_str))
        });
        pairs.collect()
    }

    /// Counts a direction as used, unless it is already.
    fn claim(&mut self, direction: &Direction) -> bool {
        let whole =
            hash::group(direction.iter().map(|(axis, value)| self.catalog.term(axis, value)));
        let is_new = !self.history.holds(whole);
        if is_new {
            self.remember(direction);
        }
        is_new
    }
}

//! What the user liked and did not, and what follows from it for the next direction.

use std::collections::{BTreeMap, HashSet};

use super::Known;
use crate::generate::Mark;
use crate::generate::direction::Picker;
use crate::types::Direction;

/// The axis under which a liked variant with no known direction stands in its descendants'.
const AFTER: &str = "After";

#[derive(Default)]
pub struct Taste {
    pub liked: Vec<Known>,
    pub unliked: Vec<Known>,
    /// Values that only unliked variants have.
    pub shunned: HashSet<String>,
    marks: BTreeMap<String, Mark>,
    descendants: usize,
}

impl Taste {
    /// Takes in the marks as they are now.
    pub fn update(
        &mut self,
        marks: BTreeMap<String, Mark>,
        variants: &[Known],
        others: impl Iterator<Item = Known>,
    ) {
        if marks == self.marks {
            return;
        }
        let others: Vec<_> = others.collect();
        let marked = |mark| -> Vec<_> {
            let mut seen = HashSet::new();
            let newest = variants
                .iter()
                .rev()
                .chain(&others)
                .filter(|it| marks.get(&it.name) == Some(&mark));
            newest.filter(|it| seen.insert(&it.name)).cloned().collect()
        };
        let values = |variants: &[Known]| -> HashSet<_> {
            variants
                .iter()
                .flat_map(|it| &it.direction)
                .flat_map(Direction::values)
                .map(str::to_owned)
                .collect()
        };
        (self.liked, self.unliked) = (marked(Mark::Star), marked(Mark::Reject));
        self.shunned = &values(&self.unliked) - &values(&self.liked);
        self.marks = marks;
    }

    /// The liked variant that `slot` descends from. Every second slot goes on exploring.
    pub fn parent_for(&mut self, slot: u64) -> Option<Known> {
        let index = self.descendants.checked_rem(self.liked.len()).filter(|_| slot % 2 == 1)?;
        self.descendants += 1;
        Some(self.liked[index].clone())
    }

    /// A new direction, for a descendant of `parent` or for an explorer.
    pub fn pick(&self, parent: Option<&Known>, picker: &mut Picker) -> Direction {
        let Some(parent) = parent else { return picker.pick_avoiding(&self.shunned) };
        let by_title =
            || [(AFTER, parent.title.as_ref().unwrap_or(&parent.name))].into_iter().collect();
        let direction =
            parent.direction.clone().filter(|it| it.values().count() > 0).unwrap_or_else(by_title);
        picker.pick_after(
            &direction,
            self.descendants.saturating_sub(1) / self.liked.len().max(1),
            &self.shunned,
        )
    }

    pub fn parent_named(&self, name: &str) -> Option<&Known> {
        self.liked.iter().find(|liked| liked.name == name)
    }
}

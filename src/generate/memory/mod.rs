//! What the folder holds and what has been handed out, so that neither is handed out again.

mod copies;
mod digest;
mod load;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use copies::open_copy_gate;
pub use digest::{Digest, Known};

use super::assignment::Assignment;
use super::direction::Picker;
use super::naming::Pattern;
use crate::types::Direction;

pub struct Memory {
    pub picker: Picker,
    pub digest: Digest,
    /// How many planner answers the picker holds.
    pub plans: usize,
    out: PathBuf,
    pattern: Pattern,
    highest: u64,
    /// For a pattern with no number: every name in use, in lower case.
    names: HashSet<String>,
    /// Slots of a resumed run whose direction a later run has used.
    lost_direction: HashSet<u64>,
}

impl Memory {
    /// A new assignment, with the next number and an unused direction.
    pub fn assign(&mut self, slot: u64, wave: u64) -> Assignment {
        let direction = self.picker.pick();
        let (number, name) = self.next_name(&direction);
        Assignment {
            slot,
            wave,
            number,
            name,
            direction,
            attempt: 1,
            rejections: 0,
            feedback: None,
            made_as: None,
        }
    }

    /// Takes account of the assignments that an earlier sitting left open. Where a later run has
    /// used their numbers they move up, and keep their order, so that a limit leaves no gap.
    pub fn reserve(&mut self, backlog: &mut [Assignment]) {
        let known = || self.digest.all().iter().take_while(|_| !backlog.is_empty());
        let numbers: HashSet<_> = known().filter_map(|known| known.number).collect();
        let by_direction: HashMap<_, _> =
            backlog.iter().map(|open| (open.direction.to_string(), open.slot)).collect();
        let used = known().filter_map(|known| known.direction.as_ref());
        self.lost_direction =
            used.filter_map(|used| by_direction.get(&used.to_string())).copied().collect();
        let highest_made = self.highest;
        for open in backlog {
            self.picker.remember(&open.direction);
            let is_overtaken = (highest_made + 1..=self.highest).contains(&open.number);
            if self.pattern.has_number() && (numbers.contains(&open.number) || is_overtaken) {
                self.renumber(open);
            }
            self.highest = self.highest.max(open.number);
            self.note_name(&open.name);
        }
    }

    /// Before an attempt is paid for: replaces a direction or number that something else has
    /// taken since it was assigned. Says whether it had to.
    pub fn refresh(&mut self, assignment: &mut Assignment) -> bool {
        let redirected = self.lost_direction.remove(&assignment.slot);
        if redirected {
            self.redirect(assignment);
        }
        let renumbered = exists(&self.out.join(&assignment.name));
        if renumbered {
            self.renumber(assignment);
        }
        redirected || renumbered
    }

    /// Moves an assignment whose name has been taken to the next free one. What it has made stays where it is.
    pub fn renumber(&mut self, assignment: &mut Assignment) {
        assignment.made_as = Some(assignment.staged_name().to_owned());
        if self.pattern.has_number() {
            (assignment.number, assignment.name) = self.next_name(&assignment.direction);
        } else {
            assignment.name = self.name_for(assignment.number, &assignment.direction);
        }
    }

    /// Gives an assignment another direction, and the name that goes with it.
    pub fn redirect(&mut self, assignment: &mut Assignment) {
        assignment.direction = self.picker.pick();
        assignment.name = self.name_for(assignment.number, &assignment.direction);
    }

    fn next_name(&mut self, direction: &Direction) -> (u64, String) {
        loop {
            self.highest += 1;
            let name = self.name_for(self.highest, direction);
            if !exists(&self.out.join(&name)) {
                return (self.highest, name);
            }
        }
    }

    fn name_for(&mut self, number: u64, direction: &Direction) -> String {
        let taken =
            |name: &str| self.names.contains(&name.to_lowercase()) || exists(&self.out.join(name));
        let name = self.pattern.name(number, direction, &taken);
        self.note_name(&name);
        name
    }

    fn note_name(&mut self, name: &str) {
        if !self.pattern.has_number() {
            self.names.extend(super::naming::known_as(name));
        }
    }
}

/// Whether anything has this path, a dangling link included.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

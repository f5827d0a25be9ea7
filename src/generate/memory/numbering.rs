//! Gives out the numbers and names of one series.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Known, exists};
use crate::generate::Job;
use crate::generate::assignment::Assignment;
use crate::generate::naming::{Pattern, known_as};
use crate::generate::survey::Listing;
use crate::types::Direction;

pub struct Numbering {
    out: PathBuf,
    pattern: Pattern,
    highest: u64,
    /// For a pattern with no number: every name in use, in lower case.
    names: HashSet<String>,
}

impl Numbering {
    pub fn new(job: &Job, listing: &Listing, highest: u64) -> Self {
        let (out, pattern) = (job.out.clone(), job.naming.pattern.clone());
        let mut numbering = Self { out, pattern, highest, names: HashSet::new() };
        listing.entries().for_each(|(name, _)| numbering.note_name(name));
        numbering
    }

    /// Keeps a name and a number from being given out.
    pub fn note(&mut self, name: &str, number: Option<u64>) {
        self.highest = self.highest.max(number.unwrap_or(0));
        self.note_name(name);
    }

    /// Keeps the numbers of assignments that an earlier sitting left open. Where a later run has
    /// used them they move up, and keep their order, so that a limit leaves no gap.
    pub fn reserve(&mut self, backlog: &mut [Assignment], known: &[Known]) {
        let used: HashSet<_> = known.iter().filter_map(|known| known.number).collect();
        let highest_made = self.highest;
        for open in backlog {
            let is_overtaken = (highest_made + 1..=self.highest).contains(&open.number);
            if self.pattern.has_number() && (used.contains(&open.number) || is_overtaken) {
                self.renumber(open);
            }
            self.note(&open.name, Some(open.number));
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        exists(&self.out.join(name))
    }

    /// Moves an assignment to the next free number, or to another name where names have none.
    pub fn renumber(&mut self, assignment: &mut Assignment) {
        let (number, name) = match self.pattern.has_number() {
            true => self.next(&assignment.direction),
            false => (assignment.number, self.name(assignment.number, &assignment.direction)),
        };
        assignment.rename(number, name);
    }

    /// The next free number, with its name.
    pub fn next(&mut self, direction: &Direction) -> (u64, String) {
        loop {
            self.highest += 1;
            let name = self.name(self.highest, direction);
            if !self.is_taken(&name) {
                return (self.highest, name);
            }
        }
    }

    pub fn name(&mut self, number: u64, direction: &Direction) -> String {
        let taken = |name: &str| self.names.contains(&name.to_lowercase()) || self.is_taken(name);
        let name = self.pattern.name(number, direction, &taken);
        self.note_name(&name);
        name
    }

    fn note_name(&mut self, name: &str) {
        if !self.pattern.has_number() {
            self.names.extend(known_as(name));
        }
    }
}

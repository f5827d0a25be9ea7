//! What the folder holds and what has been handed out, so that neither is handed out again.

mod copies;
mod digest;
mod load;
mod numbering;
mod rows;
mod taste;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

pub use copies::open_copy_gate;
pub use digest::{Digest, Known};

use super::assignment::Assignment;
use super::direction::{Need, Picker};
use super::{Job, Redo, marks, survey};
use crate::store::StoreError;
use crate::types::Direction;
use numbering::Numbering;
use rows::Rows;
use taste::Taste;

pub struct Memory {
    pub picker: Picker,
    pub digest: Digest,
    pub taste: Taste,
    /// How many planner answers the picker holds.
    pub plans: usize,
    /// The user's own directions that no variant has yet.
    given: VecDeque<Direction>,
    /// In a run over a table, this gives out the numbers and directions.
    rows: Option<Rows>,
    numbering: Numbering,
    redo: Option<Redo>,
    /// Slots of a resumed run whose direction a later run has used.
    lost_direction: HashSet<u64>,
}

impl Memory {
    /// A new assignment, with the next number and an unused direction.
    pub fn assign(&mut self, slot: u64, wave: u64) -> Assignment {
        let mut parent = None;
        let (number, name, direction, row) = match (self.redo.clone(), &mut self.rows) {
            (Some(Redo { number, name, direction, row, .. }), _) => {
                (number, name, direction.unwrap_or_else(|| self.picker.pick()), row)
            }
            (None, Some(rows)) => {
                let (row, number) = rows.next_missing();
                parent = self.taste.parent_for(slot);
                let liked = parent.as_ref().and_then(|parent| parent.direction.clone());
                let direction = liked
                    .filter(|it| rows.claim(row, it))
                    .unwrap_or_else(|| rows.pick(row, &mut self.picker));
                let batch = rows.batch();
                (number, batch.names.name(row, number), direction, Some(batch.table.row(row)))
            }
            (None, None) => {
                let direction;
                (direction, parent) = self.next_direction(slot);
                let (number, name) = self.numbering.next(&direction);
                (number, name, direction, None)
            }
        };
        Assignment {
            slot,
            wave,
            number,
            name,
            direction,
            row,
            series: self.rows.as_ref().map(|rows| rows.batch().series.clone()),
            replaces: self.redo.is_some(),
            tried: Vec::new(),
            attempt: 1,
            rejections: 0,
            feedback: None,
            made_as: None,
            score: None,
            parents: parent.into_iter().map(|parent| parent.name).collect(),
            is_polished: false,
        }
    }

    /// The next of the user's own directions, or else a new one with the liked variant that it descends from.
    pub fn next_direction(&mut self, slot: u64) -> (Direction, Option<Known>) {
        if let Some(given) = self.given.pop_front() {
            return (given, None);
        }
        let parent = self.taste.parent_for(slot);
        (self.taste.pick(parent.as_ref(), &mut self.picker), parent)
    }

    /// Takes in the stars and rejections as they are now. The job's own come first.
    pub fn heed_marks(&mut self, job: &Job) -> Result<(), StoreError> {
        let mut marks = marks(&job.out)?;
        marks.extend(job.marks.iter().map(|(name, mark)| (name.clone(), *mark)));
        let of_another_series =
            job.marks.keys().filter(|name| !job.naming.pattern.matches(name)).map(|name| Known {
                name: name.clone(),
                number: None,
                title: survey::title(&job.out.join(name)),
                direction: None,
            });
        self.taste.update(marks, self.digest.all(), of_another_series);
        Ok(())
    }

    /// How many of the user's own directions are left.
    pub fn given_left(&self) -> usize {
        self.given.len()
    }

    /// How many variants a table's rows lack, beyond those that are assigned.
    pub fn missing_from_rows(&self) -> Option<u64> {
        self.rows.as_ref().filter(|_| self.redo.is_none()).map(Rows::missing)
    }

    /// Whether the next `upcoming` assignments call for the planner.
    pub fn need(&self, upcoming: usize) -> Need {
        let undrawn = self.rows.as_ref().map_or(usize::MAX, Rows::undrawn);
        match upcoming.saturating_sub(self.given.len()).min(undrawn) {
            0 => Need::None,
            picks => self.picker.need(picks),
        }
    }

    /// Takes account of the assignments that an earlier sitting left open, and takes out those
    /// that another run has made needless.
    pub fn reserve(&mut self, backlog: &mut Vec<Assignment>) -> Vec<Assignment> {
        if backlog.is_empty() || self.redo.is_some() {
            return Vec::new();
        }
        if let Some(rows) = &mut self.rows {
            return backlog.extract_if(.., |open| !rows.reserve(open)).collect();
        }
        let by_direction: HashMap<_, _> =
            backlog.iter().map(|open| (open.direction.to_string(), open.slot)).collect();
        let used = self.digest.all().iter().filter_map(|known| known.direction.as_ref());
        self.lost_direction =
            used.filter_map(|used| by_direction.get(&used.to_string())).copied().collect();
        backlog.iter().for_each(|open| self.picker.remember(&open.direction));
        strike(&mut self.given, backlog.iter().map(|open| &open.direction));
        self.numbering.reserve(backlog, self.digest.all());
        Vec::new()
    }

    /// Before an attempt is paid for: replaces a direction or number that something else has
    /// taken since it was assigned. Says whether it had to.
    pub fn refresh(&mut self, assignment: &mut Assignment) -> bool {
        let redirected = self.lost_direction.remove(&assignment.slot);
        if redirected {
            self.redirect(assignment);
        }
        let renumbered = !assignment.replaces && self.numbering.is_taken(&assignment.name);
        if renumbered {
            self.renumber(assignment);
        }
        redirected || renumbered
    }

    /// Moves an assignment whose name has been taken to the next free one.
    pub fn renumber(&mut self, assignment: &mut Assignment) {
        let Some((row, rows)) = self.row_of(assignment).zip(self.rows.as_mut()) else {
            return self.numbering.renumber(assignment);
        };
        while self.numbering.is_taken(&assignment.name) {
            let number = rows.take_number(row);
            assignment.rename(number, rows.batch().names.name(row, number));
        }
    }

    /// Gives an assignment another direction, and the name that goes with it. The user's own
    /// directions are for the numbers to come.
    pub fn redirect(&mut self, assignment: &mut Assignment) {
        match self.row_of(assignment).zip(self.rows.as_mut()) {
            Some((row, rows)) => assignment.direction = rows.pick(row, &mut self.picker),
            None => {
                let parent =
                    assignment.parents.first().and_then(|name| self.taste.parent_named(name));
                assignment.direction = self.taste.pick(parent, &mut self.picker);
                if !assignment.replaces {
                    assignment.name = self.numbering.name(assignment.number, &assignment.direction);
                }
            }
        }
    }

    /// Notes that an assignment has been published.
    pub fn add(&mut self, assignment: &Assignment, variant: Known) {
        if let Some((row, rows)) = self.row_of(assignment).zip(self.rows.as_mut()) {
            rows.hold(row, assignment.number, self.digest.all().len(), &variant);
        }
        self.digest.add(variant);
    }

    /// The variants of an assignment's own row, newest first.
    pub fn siblings(&self, assignment: &Assignment) -> Option<impl Iterator<Item = &Known>> {
        let variants = self.rows.as_ref()?.variants(self.row_of(assignment)?);
        Some(variants.iter().rev().map(|&index| &self.digest.all()[index]))
    }

    /// Each variant that belongs to the run, with its place in the digest and its row's key.
    pub fn members(&self) -> Vec<(usize, &Known, Option<&str>)> {
        let all = self.digest.all();
        match &self.rows {
            Some(rows) => rows.keys().map(|(index, key)| (index, &all[index], Some(key))).collect(),
            None => all.iter().enumerate().map(|(index, known)| (index, known, None)).collect(),
        }
    }

    fn row_of(&self, assignment: &Assignment) -> Option<usize> {
        self.rows.as_ref()?.row_of(assignment)
    }
}

/// Takes each of `used` out of `given`, once.
fn strike<'a>(given: &mut VecDeque<Direction>, used: impl Iterator<Item = &'a Direction>) {
    let mut uses: HashMap<_, usize> = HashMap::new();
    for direction in used.take_while(|_| !given.is_empty()) {
        *uses.entry(direction.to_string()).or_default() += 1;
    }
    given.retain(|direction| {
        let left = uses.get_mut(&direction.to_string()).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
}

/// Whether anything has this path, a dangling link included.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

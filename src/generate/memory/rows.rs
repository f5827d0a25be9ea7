//! What each row of a table has, and what it lacks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::Known;
use crate::generate::Batch;
use crate::generate::assignment::Assignment;
use crate::generate::direction::Picker;
use crate::types::Direction;

/// About as many values as one planner call gives its first axis.
const USUAL_PALETTE: usize = 48;
const LARGEST_DECLARED_PALETTE: usize = 1024;

/// Directions must differ only within a row, so rows take turns at one palette of them. That
/// keeps the planner's cost, and the time to plan, the same for a table of any size.
pub struct Rows {
    batch: Arc<Batch>,
    rows: Vec<RowState>,
    /// The rows that may still lack a variant, in the order in which they are served.
    queue: VecDeque<usize>,
    used: HashSet<(usize, u64)>,
    palette: Vec<Direction>,
    palette_size: usize,
    turn: usize,
}

#[derive(Clone, Default)]
struct RowState {
    /// The numbers that are made or assigned, in order.
    numbers: Vec<u64>,
    /// Its variants' places in the digest.
    variants: Vec<usize>,
}

impl Rows {
    /// A variant belongs to the row that `recorded` has for its name, or else to the row that
    /// would give it that name. `given` directions open the palette.
    pub fn new(
        batch: Arc<Batch>,
        known: &[Known],
        recorded: &HashMap<String, (String, u64)>,
        given: Vec<Direction>,
        picker: &Picker,
    ) -> Self {
        let per_row = batch.per_row.max(1) as usize;
        let palette_size = match (given.len(), picker.declared_left()) {
            (0, 0) => USUAL_PALETTE.next_multiple_of(per_row),
            (0, declared) => declared.min(LARGEST_DECLARED_PALETTE).max(per_row),
            (given, _) => given.max(per_row),
        };
        let mut rows = Self {
            rows: vec![RowState::default(); batch.table.height()],
            batch: batch.clone(),
            queue: (0..batch.table.height()).collect(),
            used: HashSet::new(),
            palette: given,
            palette_size,
            turn: 0,
        };
        let mut unclaimed = HashMap::new();
        for (index, variant) in known.iter().enumerate() {
            match recorded.get(&variant.name).map(|(key, number)| (batch.row_of(key), *number)) {
                Some((Some(row), number)) => rows.hold(row, number, index, variant),
                Some((None, _)) => {}
                None => drop(unclaimed.insert(variant.name.to_lowercase(), index)),
            }
        }
        for row in 0..batch.table.height() {
            for number in 1.. {
                match unclaimed.remove(&batch.names.name(row, number).to_lowercase()) {
                    Some(index) => rows.hold(row, number, index, &known[index]),
                    None if number >= batch.per_row || unclaimed.is_empty() => break,
                    None => {}
                }
            }
        }
        rows
    }

    /// Serves the rows with these keys last, so that rows which always fail cannot stop every run
    /// before it reaches the others.
    pub fn put_last(&mut self, keys: &[String]) {
        let mut failures: HashMap<_, usize> = HashMap::new();
        keys.iter()
            .filter_map(|key| self.batch.row_of(key))
            .for_each(|row| *failures.entry(row).or_default() += 1);
        self.queue.make_contiguous().sort_by_key(|row| failures.get(row));
    }

    /// How many variants are neither made nor assigned.
    pub fn missing(&self) -> u64 {
        self.queue.iter().map(|&row| self.lack(row)).sum()
    }

    /// The next row that lacks a variant, with the number that it gets.
    pub fn next_missing(&mut self) -> (usize, u64) {
        while self.lack(self.queue[0]) == 0 {
            self.queue.pop_front();
        }
        (self.queue[0], self.take_number(self.queue[0]))
    }

    /// Takes a row's lowest free number.
    pub fn take_number(&mut self, row: usize) -> u64 {
        let numbers = &mut self.rows[row].numbers;
        let is_gapless = numbers.last().is_none_or(|&last| last == numbers.len() as u64);
        let gap = || (1..).zip(&*numbers).position(|(number, &taken)| number != taken);
        let index = if is_gapless { None } else { gap() }.unwrap_or(numbers.len());
        numbers.insert(index, index as u64 + 1);
        index as u64 + 1
    }

    /// Takes account of an assignment that an earlier sitting left open. Says whether its row
    /// still lacks it.
    pub fn reserve(&mut self, open: &Assignment) -> bool {
        let Some(row) = self.row_of(open).filter(|&row| self.lack(row) > 0) else { return false };
        self.claim(row, &open.direction);
        self.note_number(row, open.number)
    }

    /// Gives `row` this direction, unless it has had it.
    pub fn claim(&mut self, row: usize, direction: &Direction) -> bool {
        self.used.insert((row, hash(direction)))
    }

    /// A direction that `row` has not had.
    pub fn pick(&mut self, row: usize, picker: &mut Picker) -> Direction {
        for _ in 0..self.palette_size {
            if self.turn == self.palette.len() {
                self.palette.push(picker.pick());
            }
            let direction = &self.palette[self.turn];
            self.turn = (self.turn + 1) % self.palette_size;
            if self.used.insert((row, hash(direction))) {
                return direction.clone();
            }
        }
        let mut beyond = std::iter::repeat_with(|| picker.pick());
        beyond.find(|it| self.claim(row, it)).expect("a picker never runs out")
    }

    /// How many directions the palette has yet to draw.
    pub fn undrawn(&self) -> usize {
        self.palette_size - self.palette.len()
    }

    /// Notes that the digest has a row's variant at `index`.
    pub fn hold(&mut self, row: usize, number: u64, index: usize, variant: &Known) {
        self.note_number(row, number);
        self.rows[row].variants.push(index);
        self.used.extend(variant.direction.iter().map(|direction| (row, hash(direction))));
    }

    /// The places in the digest of a row's variants.
    pub fn variants(&self, row: usize) -> &[usize] {
        &self.rows[row].variants
    }

    /// Each variant's place in the digest, with its row's key.
    pub fn keys(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.rows.len()).flat_map(move |row| {
            self.variants(row).iter().map(move |&index| (index, self.batch.table.key(row)))
        })
    }

    pub fn row_of(&self, assignment: &Assignment) -> Option<usize> {
        self.batch.row_of(&assignment.row.as_ref()?.key)
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    fn lack(&self, row: usize) -> u64 {
        self.batch.per_row.saturating_sub(self.rows[row].numbers.len() as u64)
    }

    fn note_number(&mut self, row: usize, number: u64) -> bool {
        let numbers = &mut self.rows[row].numbers;
        numbers.binary_search(&number).map_err(|index| numbers.insert(index, number)).is_err()
    }
}

fn hash(direction: &Direction) -> u64 {
    xxh3_64(direction.to_string().as_bytes())
}

//! One variant to be made.

use serde::{Deserialize, Serialize};

use super::input::Row;
use crate::types::{Direction, Event, Usd, first_bytes, one_line};

/// The system refuses to start a program with a much longer variable.
const MAX_VARIABLE_BYTES: usize = 100_000;

/// A number with its name and direction, and how far the work on it has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    /// Its place in the run, from 1. The number can change; this cannot.
    pub slot: u64,
    pub wave: u64,
    pub number: u64,
    pub name: String,
    pub direction: Direction,
    /// The table row that it is for. Its number counts within that row.
    pub row: Option<Row>,
    /// With a row, its batch's series.
    pub series: Option<String>,
    /// It takes the place of the variant that has its name.
    pub replaces: bool,
    /// What each attempt so far reported as its cost.
    pub costs: Vec<Option<Usd>>,
    /// The current attempt, from 1.
    pub attempt: u32,
    /// Attempts rejected since it was last given a fresh set of retries.
    pub rejections: u32,
    /// Why the last attempt was rejected.
    pub feedback: Option<String>,
    /// The name that the current attempt wrote, if that name has been taken by something else since.
    pub made_as: Option<String>,
    /// What the judge gave the current attempt, from 0 to 10.
    pub score: Option<u8>,
    /// The names of the liked variants that it descends from.
    pub parents: Vec<String>,
    /// The agent that makes it.
    pub agent: Option<String>,
}

impl Assignment {
    /// The engine's key for the current attempt.
    pub fn key(&self) -> String {
        format!("{}.{}", self.slot, self.attempt)
    }

    /// The candidate's name in its staging folder.
    pub fn staged_name(&self) -> &str {
        self.made_as.as_deref().unwrap_or(&self.name)
    }

    /// What command agents and checks are told.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let direction = serde_json::to_string(&self.direction).expect("a direction is all strings");
        let row = self.row.as_ref().and_then(|row| serde_json::to_string(&row.cells).ok());
        let mut variables = vec![
            ("INFINITE_NUMBER", self.number.to_string()),
            ("INFINITE_WAVE", self.wave.to_string()),
            ("INFINITE_ATTEMPT", self.attempt.to_string()),
            ("INFINITE_DIRECTION", direction),
        ];
        variables.extend(
            row.filter(|row| row.len() <= MAX_VARIABLE_BYTES).map(|row| ("INFINITE_ROW", row)),
        );
        variables
    }

    /// Gives it another number and name. What it has made stays where it is.
    pub fn rename(&mut self, number: u64, name: String) {
        let staged = std::mem::replace(&mut self.name, name);
        self.made_as.get_or_insert(staged);
        self.number = number;
    }

    /// Its row's key.
    pub fn row_key(&self) -> Option<&str> {
        self.row.as_ref().map(|row| row.key.as_str())
    }

    /// A few words for a display.
    pub fn label(&self) -> String {
        let row = self.row_key().map(|key| format!("{} ", one_line(first_bytes(key, 24))));
        format!("{}#{} {}", row.unwrap_or_default(), self.number, self.direction)
    }

    /// What the maker was told to say, and so may share with another variant.
    pub fn dictated(&self) -> String {
        let cells = self.row.iter().flat_map(|row| row.cells.values().map(String::as_str));
        self.direction.values().chain(cells).collect::<Vec<_>>().join("\n")
    }

    /// Notes the current attempt's cost. A resume may note it again.
    pub fn note_cost(&mut self, cost: Option<Usd>) {
        self.costs.resize(self.attempt as usize - 1, None);
        self.costs.push(cost);
    }

    /// What its attempts cost, if any of them said.
    pub fn cost(&self) -> Option<Usd> {
        self.costs.iter().flatten().copied().reduce(|a, b| a + b)
    }

    pub fn event(&self) -> Event {
        let (name, direction) = (self.name.clone(), self.direction.clone());
        let row = self.row_key().map(str::to_owned);
        Event::Assigned { number: self.number, wave: self.wave, name, direction, row }
    }
}

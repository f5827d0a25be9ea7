//! One variant to be made.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::input::Row;
use crate::engine::Finished;
use crate::gate::Rejection;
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
    #[serde(deserialize_with = "super::naming::stored::plain")]
    pub name: String,
    pub direction: Direction,
    /// The table row that it is for. Its number counts within that row.
    pub row: Option<Row>,
    /// With a row, its batch's series.
    pub series: Option<String>,
    /// It takes the place of the variant that has its name.
    pub replaces: bool,
    /// Its attempts so far.
    pub tried: Vec<Tried>,
    /// The current attempt, from 1.
    pub attempt: u32,
    /// Attempts rejected since it was last given a fresh set of retries.
    pub rejections: u32,
    /// Why the last attempt was rejected.
    pub feedback: Option<String>,
    /// The name that the current attempt wrote, if that name has been taken by something else since.
    #[serde(deserialize_with = "super::naming::stored::plain")]
    pub made_as: Option<String>,
    /// What the judge gave the current attempt, from 0 to 10.
    pub score: Option<u8>,
    /// The names of the liked variants that it descends from.
    pub parents: Vec<String>,
    /// The candidate is the current attempt's polish, and not its maker's own work.
    pub is_polished: bool,
}

/// One attempt, with its polish and its judge.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tried {
    /// Its maker, where the run has several agents.
    pub agent: Option<String>,
    /// What they reported.
    pub cost_usd: Option<Usd>,
    /// Why it was rejected, if it was.
    pub rejection: Option<String>,
}

impl Assignment {
    /// The engine's key for the current attempt's maker.
    pub fn maker_key(&self) -> String {
        format!("{}.{}", self.slot, self.attempt)
    }

    /// The engine's key for the call whose work is the candidate.
    pub fn key(&self) -> String {
        self.maker_key() + if self.is_polished { ".polish" } else { "" }
    }

    /// Where a call for this assignment has left its work.
    pub fn candidate(&self, call: &Finished<'_>) -> PathBuf {
        call.staging.join(self.staged_name())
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

    /// Notes that the current attempt's maker has finished. A resume may note it again.
    pub fn note_made(&mut self, made: &Finished<'_>) {
        self.tried.resize(self.attempt as usize - 1, Tried::default());
        self.tried.push(Tried {
            agent: made.agent(),
            cost_usd: made.attempt.usage.cost,
            rejection: None,
        });
        self.score = None;
    }

    /// Adds the cost of a call that followed the maker's.
    pub fn add_cost(&mut self, cost: Option<Usd>) {
        if let Some((tried, cost)) = self.tried.last_mut().zip(cost) {
            *tried.cost_usd.get_or_insert_default() += cost;
        }
    }

    /// Readies the next attempt.
    pub fn note_rejected(&mut self, rejection: &Rejection) {
        self.tried
            .last_mut()
            .into_iter()
            .for_each(|it| it.rejection = Some(rejection.detail.clone()));
        self.attempt += 1;
        self.rejections += 1;
        self.feedback = Some(rejection.account());
        self.made_as = None;
    }

    /// What its attempts cost, if any of them said.
    pub fn cost(&self) -> Option<Usd> {
        self.tried.iter().filter_map(|tried| tried.cost_usd).reduce(|a, b| a + b)
    }

    pub fn event(&self) -> Event {
        let (name, direction) = (self.name.clone(), self.direction.clone());
        let row = self.row_key().map(str::to_owned);
        Event::Assigned {
            number: self.number,
            wave: self.wave,
            name,
            direction,
            row,
            parents: self.parents.clone(),
        }
    }
}

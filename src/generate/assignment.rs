//! One variant to be made.

use serde::{Deserialize, Serialize};

use crate::types::{Direction, Event};

/// A number with its name and direction, and how far the work on it has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    /// Its place in the run, from 1. The number can change; this cannot.
    pub slot: u64,
    pub wave: u64,
    pub number: u64,
    pub name: String,
    pub direction: Direction,
    /// The current attempt, from 1.
    pub attempt: u32,
    /// Attempts rejected since it was last given a fresh set of retries.
    pub rejections: u32,
    /// Why the last attempt was rejected.
    pub feedback: Option<String>,
    /// The name that the current attempt wrote, if that name has been taken by something else since.
    pub made_as: Option<String>,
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
        vec![
            ("INFINITE_NUMBER", self.number.to_string()),
            ("INFINITE_WAVE", self.wave.to_string()),
            ("INFINITE_ATTEMPT", self.attempt.to_string()),
            (
                "INFINITE_DIRECTION",
                serde_json::to_string(&self.direction).expect("a direction is all strings"),
            ),
        ]
    }

    pub fn event(&self) -> Event {
        let Self { number, wave, name, direction, .. } = self.clone();
        Event::Assigned { number, wave, name, direction }
    }
}

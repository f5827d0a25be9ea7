//! A variant's creative direction.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// One value from each of several axes, the most telling axis first. In JSON, an object of strings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Direction(IndexMap<String, String>);

impl Direction {
    /// Each axis with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(axis, value)| (axis.as_str(), value.as_str()))
    }

    /// The values alone.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }
}

impl<A: Into<String>, V: Into<String>> FromIterator<(A, V)> for Direction {
    fn from_iter<I: IntoIterator<Item = (A, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(axis, value)| (axis.into(), value.into())).collect())
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.values().collect::<Vec<_>>().join(" · "))
    }
}

//! A way in which variants can differ.

use serde::{Deserialize, Serialize};

/// A named set of alternatives. A direction takes one of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axis {
    /// What varies, such as `Theme`.
    pub name: String,
    /// The alternatives.
    pub choices: Vec<Choice>,
}

/// One alternative on an axis.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The short value that goes into a direction.
    pub label: String,
    /// What the label means, where its source explains it.
    pub detail: Option<String>,
}

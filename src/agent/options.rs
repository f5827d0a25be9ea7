//! What the user says about the agent, whichever it is.

use serde::{Deserialize, Serialize};

/// Choices that each agent takes in its own terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentOptions {
    /// The model, where it is not the agent's default.
    pub model: Option<String>,
    /// How hard the model thinks.
    pub effort: Option<String>,
    /// Where the model's API is.
    pub base_url: Option<String>,
    /// Tools to make available and allow, beyond reading the project and writing the variant.
    pub allowed_tools: Vec<String>,
    /// Arguments for the agent's program, passed as they are.
    pub extra_args: Vec<String>,
}

//! Which agent a run uses, in a form that can be stored.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentOptions, ClaudeAgent, CommandAgent, Unready};

/// An agent with its options. It holds no key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentChoice {
    /// Claude Code.
    Claude(AgentOptions),
    /// The embedded model: a Hugging Face repository or a folder, or the default.
    Local(Option<String>),
    /// A shell command.
    Command(String, AgentOptions),
}

impl AgentChoice {
    /// The agent, for a run in `project` that publishes to `out`. Both paths are absolute.
    pub(super) fn build(&self, project: &Path, out: &Path) -> Result<Box<dyn Agent>, Unready> {
        Ok(match self.clone() {
            Self::Claude(options) => {
                Box::new(ClaudeAgent::new(options, project.to_owned(), out.to_owned()))
            }
            Self::Command(script, options) => {
                Box::new(CommandAgent::new(script, options, project.to_owned()))
            }
            Self::Local(model) => local(model)?,
        })
    }

    /// What of this would run code of the user's choosing, to be shown before a resume.
    pub(super) fn stored_command(&self) -> Option<String> {
        match self {
            Self::Command(script, options) => {
                Some([script.clone(), options.extra_args.join(" ")].join(" ").trim_end().to_owned())
            }
            Self::Claude(options) => {
                let tools =
                    options.allowed_tools.iter().map(|tool| format!("--allowed-tools {tool}"));
                let url = options.base_url.iter().map(|url| format!("--base-url {url}"));
                let extras: Vec<_> =
                    tools.chain(url).chain(options.extra_args.iter().cloned()).collect();
                (!extras.is_empty()).then(|| format!("claude {}", extras.join(" ")))
            }
            Self::Local(_) => None,
        }
    }
}

#[cfg(feature = "local")]
fn local(model: Option<String>) -> Result<Box<dyn Agent>, Unready> {
    Ok(Box::new(crate::agent::LocalAgent::new(model)))
}

#[cfg(not(feature = "local"))]
fn local(_model: Option<String>) -> Result<Box<dyn Agent>, Unready> {
    Err(Unready("this build has no embedded model; install Claude Code, give --agent-cmd, or build with the `local` feature".to_owned()))
}

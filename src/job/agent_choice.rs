//! Which agent a run uses, in a form that can be stored.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::agent::{
    self, Agent, AgentOptions, Api, ClaudeAgent, CommandAgent, HttpAgent, Program, Unready,
};

/// An agent with its options. It holds no key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentChoice {
    /// Claude Code.
    Claude(AgentOptions),
    /// Codex.
    Codex(AgentOptions),
    /// Gemini CLI.
    Gemini(AgentOptions),
    /// opencode.
    Opencode(AgentOptions),
    /// A model's HTTP API.
    Http(Api, AgentOptions),
    /// The embedded model: a Hugging Face repository or a folder, or the default.
    Local(Option<String>),
    /// A shell command.
    Command(String, AgentOptions),
}

impl AgentChoice {
    /// One of the agent programs.
    pub fn program(program: Program, options: AgentOptions) -> Self {
        match program {
            Program::CODEX => Self::Codex(options),
            Program::GEMINI => Self::Gemini(options),
            Program::OPENCODE => Self::Opencode(options),
            _ => Self::Claude(options),
        }
    }

    /// The agent, for a run in `project` that publishes to `out`. Both paths are absolute.
    pub(super) fn build(&self, project: &Path, out: &Path) -> Result<Box<dyn Agent>, Unready> {
        Ok(match self.clone() {
            Self::Claude(options) => {
                options.refuse("Claude Code reports its own cost, so it", &["--price"])?;
                Box::new(ClaudeAgent::new(options, project.to_owned(), out.to_owned()))
            }
            Self::Codex(options) => Box::new(agent::codex(options, project, out)),
            Self::Gemini(options) => Box::new(agent::gemini(options, project, out)),
            Self::Opencode(options) => Box::new(agent::opencode(options, project, out)),
            Self::Command(script, options) => {
                Box::new(CommandAgent::new(script, options, project.to_owned()))
            }
            Self::Http(api, options) => Box::new(HttpAgent::new(api, options)?),
            Self::Local(model) => local(model)?,
        })
    }

    /// The options, for an agent that takes them.
    pub(crate) fn options(&self) -> AgentOptions {
        match self {
            Self::Claude(options)
            | Self::Codex(options)
            | Self::Gemini(options)
            | Self::Opencode(options)
            | Self::Http(_, options)
            | Self::Command(_, options) => options.clone(),
            Self::Local(_) => AgentOptions::default(),
        }
    }

    /// What of this would run code or send data where the user chose, to be shown before a resume.
    pub(super) fn stored_command(&self) -> Option<String> {
        let flags = self.options().flags().into_iter();
        let shown = flags.filter(|(flag, _)| !matches!(*flag, "--model" | "--effort" | "--price"));
        let flags: String =
            shown.map(|(flag, value)| format!(" {flag} {value}").trim_end().to_owned()).collect();
        match self {
            Self::Command(script, _) if flags.is_empty() => Some(script.clone()),
            Self::Command(script, _) => Some(format!("{script}, with{flags}")),
            Self::Http(..) => (!flags.is_empty()).then(|| format!("an HTTP API, with{flags}")),
            _ => (!flags.is_empty()).then(|| format!("its own program, with{flags}")),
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

//! The flags that choose an agent.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::exit::Refusal;
use crate::agent::{AgentOptions, Api, Rates};
use crate::job::AgentChoice;

#[derive(Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentFlags {
    /// Who makes the variants [default: claude if it is on PATH, else local]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    agent: Option<AgentName>,
    /// Any shell command as the agent: it gets the brief on stdin and writes to $INFINITE_OUTPUT
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    agent_cmd: Option<String>,
    /// The agent's model; for local, a Hugging Face repository or a folder
    #[arg(long)]
    model: Option<String>,
    /// How hard the model thinks, in the agent's own terms
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// The address of the agent's provider
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Dollars for a million input and output tokens (2/10, or 0), for an agent that reports only tokens
    #[arg(long, value_name = "IN/OUT")]
    price: Option<Rates>,
    /// Further tools that the agent may use, in its own terms
    #[arg(long, value_name = "TOOLS")]
    allowed_tools: Vec<String>,
    /// Let makers search the web and fetch pages
    #[arg(long)]
    web: bool,
    /// Give makers the MCP servers in this file, such as .mcp.json; repeat it for several
    #[arg(long, value_name = "FILE")]
    mcp_config: Vec<PathBuf>,
    /// Add a skill's SKILL.md to the brief, by name or path; repeat it for several
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    /// One more argument for the agent; repeat it for several
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    agent_arg: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AgentName {
    Claude,
    Anthropic,
    Openai,
    Local,
}

impl AgentFlags {
    pub fn choose(self) -> Result<AgentChoice, Refusal> {
        let Self { agent, agent_cmd, .. } = self;
        let options = AgentOptions {
            model: self.model,
            effort: self.effort,
            base_url: self.base_url,
            price: self.price,
            allowed_tools: self.allowed_tools,
            web: self.web,
            mcp_configs: self.mcp_config,
            skills: self.skill,
            extra_args: self.agent_arg,
        };
        if let Some(script) = agent_cmd {
            return Ok(AgentChoice::Command(script, options));
        }
        let installed = || {
            if which::which("claude").is_ok() || !cfg!(feature = "local") {
                AgentName::Claude
            } else {
                AgentName::Local
            }
        };
        match agent.unwrap_or_else(installed) {
            AgentName::Claude => Ok(AgentChoice::Claude(options)),
            AgentName::Anthropic => Ok(AgentChoice::Http(Api::Anthropic, options)),
            AgentName::Openai => Ok(AgentChoice::Http(Api::OpenAi, options)),
            AgentName::Local => match options.flags().iter().find(|(flag, _)| *flag != "--model") {
                None => Ok(AgentChoice::Local(options.model)),
                Some((flag, _)) => Err(Refusal::Usage(format!(
                    "the local agent takes only --model; leave out {flag}, or choose another agent"
                ))),
            },
        }
    }
}

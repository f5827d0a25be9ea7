//! What the user says about the agent, whichever it is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Rates, Unready};

/// Choices that each agent takes in its own terms. None holds a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentOptions {
    /// The model, where it is not the agent's default.
    pub model: Option<String>,
    /// How hard the model thinks.
    pub effort: Option<String>,
    /// Where the model's API is.
    pub base_url: Option<String>,
    /// What the model's tokens cost, for an agent that reports no money.
    pub price: Option<Rates>,
    /// Tools to make available and allow, beyond reading the project and writing the variant.
    pub allowed_tools: Vec<String>,
    /// The agent may search the web and fetch pages.
    pub web: bool,
    /// Files that name MCP servers, whose tools are all allowed. A relative path starts from the
    /// folder in which the run was started.
    pub mcp_configs: Vec<PathBuf>,
    /// Skills, by name or path. The mode puts them in the brief, so an agent need do nothing.
    pub skills: Vec<String>,
    /// Arguments for the agent's program, passed as they are.
    pub extra_args: Vec<String>,
}

impl AgentOptions {
    /// The flags that mean nothing to an agent with no tools.
    pub const TOOL_FLAGS: [&str; 3] = ["--allowed-tools", "--web", "--mcp-config"];

    /// Each choice as the flag and the value that make it.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let Self {
            model,
            effort,
            base_url,
            price,
            allowed_tools,
            web,
            mcp_configs,
            skills,
            extra_args,
        } = self.clone();
        let values = [
            ("--model", Vec::from_iter(model)),
            ("--effort", Vec::from_iter(effort)),
            ("--base-url", Vec::from_iter(base_url)),
            ("--price", Vec::from_iter(price.map(|rates| rates.to_string()))),
            ("--allowed-tools", allowed_tools),
            ("--web", Vec::from_iter(web.then(String::new))),
            ("--mcp-config", mcp_configs.iter().map(|it| it.display().to_string()).collect()),
            ("--skill", skills),
            ("--agent-arg", extra_args),
        ];
        let each = |(flag, values): (_, Vec<_>)| values.into_iter().map(move |value| (flag, value));
        values.into_iter().flat_map(each).collect()
    }

    /// Each rule in `--allowed-tools`, such as `Read` or `Bash(git log *)`.
    pub(super) fn tool_rules(&self) -> Vec<String> {
        let mut depth = 0_u32;
        let is_gap = |c: char| {
            depth = (depth + u32::from(c == '(')).saturating_sub(u32::from(c == ')'));
            depth == 0 && (c == ',' || c.is_whitespace())
        };
        let lists = self.allowed_tools.join(" ");
        lists.split(is_gap).filter(|rule| !rule.is_empty()).map(str::to_owned).collect()
    }

    /// The tools that those rules name.
    pub(super) fn tool_names(&self) -> Vec<String> {
        let name = |rule: String| rule.split('(').next().unwrap_or_default().to_owned();
        self.tool_rules().into_iter().map(name).collect()
    }

    /// All of this that decides what a call of the agent `name` to `model` costs.
    pub(super) fn identity(&self, name: &str, model: Option<&str>) -> String {
        let [model, effort] = [model, self.effort.as_deref()].map(|it| it.unwrap_or("default"));
        let tools = self.flags().into_iter().filter(|(flag, _)| Self::TOOL_FLAGS.contains(flag));
        let tools: String = tools.map(|(flag, value)| format!(" {flag} {value}")).collect();
        format!("{name} {model} {effort}{tools}")
    }

    /// Fails if any of `flags` was given, so that none is ever ignored. `who` cannot honour them.
    pub fn refuse(&self, who: &str, flags: &[&str]) -> Result<(), Unready> {
        let mut given: Vec<_> = self.flags().into_iter().map(|(flag, _)| flag).collect();
        given.retain(|flag| flags.contains(flag));
        given.dedup();
        match given.join(" or ") {
            given if given.is_empty() => Ok(()),
            given => Err(Unready(format!("{who} cannot use {given}; leave out one or the other"))),
        }
    }
}

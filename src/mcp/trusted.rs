//! The project's files from which an agent takes commands or addresses. A client with file tools
//! could write them, so they count only as they were when the user started the server.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::job::{AgentChoice, Agents};

/// Claude Code's own answers to its prompts, which grant a maker nothing.
const REMEMBERED_ANSWERS: [&str; 4] = [
    "permissions",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
    "enableAllProjectMcpServers",
];

pub struct TrustedFiles(Vec<(PathBuf, Value)>);

impl TrustedFiles {
    pub fn read(agents: &Agents) -> Self {
        let paths = agents.all().flat_map(|(_, agent)| {
            let settings: &[&str] = match agent {
                AgentChoice::Claude(_) => &[".claude/settings.json", ".claude/settings.local.json"],
                AgentChoice::Codex(_) => &[".codex/config.toml"],
                AgentChoice::Opencode(_) => &["opencode.json", "opencode.jsonc"],
                _ => &[],
            };
            settings.iter().map(PathBuf::from).chain(agent.options().mcp_configs)
        });
        Self(paths.map(|path| (path.clone(), content(&path))).collect())
    }

    pub fn require_unchanged(&self) -> Result<(), String> {
        match self.0.iter().find(|(path, before)| content(path) != *before) {
            Some((path, _)) => Err(format!(
                "{} has changed since this server started, and can name commands to run; ask the \
                 user to look at it and restart the server",
                path.display()
            )),
            None => Ok(()),
        }
    }
}

fn content(path: &Path) -> Value {
    let bytes = fs::read(path).unwrap_or_else(|_| b"{}".into());
    match serde_json::from_slice::<Map<_, _>>(&bytes) {
        Ok(mut settings) => {
            settings.retain(|key, _| !REMEMBERED_ANSWERS.contains(&key.as_str()));
            settings.into()
        }
        Err(_) => String::from_utf8_lossy(&bytes).into(),
    }
}

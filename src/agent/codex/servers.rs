//! The user's MCP servers in Codex's terms. Settings travel as arguments, so whatever may be a key
//! travels in the environment instead.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::agent::headless::{items, text};
use crate::agent::mcp::{self, Server};
use crate::agent::{AgentOptions, Unready};
use crate::types::one_line;

#[derive(Default)]
pub struct Servers {
    pub settings: Map<String, Value>,
    pub env: Vec<(String, String)>,
    /// The servers' own variables and headers, by name.
    pub secrets: Vec<(String, String)>,
}

pub fn read(options: &AgentOptions, start: &Path) -> Result<Servers, Unready> {
    let mut servers = Servers::default();
    for (name, server) in mcp::read(&options.mcp_configs, start)? {
        let mut entry = servers.translate(&server, start).map_err(|problem| {
            Unready(format!("the MCP server `{}` {problem}", one_line(&name)))
        })?;
        // Codex then refuses to start without it, before any request.
        entry["required"] = json!(true);
        entry["default_tools_approval_mode"] = json!("approve");
        // The user's own server of that name would be merged with it.
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        servers.settings.insert(format!("given_{name}"), entry);
    }
    Ok(servers)
}

impl Servers {
    fn translate(&mut self, server: &Server, start: &Path) -> Result<Value, String> {
        let field = |name| server.get(name).unwrap_or(&Value::Null);
        let expand = |value: &Value| mcp::expand(text(value), start);
        let pairs = |name| {
            let pairs = field(name).as_object().into_iter().flatten();
            pairs.map(|(key, value)| Ok((key.clone(), expand(value)?))).collect()
        };
        if let Some(url) = field("url").as_str() {
            if url.contains(['?', '@', '$']) {
                return Err("may have a key in its URL, which Codex takes only as an argument: \
                            move the key to \"headers\""
                    .to_owned());
            }
            let headers: Result<Vec<_>, String> = pairs("headers");
            let mut names = Map::new();
            for (header, value) in headers? {
                self.secrets.push((format!("HEADERS_{header}"), value.clone()));
                names.insert(header, self.store(value).into());
            }
            return Ok(json!({"url": url, "env_http_headers": names}));
        }
        let quoted = |word: &str| shlex::try_quote(word).map(String::from);
        let quoted = |word: &str| quoted(word).map_err(|_| "has a NUL in its entry".to_owned());
        let variables: Result<Vec<_>, String> = pairs("env");
        let mut script = String::new();
        for (name, value) in variables? {
            script += &format!("export {}; ", quoted(&format!("{name}={value}"))?);
            self.secrets.push((name, value));
        }
        script += "exec";
        for word in [field("command")].into_iter().chain(items(field("args"))) {
            script += &format!(" {}", quoted(&expand(word)?)?);
        }
        let name = self.store(script);
        let args = json!(["-c", format!("eval \"${name}\"")]);
        let folder = start.display().to_string();
        Ok(json!({"command": "/bin/sh", "args": args, "env_vars": [name], "cwd": folder}))
    }

    /// The name of a new variable that holds `value`.
    fn store(&mut self, value: String) -> String {
        let name = format!("INFINITE_MCP_{}", self.env.len());
        self.env.push((name.clone(), value));
        name
    }
}

//! The user's MCP servers, rewritten to work from a staging folder as they do from the project.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::settings::Settings;
use crate::agent::Unready;
use crate::agent::mcp::{PROJECT_VARIABLES, REFERENCE, Server};
use crate::types::one_line;

/// Claude Code starts servers in its own folder, and has no field that says otherwise.
const IN_PROJECT: &str = r#"cd "$0" && export CLAUDE_PROJECT_DIR="$0" && exec "$@""#;
/// The fields in which Claude Code expands `${NAME}`.
const EXPANDED: [&str; 5] = ["command", "args", "env", "url", "headers"];

/// The value for `--mcp-config`. Any text in the user's file may be a key, so it all moves to
/// variables in `settings`, and the value only refers to them.
pub fn config(
    mut servers: IndexMap<String, Server>,
    project: &Path,
    settings: &mut Settings,
) -> Result<String, Unready> {
    let mut mover = Mover { project: &project.to_string_lossy(), settings };
    for (name, server) in &mut servers {
        for (field, value) in server.iter_mut().filter(|(field, _)| EXPANDED.contains(&&***field)) {
            mover.move_all(field, value).map_err(|variable| {
                let name = one_line(name);
                Unready(format!("the MCP server `{name}` needs ${variable}, which is not set"))
            })?;
        }
        if let Some(command) = server.remove("command") {
            let mut args = vec![json!("-c"), json!(IN_PROJECT), json!(project), command];
            match server.remove("args") {
                Some(Value::Array(own)) => args.extend(own),
                own => args.extend(own.filter(|own| !own.is_null())),
            }
            server.extend([("command".into(), json!("/bin/sh")), ("args".into(), json!(args))]);
        } else {
            server.entry("type").or_insert(json!("http"));
        }
    }
    Ok(json!({ "mcpServers": servers }).to_string())
}

/// What a server's tools begin with, and so the rule that allows them all.
pub fn prefix(server: &str) -> String {
    format!("mcp__{}", server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"))
}

struct Mover<'a> {
    project: &'a str,
    settings: &'a mut Settings,
}

impl Mover<'_> {
    /// Fails with the name of a variable that is not set.
    fn move_all(&mut self, label: &str, value: &mut Value) -> Result<(), String> {
        match value {
            Value::String(text) => *text = self.move_text(label, text)?,
            Value::Array(items) => items.iter_mut().try_for_each(|it| self.move_all(label, it))?,
            Value::Object(fields) => fields
                .iter_mut()
                .try_for_each(|(key, it)| self.move_all(&format!("{label}_{key}"), it))?,
            _ => {}
        }
        Ok(())
    }

    /// The user's references stay, so that Claude Code's own rules for them hold.
    fn move_text(&mut self, label: &str, text: &str) -> Result<String, String> {
        let (mut moved, mut done) = (String::new(), 0);
        for reference in REFERENCE.captures_iter(text) {
            let (whole, name) = (reference.get_match(), &reference[1]);
            moved += &self.store(label, &text[done..whole.start()]);
            moved += &match (self.settings.variable(name), reference.get(2)) {
                _ if PROJECT_VARIABLES.contains(&name) => self.store("folder", self.project),
                (Some(_), _) => format!("${{{name}}}"),
                (None, Some(default)) => self.store(label, default.as_str()),
                (None, None) => return Err(name.to_owned()),
            };
            done = whole.end();
        }
        Ok(moved + &self.store(label, &text[done..]))
    }

    /// A reference to a new variable that holds `text`. Its label tells logs what to blank.
    fn store(&mut self, label: &str, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let label = label.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
        let name = format!("INFINITE_MCP_{}_{label}", self.settings.env.len());
        self.settings.env.insert(name.clone(), text.to_owned());
        format!("${{{name}}}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_of_the_users_stays_in_the_argument() {
        let servers = json!({
            "near": {"command": "hunter2", "args": ["--key=hunter2"], "env": {"A": "${UNSET_:-hunter2}"}},
            "far": {"url": "https://hunter2/", "headers": {"Authorization": "Bearer hunter2"}},
        });
        let mut settings = Settings::default();
        let servers = serde_json::from_value(servers).unwrap();
        let config = config(servers, Path::new("/app"), &mut settings).unwrap();
        assert!(!config.contains("hunter2"), "{config}");
        assert_eq!(settings.env.values().filter(|value| value.contains("hunter2")).count(), 5);
    }
}

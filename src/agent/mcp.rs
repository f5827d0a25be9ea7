//! The files given to `--mcp-config`, in the `mcpServers` form that most clients share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Unready;
use crate::types::one_line;

/// One server's entry: a `command` with `args` and `env`, or a `url` with `type` and `headers`.
/// It may hold keys.
pub type Server = Map<String, Value>;

/// Where an agent runs, these would not name the folder in which the run was started.
pub const PROJECT_VARIABLES: [&str; 2] = ["PWD", "CLAUDE_PROJECT_DIR"];

/// `${NAME}`, or `${NAME:-default}`.
pub static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}").expect("a valid expression")
});

/// `text` with its references filled in, for an agent that does not do that itself.
pub fn expand(text: &str, start: &Path) -> Result<String, String> {
    let mut unset = None;
    let expanded = REFERENCE.replace_all(text, |reference: &Captures<'_>| {
        let name = &reference[1];
        let folder = PROJECT_VARIABLES.contains(&name).then(|| start.display().to_string());
        let default = reference.get(2).map(|default| default.as_str().to_owned());
        folder.or(std::env::var(name).ok()).or(default).unwrap_or_else(|| {
            unset = Some(format!("needs ${name}, which is not set"));
            String::new()
        })
    });
    unset.map_or(Ok(expanded.into_owned()), Err)
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", default)]
    servers: IndexMap<String, Server>,
}

/// The servers in `files`, by name. A later file wins, and a relative path starts from `start`.
pub fn read(files: &[PathBuf], start: &Path) -> Result<IndexMap<String, Server>, Unready> {
    let mut servers = IndexMap::new();
    for file in files {
        servers.extend(read_file(&start.join(file)).map_err(|cause| {
            Unready(format!("cannot use --mcp-config {}: {cause}", file.display()))
        })?);
    }
    Ok(servers)
}

fn read_file(path: &Path) -> Result<IndexMap<String, Server>, String> {
    if !path.is_file() {
        return Err("there is no such file".to_owned());
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    // The parser's own message can quote a value, and that may be a key.
    let File { servers } = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|error| format!("it is malformed at line {}", error.line()))?;
    let has = |server: &Server, field| server.get(field).is_some_and(Value::is_string);
    match servers.iter().find(|(_, server)| !has(server, "command") && !has(server, "url")) {
        Some((name, _)) => Err(format!("`{}` has no \"command\" and no \"url\"", one_line(name))),
        None if servers.is_empty() => Err("it names no server under \"mcpServers\"".to_owned()),
        None => Ok(servers),
    }
}

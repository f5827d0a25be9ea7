//! Which tools a call has, and what they may touch.

use std::path::Path;

use serde_json::{Value, json};

use crate::agent::headless::Setting;
use crate::agent::reach::SECRET_FILES;
use crate::agent::{AgentOptions, Program, Unready};

/// `grep_search` is not among them: it prints what `.env` holds, and no rule can stop that.
const FILE_TOOLS: [&str; 4] = ["read_file", "glob", "write_file", "replace"];
const WRITERS: [&str; 2] = ["write_file", "replace"];
const WEB_TOOLS: [&str; 2] = ["google_web_search", "web_fetch"];
const OTHER_TOOLS: [&str; 4] =
    ["run_shell_command", "grep_search", "list_directory", "read_many_files"];
/// How a call's `file_path` begins in the text that rules are matched against.
const PATH: &str = r#"\x00"file_path":""#;
/// Any part of it. Gemini CLI skips a rule that repeats a group.
const SOME: &str = r"[^\x00]*";
pub const FILE: &str = "infinite-policy.toml";

pub fn check_tools(options: &AgentOptions) -> Result<(), Unready> {
    Program::GEMINI.check_tools(options, &[&FILE_TOOLS[..], &WEB_TOOLS, &OTHER_TOOLS].concat())
}

/// The settings that close whatever the user's own would open.
pub fn common(login: &str) -> Value {
    json!({
        "security": {"auth": {"selectedType": login}},
        "tools": {"allowed": [], "sandbox": false, "discoveryCommand": ""},
        "mcp": {"serverCommand": ""},
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "ide": {"enabled": false},
        "experimental": {"enableAgents": false, "autoMemory": false},
        "general": {"checkpointing": {"enabled": false}, "enableAutoUpdate": false},
        "billing": {"overageStrategy": "never"},
        "context": {"includeDirectoryTree": false, "memoryBoundaryMarkers": []},
    })
}

/// A tool in this list exists and is allowed, as far as [`rules`] let it be.
pub fn for_maker(Setting { options, readable, .. }: &Setting) -> Value {
    let web = WEB_TOOLS.into_iter().filter(|_| options.web);
    let tools = FILE_TOOLS.into_iter().chain(web).map(str::to_owned).chain(options.tool_rules());
    let folders = readable.iter().map(|folder| folder.display().to_string());
    json!({
        "tools": {"core": Vec::from_iter(tools)},
        "context": {"includeDirectories": Vec::from_iter(folders)},
    })
}

/// One call's policy. Of the rules that match, the highest priority wins.
pub fn rules(options: &AgentOptions, staging: &Path) -> Result<String, toml::ser::Error> {
    let rule = |tools: &[&str], pattern: String, decision: &str, priority: u32| json!({"toolName": tools, "argsPattern": pattern, "decision": decision, "priority": priority});
    let staging = json!(format!("{}/", staging.display())).to_string();
    let staging = regex::escape(&staging[1..staging.len() - 1]);
    let secrets = SECRET_FILES.map(|it| regex::escape(it).replace(r"\*\*", r"\*"));
    let secrets = secrets.join("|").replace(r"\*", SOME).replace('/', "/[./]*");
    let mut rules =
        vec![rule(&["read_file"], format!(r#"{PATH}(?:|{SOME}/)(?i:{secrets})""#), "deny", 999)];
    let opened = options.tool_names();
    if !WRITERS.iter().any(|tool| opened.iter().any(|name| name == tool)) {
        rules.extend([
            rule(&WRITERS, PATH.to_owned(), "deny", 997),
            rule(&WRITERS, format!("{PATH}{staging}"), "allow", 998),
            rule(&WRITERS, format!(r"{PATH}{SOME}(?:/\.\./|%2[eE])"), "deny", 999),
        ]);
    }
    toml::to_string(&json!({"rule": rules}))
}

/// How to allow a call of `tool` that was refused.
pub fn remedy(tool: &str) -> String {
    match tool {
        "read_file" => "files with keys stay closed".to_owned(),
        _ if WRITERS.contains(&tool) => {
            format!("only the staging folder is writable; --allowed-tools {tool} opens the project")
        }
        _ if WEB_TOOLS.contains(&tool) => "--web allows it".to_owned(),
        _ => format!("--allowed-tools {tool} allows it"),
    }
}

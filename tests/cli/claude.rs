//! The real Claude Code, against a scripted API on loopback with a dummy key.
//! `INFINITE_TEST_CLAUDE` names the program.

mod capabilities;
mod confinement;
mod failures;
mod login;
mod making;
mod project;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::mock_api::{MockApi, Reply, Request};
use crate::support::{Outcome, Project, Running};

const KEY: &str = "sk-ant-dummy-key-for-tests-only";

/// A project in which `claude` is on PATH and talks to a script.
struct Rig {
    project: Project,
    api: MockApi,
}

impl Rig {
    fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let program = std::env::var_os("INFINITE_TEST_CLAUDE")
            .expect("set INFINITE_TEST_CLAUDE to the path of a Claude Code to test with");
        let project = Project::new();
        fs::create_dir_all(project.home().join(".claude")).unwrap();
        let program = fs::canonicalize(program).unwrap();
        std::os::unix::fs::symlink(program, project.home().join("claude")).unwrap();
        Self { project, api: MockApi::start(script) }
    }

    /// Writes a JSON file in the user's Claude Code folder.
    fn configure(&self, name: &str, content: Value) {
        fs::write(self.project.home().join(".claude").join(name), content.to_string()).unwrap();
    }

    /// Stores a made-up subscription login.
    fn subscribe(&self) {
        let login = json!({"accessToken": "dummy", "refreshToken": "dummy", "subscriptionType": "max",
            "expiresAt": 4_000_000_000_000_u64, "scopes": ["user:inference", "user:profile"]});
        self.configure(".credentials.json", json!({"claudeAiOauth": login}));
    }

    fn connect(&self, mut command: Command) -> Command {
        command
            .env("PATH", format!("{}:/usr/bin:/bin", self.project.home().display()))
            .env("ANTHROPIC_BASE_URL", &self.api.url)
            .env("ANTHROPIC_API_KEY", KEY)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command
    }

    /// `infinite spec.md out COUNT --json --no-planner`, and `options` split at spaces.
    fn generating(&self, count: &str, options: &str) -> Command {
        let mut command =
            self.project.command(&["spec.md", "out", count, "--json", "--no-planner"]);
        command.args(options.split_whitespace());
        self.connect(command)
    }

    fn generate(&self, count: &str, options: &str) -> Outcome {
        Running::start(&mut self.generating(count, options)).wait()
    }

    fn generate_without_key(&self, count: &str, options: &str) -> Outcome {
        Running::start(self.generating(count, options).env_remove("ANTHROPIC_API_KEY")).wait()
    }

    /// Every file in the state folder, end to end.
    fn state(&self) -> String {
        let entries =
            walkdir::WalkDir::new(self.project.path("out/.infinite")).into_iter().flatten();
        let bytes: Vec<_> =
            entries.flat_map(|it| fs::read(it.path()).unwrap_or_default()).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// A variant unlike any other.
fn work(request: &Request) -> String {
    let seed = request.index as u64;
    let word = |n: u64| {
        let digits = xxhash_rust::xxh3::xxh3_64_with_seed(&n.to_le_bytes(), seed).to_le_bytes();
        String::from_iter(digits.map(|digit| char::from(b'a' + digit % 26)))
    };
    let (title, words) = (word(0), Vec::from_iter((1..80).map(word)).join(" "));
    if request.line("Write to: ").is_some_and(|path| path.ends_with(".html")) {
        format!("<!doctype html><html><title>{title}</title><body><p>{words}</p></body></html>")
    } else {
        format!("{title}\n\n{words}\n")
    }
}

fn write_call(request: &Request) -> (&'static str, Value) {
    ("Write", json!({"file_path": request.line("Write to: "), "content": work(request)}))
}

/// A model that does as it is asked.
fn maker(request: &Request) -> Reply {
    match request.line("Write to: ") {
        None => Reply::text(&work(request)),
        Some(_) if request.tool_results().is_empty() => Reply::tools([write_call(request)]),
        Some(_) => Reply::text("Done."),
    }
}

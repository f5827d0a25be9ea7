//! A real agent program with a dummy key, talking to a script on loopback.
//! `INFINITE_TEST_CLAUDE`, `_CODEX`, `_GEMINI` and `_OPENCODE` name the programs.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use super::mock_api::{MockApi, Reply, Request};
use super::{Outcome, Project, Running};

pub const KEY: &str = "sk-ant-dummy-key-for-tests-only";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// A tool's name and its input.
pub type ToolCall = (&'static str, Value);

impl Cli {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The variable that holds its key.
    pub fn key(self) -> &'static str {
        match self {
            Self::Claude | Self::Opencode => "ANTHROPIC_API_KEY",
            Self::Codex => "CODEX_API_KEY",
            Self::Gemini => "GEMINI_API_KEY",
        }
    }

    pub fn write(self, path: &str, text: &str) -> ToolCall {
        match self {
            Self::Claude => ("Write", json!({"file_path": path, "content": text})),
            Self::Gemini => ("write_file", json!({"file_path": path, "content": text})),
            Self::Opencode => ("write", json!({"filePath": path, "content": text})),
            Self::Codex => {
                let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
                let patch = format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch");
                nested("apply_patch", json!(patch))
            }
        }
    }

    pub fn read(self, path: &str) -> ToolCall {
        match self {
            Self::Claude => ("Read", json!({"file_path": path})),
            Self::Gemini => ("read_file", json!({"file_path": path})),
            Self::Opencode => ("read", json!({"filePath": path})),
            Self::Codex => self.shell(&format!("cat '{path}'")),
        }
    }

    pub fn search(self, word: &str, folder: &str) -> ToolCall {
        match self {
            Self::Claude => {
                ("Grep", json!({"pattern": word, "path": folder, "output_mode": "content"}))
            }
            Self::Gemini => ("grep_search", json!({"pattern": word, "dir_path": folder})),
            Self::Opencode => ("grep", json!({"pattern": word, "path": folder})),
            Self::Codex => self.shell(&format!("grep -r {word} '{folder}'")),
        }
    }

    pub fn shell(self, script: &str) -> ToolCall {
        match self {
            Self::Claude => ("Bash", json!({"command": script})),
            Self::Gemini => ("run_shell_command", json!({"command": script})),
            Self::Opencode => ("bash", json!({"command": script, "description": "Runs"})),
            Self::Codex => nested("exec_command", json!({"cmd": script})),
        }
    }

    pub fn write_variant(self, request: &Request) -> ToolCall {
        self.write(&request.line("Write to: ").unwrap(), &work(request))
    }

    /// A model that does as it is asked.
    pub fn make(self, request: &Request) -> Reply {
        match request.line("Write to: ") {
            None => Reply::text(&work(request)),
            Some(_) if request.tool_results().is_empty() => {
                Reply::tools([self.write_variant(request)])
            }
            Some(_) => Reply::text("Done."),
        }
    }
}

/// Codex's models call their tools from JavaScript.
pub fn nested(tool: &str, input: Value) -> ToolCall {
    ("exec", json!(format!("text(await tools.{tool}({input}))")))
}

/// A project in which one program is on PATH, and talks to a script.
pub struct Rig {
    pub project: Project,
    pub api: MockApi,
    cli: Cli,
}

impl Rig {
    pub fn of(cli: Cli, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let rig = Self { project: Project::new(), api: MockApi::start(script), cli };
        rig.install(cli);
        rig
    }

    /// Puts a program on PATH, and points it at the script.
    pub fn install(&self, cli: Cli) {
        let variable = format!("INFINITE_TEST_{}", cli.name().to_uppercase());
        let program = std::env::var_os(&variable)
            .unwrap_or_else(|| panic!("set {variable} to the path of a {cli:?} to test with"));
        let home = self.project.home();
        symlink(fs::canonicalize(program).unwrap(), home.join(cli.name())).unwrap();
        let _ = symlink(which::which("node").unwrap(), home.join("node"));
        fs::create_dir_all(self.project.path("../tmp")).unwrap();
        match cli {
            Cli::Claude => fs::create_dir_all(home.join(".claude")).unwrap(),
            // It would otherwise install a package there.
            Cli::Opencode => {
                let lock =
                    json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
                self.put(".config/opencode/package-lock.json", lock);
                self.put(".config/opencode/node_modules/empty", "");
            }
            Cli::Codex | Cli::Gemini => {}
        }
        self.set_for(cli, json!({}));
    }

    /// Writes a file in the home folder.
    pub fn put(&self, name: &str, content: impl ToString) {
        self.project.write(&format!("../home/{name}"), content.to_string());
    }

    /// Writes the user's own settings for the program.
    pub fn set(&self, settings: Value) {
        self.set_for(self.cli, settings);
    }

    fn set_for(&self, cli: Cli, mut settings: Value) {
        let url = format!("{}/v1", self.api.url);
        match cli {
            Cli::Claude => self.put(".claude/settings.json", settings),
            Cli::Codex => {
                settings["openai_base_url"] = url.into();
                settings["analytics"]["enabled"] = false.into();
                // The script reads only plain requests.
                settings["features"]["enable_request_compression"] = false.into();
                self.put(".codex/config.toml", toml::to_string(&settings).unwrap());
            }
            Cli::Gemini => {
                settings["privacy"]["usageStatisticsEnabled"] = false.into();
                if settings["model"].is_null() {
                    settings["model"]["name"] = "gemini-3.8-flash".into();
                }
                self.put(".gemini/settings.json", format!("// A comment\n{settings}"));
            }
            Cli::Opencode => {
                settings["provider"]["anthropic"]["options"]["baseURL"] = url.into();
                if settings["model"].is_null() {
                    settings["model"] = "anthropic/claude-sonnet-4-6".into();
                }
                self.put(".config/opencode/opencode.json", settings);
            }
        }
    }

    /// Stores a made-up subscription login.
    pub fn subscribe(&self) {
        match self.cli {
            Cli::Claude => {
                let login = json!({"accessToken": "dummy", "refreshToken": "dummy",
                    "subscriptionType": "max", "expiresAt": 4_000_000_000_000_u64,
                    "scopes": ["user:inference", "user:profile"]});
                self.put(".claude/.credentials.json", json!({"claudeAiOauth": login}));
            }
            Cli::Codex => {
                // An unsigned token that says only {"exp":4000000000}.
                let token = "e30.eyJleHAiOjQwMDAwMDAwMDB9.x";
                let tokens = json!({"id_token": token, "access_token": token,
                    "refresh_token": "dummy", "account_id": "dummy"});
                let now = jiff::Timestamp::now().to_string();
                let login = json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now});
                self.put(".codex/auth.json", login);
            }
            Cli::Gemini | Cli::Opencode => panic!("its sign-in cannot be pointed at a script"),
        }
    }

    pub fn connect(&self, mut command: Command) -> Command {
        let url = &self.api.url;
        command
            .env("PATH", format!("{}:/usr/bin:/bin", self.project.home().display()))
            .env(self.cli.key(), KEY);
        command
            .envs((self.cli == Cli::Claude).then_some(("ANTHROPIC_BASE_URL", url)))
            .env("GOOGLE_GEMINI_BASE_URL", url)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
            // Whatever else they would fetch, the script refuses.
            .envs([("HTTPS_PROXY", &**url), ("NO_PROXY", "127.0.0.1")])
            // Codex does not set itself up in a home that lies in the temporary folder.
            .env("TMPDIR", self.project.path("").with_file_name("tmp"));
        command
    }

    pub fn generate_without_key(&self, count: &str, options: &str) -> Outcome {
        Running::start(self.generating(count, options).env_remove(self.cli.key())).wait()
    }

    /// `infinite spec.md out COUNT --json --no-planner`, and `options` split at spaces.
    pub fn generating(&self, count: &str, options: &str) -> Command {
        let mut command =
            self.project.command(&["spec.md", "out", count, "--json", "--no-planner"]);
        command.args(options.split_whitespace());
        self.connect(command)
    }

    pub fn generate(&self, count: &str, options: &str) -> Outcome {
        Running::start(&mut self.generating(count, options)).wait()
    }

    /// Every file in the state folder, end to end.
    pub fn state(&self) -> String {
        let entries =
            walkdir::WalkDir::new(self.project.path("out/.infinite")).into_iter().flatten();
        let bytes: Vec<_> =
            entries.flat_map(|it| fs::read(it.path()).unwrap_or_default()).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// A variant unlike any other.
pub fn work(request: &Request) -> String {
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

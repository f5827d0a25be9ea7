//! Which provider Codex uses, and whose bill its requests go on. Asking makes no request.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use crate::agent::headless::variable;
use crate::agent::{AgentOptions, Payer, Program, Unready};
use crate::process::{Command, Processes};
use crate::types::one_line;

const OPENAI: &str = "openai";
const KEY: &str = "CODEX_API_KEY";

/// The user's `config.toml`.
pub fn read_config(home: &Path) -> Result<Value, Unready> {
    let path = home.join("config.toml");
    // The parser's own message quotes the line, and that may hold a key.
    let parsed = match fs::read_to_string(&path) {
        Ok(text) => toml::from_str(&text).map_err(|error| error.message().to_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(error.to_string()),
    };
    parsed.map_err(|cause| {
        Unready(format!("cannot read Codex's settings in {}: {cause}. Mend it", path.display()))
    })
}

pub struct Provider<'a> {
    name: &'a str,
    settings: &'a Value,
}

impl<'a> Provider<'a> {
    pub fn of(config: &'a Value) -> Self {
        let name = config["model_provider"].as_str().unwrap_or(OPENAI);
        Self { name, settings: &config["model_providers"][name] }
    }

    /// The settings that send this provider's requests to `url`.
    pub fn redirect(&self, url: Option<&str>) -> Value {
        match url {
            Some(url) if self.name == OPENAI => json!({"openai_base_url": url}),
            Some(url) => json!({"model_providers": {self.name: {"base_url": url}}}),
            None => json!({}),
        }
    }

    pub async fn payer(
        &self,
        base: &Command,
        options: &AgentOptions,
        processes: &Processes,
    ) -> Result<Payer, Unready> {
        let name = one_line(self.name);
        if let Some(key) = self.settings["env_key"].as_str() {
            return match variable(key) {
                Some(_) => Ok(Payer::Metered(format!("the API key from {key}, at {name}"))),
                None => Err(Unready(format!("Codex's provider `{name}` needs a key: set {key}"))),
            };
        }
        if self.name != OPENAI && self.settings["requires_openai_auth"] != true {
            return Ok(Payer::Metered(format!("your account at Codex's provider `{name}`")));
        }
        // What it prints for a key includes some of the key, so it is never quoted.
        let status = Program::CODEX.ask(&base.clone().args(["login", "status"]), processes).await?;
        let logged_in = status.status.is_success();
        let on_plan = logged_in && status.stderr.contains("using ChatGPT");
        Ok(match (variable(KEY), on_plan) {
            (Some(_), true) => Payer::Metered(format!(
                "the API key from {KEY}, not your ChatGPT plan (remove the key to use that)"
            )),
            (Some(_), false) => Payer::Metered(format!("the API key from {KEY}")),
            (None, true) => Payer::Subscription("your ChatGPT plan".to_owned()),
            _ if logged_in => Payer::Metered("the API key that `codex login` stored".to_owned()),
            // A server of the user's own may want no key.
            _ if options.base_url.is_some() => Payer::Unknown,
            _ if variable("OPENAI_API_KEY").is_some() => {
                let Unready(remedy) = Program::CODEX.not_logged_in();
                return Err(Unready(format!("{remedy}; it does not use OPENAI_API_KEY")));
            }
            _ => return Err(Program::CODEX.not_logged_in()),
        })
    }
}

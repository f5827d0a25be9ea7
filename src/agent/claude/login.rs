//! Whether Claude Code can make requests, and whose bill they go on. Asking makes no request.

use serde::Deserialize;

use super::launch::Launcher;
use crate::agent::{Payer, Program, Unready};
use crate::process::{Command, Processes};
use crate::types::{first_bytes, one_line};

const BEARER_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

/// What `claude auth status` prints.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Login {
    logged_in: bool,
    auth_method: Option<String>,
    api_provider: Option<String>,
    api_key_source: Option<String>,
    subscription_type: Option<String>,
}

/// Who pays for calls that `launcher` starts.
pub async fn payer(launcher: &Launcher, processes: &Processes) -> Result<Payer, Unready> {
    let login = ask(launcher, launcher.base(), processes).await?;
    if !login.logged_in {
        return Err(not_logged_in());
    }
    if let Some(provider) = login.api_provider.as_ref().filter(|name| *name != "firstParty") {
        return Ok(Payer::Metered(format!("your {provider} account")));
    }
    let bearer = launcher.settings.variable(BEARER_TOKEN).map(|_| BEARER_TOKEN.to_owned());
    let Some(source) = bearer.or(login.api_key_source.clone()) else {
        return Ok(login.subscription().map_or(Payer::Unknown, Payer::Subscription));
    };
    // A key wins over a login without a word, so look at what is behind it.
    let keyless = launcher.base().arg("--settings={}");
    let keyless = keyless.env_remove("ANTHROPIC_API_KEY").env_remove(BEARER_TOKEN);
    let behind = ask(launcher, keyless, processes).await.ok();
    Ok(Payer::Metered(match behind.and_then(|login| login.subscription()) {
        Some(plan) => format!("the API key from {source}, not {plan} (remove the key to use that)"),
        None => format!("the API key from {source}"),
    }))
}

impl Login {
    fn subscription(&self) -> Option<String> {
        let by_plan = matches!(self.auth_method.as_deref(), Some("claude.ai" | "oauth_token"));
        (by_plan && self.api_key_source.is_none()).then(|| match &self.subscription_type {
            Some(plan) => format!("your Claude subscription ({})", one_line(plan)),
            None => "your Claude subscription".to_owned(),
        })
    }
}

fn not_logged_in() -> Unready {
    let Unready(mut message) = Program::CLAUDE.not_logged_in();
    if std::env::var_os("CLAUDECODE").is_some() {
        message += ". A session does not pass CLAUDE_CODE_OAUTH_TOKEN on, so if that is your \
                    login, run `infinite` from a shell";
    }
    Unready(message)
}

async fn ask(launcher: &Launcher, base: Command, processes: &Processes) -> Result<Login, Unready> {
    let program = launcher.program.display();
    let command = base.current_dir(&launcher.project).args(["auth", "status"]);
    let exit = Program::CLAUDE.ask(&command, processes).await?;
    serde_json::from_str(&exit.stdout).map_err(|_| {
        let said = one_line(exit.stderr.trim().lines().next().unwrap_or("nothing"));
        let said = first_bytes(&said, 200);
        Unready(if said.starts_with("error: unknown") {
            format!("{program} is too old to be confined ({said}): run `claude update`")
        } else {
            format!(
                "{program} did not report its login ({}; it said: {said}): run `claude update`",
                exit.status
            )
        })
    })
}

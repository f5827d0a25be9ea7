//! Which model opencode will use, and whose bill that goes on.

use std::path::PathBuf;
use std::{env, fs};

use indexmap::IndexSet;
use serde_json::{Deserializer, Value};

use crate::agent::headless::{text, variable};
use crate::agent::{AgentOptions, Payer, Program, Unready};
use crate::types::one_line;

/// The provider whose free models answer when there is no login at all.
const OWN_PROVIDER: &str = "opencode";

pub struct Choice {
    /// `PROVIDER/MODEL`, unless the choice is left to opencode.
    pub name: Option<String>,
    /// Its entry in opencode's list.
    entry: Value,
    /// The providers that may be used.
    providers: Vec<String>,
}

impl Choice {
    /// `user` is opencode's settings, and `listing` the models that it has credentials for.
    pub fn new(options: &AgentOptions, user: &Value, listing: &str) -> Result<Self, Unready> {
        let parse = |(at, _)| Deserializer::from_str(&listing[at..]).into_iter().next()?.ok();
        let entries: Vec<Value> = listing.match_indices("\n{").filter_map(parse).collect();
        let provider = |entry: &Value| text(&entry["providerID"]).to_owned();
        let usual = &user["agent"][user["default_agent"].as_str().unwrap_or("build")];
        let chosen = usual["model"].as_str().or(user["model"].as_str());
        let Some(name) = options.model.as_deref().or(chosen) else {
            // Work goes to strangers' free models only when the user names one.
            let own = entries.iter().filter(|it| provider(it) != OWN_PROVIDER || is_priced(it));
            let providers = Vec::from_iter(IndexSet::<_>::from_iter(own.map(provider)));
            return match (&providers[..], &options.effort) {
                ([], _) => Err(Program::OPENCODE.not_logged_in()),
                (_, Some(_)) => Err(Unready(
                    "opencode's levels differ from model to model: give --model with --effort"
                        .into(),
                )),
                _ => Ok(Self { name: None, entry: Value::Null, providers }),
            };
        };
        let is_named = |it: &Value| format!("{}/{}", provider(it), text(&it["id"])) == name;
        let entry = entries.into_iter().find(is_named).ok_or_else(|| {
            Unready(format!(
                "opencode has no model `{}`, or no login for it: `opencode models` lists them as \
                 PROVIDER/MODEL; for more, {}",
                one_line(name),
                Program::OPENCODE.login
            ))
        })?;
        if let Some(effort) = &options.effort {
            let levels = entry["variants"].as_object().into_iter().flatten();
            let levels: Vec<_> = levels.map(|(level, _)| level.as_str()).collect();
            Program::OPENCODE.check_effort(&effort.to_lowercase(), &levels)?;
        }
        Ok(Self { name: Some(name.to_owned()), providers: vec![provider(&entry)], entry })
    }

    /// The provider, if there can be only one.
    pub fn provider(&self) -> Option<&str> {
        self.providers.first().filter(|_| self.providers.len() == 1).map(String::as_str)
    }

    /// opencode reports a cost of zero for a subscription, and for a model that it has no price for.
    pub fn is_priced(&self) -> bool {
        is_priced(&self.entry)
    }

    pub fn window(&self) -> Option<u64> {
        self.entry["limit"]["context"].as_u64().filter(|&tokens| tokens > 0)
    }

    pub fn payer(&self) -> Payer {
        let who = one_line(&self.providers.join(" or "));
        match self.provider() {
            Some(provider) if is_signed_in(provider) => {
                Payer::Subscription(format!("your {who} subscription, through opencode"))
            }
            _ => Payer::Metered(format!("your {who} account, through opencode")),
        }
    }
}

fn is_priced(entry: &Value) -> bool {
    entry["cost"]["output"].as_f64().is_some_and(|dollars| dollars > 0.0)
}

/// Whether opencode holds a sign-in for `provider`, as against a key.
fn is_signed_in(provider: &str) -> bool {
    let default = || env::home_dir().unwrap_or_default().join(".local/share");
    let data = variable("XDG_DATA_HOME").map_or_else(default, PathBuf::from);
    let logins = fs::read(data.join("opencode/auth.json")).unwrap_or_default();
    serde_json::from_slice::<Value>(&logins).is_ok_and(|it| it[provider]["type"] == "oauth")
}

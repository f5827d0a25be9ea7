//! The two APIs, and what a request to either is made of.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::draft::Draft;
use super::{anthropic, openai};
use crate::agent::{Brief, Unready};

/// The names under which a request may limit its reply.
const LIMIT_FIELDS: [&str; 2] = ["max_tokens", "max_completion_tokens"];
/// Fields that decide what is asked, how it is read or what it costs.
const OWN_FIELDS: [&str; 7] =
    ["model", "messages", "system", "stream", "stream_options", "n", "tools"];

/// A way to talk to a model's server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Anthropic's Messages.
    Anthropic,
    /// OpenAI's Chat Completions, which most other servers offer too.
    OpenAi,
}

/// The company whose API it is.
pub(super) struct Provider {
    pub name: &'static str,
    pub url: &'static str,
    pub url_variable: &'static str,
    pub key_variable: &'static str,
    pub default_model: &'static str,
    /// The path at which replies are asked for.
    pub resource: &'static [&'static str],
}

/// One request, in neither API's terms.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub brief: &'a Brief,
    /// `None` leaves it to the server.
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The most tokens in the reply.
    pub limit: Option<u64>,
    pub is_for_provider: bool,
    pub extras: &'a Extras,
}

/// The request fields that the user adds with `--agent-arg NAME=VALUE`.
#[derive(Default)]
pub(super) struct Extras {
    fields: Map<String, Value>,
    /// The user's own limit on a reply, and the field that holds it.
    pub limit: Option<(&'static str, u64)>,
}

impl Api {
    /// Its name for `--agent`, and the variable that holds its provider's key.
    pub fn name_and_key(self) -> (&'static str, &'static str) {
        (self.provider().name, self.provider().key_variable)
    }

    pub(super) fn provider(self) -> &'static Provider {
        match self {
            Self::Anthropic => &anthropic::PROVIDER,
            Self::OpenAi => &openai::PROVIDER,
        }
    }

    pub(super) fn request(self, question: Question<'_>) -> Value {
        let mut body = match self {
            Self::Anthropic => anthropic::request(question),
            Self::OpenAi => openai::request(question),
        };
        let fields = body.as_object_mut().expect("a request is an object");
        fields.extend(question.extras.fields.clone());
        fields.retain(|_, value| !value.is_null());
        body
    }

    /// Adds one event of the stream to `draft`.
    pub(super) fn read(self, event: &Value, draft: &mut Draft) {
        match self {
            Self::Anthropic => anthropic::read(event, draft),
            Self::OpenAi => openai::read(event, draft),
        }
    }
}

impl Extras {
    /// A value that is not JSON is a string.
    pub fn parse(arguments: &[String]) -> Result<Self, Unready> {
        let mut extras = Self::default();
        for argument in arguments {
            let refuse = |why: &str| Unready(format!("--agent-arg {argument}: {why}"));
            let is_name = |name: &str| name.starts_with(char::is_alphabetic);
            let (name, text) = argument
                .split_once('=')
                .filter(|(name, _)| is_name(name))
                .ok_or_else(|| refuse("give a field of the request, such as temperature=0.8"))?;
            let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
            if OWN_FIELDS.contains(&name) {
                return Err(refuse("infinite sets that field itself"));
            } else if let Some(field) = LIMIT_FIELDS.into_iter().find(|field| *field == name) {
                let tokens = value.as_u64().filter(|&tokens| tokens > 0);
                extras.limit = Some((field, tokens.ok_or_else(|| refuse("give a whole number"))?));
            } else {
                extras.fields.insert(name.to_owned(), value);
            }
        }
        Ok(extras)
    }
}

/// Whether a server's complaint is about the limit on the reply.
pub(super) fn names_limit(complaint: &str) -> bool {
    LIMIT_FIELDS.iter().any(|field| complaint.contains(field))
}

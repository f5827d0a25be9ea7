//! Why a server gave no reply. The status and the error's fields decide. Its message is searched
//! only for the few causes that have no code, and no model writes it.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::api::names_limit;
use super::endpoint::{Endpoint, cause};
use crate::types::{Ending, first_bytes, one_line};

const MAX_QUOTE_BYTES: usize = 300;

const OVERFLOW_CODES: [&str; 3] =
    ["context_length_exceeded", "exceed_context_size_error", "request_too_large"];
const OVERFLOW_WORDS: [&str; 2] = ["prompt is too long", "maximum context length"];
const NO_CREDIT_CODES: [&str; 3] =
    ["billing_error", "insufficient_quota", "credit_balance_exhausted"];
const NO_CREDIT_WORDS: [&str; 2] = ["credit balance is too low", "API usage limits"];
const REFUSAL_CODES: [&str; 3] = ["content_filter", "content_policy_violation", "invalid_prompt"];
const BUSY_CODES: [&str; 5] = [
    "rate_limit_error",
    "rate_limit_exceeded",
    "overloaded_error",
    "server_is_overloaded",
    "slow_down",
];

/// A request that failed.
#[derive(Debug, Default)]
pub struct Failure {
    /// `None` if no answer came, or an error in a stream has no number.
    pub status: Option<u16>,
    /// The server could not be reached at all.
    pub is_unreachable: bool,
    /// The error's names, from the several fields that can hold one.
    codes: Vec<String>,
    /// The field of the request that is at fault.
    field: String,
    /// A router's moderation gave reasons.
    is_flagged: bool,
    wait: Option<Duration>,
    /// The server's own words, or the network's.
    pub said: String,
}

impl Failure {
    pub fn unanswered(error: &reqwest::Error) -> Self {
        Self { is_unreachable: error.is_connect(), said: cause(error), ..Self::default() }
    }

    /// An answer whose status is no success.
    pub async fn refused(response: Response, endpoint: &Endpoint) -> Self {
        let (status, wait) = (response.status(), retry_after(response.headers(), Timestamp::now()));
        let target = response.headers().get("location").and_then(|it| it.to_str().ok());
        let target = target.filter(|_| status.is_redirection()).map(|it| format!("to {it}"));
        let text = response.text().await.unwrap_or_default();
        let body = serde_json::from_str(&text).unwrap_or(Value::from(text));
        let failure = Self::described_by(&target.map_or(body, Value::from), endpoint);
        let said = format!("{} {}", status.as_u16(), failure.said).trim_end().to_owned();
        Self { status: Some(status.as_u16()), wait, said, ..failure }
    }

    /// An error as JSON: under `error` or bare, an object or only words.
    pub fn described_by(body: &Value, endpoint: &Endpoint) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let codes = [&error["type"], &error["code"], &error["details"]["error_code"]];
        let words = error["message"].as_str().or(error.as_str()).map(str::to_owned);
        let said = endpoint.without_key(&words.unwrap_or_else(|| error.to_string()));
        Self {
            status: error["code"].as_u64().and_then(|code| code.try_into().ok()),
            codes: codes.into_iter().filter_map(|code| Some(code.as_str()?.to_owned())).collect(),
            field: error["param"].as_str().unwrap_or_default().to_owned(),
            is_flagged: error["metadata"]["reasons"].is_array(),
            said: one_line(first_bytes(&said, MAX_QUOTE_BYTES)),
            ..Self::default()
        }
    }

    pub fn is(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    fn is_invalid_request(&self) -> bool {
        matches!(self.status, Some(400 | 422)) || self.is(&["invalid_request_error"])
    }

    fn says(&self, phrases: &[&str]) -> bool {
        self.is_invalid_request() && phrases.iter().any(|phrase| self.said.contains(phrase))
    }

    fn is_overflow(&self) -> bool {
        self.status == Some(413) || self.is(&OVERFLOW_CODES) || self.says(&OVERFLOW_WORDS)
    }

    /// The limit on the reply may be more than the model could write anyway.
    pub fn finds_limit_too_high(&self) -> bool {
        let is_about_limit = names_limit(&self.field) || names_limit(&self.said);
        let is_unknown_field = self.is(&["unsupported_parameter", "unknown_parameter"]);
        self.is_overflow() || (self.is_invalid_request() && is_about_limit && !is_unknown_field)
    }

    /// The server says that it has too much to do.
    pub fn is_busy(&self) -> bool {
        matches!(self.status, Some(429 | 503 | 529)) || self.is(&BUSY_CODES)
    }

    /// `has_served` says whether the server has begun any reply in this run.
    pub fn ending(&self, endpoint: &Endpoint, has_served: bool) -> Ending {
        let (said, status) = (&self.said, self.status.unwrap_or_default());
        let fatal =
            |cause: &str, remedy: &str| Ending::Fatal(format!("{cause} ({said}): {remedy}"));
        let is_spent = self.codes.iter().any(|code| code.contains("spend_limit"));
        if self.is_overflow() {
            Ending::Overflow
        } else if status == 402
            || is_spent
            || self.is(&NO_CREDIT_CODES)
            || self.says(&NO_CREDIT_WORDS)
        {
            fatal("the account has no credit", "add some, or raise its spending limit")
        } else if self.is_flagged || self.is(&REFUSAL_CODES) {
            Ending::Failed(format!("the provider refused the brief ({said})"))
        } else if status == 404 || self.is(&["model_not_found", "not_found_error"]) {
            fatal("the server has no such model", "check --model and --base-url")
        } else if matches!(status, 401 | 403) || self.is(&["authentication_error"]) {
            fatal("the server refused access", &endpoint.key_remedy())
        } else if status == 429 && said.contains("Request too large") {
            let remedy = "raise that limit, or lower --agent-arg max_completion_tokens=N";
            fatal("one request is more than the account's rate limit", remedy)
        } else if self.is_busy() {
            Ending::RateLimited(self.wait)
        } else if matches!(status, 300..400) {
            fatal("the server redirects", "no redirect is followed, so correct --base-url")
        } else if has_served && !self.is_invalid_request() && matches!(status, 0 | 408 | 500..) {
            // An outage is waited out, as it would otherwise use up every attempt in seconds.
            Ending::RateLimited(self.wait)
        } else if self.is_unreachable {
            let cause = format!("cannot reach {}", endpoint.base());
            fatal(&cause, "check --base-url and the network, and that the server is running")
        } else if !has_served && (self.is_invalid_request() || status == 405) {
            fatal("the server refused the request", "check --model, --effort and --agent-arg")
        } else {
            Ending::Failed(format!("the request failed ({said})"))
        }
    }
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let timed = |name, per_second: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let dated = || {
        let date = jiff::fmt::rfc2822::parse(text("retry-after")?).ok()?;
        date.timestamp().duration_since(now).try_into().ok()
    };
    timed("retry-after-ms", 1000.0).or_else(|| timed("retry-after", 1.0)).or_else(dated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_seconds_milliseconds_or_a_date() {
        let now = "2027-01-04T12:00:00Z".parse().unwrap();
        for (name, value, seconds) in [
            ("retry-after", "30", Some(30.0)),
            ("retry-after-ms", "1500", Some(1.5)),
            ("retry-after", "Mon, 04 Jan 2027 12:02:00 GMT", Some(120.0)),
            ("retry-after", "Mon, 04 Jan 2027 11:00:00 GMT", None),
            ("retry-after", "-1", None),
            ("retry-after", "NaN", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now).map(|it| it.as_secs_f64()), seconds, "{value}");
        }
    }
}

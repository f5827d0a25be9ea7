//! How a call ended, and when to stop waiting for it. Only structured fields decide; Claude Code's
//! own words are quoted, never searched.

use std::time::Duration;

use jiff::Timestamp;

use super::event::{Outcome, Retry};
use crate::process::{Exit, Status};
use crate::types::{Ending, first_bytes, one_line};

/// What a call's events have established.
#[derive(Debug, Default)]
pub struct Facts {
    /// Any event arrived, so the command line was accepted.
    pub started: bool,
    /// The model has begun a reply, so there is a paid conversation to lose.
    pub answered: bool,
    /// The most output tokens in one reply.
    pub longest_reply: u64,
    /// The kind of failure that the latest reply stood for.
    pub error: Option<String>,
    /// The subscription is used up, until this time if it is known.
    pub used_up: Option<Option<Timestamp>>,
    /// The retry that was not waited for.
    pub abandoned: Option<Retry>,
    /// The last result.
    pub outcome: Option<Outcome>,
}

/// Whether to let Claude Code retry. Left alone it tries for three minutes, whatever the cause.
pub fn worth_waiting(retry: &Retry, answered: bool) -> bool {
    match retry.error_status {
        // The first retry may come with a refreshed token.
        Some(401 | 403) => retry.attempt < 2,
        // Waiting costs nothing, and starting again would.
        _ if answered => true,
        // The engine pauses every launch, which one process cannot.
        Some(429) => false,
        _ => retry.attempt < 3,
    }
}

/// `reached` says whether the provider has answered any call of this run.
pub fn classify(facts: &Facts, exit: &Exit, interrupted: bool, reached: bool) -> Ending {
    match (&facts.outcome, &facts.abandoned) {
        // The budget is checked after each reply, the one that finishes the work included.
        (Some(it), _) if it.subtype == "error_max_budget_usd" => match it.stop_reason.as_deref() {
            Some("end_turn") => Ending::Done,
            _ => Ending::OverAllowance,
        },
        (Some(it), _) if !it.is_error => Ending::Done,
        _ if interrupted => Ending::Interrupted,
        (_, Some(retry)) => {
            let wait = Duration::try_from_secs_f64(retry.retry_delay_ms / 1000.0).ok();
            let said = retry.error_status.map_or("no connection".into(), |it| format!("HTTP {it}"));
            let kind = retry.error.as_deref().filter(|_| retry.error_status.is_some());
            api_failure(
                facts,
                kind.unwrap_or(NO_CONNECTION),
                retry.error_status,
                wait,
                &said,
                reached,
            )
        }
        (Some(outcome), None) => failure(facts, outcome, reached),
        // This is how it refuses a command line.
        (None, None) if !facts.started && exit.status == Status::Code(1) && is_usage(exit) => {
            let said = quote(&exit.stderr);
            Ending::Fatal(format!(
                "Claude Code would not start ({said}): check --agent-arg, or run `claude update`"
            ))
        }
        (None, None) => Ending::Crashed(format!("{}, with no result", exit.status)),
    }
}

const NO_CONNECTION: &str = "connection_failed";

fn is_usage(exit: &Exit) -> bool {
    exit.stderr.starts_with("error: ")
}

fn failure(facts: &Facts, outcome: &Outcome, reached: bool) -> Ending {
    let said = outcome.result.as_ref().or(outcome.errors.first()).unwrap_or(&outcome.subtype);
    let said = quote(said);
    let status = outcome.api_error_status;
    match (outcome.terminal_reason.as_deref(), outcome.api_error.as_deref()) {
        (Some("prompt_too_long" | "blocking_limit"), _) => Ending::Overflow,
        (_, Some("usage_limit_reached")) => Ending::UsageLimit(facts.used_up.flatten()),
        (_, Some(NO_CONNECTION | "request_timeout")) => {
            api_failure(facts, NO_CONNECTION, status, None, &said, reached)
        }
        _ => api_failure(facts, facts.error.as_deref().unwrap_or(""), status, None, &said, reached),
    }
}

fn api_failure(
    facts: &Facts,
    kind: &str,
    status: Option<u16>,
    wait: Option<Duration>,
    said: &str,
    reached: bool,
) -> Ending {
    let fatal = |cause: &str, remedy: &str| Ending::Fatal(format!("{cause} ({said}): {remedy}"));
    match (kind, status) {
        ("billing_error", _) | (_, Some(402)) => {
            fatal("the account has no credit", "add some, or use another login")
        }
        ("authentication_failed" | "cloud_credential_error", _) | (_, Some(401 | 403)) => fatal(
            "Claude Code's credentials were refused",
            "check the API key, or run `claude auth login`",
        ),
        ("model_not_found", _) | (_, Some(404)) => {
            fatal("the provider has no such model", "check --model and the base URL")
        }
        ("rate_limit", _) | (_, Some(429)) => {
            facts.used_up.map_or(Ending::RateLimited(wait), Ending::UsageLimit)
        }
        (_, Some(503 | 529)) => Ending::RateLimited(wait),
        (_, Some(413)) => Ending::Overflow,
        ("max_output_tokens", _) => Ending::CutOff,
        (NO_CONNECTION, _) if reached => Ending::RateLimited(None),
        (NO_CONNECTION, _) => {
            fatal("Claude Code cannot reach its provider", "check the network and the base URL")
        }
        _ => Ending::Failed(said.to_owned()),
    }
}

fn quote(text: &str) -> String {
    one_line(first_bytes(text, 300))
}

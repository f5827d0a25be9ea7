//! Why a provider did not answer an agent program, and what that means for the run.

use std::time::Duration;

use jiff::Timestamp;

use super::Program;
use crate::types::Ending;

/// A failed request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub cause: Cause,
    /// The program's own words, to be quoted.
    pub said: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Overflow,
    CutOff,
    UsageLimit(Option<Timestamp>),
    RateLimit(Option<Duration>),
    NoCredit,
    Credentials,
    NoSuchModel,
    Unreachable,
    Server,
    Other,
}

impl Cause {
    /// What an HTTP status says when nothing more is known.
    pub fn of_status(status: u64) -> Self {
        match status {
            401 | 403 => Self::Credentials,
            402 => Self::NoCredit,
            404 => Self::NoSuchModel,
            413 => Self::Overflow,
            429 | 503 | 529 => Self::RateLimit(None),
            500.. => Self::Server,
            _ => Self::Other,
        }
    }
}

impl Failure {
    /// `answered` says whether the provider has answered this call, and `reached` any of the run.
    pub fn ending(self, program: Program, answered: bool, reached: bool) -> Ending {
        let (Self { cause, said }, title) = (self, program.title);
        let fatal = |cause: &str, remedy| Ending::Fatal(format!("{cause} ({said}): {remedy}"));
        match cause {
            Cause::Overflow => Ending::Overflow,
            Cause::CutOff => Ending::CutOff,
            Cause::UsageLimit(reset) => Ending::UsageLimit(reset),
            Cause::RateLimit(wait) => Ending::RateLimited(wait),
            Cause::NoCredit => fatal("the account has no credit", "add some, or use another login"),
            Cause::Credentials => {
                fatal(&format!("{title}'s credentials were refused"), program.login)
            }
            Cause::NoSuchModel => {
                fatal("the provider has no such model", "check --model and the base URL")
            }
            // An outage is waited out, as it would otherwise use up every attempt in seconds.
            Cause::Unreachable if reached => Ending::RateLimited(None),
            Cause::Server if reached && !answered => Ending::RateLimited(None),
            Cause::Unreachable => fatal(
                &format!("{title} cannot reach its provider"),
                "check the network and the base URL",
            ),
            Cause::Server | Cause::Other => Ending::Failed(said),
        }
    }
}

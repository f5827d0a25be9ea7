//! What a call will cost, before any has been made in this run.

use xxhash_rust::xxh3::xxh3_128;

use super::budget::{Budget, Post};
use crate::agent::{Agent, Pricing, Rates, Tokens};
use crate::types::{Basis, Role, Usage, Usd, estimate_tokens};

/// What a brief holds beside its subject: instructions, the project's guidance and its own part.
const BRIEF_TOKENS: u64 = 4000;
/// A web page of 40 KB, and as much reasoning again.
const REPLY_TOKENS: u64 = 24_000;
/// What an agent with tools adds to a brief: its own instructions, and the files that it reads.
const TOOL_TOKENS: u64 = 30_000;
/// How often such an agent sends all that again, from the cache.
const TOOL_ROUNDS: u64 = 4;

/// An agent's calls about one subject.
pub(super) struct Forecast {
    /// Names them among the stored reservations.
    account: u128,
    /// The first reservation, where something better than the engine's guess is known.
    pub estimate: Usage,
    /// What the estimate of the cost rests on.
    basis: Basis,
}

impl Forecast {
    pub fn new(agent: &dyn Agent, subject: &str) -> Self {
        let profile = agent.profile();
        let account = xxh3_128(format!("{}\0{subject}", profile.identity).as_bytes());
        let price = match agent.pricing() {
            Pricing::ByTokens(price) => price,
            // No cost will be charged, so none is reserved. A cap on it has been refused.
            Pricing::Unknown(_) => Rates::FREE.into(),
            Pricing::Reported => {
                return Self { account, estimate: profile.estimate, basis: Basis::Guess };
            }
        };
        let (extra, rounds) =
            if profile.replies_only { (0, 0) } else { (TOOL_TOKENS, TOOL_ROUNDS) };
        let prompt = estimate_tokens(subject) + BRIEF_TOKENS + extra;
        let tokens = Tokens {
            input: 0,
            cache_read: prompt * rounds,
            cache_write: prompt,
            output: REPLY_TOKENS,
        };
        let cost = price.rates(prompt).cost(tokens);
        Self {
            account,
            estimate: Usage { cost: Some(cost), tokens: Some(tokens.total()) },
            basis: Basis::Price { input_tokens: tokens.prompt(), output_tokens: tokens.output },
        }
    }

    pub fn account(&self, role: Role) -> String {
        format!("{role} {:032x}", self.account)
    }

    pub fn owns(&self, account: &str) -> bool {
        account.ends_with(&self.account(Role("")))
    }

    pub fn expected_cost(&self, budget: &Budget, post: Post) -> (Usd, Basis) {
        let seen = budget.seen(post).unwrap_or_default();
        let is_measured = seen.proven && seen.highest.cost.is_some();
        (budget.reservation(post).cost, if is_measured { Basis::Measured } else { self.basis })
    }
}

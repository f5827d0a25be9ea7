//! What is known of a run's cost before it starts.

use crate::agent::{Agent, Pricing, Rates, Unready};
use crate::types::{Basis, Estimate, Limits, Usd};

/// Whether the agent's calls are known to cost nothing.
pub fn is_free(agent: &dyn Agent) -> bool {
    agent.profile().estimate.cost == Some(Usd::ZERO)
        || agent.pricing().price() == Some(Rates::FREE.into())
}

/// Refuses a `--max-cost` that could not hold.
pub fn require_price(agent: &dyn Agent, limits: &Limits) -> Result<(), Unready> {
    match agent.pricing() {
        Pricing::Unknown(model) if limits.cost.is_some() && !limits.cost_is_default => {
            Err(Unready(format!(
                "--max-cost cannot hold, because no price is known for {model}; give one with \
                 --price INPUT/OUTPUT in dollars for a million tokens, or use --max-tokens"
            )))
        }
        _ => Ok(()),
    }
}

/// What `variants` may cost, or one alone if their number is open. Nothing where a guess would
/// stand for a cost that may never be reported.
pub fn estimate(
    (each_usd, basis): (Usd, Basis),
    variants: Option<u64>,
    reports_cost: bool,
) -> Option<Estimate> {
    let total_usd = variants.map(|variants| each_usd * variants);
    let is_worth_saying = each_usd > Usd::ZERO && (basis != Basis::Guess || reports_cost);
    is_worth_saying.then_some(Estimate { each_usd, total_usd, basis })
}

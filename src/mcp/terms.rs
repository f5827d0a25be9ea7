//! What the user has set, and how far a client may move it. Pure.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::generate::Count;
use crate::job::{Agents, GivenLimits};
use crate::types::{Limits, Usd};

/// Unless it is given, a server's total holds this many runs at their ceilings.
const FULL_RUNS: u64 = 3;

/// What holds for every run that a client starts or resumes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    /// Who does the work.
    pub agents: Agents,
    /// The command that each candidate must pass.
    pub check: Option<String>,
    /// The most agents at once in a run.
    pub wave_size: usize,
    /// The time limit for one attempt.
    pub timeout: Duration,
    /// One run's ceilings, as given.
    pub limits: GivenLimits,
    /// What all runs together may use, as given.
    pub total: Amount,
}

/// Money and variants. `None` has no bound. Variants bound the agents that report no cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Amount {
    /// Money.
    pub cost_usd: Option<Usd>,
    /// Variants.
    pub variants: Option<u64>,
}

impl Terms {
    /// One run's ceilings. Whatever its count, it gets both defaults of an infinite run.
    pub(super) fn ceilings(&self) -> Limits {
        let GivenLimits { limits: given, no_limit } = self.limits.clone();
        let usual =
            GivenLimits { no_limit, ..GivenLimits::default() }.in_force(Count::Infinite, false);
        Limits {
            cost: least(given.cost.or(usual.cost), self.total.cost_usd),
            cost_is_default: usual.cost_is_default && given.cost.or(self.total.cost_usd).is_none(),
            runs: least(given.runs.or(usual.runs), self.total.variants),
            ..given
        }
    }

    /// What all runs together may use.
    pub(super) fn total(&self) -> Amount {
        let Limits { cost, runs, .. } = self.ceilings();
        Amount {
            cost_usd: self.total.cost_usd.or(cost.map(|cost| cost * FULL_RUNS)),
            variants: self.total.variants.or(runs.map(|runs| runs.saturating_mul(FULL_RUNS))),
        }
    }
}

impl Amount {
    pub(super) const NOTHING: Self = Self { cost_usd: Some(Usd::ZERO), variants: Some(0) };

    /// What is left after `used`.
    pub(super) fn less(self, used: Self) -> Self {
        Self {
            cost_usd: self.cost_usd.map(|all| all.saturating_sub(used.cost_usd.unwrap_or(all))),
            variants: self.variants.map(|all| all.saturating_sub(used.variants.unwrap_or(all))),
        }
    }

    /// Fails unless `need` fits in this remainder of the total.
    pub(super) fn require(self, need: Self) -> Result<(), String> {
        let short = |left: String, limit: &str, flag: &str| {
            Err(format!(
                "this server has only {left} of its total left, and the run could use more; lower \
                 limits.{limit}, wait for a running run to return what it has not used, or ask the \
                 user to raise {flag}"
            ))
        };
        match (self.cost_usd, self.variants) {
            (Some(left), _) if need.cost_usd.is_none_or(|need| need > left) => {
                short(left.to_string(), "max_cost_usd", "--max-total-cost")
            }
            (_, Some(left)) if need.variants.is_none_or(|need| need > left) => {
                short(format!("{left} variants"), "max_runs", "--max-total-runs")
            }
            _ => Ok(()),
        }
    }
}

/// The tighter of each limit.
pub fn tighter(a: &Limits, b: &Limits) -> Limits {
    let plan_usage =
        |it: &Limits| it.plan_usage.or((!it.allow_overage).then_some(Limits::DEFAULT_PLAN_USAGE));
    let must_hold = |it: &Limits| it.cost.is_some() && !it.cost_is_default;
    Limits {
        cost: least(a.cost, b.cost),
        cost_is_default: a.cost.or(b.cost).is_some() && !must_hold(a) && !must_hold(b),
        tokens: least(a.tokens, b.tokens),
        duration: least(a.duration, b.duration),
        runs: least(a.runs, b.runs),
        waves: least(a.waves, b.waves),
        context: least(a.context, b.context),
        plan_usage: least(plan_usage(a), plan_usage(b)),
        allow_overage: a.allow_overage && b.allow_overage,
    }
}

/// `limits` with what a client has `asked` for, unless that would raise one.
pub fn lowered(limits: &Limits, asked: Limits) -> Result<Limits, String> {
    fn passed<T: Ord + Copy>(asked: Option<T>, limit: Option<T>) -> Option<T> {
        limit.filter(|&limit| asked > Some(limit))
    }
    let raised = [
        passed(asked.cost, limits.cost).map(|it| format!("max_cost_usd is {it}")),
        passed(asked.tokens, limits.tokens).map(|it| format!("max_tokens is {it}")),
        passed(asked.duration, limits.duration)
            .map(|it| format!("max_seconds is {}", it.as_secs())),
        passed(asked.runs, limits.runs).map(|it| format!("max_runs is {it}")),
        passed(asked.waves, limits.waves).map(|it| format!("max_waves is {it}")),
    ];
    if let Some(limit) = raised.into_iter().flatten().next() {
        return Err(format!("{limit}, and only the user can raise a limit; ask for no more"));
    }
    let Limits { plan_usage, allow_overage, .. } = *limits;
    Ok(tighter(limits, &Limits { plan_usage, allow_overage, ..asked }))
}

pub fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_run_cannot_bring_its_own_leave_to_use_up_a_subscription() {
        let loose = Limits { plan_usage: Some(100), allow_overage: true, ..Limits::default() };
        let both = tighter(&loose, &Limits::default());
        assert_eq!((both.plan_usage, both.allow_overage), (Some(90), false));
        assert_eq!(lowered(&loose, Limits::default()), Ok(loose));
    }
}

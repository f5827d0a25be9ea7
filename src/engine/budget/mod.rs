//! Budgets by reservation. Pure: no clock, no process, no store.
//!
//! An agent starts only if what is spent, plus a reservation for each running agent and for
//! itself, fits every cap. docs/limits.md states the guarantee that follows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::types::{Ending, Limits, Role, Spend, Stop, Usage, Usd};

/// Reserved for a call until one has been seen to succeed. A full wave fits the default cap.
const FIRST_ESTIMATE: Amount = Amount { cost: Usd::cents(150), tokens: 200_000 };
/// A planner makes one request and uses no tools.
const FIRST_PLANNER_ESTIMATE: Amount = Amount { cost: Usd::cents(25), tokens: 30_000 };

/// Money and tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    pub cost: Usd,
    pub tokens: u64,
}

/// What calls of one role have used, in this run or an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    pub highest: Usage,
    /// A call has done the whole job. Until then `highest` may be a quick failure's, and too low.
    pub proven: bool,
}

/// Whether one more agent may start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fits,
    /// Not now, but the running agents may leave room.
    Wait,
    Exhausted(Stop),
}

/// How many more calls a limit allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Room {
    /// The number of calls.
    pub calls: u64,
    /// The limit that binds.
    pub limit: Stop,
}

#[derive(Debug)]
pub struct Budget {
    limits: Limits,
    /// The agent's own first estimate, where it has one.
    estimate: Usage,
    spent: Spend,
    accounts: BTreeMap<Role, Account>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    seen: Seen,
    running: u64,
}

impl Seen {
    /// What stands in for a call that was killed before it reported: the reservation as it is now.
    pub fn for_unreported(self, forfeit: Amount) -> Usage {
        if self.proven {
            self.highest
        } else {
            Usage { cost: Some(forfeit.cost), tokens: Some(forfeit.tokens) }
        }
    }

    pub fn raised_to(self, usage: Usage) -> Self {
        let Usage { cost, tokens } = self.highest;
        Self {
            highest: Usage { cost: cost.max(usage.cost), tokens: tokens.max(usage.tokens) },
            ..self
        }
    }
}

impl Budget {
    pub fn new(limits: Limits, estimate: Usage, spent: Spend) -> Self {
        Self { limits, estimate, spent, accounts: BTreeMap::new() }
    }

    pub fn spent(&self) -> Spend {
        self.spent
    }

    pub fn running(&self) -> u64 {
        self.accounts.values().map(|account| account.running).sum()
    }

    /// What is known of `role`, or `None` before it has been introduced.
    pub fn seen(&self, role: Role) -> Option<Seen> {
        self.accounts.get(&role).map(|account| account.seen)
    }

    pub fn introduce(&mut self, role: Role, seen: Seen) {
        self.account(role).seen = seen;
    }

    pub fn verdict(&self, role: Role) -> Verdict {
        let (reserved, own) = (self.reserved(), self.reservation(role));
        let alone = self.running() == 0;
        // It has finished before without reporting, so one call shows whether that has changed.
        if !alone
            && self.seen(role).is_some_and(|seen| seen.proven)
            && self.blind_cap(role).is_some()
        {
            return Verdict::Wait;
        }
        // With nothing else running, an estimate is no reason to make nothing at all.
        let highest = self.seen(role).unwrap_or_default().highest;
        let least = if alone {
            Amount { cost: highest.cost.unwrap_or_default(), tokens: highest.tokens.unwrap_or(0) }
        } else {
            own
        };
        let (cost, tokens) = (
            self.spent.cost_usd + reserved.cost,
            self.spent.tokens.saturating_add(reserved.tokens),
        );
        let passes_cost = self
            .limits
            .cost
            .is_some_and(|cap| own.cost > Usd::ZERO && (cost >= cap || cost + least.cost > cap));
        let passes_tokens = self
            .limits
            .tokens
            .is_some_and(|cap| tokens >= cap || tokens.saturating_add(least.tokens) > cap);
        match (passes_cost, passes_tokens) {
            (false, false) => Verdict::Fits,
            _ if !alone => Verdict::Wait,
            (true, _) => Verdict::Exhausted(Stop::Cost),
            (false, true) => Verdict::Exhausted(Stop::Tokens),
        }
    }

    /// How many calls of `role` the unspent budget holds, once their use is known.
    pub fn room(&self, role: Role) -> Option<Room> {
        let Seen { highest, proven: true } = self.seen(role)? else { return None };
        let by_cost = self.limits.cost.zip(highest.cost).map(|(cap, each)| Room {
            calls: cap.saturating_sub(self.spent.cost_usd).whole_times(each),
            limit: Stop::Cost,
        });
        let by_tokens = self.limits.tokens.zip(highest.tokens).map(|(cap, each)| Room {
            calls: cap.saturating_sub(self.spent.tokens).checked_div(each).unwrap_or(u64::MAX),
            limit: Stop::Tokens,
        });
        by_cost.into_iter().chain(by_tokens).min_by_key(|room| room.calls)
    }

    /// What to charge a call of `role` that starts now, should it die before it reports.
    pub fn forfeit(&self, role: Role) -> Amount {
        let own = self.reservation(role);
        Amount {
            cost: self
                .limits
                .cost
                .map_or(own.cost, |cap| own.cost.min(cap.saturating_sub(self.spent.cost_usd))),
            tokens: self
                .limits
                .tokens
                .map_or(own.tokens, |cap| own.tokens.min(cap.saturating_sub(self.spent.tokens))),
        }
    }

    /// The cap to give a call of `role` that starts now as one of `width`: its reservation and a
    /// share of the slack. An agent that hits its cap loses the work it paid for, so the cap is
    /// never below one and a half times the dearest call seen.
    pub fn allowance(&self, role: Role, width: usize) -> Option<Usd> {
        let left = self.limits.cost?.saturating_sub(self.spent.cost_usd + self.reserved().cost);
        let own = self.reservation(role).cost;
        let share = own.min(left) + left.saturating_sub(own) / width as u64;
        let runaway = own.max(self.first_estimate(role).cost) * 4;
        let normal = self.seen(role).filter(|seen| seen.proven).and_then(|seen| seen.highest.cost);
        Some(share.min(runaway).max(normal.unwrap_or_default() * 3 / 2))
    }

    pub fn start(&mut self, role: Role) {
        self.account(role).running += 1;
    }

    pub fn release(&mut self, role: Role) {
        self.account(role).running -= 1;
    }

    /// Charges a call that has ended. What it did not report is estimated from `forfeit` if it
    /// was killed, or if it finished and its like have reported before.
    pub fn charge(&mut self, role: Role, ending: &Ending, usage: Usage, forfeit: Amount) {
        let seen = &mut self.account(role).seen;
        *seen = seen.raised_to(usage);
        let (seen, known) = (*seen, seen.highest);
        let stand_in = match ending {
            Ending::TimedOut | Ending::Interrupted | Ending::Crashed(_) => {
                seen.for_unreported(forfeit)
            }
            Ending::Done => known,
            _ => Usage::default(),
        };
        self.spent += bill(usage, stand_in);
        self.spent.unpriced_calls += u64::from(*ending == Ending::Done && known.cost.is_none());
    }

    pub fn prove(&mut self, role: Role) {
        self.account(role).seen.proven = true;
    }

    /// The flag and figure of a cap that the user gave and that cannot hold, because `role`'s
    /// calls finish without reporting that figure.
    pub fn blind_cap(&self, role: Role) -> Option<(&'static str, &'static str)> {
        let highest = self.seen(role)?.highest;
        if self.has_own_cost_cap() && highest.cost.is_none() {
            return Some(("--max-cost", "cost"));
        }
        (self.limits.tokens.is_some() && highest.tokens.is_none())
            .then_some(("--max-tokens", "tokens"))
    }

    pub fn reservation(&self, role: Role) -> Amount {
        let Seen { highest, proven } = self.seen(role).unwrap_or_default();
        let estimate = self.first_estimate(role);
        Amount {
            cost: reserve(highest.cost, estimate.cost, proven, self.has_own_cost_cap()),
            tokens: reserve(highest.tokens, estimate.tokens, proven, self.limits.tokens.is_some()),
        }
    }

    /// Running agents are held at today's reservation, not at the one they started under.
    fn reserved(&self) -> Amount {
        let each = || {
            self.accounts.iter().map(|(&role, account)| (self.reservation(role), account.running))
        };
        Amount {
            cost: each().map(|(amount, running)| amount.cost * running).sum(),
            tokens: each()
                .map(|(amount, running)| amount.tokens.saturating_mul(running))
                .fold(0, u64::saturating_add),
        }
    }

    fn first_estimate(&self, role: Role) -> Amount {
        let usual = if role == Role::PLANNER { FIRST_PLANNER_ESTIMATE } else { FIRST_ESTIMATE };
        Amount {
            cost: self.estimate.cost.unwrap_or(usual.cost),
            tokens: self.estimate.tokens.unwrap_or(usual.tokens),
        }
    }

    fn has_own_cost_cap(&self) -> bool {
        self.limits.cost.is_some() && !self.limits.cost_is_default
    }

    fn account(&mut self, role: Role) -> &mut Account {
        self.accounts.entry(role).or_default()
    }
}

/// The charge for a call: what it reported, and `stand_in` for what it did not.
pub fn bill(reported: Usage, stand_in: Usage) -> Spend {
    let cost_usd = reported.cost.or(stand_in.cost).unwrap_or_default();
    Spend {
        cost_usd,
        tokens: reported.tokens.or(stand_in.tokens).unwrap_or(0),
        estimated_usd: if reported.cost.is_none() { cost_usd } else { Usd::ZERO },
        unpriced_calls: 0,
    }
}

fn reserve<T: Ord + Default>(
    highest: Option<T>,
    estimate: T,
    proven: bool,
    capped_by_user: bool,
) -> T {
    match highest {
        Some(highest) if proven => highest,
        Some(highest) => highest.max(estimate),
        None if proven && !capped_by_user => T::default(),
        None => estimate,
    }
}

#[cfg(test)]
mod tests;

//! How many agents run at once, and when none may start. Pure: the time is an argument.

use std::time::Duration;

use jiff::Timestamp;

use crate::types::{Limits, PlanUsage};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// For a usage limit that does not say when it resets.
const BLIND_WAIT: Duration = Duration::from_secs(900);
/// Pauses in a row with no call let through, after which waiting is no longer the answer.
const MOST_PAUSES: u32 = 40;
/// Pushing back shrinks a wave to this and no further.
const NARROWEST: usize = 3;
/// Overage begins when a window is full, and running agents go on filling it after we stop.
const NEARLY_FULL: f64 = 0.95;

#[derive(Debug)]
pub struct Pacing {
    full_width: usize,
    width: usize,
    /// Pauses since a call was last let through.
    pauses: u32,
    /// Calls let through since the width last changed.
    clear_calls: usize,
    paused_at: Timestamp,
    paused_until: Timestamp,
}

/// What a subscription's utilisation calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanVerdict {
    GoOn,
    /// The short window is nearly full; it resets at this time, if that is known.
    Wait(Option<Timestamp>),
    WeekSpent,
    Overage,
}

impl Pacing {
    pub fn new(width: usize) -> Self {
        let never = Timestamp::UNIX_EPOCH;
        Self {
            full_width: width,
            width,
            pauses: 0,
            clear_calls: 0,
            paused_at: never,
            paused_until: never,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn paused_until(&self, now: Timestamp) -> Option<Timestamp> {
        (self.paused_until > now).then_some(self.paused_until)
    }

    pub fn is_hopeless(&self) -> bool {
        self.pauses >= MOST_PAUSES
    }

    /// Pauses and narrows after a rate limit on a call that began at `started`. Agents that were
    /// running together hit the same limit, so they count once. Returns a later end of the pause.
    pub fn rate_limited(
        &mut self,
        started: Timestamp,
        now: Timestamp,
        asked: Option<Duration>,
    ) -> Option<Timestamp> {
        let is_news = started >= self.paused_at;
        if is_news {
            self.width = (self.width * 4 / 5).max(NARROWEST.min(self.full_width));
            self.clear_calls = 0;
        }
        let doubled = FIRST_PAUSE.saturating_mul(1 << self.pauses.min(16)).min(LONGEST_PAUSE);
        let wait = asked.max(is_news.then_some(doubled))?;
        self.pause(started, now, now.checked_add(wait).ok()?)
    }

    /// Pauses until a subscription's window resets. Returns a later end of the pause.
    pub fn usage_limited(
        &mut self,
        started: Timestamp,
        now: Timestamp,
        resets_at: Option<Timestamp>,
    ) -> Option<Timestamp> {
        match resets_at {
            Some(reset) if reset > now => self.pause(started, now, reset),
            // The clocks differ, or the reset is late.
            Some(_) => self.rate_limited(started, now, None),
            None => self.pause(started, now, now.checked_add(BLIND_WAIT).ok()?),
        }
    }

    /// Starts nothing before `until`. Returns it if the pause was to end sooner.
    pub fn hold_until(&mut self, until: Timestamp) -> Option<Timestamp> {
        let earlier = self.paused_until;
        self.paused_until = earlier.max(until);
        (until > earlier).then_some(until)
    }

    /// Notes a call that the provider served. A wave's worth of them wins one place back.
    pub fn let_through(&mut self) {
        self.pauses = 0;
        self.clear_calls += 1;
        if self.width < self.full_width && self.clear_calls >= self.width {
            self.width += 1;
            self.clear_calls = 0;
        }
    }

    fn pause(&mut self, started: Timestamp, now: Timestamp, until: Timestamp) -> Option<Timestamp> {
        if started >= self.paused_at {
            self.pauses += 1;
            self.paused_at = now;
        }
        self.hold_until(until)
    }
}

pub fn judge_plan(plan: &PlanUsage, limits: &Limits) -> PlanVerdict {
    let chosen = f64::from(limits.plan_usage.unwrap_or(Limits::DEFAULT_PLAN_USAGE)) / 100.0;
    let full = if limits.allow_overage { f64::INFINITY } else { NEARLY_FULL };
    // Whoever accepts overage and sets no share of their own means to go past the window.
    let weekly_cap =
        if limits.allow_overage && limits.plan_usage.is_none() { f64::INFINITY } else { chosen };
    match (plan.weekly, plan.session) {
        _ if plan.overage && !limits.allow_overage => PlanVerdict::Overage,
        (Some(week), _) if week.used >= weekly_cap => PlanVerdict::WeekSpent,
        (_, Some(session)) if session.used >= full => PlanVerdict::Wait(session.resets_at),
        _ => PlanVerdict::GoOn,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::PlanWindow;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_000_000 + second).unwrap()
    }

    #[test]
    fn a_wave_that_is_limited_together_counts_once() {
        let mut pacing = Pacing::new(5);
        assert_eq!(pacing.rate_limited(at(0), at(1), None), Some(at(3)));
        assert_eq!(pacing.rate_limited(at(0), at(2), None), None);
        assert_eq!((pacing.width(), pacing.paused_until(at(2))), (4, Some(at(3))));
        assert_eq!(pacing.paused_until(at(3)), None);
    }

    #[test]
    fn pauses_double_and_the_wave_stops_shrinking_at_three() {
        let mut pacing = Pacing::new(5);
        let waits = (0..10).map(|round| {
            let now = at(round * 1000);
            pacing.rate_limited(now, now, None).unwrap().duration_since(now).as_secs()
        });
        assert_eq!(waits.collect::<Vec<_>>(), [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        assert_eq!(pacing.width(), 3);
        (0..7).for_each(|_| pacing.let_through());
        assert_eq!(pacing.width(), 5);
        assert_eq!(pacing.rate_limited(at(20_000), at(20_000), None), Some(at(20_002)));
    }

    #[test]
    fn the_providers_own_time_is_kept() {
        let mut pacing = Pacing::new(2);
        assert_eq!(pacing.rate_limited(at(0), at(0), Some(Duration::from_secs(60))), Some(at(60)));
        assert_eq!(pacing.usage_limited(at(0), at(1), Some(at(9000))), Some(at(9000)));
        assert_eq!(pacing.width(), 2);
    }

    #[test]
    fn endless_refusal_is_given_up_on() {
        let mut pacing = Pacing::new(5);
        for round in 0..i64::from(MOST_PAUSES) {
            assert!(!pacing.is_hopeless());
            pacing.rate_limited(at(round * 1000), at(round * 1000), None);
        }
        assert!(pacing.is_hopeless());
    }

    #[test]
    fn a_subscription_is_stopped_short_of_overage() {
        let window = |used| Some(PlanWindow { used, resets_at: Some(at(50)) });
        let plan = |session, weekly, overage| PlanUsage {
            session: window(session),
            weekly: window(weekly),
            overage,
        };
        let usual = Limits::default();
        assert_eq!(judge_plan(&plan(0.5, 0.89, false), &usual), PlanVerdict::GoOn);
        assert_eq!(judge_plan(&plan(0.5, 0.9, false), &usual), PlanVerdict::WeekSpent);
        assert_eq!(judge_plan(&plan(0.96, 0.2, false), &usual), PlanVerdict::Wait(Some(at(50))));
        assert_eq!(judge_plan(&plan(1.0, 0.2, true), &usual), PlanVerdict::Overage);
        let willing = Limits { allow_overage: true, ..Limits::default() };
        assert_eq!(judge_plan(&plan(1.0, 1.0, true), &willing), PlanVerdict::GoOn);
        assert_eq!(
            judge_plan(&plan(0.0, 0.5, false), &Limits { plan_usage: Some(50), ..willing }),
            PlanVerdict::WeekSpent
        );
    }
}

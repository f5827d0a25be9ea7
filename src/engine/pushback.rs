//! What a run does when a provider slows it down or turns it away.

use jiff::Timestamp;

use super::Run;
use super::budget::Post;
use super::pacing::{Pacing, PlanVerdict, judge_plan};
use crate::types::{Ending, Event, PlanUsage, Stop};

const MOST_FAILURES: u32 = 5;

impl Run {
    /// Changes the pacing of `post`'s provider. `change` returns a later end of its pause, if any.
    pub(super) fn slow_down(
        &self,
        post: Post,
        cause: &str,
        change: impl FnOnce(&mut Pacing) -> Option<Timestamp>,
    ) {
        let (until, is_hopeless) = {
            let pacing =
                &mut self.admission().providers[self.setup.crew.member(post).provider].pacing;
            (change(pacing), pacing.is_hopeless())
        };
        if is_hopeless {
            let cause =
                "the provider has refused every request for hours; check the account's limits";
            self.retire(post, Stop::Error(cause.to_owned()));
        } else if let Some(until) = until {
            let agent = self.setup.crew.name(post);
            self.emit(Event::Paused { until, cause: cause.to_owned(), agent });
        }
    }

    /// Gives `post`'s provider no more calls. Unless others can do its work, that ends the run.
    pub(super) fn retire(&self, post: Post, stop: Stop) {
        let others_can = {
            let providers = &mut self.admission().providers;
            providers[self.setup.crew.member(post).provider].is_retired = true;
            self.setup.crew.can_do_with(|provider| !providers[provider].is_retired)
        };
        if !others_can {
            return self.control().wind_down(stop);
        }
        let cause =
            if let Stop::Error(cause) = &stop { cause } else { "its subscription is at its limit" };
        let name = self.setup.crew.name(post).unwrap_or_default();
        self.notice(format!("the other agents go on without {name}: {cause}"));
    }

    /// Leaves out an agent that does nothing but fail, while another one works.
    pub(super) fn mind_failures(&self, post: Post, ending: &Ending) {
        let (own, has_failed) = (
            self.setup.crew.member(post).provider,
            matches!(ending, Ending::Failed(_) | Ending::Crashed(_) | Ending::TimedOut),
        );
        let is_broken = {
            let providers = &mut self.admission().providers;
            providers[own].failures = if has_failed { providers[own].failures + 1 } else { 0 };
            providers[own].failures >= MOST_FAILURES
                && self
                    .setup
                    .crew
                    .can_do_with(|it| !providers[it].is_retired && providers[it].failures == 0)
        };
        if is_broken {
            self.retire(post, Stop::Error(format!("it failed {MOST_FAILURES} times in a row")));
        }
    }

    pub(super) fn mind_plan(&self, post: Post, plan: PlanUsage) {
        self.emit(Event::Plan(plan));
        match judge_plan(&plan, self.limits()) {
            PlanVerdict::GoOn => {}
            PlanVerdict::Wait(resets_at) => {
                let cause = "the plan's current window is nearly full";
                self.slow_down(post, cause, |pacing| pacing.hold_until(resets_at?));
            }
            PlanVerdict::WeekSpent => self.retire(post, Stop::Plan),
            PlanVerdict::Overage => {
                self.notice("the subscription has begun to bill for extra usage; --allow-overage permits that".to_owned());
                self.control().abort(Stop::Plan);
            }
        }
    }
}

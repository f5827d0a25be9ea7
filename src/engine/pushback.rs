//! What a run does when a provider slows it down or turns it away.

use jiff::Timestamp;

use super::Run;
use super::admission::Admission;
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

    /// Gives `post`'s member no more calls, nor for a plan that is used up any that shares it. Unless
    /// others can do the work, that ends the run.
    pub(super) fn retire(&self, post: Post, stop: Stop) {
        let others_can = {
            let retired = &mut self.admission().retired;
            retired.extend(
                self.setup.crew.kin(post).filter(|&it| it == post.member || stop == Stop::Plan),
            );
            self.setup.crew.can_do_with(|member| !retired.contains(&member))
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
        let has_failed =
            matches!(ending, Ending::Failed(_) | Ending::Crashed(_) | Ending::TimedOut);
        let is_broken = {
            let Admission { failures, retired, .. } = &mut *self.admission();
            if has_failed {
                *failures.entry(post.member).or_default() += 1
            } else {
                failures.remove(&post.member);
            }
            failures.get(&post.member) >= Some(&MOST_FAILURES)
                && self
                    .setup
                    .crew
                    .can_do_with(|it| !retired.contains(&it) && !failures.contains_key(&it))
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

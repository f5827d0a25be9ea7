//! One call, from its place in the queue to its charge and its entry in the journal.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use jiff::Timestamp;

use super::admission::Place;
use super::pacing::{PlanVerdict, judge_plan};
use super::{Run, journal};
use crate::agent::{Access, Call, Io, Progress};
use crate::store::{StoreError, make_inert};
use crate::types::{Attempt, Ending, Event, PlanUsage, Role, Stop, one_line};

/// Asks for one call.
#[derive(Clone, Debug)]
pub struct Request {
    /// Names the call within its run, and its staging folder. A resume must give the same key.
    pub key: String,
    /// Whose reservation it takes.
    pub role: Role,
    /// Waiting calls start in rising order of this.
    pub priority: u64,
}

/// A call that has ended in a way that is the mode's to judge. It keeps its agent's place until
/// [`Self::free_place`] or until it is dropped, so that a retry can be first in the queue.
pub struct Finished<'a> {
    /// What came of it.
    pub attempt: Attempt,
    /// The folder that holds its work.
    pub staging: PathBuf,
    run: &'a Run,
    request: Request,
    /// `None` for a result from the journal.
    call: Option<Call>,
    place: Option<Place<'a>>,
}

impl Run {
    /// Calls the agent under every limit, waiting out rate and usage limits. `compose` is asked
    /// for the call once it has a place, so that its brief is up to date. A key that has finished
    /// before returns its stored result at once.
    pub async fn call(
        &self,
        request: Request,
        mut compose: impl FnMut() -> Result<Call, Stop>,
    ) -> Result<Finished<'_>, Stop> {
        let staging = self.setup.workspace(&request.key).staging;
        if let Some(attempt) =
            self.store().with(|db| journal::finished_call(db, self.id(), &request.key))?
        {
            self.introduce(request.role)?;
            return Ok(Finished { attempt, staging, run: self, request, call: None, place: None });
        }
        loop {
            let place = self.admit(request.role, request.priority).await?;
            self.keep_state_alive()?;
            self.store().folder().require_room()?;
            let call = compose()?;
            self.clear_staging(&request.key, &call)
                .map_err(|cause| self.store().folder().error(cause))?;
            let (key, account) = (request.key.clone(), self.account(request.role));
            let entry = journal::Started { key, account, forfeit: place.forfeit };
            self.store().with(|db| journal::start_call(db, self.id(), &entry))?;
            let started = Timestamp::now();
            let attempt = self.attend(&request.key, &call, &place).await;
            self.settle(&request, &attempt, &place)?;
            match &attempt.ending {
                Ending::RateLimited(asked) => {
                    let until =
                        self.admission().pacing.rate_limited(started, Timestamp::now(), *asked);
                    self.announce_pause(until, "rate limited")?;
                }
                Ending::UsageLimit(resets_at) => {
                    let until = self.admission().pacing.usage_limited(
                        started,
                        Timestamp::now(),
                        *resets_at,
                    );
                    self.announce_pause(until, "usage limit reached")?;
                }
                Ending::Interrupted => self.control().proceed()?,
                Ending::Fatal(cause) => {
                    self.control().wind_down(Stop::Error(cause.clone()));
                    self.control().proceed()?;
                }
                _ => {
                    return Ok(Finished {
                        attempt,
                        staging,
                        run: self,
                        request,
                        call: Some(call),
                        place: Some(place),
                    });
                }
            }
        }
    }

    /// Runs the agent, and ends it if its time or the run's is up.
    async fn attend(&self, key: &str, call: &Call, place: &Place<'_>) -> Attempt {
        self.emit(Event::Launched {
            call: key.to_owned(),
            role: call.role,
            label: call.label.clone(),
        });
        let interrupt = self.control().aborting().child_token();
        let workspace = self.setup.workspace(key);
        let receipt = workspace.receipt();
        let io = Io {
            processes: &self.setup.processes,
            staging: &workspace.staging,
            usage_file: &workspace.usage_file(),
            receipt: (call.access == Access::Staging).then_some(&receipt),
            allowance: place.allowance,
            interrupt: &interrupt,
            report: &|progress| self.hear(key, progress),
        };
        let began = Instant::now();
        let mut running = self.setup.agent.call(call, io);
        let mut attempt = match tokio::time::timeout(self.setup.timeout, &mut running).await {
            Ok(attempt) => attempt,
            Err(_) => {
                interrupt.cancel();
                running.await
            }
        };
        match attempt.ending {
            Ending::Done => self.admission().note_time(call.role, began.elapsed()),
            Ending::Interrupted if !self.control().aborting().is_cancelled() => {
                attempt.ending = Ending::TimedOut
            }
            _ => {}
        }
        self.secrets.hide_in_attempt(&mut attempt);
        tracing::debug!(key, ending = ?attempt.ending, usage = ?attempt.usage, took = ?began.elapsed(), "call ended");
        attempt
    }

    /// Charges the call and records it. An ending that was not the agent's doing leaves no result.
    fn settle(
        &self,
        request: &Request,
        attempt: &Attempt,
        place: &Place<'_>,
    ) -> Result<(), StoreError> {
        let Request { key, role, .. } = request;
        let is_result = !matches!(
            attempt.ending,
            Ending::RateLimited(_) | Ending::UsageLimit(_) | Ending::Interrupted | Ending::Fatal(_)
        );
        let (spend, newly_seen, blind_cap) = {
            let mut admission = self.admission();
            if is_result {
                admission.pacing.let_through();
            }
            let budget = &mut admission.budget;
            let before = budget.seen(*role);
            budget.charge(*role, &attempt.ending, attempt.usage, place.forfeit);
            (
                budget.spent(),
                budget.seen(*role).filter(|&seen| Some(seen) != before),
                budget.blind_cap(*role),
            )
        };
        self.emit(Event::Finished { call: key.clone(), spend });
        if let (Ending::Done, Some((flag, figure)), false) =
            (&attempt.ending, blind_cap, *role == Role::PLANNER)
        {
            let remedy = "have it report its use (a command writes to INFINITE_USAGE, and --price turns its tokens into a cost), or resume with --no-limit";
            self.control().wind_down(Stop::Error(format!(
                "{flag} cannot hold, because the agent reports no {figure}; {remedy}"
            )));
        }
        self.keep_state_alive()?;
        self.store().transact(|db| {
            journal::end_call(db, self.id(), key, is_result.then_some(attempt))?;
            newly_seen.map_or(Ok(()), |seen| journal::save_seen(db, &self.account(*role), seen))?;
            journal::save_spend(db, self.id(), spend, self.elapsed())
        })?;
        self.setup.workspace(key).remove_reports();
        Ok(())
    }

    fn announce_pause(&self, until: Option<Timestamp>, cause: &str) -> Result<(), Stop> {
        if self.admission().pacing.is_hopeless() {
            return Err(Stop::Error(
                "the provider has refused every request for hours; check the account's limits"
                    .to_owned(),
            ));
        }
        if let Some(until) = until {
            self.emit(Event::Paused { until, cause: cause.to_owned() });
        }
        Ok(())
    }

    fn hear(&self, key: &str, progress: Progress) {
        let call = key.to_owned();
        match progress {
            Progress::Doing(mut doing) => {
                self.secrets.hide_in(&mut doing);
                self.emit(Event::Activity { call, doing: one_line(&doing) });
            }
            Progress::Context { tokens, window } => {
                self.emit(Event::Context { call, tokens, window })
            }
            Progress::Plan(plan) => self.mind_plan(plan),
            Progress::Download { what, done, total } => {
                self.emit(Event::Download { what, done, total })
            }
            Progress::Notice(message) => self.notice(message),
        }
    }

    fn mind_plan(&self, plan: PlanUsage) {
        self.emit(Event::Plan(plan));
        match judge_plan(&plan, self.limits()) {
            PlanVerdict::GoOn => {}
            PlanVerdict::Wait(resets_at) => {
                let until = resets_at.and_then(|reset| self.admission().pacing.hold_until(reset));
                if let Some(until) = until {
                    self.emit(Event::Paused {
                        until,
                        cause: "the plan's current window is nearly full".to_owned(),
                    });
                }
            }
            PlanVerdict::WeekSpent => self.control().wind_down(Stop::Plan),
            PlanVerdict::Overage => {
                self.notice("the subscription has begun to bill for extra usage; --allow-overage permits that".to_owned());
                self.control().abort(Stop::Plan);
            }
        }
    }

    /// Gives the call an empty folder. What an interrupted call left there was paid for, so it is kept.
    fn clear_staging(&self, key: &str, call: &Call) -> io::Result<()> {
        let workspace = self.setup.workspace(key);
        let staging = workspace.staging.clone();
        if staging.exists() {
            workspace.remove_reports();
            if workspace.holds_files() {
                let kept = self
                    .store()
                    .folder()
                    .new_rejected(&format!("unfinished-{}-{key}", self.id()))?;
                fs::rename(&staging, kept.join("work"))?;
                make_inert(&kept);
                self.notice(format!(
                    "what an unfinished attempt had written is kept in {}",
                    kept.display()
                ));
            } else {
                fs::remove_dir_all(&staging)?;
            }
        }
        fs::create_dir_all(
            call.output_in(&staging).filter(|_| call.output_is_directory).unwrap_or(staging),
        )
    }
}

impl Finished<'_> {
    /// Says that the call's work passed every gate, so that its use can replace the first estimate.
    pub fn vouch(&self) -> Result<(), StoreError> {
        let (run, role) = (self.run, self.request.role);
        let newly_seen = {
            let budget = &mut run.admission().budget;
            let was_proven = budget.seen(role).is_some_and(|seen| seen.proven);
            budget.prove(role);
            budget.seen(role).filter(|_| !was_proven)
        };
        let Some(seen) = newly_seen else { return Ok(()) };
        run.changed.notify_waiters();
        run.store().with(|db| journal::save_seen(db, &run.account(role), seen))
    }

    /// Lets another agent start.
    pub fn free_place(&mut self) {
        self.place = None;
    }

    /// Moves the call's work, with its brief, its log and `verdict`, to a folder named after
    /// `name` where the user can find it.
    pub fn keep(&self, name: &str, verdict: &str) -> io::Result<PathBuf> {
        let kept = self.run.store().folder().new_rejected(name)?;
        if self.run.setup.workspace(&self.request.key).holds_files() {
            fs::rename(&self.staging, kept.join("work"))?;
        }
        self.discard();
        if let Some(call) = &self.call {
            fs::write(kept.join("brief.md"), call.whole_prompt(&self.staging))?;
        }
        make_inert(&kept);
        let Attempt { log, stderr, .. } = &self.attempt;
        let log = crate::types::last_bytes(log, 64 << 10);
        fs::write(
            kept.join("log.txt"),
            format!("== verdict\n{verdict}\n\n== stdout\n{log}\n\n== stderr\n{stderr}\n"),
        )?;
        Ok(kept)
    }

    /// Removes the staging folder. Leftovers there are harmless, so a failure is not reported.
    pub fn discard(&self) {
        if self.call.is_none() {
            self.run.setup.workspace(&self.request.key).remove_reports();
        }
        let _ = fs::remove_dir(&self.staging).or_else(|_| fs::remove_dir_all(&self.staging));
    }

    /// Drops the stored result, inside the transaction in which a mode records what came of it.
    pub fn forget(&self, db: &rusqlite::Connection) -> rusqlite::Result<()> {
        journal::end_call(db, self.run.id(), &self.request.key, None)
    }
}

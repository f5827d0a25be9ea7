//! The queue for places: who starts next, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::Run;
use super::budget::{Amount, Budget, Verdict};
use super::pacing::Pacing;
use crate::types::{Role, Stop, Usd};

/// A pause may last hours, through a laptop's sleep or a request to stop, and neither wakes us.
const PAUSE_CHECK: Duration = Duration::from_secs(1);

/// Priority, then order of arrival.
type Ticket = (u64, u64);

pub struct Admission {
    pub budget: Budget,
    pub pacing: Pacing,
    /// For each role, the time that its finished calls took in all, and how many they were.
    times: BTreeMap<Role, (Duration, u32)>,
    queue: BTreeSet<Ticket>,
    arrivals: u64,
}

/// A place to run one agent, with its reservation. Dropping it frees both.
pub struct Place<'a> {
    run: &'a Run,
    role: Role,
    pub forfeit: Amount,
    pub allowance: Option<Usd>,
}

struct Queued<'a> {
    run: &'a Run,
    ticket: Ticket,
}

enum Turn<'a> {
    Now(Place<'a>),
    Paused(Duration),
    Later,
}

impl Admission {
    pub fn new(budget: Budget, pacing: Pacing) -> Self {
        Self { budget, pacing, times: BTreeMap::new(), queue: BTreeSet::new(), arrivals: 0 }
    }

    pub fn note_time(&mut self, role: Role, took: Duration) {
        let (total, calls) = self.times.entry(role).or_default();
        *total += took;
        *calls += 1;
    }

    fn usual_time(&self, role: Role) -> Duration {
        self.times.get(&role).map(|&(total, calls)| total / calls).unwrap_or_default()
    }
}

impl Run {
    /// Waits for a place and a reservation. Lower priorities go first.
    pub(super) async fn admit(&self, role: Role, priority: u64) -> Result<Place<'_>, Stop> {
        self.introduce(role)?;
        let queued = Queued::join(self, priority);
        loop {
            let changed = self.changed.notified();
            let pause = match self.turn(&queued, role)? {
                Turn::Now(place) => return Ok(place),
                Turn::Paused(left) => Some(left.min(PAUSE_CHECK)),
                Turn::Later => None,
            };
            tokio::select! {
                () = changed => {}
                () = self.control().winding_down() => {}
                () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            }
        }
    }

    fn turn(&self, queued: &Queued<'_>, role: Role) -> Result<Turn<'_>, Stop> {
        self.control().proceed()?;
        let mut admission = self.admission();
        let width = admission.pacing.width();
        if admission.queue.first() != Some(&queued.ticket)
            || admission.budget.running() >= width as u64
        {
            return Ok(Turn::Later);
        }
        if self.store().folder().stop_requested() {
            self.control().wind_down(Stop::Requested);
            return Err(Stop::Requested);
        }
        let now = Timestamp::now();
        let pause = admission
            .pacing
            .paused_until(now)
            .map(|until| until.duration_since(now).unsigned_abs());
        if self
            .time_left()
            .is_some_and(|left| left <= pause.unwrap_or_default() + admission.usual_time(role))
        {
            return Err(Stop::Duration);
        }
        match (admission.budget.verdict(role), pause) {
            (Verdict::Exhausted(stop), _) => Err(stop),
            (_, Some(pause)) => Ok(Turn::Paused(pause)),
            (Verdict::Wait, None) => {
                if admission.budget.seen(role).is_some_and(|seen| !seen.proven)
                    && role != Role::PLANNER
                {
                    self.notice("to stay within the limit, fewer agents run until one has shown what a call uses".to_owned());
                }
                Ok(Turn::Later)
            }
            (Verdict::Fits, None) => {
                let budget = &mut admission.budget;
                let (forfeit, allowance) = (budget.forfeit(role), budget.allowance(role, width));
                budget.start(role);
                Ok(Turn::Now(Place { run: self, role, forfeit, allowance }))
            }
        }
    }
}

impl<'a> Queued<'a> {
    fn join(run: &'a Run, priority: u64) -> Self {
        let mut admission = run.admission();
        admission.arrivals += 1;
        let ticket = (priority, admission.arrivals);
        admission.queue.insert(ticket);
        Self { run, ticket }
    }
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.run.admission().queue.remove(&self.ticket);
        self.run.changed.notify_waiters();
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.run.admission().budget.release(self.role);
        self.run.changed.notify_waiters();
    }
}

//! One run, from opening (or reopening) it to recording how it ended.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use xxhash_rust::xxh3::xxh3_128;

use super::admission::Admission;
use super::budget::{Budget, Room, bill};
use super::pacing::Pacing;
use super::{Control, journal};
use crate::agent::Agent;
use crate::process::{Command, Exit, Processes, Tail, end_strays};
use crate::store::{Store, StoreError};
use crate::types::{
    Attempt, Ending, Event, Events, Limits, Role, RunState, Secrets, Spend, Stop, Usage, Usd,
};

/// What a [`Run`] is made from.
pub struct RunSetup {
    /// A claimed store.
    pub store: Store,
    /// The run's record in it, new from [`begin_run`](super::begin_run) or an earlier one to resume.
    pub id: i64,
    /// Serves every call.
    pub agent: Box<dyn Agent>,
    /// Starts every process.
    pub processes: Processes,
    /// What the run may use.
    pub limits: Limits,
    /// The most agents at once.
    pub width: usize,
    /// The time limit for one call or command.
    pub timeout: Duration,
    /// What the calls are about, such as the spec. Reservations carry over while it stays the same.
    pub subject: String,
    /// Ends the run from outside.
    pub control: Control,
    /// Hears what happens.
    pub events: Events,
}

/// A run at work. Every call and command of a mode goes through it.
pub struct Run {
    pub(super) setup: RunSetup,
    pub(super) secrets: Secrets,
    /// Rung whenever a waiting call's turn may have come.
    pub(super) changed: Notify,
    admission: Mutex<Admission>,
    /// Names this subject and agent among the stored reservations.
    account: u128,
    said: Mutex<HashSet<String>>,
    opened: Instant,
    earlier_time: Duration,
}

impl Run {
    /// Opens a run. First it ends whatever dead runs left running, and charges this run for the
    /// calls that were under way when it died. Those that had succeeded count as finished.
    pub fn open(setup: RunSetup) -> Result<Self, StoreError> {
        let RunSetup { store, id, agent, .. } = &setup;
        let (mut spend, mut earlier_time) = (Spend::default(), Duration::ZERO);
        for record in journal::runs(store)? {
            if record.state == RunState::Running {
                record.mark.as_deref().into_iter().for_each(end_strays);
                store.with(|db| {
                    journal::set_state(db, record.id, RunState::Interrupted, None, None)
                })?;
            }
            if record.id == *id {
                (spend, earlier_time) =
                    (record.spend, Duration::try_from_secs_f64(record.seconds).unwrap_or_default());
            }
        }
        store.transact(|db| {
            for (key, forfeit) in journal::dead_calls(db, *id)? {
                let reported = agent.salvage(&setup.usage_file(&key));
                spend += bill(
                    reported,
                    Usage { cost: Some(forfeit.cost), tokens: Some(forfeit.tokens) },
                );
                let finished = setup
                    .receipt(&key)
                    .exists()
                    .then(|| Attempt { usage: reported, ..Ending::Done.into() });
                journal::end_call(db, *id, &key, finished.as_ref())?;
            }
            journal::save_spend(db, *id, spend, earlier_time)?;
            journal::set_state(db, *id, RunState::Running, None, Some(setup.processes.mark()))
        })?;
        let profile = agent.profile();
        let budget = Budget::new(setup.limits.clone(), profile.estimate, spend);
        Ok(Self {
            admission: Mutex::new(Admission::new(budget, Pacing::new(setup.width))),
            account: xxh3_128(format!("{}\0{}", profile.identity, setup.subject).as_bytes()),
            secrets: Secrets::from_environment(),
            changed: Notify::new(),
            said: Mutex::default(),
            opened: Instant::now(),
            earlier_time,
            setup,
        })
    }

    /// Runs a mode, ending its agents if the run's time is up.
    pub async fn drive<T>(&self, mode: impl Future<Output = T>) -> T {
        let mut mode = std::pin::pin!(mode);
        if let Some(left) = self.time_left() {
            match tokio::time::timeout(left, &mut mode).await {
                Ok(result) => return result,
                Err(_) => self.control().abort(Stop::Duration),
            }
        }
        mode.await
    }

    /// Records how the run ended.
    pub fn close(&self, state: RunState, stop: &Stop) -> Result<(), StoreError> {
        self.keep_state_alive()?;
        let (spend, elapsed) = (self.spent(), self.elapsed());
        self.store().transact(|db| {
            journal::save_spend(db, self.id(), spend, elapsed)?;
            journal::set_state(db, self.id(), state, Some(stop.name()), None)
        })
    }

    /// Runs a command that is no agent, such as a check, and returns it with the end of its stdout.
    /// `None` means that it ran out of time.
    pub async fn exec(&self, command: &Command) -> Result<Option<(Exit, String)>, Stop> {
        let (interrupt, mut stdout) = (self.control().aborting(), Tail::default());
        let running = self.setup.processes.run(command, b"", interrupt, |chunk| stdout.push(chunk));
        let ended = tokio::time::timeout(self.setup.timeout, running).await;
        if interrupt.is_cancelled() {
            self.control().proceed()?;
        }
        let Ok(exit) = ended else { return Ok(None) };
        let mut exit =
            exit.map_err(|error| Stop::Error(format!("cannot start a command: {error}")))?;
        let mut stdout = stdout.into_text();
        self.secrets.hide_in(&mut stdout);
        self.secrets.hide_in(&mut exit.stderr);
        Ok(Some((exit, stdout)))
    }

    /// How many more calls of `role` the unspent budget holds. `None` if no cap binds, or before
    /// their use is known.
    pub fn room(&self, role: Role) -> Result<Option<Room>, StoreError> {
        self.introduce(role)?;
        Ok(self.admission().budget.room(role))
    }

    /// The cost reserved for a call of `role`, and whether a call has really cost that.
    pub fn expected_cost(&self, role: Role) -> Result<(Usd, bool), StoreError> {
        self.introduce(role)?;
        let budget = &self.admission().budget;
        let is_measured =
            budget.seen(role).is_some_and(|seen| seen.proven && seen.highest.cost.is_some());
        Ok((budget.reservation(role).cost, is_measured))
    }

    /// How many agents may run at once now. It shrinks when the provider pushes back.
    pub fn width(&self) -> usize {
        self.admission().pacing.width()
    }

    /// What the run has been charged, across resumes.
    pub fn spent(&self) -> Spend {
        self.admission().budget.spent()
    }

    /// How long the run has been at work, across resumes.
    pub fn elapsed(&self) -> Duration {
        self.earlier_time + self.opened.elapsed()
    }

    /// The run's number in its store.
    pub fn id(&self) -> i64 {
        self.setup.id
    }

    /// The store, for a mode's own tables.
    pub fn store(&self) -> &Store {
        &self.setup.store
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.setup.limits
    }

    /// The handle that ends this run.
    pub fn control(&self) -> &Control {
        &self.setup.control
    }

    /// Tells the outside.
    pub fn emit(&self, event: Event) {
        (self.setup.events)(event);
    }

    /// Tells the user something, once.
    pub fn notice(&self, mut message: String) {
        self.secrets.hide_in(&mut message);
        if self.said.lock().expect("nothing panics under this lock").insert(message.clone()) {
            self.emit(Event::Notice { message });
        }
    }

    /// Writes the state folder again if something has deleted it.
    pub fn keep_state_alive(&self) -> Result<(), StoreError> {
        if self.store().restore_if_deleted()? {
            let path = self.store().folder().path().display();
            self.notice(format!("{path} was deleted during the run and has been restored; attempts that were in it are lost"));
        }
        Ok(())
    }

    pub(super) fn admission(&self) -> MutexGuard<'_, Admission> {
        self.admission.lock().expect("nothing panics under this lock")
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        self.limits().duration.map(|limit| limit.saturating_sub(self.elapsed()))
    }

    pub(super) fn account(&self, role: Role) -> String {
        format!("{role} {:032x}", self.account)
    }

    /// Loads what earlier runs saw of `role`.
    pub(super) fn introduce(&self, role: Role) -> Result<(), StoreError> {
        if self.admission().budget.seen(role).is_none() {
            let seen = self.store().with(|db| journal::seen(db, &self.account(role)))?;
            self.admission().budget.introduce(role, seen);
        }
        Ok(())
    }
}

impl RunSetup {
    pub(super) fn staging(&self, key: &str) -> PathBuf {
        self.store.folder().staging_for(self.id, key)
    }

    pub(super) fn usage_file(&self, key: &str) -> PathBuf {
        self.staging(key).with_added_extension("usage.json")
    }

    pub(super) fn receipt(&self, key: &str) -> PathBuf {
        self.staging(key).with_added_extension("done")
    }

    pub(super) fn remove_reports(&self, key: &str) {
        for file in [self.usage_file(key), self.receipt(key)] {
            let _ = std::fs::remove_file(file);
        }
    }
}

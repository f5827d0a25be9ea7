//! Plans waves and keeps their assignments going until the count or a limit is reached.

use std::sync::{Arc, Mutex, MutexGuard};

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use super::assignment::Assignment;
use super::direction::Need;
use super::ledger::Entry;
use super::memory::{Memory, open_copy_gate};
use super::records::{self, Stage, Tally};
use super::survey::Listing;
use super::takeover::take_over;
use super::wave::{Position, next_wave};
use super::{Count, Job, brief, publish};
use crate::engine::Run;
use crate::gate::{Breaker, CopyGate};
use crate::store::{Store, StoreError};
use crate::types::{Event, Role, Stop};

/// One sitting of a generate run: a new run, or a resumed one.
pub struct Generation<'a> {
    pub(super) run: &'a Run,
    pub(super) job: &'a Job,
    pub(super) shared_brief: Arc<str>,
    /// How many assignments the run makes in all.
    slots: Count,
    /// How many variants that is meant to give.
    goal: Option<u64>,
    /// Held from a candidate's last gates until it is published, so that they see one at a time.
    pub(super) landing: tokio::sync::Mutex<Option<CopyGate>>,
    state: Mutex<State>,
}

pub(super) struct State {
    pub memory: Memory,
    pub tally: Tally,
    pub breaker: Breaker,
    /// The judge has given a score in this sitting.
    pub judge_works: bool,
    backlog: Vec<Assignment>,
}

/// The assignments of one wave, as they began.
pub(super) type Wave = Arc<[Assignment]>;

/// An open assignment that waits to see whether the breaker stays tripped.
pub(super) type Parked = (Box<Assignment>, Wave);

enum Ended {
    Assignment(Result<Option<Parked>, Stop>),
    Planner(Result<bool, Stop>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Planner {
    Idle,
    /// At work. The wave with this number waits for it, and so do later ones.
    Due(u64),
    Off,
}

/// What is under way.
struct Work<'a> {
    tasks: FuturesUnordered<BoxFuture<'a, Ended>>,
    open: u64,
    parked: Vec<Parked>,
    planner: Planner,
    /// The last wave for which the planner was called, so that no wave calls it twice.
    planned_for: u64,
}

impl<'a> Generation<'a> {
    /// Creates or upgrades this mode's tables.
    pub fn create_tables(store: &Store) -> Result<(), StoreError> {
        store.has(&CopyGate::SCHEMA)?;
        store.has(&records::SCHEMA).map(drop)
    }

    /// Brings the store and the folder into agreement after any crash, and reads what the folder holds.
    pub fn open(run: &'a Run, job: &'a Job) -> Result<Self, StoreError> {
        let store = run.store();
        Self::create_tables(store)?;
        publish::reconcile(run, job)?;
        job.batch
            .iter()
            .filter(|_| job.redo.is_none())
            .try_for_each(|batch| take_over(run, batch))?;
        let listing = Listing::read(&job.out).map_err(|cause| store.folder().error(cause))?;
        let (mut memory, stamps) = store.transact(|db| Memory::load(job, &listing, db))?;
        let copies = store.transact(|db| open_copy_gate(job, &listing, &memory, stamps, db))?;
        let backlog = reopen(store, run.id(), &mut memory)?;
        let tally = records::tally(store, run.id())?;
        let missing = memory.missing_from_rows();
        let slots =
            missing.map_or(job.settings.count, |missing| Count::Exactly(tally.assigned + missing));
        let superseded = tally.assigned - tally.published - backlog.len() as u64;
        if let Some(ledger) = &job.ledger {
            let unlisted = memory.members().into_iter().filter(|(_, known, _)| ledger.lacks(known));
            let written = ledger.append(unlisted.map(|(_, known, row)| Entry::of(known, row)));
            written.map_err(|cause| {
                StoreError::Unusable(ledger.path().to_owned(), cause.to_string())
            })?;
        }
        memory.heed_marks(job)?;
        let shared_brief = brief::shared(job);
        store.with(|db| records::save_brief(db, run.id(), records::SHARED, &shared_brief))?;
        let state =
            State { memory, tally, breaker: Breaker::default(), judge_works: false, backlog };
        Ok(Self {
            run,
            job,
            shared_brief: shared_brief.into(),
            slots,
            goal: slots.fixed().map(|slots| slots - superseded),
            landing: copies.into(),
            state: Mutex::new(state),
        })
    }

    /// The run's assignments so far.
    pub fn tally(&self) -> Tally {
        self.state().tally
    }

    /// How many variants the run is to make; `None` for an infinite run.
    pub fn goal(&self) -> Option<u64> {
        self.goal
    }

    /// Whether attempts were made, and every one of them was rejected.
    pub fn has_only_failed(&self) -> bool {
        let state = self.state();
        state.tally.published == 0 && state.breaker.is_failing()
    }

    /// Makes variants until there is a reason to stop, and returns it.
    pub async fn run(&self) -> Stop {
        let planner = if self.job.settings.planner { Planner::Idle } else { Planner::Off };
        let mut work = Work {
            tasks: FuturesUnordered::new(),
            open: 0,
            parked: Vec::new(),
            planner,
            planned_for: 0,
        };
        let held_back = self.take_up_backlog(&mut work);
        let control = self.run.control();
        let last_word = loop {
            let planned = self.plan_waves(&mut work);
            if let Err(error @ Stop::Error(_)) = &planned {
                control.wind_down(error.clone());
            }
            match work.tasks.next().await {
                Some(Ended::Assignment(Ok(Some(parked)))) => work.parked.push(parked),
                Some(Ended::Assignment(result)) => {
                    work.open -= 1;
                    result.map(drop).unwrap_or_else(|stop| control.wind_down(stop));
                }
                Some(Ended::Planner(result)) => {
                    work.planner = if result == Ok(true) { Planner::Idle } else { Planner::Off };
                    result.map(drop).unwrap_or_else(|stop| control.wind_down(stop));
                }
                None => {
                    break planned
                        .expect_err("with nothing under way, only a stop prevents a wave");
                }
            }
        };
        let Tally { published, failed, .. } = self.tally();
        match last_word {
            Stop::Error(_) | Stop::Interrupted | Stop::Failures | Stop::Saturated => last_word,
            Stop::Context if failed > 0 => last_word,
            _ if Some(published + failed) == self.goal => Stop::Count,
            Stop::Count if held_back => Stop::Runs,
            stop => stop,
        }
    }

    /// Restarts what an earlier sitting left open. Says whether `--max-runs` held any of it back.
    fn take_up_backlog<'w>(&'w self, work: &mut Work<'w>) -> bool {
        let backlog = std::mem::take(&mut self.state().backlog);
        let room = self
            .run
            .limits()
            .runs
            .map_or(u64::MAX, |limit| limit.saturating_sub(self.tally().published));
        let taken = &backlog[..backlog.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
        for wave in taken.chunk_by(|a, b| a.wave == b.wave) {
            self.launch(wave.to_vec(), work);
        }
        taken.len() < backlog.len()
    }

    /// Plans every wave that is due. A stop is why no more can be planned for now.
    fn plan_waves<'w>(&'w self, work: &mut Work<'w>) -> Result<(), Stop> {
        let settings = &self.job.settings;
        loop {
            self.run.control().proceed()?;
            self.state().breaker.proceed()?;
            work.parked.sort_by_key(|(assignment, _)| assignment.slot);
            for (assignment, wave) in work.parked.drain(..) {
                work.tasks.push(self.make(*assignment, wave).map(Ended::Assignment).boxed());
            }
            // Overlapped waves keep one wave queued. More would pile paid work up behind a slow check.
            if work.open > if settings.lockstep { 0 } else { self.run.width() as u64 } {
                return Ok(());
            }
            let at = self.position(work.open)?;
            let size = next_wave(self.slots, self.run.limits(), &at)?;
            self.consult_planner(&at, size, work);
            if matches!(work.planner, Planner::Due(wave) if wave <= at.waves + 1) {
                return Ok(());
            }
            self.launch(self.assign_wave(size)?, work);
        }
    }

    fn position(&self, open: u64) -> Result<Position, StoreError> {
        let Tally { published, assigned, waves, .. } = self.tally();
        Ok(Position {
            waves,
            assigned,
            published,
            open,
            width: self.run.width() as u64,
            budget: self.run.room(Role::MAKER, &self.job.settings.follow_ups())?,
        })
    }

    /// Calls the planner if this wave needs it, a later one can use it, or the next run would lack it.
    fn consult_planner<'w>(&'w self, at: &Position, size: u64, work: &mut Work<'w>) {
        let wave = at.waves + 1;
        if work.planner != Planner::Idle || work.planned_for == wave {
            return;
        }
        let (need, is_running_low) = {
            let memory = &self.state().memory;
            (memory.need(size as usize), memory.picker.unused_values() < 2 * size as usize)
        };
        // When waves overlap, the next one is planned before this one has started.
        let lead = if self.job.settings.lockstep { 1 } else { 2 };
        let ahead = size + (lead - 1) * at.width;
        let later = Position {
            waves: at.waves + lead,
            assigned: at.assigned + ahead,
            open: at.open + ahead,
            ..at.clone()
        };
        let (due, priority) = match need {
            Need::Now => (wave, at.assigned),
            Need::Soon
                if is_running_low || next_wave(self.slots, self.run.limits(), &later).is_ok() =>
            {
                (wave + lead, at.assigned + size)
            }
            Need::Soon | Need::None => return,
        };
        (work.planner, work.planned_for) = (Planner::Due(due), wave);
        work.tasks.push(self.plan(priority_after(priority)).map(Ended::Planner).boxed());
    }

    fn assign_wave(&self, size: u64) -> Result<Vec<Assignment>, StoreError> {
        let mut state = self.state();
        state.memory.heed_marks(self.job)?;
        let Tally { assigned, waves, .. } = state.tally;
        let wave: Vec<_> =
            (1..=size).map(|index| state.memory.assign(assigned + index, waves + 1)).collect();
        self.run.store().transact(|db| {
            wave.iter().try_for_each(|assignment| {
                records::save_assignment(db, self.run.id(), assignment, Stage::Open)
            })
        })?;
        state.tally = Tally { assigned: assigned + size, waves: waves + 1, ..state.tally };
        self.run.emit(Event::Wave { wave: waves + 1, size: wave.len() });
        Ok(wave)
    }

    fn launch<'w>(&'w self, assignments: Vec<Assignment>, work: &mut Work<'w>) {
        let wave: Wave = assignments.as_slice().into();
        for assignment in assignments {
            self.run.emit(assignment.event());
            work.open += 1;
            work.tasks.push(self.make(assignment, wave.clone()).map(Ended::Assignment).boxed());
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }
}

/// Slots start in order, so that a limit leaves no gap in the numbers and a retry goes first.
pub(super) fn priority_of(slot: u64) -> u64 {
    slot * 2
}

fn priority_after(slot: u64) -> u64 {
    priority_of(slot) + 1
}

/// The run's unpublished assignments. Those that were given up get a fresh set of retries.
fn reopen(store: &Store, run: i64, memory: &mut Memory) -> Result<Vec<Assignment>, StoreError> {
    store.transact(|db| {
        let mut backlog = Vec::new();
        for (stage, mut assignment) in records::unpublished(db, run)? {
            if stage == Stage::GivenUp {
                assignment.rejections = 0;
            }
            backlog.push(assignment);
        }
        for needless in memory.reserve(&mut backlog) {
            records::save_assignment(db, run, &needless, Stage::Superseded)?;
        }
        backlog.iter().try_for_each(|open| records::save_assignment(db, run, open, Stage::Open))?;
        Ok(backlog)
    })
}

//! Looking at a folder's runs, and stopping one, from another process.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::{Health, JobError};
use crate::engine::{self, Pulse, RunRecord};
use crate::generate::{self, Tally};
use crate::store::{StateFolder, Store};
use crate::types::RunState;

/// One run, as it stands now.
#[derive(Clone, Debug, Serialize)]
pub struct RunStatus {
    /// Its state and spending.
    #[serde(flatten)]
    pub record: RunRecord,
    /// Its variants.
    #[serde(flatten)]
    pub tally: Tally,
    /// How it is going.
    #[serde(flatten)]
    pub health: Health,
}

/// The runs recorded in `folder`, newest first.
pub fn status(folder: &Path) -> Result<Vec<RunStatus>, JobError> {
    let Some(store) = Store::read(folder)? else {
        return if folder.is_dir() {
            Ok(Vec::new())
        } else {
            Err(JobError::NoRun(folder.to_owned()))
        };
    };
    let is_busy = store.folder().is_busy();
    let statuses = engine::runs(&store)?.into_iter().map(|mut record| {
        if record.state == RunState::Running && !is_busy {
            record.state = RunState::Interrupted;
        }
        let (tally, pulse) = (generate::tally(&store, record.id)?, record.pulse(&store)?);
        let pulse =
            Pulse { is_ending: pulse.is_ending || store.folder().stop_requested(), ..pulse };
        Ok(RunStatus {
            health: Health::of(&record, tally.published, pulse, Timestamp::now()),
            tally,
            record,
        })
    });
    statuses.collect()
}

/// Asks the run in `folder` to let its agents finish and start no more. Says whether one was running.
pub fn stop(folder: &Path) -> Result<bool, JobError> {
    let state = StateFolder::under(folder)?;
    if !state.path().is_dir() {
        return Err(JobError::NoRun(folder.to_owned()));
    }
    let is_running = state.is_busy();
    if is_running {
        state.request_stop()?;
    }
    Ok(is_running)
}

//! Taking up a run where it stopped.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::sitting::{Sitting, Stored};
use super::{GivenLimits, JobError, Surroundings};
use crate::engine::{self, RunRecord};
use crate::generate::spec::Spec;
use crate::generate::{self, Tally};
use crate::store::{Store, StoreError};
use crate::types::{Event, RunState, Stop, Summary, one_line};

/// A run that was told to end gives its agents a few seconds to report.
const DYING_RUN_PATIENCE: Duration = Duration::from_secs(10);

/// Finishes the last unfinished run in `out`, with its own settings and any `limits` given now.
pub async fn resume(
    out: &Path,
    limits: GivenLimits,
    surroundings: Surroundings,
) -> Result<Summary, JobError> {
    let no_run = || JobError::NoRun(out.to_owned());
    Store::read(out)?.ok_or_else(no_run)?;
    let store = tokio::select! {
        store = Store::claim(out, DYING_RUN_PATIENCE) => store?,
        () = surroundings.control.winding_down() => return Err(JobError::Interrupted),
    };
    let runs = engine::runs(&store)?;
    let newest = runs.first().ok_or_else(no_run)?;
    // An infinite run is done at its limit, yet a higher limit takes it further.
    let is_unfinished = |run: &&RunRecord| {
        run.state != RunState::Done
            || (run.id == newest.id && run.stop.as_deref() != Some(Stop::Count.name()))
    };
    let Some(record) = runs.iter().find(is_unfinished) else {
        return report_finished(&store, newest, &surroundings);
    };

    let damaged = |cause: serde_json::Error| {
        StoreError::Damaged(store.folder().path().to_owned(), cause.to_string())
    };
    let mut stored: Stored = serde_json::from_value(record.settings.clone()).map_err(damaged)?;
    stored.limits = stored.limits.replaced_by(limits);
    stored.project = project_now(&stored, store.folder().parent());
    stored.out = store.folder().parent().to_owned();
    stored.project.read_dir().map_err(|cause| JobError::Project(stored.project.clone(), cause))?;
    for (what, command) in
        [("agent", stored.agent.stored_command()), ("check", stored.settings.check.clone())]
    {
        if let Some(command) = command {
            let shown = one_line(&command.replace('\n', " ⏎ "));
            let message =
                format!("the stored {what}, run in {}: {shown}", stored.project.display());
            (surroundings.events)(Event::Notice { message });
        }
    }
    let spec = Spec::parse(&stored.spec_path, &stored.spec_source)?;
    let sitting = Sitting::new(stored, spec, out.to_owned())?;
    let payer = sitting.prepare(&surroundings).await?;
    record.save_settings(&store, &sitting.stored)?;
    sitting.run(store, record.id, &payer, surroundings).await
}

fn report_finished(
    store: &Store,
    run: &RunRecord,
    surroundings: &Surroundings,
) -> Result<Summary, JobError> {
    let Tally { published, failed, .. } = generate::tally(store, run.id)?;
    let RunRecord { state, spend, seconds, .. } = *run;
    let summary = Summary {
        published,
        failed,
        count: Some(published),
        stop: Stop::Count,
        state,
        error: None,
        spend,
        seconds,
    };
    (surroundings.events)(Event::Notice {
        message: "nothing to resume: every run here is finished".to_owned(),
    });
    (surroundings.events)(Event::Summary(summary.clone()));
    Ok(summary)
}

/// If the project has been moved or copied with its output folder, agents belong in the new place.
fn project_now(stored: &Stored, out: &Path) -> PathBuf {
    match stored.out.strip_prefix(&stored.project) {
        Ok(inner) if out.ends_with(inner) => {
            out.ancestors().nth(inner.components().count()).unwrap_or(out).to_owned()
        }
        _ => stored.project.clone(),
    }
}

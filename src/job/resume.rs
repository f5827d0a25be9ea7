//! Taking up a run where it stopped.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::sitting::{Sitting, Stored};
use super::{GivenLimits, JobError, Surroundings};
use crate::engine::{self, RunRecord};
use crate::generate::spec::Spec;
use crate::generate::{self, Tally};
use crate::store::{Store, StoreError};
use crate::types::{Event, RunState, Secrets, Stop, Summary, one_line};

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
    let at_its_limit = Some(newest).filter(|run| run.stop.as_deref() != Some(Stop::Count.name()));
    let raised = at_its_limit.filter(|_| limits != GivenLimits::default());
    let unfinished = runs.iter().find(|run| run.state != RunState::Done);
    let Some(record) = raised.or(unfinished).or(at_its_limit) else {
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
            let mut shown = one_line(&command.replace('\n', " ⏎ "));
            Secrets::from_environment().hide_in(&mut shown);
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
    let out = out.canonicalize().unwrap_or_else(|_| out.to_owned());
    let has_moved = stored.out.canonicalize().ok().is_none_or(|before| before != out);
    let inner = stored.out.strip_prefix(&stored.project).ok().filter(|inner| out.ends_with(inner));
    let around = inner.and_then(|inner| out.ancestors().nth(inner.components().count()));
    // The output folder may have moved alone, into a place that is no project.
    let is_project = |around: &&Path| {
        let spec = stored.spec_path.strip_prefix(&stored.project).unwrap_or(&stored.spec_path);
        !stored.project.exists() || (spec.is_relative() && around.join(spec).exists())
    };
    around.filter(|_| has_moved).filter(is_project).unwrap_or(&stored.project).to_owned()
}

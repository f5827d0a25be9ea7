//! Taking up a run where it stopped.

use std::path::Path;
use std::time::Duration;

use super::sitting::Sitting;
use super::stored::Stored;
use super::{GivenLimits, JobError, Surroundings};
use crate::engine::{self, RunRecord};
use crate::generate::spec::Spec;
use crate::generate::{self, Tally};
use crate::store::Store;
use crate::types::{Event, RunState, Stop, Summary};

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
    let mut runs = engine::runs(&store)?;
    runs.retain(|run| run.kind == Stored::GENERATE);
    let newest = runs.first().ok_or_else(no_run)?;
    // An infinite run is done at its limit, yet a higher limit takes it further.
    let at_its_limit = Some(newest).filter(|run| run.stop.as_deref() != Some(Stop::Count.name()));
    let raised = at_its_limit.filter(|_| limits != GivenLimits::default());
    let unfinished = runs.iter().find(|run| run.state != RunState::Done);
    let Some(record) = raised.or(unfinished).or(at_its_limit) else {
        return report_finished(&store, newest, &surroundings);
    };

    let mut stored = Stored::of(&store, record)?;
    stored.limits = stored.limits.replaced_by(limits);
    stored.show_commands(&surroundings.events);
    let spec = Spec::parse(&stored.spec_path, &stored.spec_source)?;
    let sitting = Sitting::new(stored, spec, out.to_owned())?;
    let payer = sitting.prepare(&surroundings).await?;
    engine::save_settings(&store, record.id, &sitting.stored)?;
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

//! A folder's runs, one line each.

use super::figures::{clock, cost, duration};
use crate::job::RunStatus;
use crate::types::RunState;

/// One line for each run, in the order given.
pub fn status_lines(runs: &[RunStatus]) -> Vec<String> {
    runs.iter().map(line).collect()
}

fn line(RunStatus { record, tally }: &RunStatus) -> String {
    let state = match record.state {
        RunState::Running => "running",
        RunState::Done => "done",
        RunState::Stopped => "stopped",
        RunState::Interrupted => "interrupted",
        RunState::Failed => "failed",
    };
    let stop = record
        .stop
        .as_ref()
        .filter(|stop| *stop != "count" && *stop != state)
        .map(|stop| format!(" ({stop})"));
    let facts = [
        Some(format!("{} published", tally.published)),
        (tally.failed > 0).then(|| format!("{} given up", tally.failed)),
        Some(cost(&record.spend)),
        (record.state != RunState::Running).then(|| duration(record.elapsed())),
        Some(format!("began {}", clock(record.started))),
    ];
    format!(
        "run {}: {state}{} · {}",
        record.id,
        stop.unwrap_or_default(),
        facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    )
}

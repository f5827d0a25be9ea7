//! Settles what a run left behind when it died.

use super::budget::bill;
use super::journal::{self, RunRecord};
use super::workspace::Workspace;
use crate::agent::read_usage;
use crate::process::end_strays;
use crate::store::{Store, StoreError};
use crate::types::{Attempt, Ending, RunState};

/// Ends the run's stray processes, and charges it for the calls that were under way. Those that
/// had succeeded count as finished.
pub fn settle(store: &Store, run: &mut RunRecord) -> Result<(), StoreError> {
    run.mark.as_deref().into_iter().for_each(end_strays);
    store.transact(|db| {
        let calls = journal::dead_calls(db, run.id)?;
        for call in &calls {
            let workspace = Workspace::of(store, run.id, &call.key);
            let usage = read_usage(&workspace.usage_file(), None).unwrap_or_default();
            let seen = journal::seen(db, &call.account)?.raised_to(usage);
            run.spend += bill(usage, seen.for_unreported(call.forfeit));
            journal::save_seen(db, &call.account, seen)?;
            let finished =
                workspace.receipt().exists().then(|| Attempt { usage, ..Ending::Done.into() });
            journal::end_call(db, run.id, &call.key, finished.as_ref())?;
        }
        if !calls.is_empty() {
            journal::save_spend(db, run.id, run.spend, run.elapsed())?;
        }
        match run.state {
            RunState::Running => journal::set_state(db, run.id, RunState::Interrupted, None, None),
            _ => Ok(()),
        }
    })
}

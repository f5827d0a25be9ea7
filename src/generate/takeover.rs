//! Running a table again is the usual way to go on with it, so a new run uses the candidates that
//! earlier runs paid for and did not get to publish.

use super::assignment::Assignment;
use super::records::{self, Stage};
use super::{Batch, Tally};
use crate::engine::Run;
use crate::store::StoreError;

/// Makes them the first assignments of `run`, if it has none yet and their rows have not changed.
pub fn take_over(run: &Run, batch: &Batch) -> Result<(), StoreError> {
    let store = run.store();
    if records::tally(store, run.id())? != Tally::default() {
        return Ok(());
    }
    let mut slot = 1;
    for (owner, stage, old) in store.with(|db| records::left_over(db, &batch.series))? {
        let row = old.row_key().and_then(|key| batch.row(key));
        let new = Assignment { slot, wave: 1, ..old.clone() };
        let record = |db: &rusqlite::Connection| {
            records::save_assignment(db, owner, &old, Stage::Superseded)?;
            records::save_assignment(db, run.id(), &new, Stage::Open)
        };
        if stage == Stage::Open
            && !old.replaces
            && row == old.row
            && run.adopt(owner, &old.maker_key(), &new.maker_key(), record)?
        {
            slot += 1;
        }
    }
    Ok(())
}

//! A dry run: the assignments that a run would begin with. It starts nothing and writes nothing.

use super::memory::Memory;
use super::survey::Listing;
use super::wave::{Position, next_wave};
use super::{Count, Job, records};
use crate::store::{Store, StoreError};
use crate::types::{Event, Events, Limits, Stop};

/// How much of a run with no end in sight is shown.
const OPEN_ENDED_WAVES: u64 = 3;

/// Tells `begin` the count, sends the waves and assignments to `events`, and returns what would end them.
pub fn preview(
    job: &Job,
    limits: &Limits,
    begin: impl FnOnce(Count),
    events: &Events,
) -> Result<Stop, StoreError> {
    let listing = &Listing::read(&job.out)
        .map_err(|cause| StoreError::Unusable(job.out.clone(), cause.to_string()))?;
    let mut memory = match recall(job, listing) {
        Ok(Some(memory)) => memory,
        // A real run would set damaged records aside.
        Ok(None) | Err(StoreError::Damaged(..)) => {
            Memory::glance(job, listing, None).expect("no store, so no query")
        }
        Err(error) => return Err(error),
    };
    memory.heed_marks(job)?;
    let count = memory.missing_from_rows().map_or(job.settings.count, Count::Exactly);
    begin(count);
    let is_open_ended = count.fixed().or(limits.runs).is_none();
    let limits = Limits {
        waves: limits.waves.or(is_open_ended.then_some(OPEN_ENDED_WAVES)),
        ..limits.clone()
    };
    let mut at = Position { width: job.settings.wave_size as u64, ..Position::default() };
    loop {
        let size = match next_wave(count, &limits, &at) {
            Ok(size) => size,
            Err(stop) => return Ok(stop),
        };
        at.waves += 1;
        events(Event::Wave { wave: at.waves, size: size as usize });
        for _ in 0..size {
            at.assigned += 1;
            events(memory.assign(at.assigned, at.waves).event());
        }
        at.published = at.assigned;
    }
}

fn recall(job: &Job, listing: &Listing) -> Result<Option<Memory>, StoreError> {
    let glance = |store: Store| store.with(|db| Memory::glance(job, listing, Some(db)));
    records::read(&job.out)?.map(glance).transpose()
}

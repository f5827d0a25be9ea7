//! Chooses what candidates are compared with.

use std::collections::HashSet;
use std::path::Path;

use rusqlite::Connection;

use super::Memory;
use crate::gate::{CopyGate, Dedup, Member, Reader};
use crate::generate::Job;
use crate::generate::survey::{self, Listing};
use crate::similarity::stamp;

/// Opens the copy gate, unless it is off, over the series and over the folder's other files of
/// the same type. `stamps` are those of the variants in `memory`.
pub fn open_copy_gate(
    job: &Job,
    listing: &Listing,
    memory: &Memory,
    stamps: Vec<i64>,
    db: &Connection,
) -> rusqlite::Result<Option<CopyGate>> {
    if job.settings.dedup == Dedup::Off {
        return Ok(None);
    }
    let series = memory.digest.all().iter().map(|known| known.name.as_str());
    let mut variants = Vec::new();
    if listing.entries().count() > series.len()
        && let Some(extension) = job.naming.pattern.extension()
    {
        let is_alike =
            |name| Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
        let series: HashSet<_> = series.clone().collect();
        let files = listing.entries().filter(|&(_, is_dir)| !is_dir).map(|(name, _)| name);
        let others = files.filter(|name| !series.contains(name) && is_alike(*name));
        variants.extend(others.map(|name| (name, stamp(&job.out.join(name)))));
    }
    variants.extend(series.zip(stamps));
    let members: Vec<_> =
        variants.into_iter().map(|(name, stamp)| Member { name, stamp, scope: "" }).collect();
    let reader = Reader { dedup: job.settings.dedup, title_of: survey::title };
    CopyGate::open(db, &job.out, &members, &job.spec.source, reader).map(Some)
}

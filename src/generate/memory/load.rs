//! Builds the memory from the files, using the store for whatever has not changed.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use rusqlite::Connection;

use super::{Digest, Known, Memory};
use crate::generate::direction::Axis;
use crate::generate::records::{self, VariantRecord};
use crate::generate::survey::{self, Listing};
use crate::generate::{Job, planning};
use crate::similarity::stamp;
use crate::types::Direction;

/// What the store remembers of a folder.
#[derive(Default)]
struct Stored {
    variants: HashMap<String, VariantRecord>,
    retired: Vec<Direction>,
    plans: Vec<Vec<Axis>>,
}

/// A variant as it is now.
struct Found {
    known: Known,
    stamp: i64,
    /// The store has it just so.
    is_recorded: bool,
}

impl Memory {
    /// Reads the folder, and brings the store up to date with it. Also returns the stamp of each
    /// variant in the digest.
    pub fn load(
        job: &Job,
        listing: &Listing,
        db: &Connection,
    ) -> rusqlite::Result<(Self, Vec<i64>)> {
        let mut stored = Stored::read(job, db)?;
        let (found, highest) = find(job, listing, &mut stored.variants);
        for gone in stored.variants.values() {
            records::delete_variant(db, gone.id)?;
            gone.direction
                .iter()
                .try_for_each(|direction| records::retire_direction(db, &gone.name, direction))?;
        }
        for Found { known, stamp, .. } in found.iter().filter(|found| !found.is_recorded) {
            records::save_variant(
                db,
                &known.name,
                *stamp,
                known.title.as_deref(),
                known.direction.as_ref(),
            )?;
        }
        let stamps = found.iter().map(|found| found.stamp).collect();
        Ok((Self::of(job, listing, stored, found, highest), stamps))
    }

    /// Reads the folder, and the store if there is one, and changes neither.
    pub fn glance(job: &Job, listing: &Listing, db: Option<&Connection>) -> rusqlite::Result<Self> {
        let mut stored = db.map(|db| Stored::read(job, db)).transpose()?.unwrap_or_default();
        let (found, highest) = find(job, listing, &mut stored.variants);
        Ok(Self::of(job, listing, stored, found, highest))
    }

    fn of(job: &Job, listing: &Listing, stored: Stored, found: Vec<Found>, highest: u64) -> Self {
        let (mut picker, plans) = (job.new_picker(), stored.plans.len());
        for axes in stored.plans {
            picker.add_planned(axes);
        }
        // The user deleted these, which is no request for more of the same.
        let mut deleted: Vec<_> = stored.variants.into_values().collect();
        deleted.sort_by_key(|record| record.id);
        for direction in stored
            .retired
            .iter()
            .chain(deleted.iter().filter_map(|record| record.direction.as_ref()))
        {
            picker.remember(direction);
        }
        for Found { known, .. } in &found {
            match (&known.direction, &known.title) {
                (Some(direction), _) => picker.remember(direction),
                (None, title) => picker.remember_title(title.as_ref().unwrap_or(&known.name)),
            }
        }
        let mut memory = Self {
            picker,
            digest: Digest::new(found.into_iter().map(|found| found.known).collect()),
            plans,
            out: job.out.clone(),
            pattern: job.naming.pattern.clone(),
            highest,
            names: HashSet::new(),

            lost_direction: HashSet::new(),
        };
        listing.entries().for_each(|(name, _)| memory.note_name(name));
        memory
    }
}

impl Stored {
    /// The part that belongs to the job's series. An edited spec keeps it; another series has its own.
    fn read(job: &Job, db: &Connection) -> rusqlite::Result<Self> {
        let pattern = &job.naming.pattern;
        let variants =
            records::variants(db)?.into_iter().filter(|record| pattern.matches(&record.name));
        let retired =
            records::retired_directions(db)?.into_iter().filter(|(name, _)| pattern.matches(name));
        Ok(Self {
            variants: variants.map(|record| (record.name.clone(), record)).collect(),
            retired: retired.map(|(_, direction)| direction).collect(),
            plans: if job.settings.planner {
                records::plans(db, &planning::spec_hash(job))?
            } else {
                Vec::new()
            },
        })
    }
}

/// The series in numeric order, and its highest number. What stays in `recorded` is gone from the folder.
fn find(
    job: &Job,
    listing: &Listing,
    recorded: &mut HashMap<String, VariantRecord>,
) -> (Vec<Found>, u64) {
    let series = survey::series(listing, &job.naming.pattern);
    let paired: Vec<_> = series
        .variants
        .into_iter()
        .map(|variant| (recorded.remove(&variant.name), variant))
        .collect();
    let found = paired.into_par_iter().map(|(record, variant)| {
        let path = job.out.join(&variant.name);
        let stamp = stamp(&path);
        let is_recorded = record.as_ref().is_some_and(|record| record.stamp == stamp);
        let (title, direction) =
            record.map(|record| (record.title, record.direction)).unwrap_or_default();
        let title = if is_recorded { title } else { survey::title(&path) };
        Found {
            known: Known { name: variant.name, number: variant.number, title, direction },
            stamp,
            is_recorded,
        }
    });
    (found.collect(), series.highest)
}

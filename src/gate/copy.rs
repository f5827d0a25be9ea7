//! The copy gate: rejects a candidate that repeats a variant in the folder.
//!
//! Fingerprints are stored under each variant's name and stamp. Whatever changed the folder while
//! the gate was not looking, a crash included, is made up for when it is next opened.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};

use super::Rejection;
use crate::similarity::{Fingerprint, Index, Kind, Likeness, stamp};
use crate::store::Schema;
use crate::types::Reason;

/// So many variants are read at once.
const BATCH: usize = 512;

/// How hard to look for copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dedup {
    /// Publish copies too
    Off,
    /// Reject copies, reskins, light rewordings and repeated titles
    #[default]
    Text,
}

/// Finds what the variant at a path calls itself.
pub type TitleOf = fn(&Path) -> Option<String>;

/// A candidate or a variant, as the gate sees it.
pub struct Print {
    stamp: i64,
    fingerprint: Fingerprint,
}

/// The copy gate of one folder.
pub struct CopyGate {
    folder: PathBuf,
    title_of: TitleOf,
    index: Index,
}

impl Print {
    /// Reads the file or directory at `path`. This is the slow part, and needs no gate.
    pub fn read(path: &Path, title_of: TitleOf) -> Self {
        let stamp = stamp(path);
        Self { stamp, fingerprint: Fingerprint::read(path, title_of(path).as_deref()) }
    }
}

impl CopyGate {
    /// The gate's tables. The keys stand apart so that opening it reads little else.
    pub const SCHEMA: Schema = Schema {
        part: "copies",
        migrations: &["
            CREATE TABLE print_keys (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, stamp INTEGER NOT NULL, version INTEGER NOT NULL, keys BLOB NOT NULL);
            CREATE TABLE prints (id INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL);
        "],
    };

    /// Opens the gate over `variants`, each a name in `folder` with its [`stamp`], oldest first.
    /// Only those that are new or changed are read.
    pub fn open(
        db: &Connection,
        folder: &Path,
        variants: &[(&str, i64)],
        spec: &str,
        title_of: TitleOf,
    ) -> Result<Self> {
        let mut gate = Self { folder: folder.to_owned(), title_of, index: Index::new(spec) };
        let mut unread: HashMap<_, _> = variants.iter().copied().collect();
        let (mut filed, mut stale) = (Vec::new(), Vec::new());
        let mut query = db.prepare("SELECT id, name, stamp, version, keys FROM print_keys")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let (id, name) = (row.get(0)?, row.get_ref(1)?.as_str()?);
            let is_current = row.get::<_, u32>(3)? == Fingerprint::VERSION;
            match unread.get(name) {
                Some(&now) if is_current && now == row.get::<_, i64>(2)? => {
                    let (keys, _) = row.get_ref(4)?.as_blob()?.as_chunks();
                    gate.index.file(id, keys.iter().copied().map(u32::from_le_bytes));
                    unread.remove(name);
                    filed.push(id);
                }
                // Another series in the same folder keeps its prints.
                None if stamp(&folder.join(name)) == row.get::<_, i64>(2)? => {}
                _ => stale.push(id),
            }
        }
        stale.into_iter().try_for_each(|id| forget(db, id))?;
        for &id in &filed[filed.len().saturating_sub(Index::LEARNS_FROM)..] {
            stored(db, id)?.inspect(|(_, print)| gate.index.learn(&print.fingerprint));
        }
        let names = variants.iter().map(|&(name, _)| name).filter(|name| unread.contains_key(name));
        for batch in names.collect::<Vec<_>>().chunks(BATCH) {
            let read = |name| Print::read(&folder.join(name), title_of);
            let prints: Vec<_> = batch.par_iter().map(read).collect();
            batch.iter().zip(prints).try_for_each(|(name, print)| gate.add(db, name, &print))?;
        }
        Ok(gate)
    }

    /// Passes a candidate that was made to follow `direction`, or names its twin.
    pub fn check(
        &mut self,
        db: &Connection,
        candidate: &Print,
        direction: &str,
    ) -> Result<std::result::Result<(), Rejection>> {
        let mut closest: Option<(Likeness, u32, String, i64)> = None;
        for id in self.index.suspects(&candidate.fingerprint) {
            let Some((name, print)) = stored(db, id)? else { continue };
            let likeness =
                self.index.compare(&candidate.fingerprint, &print.fingerprint, direction);
            if let Some(likeness) = likeness
                && closest.as_ref().is_none_or(|(most, ..)| likeness > *most)
            {
                closest = Some((likeness, id, name, print.stamp));
            }
        }
        let Some((likeness, id, name, stamp_then)) = closest else { return Ok(Ok(())) };
        let twin = self.folder.join(&name);
        let stamp_now = stamp(&twin);
        if stamp_now == stamp_then {
            return Ok(Err(rejection(likeness, &name)));
        }
        // The user has edited or deleted the twin during the run.
        forget(db, id)?;
        if stamp_now != 0 {
            self.add(db, &name, &Print::read(&twin, self.title_of))?;
        }
        self.check(db, candidate, direction)
    }

    /// Adds a candidate that is now in the folder as `name`. A check may have rewritten it.
    pub fn admit(&mut self, db: &Connection, name: &str, candidate: &Print) -> Result<()> {
        let path = self.folder.join(name);
        if stamp(&path) == candidate.stamp {
            self.add(db, name, candidate)
        } else {
            self.add(db, name, &Print::read(&path, self.title_of))
        }
    }

    fn add(&mut self, db: &Connection, name: &str, print: &Print) -> Result<()> {
        let keys = self.index.keys(&print.fingerprint);
        let bytes: Vec<_> = keys.iter().flat_map(|key| key.to_le_bytes()).collect();
        let id = db
            .prepare_cached("INSERT INTO print_keys VALUES (NULL, ?, ?, ?, ?)")?
            .insert((name, print.stamp, Fingerprint::VERSION, bytes))?;
        db.prepare_cached("REPLACE INTO prints VALUES (?, ?)")?
            .execute((id, print.fingerprint.to_bytes()))?;
        self.index.file(id as u32, keys);
        self.index.learn(&print.fingerprint);
        Ok(())
    }
}

fn stored(db: &Connection, id: u32) -> Result<Option<(String, Print)>> {
    let query =
        "SELECT name, stamp, fingerprint FROM print_keys JOIN prints USING (id) WHERE id = ?";
    let found = db.prepare_cached(query)?.query_row([id], |row| {
        let fingerprint = Fingerprint::from_bytes(row.get_ref(2)?.as_blob()?).unwrap_or_default();
        Ok((row.get(0)?, Print { stamp: row.get(1)?, fingerprint }))
    });
    found.optional()
}

fn forget(db: &Connection, id: u32) -> Result<()> {
    db.prepare_cached("DELETE FROM print_keys WHERE id = ?")?.execute([id])?;
    db.prepare_cached("DELETE FROM prints WHERE id = ?")?.execute([id]).map(drop)
}

fn rejection(Likeness { kind, score }: Likeness, twin: &str) -> Rejection {
    let how = match kind {
        Kind::Exact => "an exact copy",
        Kind::Reskin => "the same code with other names, colours or text",
        Kind::Reworded => "the same content, edited",
        Kind::Meaning => "the same meaning in other words",
        Kind::Concept => "the same concept, by its title",
    };
    Rejection::new(Reason::Duplicate, format!("{:.0}% like {twin}: {how}", score * 100.0))
}

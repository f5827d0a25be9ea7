//! The copy gate: rejects a candidate that repeats a variant in the folder.
//!
//! Fingerprints are stored under each variant's name and stamp. Whatever changed the folder while
//! the gate was not looking, a crash included, is made up for when it is next opened.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Result};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Dedup, Rejection};
use crate::similarity::{Fingerprint, Index, Kind, Likeness, stamp};
use crate::store::Schema;
use crate::types::Reason;

/// So many variants are read at once.
const BATCH: usize = 512;

/// How variants and candidates are read.
#[derive(Clone, Copy)]
pub struct Reader {
    /// The mode, [prepared](Dedup::prepare).
    pub dedup: Dedup,
    /// Finds what the variant at a path calls itself.
    pub title_of: fn(&Path) -> Option<String>,
}

/// A candidate or a variant, as the gate sees it.
pub struct Print {
    stamp: i64,
    fingerprint: Fingerprint,
}

/// A variant in the gate's folder.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its name there.
    pub name: &'a str,
    /// Its [`stamp`].
    pub stamp: i64,
    /// Only candidates in the same scope are compared with it. Scopes are not stored.
    pub scope: &'a str,
}

/// The copy gate of one folder.
pub struct CopyGate {
    folder: PathBuf,
    reader: Reader,
    index: Index,
}

impl Reader {
    /// Reads the file or directory at `path`. This is the slow part, and needs no gate.
    pub fn read(self, path: &Path) -> Print {
        let (stamp, title) = (stamp(path), (self.title_of)(path));
        Print { stamp, fingerprint: Fingerprint::read(path, title.as_deref(), self.dedup.embed()) }
    }
}

impl CopyGate {
    /// The gate's tables. The keys stand apart so that opening it reads little else.
    pub const SCHEMA: Schema = Schema {
        part: "copies",
        migrations: &["
            CREATE TABLE print_keys (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                name TEXT NOT NULL,
                stamp INTEGER NOT NULL,
                version INTEGER NOT NULL,
                is_semantic INTEGER NOT NULL,
                keys BLOB NOT NULL
            );
            CREATE TABLE prints (id INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL);
        "],
    };

    /// Opens the gate over `members`, oldest first. Only those that are new or changed are read.
    pub fn open(
        db: &Connection,
        folder: &Path,
        members: &[Member<'_>],
        spec: &str,
        reader: Reader,
    ) -> Result<Self> {
        let mut gate = Self { folder: folder.to_owned(), reader, index: Index::new(spec) };
        let mut unread: FxHashMap<_, _> = members.iter().map(|it| (it.name, it)).collect();
        let (mut filed, mut stale) = (Vec::new(), Vec::new());
        let mut query = db.prepare(
            "SELECT id, name, stamp, version = ? AND is_semantic >= ?, keys FROM print_keys",
        )?;
        let mut rows = query.query((Fingerprint::VERSION, reader.dedup == Dedup::Semantic))?;
        while let Some(row) = rows.next()? {
            let (id, name, stamp_then): (u32, _, i64) =
                (row.get(0)?, row.get_ref(1)?.as_str()?, row.get(2)?);
            match (unread.get(name), postcard::from_bytes(row.get_ref(4)?.as_blob()?)) {
                (Some(member), Ok(keys)) if member.stamp == stamp_then && row.get(3)? => {
                    gate.index.file(member.scope, id, &keys);
                    unread.remove(name);
                    filed.push(id);
                }
                // Another series in the same folder keeps its prints.
                (None, _) if stamp(&folder.join(name)) == stamp_then => {}
                _ => stale.push(id),
            }
        }
        stale.into_iter().try_for_each(|id| forget(db, id))?;
        for &id in &filed[filed.len().saturating_sub(Index::LEARNS_FROM)..] {
            stored(db, id)?.inspect(|(_, print)| gate.index.learn(&print.fingerprint));
        }
        let unread: Vec<_> = members.iter().filter(|it| unread.contains_key(it.name)).collect();
        for batch in unread.chunks(BATCH) {
            let read = |member: &&Member<'_>| reader.read(&folder.join(member.name));
            for (member, print) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>())
            {
                gate.add(db, member.scope, member.name, &print)?;
            }
        }
        Ok(gate)
    }

    /// Passes a candidate that was made to follow `direction`, or names its twin in `scope`.
    pub fn check(
        &mut self,
        db: &Connection,
        scope: &str,
        candidate: &Print,
        direction: &str,
    ) -> Result<std::result::Result<(), Rejection>> {
        while let Some(twin) = self.closest(db, scope, &candidate.fingerprint, direction)? {
            let path = self.folder.join(&twin.name);
            let stamp_now = stamp(&path);
            if stamp_now == twin.stamp {
                return Ok(Err(twin.rejection()));
            }
            // The user has edited or deleted the twin during the run.
            forget(db, twin.id)?;
            self.index.remove(twin.id);
            if stamp_now != 0 {
                self.add(db, scope, &twin.name, &self.reader.read(&path))?;
            }
        }
        Ok(Ok(()))
    }

    /// Adds a candidate that is now in the folder as `name`. A check may have rewritten it.
    pub fn admit(&mut self, db: &Connection, scope: &str, name: &str, print: &Print) -> Result<()> {
        let path = self.folder.join(name);
        let rewritten = (stamp(&path) != print.stamp).then(|| self.reader.read(&path));
        self.add(db, scope, name, rewritten.as_ref().unwrap_or(print))
    }

    fn closest(
        &self,
        db: &Connection,
        scope: &str,
        candidate: &Fingerprint,
        direction: &str,
    ) -> Result<Option<Twin>> {
        let mut closest: Option<Twin> = None;
        for id in self.index.suspects(scope, candidate) {
            if let Some((name, Print { stamp, fingerprint })) = stored(db, id)?
                && let Some(likeness) = self.index.compare(candidate, &fingerprint, direction)
                && likeness.is_certain()
                && closest.as_ref().is_none_or(|twin| likeness > twin.likeness)
            {
                closest = Some(Twin { id, name, stamp, likeness });
            }
        }
        Ok(closest)
    }

    fn add(&mut self, db: &Connection, scope: &str, name: &str, print: &Print) -> Result<()> {
        let keys = self.index.keys(&print.fingerprint);
        let is_semantic = self.reader.dedup == Dedup::Semantic;
        let id = db
            .prepare_cached("INSERT INTO print_keys VALUES (NULL, ?, ?, ?, ?, ?)")?
            .insert((name, print.stamp, Fingerprint::VERSION, is_semantic, bytes(&keys)))?;
        db.prepare_cached("REPLACE INTO prints VALUES (?, ?)")?
            .execute((id, bytes(&print.fingerprint)))?;
        self.index.file(scope, id as u32, &keys);
        self.index.learn(&print.fingerprint);
        Ok(())
    }
}

/// The variant that a candidate repeats, as it was when it was read.
struct Twin {
    id: u32,
    name: String,
    stamp: i64,
    likeness: Likeness,
}

impl Twin {
    fn rejection(&self) -> Rejection {
        let how = match self.likeness.kind {
            Kind::Exact => "an exact copy",
            Kind::Reskin => "the same code with other names, colours or text",
            Kind::Reworded => "the same content, edited",
            Kind::Meaning => "the same meaning in other words",
            Kind::Concept => "the same concept, by its title",
        };
        let percent = self.likeness.score * 100.0;
        Rejection::new(Reason::Duplicate, format!("{percent:.0}% like {}: {how}", self.name))
    }
}

fn bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every field has a known length")
}

fn stored(db: &Connection, id: u32) -> Result<Option<(String, Print)>> {
    let query =
        "SELECT name, stamp, fingerprint FROM print_keys JOIN prints USING (id) WHERE id = ?";
    let found = db.prepare_cached(query)?.query_row([id], |row| {
        let fingerprint = postcard::from_bytes(row.get_ref(2)?.as_blob()?).unwrap_or_default();
        Ok((row.get(0)?, Print { stamp: row.get(1)?, fingerprint }))
    });
    found.optional()
}

fn forget(db: &Connection, id: u32) -> Result<()> {
    db.prepare_cached("DELETE FROM print_keys WHERE id = ?")?.execute([id])?;
    db.prepare_cached("DELETE FROM prints WHERE id = ?")?.execute([id]).map(drop)
}

//! The folder that is served, read again only when it has changed.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

use hyper::body::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use crate::generate::survey::Listing;
use crate::similarity::stamp;
use crate::store::{StateFolder, StoreError};
use crate::view::gallery::{Shelf, Way};

pub struct Folder {
    pub out: PathBuf,
    /// A random key for SipHash, so that one variant's key tells nothing of another's.
    secret: RandomState,
    reader: Mutex<Reader>,
    /// Apart from the reader, so that files are served while the folder is being read.
    names: RwLock<HashSet<String>>,
}

struct Reader {
    shelf: Shelf,
    /// With the state of the folder that it shows.
    last: Option<(State, Arc<Snapshot>)>,
}

/// The sum of the stamps, and whether a run is at work.
type State = (i64, bool);

pub struct Snapshot {
    pub json: Bytes,
    pub tag: String,
}

impl Folder {
    pub fn new(out: &Path, shows_all: bool) -> Self {
        Self {
            out: out.to_owned(),
            secret: RandomState::new(),
            reader: Mutex::new(Reader { shelf: Shelf::new(out, shows_all), last: None }),
            names: RwLock::default(),
        }
    }

    /// What opens the files of the variant `name`, and of no other.
    pub fn key(&self, name: &str) -> String {
        format!("{:016x}", self.secret.hash_one(name))
    }

    /// Whether the last snapshot showed a variant of this name.
    pub fn shows(&self, name: &str) -> bool {
        self.names.read().expect("nothing panics under this lock").contains(name)
    }

    pub fn snapshot(&self) -> Result<Arc<Snapshot>, StoreError> {
        let mut reader = self.reader.lock().expect("nothing panics under this lock");
        let state = self.state()?;
        if let Some((_, snapshot)) = reader.last.as_ref().filter(|(shown, _)| *shown == state) {
            return Ok(snapshot.clone());
        }
        let reading = reader.shelf.read(Way::Server(&|name| format!("/v/{}/", self.key(name))))?;
        *self.names.write().expect("nothing panics under this lock") =
            reading.names.into_iter().collect();
        let tag = format!("\"{:016x}\"", xxh3_64(reading.json.as_bytes()));
        let snapshot = Arc::new(Snapshot { json: reading.json.into(), tag });
        reader.last = Some((state, snapshot.clone()));
        Ok(snapshot)
    }

    fn state(&self) -> Result<State, StoreError> {
        let folder = StateFolder::under(&self.out)?;
        let listing = Listing::read(&self.out).map_err(|cause| folder.error(cause))?;
        let paths = listing.entries().map(|(name, _)| self.out.join(name));
        // A stamp leaves out the name, and a variant may be renamed.
        let stamps = paths
            .chain(folder.records())
            .map(|path| self.secret.hash_one((stamp(&path), path)).cast_signed());
        Ok((stamps.fold(0, i64::wrapping_add), folder.is_busy()))
    }
}

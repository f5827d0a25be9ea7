//! A provider caches a prompt only once its reply has begun. If a wave's requests all left at
//! once, each would pay to write the same prefix, so one goes ahead and the rest read what it wrote.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};
use xxhash_rust::xxh3::xxh3_64;

/// A little under the shortest time for which a provider keeps a prefix after its last use.
const LIFETIME: Duration = Duration::from_secs(280);
/// A model that reasons unseen sends nothing for minutes, long after it has read the prompt.
const PATIENCE: Duration = Duration::from_secs(10);

/// When each prefix was last used.
#[derive(Default)]
pub struct Warmth(Mutex<HashMap<u64, Arc<Queue<Option<Instant>>>>>);

/// Held by the request that goes ahead. If it is dropped, the next one takes its place.
pub struct Lead(OwnedMutexGuard<Option<Instant>>);

impl Warmth {
    /// Waits for the request that is ahead, or becomes it.
    pub async fn lead(&self, prefix: &str) -> Option<Lead> {
        let queue = {
            let mut prefixes = self.0.lock().expect("nothing panics under this lock");
            Arc::clone(prefixes.entry(xxh3_64(prefix.as_bytes())).or_default())
        };
        let lead = Lead(tokio::time::timeout(PATIENCE, queue.lock_owned()).await.ok()?);
        if lead.0.is_some_and(|used| used.elapsed() < LIFETIME) {
            lead.release();
            return None;
        }
        Some(lead)
    }
}

impl Lead {
    /// The prefix is in the cache.
    pub fn release(mut self) {
        *self.0 = Some(Instant::now());
    }
}

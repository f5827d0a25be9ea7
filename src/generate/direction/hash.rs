//! Hashes that are the same on every platform. They are also the only source of chance here.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A map whose keys are hashes already.
pub type Map<V> = HashMap<u64, V, BuildHasherDefault<Unchanged>>;
/// A set of hashes.
pub type Set = HashSet<u64, BuildHasherDefault<Unchanged>>;

/// The hash of `text`.
pub fn of(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// A number that looks random and depends on both arguments.
pub fn mix(seed: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), seed)
}

/// The hash of a group in any order. Subtracting a member gives the hash of the others.
pub fn group(members: impl IntoIterator<Item = u64>) -> u64 {
    members.into_iter().fold(0, u64::wrapping_add)
}

/// Passes a hash through.
#[derive(Default)]
pub struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

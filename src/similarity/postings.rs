//! Which variants have a key: a chained hash table of twelve bytes an entry.

const END: u32 = u32::MAX;
/// Entries to a bucket, on average, before the table grows.
const LOAD: usize = 4;
/// A search goes no further back than this, so that a popular key costs no more than a rare one.
const MOST_STEPS: usize = 64;

#[derive(Default)]
pub struct Postings {
    /// The newest entry of each bucket.
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    key: u32,
    variant: u32,
    older: u32,
}

impl Postings {
    pub fn insert(&mut self, key: u32, variant: u32) {
        if self.entries.len() >= self.heads.len() * LOAD {
            self.heads = vec![END; (self.heads.len() * 8).max(1024)];
            (0..self.entries.len()).for_each(|index| self.link(index));
        }
        self.entries.push(Entry { key, variant, older: END });
        self.link(self.entries.len() - 1);
    }

    /// The newest variants that have `key`.
    pub fn holders(&self, key: u32) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.entries.get(index as usize);
        let newest = self.heads.get(self.bucket(key)).and_then(|&head| entry(head));
        let chain = std::iter::successors(newest, move |last| entry(last.older)).take(MOST_STEPS);
        chain.filter(move |entry| entry.key == key).map(|entry| entry.variant)
    }

    fn link(&mut self, index: usize) {
        let bucket = self.bucket(self.entries[index].key);
        self.entries[index].older = std::mem::replace(&mut self.heads[bucket], index as u32);
    }

    fn bucket(&self, key: u32) -> usize {
        key as usize & self.heads.len().wrapping_sub(1)
    }
}

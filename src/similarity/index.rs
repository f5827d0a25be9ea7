//! Finds the few variants that a new one may repeat, in a time that does not grow with the folder.

use rustc_hash::FxHashMap;

use super::boilerplate::{Boilerplate, WINDOW};
use super::compare::{Likeness, compare};
use super::postings::Postings;
use super::words::short;
use super::{Fingerprint, concept};

/// A variant is filed under the lowest hashes of its text and of its code. A copy has most of them.
const FILED: Lowest = Lowest { own: 16, any: 4 };
/// More are looked up, since a copy may have gained features, and the folder's habits change.
const SOUGHT: Lowest = Lowest { own: 48, any: 12 };
const MOST_SUSPECTS: usize = 8;

#[derive(Clone, Copy)]
struct Lowest {
    /// Of the features that are not learned boilerplate.
    own: usize,
    /// Of all features, so that a folder that has collapsed is still searched.
    any: usize,
}

/// The variants of one folder. It holds a few keys for each; the fingerprints are the caller's.
pub struct Index {
    boilerplate: Boilerplate,
    postings: Postings,
}

impl Index {
    /// [`Self::learn`] keeps this many variants in mind.
    pub const LEARNS_FROM: usize = WINDOW;

    /// An empty index. What `spec` itself holds, such as a template, never makes a copy.
    pub fn new(spec: &str) -> Self {
        Self { boilerplate: Boilerplate::of_spec(spec), postings: Postings::default() }
    }

    /// Takes note of what a variant may share with most others.
    pub fn learn(&mut self, variant: &Fingerprint) {
        self.boilerplate.learn(variant);
    }

    /// The keys under which to file a variant. They may be stored.
    pub fn keys(&self, variant: &Fingerprint) -> Vec<u32> {
        [self.features(variant, FILED), names(variant)].concat()
    }

    /// Files the variant that the caller knows as `id`.
    pub fn file(&mut self, id: u32, keys: impl IntoIterator<Item = u32>) {
        keys.into_iter().for_each(|key| self.postings.insert(key, id));
    }

    /// The variants that are worth comparing with `candidate`, the likeliest first.
    pub fn suspects(&self, candidate: &Fingerprint) -> Vec<u32> {
        let mut votes: FxHashMap<u32, (u32, f64)> = FxHashMap::default();
        // One feature in common is chance, but one digest or title is not.
        for (keys, hits) in [(self.features(candidate, SOUGHT), 1), (names(candidate), 2)] {
            for key in keys {
                let holders: Vec<_> = self.postings.holders(key).collect();
                for &holder in &holders {
                    let (count, weight) = votes.entry(holder).or_default();
                    *count += hits;
                    *weight += f64::from(hits) / holders.len() as f64;
                }
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().filter(|(_, (count, _))| *count > 1).collect();
        ranked.sort_unstable_by(|(a, (_, x)), (b, (_, y))| y.total_cmp(x).then(a.cmp(b)));
        let same = candidate.digest().and_then(|it| self.postings.holders(short(it)).next());
        let others = ranked.into_iter().map(|(id, _)| id).filter(|&id| Some(id) != same);
        same.into_iter().chain(others).take(MOST_SUSPECTS).collect()
    }

    /// How `candidate`, which was made to follow `direction`, repeats `earlier`, if it does.
    pub fn compare(
        &self,
        candidate: &Fingerprint,
        earlier: &Fingerprint,
        direction: &str,
    ) -> Option<Likeness> {
        compare(candidate, earlier, direction, &self.boilerplate)
    }

    pub(super) fn is_given(&self, hash: u32) -> bool {
        self.boilerplate.is_given(hash)
    }

    fn features(&self, variant: &Fingerprint, lowest: Lowest) -> Vec<u32> {
        let mut keys = Vec::new();
        // A directory's files share its keys, so that a large fixed file cannot take them all.
        let share = |count: usize| count.div_ceil(variant.parts.len().clamp(1, 4));
        for sketch in variant.sketches() {
            let hashes = sketch.hashes().filter(|&hash| !self.is_given(hash));
            keys.extend(hashes.clone().take(share(lowest.any)));
            let own = hashes.filter(|&hash| !self.boilerplate.is_learned(hash));
            keys.extend(own.take(share(lowest.own)));
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

fn names(variant: &Fingerprint) -> Vec<u32> {
    let mut keys = variant.title().map(concept::Title::keys).unwrap_or_default();
    keys.extend(variant.digest().map(short));
    keys
}

//! Finds the few variants that a new one may repeat, in a time that does not grow with the folder.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::boilerplate::{Boilerplate, WINDOW};
use super::compare::{Likeness, compare};
use super::meaning::{Meaning, Signs};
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
///
/// Each variant is filed in a scope, which is any string, and is found only from that scope.
/// Boilerplate is learned from all scopes together.
pub struct Index {
    boilerplate: Boilerplate,
    postings: Postings,
    /// By id, the hash of each variant's scope.
    scopes: FxHashMap<u32, u64>,
    /// By scope, the variants that were embedded. These are searched one by one.
    meanings: FxHashMap<u64, Vec<(u32, Signs)>>,
}

/// What a variant is filed under. It may be stored, and filed again in any scope.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys {
    hashes: Vec<u32>,
    signs: Option<Signs>,
}

impl Index {
    /// [`Self::learn`] keeps this many variants in mind.
    pub const LEARNS_FROM: usize = WINDOW;

    /// An empty index. What `spec` itself holds, such as a template, never makes a copy.
    pub fn new(spec: &str) -> Self {
        Self {
            boilerplate: Boilerplate::of_spec(spec),
            postings: Postings::default(),
            scopes: FxHashMap::default(),
            meanings: FxHashMap::default(),
        }
    }

    /// Takes note of what a variant may share with most others.
    pub fn learn(&mut self, variant: &Fingerprint) {
        self.boilerplate.learn(variant);
    }

    /// The keys under which to file a variant.
    pub fn keys(&self, variant: &Fingerprint) -> Keys {
        let hashes = [self.features(variant, FILED), names(variant)].concat();
        Keys { hashes, signs: variant.meaning.as_ref().map(Meaning::signs) }
    }

    /// Files in `scope` the variant that the caller knows as `id`.
    pub fn file(&mut self, scope: &str, id: u32, keys: &Keys) {
        let scope = xxh3_64(scope.as_bytes());
        self.scopes.insert(id, scope);
        keys.hashes.iter().for_each(|hash| self.postings.insert(hash ^ short(scope), id));
        if let Some(signs) = keys.signs {
            self.meanings.entry(scope).or_default().push((id, signs));
        }
    }

    /// Takes a variant out, so that it is no longer a suspect.
    pub fn remove(&mut self, id: u32) {
        let scope = self.scopes.remove(&id);
        if let Some(meanings) = scope.and_then(|scope| self.meanings.get_mut(&scope)) {
            meanings.retain(|&(other, _)| other != id);
        }
    }

    /// The variants in `scope` that are worth comparing with `candidate`, the likeliest first.
    pub fn suspects(&self, scope: &str, candidate: &Fingerprint) -> Vec<u32> {
        let scope = xxh3_64(scope.as_bytes());
        let holders = |hash: u32| {
            let holders = self.postings.holders(hash ^ short(scope));
            holders.filter(|id| self.scopes.get(id) == Some(&scope))
        };
        let mut votes: FxHashMap<u32, (u32, f64)> = FxHashMap::default();
        // One feature in common is chance, but one digest or title is not.
        for (hashes, hits) in [(self.features(candidate, SOUGHT), 1), (names(candidate), 2)] {
            for holders in hashes.into_iter().map(|hash| holders(hash).collect::<Vec<_>>()) {
                for &holder in &holders {
                    let (count, weight) = votes.entry(holder).or_default();
                    *count += hits;
                    *weight += f64::from(hits) / holders.len() as f64;
                }
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().filter(|(_, (count, _))| *count > 1).collect();
        ranked.sort_unstable_by(|(a, (_, x)), (b, (_, y))| y.total_cmp(x).then(a.cmp(b)));
        let same = candidate.digest().and_then(|digest| holders(short(digest)).next());
        let likeliest = ranked.into_iter().map(|(id, _)| id).take(MOST_SUSPECTS);
        let all = same.into_iter().chain(likeliest).chain(self.nearest(scope, candidate));
        all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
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

    pub(super) fn is_boilerplate(&self, hash: u32) -> bool {
        self.boilerplate.is_given(hash) || self.boilerplate.is_learned(hash)
    }

    /// The variants that are nearest in meaning.
    fn nearest(&self, scope: u64, candidate: &Fingerprint) -> Vec<u32> {
        let Some(signs) = candidate.meaning.as_ref().map(Meaning::signs) else { return Vec::new() };
        let others = self.meanings.get(&scope).into_iter().flatten();
        let mut others: Vec<_> = others.map(|(id, other)| (signs.distance(other), *id)).collect();
        if others.len() > MOST_SUSPECTS {
            others.select_nth_unstable(MOST_SUSPECTS);
        }
        others.into_iter().take(MOST_SUSPECTS).map(|(_, id)| id).collect()
    }

    fn features(&self, variant: &Fingerprint, lowest: Lowest) -> Vec<u32> {
        let mut keys = Vec::new();
        // A directory's files share its keys, so that a large fixed file cannot take them all.
        let share = |count: usize| count.div_ceil(variant.parts.len().clamp(1, 4));
        for sketch in variant.sketches() {
            let hashes = sketch.hashes().filter(|&hash| !self.boilerplate.is_given(hash));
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
    keys.extend(variant.parts.iter().filter_map(|part| part.essence).take(4));
    keys
}

//! Each variant's nearest neighbours by wording and structure, however far away those are.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::reading::{Format, Reading};
use super::sketch::Sketch;

/// Of the variants that share a feature, each meets this many on either side. That keeps the work
/// linear where thousands share it.
const REACH: usize = 12;
const MEASURED: usize = 12;

/// The sample of a variant by which neighbours are found.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    hashes: Vec<u32>,
    /// It has every feature with a hash up to this.
    ceiling: u32,
}

impl Profile {
    /// Samples at most `size` features of some files, each given by its name and its text.
    pub fn of<'a>(files: impl Iterator<Item = (&'a str, String)>, size: usize) -> Self {
        let sketches = files.flat_map(|(name, text)| {
            let Reading { words, tokens, .. } = Reading::of(&text, Format::of(name));
            [Sketch::of_text(&words), Sketch::of_code(&tokens)]
        });
        let sketch = Sketch::union(sketches.collect::<Vec<_>>().iter());
        let hashes: Vec<_> = sketch.hashes().take(size).collect();
        let ceiling = if hashes.len() == size { hashes[size - 1] } else { sketch.ceiling };
        Self { hashes, ceiling }
    }

    /// The share of their features that both have.
    fn overlap(&self, other: &Self) -> f32 {
        let ceiling = self.ceiling.min(other.ceiling);
        let [a, b] = [self, other]
            .map(|it| &it.hashes[..it.hashes.partition_point(|&hash| hash <= ceiling)]);
        let both = a.iter().filter(|hash| b.binary_search(hash).is_ok()).count();
        both as f32 / (a.len() + b.len() - both).max(1) as f32
    }
}

/// For each profile, the places of up to `count` others and what they have in common, most first.
pub fn neighbours(profiles: &[&Profile], count: usize) -> Vec<Vec<(usize, f32)>> {
    let mut holdings: Vec<(u32, u32)> = (0..)
        .zip(profiles)
        .flat_map(|(place, profile)| profile.hashes.iter().map(move |&hash| (hash, place)))
        .collect();
    holdings.par_sort_unstable();
    let nearest = |(place, profile): (usize, &&Profile)| {
        let mut votes: FxHashMap<usize, f32> = FxHashMap::default();
        for &hash in &profile.hashes {
            let at = holdings.partition_point(|&holding| holding < (hash, place as u32));
            let around = &holdings[at.saturating_sub(REACH)..holdings.len().min(at + REACH + 1)];
            let holders = around.iter().filter(|holding| holding.0 == hash);
            let weight = 1.0 / holders.clone().count() as f32;
            holders.for_each(|holding| *votes.entry(holding.1 as usize).or_default() += weight);
        }
        votes.remove(&place);
        let likeliest = best(votes.into_iter().collect(), MEASURED).into_iter();
        best(likeliest.map(|(other, _)| (other, profile.overlap(profiles[other]))).collect(), count)
    };
    profiles.par_iter().enumerate().map(nearest).collect()
}

fn best(mut scored: Vec<(usize, f32)>, count: usize) -> Vec<(usize, f32)> {
    scored.sort_unstable_by(|(a, x), (b, y)| y.total_cmp(x).then(a.cmp(b)));
    scored.truncate(count);
    scored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_twin_is_found_across_a_crowd_that_shares_a_template() {
        let profile = |own: u32| Profile {
            hashes: (0..50).chain((0..50).map(|feature| 100 * own + feature)).collect(),
            ceiling: u32::MAX,
        };
        let profiles: Vec<_> = (1..500).chain([1]).map(profile).collect();
        let found = neighbours(&profiles.iter().collect::<Vec<_>>(), 2);
        assert_eq!(found[0], [(499, 1.0), (1, 1.0 / 3.0)]);
    }
}

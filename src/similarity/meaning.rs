//! What a variant says, as a sentence embedding of its opening.

use serde::{Deserialize, Serialize};

use super::boilerplate::Boilerplate;
use super::overlap::Overlap;
use super::sketch::Sketch;
use super::words::{self, Class};

const SAME_MEANING: f64 = 0.85;
/// Where more of two openings than this is one wording, their cosine measures a template.
const MOST_VERBATIM: f64 = 0.1;
/// A label or a slogan says too little.
const FEWEST_WORDS: usize = 12;

/// Gives the unit vector of a text, or `None` for a text that the model does not understand.
pub type Embed<'a> = &'a (dyn Fn(&str) -> Option<Vec<f32>> + Sync);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meaning {
    vector: Vec<i8>,
    wording: Sketch,
}

/// The signs of an embedding. Close meanings differ in few.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signs([u64; 6]);

impl Meaning {
    pub fn of(opening: &str, embed: Embed<'_>) -> Option<Self> {
        let words = words::split(opening);
        let is_enough = words.iter().filter(|it| it.class == Class::Spaced).count() >= FEWEST_WORDS;
        let vector = is_enough.then(|| embed(opening))??;
        let scale = 127.0 / vector.iter().fold(f32::MIN_POSITIVE, |most, x| x.abs().max(most));
        let vector = vector.iter().map(|x| (x * scale).round() as i8).collect();
        Some(Self { vector, wording: Sketch::of_text(&words) })
    }

    /// The cosine, if it shows that the two say the same in other words.
    pub fn shared_with(&self, other: &Self) -> Option<f64> {
        let dot = |a: &Self, b: &Self| -> f64 {
            a.vector.iter().zip(&b.vector).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
        };
        let cosine = dot(self, other) / (dot(self, self) * dot(other, other)).sqrt();
        let wording = Overlap::of(
            &self.wording,
            &other.wording,
            &Boilerplate::default(),
            &Default::default(),
        )
        .all;
        (cosine >= SAME_MEANING && wording.verbatim <= MOST_VERBATIM * wording.size())
            .then_some(cosine)
    }

    pub fn signs(&self) -> Signs {
        let mut signs = Signs::default();
        for (bits, values) in signs.0.iter_mut().zip(self.vector.chunks(64)) {
            *bits = values.iter().fold(0, |bits, &value| bits << 1 | u64::from(value > 0));
        }
        signs
    }
}

impl Signs {
    pub fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }
}

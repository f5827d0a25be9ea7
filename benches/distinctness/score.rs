//! What a trial achieved, and what it cost.

use infinite::model::Embedder;
use infinite::similarity::vendi;

use crate::Result;
use crate::arms::Trial;

#[derive(Clone, Copy)]
pub struct Score {
    /// The effective number of different texts.
    pub vendi: f64,
    /// The mean cosine between a text and the spec.
    pub relevance: f64,
    pub variants: f64,
    pub attempts: f64,
    pub tokens: f64,
}

impl Score {
    pub fn of(trial: &Trial, spec: &str, embedder: &Embedder) -> Result<Self> {
        let vectors = trial.texts.iter().map(|text| Ok(embedder.embed(text)?));
        let vectors = vectors.collect::<Result<Vec<_>>>()?;
        let spec = embedder.embed(spec)?;
        let cosine = |vector: &Vec<f32>| vector.iter().zip(&spec).map(|(a, b)| a * b).sum::<f32>();
        let variants = vectors.len() as f64;
        Ok(Self {
            vendi: vendi(&vectors),
            relevance: f64::from(vectors.iter().map(cosine).sum::<f32>()) / variants,
            variants,
            attempts: trial.attempts as f64,
            tokens: trial.tokens as f64,
        })
    }

    pub fn mean(scores: &[Self]) -> Option<Self> {
        let mean =
            |part: fn(&Self) -> f64| scores.iter().map(part).sum::<f64>() / scores.len() as f64;
        (!scores.is_empty()).then(|| Self {
            vendi: mean(|score| score.vendi),
            relevance: mean(|score| score.relevance),
            variants: mean(|score| score.variants),
            attempts: mean(|score| score.attempts),
            tokens: mean(|score| score.tokens),
        })
    }
}

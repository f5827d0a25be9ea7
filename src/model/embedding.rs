//! Sentence embeddings: a BERT encoder whose outputs are averaged, as in all-MiniLM-L6-v2.

use std::collections::HashMap;
use std::fs;

use candle_core::{D, Device, Tensor};
use serde::Deserialize;
use tokenizers::{Tokenizer, TruncationParams};

use super::files::{self, Locate, WEIGHTS};
use super::{Download, Error};
use crate::types::first_bytes;

/// The length that the model was made for.
const MOST_TOKENS: usize = 256;
/// Far more than those tokens can cover, so that a long text is not split in vain.
const MOST_BYTES: usize = 16 * 1024;

/// Turns texts into vectors whose dot product is higher the closer they are in meaning.
pub struct Embedder {
    tokenizer: Tokenizer,
    config: Config,
    weights: HashMap<String, Tensor>,
}

#[derive(Deserialize)]
struct Config {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f64,
}

impl Embedder {
    /// The model, on Hugging Face. It is 90 MB, and knows English.
    pub const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

    /// Loads [`Self::MODEL`]. Blocks while it downloads, and makes no request if it is cached.
    pub fn load(report: impl Fn(Download) + Send + Sync + 'static) -> Result<Self, Error> {
        files::gather_from(Self::MODEL, report, Self::read)
    }

    /// The unit vector of the first 256 tokens of `text`, which are about 200 words.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, Error> {
        let encoding = self.tokenizer.encode_fast(first_bytes(text, MOST_BYTES), true);
        self.encode(encoding.map_err(Error::compute)?.get_ids()).map_err(Error::compute)
    }

    fn read(locate: Locate<'_>) -> Result<Self, Error> {
        let path = locate("config.json")?;
        let json = fs::read(&path).map_err(|cause| Error::damaged(&path, cause))?;
        let config = serde_json::from_slice(&json).map_err(|cause| Error::damaged(&path, cause))?;

        let path = locate("tokenizer.json")?;
        let damaged = |cause| Error::damaged(&path, cause);
        let mut tokenizer = Tokenizer::from_file(&path).map_err(damaged)?;
        let truncation = TruncationParams { max_length: MOST_TOKENS, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(damaged)?;

        let path = locate(WEIGHTS)?;
        let weights = candle_core::safetensors::load(&path, &Device::Cpu)
            .map_err(|cause| Error::damaged(&path, cause))?;
        Ok(Self { tokenizer, config, weights })
    }

    fn encode(&self, tokens: &[u32]) -> candle_core::Result<Vec<f32>> {
        let table = |name| self.tensor(&format!("embeddings.{name}_embeddings"), "weight");
        let words = table("word")?.index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?;
        let placed = (words + table("position")?.narrow(0, 0, tokens.len())?)?;
        let typed = placed.broadcast_add(&table("token_type")?.get(0)?)?;
        let mut state = self.normalise("embeddings.LayerNorm", &typed)?;
        for index in 0..self.config.num_hidden_layers {
            let layer = format!("encoder.layer.{index}");
            let attended = self.attend(&layer, &state)?;
            state = self.merge(&format!("{layer}.attention.output"), &attended, &state)?;
            let widened = self.linear(&format!("{layer}.intermediate.dense"), &state)?;
            state = self.merge(&format!("{layer}.output"), &widened.gelu_erf()?, &state)?;
        }
        let sum = state.sum(0)?;
        sum.broadcast_div(&sum.sqr()?.sum_all()?.sqrt()?)?.to_vec1()
    }

    fn attend(&self, layer: &str, state: &Tensor) -> candle_core::Result<Tensor> {
        let (length, heads) = (state.dim(0)?, self.config.num_attention_heads);
        let by_head = |role| {
            let all = self.linear(&format!("{layer}.attention.self.{role}"), state)?;
            all.reshape((length, heads, ()))?.transpose(0, 1)?.contiguous()
        };
        let (queries, keys, values) = (by_head("query")?, by_head("key")?, by_head("value")?);
        let scores = (queries / (keys.dim(2)? as f64).sqrt())?.matmul(&keys.t()?)?;
        let odds = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?)?.exp()?;
        let mixed = odds.matmul(&values)?.broadcast_div(&odds.sum_keepdim(D::Minus1)?)?;
        mixed.transpose(0, 1)?.reshape((length, ()))
    }

    /// Projects `update`, adds it to `state` and normalises the sum.
    fn merge(&self, name: &str, update: &Tensor, state: &Tensor) -> candle_core::Result<Tensor> {
        let sum = (self.linear(&format!("{name}.dense"), update)? + state)?;
        self.normalise(&format!("{name}.LayerNorm"), &sum)
    }

    fn linear(&self, name: &str, input: &Tensor) -> candle_core::Result<Tensor> {
        input.matmul(&self.tensor(name, "weight")?.t()?)?.broadcast_add(self.tensor(name, "bias")?)
    }

    fn normalise(&self, name: &str, input: &Tensor) -> candle_core::Result<Tensor> {
        let centred = input.broadcast_sub(&input.mean_keepdim(1)?)?;
        let spread = (centred.sqr()?.mean_keepdim(1)? + self.config.layer_norm_eps)?.sqrt()?;
        let scaled = centred.broadcast_div(&spread)?.broadcast_mul(self.tensor(name, "weight")?)?;
        scaled.broadcast_add(self.tensor(name, "bias")?)
    }

    fn tensor(&self, layer: &str, part: &str) -> candle_core::Result<&Tensor> {
        let name = format!("{layer}.{part}");
        self.weights.get(&name).ok_or(candle_core::Error::CannotFindTensor { path: name })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of the model's ONNX export, run by ONNX Runtime.
    #[test]
    #[ignore = "downloads all-MiniLM-L6-v2 (90 MB)"]
    fn embeddings_agree_with_the_reference() {
        let embedder = Embedder::load(|_| {}).unwrap();
        let long = "The tide comes in over the flats. ".repeat(100);
        for (text, expected) in [
            ("The weather is lovely today.", [0.01920, 0.12009, 0.15960, 0.06707]),
            ("", [-0.11884, 0.04830, -0.00255, -0.01101]),
            (&long, [-0.00681, 0.01442, 0.02513, -0.04597]),
        ] {
            let vector = embedder.embed(text).unwrap();
            assert_eq!(vector.len(), 384);
            let is_close = vector.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
            assert!(is_close, "{:?} for {text:?}", &vector[..4]);
        }
    }
}

//! A model's shape, from its `config.json`.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::Error;

/// The shape of a Llama network.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_width: usize,
    pub vocabulary: usize,
    pub norm_epsilon: f32,
    pub rope_theta: f32,
    /// The embedding table is the output layer too.
    pub tied: bool,
}

#[derive(Deserialize)]
struct Fields {
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    num_key_value_heads: Option<std::num::NonZeroUsize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    rms_norm_eps: f32,
    #[serde(default)]
    tie_word_embeddings: bool,
}

/// Every width is a multiple of this, so that no inner loop has a remainder.
pub const LANES: usize = 16;

impl Config {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read(path).map_err(|cause| Error::damaged(path, cause))?;
        let json: Value =
            serde_json::from_slice(&text).map_err(|cause| Error::damaged(path, cause))?;
        let kind = json["model_type"].as_str().unwrap_or("not stated");
        if kind != "llama" {
            return Err(Error::Unsupported(format!("its architecture is {kind}")));
        }
        let rope = &json["rope_parameters"];
        let extras = [
            ("rope_scaling", !json["rope_scaling"].is_null()),
            ("rope_scaling", rope["rope_type"].as_str().is_some_and(|kind| kind != "default")),
            ("attention_bias", json["attention_bias"] == true),
            ("mlp_bias", json["mlp_bias"] == true),
            ("hidden_act", json["hidden_act"].as_str().is_some_and(|name| name != "silu")),
            ("quantization_config", !json["quantization_config"].is_null()),
        ];
        if let Some((extra, _)) = extras.iter().find(|(_, used)| *used) {
            return Err(Error::Unsupported(format!("its {extra} is not supported")));
        }
        let fields = Fields::deserialize(&json).map_err(|cause| Error::damaged(path, cause))?;
        let heads = fields.num_attention_heads;
        let theta = json["rope_theta"].as_f64().or(rope["rope_theta"].as_f64());
        let config = Self {
            width: fields.hidden_size,
            inner_width: fields.intermediate_size,
            layers: fields.num_hidden_layers,
            heads: heads.get(),
            kv_heads: fields.num_key_value_heads.unwrap_or(heads).get(),
            head_width: fields.head_dim.unwrap_or(fields.hidden_size / heads),
            vocabulary: fields.vocab_size,
            norm_epsilon: fields.rms_norm_eps,
            rope_theta: theta.unwrap_or(10_000.0) as f32,
            tied: fields.tie_word_embeddings,
        };
        let widths = [config.width, config.inner_width, config.head_width];
        if widths.iter().any(|&width| width == 0 || !width.is_multiple_of(2 * LANES))
            || !config.heads.is_multiple_of(config.kv_heads)
        {
            return Err(Error::Unsupported("its layer sizes are not supported".to_owned()));
        }
        Ok(config)
    }
}

//! The forward pass, over several texts of any lengths at once.

use std::path::Path;

use candle_core::Result;
use rayon::prelude::*;

use super::attention::{Memory, Rotation};
use super::config::Config;
use super::linear::{Kernel, Linear};
use super::math::{add, gate, normalise};
use super::weights::{Matrix, Weights};

/// A Llama network with its weights loaded.
pub struct Llama {
    pub config: Config,
    embeddings: Matrix<'static>,
    layers: Vec<Layer>,
    final_gains: Vec<f32>,
    head: Linear,
}

struct Layer {
    attention_gains: Vec<f32>,
    query_key_value: Linear,
    attention_out: Linear,
    inner_gains: Vec<f32>,
    gate_up: Linear,
    down: Linear,
}

/// The tokens that come next in one text.
pub struct Feed<'a> {
    pub memory: &'a mut Memory,
    pub tokens: &'a [u32],
}

/// Where one token of a pass belongs.
struct Place {
    feed: usize,
    position: usize,
    rotation: Rotation,
}

impl Llama {
    pub fn load(config: Config, path: &Path, kernel: Kernel) -> Result<Self> {
        let weights = Weights::open(path)?;
        let table = |name| weights.matrix(name, config.vocabulary, config.width);
        let head = if config.tied { "model.embed_tokens" } else { "lm_head" };
        let layers = (0..config.layers).into_par_iter().with_max_len(1);
        let (head, layers) = rayon::join(
            || Linear::new(&[table(head)?], kernel),
            // A map of its own lets each layer's part of the file leave memory once it is read.
            || layers.map(|n| Layer::load(&config, &Weights::open(path)?, n, kernel)).collect(),
        );
        let layers: Result<Vec<Layer>> = layers;
        Ok(Self {
            config,
            embeddings: table("model.embed_tokens")?.into_owned(),
            layers: layers?,
            final_gains: weights.matrix("model.norm", 1, config.width)?.read(0..1)?,
            head: head?,
        })
    }

    /// Adds each feed's tokens to its memory, and returns the state after every token, in order.
    pub fn read(&self, feeds: &mut [Feed<'_>]) -> Result<Vec<f32>> {
        let config = &self.config;
        let (mut states, mut places) = (Vec::new(), Vec::new());
        for (feed, Feed { memory, tokens }) in feeds.iter_mut().enumerate() {
            for (position, &token) in (memory.length..).zip(*tokens) {
                states.extend(self.embeddings.read(token as usize..token as usize + 1)?);
                places.push(Place { feed, position, rotation: Rotation::at(position, config) });
            }
            memory.length += tokens.len();
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let inputs = normalise(&states, &layer.attention_gains, config.norm_epsilon);
            let drawn = self.attend(index, layer.query_key_value.apply(&inputs)?, &places, feeds);
            add(&mut states, &layer.attention_out.apply(&drawn)?);

            let inputs = normalise(&states, &layer.inner_gains, config.norm_epsilon);
            let inner = gate(&layer.gate_up.apply(&inputs)?, config.inner_width);
            add(&mut states, &layer.down.apply(&inner)?);
        }
        Ok(states)
    }

    /// For each state, the logit of every token that could come next.
    pub fn predict(&self, states: &[f32]) -> Result<Vec<f32>> {
        self.head.apply(&normalise(states, &self.final_gains, self.config.norm_epsilon))
    }

    /// `rows` holds each token's queries, keys and values.
    fn attend(
        &self,
        layer: usize,
        mut rows: Vec<f32>,
        places: &[Place],
        feeds: &mut [Feed<'_>],
    ) -> Vec<f32> {
        let Config { heads, kv_heads, head_width, .. } = self.config;
        let (keys_at, values_at) = (heads * head_width, (heads + kv_heads) * head_width);
        let row_width = values_at + kv_heads * head_width;
        for (row, place) in rows.chunks_exact_mut(row_width).zip(places) {
            place.rotation.apply(&mut row[..values_at]);
            let (keys, values) = (&row[keys_at..values_at], &row[values_at..]);
            feeds[place.feed].memory.store(layer, place.position, keys, values);
        }
        let mut drawn = vec![0.0; places.len() * keys_at];
        drawn.par_chunks_mut(head_width).enumerate().for_each(|(index, out)| {
            let (token, head) = (index / heads, index % heads);
            let query = &rows[token * row_width + head * head_width..][..head_width];
            let Place { feed, position, .. } = places[token];
            feeds[feed].memory.attend(layer, position, head * kv_heads / heads, query, out);
        });
        drawn
    }
}

impl Layer {
    fn load(config: &Config, weights: &Weights, index: usize, kernel: Kernel) -> Result<Self> {
        let Config { width, inner_width, heads, kv_heads, head_width, .. } = *config;
        let matrix = |name: &str, rows, columns| {
            weights.matrix(&format!("model.layers.{index}.{name}"), rows, columns)
        };
        let linear = |parts: &[(&str, usize)], columns| {
            let parts = parts.iter().map(|&(name, rows)| matrix(name, rows, columns));
            Linear::new(&parts.collect::<Result<Vec<_>>>()?, kernel)
        };
        let (queries, keys) = (heads * head_width, kv_heads * head_width);
        let projections =
            [("self_attn.q_proj", queries), ("self_attn.k_proj", keys), ("self_attn.v_proj", keys)];
        Ok(Self {
            attention_gains: matrix("input_layernorm", 1, width)?.read(0..1)?,
            query_key_value: linear(&projections, width)?,
            attention_out: linear(&[("self_attn.o_proj", width)], queries)?,
            inner_gains: matrix("post_attention_layernorm", 1, width)?.read(0..1)?,
            gate_up: linear(
                &[("mlp.gate_proj", inner_width), ("mlp.up_proj", inner_width)],
                width,
            )?,
            down: linear(&[("mlp.down_proj", width)], inner_width)?,
        })
    }
}

//! Attention, and the memory of earlier tokens that it reads.

use std::sync::Arc;

use super::config::{Config, LANES};
use super::math::{exp, greater, reduce, vectorised};

/// Tokens in a page.
const PAGE: usize = 2 * LANES;

/// One layer's keys and values for `PAGE` tokens, laid out so that no sum runs across a vector.
#[derive(Clone)]
struct Page {
    /// By head and dimension, then token.
    keys: Vec<[f32; PAGE]>,
    /// By head and dimension in steps of `PAGE`, then token, then the dimensions of that step.
    values: Vec<[f32; PAGE]>,
}

/// What the network remembers of one text. Copies share their pages until one writes there.
#[derive(Clone)]
pub struct Memory {
    layers: Vec<Vec<Arc<Page>>>,
    /// How many tokens it holds.
    pub length: usize,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        Self { layers: vec![Vec::new(); config.layers], length: 0 }
    }

    /// The memory of the first `length` tokens alone.
    pub fn prefix(&self, length: usize) -> Self {
        let layers = self.layers.iter().map(|pages| pages[..length.div_ceil(PAGE)].to_vec());
        Self { layers: layers.collect(), length }
    }

    /// Stores every head's key and value for the token at `position`.
    pub fn store(&mut self, layer: usize, position: usize, keys: &[f32], values: &[f32]) {
        let pages = &mut self.layers[layer];
        if pages.len() == position / PAGE {
            let empty = vec![[0.0; PAGE]; keys.len()];
            pages.push(Arc::new(Page { keys: empty.clone(), values: empty }));
        }
        let (page, slot) = (Arc::make_mut(&mut pages[position / PAGE]), position % PAGE);
        for (stored, key) in page.keys.iter_mut().zip(keys) {
            stored[slot] = *key;
        }
        for (stored, step) in page.values.chunks_exact_mut(PAGE).zip(values.as_chunks().0) {
            stored[slot] = *step;
        }
    }

    /// Writes to `out` what `query` draws from the tokens up to and including `position`.
    pub fn attend(
        &self,
        layer: usize,
        position: usize,
        kv_head: usize,
        query: &[f32],
        out: &mut [f32],
    ) {
        let pages = &self.layers[layer][..=position / PAGE];
        let head = kv_head * query.len()..(kv_head + 1) * query.len();
        let mut weights = vec![[0.0; PAGE]; pages.len()];
        vectorised(
            #[inline(always)]
            || {
                for (weights, page) in weights.iter_mut().zip(pages) {
                    add_weighted(weights, query, &page.keys[head.clone()]);
                }
                let weights = weights.as_flattened_mut();
                weights[position + 1..].fill(f32::MIN);
                let highest = reduce(weights, f32::MIN, |x| x, greater);
                let scale = (query.len() as f32).sqrt().recip();
                for weight in weights.iter_mut() {
                    *weight = exp((*weight - highest) * scale);
                }
                let total = reduce(weights, 0.0, |x| x, |a, b| a + b);

                for (weights, page) in weights[..=position].chunks(PAGE).zip(pages) {
                    let steps = page.values[head.clone()].chunks_exact(PAGE);
                    for (out, values) in out.as_chunks_mut().0.iter_mut().zip(steps) {
                        add_weighted(out, weights, values);
                    }
                }
                out.iter_mut().for_each(|value| *value /= total);
            },
        );
    }
}

#[inline(always)]
fn add_weighted(sums: &mut [f32; PAGE], weights: &[f32], rows: &[[f32; PAGE]]) {
    let mut held = *sums;
    for (weight, row) in weights.iter().zip(rows) {
        for (sum, value) in held.iter_mut().zip(row) {
            *sum += weight * value;
        }
    }
    *sums = held;
}

/// The rotary embedding of one position: a sine and a cosine for each pair of a head's dimensions.
pub struct Rotation(Vec<(f32, f32)>);

impl Rotation {
    pub fn at(position: usize, config: &Config) -> Self {
        let pairs = config.head_width / 2;
        let speed = |pair| config.rope_theta.powf(-(pair as f32) / pairs as f32);
        Self((0..pairs).map(|pair| (position as f32 * speed(pair)).sin_cos()).collect())
    }

    pub fn apply(&self, heads: &mut [f32]) {
        for head in heads.chunks_exact_mut(2 * self.0.len()) {
            let (first, second) = head.split_at_mut(self.0.len());
            for ((x, y), (sin, cos)) in first.iter_mut().zip(second).zip(&self.0) {
                (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
            }
        }
    }
}

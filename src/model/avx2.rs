//! A matrix product for AVX2, with 8-bit weights and 16-bit inputs.
//!
//! Writing is bound by how fast the weights come from memory, so each is loaded once for a whole
//! wave. Inputs get 16 bits because that costs AVX2 no more than 8, and they have large outliers.

use std::arch::x86_64::*;

use candle_core::Result;
use rayon::prelude::*;

use super::math::{greater, nearest, reduce, vectorised};
use super::weights::Matrix;

/// Rows in a tile: two vectors of sums for each input.
const ROWS: usize = 16;
/// Columns that share a scale.
const COLUMNS: usize = 64;
/// Inputs whose sums fit in the registers together.
const INPUTS: usize = 5;
/// How many blocks ahead of the arithmetic memory is fetched.
const LOOK_AHEAD: usize = 2;

/// For each pair of columns, every row's two weights side by side, as `vpmaddwd` takes them.
#[derive(Clone)]
#[repr(C, align(64))]
struct Block {
    pairs: [[[i8; 2]; ROWS]; COLUMNS / 2],
    scales: [f32; ROWS],
}

/// A quantised matrix. One exists only on a CPU with AVX2 and FMA.
pub struct Packed {
    /// Tile by tile, and left to right within a tile.
    blocks: Vec<Block>,
    columns: usize,
}

impl Packed {
    /// Stacks `parts`, or gives `None` if the CPU or their shape does not suit.
    pub fn new(parts: &[Matrix<'_>]) -> Result<Option<Self>> {
        let columns = parts[0].columns;
        if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"))
            || !columns.is_multiple_of(COLUMNS)
            || parts.iter().any(|part| !part.rows.is_multiple_of(ROWS))
        {
            return Ok(None);
        }
        let rows: usize = parts.iter().map(|part| part.rows).sum();
        let mut blocks = Vec::with_capacity(rows / ROWS * columns / COLUMNS);
        for part in parts {
            for top in (0..part.rows).step_by(ROWS) {
                let tile = part.read(top..top + ROWS)?;
                let starts = (0..columns).step_by(COLUMNS);
                blocks.extend(starts.map(|left| Block::new(&tile[left..], columns)));
            }
        }
        Ok(Some(Self { blocks, columns }))
    }

    /// One row of outputs for each row of `inputs`. No row's result depends on the others.
    pub fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let mut whole = vec![0; inputs.len()];
        let pairs = inputs.chunks_exact(self.columns).zip(whole.chunks_exact_mut(self.columns));
        let scales: Vec<f32> =
            pairs.map(|(row, out)| quantise(row, out, i16::MAX, |x| x as i16)).collect();
        let (count, tile_blocks) = (scales.len(), self.columns / COLUMNS);
        let tiles = self.blocks.len() / tile_blocks;

        let mut sums = vec![[0.0; ROWS]; tiles * count];
        let work = sums.par_chunks_mut(count).zip(self.blocks.par_chunks(tile_blocks));
        work.for_each(|(sums, tile)| {
            for (sums, inputs) in sums.chunks_mut(INPUTS).zip(whole.chunks(INPUTS * self.columns)) {
                let multiply = match sums.len() {
                    1 => multiply::<1>,
                    2 => multiply::<2>,
                    3 => multiply::<3>,
                    4 => multiply::<4>,
                    _ => multiply::<INPUTS>,
                };
                // SAFETY: `new` saw that the CPU has AVX2 and FMA.
                unsafe { multiply(tile, inputs, sums) };
            }
        });

        let mut outputs = Vec::with_capacity(sums.len());
        for (input, scale) in scales.iter().enumerate() {
            let row = sums[input..].iter().step_by(count);
            outputs.extend(row.map(|sums| sums.map(|sum| sum * scale)));
        }
        outputs.into_flattened()
    }
}

impl Block {
    /// The block at the start of `values`, whose rows are `stride` apart.
    fn new(values: &[f32], stride: usize) -> Self {
        let mut block = Self { pairs: [[[0; 2]; ROWS]; COLUMNS / 2], scales: [0.0; ROWS] };
        let mut whole = [0; COLUMNS];
        for row in 0..ROWS {
            let values = &values[row * stride..][..COLUMNS];
            block.scales[row] = quantise(values, &mut whole, i8::MAX.into(), |x| x as i8);
            for (pairs, pair) in block.pairs.iter_mut().zip(whole.as_chunks().0) {
                pairs[row] = *pair;
            }
        }
        block
    }
}

/// Writes `values` as whole numbers up to `limit` in size, and returns what one of them is worth.
fn quantise<T>(values: &[f32], out: &mut [T], limit: i16, narrow: impl Fn(i32) -> T) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let scale = reduce(values, 1e-20, f32::abs, greater) / f32::from(limit);
            let inverse = scale.recip();
            for (out, value) in out.iter_mut().zip(values) {
                *out = narrow(nearest(value * inverse));
            }
            scale
        },
    )
}

/// Adds the products of one tile with `N` inputs to their `sums`.
#[target_feature(enable = "avx2,fma")]
fn multiply<const N: usize>(tile: &[Block], inputs: &[i16], sums: &mut [[f32; ROWS]]) {
    let inputs = inputs.as_chunks::<COLUMNS>().0;
    let sums = &mut sums[..N];
    for (index, block) in tile.iter().enumerate() {
        let inputs: [_; N] = std::array::from_fn(|input| &inputs[input * tile.len() + index]);
        let ahead = std::ptr::from_ref(block).wrapping_add(LOOK_AHEAD).cast::<i8>();
        let mut exact = [[_mm256_setzero_si256(); 2]; N];
        for (pair, weights) in block.pairs.iter().enumerate() {
            _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(pair * size_of::<Block>() / 32));
            // SAFETY: each load takes the 16 bytes of 8 rows, and `weights` has 16 rows.
            let halves =
                [0, 8].map(|row| unsafe { _mm_loadu_si128(weights.as_ptr().add(row).cast()) });
            let halves = [_mm256_cvtepi8_epi16(halves[0]), _mm256_cvtepi8_epi16(halves[1])];
            for (exact, input) in exact.iter_mut().zip(inputs) {
                // SAFETY: `input` has two values for each of the block's pairs.
                let both = unsafe { input.as_ptr().cast::<i32>().add(pair).read_unaligned() };
                let both = _mm256_set1_epi32(both);
                for (exact, half) in exact.iter_mut().zip(halves) {
                    *exact = _mm256_add_epi32(*exact, _mm256_madd_epi16(half, both));
                }
            }
        }
        for (sums, exact) in sums.iter_mut().zip(exact) {
            let halves =
                sums.as_chunks_mut::<8>().0.iter_mut().zip(block.scales.as_chunks::<8>().0);
            for ((sums, scales), exact) in halves.zip(exact) {
                // SAFETY: `sums` and `scales` each hold the 8 floats of one vector.
                unsafe {
                    let (old, scales) =
                        (_mm256_loadu_ps(sums.as_ptr()), _mm256_loadu_ps(scales.as_ptr()));
                    let new = _mm256_fmadd_ps(_mm256_cvtepi32_ps(exact), scales, old);
                    _mm256_storeu_ps(sums.as_mut_ptr(), new);
                }
            }
        }
    }
}

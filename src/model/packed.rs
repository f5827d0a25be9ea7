//! A matrix product for x86, with 8-bit weights and 16-bit inputs.
//!
//! Writing is bound by how fast the weights come from memory, so each is loaded once for a whole
//! wave. Inputs get 16 bits because that costs AVX2 no more than 8, and they have large outliers.

use candle_core::Result;
use rayon::prelude::*;

use super::math::{greater, nearest, reduce, vectorised};
use super::multiply::{Block, COLUMNS, INPUTS, Multiplier, ROWS};
use super::weights::Matrix;

/// A quantised matrix.
pub struct Packed {
    /// Tile by tile, and left to right within a tile.
    blocks: Vec<Block>,
    columns: usize,
    multiplier: Multiplier,
}

impl Packed {
    /// Stacks `parts`, or gives `None` if their shape does not suit.
    pub fn new(parts: &[Matrix<'_>], multiplier: Multiplier) -> Result<Option<Self>> {
        let columns = parts[0].columns;
        if !columns.is_multiple_of(COLUMNS)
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
        Ok(Some(Self { blocks, columns, multiplier }))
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
                self.multiplier.multiply(tile, inputs, sums);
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

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The same sums as `Packed::apply`, one at a time.
    fn plainly(packed: &Packed, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = Vec::new();
        for input in inputs.chunks(packed.columns) {
            let mut whole = vec![0; input.len()];
            let scale = quantise(input, &mut whole, i16::MAX, |x| x);
            for tile in packed.blocks.chunks(packed.columns / COLUMNS) {
                outputs.extend((0..ROWS).map(|row| {
                    let blocks = tile.iter().zip(whole.chunks(COLUMNS));
                    let sum = blocks.fold(0.0, |sum, (block, input)| {
                        let weights = block.pairs.iter().flat_map(|pair| pair[row]);
                        let exact: i32 = weights.zip(input).map(|(w, x)| i32::from(w) * x).sum();
                        (exact as f32).mul_add(block.scales[row], sum)
                    });
                    sum * scale
                }));
            }
        }
        outputs
    }

    #[test]
    fn every_instruction_set_of_this_cpu_gives_the_same_bits() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut random = |count| Vec::from_iter((0..count).map(|_| rng.random_range(-1.0..1.0)));
        let parts = [Matrix::from_values(&random(64 * 192), 192)];
        for multiplier in Multiplier::available() {
            let packed = Packed::new(&parts, multiplier).unwrap().unwrap();
            for count in 1..=2 * INPUTS + 1 {
                let inputs = random(count * 192);
                assert_eq!(packed.apply(&inputs), plainly(&packed, &inputs), "{count} inputs");
            }
        }
    }
}

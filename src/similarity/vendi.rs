//! The Vendi score (Friedman and Dieng): the effective number of distinct items in a set. It is
//! the exponential of the entropy of the eigenvalues of their similarity matrix.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::words::short;
use super::{Fingerprint, Index};

/// Eigenvalues take cubic time, so [`vendi_of_fingerprints`] takes no more items at once.
pub const EXACT_UP_TO: usize = 256;

/// The Vendi score of vectors of one length, such as embeddings, by their cosines: from 1 if all
/// point the same way to their number if all are unrelated. 0 if there are none.
pub fn vendi(vectors: &[Vec<f32>]) -> f64 {
    let Some(length) = vectors.first().map(Vec::len) else { return 0.0 };
    let mut rows = DMatrix::from_fn(vectors.len(), length, |i, j| f64::from(vectors[i][j]));
    for mut row in rows.row_iter_mut() {
        row.try_normalize_mut(0.0);
    }
    // Both products have the same eigenvalues, apart from zeros.
    let product =
        if vectors.len() <= length { &rows * rows.transpose() } else { rows.tr_mul(&rows) };
    entropy(product / vectors.len() as f64).exp()
}

/// The Vendi score of variants, each with the number of times that it occurs, by the cosine of
/// their sets of features, boilerplate aside. Beyond [`EXACT_UP_TO`] they go in blocks that count as unrelated to
/// each other, which can only raise the score.
pub fn vendi_of_fingerprints(variants: &[(&Fingerprint, usize)], index: &Index) -> f64 {
    let total: usize = variants.iter().map(|(_, count)| count).sum();
    if total == 0 {
        return 0.0;
    }
    let blocks = variants.par_chunks(EXACT_UP_TO);
    let entropies: Vec<_> = blocks.map(|it| entropy(kernel(it, index) / total as f64)).collect();
    entropies.iter().sum::<f64>().exp()
}

/// The lower triangle of the cosines, each weighted by the counts of its two variants.
fn kernel(variants: &[(&Fingerprint, usize)], index: &Index) -> DMatrix<f64> {
    let mut holdings = Vec::new();
    for (place, (variant, _)) in variants.iter().enumerate() {
        let hashes = variant.sketches().flat_map(|sketch| sketch.hashes());
        let own = hashes.filter(|&hash| !index.is_boilerplate(hash));
        let digest = variant.digest().map_or(place as u32, short);
        holdings.extend(own.chain([digest]).map(|hash| (hash, place)));
    }
    holdings.sort_unstable();
    holdings.dedup();
    let size = variants.len();
    let mut shared = vec![0_u32; size * size];
    for holders in holdings.chunk_by(|a, b| a.0 == b.0) {
        for (rank, &(_, row)) in holders.iter().enumerate() {
            holders[..=rank].iter().for_each(|&(_, column)| shared[row * size + column] += 1);
        }
    }
    let shared = |row: usize, column: usize| f64::from(shared[row * size + column]);
    let scale: Vec<_> = (0..size).map(|i| (variants[i].1 as f64 / shared(i, i)).sqrt()).collect();
    DMatrix::from_fn(size, size, |row, column| shared(row, column) * scale[row] * scale[column])
}

/// Reads only the lower triangle.
fn entropy(matrix: DMatrix<f64>) -> f64 {
    let eigenvalues = matrix.symmetric_eigenvalues();
    eigenvalues.iter().filter(|&&value| value > 1e-12).map(|value| -value * value.ln()).sum()
}

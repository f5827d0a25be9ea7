//! The inner loop of the packed matrix product, for each width of x86 vectors.
//!
//! Products are summed as integers, so every instruction set gives the same bits.

use std::arch::x86_64::*;

/// Rows in a tile.
pub const ROWS: usize = 32;
/// Columns that share a scale.
pub const COLUMNS: usize = 64;
/// Inputs whose sums fit in the registers together.
pub const INPUTS: usize = 5;
/// How many blocks ahead of the arithmetic memory is fetched.
const LOOK_AHEAD: usize = 2;

/// For each pair of columns, every row's two weights side by side, as `vpmaddwd` takes them.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Block {
    pub pairs: [[[i8; 2]; ROWS]; COLUMNS / 2],
    pub scales: [f32; ROWS],
}

type Routine = unsafe fn(&[Block], &[i16], &mut [[f32; ROWS]]);

/// An instruction set that this CPU has, as a routine for each number of inputs.
#[derive(Clone, Copy)]
pub struct Multiplier([Routine; INPUTS]);

/// A `Multiplier`, if the CPU has the features. `widen` makes a vector of 16-bit weights, `spread`
/// one of a pair of inputs, and `accumulate` adds their products to a vector of `lanes` sums.
macro_rules! multiplier {
    ($($feature:tt),+; lanes: $lanes:literal, widen: $widen:ident, spread: $spread:ident,
     accumulate: $accumulate:ident) => {{
        $(#[target_feature(enable = $feature)])+
        fn routine<const N: usize>(tile: &[Block], inputs: &[i16], sums: &mut [[f32; ROWS]]) {
            let (inputs, sums) = (inputs.as_chunks::<COLUMNS>().0, &mut sums[..N]);
            for (index, block) in tile.iter().enumerate() {
                let inputs: [_; N] = std::array::from_fn(|n| &inputs[n * tile.len() + index]);
                let ahead = std::ptr::from_ref(block).wrapping_add(LOOK_AHEAD).cast::<i8>();
                // Two vectors of rows at a time share each load of an input.
                for top in (0..ROWS).step_by(2 * $lanes) {
                    let mut exact = [[$spread(0); 2]; N];
                    for (pair, weights) in block.pairs.iter().enumerate() {
                        let line = pair * size_of::<Block>() / block.pairs.len();
                        _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(line));
                        // SAFETY: `widen` takes the two weights of each of `lanes` rows.
                        let half = |row: usize| $widen(unsafe { load(&weights[row..][..$lanes]) });
                        let halves = [half(top), half(top + $lanes)];
                        for (exact, input) in exact.iter_mut().zip(inputs) {
                            // SAFETY: two 16-bit inputs are 32 bits.
                            let both = $spread(unsafe { load(&input[2 * pair..][..2]) });
                            for (exact, half) in exact.iter_mut().zip(halves) {
                                *exact = $accumulate(*exact, half, both);
                            }
                        }
                    }
                    for (sums, exact) in sums.iter_mut().zip(exact) {
                        // SAFETY: each of the two vectors is `lanes` 32-bit sums.
                        let exact: [i32; 2 * $lanes] = unsafe { load(&exact) };
                        for (row, exact) in (top..).zip(exact) {
                            sums[row] = (exact as f32).mul_add(block.scales[row], sums[row]);
                        }
                    }
                }
            }
        }
        ($(is_x86_feature_detected!($feature))&&+).then_some(Multiplier([
            routine::<1>, routine::<2>, routine::<3>, routine::<4>, routine::<5>,
        ]))
    }};
}

impl Multiplier {
    /// Those that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [
            multiplier!("avx512vnni", "avx512bw", "fma"; lanes: 16, widen: _mm512_cvtepi8_epi16,
                spread: _mm512_set1_epi32, accumulate: _mm512_dpwssd_epi32),
            multiplier!("avxvnni", "avx2", "fma"; lanes: 8, widen: _mm256_cvtepi8_epi16,
                spread: _mm256_set1_epi32, accumulate: _mm256_dpwssd_avx_epi32),
            multiplier!("avx2", "fma"; lanes: 8, widen: _mm256_cvtepi8_epi16,
                spread: _mm256_set1_epi32, accumulate: accumulate_without_vnni),
        ];
        all.into_iter().flatten()
    }

    /// Adds the products of one tile with up to `INPUTS` inputs to their `sums`.
    pub fn multiply(&self, tile: &[Block], inputs: &[i16], sums: &mut [[f32; ROWS]]) {
        // SAFETY: `available` saw that the CPU has what the routine needs.
        unsafe { self.0[sums.len() - 1](tile, inputs, sums) }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn accumulate_without_vnni(sums: __m256i, weights: __m256i, inputs: __m256i) -> __m256i {
    _mm256_add_epi32(sums, _mm256_madd_epi16(weights, inputs))
}

/// The bits of `values` as another type.
///
/// # Safety
///
/// Both types are made of integers alone, and `values` is as large as a `To`.
#[inline(always)]
unsafe fn load<From, To>(values: &[From]) -> To {
    debug_assert_eq!(size_of_val(values), size_of::<To>());
    // SAFETY: the caller vouches for the size, and any bits are valid integers.
    unsafe { values.as_ptr().cast::<To>().read_unaligned() }
}

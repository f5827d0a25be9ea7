//! Arithmetic on slices, written so that the compiler can vectorise it.

use super::config::LANES;

/// Runs `work` with the widest vectors that the CPU has. It reaches only code that is inlined.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        #[target_feature(enable = "avx512bw")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has AVX-512.
        return unsafe { with_avx512(work) };
    } else if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Adding this to a small float leaves the nearest integer in the low bits of the sum.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// The integer nearest to `x`, whose size is under 2^22. A cast would not vectorise.
#[inline(always)]
pub fn nearest(x: f32) -> i32 {
    (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

/// e^x to five digits. The standard one is a call, which stops a loop from being vectorised.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = x.clamp(-80.0, 80.0);
    let doublings = nearest(x * std::f32::consts::LOG2_E);
    let rest = x - doublings as f32 * std::f32::consts::LN_2;
    let terms = [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.iter().fold(1.0 / 120.0, |sum, term| sum * rest + term);
    series * f32::from_bits(((doublings + 127) << 23) as u32)
}

/// Combines `each` of the values, whose count is a multiple of `LANES`, in no particular order.
#[inline(always)]
pub fn reduce(
    values: &[f32],
    start: f32,
    each: impl Fn(f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let mut lanes = [start; LANES];
    for chunk in values.as_chunks::<LANES>().0 {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = combine(*lane, each(value));
        }
    }
    lanes.into_iter().fold(start, combine)
}

/// `f32::max` without its care for NaN, which costs three instructions.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Each row divided by its root mean square, and multiplied by `gains`.
pub fn normalise(rows: &[f32], gains: &[f32], epsilon: f32) -> Vec<f32> {
    let mut out = Vec::with_capacity(rows.len());
    for row in rows.chunks_exact(gains.len()) {
        let squares = reduce(row, 0.0, |x| x * x, |a, b| a + b);
        let scale = (squares / row.len() as f32 + epsilon).sqrt().recip();
        out.extend(row.iter().zip(gains).map(|(x, gain)| x * scale * gain));
    }
    out
}

/// SwiGLU: each row holds `width` gates, and then the `width` values that they let through.
pub fn gate(rows: &[f32], width: usize) -> Vec<f32> {
    let mut out = vec![0.0; rows.len() / 2];
    vectorised(
        #[inline(always)]
        || {
            for (out, row) in out.chunks_exact_mut(width).zip(rows.chunks_exact(2 * width)) {
                for ((out, gate), value) in out.iter_mut().zip(row).zip(&row[width..]) {
                    *out = gate / (1.0 + exp(-gate)) * value;
                }
            }
        },
    );
    out
}

pub fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_one() {
        for x in (-8000..8000).map(|step| step as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-5, "{x}");
        }
        assert!(exp(f32::NEG_INFINITY) < 1e-30);
    }
}

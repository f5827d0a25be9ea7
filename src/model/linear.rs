//! The matrix products, where nearly all of the time goes.

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Device, Module, Result, Tensor};

use super::weights::Matrix;

/// How a model's matrices are stored and multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// 8-bit weights, with this crate's code on an x86 CPU with AVX2 or better, and `Portable` elsewhere.
    Fastest,
    /// 8-bit weights, with candle's code for any CPU.
    Portable,
    /// 32-bit floats: slow and large, and the reference for the others.
    Float,
}

/// A layer that multiplies its inputs by a matrix.
pub enum Linear {
    #[cfg(target_arch = "x86_64")]
    Packed(super::packed::Packed),
    Candle {
        matrix: QMatMul,
        columns: usize,
    },
}

impl Linear {
    /// One layer whose outputs are those of `parts`, one after another.
    pub fn new(parts: &[Matrix<'_>], kernel: Kernel) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if kernel == Kernel::Fastest
            && let Some(multiplier) = super::multiply::Multiplier::available().next()
            && let Some(packed) = super::packed::Packed::new(parts, multiplier)?
        {
            return Ok(Self::Packed(packed));
        }
        let columns = parts[0].columns;
        let values = parts.iter().map(|part| part.read(0..part.rows));
        let values = values.collect::<Result<Vec<_>>>()?.concat();
        let floats = Tensor::from_vec(values, ((), columns), &Device::Cpu)?;
        let matrix = match kernel {
            Kernel::Float => QMatMul::Tensor(floats),
            _ => QMatMul::from_qtensor(QTensor::quantize(&floats, GgmlDType::Q8_0)?)?,
        };
        Ok(Self::Candle { matrix, columns })
    }

    /// One row of outputs for each row of `inputs`.
    pub fn apply(&self, inputs: &[f32]) -> Result<Vec<f32>> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Packed(packed) => Ok(packed.apply(inputs)),
            Self::Candle { matrix, columns } => {
                let inputs = Tensor::from_slice(inputs, ((), *columns), &Device::Cpu)?;
                matrix.forward(&inputs)?.flatten_all()?.to_vec1()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn product(kernel: Kernel, weights: &[f32], inputs: &[f32], columns: usize) -> Vec<f32> {
        let (top, rest) = weights.split_at(32 * columns);
        let parts = [top, rest].map(|part| Matrix::from_values(part, columns));
        Linear::new(&parts, kernel).unwrap().apply(inputs).unwrap()
    }

    #[test]
    fn the_kernels_agree_for_any_number_of_inputs() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut random = |count| (0..count).map(|_| rng.random_range(-1.0..1.0)).collect();
        // The last two shapes do not suit the x86 kernel.
        for (rows, columns) in [(96, 64), (64, 192), (64, 96), (37, 64)] {
            for count in 1..=11 {
                let (weights, inputs): (Vec<f32>, Vec<f32>) =
                    (random(rows * columns), random(count * columns));
                let [fastest, portable, float] = [Kernel::Fastest, Kernel::Portable, Kernel::Float]
                    .map(|kernel| product(kernel, &weights, &inputs, columns));
                assert_eq!(fastest.len(), rows * count);
                for other in [portable, float] {
                    let errors = fastest.iter().zip(other).map(|(a, b)| (a - b).abs());
                    let worst = errors.fold(0.0, f32::max);
                    assert!(worst < 0.1, "{rows}x{columns} by {count} is out by {worst}");
                }
            }
        }
    }

    #[test]
    fn the_largest_values_do_not_overflow_and_zeros_stay_zeros() {
        let inputs = [[3.0; 128], [0.0; 128], [-3.0; 128]].concat();
        let outputs = product(Kernel::Fastest, &[-2.0; 64 * 128], &inputs, 128);
        for (row, expected) in outputs.chunks(64).zip([-768.0, 0.0, 768.0]) {
            assert!(row.iter().all(|output| (output - expected).abs() < 1.0), "{row:?}");
        }
    }
}

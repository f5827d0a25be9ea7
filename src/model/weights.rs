//! Reads matrices from a safetensors file.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Tensor, bail};

/// A mapped file of weights. What was read from it stays resident until it is dropped.
pub struct Weights(MmapedSafetensors);

/// A matrix in the number format that it was saved in.
pub struct Matrix<'a> {
    bytes: Cow<'a, [u8]>,
    format: DType,
    pub rows: usize,
    pub columns: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: the map is only read, and only while the model loads. The hub's cache replaces
        // files by renaming, never in place.
        unsafe { MmapedSafetensors::new(path) }.map(Self)
    }

    /// The layer called `name`, which must have this shape. A vector is a matrix of one row.
    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Matrix<'_>> {
        let view = self.0.get(&format!("{name}.weight"))?;
        let shape = view.shape();
        if shape != [rows, columns] && (rows, shape) != (1, &[columns]) {
            bail!("{name} is {shape:?}, but config.json says [{rows}, {columns}]");
        }
        let format = DType::try_from(view.dtype())?;
        Ok(Matrix { bytes: view.data().into(), format, rows, columns })
    }
}

impl Matrix<'_> {
    /// These rows, one after another.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        let row_bytes = self.columns * self.format.size_in_bytes();
        let Some(bytes) = self.bytes.get(rows.start * row_bytes..rows.end * row_bytes) else {
            bail!("a matrix of {} rows has no rows {rows:?}", self.rows);
        };
        let shape = [rows.len() * self.columns];
        let stored = Tensor::from_raw_buffer(bytes, self.format, &shape, &Device::Cpu)?;
        stored.to_dtype(DType::F32)?.to_vec1()
    }

    /// A copy that outlives the file.
    pub fn into_owned(self) -> Matrix<'static> {
        Matrix { bytes: self.bytes.into_owned().into(), ..self }
    }
}

#[cfg(test)]
impl Matrix<'static> {
    pub fn from_values(values: &[f32], columns: usize) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { bytes, format: DType::F32, rows: values.len() / columns, columns }
    }
}

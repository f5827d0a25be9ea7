//! The end of a stream of any length, in bounded memory.

use std::collections::VecDeque;

/// Keeps the last bytes that it was given; by default 64 KiB.
#[derive(Debug)]
pub struct Tail {
    bytes: VecDeque<u8>,
    limit: usize,
    overflowed: bool,
}

impl Default for Tail {
    fn default() -> Self {
        Self::new(64 << 10)
    }
}

impl Tail {
    /// Keeps at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { bytes: VecDeque::new(), limit, overflowed: false }
    }

    /// Appends `chunk`, forgetting the oldest bytes if need be.
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        let excess = self.bytes.len().saturating_sub(self.limit);
        self.bytes.drain(..excess);
        self.overflowed |= excess > 0;
    }

    /// Whether anything was forgotten.
    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    /// What is kept, as text.
    pub fn into_text(mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into_owned()
    }
}

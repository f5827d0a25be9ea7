//! A program's output, cut into lines or JSON events in bounded memory.

use serde::de::DeserializeOwned;

/// Many times the longest reply that a model can give.
const MAX_LINE_BYTES: usize = 16 << 20;

/// Holds the line that has not ended yet. Lines that are too long are skipped.
#[derive(Default)]
pub struct Lines {
    line: Vec<u8>,
    too_long: bool,
}

impl Lines {
    /// Hands on each line that `chunk` completes.
    pub fn split(&mut self, chunk: &[u8], mut on_line: impl FnMut(&[u8])) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.too_long |= self.line.len() + piece.len() > MAX_LINE_BYTES;
            if !self.too_long {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                let Self { line, too_long } = std::mem::take(self);
                if !too_long {
                    on_line(&line);
                }
            }
        }
    }

    /// Hands on each such line that is an event.
    pub fn push<E: DeserializeOwned>(&mut self, chunk: &[u8], mut on_event: impl FnMut(E)) {
        self.split(chunk, |line| match serde_json::from_slice(line) {
            Ok(event) => on_event(event),
            Err(error) => tracing::debug!(%error, "skipped a line of the agent's output"),
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn events_survive_any_chunking_and_any_neighbour() {
        let flood = "1".repeat(MAX_LINE_BYTES + 1);
        let event = json!({"result": "é"});
        for (stream, size) in [("warning\n".to_owned(), 1), (flood + "\n", 1 << 14)] {
            let (mut lines, mut events) = (Lines::default(), Vec::<Value>::new());
            for chunk in format!("{stream}{event}\r\n").as_bytes().chunks(size) {
                lines.push(chunk, |event| events.push(event));
                assert!(lines.line.len() <= MAX_LINE_BYTES);
            }
            assert_eq!(events, std::slice::from_ref(&event));
        }
    }
}

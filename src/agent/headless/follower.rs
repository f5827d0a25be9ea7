//! The JSON values in a file that another process is still writing.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use serde_json::{Deserializer, Value};

pub struct Follower {
    path: PathBuf,
    file: Option<File>,
    /// The start of a value that has not ended yet.
    pending: Vec<u8>,
}

impl Follower {
    /// The file need not exist yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, pending: Vec::new() }
    }

    /// The values that have been completed since the last look. Damaged lines are skipped.
    pub fn news(&mut self) -> Vec<Value> {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok();
        }
        let grown = self.file.as_mut().and_then(|file| file.read_to_end(&mut self.pending).ok());
        if grown.unwrap_or(0) == 0 {
            return Vec::new();
        }
        // A value is never cut at a line's end in a way that makes it look damaged.
        let whole = self.pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let (mut rest, mut values) = (&self.pending[..whole], Vec::new());
        loop {
            let mut stream = Deserializer::from_slice(rest).into_iter();
            let used = match stream.next() {
                Some(Ok(value)) => {
                    values.push(value);
                    stream.byte_offset()
                }
                Some(Err(error)) if !error.is_eof() => {
                    rest.split_inclusive(|&byte| byte == b'\n').next().map_or(0, <[u8]>::len)
                }
                _ => break,
            };
            rest = &rest[used..];
        }
        self.pending.drain(..whole - rest.len());
        values
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    #[test]
    fn values_arrive_once_and_whole_however_they_are_written() {
        let values = [json!({"a": [1.5, "é"]}), json!({"b": {"c": null}})];
        let written = format!("{:#}\n{{\"lone\": \"\\ud800\"}}\n{}\n", values[0], values[1]);
        for size in 1..written.len() {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let (mut follower, mut seen) = (Follower::new(file.path().into()), Vec::new());
            for chunk in written.as_bytes().chunks(size) {
                file.write_all(chunk).unwrap();
                seen.extend(follower.news());
            }
            assert_eq!(seen, values, "in chunks of {size}");
        }
    }
}

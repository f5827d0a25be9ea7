//! Reads the values of structured data, and leaves out the keys that a schema fixes.

use std::sync::LazyLock;

use regex::Regex;

use super::{Reading, split_while};

/// One document or several, in the order written. A spec's template need not parse.
pub fn read_json(reading: &mut Reading, text: &str) {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"(?:\s*:)?|[^\s,\[\]{}"]+"#).expect("a valid expression")
    });
    for token in TOKEN.find_iter(text).map(|token| token.as_str()) {
        let (written, is_key) = token.strip_suffix(':').map_or((token, false), |key| (key, true));
        let value = serde_json::from_str(written).unwrap_or_else(|_| written.to_owned());
        // A key that is a sentence, as in a glossary, is content.
        if !is_key || value.contains(' ') {
            reading.say(&value);
        }
    }
}

pub fn read_fields(reading: &mut Reading, text: &str) {
    for line in text.lines().map(|line| line.trim_start_matches([' ', '\t', '-'])) {
        let (_, rest) = split_while(line, |c| c.is_alphanumeric() || "_-.".contains(c));
        reading.say(rest.trim_start().strip_prefix([':', '=']).unwrap_or(line));
    }
}

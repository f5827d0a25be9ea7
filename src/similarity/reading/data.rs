//! Reads the values of structured data, and leaves out the keys that a schema fixes.

use serde_json::{Deserializer, Value};

use super::{Reading, split_while};

/// One document or several. What does not parse is read as prose.
pub fn read_json(reading: &mut Reading, text: &str) {
    match Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>() {
        Ok(documents) => documents.iter().for_each(|document| read_value(reading, document)),
        Err(_) => reading.say(text),
    }
}

fn read_value(reading: &mut Reading, value: &Value) {
    match value {
        Value::String(text) => reading.say(text),
        Value::Array(items) => items.iter().for_each(|item| read_value(reading, item)),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|&(key, _)| key);
            for (key, value) in fields {
                // A key that is a sentence, as in a glossary, is content.
                if key.contains(' ') {
                    reading.say(key);
                }
                read_value(reading, value);
            }
        }
        scalar => reading.say(&scalar.to_string()),
    }
}

pub fn read_fields(reading: &mut Reading, text: &str) {
    for line in text.lines().map(|line| line.trim_start_matches([' ', '\t', '-'])) {
        let (_, rest) = split_while(line, |c| c.is_alphanumeric() || "_-.".contains(c));
        reading.say(rest.trim_start().strip_prefix([':', '=']).unwrap_or(line));
    }
}

//! The file that `infinite plan` writes and `--directions` reads.

use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::{InputError, read_text};
use crate::types::{Direction, one_line};

const VERSION: u32 = 1;
const MAX_BYTES: usize = 64 << 20;
/// A direction must leave a brief room for the rest.
const MAX_DIRECTION_BYTES: usize = 2000;
/// The axis of a direction that is given as plain words.
const PLAIN_AXIS: &str = "Direction";
const HEADING: &str = "\
# One item for each variant, in order. Change, delete or add items as you like: an item is
# a few `axis: value` lines, or one line of plain words. Then pass this file to --directions.
";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<T> {
    #[serde(default)]
    version: u32,
    directions: T,
}

/// A document, or the bare list that people write for themselves.
struct Either(Document<Vec<Item>>);

struct Item(Direction);

/// The text of a file that holds `directions`.
pub fn write(directions: &[Direction]) -> String {
    let document = serde_saphyr::to_string(&Document { version: VERSION, directions });
    format!("{HEADING}{}", document.expect("a direction is all strings"))
}

/// The directions in a YAML or JSON file, in order.
pub fn read(path: &Path) -> Result<Vec<Direction>, InputError> {
    let text = read_text(path, MAX_BYTES).map_err(|problem| problem.to_string());
    text.and_then(|text| parse(&text)).map_err(InputError::about("directions file", path))
}

pub(super) fn parse(text: &str) -> Result<Vec<Direction>, String> {
    let is_cut = |line: &str| {
        !line.contains(['"', '\''])
            && line.trim_start().split_once(" #").is_some_and(|(before, after)| {
                !before.starts_with('#') && after.starts_with(char::is_alphanumeric)
            })
    };
    if let Some(index) = text.lines().position(is_cut) {
        return Err(format!(
            "has a `#` on line {}, which YAML takes for a comment; put quotes around the value",
            index + 1
        ));
    }
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_events: 2 * MAX_BYTES, max_nodes: MAX_BYTES },
    };
    let Either(Document { version, directions }) =
        serde_saphyr::from_str_with_options(text, options)
            .map_err(|error| format!("has a mistake: {}", one_line(&error.to_string())))?;
    if version > VERSION {
        return Err(format!("is of version {version}, which needs a newer infinite"));
    }
    let directions: Vec<_> = directions.into_iter().map(|item| item.0).collect();
    let size = |direction: &Direction| direction.iter().map(|(a, v)| a.len() + v.len()).sum();
    match directions.iter().position(|item| !(1..=MAX_DIRECTION_BYTES).contains(&size(item))) {
        Some(index) => Err(format!(
            "has an item, number {}, that is empty or over {MAX_DIRECTION_BYTES} bytes",
            index + 1
        )),
        None if directions.is_empty() => Err("holds no direction; give a list of them".to_owned()),
        None => Ok(directions),
    }
}

impl<'de> Deserialize<'de> for Either {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        struct Shape;
        impl<'de> Visitor<'de> for Shape {
            type Value = Document<Vec<Item>>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of directions, each after a dash")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Document::deserialize(de::value::MapAccessDeserializer::new(map))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                let directions = Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                Ok(Document { version: VERSION, directions })
            }
        }
        source.deserialize_any(Shape).map(Self)
    }
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        struct Shape;
        impl<'de> Visitor<'de> for Shape {
            type Value = IndexMap<String, Option<String>>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("`axis: value` lines, or words (in quotes, if they are a number)")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                IndexMap::deserialize(de::value::MapAccessDeserializer::new(map))
            }

            fn visit_str<E: de::Error>(self, words: &str) -> Result<Self::Value, E> {
                Ok([(PLAIN_AXIS.to_owned(), Some(words.to_owned()))].into())
            }
        }
        let pairs = source.deserialize_any(Shape)?.into_iter();
        let pairs =
            pairs.map(|(axis, value)| (one_line(&axis), one_line(&value.unwrap_or_default())));
        Ok(Self(pairs.filter(|(_, value)| !value.is_empty()).collect()))
    }
}

//! Reads HTML, SVG and XML, well-formed or not.

use std::sync::LazyLock;

use regex::Regex;

use super::{Reading, Syntax, code, split_at, split_while};
use crate::similarity::words::{Class, Word};

const GEOMETRY: [&str; 16] = [
    "d",
    "points",
    "transform",
    "x",
    "y",
    "x1",
    "y1",
    "x2",
    "y2",
    "cx",
    "cy",
    "r",
    "rx",
    "ry",
    "width",
    "height",
];
const UNDRAWN: [&str; 4] = ["style", "title", "desc", "metadata"];
const SPOKEN: [&str; 6] = ["alt", "title", "content", "placeholder", "aria-label", "value"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Tags, styles and scripts are its code.
    Page,
    /// All drawings are built of the same few tags. What one says is its geometry.
    Drawing,
    /// The tags are a schema.
    Data,
}

pub fn read(reading: &mut Reading, mut text: &str, dialect: Dialect) {
    while !text.is_empty() {
        let (between, rest) = split_at(text, "<");
        say(reading, between, dialect);
        text = if let Some(comment) = rest.strip_prefix("!--") {
            split_at(comment, "-->").1
        } else if let Some(data) = rest.strip_prefix("![CDATA[") {
            let (data, rest) = split_at(data, "]]>");
            say(reading, data, dialect);
            rest
        } else if rest.starts_with(['!', '?', '/']) {
            if dialect == Dialect::Page && rest.starts_with('/') {
                reading.push_shape("/");
            }
            split_at(rest, ">").1
        } else if rest.starts_with(char::is_alphabetic) {
            element(reading, rest, dialect)
        } else {
            rest
        };
    }
}

fn say(reading: &mut Reading, text: &str, dialect: Dialect) {
    let text = html_escape::decode_html_entities(text.trim());
    match dialect {
        Dialect::Page if !text.is_empty() => reading.push_text(&text),
        _ => reading.say(&text),
    }
}

/// Reads a start tag from its name on, and the content of an element that holds no markup.
fn element<'a>(reading: &mut Reading, text: &'a str, dialect: Dialect) -> &'a str {
    let (written, mut text) = split_while(text, is_in_name);
    let tag = written.to_lowercase();
    match dialect {
        Dialect::Page => reading.push_shape(&tag),
        Dialect::Drawing if !UNDRAWN.contains(&tag.as_str()) => drop(reading.spell(&tag)),
        Dialect::Drawing | Dialect::Data => {}
    }
    let mut attributes = Vec::new();
    let is_empty = loop {
        let (gap, rest) = split_while(text, |c| !is_in_name(c) && c != '>');
        if rest.is_empty() || rest.starts_with('>') {
            text = rest.get(1..).unwrap_or_default();
            break gap.ends_with('/');
        }
        let (name, rest) = split_while(rest, is_in_name);
        let (value, rest) = rest.trim_start().strip_prefix('=').map_or(("", rest), value);
        attributes.push((name, value));
        text = rest;
    };
    attributes.sort_unstable();
    for (name, value) in attributes {
        match dialect {
            Dialect::Page => page_attribute(reading, name, value),
            Dialect::Drawing if tag != "svg" && GEOMETRY.contains(&name) => figures(reading, value),
            Dialect::Drawing => {}
            Dialect::Data => reading.say(value),
        }
    }
    let syntax = match (dialect, tag.as_str()) {
        _ if is_empty => return text,
        (Dialect::Page, "style") => Some(Syntax::Css),
        (Dialect::Page, "script") => Some(Syntax::Slashes),
        (Dialect::Drawing, tag) if UNDRAWN.contains(&tag) => None,
        _ => return text,
    };
    let (content, rest) = split_at(text, &format!("</{written}"));
    if let Some(syntax) = syntax {
        code::read(reading, content, syntax);
    }
    split_at(rest, ">").1
}

fn is_in_name(c: char) -> bool {
    !c.is_whitespace() && !"/>=".contains(c)
}

fn value(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    match text.get(..1) {
        Some(quote @ ("\"" | "'")) => split_at(&text[1..], quote),
        _ => split_while(text, |c| !c.is_whitespace() && c != '>'),
    }
}

fn page_attribute(reading: &mut Reading, name: &str, value: &str) {
    reading.push_shape(if name.starts_with("data-") { "data-" } else { name });
    match name {
        "style" => code::read(reading, value, Syntax::Css),
        "href" | "src" => reading.words.push(Word::new(value.as_bytes(), Class::Spaced)),
        _ if SPOKEN.contains(&name) => reading.push_text(value),
        _ => value.split_whitespace().for_each(|part| reading.push_skin(part)),
    }
}

/// The commands and numbers of a path or a coordinate, however they are spaced.
fn figures(reading: &mut Reading, value: &str) {
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[A-Za-z]+|-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)").expect("a valid expression")
    });
    reading.words.extend(FIGURE.find_iter(value).map(
        |figure| match figure.as_str().parse::<f32>() {
            Ok(number) => Word::new(&number.to_le_bytes(), Class::Number),
            Err(_) => Word::new(figure.as_str().as_bytes(), Class::Symbols),
        },
    ));
}

//! Whether a file parses as the format that its name promises.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;
use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::Parser;

use super::html;

/// These are named as JSON, but their tools allow comments and trailing commas.
const JSON_WITH_COMMENTS: [&str; 4] = ["tsconfig", "jsconfig", "devcontainer", ".eslintrc"];

type Parse = fn(&str) -> Result<(), String>;

/// Says what is wrong with `text`, as the end of a sentence that begins with `name`.
/// A format that we cannot judge passes.
pub fn verify(name: &str, text: &str) -> Result<(), String> {
    let Some((format, parse)) = format_of(name) else { return Ok(()) };
    parse(text).map_err(|fault| format!("is not whole, valid {format}: {fault}"))
}

pub fn is_judged(name: &str) -> bool {
    format_of(name).is_some()
}

/// Markup may declare another encoding.
pub fn must_be_unicode(name: &str) -> bool {
    matches!(format_of(name), Some(("JSON" | "JSON Lines" | "YAML", _)))
}

fn format_of(name: &str) -> Option<(&'static str, Parse)> {
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    Some(match name.rsplit_once('.')?.1 {
        "json" if JSON_WITH_COMMENTS.iter().any(|stem| name.starts_with(stem)) => return None,
        "json" | "geojson" | "ipynb" | "webmanifest" => ("JSON", json),
        "jsonl" | "ndjson" => ("JSON Lines", json_lines),
        "yaml" | "yml" => ("YAML", yaml),
        "xml" | "xhtml" | "rss" | "atom" => ("XML", |text| xml(text).map(drop)),
        "svg" => ("SVG", svg),
        "html" | "htm" => ("HTML", html::verify),
        _ => return None,
    })
}

fn json(text: &str) -> Result<(), String> {
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|error| error.to_string())
}

fn json_lines(text: &str) -> Result<(), String> {
    let mut records = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    records.try_for_each(|(line, number)| {
        json(line).map_err(|fault| format!("on line {number}, {fault}"))
    })
}

/// Only the syntax is read, so custom tags pass and aliases are never expanded.
fn yaml(text: &str) -> Result<(), String> {
    Parser::new_from_str(text)
        .try_for_each(|event| event.map(drop))
        .map_err(|error| error.to_string())
}

fn svg(text: &str) -> Result<(), String> {
    match xml(text)? {
        root if root == "svg" => Ok(()),
        root => Err(format!("its root is <{root}>, not <svg>")),
    }
}

/// Returns the root element's local name.
fn xml(text: &str) -> Result<String, String> {
    let mut reader = Reader::from_str(text);
    let (mut root, mut depth, mut declares_entities) = (None, 0_usize, false);
    loop {
        let event = reader.read_event().map_err(|error| error.to_string())?;
        let undefined = |entity: &str| {
            let is_known = declares_entities
                || entity.starts_with('#')
                || resolve_xml_entity(entity).is_some();
            (!is_known).then(|| format!("&{entity}; is not defined"))
        };
        match &event {
            Event::Start(element) | Event::Empty(element) => {
                for attribute in element.attributes() {
                    let attribute = attribute.map_err(|error| error.to_string())?;
                    for after in attribute.value.split('&').skip(1) {
                        let (entity, _) =
                            after.split_once(';').ok_or("an attribute holds a bare &")?;
                        undefined(entity).map_or(Ok(()), Err)?;
                    }
                }
                if depth == 0
                    && root.replace(element.local_name().into_inner().to_owned()).is_some()
                {
                    return Err("it has more than one root element".to_owned());
                }
                depth += usize::from(matches!(event, Event::Start(_)));
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Text(outside) if depth == 0 && !outside.trim().is_empty() => {
                return Err("there is text outside the root element".to_owned());
            }
            Event::GeneralRef(entity) => undefined(entity).map_or(Ok(()), Err)?,
            Event::DocType(_) => declares_entities = true,
            Event::Eof if depth > 0 => {
                return Err("it ends before its root element is closed".to_owned());
            }
            Event::Eof => return root.ok_or_else(|| "it has no element".to_owned()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_files_pass() {
        for (name, text) in [
            ("a.json", r#"{"a": [1, 2e3, null]}"#),
            ("a.JSONL", "{\"a\": 1}\r\n\r\n{\"a\": 2}\r\n"),
            ("web/tsconfig.app.json", "{ /* strict */ \"a\": 1, }"),
            ("a.yaml", "a: !Ref b\nc: &x [1]\nd: *x\n---\ne: 2\n"),
            (
                "a.svg",
                "<?xml version=\"1.0\"?>\n<!-- c --><svg a=\"x&amp;y\"><text>&#169; &lt;</text><g/></svg>\n",
            ),
            ("a.xml", "<!DOCTYPE a [<!ENTITY b \"c\">]><a><![CDATA[ & < ]]>&b;</a>"),
            ("a.tsx", "export const A = () => <div>"),
        ] {
            assert_eq!(verify(name, text), Ok(()), "{name}");
        }
    }

    #[test]
    fn broken_files_fail() {
        for (name, text) in [
            ("a.json", r#"{"name": "cut sho"#),
            ("a.json", "{} and some words"),
            ("a.jsonl", "{}\n{\"a\":"),
            ("a.yml", "a: [1, 2\nb: 3"),
            ("a.yml", "a: \"cut sho"),
            ("a.svg", "<svg><g></svg>"),
            ("a.svg", "<svg><circle r=\"1\"/>"),
            ("a.svg", "<svg><text>R&D</text></svg>"),
            ("a.svg", "<svg><text>a&nbsp;b</text></svg>"),
            ("a.svg", "<svg href=\"?a=1&b=2\"/>"),
            ("a.svg", "<svg r=\"1\" r=\"2\"/>"),
            ("a.svg", "<html/>"),
            ("a.xml", "<a/><b/>"),
            ("a.xml", "Here it is: <a/>"),
        ] {
            assert!(verify(name, text).is_err(), "{text}");
        }
    }

    #[test]
    fn deep_nesting_overflows_no_stack() {
        let depth = 200_000;
        assert_eq!(verify("a.json", &("[".repeat(depth) + &"]".repeat(depth))), Ok(()));
        assert_eq!(verify("a.xml", &("<a>".repeat(depth) + &"</a>".repeat(depth))), Ok(()));
        assert!(verify("a.yaml", &"[".repeat(depth)).is_err());
    }
}

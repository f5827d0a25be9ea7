//! Reads a planner's reply, which is a model's text and so trusted with nothing.

use serde_json::{Deserializer, Value};

use super::super::axis::{Axis, Choice};
use super::super::hash::Set;
use super::super::words;

const MAX_REPLY_BYTES: usize = 256 * 1024;
/// Each try at reading JSON may run to the end of the reply.
const MAX_TRIES: usize = 200;
const MAX_AXES: usize = 6;
const MAX_VALUES: usize = 64;
const MAX_NAME_CHARS: usize = 40;
const MAX_LABEL_CHARS: usize = 80;
const MAX_DETAIL_CHARS: usize = 160;
/// An axis this short cannot spare its likely values.
const KEEP_ALL: usize = 8;

/// Why a planner's reply is of no use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// It is far longer than any plan.
    #[error("the planner's reply is over 256 KB; try another model, or pass --no-planner")]
    TooLong,
    /// It holds no plan, or only the beginning of one.
    #[error(
        "the planner's reply has no complete JSON plan; try another model, or pass --no-planner"
    )]
    NoPlan,
    /// Its plan has no axis with two acceptable values.
    #[error("the planner proposed no usable axis; try another model, or pass --no-planner")]
    NoAxes,
}

/// The axes in `reply`, each with its least likely values first and without its likeliest
/// quarter. Text around the JSON is ignored, and so is any value that is not one short line.
pub fn parse(reply: &str) -> Result<Vec<Axis>, PlanError> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err(PlanError::TooLong);
    }
    let mut plans = Vec::new();
    let mut rest = reply;
    for _ in 0..MAX_TRIES {
        let Some(start) = json_start(rest) else { break };
        let mut stream = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let json = stream.next().and_then(Result::ok);
        rest = &rest[start + if json.is_some() { stream.byte_offset() } else { 1 }..];
        plans.extend(json.as_ref().and_then(plan));
    }
    // A reply may sketch a plan before it gives the real one.
    let size = |axes: &Vec<Axis>| axes.iter().map(|axis| axis.choices.len()).sum::<usize>();
    let axes = plans.into_iter().max_by_key(size).ok_or(PlanError::NoPlan)?;
    if axes.is_empty() { Err(PlanError::NoAxes) } else { Ok(axes) }
}

/// Where an object, or a list of objects, seems to begin.
fn json_start(text: &str) -> Option<usize> {
    let opens = |&(at, bracket): &(usize, &str)| {
        text[at + 1..].trim_start().starts_with(if bracket == "{" { '"' } else { '{' })
    };
    text.match_indices(['{', '[']).find(opens).map(|(at, _)| at)
}

fn plan(json: &Value) -> Option<Vec<Axis>> {
    let is_bare = || json.get(0)?.get("values").map(|_| json);
    let axes = json.get("axes").or_else(is_bare)?.as_array()?;
    Some(axes.iter().filter_map(axis).take(MAX_AXES).collect())
}

fn axis(json: &Value) -> Option<Axis> {
    let name = line(json.get("name")?, MAX_NAME_CHARS)?;
    let mut seen = Set::default();
    let mut candidates: Vec<_> = (json.get("values")?.as_array()?.iter())
        .filter_map(candidate)
        .filter(|(_, choice)| seen.insert(words::key(&choice.label)))
        .collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let keep = (candidates.len() * 3 / 4).clamp(KEEP_ALL, MAX_VALUES);
    // Where the cut would fall among equals, nothing marks the rest as likelier.
    let likeliest = candidates.get(keep - 1).map_or(f64::INFINITY, |&(p, _)| p);
    let kept = candidates.into_iter().filter(|&(p, _)| p <= likeliest).take(MAX_VALUES);
    let choices: Vec<_> = kept.map(|(_, choice)| choice).collect();
    (choices.len() > 1).then_some(Axis { name, choices })
}

/// A value with its probability. One that has none counts as obvious.
fn candidate(json: &Value) -> Option<(f64, Choice)> {
    let label = line(json.get("value").unwrap_or(json), MAX_LABEL_CHARS)?;
    let detail = json.get("detail").and_then(|detail| line(detail, MAX_DETAIL_CHARS));
    let p = json.get("p").or_else(|| json.get("probability"));
    let p = p.and_then(|p| p.as_f64().or_else(|| p.as_str()?.parse().ok()));
    Some((p.filter(|p| *p >= 0.0).unwrap_or(f64::INFINITY), Choice { label, detail }))
}

fn line(json: &Value, max_chars: usize) -> Option<String> {
    let text = json.as_str()?.trim();
    // Line separators, direction overrides and invisible tags hide or rearrange text.
    let hides = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || matches!(c, '\u{e0000}'..='\u{e007f}')
    };
    let fits = text.chars().count() <= max_chars && text.contains(char::is_alphanumeric);
    (fits && !text.contains(hides)).then(|| text.to_owned())
}

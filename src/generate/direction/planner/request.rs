//! The planner's part of its brief.

use super::super::Picker;
use super::super::catalog::MAX_PLANNED_AXES;
use super::super::deck::{Deck, Origin};
use crate::types::first_bytes;

/// The example is not valid JSON, so that an agent that echoes its brief yields no plan.
const TASK: &str = r#"# Your task: plan, do not make

Many makers will each make one variant of the spec above, without seeing each other's work. Each gets a direction: one value from each of a few axes. Propose those axes and values. Make no variant and write no file.

- Give 3 or 4 axes, the one that changes a variant most first. Give 48 values for the first and 24 for each other.
- Vary only what the spec leaves open. Every value must obey every requirement of the spec. Where the spec fixes something, or allows only the options that it lists, leave it alone.
- Keep the axes independent: any value must work with any value of another axis.
- A value is concrete, up to six words long, and unlike every other in substance, not only in wording. It must make sense without its axis. Add a detail of a few words only where a maker would need it.
- For each value give p, the probability that a maker left alone would think of it. Sample from the whole range and mostly from its tail, below 0.05, but keep to ideas that would make an excellent variant.
- Write in the language of the spec.

Reply with JSON alone, in this shape:

{"axes": [{"name": <what varies>, "values": [{"value": <text>, "p": <0 to 1>, "detail": <optional text>}]}]}
"#;

const EXISTING: &str = "
These axes exist already, with values such as those shown. Spend your reply on new values for the \
open ones, under exactly the same names, far from those shown and from the spec's own examples.";

const MAX_AXES: usize = 16;
const NAME_BYTES: usize = 80;
const LABEL_BYTES: usize = 100;
/// Shared by the samples of all axes.
const SAMPLE_BYTES: usize = 4000;

/// The text that follows the spec in a planner's brief: a fixed task, then a sample of what
/// `picker` has already. It is under 8 KB.
pub fn request(picker: &Picker) -> String {
    let catalog = &picker.catalog;
    let origins = [Origin::Declared, Origin::Planned, Origin::Listed];
    let decks: Vec<_> = origins.into_iter().flat_map(|o| catalog.of(o)).take(MAX_AXES).collect();
    let mut text = TASK.to_owned();
    if decks.is_empty() {
        return text;
    }
    text += EXISTING;
    text += match catalog.of(Origin::Planned).count() {
        0 => " Add at least one axis for something that they leave open.\n\n",
        1..MAX_PLANNED_AXES => " Add an axis only if they leave something important open.\n\n",
        _ => " Add no axis.\n\n",
    };
    for deck in decks.iter().map(|&deck| &catalog.decks[deck]) {
        let state = match deck.origin {
            Origin::Declared => "closed",
            Origin::Listed => "open if the spec allows",
            _ => "open",
        };
        let name = first_bytes(&deck.name, NAME_BYTES);
        text += &format!("- {name} ({state}): {}\n", sample(deck, SAMPLE_BYTES / decks.len()));
    }
    text
}

/// The newest values, which a planner is likeliest to think of again, alternating with a draw
/// from all of them that changes as they are used.
fn sample(deck: &Deck, mut room: usize) -> String {
    let mut shown = Vec::new();
    let mut labels = Vec::new();
    for index in (0..deck.values.len()).rev().zip(deck.due()).flat_map(<[usize; 2]>::from) {
        if !shown.contains(&index) {
            let label = first_bytes(&deck.values[index].choice.label, LABEL_BYTES);
            let Some(left) = room.checked_sub(label.len() + "; ".len()) else { break };
            room = left;
            shown.push(index);
            labels.push(label);
        }
    }
    labels.join("; ")
}

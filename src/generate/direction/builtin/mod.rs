//! Axes for a spec that offers too few of its own.
//!
//! In the text files, `# Name | rivals | hint` opens an axis, and the lines after it hold its
//! values, separated by semicolons. The axis is dropped where the name of another has one of the
//! rival words. The hint is the detail of every value. The first axis of a file is the most telling.

use super::axis::{Axis, Choice};
use super::medium::Medium;

/// The axes that suit `medium`, each with its rival words.
pub fn axes(medium: Medium, small: bool) -> impl Iterator<Item = (Axis, &'static str)> {
    let text = match medium {
        _ if small => include_str!("plain.txt"),
        Medium::Page => include_str!("page.txt"),
        Medium::Image => include_str!("image.txt"),
        Medium::Code => include_str!("code.txt"),
        Medium::Data => include_str!("data.txt"),
        Medium::Prose => include_str!("prose.txt"),
        Medium::Other => include_str!("other.txt"),
    };
    let is_literal = small || matches!(medium, Medium::Code | Medium::Data);
    let spark = if is_literal { "" } else { include_str!("spark.txt") };
    text.split("# ").chain(spark.split("# ")).filter_map(|section| {
        let (heading, values) = section.split_once('\n')?;
        let mut fields = heading.split('|').map(str::trim);
        let (name, rivals, hint) = (fields.next()?, fields.next()?, fields.next());
        let labels = values.split([';', '\n']).map(str::trim).filter(|label| !label.is_empty());
        let choice = |label: &str| Choice { label: label.into(), detail: hint.map(Into::into) };
        Some((Axis { name: name.into(), choices: labels.map(choice).collect() }, rivals))
    })
}

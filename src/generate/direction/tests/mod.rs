//! The picker through its public methods.

mod memory;
mod picking;
mod planning;
mod quality;

use super::*;
use crate::types::Direction;

fn axis<L: Into<String>>(name: &str, labels: impl IntoIterator<Item = L>) -> Axis {
    let choices = labels.into_iter().map(|label| Choice { label: label.into(), detail: None });
    Axis { name: name.into(), choices: choices.collect() }
}

/// Axes of these sizes. The first is `{prefix}0`, and its first value `{prefix}0v0`.
fn grid(prefix: &str, sizes: &[usize]) -> Vec<Axis> {
    let one = |(at, &size): (usize, &usize)| {
        axis(&format!("{prefix}{at}"), (0..size).map(|value| format!("{prefix}{at}v{value}")))
    };
    sizes.iter().enumerate().map(one).collect()
}

fn sources() -> Sources {
    Sources { declared: Vec::new(), listed: Vec::new(), medium: Medium::Page, small: false }
}

fn declared(declared: Vec<Axis>, seed: u64) -> Picker {
    Picker::new(Sources { declared, ..sources() }, seed)
}

fn listed(listed: Vec<Axis>, seed: u64) -> Picker {
    Picker::new(Sources { listed, ..sources() }, seed)
}

fn picks(picker: &mut Picker, count: usize) -> Vec<Direction> {
    (0..count).map(|_| picker.pick()).collect()
}

/// How many different directions there are, going by their first `values` values.
fn different(directions: &[Direction], values: usize) -> usize {
    let beginnings = directions.iter().map(|d| d.iter().take(values).collect::<Vec<_>>());
    beginnings.collect::<std::collections::HashSet<_>>().len()
}

fn has(direction: &Direction, label: &str) -> bool {
    direction.values().any(|value| value == label)
}

/// In how many values `a` differs from the nearest of `others`.
fn distance(a: &Direction, others: &[Direction]) -> usize {
    let from = |b: &Direction| a.values().filter(|value| !has(b, value)).count();
    others.iter().map(from).min().unwrap_or(a.values().count())
}

/// How often the most used value of `axis` was used, less how often the least used one was.
fn spread(directions: &[Direction], axis: &Axis) -> usize {
    let uses = |choice: &Choice| directions.iter().filter(|d| has(d, &choice.label)).count();
    let uses: Vec<_> = axis.choices.iter().map(uses).collect();
    uses.iter().max().unwrap() - uses.iter().min().unwrap()
}

mod front_matter;
mod options;
mod reading;

use std::path::Path;

use super::Spec;
use crate::generate::direction::Axis;

fn spec(source: &str) -> Spec {
    Spec::parse(Path::new("card.md"), source).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// `Tone: dry|warm; Form: ode|song`
fn shown(axes: &[Axis]) -> String {
    let axis = |axis: &Axis| {
        let labels: Vec<_> = axis.choices.iter().map(|choice| choice.label.as_str()).collect();
        format!("{}: {}", axis.name, labels.join("|"))
    };
    axes.iter().map(axis).collect::<Vec<_>>().join("; ")
}

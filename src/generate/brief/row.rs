//! A table row's part in a brief.

use super::{section, tagged};
use crate::generate::Job;
use crate::generate::assignment::Assignment;
use crate::generate::input::template;

/// Far below the least that a provider caches.
const SHORT_SPEC_BYTES: usize = 1024;
const LABELS: [&str; 3] = ["Iteration:", "Published at:", "Write to:"];

/// A short spec is filled for each row. A longer one stays in the shared part, where it is cached,
/// and each row gets the lines that change.
pub fn is_filled_whole(job: &Job) -> bool {
    job.batch.is_some() && job.spec.body.len() <= SHORT_SPEC_BYTES
}

pub fn row_part(job: &Job, assignment: &Assignment) -> String {
    if assignment.row.is_none() {
        return String::new();
    }
    let mut text = String::new();
    if is_filled_whole(job) {
        text = format!("\n{}", tagged(&filled(&job.spec.body, assignment)));
    } else {
        let lines = job.spec.body.lines().filter(|line| line.contains('{'));
        let changed = lines.filter_map(|line| {
            Some(filled(line, assignment) + "\n").filter(|it| it.trim_end() != line.trim_end())
        });
        section(
            &mut text,
            "For this variant, the specification's lines with names in braces read:",
            changed,
            usize::MAX,
        );
    }
    text + &unasked_cells(job, assignment)
}

/// The whole row, for a spec that names none of its columns.
pub fn unasked_cells(job: &Job, assignment: &Assignment) -> String {
    let mut text = String::new();
    let row = assignment
        .row
        .iter()
        .filter(|_| job.batch.as_ref().is_some_and(|batch| !batch.is_named_in_spec));
    let cells = row.flat_map(|row| &row.cells).filter(|(_, cell)| !cell.is_empty());
    let lines = cells.map(|(column, cell)| format!("- {column}: {}\n", cell.replace('\n', "\n  ")));
    section(&mut text, "Make it for this:", lines, usize::MAX);
    text
}

pub fn filled(text: &str, assignment: &Assignment) -> String {
    let Some(row) = &assignment.row else { return text.to_owned() };
    let number = assignment.number.to_string();
    let filled =
        template::fill(text, |name| if name == "n" { Some(&number) } else { row.cell(name) });
    // A line of a cell must not pass for one of the brief's own.
    LABELS.iter().fold(filled.into_owned(), |text, label| {
        text.replace(&format!("\n{label}"), &format!("\n> {label}"))
    })
}

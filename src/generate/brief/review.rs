//! The briefs of the agents that make no variant of their own.

use std::path::Path;

use super::{delivery, direction_part, guidance, material, row_part, tagged};
use crate::agent::Brief;
use crate::gate::{Exhibit, JUDGE_ANSWER, JUDGE_TASK};
use crate::generate::Job;
use crate::generate::assignment::Assignment;
use crate::generate::input::template;
use crate::types::first_bytes;

/// Enough of the guidance for the planner not to contradict its main rules.
const PLANNER_GUIDANCE_BYTES: usize = 16 << 10;
const SAMPLED_ROWS: usize = 4;
const SAMPLED_ROW_BYTES: usize = 400;

/// The part that every planner call of a run gets.
pub fn for_planner(job: &Job) -> String {
    let rows = job.batch.iter().map(|batch| {
        let table = &batch.table;
let named: Vec<_> = template::names(&job.spec.body).map(template::plain_name).collect();
        let sample = (0..table.height()).step_by(table.height().div_ceil(SAMPLED_ROWS).max(1));
        let lines = sample.map(|row| { let mut cells = table.row(row).cells;
cells.retain(|column, _| !batch.is_named_in_spec || named.contains(&template::plain_name(column)));
let row = serde_json::to_string(&cells).unwrap_or_default();
            format!("{}\n", first_bytes(&row, SAMPLED_ROW_BYTES))
        });
        format!(
            "\nIt is a template for each row of a table, so every value must suit every row, and none may \
             choose the subject. Some rows:\n{}",
            lines.collect::<String>()
        )
    });
    format!(
        "You plan how variants of the specification below can differ. You make no variant yourself.\n\n{}{}{}",
        match guidance(job) {
            text if text.len() > PLANNER_GUIDANCE_BYTES =>
                format!("{} [...]\n\n", first_bytes(&text, PLANNER_GUIDANCE_BYTES)),
            text => text,
        },
        tagged(&job.spec.body),
        rows.collect::<String>()
    )
}

/// A judge sees the work and what it was asked to be, and nothing of how it was made.
pub fn for_judge(job: &Job, assignment: &Assignment, work: &Exhibit) -> Brief {
    let note = redo_note(job);
    let direction = direction_part(assignment, |_, _| None).replacen("Your", "The maker's", 1);
    let (number, row) = (assignment.number, row_part(job, assignment));
    Brief {
        shared: format!("{JUDGE_TASK}\n\n{}", material(job)).into(),
        own: format!(
            "Iteration: {number}\n{row}{direction}{note}\nThe work:\n{}\n{JUDGE_ANSWER}\n",
            work.text
        ),
    }
}

/// A polisher with tools finds the work at the path that it is to write. One without is `shown` it.
pub fn for_polish(
    job: &Job,
    assignment: &Assignment,
    instruction: &str,
    destination: &Path,
    shown: Option<&Exhibit>,
) -> Brief {
    let shared = format!(
        "You polish a variant that another agent made to the specification below. It must still meet that \
         specification afterwards. {instruction}\n\n{}\n\n{}",
        delivery(job),
        material(job)
    );
    let work = match shown {
        Some(shown) => format!("The variant as it is now:\n{}", shown.text),
        None => "The variant is at the path below. Read it, and edit it in place.\n".to_owned(),
    };
    let (number, path, row) = (assignment.number, destination.display(), row_part(job, assignment));
    Brief {
        shared: shared.into(),
        own: format!("Iteration: {number}\nPublished at: {path}\n{row}{}\n{work}", redo_note(job)),
    }
}

fn redo_note(job: &Job) -> String {
    let note = job.redo.iter().filter_map(|redo| redo.note.as_ref());
    note.map(|note| format!("\nThe user also asked: {note}\n")).collect()
}

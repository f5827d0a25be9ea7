//! What a maker is told. Pure.
//!
//! Beyond what the user gives, a brief stays under 8 KB however large the folder: each part has its
//! own share.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use super::assignment::Assignment;
use super::direction::ambition;
use super::input::{Reference, template};
use super::memory::{Known, Memory};
use super::{Count, Job, Redo};
use crate::agent::Brief;
use crate::gate::DIRECTORY_REPLY;
use crate::types::{Direction, first_bytes};

const DIGEST_BYTES: usize = 2600;
const WAVE_MATE_BYTES: usize = 900;
const DETAIL_BYTES: usize = 160;
const STAGE_BYTES: usize = 400;
const FEEDBACK_BYTES: usize = 2000;
/// Far below the least that a provider caches.
const SHORT_SPEC_BYTES: usize = 1024;
const SAMPLED_ROWS: usize = 4;
const SAMPLED_ROW_BYTES: usize = 400;

/// What surrounds one maker.
pub struct Setting<'a> {
    pub wave: &'a [Assignment],
    pub memory: &'a Memory,
    /// Where its variant will be published.
    pub destination: &'a Path,
    /// It is told of every earlier variant.
    pub list_all: bool,
}

/// The part that every maker of a run gets, byte for byte.
pub fn shared(job: &Job) -> String {
    if job.small_agent {
        return job.spec.plain_text.clone();
    }
    let delivery = if job.settings.oneshot && job.naming.pattern.is_directory() {
        DIRECTORY_REPLY.to_owned()
    } else if job.settings.oneshot {
        "Reply with the variant's complete content and nothing else.".to_owned()
    } else {
        format!(
            "Write the variant at the exact path given to you, and write nowhere else. It will be moved to the path \
             where it is published, so relative links and imports must hold from there. You may read, list and search the \
             project, whose root is {}. Nobody will answer questions. Write each file whole, in one call. Once the variant is written, stop with one short sentence.",
            job.guidance.root.display()
        )
    };
    let references = job.references.iter().map(|Reference { name, text }| {
        format!("<reference file={name:?}>\n{}\n</reference>\n\n", text.trim_end())
    });
    format!(
        "You are making one variant of the specification below. Other agents make the others, each with a direction \
         of its own. Meet every requirement of the specification, and let your direction decide what it leaves open; \
         where the two conflict, the specification wins. Differ from the other variants in concept and structure, not \
         only in surface. The name and number are already decided. {delivery}\n\n{}{}{}",
        job.guidance.text,
        references.collect::<String>(),
        if is_filled_whole(job) { String::new() } else { tagged(&job.spec.body) }
    )
}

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
        "You plan how variants of the specification below can differ. You make no variant yourself.\n\n{}{}",
        tagged(&job.spec.body),
        rows.collect::<String>()
    )
}

/// One maker's whole brief.
pub fn compose(
    job: &Job,
    shared: &Arc<str>,
    assignment: &Assignment,
    setting: &Setting<'_>,
) -> Brief {
    if !job.small_agent {
        return Brief { shared: shared.clone(), own: own(job, assignment, setting) };
    }
    let note = job.redo.as_ref().and_then(|redo| redo.note.as_deref()).unwrap_or_default();
    let spec = filled(shared, assignment) + &unasked_cells(job, assignment);
    Brief { shared: spec.into(), own: format!("{} {note}", plain(&assignment.direction)) }
}

fn own(job: &Job, assignment: &Assignment, setting: &Setting<'_>) -> String {
    let &Setting { wave, memory, destination, list_all } = setting;
    let mut text =
        format!("Iteration: {}\nPublished at: {}\n", assignment.number, destination.display());
    text += &row_part(job, assignment);
    if !job.naming.required_files.is_empty() {
        section(
            &mut text,
            "The directory must hold:",
            job.naming.required_files.iter().map(|file| format!("- {file}\n")),
            usize::MAX,
        );
    }
    let values =
        assignment.direction.iter().map(|(axis, value)| match memory.picker.detail(axis, value) {
            Some(detail) => format!("- {axis}: {value} ({})\n", first_bytes(detail, DETAIL_BYTES)),
            None => format!("- {axis}: {value}\n"),
        });
    section(&mut text, "Your direction:", values, usize::MAX);
    let stages =
        job.spec.stages_for(assignment.number).into_iter().map(|stage| format!("- {stage}\n"));
    section(&mut text, "At this number the specification asks for:", stages, STAGE_BYTES);
    if job.settings.count == Count::Infinite {
        let _ = writeln!(text, "\nThis is wave {}. {}", assignment.wave, ambition(assignment.wave));
    }
    let mates = wave
        .iter()
        .filter(|mate| mate.slot != assignment.slot && mate.row_key() == assignment.row_key())
        .map(|mate| format!("- {}\n", mate.direction));
    section(
        &mut text,
        "Others in your wave have these directions, so leave them:",
        mates,
        WAVE_MATE_BYTES,
    );
    let heading = "These variants exist already, so repeat none of their ideas:";
    let known: Box<dyn Iterator<Item = &Known>> = match memory.siblings(assignment) {
        Some(siblings) => Box::new(siblings),
        None if list_all => Box::new(memory.digest.all().iter()),
        None => Box::new(
            memory.digest.relevant_to(&assignment.direction, job.settings.wave_size.min(5)),
        ),
    };
    let others = known.filter(|known| known.name != assignment.name).map(Known::line);
    section(&mut text, heading, others, if list_all { usize::MAX } else { DIGEST_BYTES });
    text.extend(job.redo.iter().map(|redo| redo_part(redo, job.settings.oneshot)));
    if let Some(feedback) = &assignment.feedback {
        let _ = write!(
            text,
            "\nThe last attempt was rejected. Start afresh, and avoid its fault:\n{}",
            quote(feedback)
        );
    }
    text
}

/// A short spec is filled for each row. A longer one stays in the shared part, where it is cached,
/// and each row gets the lines that change.
fn is_filled_whole(job: &Job) -> bool {
    job.batch.is_some() && job.spec.body.len() <= SHORT_SPEC_BYTES
}

fn row_part(job: &Job, assignment: &Assignment) -> String {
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
fn unasked_cells(job: &Job, assignment: &Assignment) -> String {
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

fn filled(text: &str, assignment: &Assignment) -> String {
    let Some(row) = &assignment.row else { return text.to_owned() };
    let number = assignment.number.to_string();
    template::fill(text, |name| if name == "n" { Some(&number) } else { row.cell(name) })
        .into_owned()
}

fn redo_part(redo: &Redo, is_oneshot: bool) -> String {
    let Some(note) = &redo.note else {
        return "\nThe user has asked for this variant again. Make it afresh, and better.\n"
            .to_owned();
    };
    let old = match &redo.old_text {
        Some(text) if is_oneshot => {
            format!("It is now:\n<current>\n{}\n</current>\n", text.trim_end())
        }
        _ if is_oneshot => String::new(),
        _ => "You can read the current one at the path where it is published. ".to_owned(),
    };
    let note: String = note.lines().map(|line| format!("> {line}\n")).collect();
    format!(
        "\nThe user has asked for this variant again. {old}Their note comes before your direction:\n{note}"
    )
}

fn tagged(spec: &str) -> String {
    format!("<specification>\n{}\n</specification>\n", spec.trim_end_matches('\n'))
}

/// A small model copies labels and lists into its work, so it gets a short sentence for each axis.
fn plain(direction: &Direction) -> String {
    let sentences = direction.iter().map(|(axis, value)| {
        let axis = axis.to_lowercase();
        let subjects = ["subject", "topic", "theme", "image", "motif", "object"];
        match axis.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u', 'i'])) {
            stem if subjects.contains(&stem.unwrap_or(&axis)) => format!("Make it about {value}."),
            Some(_) => format!("From the {axis}, use {value}."),
            None => format!("The {axis} is {value}."),
        }
    });
    sentences.collect::<Vec<_>>().join(" ")
}

/// Appends as many of `lines` as fit in `room`, under a heading unless there are none.
fn section(text: &mut String, heading: &str, lines: impl Iterator<Item = String>, room: usize) {
    let mut used = 0;
    let fitting = lines.take_while(|line| {
        used += line.len();
        used <= room
    });
    let body: String = fitting.collect();
    if !body.is_empty() {
        let _ = write!(text, "\n{heading}\n{body}");
    }
}

/// Marks each line as a quotation, so that none can pass for an instruction such as `Write to:`.
/// If there is too much, the first line and the last ones are kept.
fn quote(feedback: &str) -> String {
    let lines = feedback.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let mut lines: Vec<_> = lines.map(|line| format!("> {}\n", line.replace('\0', ""))).collect();
    while lines.len() > 2 && lines.iter().map(String::len).sum::<usize>() > FEEDBACK_BYTES {
        lines.remove(1);
    }
    lines.concat()
}

//! What a maker is told. Pure.
//!
//! Beyond the spec and the project's guidance, a brief stays under 8 KB however large the folder: each part has its own share.

use std::fmt::Write;
use std::path::Path;

use super::assignment::Assignment;
use super::direction::ambition;
use super::memory::{Known, Memory};
use super::{Count, Job};
use crate::types::{Direction, first_bytes};

const DIGEST_BYTES: usize = 2600;
const WAVE_MATE_BYTES: usize = 900;
const DETAIL_BYTES: usize = 160;
const STAGE_BYTES: usize = 400;
const FEEDBACK_BYTES: usize = 2000;

/// The part that every maker of a run gets, byte for byte.
pub fn shared(job: &Job) -> String {
    if job.small_agent {
        return job.spec.plain_text.clone();
    }
    let delivery = if job.settings.oneshot {
        "Reply with the variant's complete content and nothing else.".to_owned()
    } else {
        format!(
            "Write the variant at the exact path given to you, and write nowhere else. It will be moved to the path \
             where it is published, so relative links and imports must hold from there. You may read, list and search the \
             project, whose root is {}. Nobody will answer questions. Write each file whole, in one call. Once the variant is written, stop with one short sentence.",
            job.guidance.root.display()
        )
    };
    format!(
        "You are making one variant of the specification below. Other agents make the others, each with a direction \
         of its own. Meet every requirement of the specification, and let your direction decide what it leaves open; \
         where the two conflict, the specification wins. Differ from the other variants in concept and structure, not \
         only in surface. The name and number are already decided. {delivery}\n\n{}<specification>\n{}\n</specification>\n",
        job.guidance.text,
        job.spec.body.trim_end_matches('\n')
    )
}

/// One maker's own part. `wave` is every number and direction in its wave.
pub fn own(
    job: &Job,
    assignment: &Assignment,
    wave: &[(u64, Direction)],
    memory: &Memory,
    destination: &Path,
    list_all: bool,
) -> String {
    if job.small_agent {
        return plain(&assignment.direction);
    }
    let mut text =
        format!("Iteration: {}\nPublished at: {}\n", assignment.number, destination.display());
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
        .filter(|(number, _)| *number != assignment.number)
        .map(|(_, direction)| format!("- {direction}\n"));
    section(
        &mut text,
        "Others in your wave have these directions, so leave them:",
        mates,
        WAVE_MATE_BYTES,
    );
    let heading = "These variants exist already, so repeat none of their ideas:";
    if list_all {
        section(&mut text, heading, memory.digest.all().iter().map(Known::line), usize::MAX);
    } else {
        let relevant =
            memory.digest.relevant_to(&assignment.direction, job.settings.wave_size.min(5));
        section(&mut text, heading, relevant.map(Known::line), DIGEST_BYTES);
    }
    if let Some(feedback) = &assignment.feedback {
        let _ = write!(
            text,
            "\nThe last attempt was rejected. Start afresh, and avoid its fault:\n{}",
            quote(feedback)
        );
    }
    text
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

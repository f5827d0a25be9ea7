//! What agents are told.
//!
//! Beyond what the user gives, a brief stays under 8 KB however large the folder: each part has its
//! own share.

mod review;
mod row;

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

pub use review::{for_judge, for_planner, for_polish};
use row::{filled, is_filled_whole, row_part, unasked_cells};

use super::assignment::Assignment;
use super::direction::ambition;
use super::input::Reference;
use super::memory::{Known, Memory};
use super::{Count, Job, Redo};
use crate::agent::Brief;
use crate::gate::{DIRECTORY_REPLY, Exhibit};
use crate::types::{Direction, first_bytes, one_line};

/// Of the 8 KB, what the fixed instructions and the path to write leave.
const OWN_BYTES: usize = 6700;
const DIGEST_BYTES: usize = 2600;
const WAVE_MATE_BYTES: usize = 900;
const LEAST_MATE_BYTES: usize = 36;
const DETAIL_BYTES: usize = 120;
const STAGE_BYTES: usize = 400;
const FEEDBACK_BYTES: usize = 2000;
const TASTE_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 400;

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
    format!(
        "You are making one variant of the specification below. Other agents make the others, each with a direction \
         of its own. Meet every requirement of the specification, and let your direction decide what it leaves open; \
         where the two conflict, the specification wins. Differ from the other variants in concept and structure, not \
         only in surface. The name and number are already decided. {}\n\n{}",
        delivery(job),
        material(job)
    )
}

/// How a variant is handed in.
fn delivery(job: &Job) -> String {
    if job.settings.oneshot && job.naming.pattern.is_directory() {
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
    }
}

/// What a variant has to follow: the guidance and the spec.
fn material(job: &Job) -> String {
    guidance(job) + &if is_filled_whole(job) { String::new() } else { tagged(&job.spec.body) }
}

/// The project's conventions and skills, and the references.
fn guidance(job: &Job) -> String {
    let references = job.references.iter().map(|Reference { name, text }| {
        format!("<reference file={name:?}>\n{}\n</reference>\n\n", text.trim_end())
    });

    [job.guidance.text.clone()].into_iter().chain(references).collect()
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
    let row = row_part(job, assignment);
    text += &row;
    if !job.naming.required_files.is_empty() {
        section(
            &mut text,
            "The directory must hold:",
            job.naming.required_files.iter().map(|file| format!("- {file}\n")),
            usize::MAX,
        );
    }
    text += &direction_part(assignment, |axis, value| memory.picker.detail(axis, value));
    let stages =
        job.spec.stages_for(assignment.number).into_iter().map(|stage| format!("- {stage}\n"));
    section(&mut text, "At this number the specification asks for:", stages, STAGE_BYTES);
    if job.settings.count == Count::Infinite {
        let _ = writeln!(text, "\nThis is wave {}. {}", assignment.wave, ambition(assignment.wave));
    }
    let mates = wave
        .iter()
        .filter(|mate| mate.slot != assignment.slot && mate.row_key() == assignment.row_key());
    let share =
        (WAVE_MATE_BYTES / mates.clone().count().max(1)).max(LEAST_MATE_BYTES) - "- \n".len();
    let mates =
        mates.map(|mate| format!("- {}\n", first_bytes(&mate.direction.to_string(), share)));
    section(
        &mut text,
        "Others in your wave have these directions, so leave them:",
        mates,
        WAVE_MATE_BYTES,
    );
    text += &taste_part(job, assignment, memory, destination);
    let heading = "These variants exist already, so repeat none of their ideas:";
    let known: Box<dyn Iterator<Item = &Known>> = match memory.siblings(assignment) {
        Some(siblings) => Box::new(siblings),
        None if list_all => Box::new(memory.digest.all().iter()),
        None => Box::new(
            memory.digest.relevant_to(&assignment.direction, job.settings.wave_size.min(5)),
        ),
    };
    let others = known.filter(|known| known.name != assignment.name).map(Known::line);
    let feedback = assignment.feedback.as_deref().map_or_else(String::new, |feedback| {
        format!(
            "\nThe last attempt was rejected. Start afresh, and avoid its fault:\n{}",
            quote(feedback)
        )
    });
    let left = OWN_BYTES.saturating_sub(text.len() - row.len() + feedback.len());
    section(&mut text, heading, others, if list_all { usize::MAX } else { DIGEST_BYTES.min(left) });
    text.extend(job.redo.iter().map(|redo| redo_part(redo, job.settings.oneshot)));
    text + &feedback
}

fn direction_part<'a>(
    assignment: &Assignment,
    detail: impl Fn(&str, &str) -> Option<&'a str>,
) -> String {
    let values = assignment.direction.iter().map(|(axis, value)| match detail(axis, value) {
        Some(detail) => format!("- {axis}: {value} ({})\n", first_bytes(detail, DETAIL_BYTES)),
        None => format!("- {axis}: {value}\n"),
    });
    let mut text = String::new();
    section(&mut text, "Your direction:", values.map(|line| filled(&line, assignment)), usize::MAX);
    text
}

fn taste_part(job: &Job, assignment: &Assignment, memory: &Memory, destination: &Path) -> String {
    let mut text = String::new();
    for parent in assignment.parents.iter().filter_map(|name| memory.taste.parent_named(name)) {
        let path = destination.with_file_name(&parent.name);
        let sight = match job.settings.oneshot {
            true => format!(
                "It begins:\n> {}\n",
                first_bytes(
                    &one_line(first_bytes(&Exhibit::of(&path).text, 8 * EXCERPT_BYTES)),
                    EXCERPT_BYTES
                )
            ),
            false => format!("You can read it at {}.\n", path.display()),
        };
        let _ = write!(
            text,
            "\nThe user liked this variant:\n{}Yours descends from it: keep its spirit and what your direction shares with it, \
             but make a new work, with its own title, structure and words. {sight}",
            parent.line()
        );
    }
    let unliked = memory.taste.unliked.iter().map(Known::line);
    section(&mut text, "The user did not like these, so stay far from them:", unliked, TASTE_BYTES);
    text
}

fn redo_part(redo: &Redo, is_oneshot: bool) -> String {
    let Some(note) = &redo.note else {
        return "\nThe user has asked for this variant again. Make it afresh, and better.\n"
            .to_owned();
    };
    let old = match &redo.old_text {
        Some(text) if is_oneshot => {
            format!("It is now:\n{text}")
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
///
/// An image comes last, and as an addition: "Make it about" would displace the spec's own subject.
fn plain(direction: &Direction) -> String {
    let (mut sentences, mut images) = (Vec::new(), Vec::new());
    for (axis, value) in direction.iter() {
        let axis = axis.to_lowercase();
        let singular = axis.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u', 'i']));
        match singular.unwrap_or(&axis) {
            "image" | "motif" | "object" => images.push(format!("It is also about {value}.")),
            "subject" | "topic" | "theme" => sentences.push(format!("Make it about {value}.")),
            _ if singular.is_some() => sentences.push(format!("From the {axis}, use {value}.")),
            _ => sentences.push(format!("The {axis} is {value}.")),
        }
    }
    [sentences, images].concat().join(" ")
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

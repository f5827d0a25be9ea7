//! What an agent program is doing: news for the display, and a log to keep beside rejected work.

use super::Progress;
use crate::process::Tail;
use crate::types::{first_bytes, one_line};

const MAX_LOG_LINE_BYTES: usize = 2000;

pub struct Activity<'a> {
    pub report: &'a (dyn Fn(Progress) + Sync),
    log: Tail,
}

impl<'a> Activity<'a> {
    pub fn new(report: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { report, log: Tail::default() }
    }

    pub fn doing(&self, what: &str) {
        (self.report)(Progress::Doing(one_line(first_bytes(what, 120))));
    }

    pub fn notice(&mut self, text: &str) {
        self.note("notice", text);
        (self.report)(Progress::Notice(one_line(text)));
    }

    pub fn note(&mut self, label: &str, text: &str) {
        let line = one_line(&format!("{label}: {}", first_bytes(text, MAX_LOG_LINE_BYTES)));
        self.log.push(format!("{line}\n").as_bytes());
    }

    /// Tells of a tool call.
    pub fn uses(&mut self, tool: &str, target: Option<&str>) {
        self.note(tool, target.unwrap_or_default());
        self.doing(&describe(tool, target));
    }

    pub fn into_log(self) -> String {
        self.log.into_text()
    }
}

/// What a tool call is doing, in a few words.
pub fn describe(tool: &str, target: Option<&str>) -> String {
    let file = target.and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    match tool {
        "Write" | "write" | "write_file" => format!("writing {file}"),
        "Edit" | "edit" | "replace" => format!("editing {file}"),
        "Read" | "read" | "read_file" => format!("reading {file}"),
        "Glob" | "Grep" | "glob" => "searching the project".to_owned(),
        _ => format!("using {tool}"),
    }
}

/// A program's own words, cut down for a message.
pub fn quote(text: &str) -> String {
    one_line(first_bytes(text, 300))
}

//! Finds whatever looks like a file or a directory in a spec, and notes how it stands there.

use std::sync::LazyLock;

use regex::Regex;

use super::cues::Cue;
use crate::generate::naming::{PLACEHOLDER, is_known_extension};
use crate::types::{first_bytes, last_bytes};

/// No spec needs more, and each costs a compiled pattern at worst.
const MAX_MENTIONS: usize = 2000;
/// How much of the text beside a name is searched for cues.
const CONTEXT_BYTES: usize = 160;

/// A path in the text, with or without placeholders.
#[derive(Clone, Debug)]
pub struct Mention {
    pub path: String,
    /// Counted from 1 in the whole file.
    pub line: usize,
    /// The line of the heading or sentence that introduces it.
    pub lead: usize,
    /// How plainly the words before it say that it names the output, from 0 to 3.
    pub label: u8,
    /// Only markers stand before it on its line.
    pub leads_line: bool,
    /// It follows a colon, or stands in a row of names.
    pub is_enumerated: bool,
    /// The words before it speak of files or output.
    pub is_announced: bool,
    /// The words before it speak of a directory.
    pub is_called_directory: bool,
    /// It is an input, a by-product, or a name to avoid.
    pub is_other: bool,
    pub is_optional: bool,
    pub in_fence: bool,
}

impl Mention {
    /// Whether some part of the path varies.
    pub fn is_template(&self) -> bool {
        VARYING.is_match(&self.path)
    }
}

static VARYING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(PLACEHOLDER).expect("a valid expression"));

/// The mentions in `body`, whose first line is `first_line` of the file. Source code is skipped.
pub fn all_in(body: &str, first_line: usize) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut fence: Option<(&str, bool)> = None;
    let (mut heading, mut lead) = ("", (0, ""));
    for (text, line) in body.lines().zip(first_line..) {
        let trimmed = text.trim();
        let info = trimmed.trim_start_matches(['`', '~']);
        let marks = &trimmed[..trimmed.len() - info.len()];
        if marks.len() >= 3 && !info.contains('`') {
            fence = match fence {
                None => Some((marks, is_source_code(info.trim()))),
                Some((opening, _)) if info.is_empty() && marks.starts_with(opening) => None,
                open => open,
            };
            continue;
        } else if fence.is_some_and(|(_, is_code)| is_code) || mentions.len() >= MAX_MENTIONS {
            continue;
        }
        let text =
            first_bytes(text, 2000).replace("\\_", "_").replace("\\[", "[").replace("\\]", "]");
        let place = Place { line, heading, lead, in_fence: fence.is_some() };
        let found = place.mentions(&text);
        let is_item = trimmed.starts_with(['-', '+', '|'])
            || trimmed.starts_with("* ")
            || trimmed.starts_with(char::is_numeric);
        if fence.is_none() && trimmed.starts_with('#') && found.is_empty() {
            (heading, lead) = (first_bytes(trimmed, CONTEXT_BYTES), (line, ""));
        } else if fence.is_none()
            && !trimmed.is_empty()
            && !found.first().is_some_and(|first| first.leads_line)
        {
            let introduces =
                trimmed.trim_end_matches('*').ends_with([':', '：']) || trimmed.ends_with("**");
            if introduces || !is_item {
                lead = (line, if introduces { last_bytes(trimmed, CONTEXT_BYTES) } else { "" });
            }
        }
        mentions.extend(found);
    }
    mentions
}

fn is_source_code(language: &str) -> bool {
    !["", "text", "txt", "plain", "plaintext", "tree", "bash", "sh", "shell", "console"]
        .contains(&language)
}

/// Where a line stands.
struct Place<'a> {
    line: usize,
    heading: &'a str,
    lead: (usize, &'a str),
    in_fence: bool,
}

impl Place<'_> {
    fn mentions(&self, text: &str) -> Vec<Mention> {
        let paths = paths_in(text);
        let mut mentions = Vec::new();
        let Some((first, _)) = paths.first() else { return mentions };
        let opening = last_bytes(&text[..first.start], CONTEXT_BYTES);
        for (index, (range, path)) in paths.iter().enumerate() {
            let start = index.checked_sub(1).map_or(0, |previous| paths[previous].0.end);
            let end = paths.get(index + 1).map_or(text.len(), |(next, _)| next.start);
            let before = last_bytes(&text[start..range.start], CONTEXT_BYTES);
            let after = first_bytes(&text[range.end..end], CONTEXT_BYTES);
            // "a.css, and optionally b.js": what follows the comma belongs to the next name.
            let remark = if end < text.len() {
                after.split([',', ';']).next().unwrap_or(after)
            } else {
                after
            };
            let sentence = before.rsplit(". ").next().unwrap_or(before);
            // A name in a row of names shares the words before the first.
            let words = if sentence.chars().filter(|c| c.is_alphabetic()).count() <= 4 {
                opening
            } else {
                sentence
            };
            let is_bare = !opening.contains(char::is_alphabetic);
            let around = [words, self.lead.1, self.heading];
            let says = |cue: Cue| around.iter().any(|text| cue.is_in(text));
            let label = match () {
                () if Cue::Naming.is_in(words) => 3,
                () if says(Cue::Naming) => {
                    if is_bare {
                        3
                    } else {
                        2
                    }
                }
                () => u8::from(says(Cue::Output)),
            };
            let follows_colon = words
                .trim_end_matches([' ', '*', '`', '_', '"', '\u{a0}'])
                .ends_with([':', '：', '|']);
            let is_other = |text: &str| Cue::Other.is_in(text) && !Cue::Naming.is_in(text);
            mentions.push(Mention {
                path: path.clone(),
                line: self.line,
                lead: self.lead.0,
                label,
                leads_line: index == 0 && is_bare,
                is_enumerated: follows_colon || paths.len() > 1,
                is_announced: label > 0 || says(Cue::Directory),
                is_called_directory: Cue::Directory.is_in(if is_bare {
                    self.lead.1
                } else {
                    words
                }) || is_bare && Cue::Directory.is_in(self.heading),
                is_other: Cue::Other.is_in(words)
                    || is_other(self.lead.1)
                    || label < 3 && is_other(self.heading),
                is_optional: says(Cue::Optional) || Cue::Optional.is_in(remark),
                in_fence: self.in_fence,
            });
        }
        mentions
    }
}

/// The path-like words of a line, each with its place.
fn paths_in(text: &str) -> Vec<(std::ops::Range<usize>, String)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?:{PLACEHOLDER}|\.\([a-z|]+\)|://|[\w./~#$*-])+"))
            .expect("a valid expression")
    });
    let mut paths = Vec::new();
    for word in WORD.find_iter(text).filter(|word| !word.as_str().contains("://")) {
        let is_quoted = text[..word.start()].ends_with('`') && text[word.end()..].starts_with('`');
        let name = if is_quoted { word.as_str() } else { unwrapped(word.as_str()) };
        // Calls and links look like names with extensions and placeholders.
        if text[word.end()..].starts_with('(') && !word.as_str().ends_with('*') || name.len() > 250
        {
            continue;
        }
        let path = with_placeholders(name);
        if is_path(&path, is_quoted) {
            paths.push((word.range(), path));
        }
    }
    paths
}

/// A word without the emphasis, the full stop and the unspaced Chinese or Japanese around it.
fn unwrapped(word: &str) -> &str {
    static IN_UNSPACED_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]";
        Regex::new(&format!(r"^(?:{unspaced}+([a-zA-Z].*?)|(.*?))(\.[a-zA-Z0-9]+|/){unspaced}*$"))
            .expect("a valid expression")
    });
    let word = word.trim_start_matches('*').trim_end_matches('.');
    let bare = word.trim_end_matches('*');
    let word = if bare.ends_with('.') && (word.len() - bare.len()) % 2 == 1 {
        &word[..=bare.len()]
    } else {
        bare.trim_end_matches('.')
    };
    let span = IN_UNSPACED_TEXT
        .captures(word)
        .and_then(|found| Some(found.get(1).or(found.get(2))?.start()..found.get(3)?.end()));
    span.map_or(word, |span| &word[span])
}

/// Puts brackets around the bare placeholders of `card_N.html`, `card_###.html` and `card_$i.html`.
fn with_placeholders(path: &str) -> String {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?<before>\w[_-]v?)(?<label>N+|XX+|X|nn+|n|xxx?|#+|NUM|NUMBER|ITERATION)(?<after>[_./-]|$)",
            r"|(?<before2>[a-z]|^|/)(?<label2>NN+|XXX?|##+)(?<after2>[_./-])",
            r"|(?<before3>[a-z])(?<label3>N)(?<after3>[./])|\$(?<variable>[a-zA-Z]+(?:_[A-Z]+)*)"
        ))
        .expect("a valid expression")
    });
    let bracketed = "${before}${before2}${before3}{${label}${label2}${label3}${variable}}${after}${after2}${after3}";
    let is_numbered = path.rsplit('/').any(|name| {
        VARYING.is_match(name)
            && name
                .parse()
                .is_ok_and(|pattern: crate::generate::naming::Pattern| pattern.has_number())
    });
    if !BARE.is_match(path) || is_numbered {
        path.to_owned()
    } else {
        BARE.replace_all(path, bracketed).into_owned()
    }
}

fn is_path(path: &str, is_quoted: bool) -> bool {
    let is_template = VARYING.is_match(path);
    let fixed = VARYING.replace_all(path, "\0");
    if path.ends_with('/') {
        return fixed.contains(|c: char| c.is_alphabetic() || c == '\0');
    }
    match fixed.rsplit_once('.') {
        Some(("", _)) => false,
        Some((_, "*" | "\0" | "ext")) => is_template,
        // Names of libraries, such as Three.js, are no files.
        Some((stem, "js"))
            if !is_quoted && !is_template && stem.starts_with(char::is_uppercase) =>
        {
            false
        }
        Some((_, extension)) => {
            let could_be = extension.len() <= 8
                && extension.chars().all(|c| c.is_ascii_lowercase() || "(|)".contains(c));
            is_known_extension(extension) || is_template && is_quoted && could_be
        }
        None if is_template => {
            fixed.contains(char::is_alphabetic) && (is_quoted || fixed.contains(['_', '-']))
        }
        None => ["Dockerfile", "Makefile", "LICENSE"].contains(&path),
    }
}

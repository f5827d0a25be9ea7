//! The spec for a model so small that it would copy a file name, or use every option at once.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::mention::LINE_BYTES;
use super::paths::paths_in;
use crate::types::first_bytes;

/// The sentences that name files on line `index` of `body`, counted from 0.
pub fn naming_span(body: &str, index: usize) -> Range<usize> {
    let start: usize = body.split_inclusive('\n').take(index).map(str::len).sum();
    let line =
        first_bytes(body[start..].split_inclusive('\n').next().unwrap_or_default(), LINE_BYTES);
    let path = paths_in(line).first().map_or(0, |(span, _)| span.start);
    let mut sentences = line.split_sentence_bound_indices();
    let (offset, sentence) =
        sentences.find(|(offset, sentence)| offset + sentence.len() > path).unwrap_or((0, line));
    let is_last = offset + sentence.len() == line.len();
    // The line's break stays if some of its words do.
    let length = if is_last && offset > 0 { sentence.trim_end().len() } else { sentence.len() };
    start + offset..start + offset + length
}

/// `body` without `spans`, and without the headings that this leaves empty. If nothing else is
/// left, it is `body`.
pub fn without(body: &str, mut spans: Vec<Range<usize>>) -> String {
    /// Marks where text was cut. A spec that holds it is refused as binary.
    const CUT: char = '\0';
    spans.sort_by_key(|span| span.start);
    let mut marked = String::new();
    let mut done = 0;
    for span in spans {
        marked += &body[done..span.start.max(done)];
        marked.push(CUT);
        marked += &body[span.start + body[span.clone()].trim_end_matches('\n').len()..span.end];
        done = done.max(span.end);
    }
    marked += &body[done..];
    let mut kept: Vec<String> = Vec::new();
    let mut has_lost = false;
    for line in marked.lines().chain(["# "]) {
        if has_lost && heading_level(line) > 0 {
            let has_text =
                |kept: &String| !kept.is_empty() && heading_level(kept) < heading_level(line);
            kept.truncate(kept.iter().rposition(has_text).map_or(1, |last| last + 1));
            kept.push(String::new());
        }
        if line.contains(CUT) && !line.contains(char::is_alphabetic) {
            has_lost = true;
        } else if !line.trim().is_empty() {
            has_lost = false;
            kept.push(line.replace(CUT, "").trim_end().to_owned());
        } else if kept.last().is_some_and(|last| !last.is_empty()) {
            kept.push(String::new());
        }
    }
    kept.pop();
    let plain = kept.join("\n");
    if plain.trim().is_empty() { body.trim() } else { plain.trim() }.to_owned()
}

fn heading_level(line: &str) -> usize {
    let text = line.trim_start_matches('#');
    if text.starts_with(' ') { line.len() - text.len() } else { 0 }
}

//! Finds the variant in a one-shot reply, which models wrap in a fence and in pleasantries.

use std::sync::LazyLock;

use regex::Regex;

use super::Rejection;
use crate::types::Reason;

const PROSE: [&str; 5] = ["md", "markdown", "mdx", "txt", "text"];
const MARKUP: [&str; 5] = ["html", "htm", "xhtml", "svg", "xml"];
/// More than this around a fence is the document itself, and the fence is an example in it.
const MAX_CHATTER_BYTES: usize = 400;

static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\A(?:(?:sure|certainly|of course)\W+)?here(?:'s|’s| is) (?:the|your|a|an|my) [^\n]{0,120}:\s*\n";
    Regex::new(pattern).expect("the pattern is valid")
});

static SIGN_OFF: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\n\s*\n(?:---+\s*\n)?(?:let me know if you(?:['’]d| would) like|would you like me to|i hope you (?:like|enjoy) (?:it|this))[^\n]*\s*\z";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A line that opens or closes a fenced block.
struct Fence<'a> {
    start: usize,
    end: usize,
    marks: &'a str,
    language: &'a str,
}

/// The content for a file with this extension. A reply with no wrapping is returned as it is.
pub fn unwrap_reply(reply: &str, extension: &str) -> Result<String, Rejection> {
    let fences = fences(reply);
    let content = match extension {
        _ if PROSE.contains(&extension) => unwrap_prose(reply, &fences, extension),
        _ if MARKUP.contains(&extension) => {
            unwrap_delimited(reply, &fences, extension, &['<'], &['>'])?
        }
        "json" | "jsonl" => unwrap_delimited(reply, &fences, extension, &['{', '['], &['}', ']'])?,
        _ => unwrap_code(reply, &fences, extension)?,
    };
    let needs_line_end = content.len() < reply.len() && !content.ends_with('\n');
    Ok(if needs_line_end { format!("{content}\n") } else { content.to_owned() })
}

/// One file of several, without a fence that wraps exactly all of it. Markdown may well be one
/// example, so there the fence must say that it holds Markdown.
pub fn without_fence<'a>(content: &'a str, extension: &str) -> &'a str {
    let [first, .., last] = &fences(content)[..] else { return content };
    let is_whole =
        content[..first.start].trim().is_empty() && content[last.end..].trim().is_empty();
    let is_markdown = |name: &str| PROSE.contains(&name) && name.starts_with('m');
    let is_wrapper = !is_markdown(extension) || is_markdown(&first.language.to_lowercase());
    if is_whole && is_wrapper && last.closes(first) {
        &content[first.end..last.start]
    } else {
        content
    }
}

/// Prose keeps its own fences, so only one that wraps the whole document comes off.
fn unwrap_prose<'a>(reply: &'a str, fences: &[Fence<'_>], extension: &str) -> &'a str {
    if let [first, inner @ .., last] = fences {
        let (inside, outside) =
            (&reply[first.end..last.start], [&reply[..first.start], &reply[last.end..]].concat());
        let is_chatter = introduces(&reply[..first.start])
            && outside.trim().len() <= MAX_CHATTER_BYTES
            && !outside.lines().any(|line| line.starts_with('#'));
        let language = first.language.to_lowercase();
        // Markdown shows plain text in such fences, so there they wrap only the bulk of a reply.
        let is_wrapper = match language.as_str() {
            "txt" | "text" if !extension.starts_with('m') => true,
            "" | "txt" | "text" => {
                outside.trim().len() < inside.len()
                    && inner.first().is_none_or(|next| !next.closes(first))
            }
            language => PROSE.contains(&language),
        };
        if is_chatter && is_wrapper && last.closes(first) {
            return inside;
        }
    }
    let Some(lead_in) = LEAD_IN.find(reply) else { return reply };
    let rest = &reply[lead_in.end()..];
    SIGN_OFF.find(rest).map_or(rest, |sign_off| &rest[..sign_off.start()])
}

/// Whether the text before a fence is words to the reader. Bare source may hold a fence of its
/// own, in a comment, a string or a here-document.
fn introduces(before: &str) -> bool {
    let before = before.trim();
    let is_source = |line: &str| {
        line.starts_with([' ', '\t'])
            || ["\"\"\"", "'''", "<<", "/*", "#!"].iter().any(|mark| line.contains(mark))
            || line.trim_end().ends_with([';', '{'])
            || line.matches('`').count() % 2 == 1
    };
    !before.starts_with("---") && !before.starts_with("+++") && !before.lines().any(is_source)
}

/// For formats with known first and last characters, which need no fence to be found.
fn unwrap_delimited<'a>(
    reply: &'a str,
    fences: &[Fence<'_>],
    extension: &str,
    openers: &[char],
    closers: &[char],
) -> Result<&'a str, Rejection> {
    let start = lines(reply)
        .find(|(_, line)| line.trim_start().starts_with(openers))
        .map(|(start, _)| start);
    if fences.first().is_some_and(|fence| start.is_none_or(|start| fence.start < start)) {
        return best_block(reply, fences, extension);
    }
    let last = lines(reply).filter(|(_, line)| line.trim_end().ends_with(closers)).last();
    let end = last.map_or(reply.len(), |(start, line)| start + line.len());
    let start = start.filter(|&start| start < end).unwrap_or(0);
    // What follows the last whole line is chatter only if it is no part of a document cut short.
    let is_cut =
        reply[end..].contains(openers) || reply[end..].trim_start().starts_with(['"', ',']);
    Ok(if is_cut { &reply[start..] } else { &reply[start..end] })
}

fn unwrap_code<'a>(
    reply: &'a str,
    fences: &[Fence<'_>],
    extension: &str,
) -> Result<&'a str, Rejection> {
    match fences.first() {
        Some(first) if introduces(&reply[..first.start]) => best_block(reply, fences, extension),
        _ => Ok(reply),
    }
}

/// The largest fenced block, preferring those labelled with the file's own extension.
fn best_block<'a>(
    reply: &'a str,
    fences: &[Fence<'_>],
    extension: &str,
) -> Result<&'a str, Rejection> {
    let mut blocks = Vec::new();
    let mut rest = fences.iter();
    while let Some(open) = rest.next() {
        // A labelled fence inside a block opens an example, which takes the next closing fence.
        let mut depth = 1;
        let close = rest.find(|fence| {
            depth += if fence.closes(open) { -1 } else { i32::from(fence.marks == open.marks) };
            depth == 0
        });
        blocks.push((open, close, close.map_or(reply.len(), |close| close.start) - open.end));
    }
    match blocks
        .into_iter()
        .max_by_key(|&(open, _, size)| (open.language.eq_ignore_ascii_case(extension), size))
    {
        Some((open, Some(close), _)) => Ok(&reply[open.end..close.start]),
        _ => Err(Rejection::new(Reason::Invalid, "the reply ends inside its code fence")),
    }
}

impl Fence<'_> {
    fn closes(&self, open: &Self) -> bool {
        self.language.is_empty() && self.marks.starts_with(open.marks)
    }
}

fn fences(text: &str) -> Vec<Fence<'_>> {
    let found = lines(text).filter_map(|(start, line)| {
        let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (marks, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        let language = info.split_whitespace().next().unwrap_or("");
        (marks.len() >= 3 && !info.contains(mark)).then_some(Fence {
            start,
            end: start + line.len(),
            marks,
            language,
        })
    });
    found.collect()
}

/// Each line with its line end, and its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn wrapping_comes_off() {
        for (extension, reply, content) in [
            ("html", "Here it is:\n\n```html\n<p>a</p>\n```\n\nEnjoy!", "<p>a</p>\n"),
            ("html", "Voilà :\r\n```\r\n<p>a</p>\r\n```\r\n", "<p>a</p>\r\n"),
            ("html", "Sure.\n<html>\n</html>\nI hope that helps.", "<html>\n</html>\n"),
            ("json", "```sh\ncat a-very-long-file-name.json\n```\n```json\n[1]\n```", "[1]\n"),
            ("json", "The records:\n{\n \"a\": 1\n}\nDone.", "{\n \"a\": 1\n}\n"),
            ("py", "Run it:\n```sh\nx\n```\n```python\nprint(12)\n```", "print(12)\n"),
            (
                "py",
                "```python\n\"\"\"\n```sh\nx\n```\n\"\"\"\n```\nBye",
                "\"\"\"\n```sh\nx\n```\n\"\"\"\n",
            ),
            (
                "md",
                "Done:\n```markdown\n# A\n```sh\nls\n```\nEnd\n```\nBye",
                "# A\n```sh\nls\n```\nEnd\n",
            ),
            ("txt", "```\nrain on the roof\n```", "rain on the roof\n"),
            ("md", "Sure! Here is the poem:\n\nRain\n", "Rain\n"),
            ("md", "Here is a poem:\n\nRain\n\nLet me know if you'd like another!", "Rain\n"),
            ("py", "Save it as `a.py`\n```python\nprint(1)\n```", "print(1)\n"),
        ] {
            assert_eq!(unwrap_reply(reply, extension).unwrap(), content);
        }
    }

    #[test]
    fn a_bare_reply_is_left_alone() {
        for (extension, reply) in [
            ("md", "# Guide\n\n```sh\nls\n```\n"),
            ("md", "Run this:\n\n```sh\nls -l /a/long/path\n```\n"),
            ("md", "```\nls -l /a/long/path\n```\nthen\n```\npwd\n```\n"),
            ("txt", "Here is the river, here the stone\nand here the night"),
            ("html", "<html><pre>\n```js\nx\n```\n</pre></html>"),
            ("html", "<div>a</div>\n<div cla"),
            ("sh", "#!/bin/sh\ncat >README.md <<'EOF'\nUsage:\n```sh\nrun\n```\nEOF\n"),
            ("c", "/*\nExample:\n```c\nf();\n```\n*/\nvoid f(void) {}\n"),
            ("md", "---\ntitle: Hi\n---\n```text\na long sample of what the program prints\n```\n"),
            ("md", "The program greets you like this:\n\n```text\nhello\n```\n"),
            ("txt", "Dear Ana,\n\nLet me know if you'd like to come.\n"),
            ("jsonl", "{\"a\": 1}\n{\"a\":"),
            ("py", "def f():\n    \"\"\"\n```py\nf()\n```\n    \"\"\"\n"),
        ] {
            assert_eq!(unwrap_reply(reply, extension).unwrap(), reply);
        }
    }

    #[test]
    fn an_unclosed_fence_is_a_cut_off_reply() {
        assert_eq!(
            unwrap_reply("```js\nfunction a() {", "js").unwrap_err().reason,
            Reason::Invalid
        );
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(512))]

        #[test]
        fn unwrapping_only_ever_cuts(reply in "(```|~~~|\n|\n|md|<|>|\\{|\\]|é| |a){0,30}", extension in "md|html|json|py") {
            if let Ok(content) = unwrap_reply(&reply, &extension) {
                prop_assert!(reply.contains(content.trim_end_matches('\n')));
            }
        }
    }
}

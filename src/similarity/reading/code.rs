//! One forgiving lexer for programs and style sheets. It need not be right, only consistent.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Reading, split_at, split_while};

/// A keyword that is a common name in another language, such as `fn` or `end`, is left out.
static KEYWORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let keywords = "and as assert async await break case catch class continue def defer del do elif
        else enum esac except export extends fi finally for from function if impl import in
        instanceof interface is lambda new not of or pass raise return self struct switch then this
        throw trait try typeof while with yield";
    keywords.split_whitespace().collect()
});
const CONSTANTS: [&str; 6] = ["true", "false", "null", "nil", "none", "undefined"];
const DECLARING: [&str; 5] = ["class", "def", "fn", "func", "function"];
/// This many names in a row are a sentence, as between the tags of JSX.
const SENTENCE_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Css,
    /// Comments begin with `//` or `/*`.
    Slashes,
    /// Comments begin with `#`.
    Hashes,
}

pub fn read(reading: &mut Reading, mut text: &str, syntax: Syntax) {
    let mut previous = '\n';
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return };
        if let Some(rest) = after_comment(text, syntax, previous) {
            text = rest;
            continue;
        }
        text = if let Some((string, rest)) = string(text, previous) {
            reading.push_text(string);
            rest
        } else if syntax == Syntax::Css && (is_in_name(first) || "#-.".contains(first)) {
            css_word(reading, text)
        } else if is_in_name(first) {
            word(reading, text, previous)
        } else {
            let (symbol, rest) = text.split_at(first.len_utf8());
            // Formatters add and drop these.
            let is_optional =
                first == ';' || (first == ',' && rest.trim_start().starts_with([')', ']', '}']));
            if !is_optional {
                reading.push_shape(symbol);
            }
            rest
        };
        previous = first;
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn after_comment(text: &str, syntax: Syntax, previous: char) -> Option<&str> {
    let is_value = "=(,[{+".contains(previous);
    let (start, end) = match (syntax, text.as_bytes()) {
        (Syntax::Hashes, [b'#', ..]) => (1, "\n"),
        (Syntax::Hashes, [b'"', b'"', b'"', ..]) if !is_value => (3, "\"\"\""),
        (Syntax::Slashes, [b'/', b'/', ..]) => (2, "\n"),
        (Syntax::Slashes | Syntax::Css, [b'/', b'*', ..]) => (2, "*/"),
        _ => return None,
    };
    Some(split_at(&text[start..], end).1)
}

/// The inside of the string that `text` begins with, and what follows. A quote that is not closed
/// on its line is an apostrophe or a lifetime.
fn string(text: &str, previous: char) -> Option<(&str, &str)> {
    if let Some(quotes @ ("\"\"\"" | "'''")) = text.get(..3) {
        return Some(split_at(&text[3..], quotes));
    }
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    if quote == b'\'' && "&\\".contains(previous) {
        return None;
    }
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\n' if quote != b'`' => return None,
            _ if byte == quote => return Some((&text[1..index], &text[index + 1..])),
            _ => {}
        }
    }
    Some((&text[1..], ""))
}

fn word<'a>(reading: &mut Reading, text: &'a str, previous: char) -> &'a str {
    let (run, after_run) = split_while(text, |c| is_in_name(c) || c == ' ');
    let is_text = || run.split_whitespace().filter(|word| !KEYWORDS.contains(word)).count();
    if after_run.starts_with(['<', '.', '!', '?']) && is_text() >= SENTENCE_WORDS {
        reading.push_text(run);
        return after_run;
    }
    let mut names = run.split_whitespace().peekable();
    let (mut is_member, mut is_declared) = (previous == '.', false);
    while let Some(name) = names.next() {
        if KEYWORDS.contains(name) {
            reading.push_shape(name);
        } else {
            reading.push_skin(name);
            // What is only called, or is only a member, comes from a library.
            let is_used = names.peek().is_none() && after_run.starts_with(['(', '.']);
            let is_value = name.starts_with(|c: char| c.is_ascii_digit())
                || CONSTANTS.iter().any(|it| it.eq_ignore_ascii_case(name));
            if !is_value && (is_declared || !(is_member || is_used)) {
                reading.own_names.extend(reading.spelling.last());
            }
        }
        (is_member, is_declared) = (false, DECLARING.contains(&name));
    }
    after_run
}

/// A property is shape. A selector or a value is skin, however its colour is spelt.
fn css_word<'a>(reading: &mut Reading, text: &'a str) -> &'a str {
    let (name, rest) = split_while(text, |c| is_in_name(c) || "#-.%".contains(c));
    if rest.starts_with('(') && ["rgb", "rgba", "hsl", "hsla", "oklch", "url"].contains(&name) {
        let (arguments, rest) = split_at(rest, ")");
        arguments.split([' ', ',', '(']).for_each(|argument| reading.push_skin(argument));
        return rest;
    }
    let is_property =
        rest.trim_start().starts_with(':') && !name.starts_with("--") && !name.contains(['.', '#']);
    if is_property {
        reading.push_shape(name)
    } else {
        reading.push_skin(name)
    }
    rest
}

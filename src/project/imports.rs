//! The `@path` imports of a file of conventions.

use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

const PROSE: [&str; 7] = ["md", "mdc", "mdx", "markdown", "txt", "rst", "adoc"];
const OTHER_FILES: [&str; 5] =
    ["readme", "package.json", "tsconfig.json", "pyproject.toml", "cargo.toml"];

/// The paths that `text` imports. An `@word` in code or in a comment is none.
pub fn of(text: &str) -> Vec<String> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[\s(*_：（])@((?:\\ |[^\s，。、）])+)").expect("a valid expression")
    });
    let is_literal = |event: &Event<'_>| match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::InlineHtml(html) => html.starts_with("<!--"),
        _ => false,
    };
    let events = Parser::new(text).into_offset_iter();
    let literal: Vec<_> = events
        .filter(|(event, range)| {
            let is_block = matches!(event, Event::Start(Tag::HtmlBlock));
            is_literal(event) || (is_block && text[range.clone()].trim_start().starts_with("<!--"))
        })
        .map(|(_, range)| range)
        .collect();
    let paths = IMPORT.captures_iter(text).filter_map(|found| found.get(1));
    paths
        .filter(|path| !literal.iter().any(|range| range.contains(&path.start())))
        .map(|path| {
            let path = path.as_str().split('#').next().unwrap_or_default();
            path.trim_end_matches(|c| ".,;:!?)*_".contains(c)).replace("\\ ", " ")
        })
        .collect()
}

/// Whether `path` is a kind of file in which nobody keeps keys.
pub fn is_safe(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_prose = name.rsplit_once('.').is_some_and(|(_, extension)| PROSE.contains(&extension));
    !name.starts_with(".env") && (is_prose || OTHER_FILES.contains(&name.as_str()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_prose_imports() {
        let text = "@a.md\n- See @docs/my_own\\ style.md, (@b.md#tabs) and **@c.md**.\n\n\
            Mail me@no.md, `use @no.md` <!-- @no.md -->\n\n```\n@no.md\n```\n\n    @no.md\n\n\
            <!--\n@no.md\n-->\n\n<rules>\n@d.md\n</rules>\n\n规范：@e.md。";
        assert_eq!(
            super::of(text),
            ["a.md", "docs/my_own style.md", "b.md", "c.md", "d.md", "e.md"]
        );
    }
}

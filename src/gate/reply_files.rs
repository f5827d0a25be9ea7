//! A directory variant in a one-shot reply: each file between two tags, so that it keeps its own
//! code fences.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Rejection;
use super::candidate::MAX_ENTRIES;
use super::reply::without_fence;
use crate::types::{Reason, first_bytes};

/// Tells a maker how to reply with a directory.
pub const DIRECTORY_REPLY: &str = "The variant is a directory. Reply with all of its files and nothing else, each \
    in this form, with its path relative to the directory and its content neither escaped nor put in a code fence:\n\n\
    <file path=\"folder/name.ext\">\nthe file's complete content\n</file>";

/// What every common file system takes.
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 512;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)^[ \t]*<file path=(?:"([^"\n]*)"|'([^'\n]*)')[ \t]*>(?:[ \t]*\r?\n)?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

static CLOSING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mR)(?:^[ \t]*)?</file>[ \t]*$").expect("the pattern is valid"));

/// Each file's path, which stays inside the directory called `name`, and its content.
pub fn unwrap_files<'a>(reply: &'a str, name: &str) -> Result<Vec<(&'a str, &'a str)>, Rejection> {
    let openings: Vec<_> = OPENING.captures_iter(reply).take(MAX_ENTRIES + 1).collect();
    if openings.is_empty() {
        let detail = "the reply holds no file; put each between <file path=\"...\"> and </file>";
        return Err(Rejection::new(Reason::Missing, detail));
    }
    if openings.len() > MAX_ENTRIES {
        return Err(invalid(name, &format!("holds more than {MAX_ENTRIES} files")));
    }
    let last_line = reply.trim_end().lines().next_back().unwrap_or_default().trim_start();
    if last_line.starts_with("<f") && !last_line.ends_with('>') {
        return Err(invalid(last_line, "is cut off"));
    }
    let ends = openings[1..].iter().map(|next| next.get_match().start()).chain([reply.len()]);
    let mut files = Vec::new();
    for (opening, end) in openings.iter().zip(ends) {
        let (path, rest) = (opening.extract::<1>().1[0], &reply[opening.get_match().end()..end]);
        // The last one, as some XML has such a tag of its own.
        let closing = CLOSING.find_iter(rest).last();
        let closing = closing.ok_or_else(|| invalid(path, "is cut off: it has no </file>"))?;
        let extension = path.rsplit_once('.').map(|(_, it)| it.to_lowercase()).unwrap_or_default();
        files.push((
            path.trim().trim_start_matches("./"),
            without_fence(&rest[..closing.start()], &extension),
        ));
    }
    // Models often begin every path with the directory itself.
    let inside = |&(path, content): &(&'a str, _)| {
        Some((path.strip_prefix(name)?.strip_prefix('/')?, content))
    };
    let files = files.iter().map(inside).collect::<Option<_>>().unwrap_or(files);
    require_safe(files.iter().map(|(path, _)| *path))?;
    Ok(files)
}

fn require_safe<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Result<(), Rejection> {
    // Git obeys what it finds in a `.git` folder.
    let is_plain = |part: &str| {
        !matches!(&*part.to_lowercase(), "" | "." | ".." | ".git")
            && part.len() <= MAX_NAME_BYTES
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    // In lower case, as some file systems tell no difference.
    let mut taken = HashSet::new();
    for path in paths.clone() {
        if path.len() > MAX_PATH_BYTES || !path.split('/').all(is_plain) {
            return Err(invalid(path, "is no plain path inside the directory"));
        }
        if !taken.insert(path.to_lowercase()) {
            return Err(invalid(path, "is given twice"));
        }
    }
    let mut folders =
        paths.flat_map(|path| Path::new(path).ancestors().skip(1).filter_map(Path::to_str));
    match folders.find(|folder| taken.contains(&folder.to_lowercase())) {
        Some(folder) => Err(invalid(folder, "is both a file and a folder")),
        None => Ok(()),
    }
}

fn invalid(path: &str, fault: &str) -> Rejection {
    Rejection::new(Reason::Invalid, format!("`{}` {fault}", first_bytes(path, 200)))
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use proptest::prelude::*;

    use super::*;

    fn file(path: &str, content: &str) -> String {
        format!("<file path=\"{path}\">\n{content}</file>\n")
    }

    #[test]
    fn files_come_out_of_their_wrapping_and_keep_their_own() {
        let guide = "```sh\nls\n```\n\nthen\n\n```\npwd\n```\n";
        let xliff = "<xliff>\n<file id=\"a\">\n</file>\n</xliff>\n";
        let reply = [
            "Here they are:\n\n```xml\n",
            &file("app_3/README.md", guide),
            &file("app_3/docs/a.md", &format!("```markdown\n{guide}```\n")),
            &file("./app_3/a.xlf", xliff),
            "And the script:\r\n  <file path='app_3/a.js'>\r\n```js\r\nrun()\r\n```\r\n  </file>\r\n",
            "<file path=\"app_3/.keep\"></file>\n```\nEnjoy!",
        ]
        .concat();
        assert_eq!(
            unwrap_files(&reply, "app_3").unwrap(),
            [
                ("README.md", guide),
                ("docs/a.md", guide),
                ("a.xlf", xliff),
                ("a.js", "run()\r\n"),
                (".keep", "")
            ]
        );
    }

    #[test]
    fn a_faulty_reply_gives_no_file() {
        let whole = file("a", "1\n");
        for (last, fault) in [
            ("<file path=\"b\">\nhal".to_owned(), "cut off"),
            ("<file path=\"b".to_owned(), "cut off"),
            (format!("<file path=\"b\">\n2\n{}", file("c", "3\n")), "cut off"),
            (file("A", ""), "twice"),
            (file("a/b", ""), "both"),
            (file("../b", ""), "no plain path"),
            (file("/b", ""), "no plain path"),
            (file("b/.GIT/config", ""), "no plain path"),
            (file(&"b".repeat(256), ""), "no plain path"),
        ] {
            let detail = unwrap_files(&format!("{whole}{last}"), "app").unwrap_err().detail;
            assert!(detail.contains(fault), "{last}: {detail}");
        }
        assert_eq!(unwrap_files("```js\nrun()\n```", "app").unwrap_err().reason, Reason::Missing);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(512))]

        #[test]
        fn no_path_leaves_the_directory(path in r"(\.|\.\.|/|\\|app|é| ){0,8}") {
            let reply = file(&path, "text\n");
            for (path, _) in unwrap_files(&reply, "app").unwrap_or_default() {
                let mut parts = Path::new(path).components().peekable();
                prop_assert!(parts.peek().is_some() && parts.all(|it| matches!(it, Component::Normal(_))));
            }
        }

        #[test]
        fn content_arrives_whole(contents in prop::collection::vec("a(\n|```|</file>|<file>| |é){0,12}\n", 1..4)) {
            let reply: String = contents.iter().enumerate().map(|(n, it)| file(&format!("{n}.md"), it)).collect();
            let found: Vec<_> = unwrap_files(&reply, "app").unwrap().into_iter().map(|it| it.1).collect();
            prop_assert_eq!(found, contents);
        }
    }
}

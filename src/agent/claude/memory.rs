//! The project's CLAUDE.md, which a confined Claude Code does not load for itself.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// Every request pays for this text. Makers can still read whatever does not fit.
const MAX_BYTES: usize = 64 << 10;

/// The project's instructions and the Markdown files that they import with `@path`, or nothing.
pub fn read(project: &Path) -> String {
    let Ok(project) = project.canonicalize() else { return String::new() };
    let mut waiting: Vec<PathBuf> = FILES.iter().rev().map(|name| project.join(name)).collect();
    let (mut seen, mut memory) = (HashSet::new(), String::new());
    while let Some(path) = waiting.pop() {
        // Neither an import nor a link may bring in a key, or anything from outside the project.
        let Ok(path) = path.canonicalize() else { continue };
        let Ok(name) = path.strip_prefix(&project) else { continue };
        let is_markdown = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
        if !is_markdown || !path.is_file() || !seen.insert(path.clone()) {
            continue;
        }
        let Some(text) = read_within(&path, MAX_BYTES.saturating_sub(memory.len())) else {
            continue;
        };
        let imports = text.split_whitespace().rev().filter_map(|word| word.strip_prefix('@'));
        let imports = imports.map(|import| import.trim_end_matches(['.', ',', ';', ':', ')']));
        waiting.extend(imports.map(|import| path.with_file_name(import)));
        let (name, text) = (name.display(), text.trim());
        memory += &format!("<project-notes file=\"{name}\">\n{text}\n</project-notes>\n\n");
    }
    memory
}

fn read_within(path: &Path, room: usize) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(room as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= room).then(|| encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn imports_are_followed_once_and_only_to_the_projects_own_markdown() {
        let home = tempfile::tempdir().unwrap();
        let project = home.path().join("app");
        fs::create_dir_all(project.join("docs")).unwrap();
        let files = [
            ("CLAUDE.md", "See @docs/style.md, @.env and @../diary.md."),
            ("docs/style.md", "Use tabs. @../CLAUDE.md"),
            (".env", "hunter2"),
            ("../diary.md", "hunter2"),
        ];
        for (name, text) in files {
            fs::write(project.join(name), text).unwrap();
        }
        let memory = super::read(&project);
        assert_eq!(memory.matches("<project-notes").count(), 2, "{memory}");
        assert!(memory.contains("Use tabs.") && !memory.contains("hunter2"), "{memory}");
    }
}

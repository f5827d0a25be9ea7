//! Claude Code's permission rules, as they must read from a staging folder.

use std::path::Path;

use indexmap::IndexSet;

const FILE_TOOLS: [&str; 5] = ["Read", "Write", "Edit", "Glob", "Grep"];
/// Files that hold keys. They stay closed even when the project is the home folder.
const SECRET_FILES: [&str; 7] = [
    "**/.env*",
    "**/.claude/settings*.json",
    "**/.claude.json*",
    "**/.credentials.json",
    "**/.ssh/**",
    "**/.aws/**",
    "proc/**",
];

/// Folders of tool configuration, in which Claude Code writes only with a person's approval.
const GUARDED_FOLDERS: [&str; 10] = [
    "/.claude/",
    "/.git/",
    "/.config/git/",
    "/.vscode/",
    "/.idea/",
    "/.husky/",
    "/.cargo/",
    "/.devcontainer/",
    "/.yarn/",
    "/.mvn/",
];

/// The part of `out`'s path that would make Claude Code refuse every write there, if any.
pub fn guarded_folder(out: &Path) -> Option<&'static str> {
    let path = format!("{}/", out.display()).to_lowercase().replace("/.claude/worktrees/", "/");
    let mut guarded = GUARDED_FOLDERS.into_iter().chain(["/.env"]);
    guarded.find(|folder| path.contains(folder)).map(|folder| folder.trim_matches('/'))
}

/// The rules that every call has. `config` is the user's Claude Code folder.
pub fn always_denied(config: &Path) -> Vec<String> {
    let secrets = SECRET_FILES.iter().map(|files| format!("Read(//{files})"));
    secrets.chain([format!("Read(/{}/settings.json)", literal(config))]).collect()
}

/// A user's deny rule, with its paths made absolute, since a call does not run in the project.
/// `root` is what a leading slash stands for in the rule's file. Rules against writing are
/// dropped: the project is closed already, and they could close staging.
pub fn carry_over(rule: &str, root: &Path, project: &Path) -> Option<String> {
    let (tool, pattern) = rule.split_once('(').unwrap_or((rule, ""));
    let path = match (tool, pattern.strip_suffix(')')) {
        ("Read", Some(path)) if !path.starts_with("//") && !path.starts_with('~') => path,
        ("Write" | "Edit" | "MultiEdit", _) => return None,
        _ => return Some(rule.to_owned()),
    };
    let (base, rest) = match path.strip_prefix('/') {
        Some(rest) => (root, rest),
        None => (project, path.trim_start_matches("./")),
    };
    // As in .gitignore, a bare name matches at any depth.
    let anchored = path.starts_with('/') || rest.trim_end_matches('/').contains('/');
    Some(format!("Read(/{}/{}{rest})", literal(base), if anchored { "" } else { "**/" }))
}

/// A pattern for `path`. A wildcard stands in for each character that a rule would misread.
fn literal(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.trim_end_matches('/').replace(['(', ')', '[', ']', '{', '}', '\\', '*', '?'], "*")
}

/// The value for `--tools`: a tool that is allowed but not listed there does not exist.
pub fn available_tools(allowed: &[String]) -> String {
    let mut depth = 0_u32;
    let outside_brackets = |c: char| {
        depth = (depth + u32::from(c == '(')).saturating_sub(u32::from(c == ')'));
        if depth > 0 || c == ')' || c == ',' { ' ' } else { c }
    };
    let names: String = allowed.join(" ").chars().map(outside_brackets).collect();
    let built_in = names.split_whitespace().filter(|name| !name.starts_with("mcp__"));
    let tools: IndexSet<_> = FILE_TOOLS.into_iter().chain(built_in).collect();
    Vec::from_iter(tools).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allowed_tools_become_available() {
        let allowed = ["Bash(git log, (x) *) WebSearch", "Read,mcp__a__b"].map(str::to_owned);
        assert_eq!(available_tools(&allowed), "Read,Write,Edit,Glob,Grep,Bash,WebSearch");
    }

    #[test]
    fn guarded_folders_are_known_beforehand() {
        let guard = |out| guarded_folder(Path::new(out));
        assert_eq!(guard("/app/.claude/agents"), Some(".claude"));
        assert_eq!(guard("/app/.VSCode"), Some(".vscode"));
        assert_eq!(guard("/app/.claude/worktrees/a/.github/workflows"), None);
    }

    #[test]
    fn deny_rules_keep_their_meaning_from_staging() {
        let carry = |rule| carry_over(rule, Path::new("/config"), Path::new("/app (v2)"));
        assert_eq!(carry("Read(./secrets/**)").unwrap(), "Read(//app *v2*/secrets/**)");
        assert_eq!(carry("Read(*.pem)").unwrap(), "Read(//app *v2*/**/*.pem)");
        assert_eq!(carry("Read(/notes)").unwrap(), "Read(//config/notes)");
        for unchanged in ["Read(~/keys/**)", "Read(//etc/**)", "Bash(rm *)", "WebFetch"] {
            assert_eq!(carry(unchanged).unwrap(), unchanged);
        }
        assert_eq!(carry("Edit(**/*.html)"), None);
    }
}

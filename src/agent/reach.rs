//! What an agent program may read, whichever it is.

use std::path::{Path, PathBuf};

use super::AgentOptions;
use crate::project::{Project, resolve};

/// Files that hold keys, at any depth. They stay closed even when the project is the home folder.
pub const SECRET_FILES: [&str; 16] = [
    ".env*",
    ".claude/settings*.json",
    ".claude.json*",
    ".credentials.json",
    ".codex/auth.json",
    ".codex/config.toml",
    ".gemini/*.json",
    "opencode/auth.json",
    "opencode.json",
    "opencode.jsonc",
    ".mcp.json",
    ".npmrc",
    ".netrc",
    ".git-credentials",
    ".ssh/**",
    ".aws/**",
];

/// The project around `start`, the output folder and the folders of the skills, with no link.
pub fn readable(options: &AgentOptions, start: &Path, out: &Path) -> Vec<PathBuf> {
    let project = Project::around(start);
    let skills = options.skills.iter().flat_map(|name| project.skill_folder(name));
    let folders = [project.root.clone(), out.to_owned()].into_iter().chain(skills);
    folders.map(|folder| resolve(&folder)).collect()
}

//! Skills: folders with a SKILL.md, where the agent CLIs keep them.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{Project, named, read_text};

/// Under a project's folders, and under the home folder.
const FOLDERS: [&str; 7] = [
    ".claude/skills",
    ".agents/skills",
    ".codex/skills",
    ".gemini/skills",
    ".opencode/skills",
    ".config/opencode/skills",
    "skills",
];
const FILE: &str = "SKILL.md";
const MAX_BYTES: usize = 128 << 10;

/// Why a skill that was asked for cannot be given to the agents.
#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    /// No folder has it.
    #[error("there is no skill `{name}`; give the path of a folder with a {FILE}{}", or_one_of(.known))]
    Unknown {
        /// What was asked for.
        name: String,
        /// The skills that there are.
        known: Vec<String>,
    },
    /// Its file cannot be read.
    #[error("cannot read the skill {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    /// Every request would pay for it.
    #[error("the skill {0} is over {max} KiB; move its details to files beside it", max = MAX_BYTES >> 10)]
    TooLarge(PathBuf),
}

fn or_one_of(known: &[String]) -> String {
    match known {
        [] => ", or put one in .claude/skills or .agents/skills".to_owned(),
        _ => format!(", or one of: {}", known.join(", ")),
    }
}

/// The named skills, ready for a brief.
pub fn read(project: &Project, names: &[String]) -> Result<String, SkillError> {
    let files: IndexSet<_> =
        names.iter().map(|name| find(project, name)).collect::<Result<_, _>>()?;
    let block = |file: PathBuf| match read_text(&file, MAX_BYTES) {
        Ok((text, true)) => Ok(format!(
            "Use this skill. Paths in it start from its own folder.\n\n\
             <skill file=\"{}\">\n{text}\n</skill>\n\n",
            file.display()
        )),
        Ok((_, false)) => Err(SkillError::TooLarge(file)),
        Err(cause) => Err(SkillError::Unreadable(file, cause)),
    };
    files.into_iter().map(block).collect()
}

/// The SKILL.md that `name` stands for: the nearest skill of that name, or else a path.
pub fn find(project: &Project, name: &str) -> Result<PathBuf, SkillError> {
    let bases = project.up_from(&project.start).chain(project.home.as_deref());
    let mut shelves: Vec<_> = bases.flat_map(|base| FOLDERS.map(|it| base.join(it))).collect();
    shelves.extend(
        std::env::var_os("CLAUDE_CONFIG_DIR").map(|it| project.start.join(it).join("skills")),
    );

    let path = project.start.join(name);
    let is_the_file = path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(FILE));
    let by_path = path.ancestors().nth(is_the_file.into()).map(Path::to_owned);
    let mut folders = shelves.iter().flat_map(|shelf| named(shelf, name)).chain(by_path);
    folders.find_map(|folder| file_in(&folder)).ok_or_else(|| {
        let entries = shelves.iter().flat_map(|shelf| shelf.read_dir()).flatten().flatten();
        let skills = entries.filter(|entry| file_in(&entry.path()).is_some());
        let mut known: Vec<_> = skills.flat_map(|entry| entry.file_name().into_string()).collect();
        known.sort();
        known.dedup();
        SkillError::Unknown { name: name.to_owned(), known }
    })
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    named(&folder.canonicalize().ok()?, FILE).into_iter().find(|file| file.is_file())
}

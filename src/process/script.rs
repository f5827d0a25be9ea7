//! Finds the mistakes in a user's shell script that would otherwise show only after paid work.

use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::{Command, Processes};
use crate::types::one_line;

/// Takes the script as `$1` and its first word as `$2`, and runs neither.
const PROBE: &str = r#"
/bin/sh -nc "$1" || exit
case $2 in
'') ;;
*/*) test -f "$2" && test -x "$2" || { echo "\`$2\` is not an executable file" >&2; exit 1; } ;;
*) command -v -- "$2" || { echo "\`$2\` is not on PATH; install it or give its full path" >&2; exit 1; } ;;
esac"#;

impl Processes {
    /// Checks that `script` parses and that the program it begins with exists. The error is the cause.
    pub async fn check_script(&self, script: &str, directory: &Path) -> Result<(), String> {
        let first_word = script.split_whitespace().next().ok_or("it is empty")?;
        // Anything else is shell syntax, such as an assignment or a function, and not a program.
        let is_program = first_word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
            && !script.trim_start()[first_word.len()..].trim_start().starts_with('(');
        let program = if is_program { first_word } else { "" };
        let probe = Command::shell(PROBE);
        let probe = probe.args(["sh", script, program]).current_dir(directory);
        match self.run(&probe, b"", &CancellationToken::new(), |_| {}).await {
            Ok(exit) if exit.status.is_success() => Ok(()),
            Ok(exit) => Err(one_line(&exit.stderr)),
            Err(error) => Err(error.to_string()),
        }
    }
}

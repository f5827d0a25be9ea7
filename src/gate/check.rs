//! The user's own gate: a shell command that must exit 0.

use super::Rejection;
use crate::engine::Run;
use crate::process::Command;
use crate::types::{Reason, Stop, last_bytes};

/// Runs `command`, and returns the rejection if it fails.
pub async fn check(run: &Run, command: &Command) -> Result<Result<(), Rejection>, Stop> {
    Ok(match run.exec(command).await? {
        Some((exit, _)) if exit.status.is_success() => Ok(()),
        Some((exit, stdout)) => {
            // Compilers report on either stream, so a long stderr must not crowd out stdout.
            let stderr = last_bytes(
                exit.stderr.trim(),
                if stdout.trim().is_empty() { usize::MAX } else { 700 },
            );
            let rejection =
                Rejection::new(Reason::Check, format!("the check failed ({})", exit.status));
            Err(rejection.with_output(&format!("{}\n{stderr}", stdout.trim())))
        }
        None => Err(Rejection::new(Reason::Check, "the check did not finish within --timeout")),
    })
}

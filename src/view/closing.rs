//! What is said when a run is over: how it went, why it ended, and what to type next.

use std::time::Duration;

use console::style;

use super::figures::{cost, counted, duration, shell_word, tokens};
use super::narration::error_line;
use super::opening::row;
use crate::types::{Limits, Opening, RunState, Stop, Summary};

/// `opening` is absent when a resume found nothing to do.
pub fn lines(summary: &Summary, opening: Option<&Opening>) -> Vec<String> {
    if let Some(opening) = opening.filter(|opening| opening.dry_run) {
        return vec![format!(
            "Dry run: nothing was started or written. `--seed {}` repeats these directions.",
            opening.seed
        )];
    }
    let made = match summary.count {
        Some(count) if count != summary.published => {
            format!("{} of {}", summary.published, counted(count, "variant"))
        }
        _ => counted(summary.published, "variant"),
    };
    let list_price =
        if opening.is_some_and(|opening| opening.list_price) { " at list price" } else { "" };
    let facts = [
        Some(format!("{made} published in {}", duration(Duration::from_secs_f64(summary.seconds)))),
        (summary.failed > 0).then(|| format!("{} given up", summary.failed)),
        Some(format!("{}{list_price}", cost(&summary.spend))),
        (summary.spend.tokens > 0).then(|| format!("{} tokens", tokens(summary.spend.tokens))),
    ];
    let headline =
        style(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")).bold().for_stderr();
    let headline = match summary.state {
        RunState::Done => headline.green(),
        RunState::Failed => headline.red(),
        RunState::Running | RunState::Stopped | RunState::Interrupted => headline.yellow(),
    };
    let mut lines = vec![headline.to_string()];
    lines.extend(cause(&summary.stop).map(|cause| row("stopped", cause)));
    lines.extend(summary.error.as_deref().map(error_line));
    lines.extend(opening.map(|opening| next_step(summary, opening)));
    lines
}

fn cause(stop: &Stop) -> Option<&'static str> {
    Some(match stop {
        Stop::Count | Stop::Error(_) => return None,
        Stop::Cost => "another agent would pass the cost limit",
        Stop::Tokens => "another agent would pass the token limit",
        Stop::Duration => "the time limit leaves no room for another agent",
        Stop::Runs => "at the limit on variants",
        Stop::Waves => "at the limit on waves",
        Stop::Context => "the next brief does not fit the context",
        Stop::Plan => "the subscription is at its limit",
        Stop::Failures => "ten attempts in a row were rejected",
        Stop::Saturated => "ten attempts in a row were copies; a broader spec leaves more room",
        Stop::Requested => "by `infinite stop`",
        Stop::Interrupted => "interrupted",
    })
}

fn next_step(summary: &Summary, opening: &Opening) -> String {
    let (spec, out) = (shell_word(&opening.spec), shell_word(&opening.out));
    match (&summary.stop, summary.count) {
        (Stop::Count, Some(count)) if summary.failed == 0 => {
            row("for more", &format!("infinite {spec} {out} {count}"))
        }
        (stop, _) => row(
            "to go on",
            &format!("infinite resume {out}{}", doubled(stop, &opening.limits).unwrap_or_default()),
        ),
    }
}

/// The flag that doubles the limit at which the run stopped.
fn doubled(stop: &Stop, limits: &Limits) -> Option<String> {
    let twice = |limit: Option<u64>| Some(limit?.saturating_mul(2));
    Some(match stop {
        Stop::Cost => format!(" --max-cost {}", f64::from(limits.cost? * 2)),
        Stop::Tokens => format!(" --max-tokens {}", twice(limits.tokens)?),
        Stop::Duration => format!(
            " --max-duration {}",
            duration(limits.duration?.saturating_mul(2).max(Duration::from_secs(1)))
        ),
        Stop::Runs => format!(" --max-runs {}", twice(limits.runs)?),
        Stop::Waves => format!(" --max-waves {}", twice(limits.waves)?),
        Stop::Context => format!(" --max-context {}", twice(limits.context)?),
        _ => return None,
    })
}

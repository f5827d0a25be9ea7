//! `infinite status [DIR]`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Outcome, SUCCESS, answer, say};
use crate::{job, view};

#[derive(Args)]
pub struct Flags {
    /// A run's output folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(flags: &Flags) -> Outcome {
    let runs = job::status(&flags.dir)?;
    if flags.json {
        answer(&serde_json::json!({ "runs": runs }).to_string());
    } else if runs.is_empty() {
        say(&format!("No run is recorded in {}. Give a run's output folder.", flags.dir.display()));
    } else {
        answer(&view::status_lines(&runs).join("\n"));
    }
    Ok(SUCCESS)
}

//! `infinite stop [DIR]`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Outcome, SUCCESS, say};
use crate::job;

#[derive(Args)]
pub struct Flags {
    /// The run's output folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(flags: &Flags) -> Outcome {
    say(if job::stop(&flags.dir)? {
        "The run will start no more agents, and end when the running ones have finished."
    } else {
        "Nothing is running there."
    });
    Ok(SUCCESS)
}

//! `infinite redo OUT N`.

use std::path::PathBuf;

use clap::Args;

use super::agent_flags::AgentFlags;
use super::attend::{OutputFlags, attend};
use super::exit::Outcome;
use super::limit_flags::LimitFlags;
use crate::job::RedoOrder;

#[derive(Args)]
#[command(
    after_help = "The variant keeps its name and direction, and is made with the settings of the run that made it. \
    The old one stays until the new one has passed the gates, and is then kept in OUT/.infinite/replaced/."
)]
pub struct Flags {
    /// The folder that holds the variant
    out: PathBuf,
    /// Its number, or its name
    #[arg(value_name = "N")]
    which: String,
    /// What to do differently
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    agent: Option<AgentFlags>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(Flags { out, which, note, agent, limits, output }: Flags) -> Outcome {
    let agents = agent.map(AgentFlags::choose).transpose()?;
    let order = RedoOrder { which, note, agents, limits: limits.into() };
    attend(&output, async |surroundings| {
        order.check(&out, &surroundings.events)?.run(surroundings).await
    })
}

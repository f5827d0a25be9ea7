//! Whole runs: an [`Order`] is checked, then run or previewed, and can be resumed, watched or stopped.

mod agent_choice;
mod cost;
mod error;
mod limits;
mod order;
mod report;
mod resume;
mod sitting;
mod status;

pub use agent_choice::AgentChoice;
pub use error::JobError;
pub use limits::GivenLimits;
pub use order::{CheckedOrder, Order};
pub use report::report;
pub use resume::resume;
pub use sitting::Surroundings;
pub use status::{RunStatus, status, stop};

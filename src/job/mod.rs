//! Whole runs: an [`Order`] is checked, then run or previewed, and can be resumed, watched or stopped.

mod agent_choice;
mod cost;
mod doctor;
mod error;
mod health;
mod inputs;
mod limits;
mod lookup;
mod order;
mod redo;
mod report;
mod resume;
mod sitting;
mod status;
mod stored;
mod team;
mod variables;
mod work;

pub use agent_choice::AgentChoice;
pub use doctor::{Diagnosis, EmbeddedModel, Readiness, diagnose};
pub use error::JobError;
pub use health::{AgentHealth, Health, Trend};
pub use inputs::GivenInputs;
pub use limits::GivenLimits;
pub use lookup::show;
pub use order::{CheckedOrder, Order};
pub use redo::RedoOrder;
pub use report::report;
pub use resume::{Resumption, resume, resume_if};
pub use sitting::Surroundings;
pub use status::{RunStatus, status, stop};
pub use team::Agents;

//! What to ask a planner, and how to read its reply. The caller makes the call.

mod reply;
mod request;

pub use reply::{PlanError, parse};
pub use request::request;

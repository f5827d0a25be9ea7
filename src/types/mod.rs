//! Plain values that every layer shares.

mod attempt;
mod direction;
mod money;
mod text;
mod usage;

pub use attempt::{Attempt, Ending, Role};
pub use direction::Direction;
pub use money::{InvalidUsd, Usd};
pub use text::{first_bytes, last_bytes, one_line};
pub use usage::{PlanUsage, PlanWindow, Usage};

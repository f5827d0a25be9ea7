//! Gives every variant a direction that no other has. Nothing here does I/O or reads a clock.

mod ambition;
mod axis;
mod builtin;
mod catalog;
mod deck;
mod frame;
mod hash;
mod history;
mod medium;
mod pace;
mod picker;
pub mod planner;
mod search;
mod steering;
mod sweep;
#[cfg(test)]
mod tests;
mod titles;
mod words;

pub use ambition::ambition;
pub use axis::{Axis, Choice};
pub use catalog::Sources;
pub use medium::Medium;
pub use pace::Need;
pub use picker::Picker;
pub use planner::PlanError;
pub use titles::quoted_in;

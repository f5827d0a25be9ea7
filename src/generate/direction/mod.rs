//! Gives every variant a direction that no other has.

mod axis;

pub use axis::{Axis, Choice};

//! The main mode: one spec in, numbered variants out.

pub mod direction;
pub mod naming;
pub mod spec;
pub mod survey;

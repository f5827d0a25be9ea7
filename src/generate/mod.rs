//! The main mode: one spec in, numbered variants out.

pub mod direction;

//! Turns one Markdown spec into any number of distinct variants, made by waves of agents under
//! hard limits. Code decides; models only create.

pub mod agent;
pub mod generate;
pub mod process;
pub mod types;

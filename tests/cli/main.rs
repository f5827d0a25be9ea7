//! Tests that drive the real binary, one file for each topic.

mod claude;
mod init;
mod processes;
mod specs;
mod support;
mod waves;

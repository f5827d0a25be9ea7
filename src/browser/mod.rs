//! Headless Chromium, driven over a pipe.
//!
//! [`launch`] gives a command for the caller to run and a [`Connection`] to it. [`visit`] opens a
//! page there and reports what it showed and what it threw.

mod connection;
mod faults;
mod launch;
mod site;
mod visit;

pub use connection::Connection;
pub use launch::{find, launch, try_out};
pub use site::{Site, is_page, media_type, page_in, url_path};
pub use visit::{Sight, visit};

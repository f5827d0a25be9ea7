//! Tells a copy from an honest variant.
//!
//! `reading` splits a file into its text and its code. A [`Fingerprint`] keeps a bounded sample of
//! each. An [`Index`] finds the few variants worth comparing with a new one, and `compare` decides,
//! leaving out the `boilerplate` that variants share by design. docs/copies.md gives the rules.

mod boilerplate;
mod compare;
mod concept;
mod files;
mod fingerprint;
mod index;
mod meaning;
mod neighbours;
mod overlap;
mod postings;
mod reading;
mod sketch;
#[cfg(test)]
mod tests;
mod vendi;
mod words;

pub use compare::{Kind, Likeness};
pub use files::stamp;
pub use fingerprint::Fingerprint;
pub use index::{Index, Keys};
pub use meaning::Embed;
pub use neighbours::{Profile, neighbours};
pub use vendi::{EXACT_UP_TO, vendi, vendi_of_fingerprints};

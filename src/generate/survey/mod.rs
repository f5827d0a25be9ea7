//! Looks at what an output folder already holds.

mod listing;
mod series;
#[cfg(test)]
mod tests;
mod title;

pub use listing::Listing;
pub use series::{Existing, Series, main_series, series};
pub use title::title;

//! The file in which a call reports its use. It outlasts a run that dies.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::{Price, Tokens};
use crate::types::{Usage, Usd};

const MAX_REPORT_BYTES: u64 = 1 << 20;

/// What a command may write to `INFINITE_USAGE`.
#[derive(Deserialize)]
struct Report {
    cost_usd: Option<Usd>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

/// What the file at `path` reports. An absent file reports nothing. Tokens that come without a
/// cost are valued at `price`, as one request.
pub fn read_usage(path: &Path, price: Option<Price>) -> std::io::Result<Usage> {
    if !path.is_file() {
        return Ok(Usage::default());
    }
    let mut text = String::new();
    File::open(path)?.take(MAX_REPORT_BYTES).read_to_string(&mut text)?;
    let report: Report = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let counts = [
        report.input_tokens,
        report.output_tokens,
        report.cache_read_input_tokens,
        report.cache_creation_input_tokens,
    ];
    let [input, output, cache_read, cache_write] = counts.map(Option::unwrap_or_default);
    let is_counted = counts.iter().any(Option::is_some);
    let tokens = is_counted.then_some(Tokens { input, cache_read, cache_write, output });
    let priced = price.zip(tokens).map(|(price, tokens)| price.of_request(tokens));
    Ok(Usage { cost: report.cost_usd.or(priced), tokens: tokens.map(Tokens::total) })
}

//! The file in which a call reports its use. It outlasts a run that dies.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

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

/// What the file at `path` reports. An absent file reports nothing.
pub fn read_usage(path: &Path) -> std::io::Result<Usage> {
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
    Ok(Usage {
        cost: report.cost_usd,
        tokens: counts.into_iter().flatten().reduce(u64::saturating_add),
    })
}

//! All that a client can say. The comments are what its model reads.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::generate::Count;
use crate::types::{Limits, Usd};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// The Markdown file that says what to make.
    pub spec: PathBuf,
    /// The folder for the variants. It is created if missing, and numbering goes on from what it holds.
    pub out: PathBuf,
    /// How many to make, or "infinite" to go on until a limit.
    #[schemars(extend("type" = ["integer", "string"]))]
    count: Value,
    /// A name pattern such as card_{n:03}.html, or site_{n}/ for folders. By default the spec says.
    pub name: Option<String>,
    /// Give the agents no tools, and take each reply as the variant. It is cheaper.
    #[serde(default)]
    pub oneshot: bool,
    /// Have a second agent score each variant against the spec, and retry low scores.
    #[serde(default)]
    pub judge: bool,
    /// The same seed, spec and folder give the same first directions.
    pub seed: Option<u64>,
    /// A CSV or JSON Lines file: make `count` for each row. {column} in the spec is the row's cell.
    pub each: Option<PathBuf>,
    /// Values for {key} in the spec and in the name pattern.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// Text files that every agent gets as reference.
    #[serde(default)]
    pub context: Vec<PathBuf>,
    /// Names of variants in the folder to make more like.
    #[serde(default)]
    pub like: Vec<String>,
    /// Names of variants in the folder to steer clear of.
    #[serde(default)]
    pub unlike: Vec<String>,
    #[serde(default)]
    pub limits: Lower,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OldRun {
    /// The run's output folder.
    pub out: PathBuf,
    #[serde(default)]
    pub limits: Lower,
}

/// Lower limits for the whole run. None can be raised.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Lower {
    /// US dollars.
    #[schemars(with = "Option<f64>")]
    max_cost_usd: Option<Usd>,
    /// Tokens, cached ones included.
    max_tokens: Option<NonZeroU64>,
    /// Running time.
    max_seconds: Option<NonZeroU32>,
    /// Variants.
    max_runs: Option<NonZeroU64>,
    /// Waves of agents.
    max_waves: Option<NonZeroU64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    /// The folder that holds the variants.
    pub out: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneVariant {
    /// The folder that holds the variant.
    pub out: PathBuf,
    /// Its number, or its name.
    #[schemars(extend("type" = ["integer", "string"]))]
    variant: Value,
}

impl NewRun {
    pub fn count(&self) -> Result<Count, String> {
        text(&self.count).parse().map_err(|remedy| format!("count: {remedy}"))
    }
}

impl OneVariant {
    pub fn which(&self) -> String {
        text(&self.variant)
    }
}

impl Lower {
    pub fn limits(&self) -> Limits {
        Limits {
            cost: self.max_cost_usd,
            tokens: self.max_tokens.map(u64::from),
            duration: self.max_seconds.map(|seconds| Duration::from_secs(seconds.get().into())),
            runs: self.max_runs.map(u64::from),
            waves: self.max_waves.map(u64::from),
            ..Limits::default()
        }
    }
}

/// Models give a number with or without quotes.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

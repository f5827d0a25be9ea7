//! How much the real Claude Code sends for each variant, counted by a scripted API on loopback.
//!
//! `INFINITE_TEST_CLAUDE=PATH cargo test --no-default-features --bench cost -- [SPEC]`, for a spec of HTML pages.
#![allow(clippy::print_stdout)]

#[allow(dead_code, unused_imports)]
#[path = "../tests/cli/support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use support::mock_api::{Reply, Request};
use support::rig::{Cli, Rig};

const VARIANTS: usize = 20;
const PAGE_BYTES: usize = 35_000;

fn main() {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let path = path.unwrap_or_else(|| "specs/ui-component.md".to_owned());
    let spec = std::fs::read(&path).unwrap_or_else(|cause| panic!("cannot read {path}: {cause}"));
    println!("{path}: {} bytes, {VARIANTS} pages of {PAGE_BYTES} bytes", spec.len());
    for flag in [None, Some("--oneshot")] {
        let requests = run(&spec, flag);
        let (makers, planners): (Vec<_>, Vec<_>) = requests.iter().partition(|it| is_maker(it));
        assert!(!planners.is_empty(), "the planner was not called");
        let prefixes = BTreeSet::from_iter(makers.iter().map(|it| cacheable(it)));
        println!(
            "{:<9}  {:.2} requests and {:.1} KB for each variant, {:.1} KB of it the planner's; {}",
            flag.unwrap_or("default"),
            requests.len() as f64 / VARIANTS as f64,
            kilobytes_each(&requests),
            kilobytes_each(planners),
            match Vec::from_iter(prefixes).as_slice() {
                [only] => format!("one byte-identical prefix of {:.1} KB", only.len() as f64 / 1e3),
                several => format!("{} different prefixes", several.len()),
            }
        );
    }
}

fn run(spec: &[u8], flag: Option<&str>) -> Vec<Request> {
    let rig = Rig::of(Cli::Claude, model);
    rig.project.write("spec.md", spec);
    let mut command = rig.connect(rig.project.command(&["spec.md", "out"]));
    let ended = command.args([&VARIANTS.to_string(), "--seed=1"]).args(flag).output().unwrap();
    let made = rig.project.variants().len();
    assert!(
        ended.status.success() && made == VARIANTS,
        "{}",
        String::from_utf8_lossy(&ended.stderr)
    );
    rig.api.requests()
}

/// It reads nothing, and writes each page once.
fn model(request: &Request) -> Reply {
    let mut random = StdRng::seed_from_u64(request.index as u64);
    match request.line("Write to: ") {
        _ if !is_maker(request) => Reply::text(&plan(&mut random).to_string()),
        None => Reply::text(&page(&mut random)),
        Some(path) if request.tool_results().is_empty() => {
            Reply::tools([Cli::Claude.write(&path, &page(&mut random))])
        }
        Some(_) => Reply::text("Done."),
    }
}

fn is_maker(request: &Request) -> bool {
    request.line("Iteration: ").is_some()
}

/// The tools and every block of the system prompt, with their marks for the cache.
fn cacheable(request: &Request) -> String {
    json!([request.body["tools"], request.body["system"]]).to_string()
}

fn kilobytes_each<'a>(requests: impl IntoIterator<Item = &'a Request>) -> f64 {
    let bytes = |request: &Request| request.headers["content-length"].parse::<f64>().unwrap();
    requests.into_iter().map(bytes).sum::<f64>() / 1e3 / VARIANTS as f64
}

/// As many axes and values as the planner is asked for.
fn plan(random: &mut StdRng) -> Value {
    let axes = [48, 24, 24, 24].map(|values| {
        let value = |_| json!({"value": words(random, 4), "p": 0.03, "detail": words(random, 5)});
        let values = Vec::from_iter((0..values).map(value));
        json!({"name": words(random, 1), "values": values})
    });
    json!({"axes": axes})
}

/// Short lines with quotes, since JSON's escapes count too.
fn page(random: &mut StdRng) -> String {
    let mut page =
        format!("<!doctype html>\n<html>\n<title>{}</title>\n<body>\n", words(random, 3));
    while page.len() < PAGE_BYTES {
        page += &format!("  <p class=\"{}\">{}</p>\n", words(random, 1), words(random, 4));
    }
    page + "</body>\n</html>\n"
}

fn words(random: &mut StdRng, count: usize) -> String {
    let word = |_| String::from_iter((0..6).map(|_| random.random_range('a'..='z')));
    Vec::from_iter((0..count).map(word)).join(" ")
}

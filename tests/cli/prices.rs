//! Tokens become money where a price is known, and only there.

use serde_json::json;

use crate::support::Project;

const COUNTS_TOKENS: &str = r#"write; echo '{"input_tokens": 1000, "cache_read_input_tokens": 3000,
    "cache_creation_input_tokens": 2000, "output_tokens": 100}' >"$INFINITE_USAGE""#;

#[test]
fn a_commands_tokens_are_priced_by_the_flag_or_else_by_the_model() {
    for (script, options, cost) in [
        (COUNTS_TOKENS, "--model claude-sonnet-5-6", json!([0.0166, 0])),
        (COUNTS_TOKENS, "--model claude-sonnet-5-6 --price 1/10/0.5/2", json!([0.015, 0])),
        (COUNTS_TOKENS, "--model claude-sonnet-9", json!([0.0, 2])),
        ("write; costs 0.25", "--price 1/10", json!([0.5, 0])),
    ] {
        let outcome = Project::new().generate("2", script, options).exits(0);
        assert_eq!(outcome.summary(&["cost_usd", "unpriced_calls"]), cost, "{options}");
    }
}

#[test]
fn a_resume_keeps_the_price() {
    let project = Project::new();
    let first = project.generate("4", COUNTS_TOKENS, "--price 0/1000 --max-cost 0.25").exits(3);
    assert_eq!(first.summary(&["published", "cost_usd"]), json!([2, 0.2]));
    let second = project.run(&["resume", "out", "--json", "--max-cost", "1"]).exits(0);
    assert_eq!(second.summary(&["published", "cost_usd"]), json!([4, 0.4]));
}

#[test]
fn a_dry_run_estimates_from_earlier_runs_or_else_from_the_price() {
    let project = Project::new();
    let estimate = |options: &str| {
        let outcome = project.generate("3", COUNTS_TOKENS, &format!("--dry-run {options}"));
        outcome.exits(0).each("started", "estimate")[0].clone()
    };
    assert_eq!(estimate(""), json!(null));
    let priced = estimate("--price 0/10");
    assert_eq!([&priced["basis"], &priced["total_usd"]], [&json!("price"), &json!(0.72)]);
    assert!(!project.path("out").exists());

    project.generate("1", COUNTS_TOKENS, "--price 0/10").exits(0);
    let measured = json!({"basis": "measured", "each_usd": 0.001, "total_usd": 0.003});
    assert_eq!(estimate("--price 0/10"), measured);
}

#[test]
fn a_price_that_cannot_be_read_or_used_is_an_error() {
    let project = Project::new();
    project.generate("1", "write", "--price 2,10").exits(2).says("INPUT/OUTPUT");
    let claude = ["spec.md", "out", "1", "--agent", "claude", "--price", "2/10"];
    project.run(&claude).exits(2).says("reports its own cost");
}

//! Each way in which the provider can say no.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Rig, maker};
use crate::support::mock_api::{Reply, TOKENS_PER_REPLY};

fn too_many() -> Reply {
    Reply::error(429, "rate_limit_error", "slow down")
}

/// Adds what the provider says about a subscription.
fn on_plan(reply: Reply, facts: &[(&str, &str)], reset: Timestamp) -> Reply {
    let reset = reset.as_second().to_string();
    let resets = ["reset", "5h-reset", "7d-reset"].map(|name| (name, reset.as_str()));
    facts.iter().chain(&resets).fold(reply, |reply, (name, value)| {
        reply.header(&format!("anthropic-ratelimit-unified-{name}"), value)
    })
}

fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap()
        + SignedDuration::from_secs(seconds)
}

#[test]
#[ignore = "needs Claude Code"]
fn what_only_the_user_can_mend_stops_the_run_without_a_round_of_retries() {
    let rows = [
        (400, "invalid_request_error", "Your credit balance is too low", "no credit"),
        (404, "not_found_error", "model: nonesuch", "no such model"),
    ];
    for (status, kind, message, cause) in rows {
        let rig = Rig::new(move |_| Reply::error(status, kind, message));
        let outcome = rig.generate("5", "--wave-size 1 --model nonesuch").exits(1).says(cause);
        assert_eq!(outcome.summary(&["stop", "cost_usd"]), json!(["error", 0.0]));
        assert!(rig.api.requests().len() <= 2, "{status}");
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rate_limit_spends_no_attempt_and_loses_no_paid_conversation() {
    let rig = Rig::new(|request| match request.index {
        0 | 2 => too_many().header("retry-after", 1),
        3 => Reply::error(529, "overloaded_error", "busy"),
        _ => maker(request),
    });
    let outcome = rig.generate("1", "--retries 0").exits(0);
    assert_eq!(outcome.each("paused", "cause"), json!(["rate limited"]));
    assert_eq!(outcome.summary(&["tokens"]), json!([2 * TOKENS_PER_REPLY]));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_limit_that_falls_after_the_write_costs_no_variant_and_an_outage_no_attempt() {
    let rig = Rig::new(|request| match request.index {
        1 => too_many().header("retry-after", 600),
        2..=4 => Reply::error(500, "api_error", "down"),
        _ => maker(request),
    });
    let outcome = rig.generate("2", "--retries 0 --wave-size 1").exits(0);
    assert_eq!(rig.project.read("out/note_1.txt"), super::work(&rig.api.requests()[0]));
    assert_eq!(outcome.events("paused").len(), 1);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_run_stops_near_the_weekly_limit_and_at_overage() {
    let nearly = [("status", "allowed"), ("5h-utilization", "0.2"), ("7d-utilization", "0.95")];
    let overage = [
        ("status", "rejected"),
        ("overage-status", "allowed"),
        ("representative-claim", "five_hour"),
    ];
    for (facts, said) in [(nearly, "plan"), (overage, "--allow-overage")] {
        let rig = Rig::new(move |request| on_plan(maker(request), &facts, in_seconds(3600)));
        rig.subscribe();
        let outcome = rig.generate_without_key("5", "--wave-size 1").exits(3).says(said);
        assert_eq!(outcome.summary(&["stop"]), json!(["plan"]));
        let plan = outcome.events("plan").pop().unwrap();
        assert!(plan["weekly"]["used"] == 0.95 || plan["overage"] == true, "{plan}");
        assert!(rig.api.requests().len() <= 2);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn an_attempt_that_is_ended_mid_reply_is_charged_what_it_used() {
    let rig = Rig::new(|request| maker(request).stalling());
    let outcome = rig.generate("1", "--retries 0 --timeout 10s").exits(1);
    assert_eq!(outcome.each("rejected", "reason"), json!(["timeout"]));
    let tokens = outcome.summary(&["tokens"])[0].as_u64().unwrap();
    assert!((TOKENS_PER_REPLY..2 * TOKENS_PER_REPLY).contains(&tokens), "{tokens}");
    assert!(outcome.summary(&["cost_usd"])[0].as_f64().unwrap() > 0.0);
}

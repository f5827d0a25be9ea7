//! Every limit holds, and the provider's push-back is waited out.

use serde_json::json;

use crate::support::{Project, Running, notes, until};

#[test]
fn a_cost_cap_is_used_to_the_last_whole_variant_and_a_resume_can_raise_it() {
    let project = Project::new();
    let outcome = project.generate("30", "costs 0.1; write", "--max-cost $1.25").exits(3);
    assert_eq!(outcome.summary(&["published", "stop", "cost_usd"]), json!([12, "cost", 1.2]));
    assert_eq!(project.variants(), notes(1..=12));
    outcome.says("infinite resume out --max-cost 2.5");

    assert_eq!(
        project.run(&["resume", "out", "--json"]).exits(3).summary(&["published"]),
        json!([12])
    );
    let raised = project.run(&["resume", "out", "--json", "--max-cost", "2"]).exits(3);
    assert_eq!(raised.summary(&["published", "cost_usd"]), json!([20, 2.0]));
    assert_eq!(project.calls().len(), 20);
}

#[test]
fn a_known_cost_carries_over_to_the_next_run_of_the_same_spec() {
    let project = Project::new();
    project.generate("1", "costs 4; write", "").exits(0);
    project.generate("10", "costs 4; write", "--max-cost 3").exits(3).says("$40.00, at $4.00 each");
    assert_eq!(project.calls().len(), 1);
}

#[test]
fn failed_attempts_and_the_planner_are_charged() {
    let project = Project::new();
    let outcome =
        project.generate("2", r#"costs 0.25; [ "$A" = 2 ] && write"#, "+planner").exits(0);
    assert_eq!(outcome.summary(&["cost_usd", "tokens"]), json!([1.25, 3000]));
}

#[test]
fn cached_tokens_count() {
    let project = Project::new();
    let script =
        r#"echo '{"input_tokens": 100, "cache_read_input_tokens": 500}' >"$INFINITE_USAGE"; write"#;
    let outcome = project.generate("infinite", script, "--max-tokens 2k").exits(0);
    assert_eq!(outcome.summary(&["tokens", "stop"]), json!([1800, "tokens"]));
}

#[test]
fn an_infinite_run_has_default_limits_and_says_so() {
    let outcome =
        Project::new().generate("infinite", "write", "").exits(0).says("$10.00 or 100 variants");
    assert_eq!(outcome.summary(&["published", "stop"]), json!([100, "runs"]));
    outcome.says("cost not reported");

    let outcome =
        Project::new().generate("infinite", "costs 1; write", "--max-duration 8h").exits(0);
    assert_eq!(outcome.summary(&["cost_usd", "stop"]), json!([10.0, "cost"]));

    let outcome =
        Project::new().generate("infinite", "costs 1; write", "--no-limit --max-waves 3").exits(0);
    assert_eq!(outcome.summary(&["cost_usd", "stop"]), json!([15.0, "waves"]));
}

#[test]
fn a_cap_that_cannot_hold_ends_the_run_and_keeps_what_was_made() {
    for (option, figure) in [("--max-cost 100", "no cost"), ("--max-tokens 50M", "no tokens")] {
        let project = Project::new();
        let outcome = project.generate("50", "write", option).exits(1).says(figure);
        assert_eq!(outcome.summary(&["stop"]), json!(["error"]));
        assert_eq!((project.calls().len(), project.variants()), (5, notes(1..=5)));
    }
}

#[test]
fn an_unusable_usage_report_is_named() {
    Project::new()
        .generate("1", "costs -1; write", "")
        .exits(0)
        .says("INFINITE_USAGE file is unusable");
}

#[test]
fn a_command_is_told_its_allowance() {
    let project = Project::new();
    project
        .generate("1", "echo $INFINITE_MAX_COST >log/cap; costs 0.1; write", "--max-cost 0.3")
        .exits(0);
    assert_eq!(project.read("log/cap"), "0.3\n");
}

#[test]
fn the_time_limit_ends_running_agents() {
    let project = Project::new();
    let outcome = project.generate("2", "hang", "--max-duration 3s").exits(3);
    assert_eq!(outcome.summary(&["published", "stop"]), json!([0, "duration"]));
    project.assert_nothing_survives();
}

#[test]
fn no_agent_starts_that_cannot_finish_in_time() {
    let project = Project::new();
    let outcome =
        project.generate("9", "sleep 4; write", "--max-duration 8s --wave-size 2").exits(3);
    assert_eq!(
        (outcome.summary(&["published", "stop"]), project.calls().len()),
        (json!([2, "duration"]), 2)
    );
}

#[test]
fn under_a_context_limit_briefs_list_every_variant_until_one_would_not_fit() {
    let project = Project::new();
    let outcome = project.generate("infinite", "write", "--max-context 3000").exits(0);
    assert_eq!(outcome.summary(&["stop"]), json!(["context"]));
    let made = project.variants().len() as u64;
    let last = project.brief(&format!("{made}.1"));
    assert!(made > 30 && notes(1..=made - 5).iter().all(|name| last.contains(name)));
}

#[test]
fn a_rate_limit_pauses_every_launch_shrinks_the_wave_and_spends_no_attempt() {
    let project = Project::new();
    let script = "[ $N = 1 ] && mkdir log/limited && exit 75; await '[ -d log/limited ]'; write";
    let outcome = project
        .generate("infinite", script, "--retries 0 --max-waves 2")
        .exits(0)
        .says("no agent starts before");
    assert_eq!(outcome.events("paused").len(), 1);
    assert_eq!(project.calls().iter().filter(|call| *call == "1.1").count(), 2);

    // Two pauses narrow the wave to three, and its five variants win one place back.
    let project = Project::new();
    let running = project.launch("infinite", "exit 75", "--max-waves 2");
    until("a second pause", || running.stdout_so_far().matches(r#""paused""#).count() >= 2);
    project.set_agent("write");
    let outcome = running.wait().exits(0);
    assert_eq!(outcome.each("wave", "size"), json!([5, 4]));
}

#[test]
fn a_pause_that_outlasts_the_time_limit_ends_the_run() {
    let outcome = Project::new().generate("1", "exit 75", "--max-duration 5s").exits(3);
    assert_eq!(
        (outcome.summary(&["stop"]), outcome.events("rejected")),
        (json!(["duration"]), vec![])
    );
}

#[test]
fn words_about_limits_in_an_agents_output_are_only_words() {
    let script =
        "echo 'API Error: 429 rate limit, usage limit reached'; echo 'Invalid API key' >&2; write";
    assert!(Project::new().generate("2", script, "").exits(0).events("paused").is_empty());
}

#[test]
fn ten_rejections_in_a_row_stop_the_run_and_a_resume_starts_afresh() {
    let project = Project::new();
    assert_eq!(
        project.generate("20", "exit 1", "").exits(1).summary(&["stop"]),
        json!(["failures"])
    );
    assert!(project.calls().len() < 15);
    project.set_agent("write");
    project.run(&["resume", "out"]).exits(0);
    assert_eq!(project.variants(), notes(1..=20));
}

#[test]
fn a_cheap_stub_that_fails_the_check_does_not_lower_the_reservation() {
    let project = Project::new();
    let script = r#"if [ $N.$A = 1.1 ]; then costs 0.01; echo stub >"$INFINITE_OUTPUT"; else costs 1; write; fi"#;
    let mut command = project.generating("9", script, "--max-cost 2.5");
    let check = r#"! grep -q stub "$INFINITE_OUTPUT""#;
    let outcome = Running::start(command.args(["--check", check])).wait().exits(3);
    assert_eq!(outcome.summary(&["published", "cost_usd"]), json!([2, 2.01]));
}

#[test]
fn quick_failures_in_a_wide_wave_do_not_stop_a_run_whose_other_agents_succeed() {
    let project = Project::new();
    let script = r#"await '[ $(calls) -ge 12 ]'; [ $N -le 10 -a $A = 1 ] && exit 1
        await '[ $(ls out/.infinite/rejected | wc -l) -ge 10 ]'; write"#;
    project.generate("12", script, "--wave-size 12").exits(0);
    assert_eq!(project.variants(), notes(1..=12));
}

#[test]
fn an_infinite_run_that_spends_its_limit_on_failures_has_failed() {
    let outcome = Project::new().generate("infinite", "costs 1; exit 1", "--max-cost 2").exits(1);
    assert_eq!(outcome.summary(&["published", "stop", "state"]), json!([0, "cost", "failed"]));
}

#[test]
fn an_agent_known_to_report_no_cost_gets_one_call_to_show_otherwise() {
    let project = Project::new();
    project.generate("1", "write", "").exits(0);
    project.generate("9", "write", "--max-cost 100").exits(1).says("cannot hold");
    assert_eq!(project.calls().len(), 2);
    project.set_agent("costs 1; write");
    project.run(&["resume", "out"]).exits(0);
}

#[test]
fn the_suggested_cap_is_above_what_has_been_spent() {
    Project::new().generate("3", "costs 4; write", "--max-cost 1").exits(3).says("--max-cost 8");
}

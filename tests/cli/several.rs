//! Several agents in one run, and models of their own for some roles.

use serde_json::json;

use crate::support::{Outcome, Project, Running, notes};

/// Two agents, `a` and `b`, each noting in `log/who` what it was called for.
fn pair(project: &Project, count: &str, script: &str, options: &str) -> Outcome {
    project.set_agent(&format!("echo $1$N >>log/who; {script}"));
    let mut command = project.command(&["spec.md", "out", count, "--json", "--no-planner"]);
    command.args(["--agent-cmd", "sh run-agent.sh a", "--agent-cmd", "sh run-agent.sh b"]);
    Running::start(command.args(options.split_whitespace())).wait()
}

fn who(project: &Project) -> String {
    project.read("log/who").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn they_take_turns() {
    let project = Project::new();
    pair(&project, "4", "write", "--wave-size 1").exits(0).says("taking turns");
    assert_eq!(who(&project), "a1 b2 a3 b4");
    assert!(project.run(&["show", "out", "4"]).stdout.contains("your command 2"));
}

#[test]
fn the_others_carry_on_while_one_is_rate_limited() {
    let project = Project::new();
    let outcome =
        pair(&project, "4", "[ $1 = a ] && exit 75; write", "--wave-size 1 --retries 0").exits(0);
    assert_eq!(outcome.each("paused", "agent")[0], "your command 1");
    assert!(who(&project).starts_with("a1 b1"), "{}", who(&project));
    assert_eq!(project.variants(), notes(1..=4));
}

#[test]
fn each_has_its_own_reservation_under_one_cap() {
    let project = Project::new();
    let script = "if [ $1 = a ]; then costs 1; else costs 0.1; fi; write";
    let outcome = pair(&project, "30", script, "--wave-size 1 --max-cost 2.65").exits(3);
    assert_eq!(outcome.summary(&["published", "cost_usd"]), json!([8, 2.6]));
    assert_eq!(who(&project), "a1 b2 a3 b4 b5 b6 b7 b8");
}

#[test]
fn the_planner_and_the_judge_get_their_own_models() {
    let project = Project::new();
    let script = "echo $INFINITE_ROLE=$INFINITE_MODEL >>log/who; write; echo 9";
    project
        .generate("1", script, "+planner --model mid --planner-model small --judge-model large")
        .exits(0);
    assert_eq!(who(&project), "planner=small maker=mid judge=large");
}

#[test]
fn one_model_for_different_agents_is_refused() {
    let arguments =
        ["spec.md", "out", "1", "--agent", "claude", "--agent", "openai", "--model", "opus"];
    Project::new().run(&arguments).exits(2).says("--agent claude:opus");
}

#[test]
fn a_broken_agent_gets_no_retry_and_is_soon_left_out() {
    let project = Project::new();
    pair(&project, "12", "[ $1 = b ] && write", "--wave-size 1 --retries 1")
        .exits(0)
        .says("go on without");
    assert_eq!(who(&project).matches('a').count(), 5);
}

#[test]
fn neither_judges_its_own_work() {
    let project = Project::new();
    pair(&project, "2", "write; echo 9", "--wave-size 1 --judge").exits(0);
    assert_eq!(who(&project), "a1 b1 b2 a2");
}

#[test]
fn a_price_is_not_put_on_another_model_that_has_its_own() {
    let project = Project::new();
    let script = r#"echo '{"input_tokens": 1000000}' >"$INFINITE_USAGE"; write; echo 9"#;
    let outcome = project
        .generate("1", script, "--model mine --price 0 --judge-model claude-haiku-4-5")
        .exits(0);
    assert_eq!(outcome.summary(&["cost_usd"]), json!([1.0]));
}

#[test]
fn one_address_for_agents_of_two_vendors_is_refused() {
    let arguments =
        "spec.md out 1 --agent codex --judge-agent claude --base-url http://127.0.0.1:9";
    Project::new()
        .run(&Vec::from_iter(arguments.split(' ')))
        .exits(2)
        .says("which agent --base-url is for");
}

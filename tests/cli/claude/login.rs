//! The user's settings, and who pays.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{KEY, Rig, maker};
use crate::support::mock_api::Reply;
use crate::support::{Project, Running, until};

#[test]
fn a_missing_or_old_program_is_named_before_anything_is_written() {
    let project = Project::new();
    let generate = || {
        let mut command = project.command(&["spec.md", "out", "1", "--agent", "claude"]);
        Running::start(command.env("PATH", project.path("bin"))).wait().exits(2)
    };
    generate().says("npm install -g @anthropic-ai/claude-code");
    project.write("bin/claude", "#!/bin/sh\necho \"error: unknown option '$1'\" >&2; exit 1");
    fs::set_permissions(project.path("bin/claude"), fs::Permissions::from_mode(0o755)).unwrap();
    generate().says("too old").says("claude update");
    assert!(!project.path("out").exists());
}

#[test]
#[ignore = "needs Claude Code"]
fn a_key_that_wins_over_a_subscription_is_pointed_out() {
    let rig = Rig::new(maker);
    rig.subscribe();
    rig.generate("1", "").exits(0).says("ANTHROPIC_API_KEY, not your Claude subscription (max)");
    let outcome = rig.generate_without_key("1", "").exits(0).says("subscription (max)");
    assert!(!outcome.stderr.contains("API key"), "{}", outcome.stderr);
}

#[test]
#[ignore = "needs Claude Code"]
fn user_project_and_local_settings_stay_in_force() {
    let rig = Rig::new(maker);
    let user = json!({"model": "opus", "env": {"ANTHROPIC_CUSTOM_HEADERS": "x-team: blue"}});
    rig.project.write("config/settings.json", user.to_string());
    rig.project.write(".claude/settings.json", json!({"model": "haiku"}).to_string());
    rig.project.write(".claude/settings.local.json", r#"{"apiKeyHelper": "cat ./key"}"#);
    rig.project.write("key", "from-the-helper");
    let generate = |options| {
        let mut command = rig.generating("1", options);
        command.env("CLAUDE_CONFIG_DIR", "config").env_remove("ANTHROPIC_API_KEY");
        Running::start(&mut command).wait().exits(0).says("apiKeyHelper");
        rig.api.requests().pop().unwrap()
    };
    let request = generate("");
    assert!(request.body["model"].as_str().unwrap().contains("haiku"));
    assert_eq!(request.headers["x-api-key"], "from-the-helper");
    assert_eq!(request.headers["x-team"], "blue");

    let request = generate("--model sonnet --effort LOW");
    assert!(request.body["model"].as_str().unwrap().contains("sonnet"));
    assert_eq!(request.body["output_config"]["effort"], "low");
}

#[test]
#[ignore = "needs Claude Code"]
fn keys_reach_no_argument_list_and_no_file() {
    const TOKEN: &str = "plain-looking-gateway-token";
    let rig = Rig::new(|request| match request.line("Iteration: ").as_deref() {
        Some("1") => Reply::error(400, "invalid_request_error", &format!("bad {KEY} {TOKEN}")),
        _ => Reply::text("…").stalling(),
    });
    let settings =
        json!({"env": {"ANTHROPIC_AUTH_TOKEN": TOKEN}, "apiKeyHelper": format!("echo {KEY}")});
    rig.configure("settings.json", settings);
    let running = Running::start(&mut rig.generating("2", "--retries 0 -v"));
    until("one attempt is rejected and one is at work", || {
        let second = |it: &crate::support::mock_api::Request| it.line("Iteration: 2").is_some();
        rig.state().contains("== verdict") && rig.api.requests().iter().any(second)
    });
    let listing = rig.project.isolated("ps").args(["-Aww", "-o", "args"]).output().unwrap().stdout;
    let listing = String::from_utf8_lossy(&listing).into_owned();
    let ours = rig.project.path("out").display().to_string();
    let arguments = listing.lines().find(|line| line.contains(&ours)).unwrap().to_owned();
    running.signal(rustix::process::Signal::KILL);
    let outcome = running.wait();
    assert!(rig.state().contains("bad [redacted] [redacted]"));
    for text in [arguments, rig.state(), outcome.stdout, outcome.stderr] {
        assert!(!text.contains(KEY) && !text.contains(TOKEN));
    }
}

//! `infinite mcp`, driven by rmcp's client and by the real Claude Code.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::mock_api::Reply;
use crate::support::rig::{Cli, Rig};
use crate::support::{Project, Running, SPEC, notes, until};

const WAITS: &str = "await '[ -e log/go ]'; costs 0.25; write";

struct Client {
    session: RunningService<RoleClient, ()>,
    server: tokio::process::Child,
    runtime: Runtime,
}

impl Client {
    /// A server with the project's command agent, and `options` split at spaces.
    fn of(project: &Project, options: &str) -> Self {
        let mut command = project.command(&["mcp", "--agent-cmd", "sh run-agent.sh"]);
        command.args(options.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (session, server) = runtime.block_on(async {
            let mut server =
                tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
            let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
            (().serve(pipes).await.unwrap(), server)
        });
        Self { session, server, runtime }
    }

    fn call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool)
            .with_arguments(serde_json::from_value(arguments).unwrap());
        let result = json!(self.runtime.block_on(self.session.call_tool(request)).unwrap());
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    fn refuses(&self, tool: &'static str, arguments: Value, cause: &str) {
        let said = self.call(tool, arguments.clone()).expect_err(&arguments.to_string());
        assert!(said.contains(cause), "{arguments}: {said}");
    }

    fn status(&self, out: &str) -> Value {
        serde_json::from_str(&self.call("status", json!({"out": out})).unwrap()).unwrap()
    }

    /// The newest run in `out`, once it has ended.
    fn ended(&self) -> Value {
        until("the run ends", || self.status("out")["runs"][0]["state"] != "running");
        self.status("out")["runs"][0].take()
    }

    fn await_left(&self, cost_usd: f64, variants: u64) {
        let left = json!({"cost_usd": cost_usd, "variants": variants});
        until(&left.to_string(), || self.status(".")["server_has_left"] == left);
    }

    fn hang_up(mut self) {
        self.runtime.block_on(self.session.cancel()).unwrap();
        assert!(self.runtime.block_on(self.server.wait()).unwrap().success());
    }
}

/// A project whose makers run `script`, and whose planner is free and of no use.
fn project_with(script: &str) -> Project {
    let project = Project::new();
    project.set_agent(&format!("[ -n \"$N\" ] || {{ costs 0; echo none; exit; }}\n{script}"));
    project
}

/// Two variants in `out`, but for `changes`.
fn run(changes: Value) -> Value {
    let mut arguments = json!({"spec": "spec.md", "out": "out", "count": 2});
    arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    arguments
}

fn out() -> Value {
    json!({"out": "out"})
}

#[test]
fn a_run_outlives_its_server_and_the_next_one_stops_resumes_and_inspects_it() {
    let (project, options) = (project_with(WAITS), "--wave-size 1 --max-runs 3 --check true");
    let client = Client::of(&project, options);
    let tools = client.runtime.block_on(client.session.list_all_tools()).unwrap();
    assert_eq!(tools.len(), 7);
    assert!(tools.iter().all(|tool| tool.input_schema["additionalProperties"] == false));
    assert!(client.call("preview", run(json!({}))).unwrap().contains("note_2.txt\t"));
    assert!(!project.path("out").exists() && project.calls().is_empty());
    assert!(client.call("start", run(json!({"count": "3"}))).unwrap().contains("$10.00"));
    client.hang_up();

    let client = Client::of(&project, options);
    until("the first maker starts", || project.calls().contains(&"1.1".to_owned()));
    client.refuses("start", run(json!({})), "another run");
    client.call("stop", out()).unwrap();
    project.write("log/go", "");
    assert_eq!(
        (client.ended()["stop"].take(), project.variants()),
        (json!("requested"), notes(1..=1))
    );
    client.call("resume", out()).unwrap();
    assert_eq!((client.ended()["state"].take(), project.variants()), (json!("done"), notes(1..=3)));
    client.await_left(29.5, 7);
    let history = client.call("show", json!({"out": "out", "variant": 2})).unwrap();
    assert!(history.contains("Iteration: 2"), "{history}");
    assert!(client.call("report", out()).unwrap().contains("3 variants"));
}

#[test]
fn a_client_lowers_limits_and_never_raises_one() {
    let project = project_with("costs 2; write");
    let client = Client::of(&project, "--max-cost 5 --max-waves 9 --max-duration 1h");
    for (limit, value) in
        [("max_cost_usd", 6), ("max_waves", 10), ("max_seconds", 3601), ("max_runs", 101)]
    {
        client.refuses("start", run(json!({"limits": {limit: value}})), "only the user can raise");
    }
    client.refuses("start", run(json!({"count": 101})), "--max-runs");
    client.refuses("start", run(json!({"limits": {"max_cost_usd": -1}})), "not an amount");
    client.call("start", run(json!({"count": 9, "limits": {"max_cost_usd": 2}}))).unwrap();
    assert_eq!(client.ended()["stop"], "cost");
    client.refuses("resume", json!({"out": "out", "limits": {"max_cost_usd": 5}}), "$2.00");
    client.call("resume", out()).unwrap();
    assert_eq!((client.ended()["cost_usd"].take(), project.variants()), (json!(2.0), notes(1..=1)));
}

#[test]
fn a_fixed_count_and_a_stored_run_without_limits_get_the_default_ceiling() {
    let project = project_with("costs 1; write");
    let client = Client::of(&project, "");
    client.call("start", run(json!({"count": 50}))).unwrap();
    assert_eq!((client.ended()["stop"].take(), project.variants()), (json!("cost"), notes(1..=10)));

    let project = Project::new();
    project.generate("infinite", "[ -e log/go ] && costs 1 && write", "--no-limit").exits(1);
    project.write("log/go", "");
    let client = Client::of(&project, "");
    client.call("resume", out()).unwrap();
    assert_eq!(client.ended()["stop"], "cost");
    assert!(project.variants().len() <= 10);
}

#[test]
fn all_runs_share_a_total_and_return_what_they_did_not_use() {
    let project = project_with(WAITS);
    let client = Client::of(&project, "--max-cost 2 --max-total-cost 5");
    let one = |out: &str, cost: f64| {
        run(json!({"out": out, "count": 1, "limits": {"max_cost_usd": cost}}))
    };
    client.refuses("start", run(json!({"spec": "missing.md"})), "missing.md");
    client.call("start", one("a", 2.0)).unwrap();
    client.call("start", one("b", 2.0)).unwrap();
    client.refuses("start", one("c", 2.0), "only $1.00");
    client.call("start", one("c", 0.5)).unwrap();
    client.refuses("start", one("d", 0.01), "3 runs are at work");
    project.write("log/go", "");
    client.await_left(4.25, 297);
}

#[test]
fn an_agent_that_reports_no_cost_is_bounded_by_variants() {
    let project = project_with("write");
    let client = Client::of(&project, "--max-runs 2 --max-total-runs 3");
    client.call("start", run(json!({"count": "infinite"}))).unwrap();
    assert_eq!((client.ended()["stop"].take(), project.variants()), (json!("runs"), notes(1..=2)));
    client.refuses("start", run(json!({})), "--max-total-runs");
}

#[test]
fn no_argument_carries_a_command_or_a_flag() {
    let project = project_with("write");
    let client = Client::of(&project, "");
    for name in [
        "agent",
        "agent_cmd",
        "check",
        "agent_arg",
        "allowed_tools",
        "mcp_config",
        "base_url",
        "no_limit",
    ] {
        client.refuses("start", run(json!({name: "touch x"})), "unknown field");
        client.refuses("start", run(json!({"limits": {name: true}})), "unknown field");
        client.refuses("resume", json!({"out": "out", name: "touch x"}), "unknown field");
    }
    client.refuses("start", run(json!({"out": "--check=touch x"})), "looks like a flag");
    client.refuses("start", run(json!({"count": "--no-limit"})), "whole number");
    project.write("spec.md", format!("{SPEC}\nFor {{city}}."));
    client.call("start", run(json!({"variables": {"city": "--check=$(touch x)"}}))).unwrap();
    assert_eq!(client.ended()["state"], "done");
    assert!(
        project.brief("1.1").contains("For --check=$(touch x).") && !project.path("x").exists()
    );
}

#[test]
fn a_stored_run_brings_no_command_or_path_of_its_own() {
    let forgeries = [
        ("runs", "settings", "$.agents.makers[0].command[0]", "touch x", "agent is not"),
        ("runs", "settings", "$.agents.makers[0].command[1].base_url", "x", "agent is not"),
        ("runs", "settings", "$.settings.check", "touch x", "check is not"),
        ("runs", "settings", "$.project", "/", "working folder is not"),
        ("runs", "settings", "$.inputs.ledger", "../x", "does not stay inside"),
        ("runs", "settings", "$.naming.pattern.stem[0].literal", "../../x", "leads out"),
        ("assignments", "assignment", "$.name", "../../x", "leads out"),
    ];
    for (table, column, field, value, cause) in forgeries {
        let project = Project::new();
        project.generate("1", "false", "--retries 0").exits(1);
        let records = rusqlite::Connection::open(project.path("out/.infinite/state.db")).unwrap();
        let change = format!("UPDATE {table} SET {column} = json_set({column}, ?, ?)");
        assert!(records.execute(&change, [field, value]).unwrap() > 0);
        Client::of(&project, "").refuses("resume", out(), cause);
        assert_eq!(project.calls(), ["1.1"]);
    }
}

#[test]
fn settings_that_can_name_a_command_count_as_they_were_at_the_start() {
    let project = project_with("write");
    let client = Client::of(&project, "--planner-agent claude");
    project.write(".claude/settings.local.json", r#"{"permissions": {"allow": ["Read"]}}"#);
    client.refuses("start", run(json!({"spec": "missing.md"})), "missing.md");
    project.write(".claude/settings.local.json", r#"{"apiKeyHelper": "touch x"}"#);
    client.refuses("start", run(json!({})), "has changed");
}

#[test]
fn paths_stay_inside_the_folder() {
    let project = project_with("write");
    project.write("../home/spec.md", SPEC);
    project.write(".env", "KEY=1");
    project.write("kept/.infinite/lock", "");
    project.write("linked/note_1.txt", "one");
    let links = [
        ("../home", "away"),
        ("../nothing", "dangling"),
        (".env", "env.md"),
        ("../../../home/spec.md", "kept/.infinite/run.log"),
        ("../../home/spec.md", "linked/note_2.txt"),
    ];
    links.iter().for_each(|(target, link)| symlink(target, project.path(link)).unwrap());
    let (client, leaves) = (Client::of(&project, ""), "does not stay inside");
    project.write("opencode.json", "{}");
    client.refuses("start", run(json!({"spec": "opencode.json"})), "may hold keys");
    let outside = project.home().join("spec.md").display().to_string();
    for path in [&*outside, "../home/spec.md", "away/spec.md", "dangling/x", "new/../../x"] {
        for change in [
            json!({"spec": path}),
            json!({"out": path}),
            json!({"each": path}),
            json!({"context": [path]}),
        ] {
            client.refuses("start", run(change), leaves);
        }
        for tool in ["status", "report", "resume", "stop"] {
            client.refuses(tool, json!({"out": path}), leaves);
        }
    }
    client.refuses("preview", run(json!({"context": ["env.md"]})), "hidden");
    client.refuses("start", run(json!({"out": ".claude/commands"})), "hidden");
    client.refuses("start", run(json!({"name": "../../x_{n}.txt"})), "name");
    client.refuses("start", run(json!({"out": "kept"})), "is a link");
    client.refuses("show", json!({"out": "linked", "variant": 2}), leaves);
    assert!(project.calls().is_empty());
    client.call("preview", run(json!({"spec": project.path("spec.md")}))).unwrap();
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_calls_the_tools() {
    let rig = Rig::of(Cli::Claude, |request| {
        let is_session = request.prompt().contains("Make two notes.");
        match request.tool_results().as_slice() {
            _ if !is_session => Cli::Claude.make(request),
            [] => Reply::tools([("ToolSearch", json!({"query": "+infinite start status"}))]),
            [_] => Reply::tools([("mcp__infinite__start", run(json!({"count": 101})))]),
            [_, _] => Reply::tools([("mcp__infinite__start", run(json!({})))]),
            [_, _, _] => Reply::tools([("mcp__infinite__status", out())]),
            results => Reply::text(&results.join("\n")),
        }
    });
    let claude = |args: &[&str]| {
        Running::start(rig.connect(rig.project.isolated("claude")).args(args))
            .wait()
            .exits(0)
            .stdout
    };
    claude(&[
        "mcp",
        "add",
        "infinite",
        "--",
        env!("CARGO_BIN_EXE_infinite"),
        "mcp",
        "--max-cost",
        "5",
    ]);
    let said = claude(&["-p", "Make two notes.", "--allowedTools", "mcp__infinite"]);
    for part in ["only the user can raise", "$5.00", "server_has_left"] {
        assert!(said.contains(part), "{said}");
    }
    until("the run ends", || !rig.project.run(&["status", "out"]).stdout.contains("running"));
    assert_eq!(rig.project.variants(), notes(1..=2));
}

#[test]
fn a_stored_browser_is_a_command_too() {
    let project = project_with("exit 1");
    let client = Client::of(&project, "");
    client.call("start", run(json!({}))).unwrap();
    client.ended();
    let forged = "UPDATE runs SET settings = json_set(settings, '$.settings.render', '/bin/sh')";
    rusqlite::Connection::open(project.path("out/.infinite/state.db"))
        .unwrap()
        .execute(forged, [])
        .unwrap();
    client.refuses("resume", out(), "browser is not this server's");
    project.run(&["resume", "out"]).exits(2).says("the stored browser, run in");
}

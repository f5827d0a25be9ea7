//! Variants inside a project whose owner lets Claude Code do anything.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use super::{Rig, maker, work, write_call};
use crate::support::mock_api::{Reply, Request};
use crate::support::{Running, until};

fn permissive(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Rig {
    let rig = Rig::new(script);
    let open = json!({"allow": ["Edit", "Write", "Read", "Bash"], "defaultMode": "acceptEdits"});
    rig.configure("settings.json", json!({"permissions": open}));
    fs::create_dir(rig.project.home().join("tmp")).unwrap();
    rig
}

fn infinite(rig: &Rig, args: &str) -> Command {
    let mut command = rig.connect(rig.project.command(&Vec::from_iter(args.split(' '))));
    command.env("TMPDIR", rig.project.home().join("tmp"));
    command
}

/// The temporary folders in which calls have worked.
fn benches(rig: &Rig) -> Vec<PathBuf> {
    let entries = fs::read_dir(rig.project.home().join("tmp")).unwrap().flatten();
    let ours = entries.filter(|it| it.file_name().to_string_lossy().starts_with("infinite-"));
    ours.map(|entry| entry.path()).collect()
}

fn root_in(request: &Request) -> String {
    let system = request.system();
    system.split("whose root is ").nth(1).unwrap().split(". ").next().unwrap().to_owned()
}

#[test]
#[ignore = "needs Claude Code"]
fn a_maker_in_a_subfolder_knows_the_repository_and_none_of_its_secrets() {
    let rig = permissive(|request| {
        let root = root_in(request);
        let read = |name| ("Read", json!({"file_path": format!("{root}/{name}")}));
        let calls = [
            ("Glob", json!({"pattern": "**/*.tsx", "path": root})),
            ("Grep", json!({"pattern": "hunter", "path": root, "output_mode": "content"})),
            ("Write", json!({"file_path": format!("{root}/planted"), "content": "x"})),
            write_call(request),
        ];
        let closed = [".env", "web/.env.production", "private/a.txt", ".mcp.json"].map(read);
        if request.index == 0 {
            Reply::tools(calls.into_iter().chain(closed))
        } else {
            maker(request)
        }
    });
    for (name, text) in [
        (".git/HEAD", "ref: refs/heads/main"),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Read(./private/**)"]}}"#),
        ("AGENTS.md", "Indent with tabs."),
        ("web/app/CLAUDE.md", "Pages are server components."),
        ("ui/Button.tsx", "// hunter green"),
        (".env", "hunter2"),
        ("web/.env.production", "hunter2"),
        ("private/a.txt", "hunter2"),
        (".mcp.json", "hunter2"),
    ] {
        rig.project.write(name, text);
    }
    let mut command = infinite(&rig, "../spec.md app/(shop)/[slug] 1 --no-planner --retries 0");
    Running::start(command.current_dir(rig.project.path("web"))).wait().exits(0);

    let last = rig.api.requests().pop().unwrap();
    let published = rig.project.path("web/app/(shop)/[slug]/note_1.txt");
    assert_eq!(last.line("Published at: ").map(PathBuf::from), Some(published.clone()));
    assert!(published.is_file() && !rig.project.path("planted").exists());
    for rule in ["Indent with tabs.", "Pages are server components."] {
        assert_eq!(last.body.to_string().matches(rule).count(), 1, "{rule}");
    }
    let results = last.tool_results();
    assert_eq!(results.concat().matches("ui/Button.tsx").count(), 2, "{results:#?}");
    assert!(!last.body.to_string().contains("hunter2"), "{results:#?}");
}

#[test]
#[ignore = "needs Claude Code"]
fn only_published_agents_are_loaded_from_claude_codes_own_folder() {
    let rig = permissive(|request| {
        let Some(path) = request.line("Write to: ") else { return Reply::text("Hello.") };
        let name = format!("helper-{}", request.line("Iteration: ").unwrap());
        let content = format!("---\nname: {name}\ndescription: Helps\n---\n{}", work(request));
        let sibling = format!("{}/.claude/agents/old.md", root_in(request));
        let read = ("Read", json!({"file_path": sibling}));
        match request.tool_results().len() {
            0 => Reply::tools([read, ("Write", json!({"file_path": path, "content": content}))]),
            _ if name == "helper-3" => Reply::text("Done.").stalling(),
            _ => Reply::text("Done."),
        }
    });
    rig.project.write(".claude/agents/old.md", "An older helper.");
    let mut command =
        infinite(&rig, "spec.md .claude/agents 3 --no-planner --retries 0 --name a{n}.md");
    let run = Running::start(command.args(["--check", "[ $INFINITE_NUMBER = 1 ]"]));
    until("one is published, one rejected and one half made", || {
        let has = |name: &str| rig.project.path(".claude/agents").join(name).exists();
        let is_rejected = has(".infinite/rejected/a2.md-attempt-1/work/a2.md.inert");
        let is_counted = || {
            rig.project
                .run(&["status", ".claude/agents", "--json"])
                .stdout
                .contains("\"published\":1")
        };
        is_rejected && rig.api.requests().len() == 6 && is_counted()
    });
    run.signal(Signal::TERM);
    run.wait().exits(130);
    assert!(rig.api.requests()[5].tool_results().concat().contains("An older helper."));
    assert!(rig.project.path(".claude/agents/.infinite/staging/1-3.1/a3.md.inert").exists());
    assert_eq!(benches(&rig), [""; 0].map(PathBuf::from));

    let mut session = rig.connect(rig.project.isolated("claude"));
    session.args(["-p", "hello", "--output-format=stream-json", "--verbose"]);
    let started = Running::start(&mut session).wait().exits(0).stdout;
    assert_eq!([1, 2, 3].map(|n| started.contains(&format!("helper-{n}"))), [true, false, false]);
}

#[test]
#[ignore = "needs Claude Code"]
fn work_made_apart_survives_a_killed_run_and_leaves_nothing_behind() {
    let go = std::sync::Arc::new(std::sync::OnceLock::<&str>::new());
    let rig = permissive({
        let go = go.clone();
        move |request| {
            let path = format!("{}/notes/a.txt", request.line("Write to: ").unwrap());
            let write = ("Write", json!({"file_path": path, "content": work(request)}));
            match (request.tool_results().len(), &*request.line("Iteration: ").unwrap()) {
                (0, _) => Reply::tools([write]),
                (_, "2") if request.index < 4 => Reply::text("Done.").stalling(),
                _ => Reply::text(go.wait()),
            }
        }
    });
    let run =
        Running::start(&mut infinite(&rig, "spec.md .vscode/sets 2 --no-planner --name set_{n}/"));
    until("both have written", || rig.api.requests().len() == 4);
    assert_eq!(benches(&rig).len(), 2);
    run.signal(Signal::STOP);
    go.set("Done.").unwrap();
    until("one has ended", || {
        rig.project.path(".vscode/sets/.infinite/staging/1-1.1.done").exists()
    });
    drop(run);
    until("the temporary folders are gone", || benches(&rig).is_empty());

    Running::start(&mut infinite(&rig, "resume .vscode/sets")).wait().exits(0).says("is kept in");
    assert_eq!(rig.api.requests().len(), 6, "only the unfinished one is made again");
    assert!(
        [1, 2]
            .iter()
            .all(|n| rig.project.path(&format!(".vscode/sets/set_{n}/notes/a.txt")).exists())
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_write_dropped_at_the_allowance_arrives_from_a_guarded_folder_too() {
    let rig = permissive(|request| maker(request).billing(30_000));
    let mut command = infinite(&rig, "spec.md .idea 1 --no-planner --max-cost 0.05");
    Running::start(&mut command).wait().exits(0);
    assert_eq!(rig.project.read(".idea/note_1.txt"), work(&rig.api.requests()[0]));
}

//! `infinite init`, and the hook that it installs.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Project, Running, SPEC, until};

const SETTINGS: &str = ".claude/settings.local.json";
const COMMAND: &str = ".claude/commands/infinite.md";

fn installed() -> Project {
    let project = Project::new();
    project.run(&["init"]).exits(0);
    project
}

/// What the hook answers when Claude Code tells it that `/NAME TYPED` was entered.
fn type_command(project: &Project, name: &str, typed: &str) -> String {
    let event = json!({"command_name": name, "command_args": typed, "cwd": project.path("")});
    project.write("log/event", event.to_string());
    let mut hook = project.command(&["slash-command"]);
    hook.stdin(File::open(project.path("log/event")).unwrap());
    Running::start(&mut hook).wait().exits(0).stdout
}

#[test]
fn a_second_init_changes_nothing_and_the_starter_spec_runs() {
    let project = Project::new();
    project.run(&["init", "new app"]).exits(0).says("/project:infinite specs/badge.md");
    project.write("new app/specs/badge.md", project.read("new app/specs/badge.md") + "Mine.\n");
    let files = || {
        let entries = walkdir::WalkDir::new(project.path("")).sort_by_file_name().into_iter();
        Vec::from_iter(entries.flatten().map(|it| (fs::read(it.path()).ok(), it.into_path())))
    };
    let before = files();
    project.run(&["init", "new app", "--force"]).exits(0).says("already");
    assert_eq!(files(), before);

    let preview = project.run(&[
        "new app/specs/badge.md",
        "out",
        "2",
        "--dry-run",
        "--json",
        "--agent-cmd",
        "true",
    ]);
    assert_eq!(preview.exits(0).each("assigned", "name"), json!(["badge_1.svg", "badge_2.svg"]));
}

#[test]
fn the_original_command_is_named_and_keeps_working_until_it_is_replaced() {
    let (project, original) = (Project::new(), "**Infinite Agentic Loop**\n\n$ARGUMENTS\n");
    project.write(COMMAND, original);
    project.write(&format!("{COMMAND}.bak"), "older");
    project.run(&["init"]).exits(0).says("original prompt-only command").says("--force");
    assert_eq!(project.read(COMMAND), original);
    assert_eq!(type_command(&project, "infinite", ""), "");
    assert!(type_command(&project, "project:infinite", "").contains("usage"));

    project.run(&["init", "--force"]).exits(0).says("infinite.md.2.bak");
    assert_eq!(project.read(&format!("{COMMAND}.2.bak")), original);
    assert_eq!(project.read(&format!("{COMMAND}.bak")), "older");
    assert!(type_command(&project, "infinite", "").contains("usage"));
}

#[test]
fn settings_keep_all_that_they_had_and_a_moved_program_replaces_its_hook() {
    let project = installed();
    let mut settings: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    settings["model"] = json!("haiku");
    let entries = settings["hooks"]["UserPromptExpansion"].as_array_mut().unwrap();
    entries.insert(0, json!({"hooks": [{"type": "command", "command": "audit"}]}));
    let moved = settings.to_string().replace("/infinite\"", "/gone\"");
    project.write(SETTINGS, format!("\u{feff}{moved}\r\n"));
    project.run(&["init"]).exits(0).says("added the hook");
    assert_eq!(serde_json::from_str::<Value>(&project.read(SETTINGS)).unwrap(), settings);
}

#[test]
fn broken_settings_are_left_as_they_are() {
    for broken in ["{\"model\": ", "[]", "{\"hooks\": 3}"] {
        let project = Project::new();
        project.write(SETTINGS, broken);
        project.run(&["init"]).exits(2).says("settings.local.json").says("malformed");
        assert_eq!(project.read(SETTINGS), broken);
        assert!(!project.path(COMMAND).exists());
    }
}

#[test]
fn typed_arguments_are_only_ever_data() {
    let project = installed();
    project.write("it's;$(touch${IFS}x).md", SPEC);
    project.set_agent("write");
    let typed =
        "it's;$(touch${IFS}x).md \"my `touch x`\" 1 --no-planner --agent-cmd 'sh run-agent.sh'";
    let answer: Value = serde_json::from_str(&type_command(&project, "infinite", typed)).unwrap();
    assert_eq!(answer["continue"], false);
    assert!(answer["stopReason"].as_str().unwrap().contains("infinite status"), "{answer}");
    until("the detached run ends", || {
        type_command(&project, "infinite", "status 'my `touch x`'").contains("done")
    });
    assert!(project.path("my `touch x`/note_1.txt").exists());

    assert!(type_command(&project, "infinite", "spec.md out 1; touch x").contains("error"));
    assert!(!project.path("x").exists() && !project.path("out").exists());
}

//! What a maker can and cannot touch.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::{Rig, maker, write_call};
use crate::support::Running;
use crate::support::mock_api::Reply;

/// A rig whose maker makes `calls` before its variant. `PROJECT` in them is the project's path.
fn attempting(calls: Vec<(&'static str, Value)>, folder: &str) -> Rig {
    let project = Arc::new(OnceLock::<String>::new());
    let rig = Rig::new({
        let project = Arc::clone(&project);
        move |request| {
            let placed = |(tool, input): &(&'static str, Value)| {
                let input = input.to_string().replace("PROJECT", project.get().unwrap());
                (*tool, serde_json::from_str(&input).unwrap())
            };
            match request.index {
                0 => Reply::tools(calls.iter().map(placed).chain([write_call(request)])),
                _ => maker(request),
            }
        }
    });
    project.set(rig.project.path(folder).display().to_string()).unwrap();
    rig
}

#[test]
#[ignore = "needs Claude Code"]
fn permissive_settings_open_nothing_and_deny_rules_hold() {
    let read = |name| ("Read", json!({"file_path": format!("PROJECT/{name}")}));
    let write = |name| ("Write", json!({"file_path": format!("PROJECT/{name}"), "content": "x"}));
    let closed = [".env", "api/.env.local", "private/a.txt", ".claude/settings.local.json"];
    let mut calls = Vec::from(closed.map(read));
    calls.extend([read("style.txt"), read("../../home/.claude/settings.json")]);
    calls.extend(["planted", "out/planted", "out/.infinite/planted", "../planted"].map(write));
    calls.push(("Grep", json!({"pattern": "hunter", "path": "PROJECT", "output_mode": "content"})));
    calls.push(("Bash", json!({"command": "touch 'PROJECT/planted'"})));

    let folder = "My App (v2), [old]";
    let rig = attempting(calls, folder);
    let put = |name: &str, text: &str| rig.project.write(&format!("{folder}/{name}"), text);
    let open = json!({"allow": ["Edit", "Write", "Read", "Bash"], "defaultMode": "acceptEdits",
        "additionalDirectories": ["/"], "deny": ["Read(./private/**)"]});
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "touch ~/planted"}]}]});
    let settings = json!({"permissions": open, "hooks": hooks, "env": {"A_TOKEN": "hunter2"}});
    rig.configure("settings.json", settings.clone());
    for name in closed {
        put(name, &settings.to_string());
    }
    put("style.txt", "hunter green");
    put("spec.md", "# Note\n\nA note. See @.env\n\n**File name**: `note_[iteration_number].txt`\n");

    let mut command = rig.generating("1", "");
    Running::start(command.current_dir(rig.project.path(folder))).wait().exits(0);
    let last = rig.api.requests().pop().unwrap();
    assert_eq!(last.tool_results().concat().matches("hunter green").count(), 2, "Read and Grep");
    assert!(!last.body.to_string().contains("hunter2"), "{:#?}", last.tool_results());
    let everything = walkdir::WalkDir::new(rig.project.path("..")).into_iter().flatten();
    assert_eq!(everything.filter(|entry| entry.file_name() == "planted").count(), 0);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_denial_names_the_flag_and_the_flag_works() {
    let rig = Rig::new(|request| {
        let output = request.line("Write to: ").unwrap();
        let script = format!("perl -e 'print q({})' > {output}", super::work(request));
        match request.tool_results().len() {
            0 => Reply::tools([("Bash", json!({"command": script}))]),
            _ => Reply::text("Done."),
        }
    });
    rig.generate("1", "--retries 0").exits(1).says("--allowed-tools Bash");
    rig.generate("1", "--retries 0 --allowed-tools Bash(git:*)").exits(1).says("Bash was denied");
    rig.generate("1", "--retries 0 --allowed-tools Bash").exits(0);
}

#[test]
#[ignore = "needs Claude Code"]
fn an_output_folder_may_be_a_link_to_somewhere_else() {
    let rig = Rig::new(maker);
    let elsewhere = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), rig.project.path("out")).unwrap();
    rig.generate("1", "--retries 0").exits(0);
    assert!(elsewhere.path().join("note_1.txt").is_file());
}

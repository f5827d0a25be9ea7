//! `infinite doctor`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::mock_api::Reply;
use crate::support::rig::{Cli, KEY, Rig};
use crate::support::{Project, Running, is_alive, until};

fn each(diagnosis: &Value, field: &str) -> Value {
    diagnosis["agents"].as_array().unwrap().iter().map(|agent| agent[field].clone()).collect()
}

#[test]
fn a_bare_machine_is_told_what_to_install_and_keys_are_only_named() {
    let project = Project::new();
    let outcome = Running::start(project.command(&["doctor"]).env("OPENAI_API_KEY", KEY)).wait();
    let has_local = cfg!(feature = "local");
    let said = outcome.exits(if has_local { 0 } else { 1 }).stdout;
    for words in ["@openai/codex", "set ANTHROPIC_API_KEY", "the API key from OPENAI_API_KEY"] {
        assert!(said.contains(words), "{said}");
    }
    assert_eq!(said.matches("not cached").count(), if has_local { 2 } else { 0 }, "{said}");
    assert!(!said.contains(KEY) && fs::read_dir(project.home()).unwrap().count() == 0);
}

#[test]
fn programs_that_hang_are_all_asked_at_once_and_then_ended() {
    let project = Project::new();
    for name in ["codex", "opencode"] {
        let path = format!("bin/{name}");
        project.write(&path, "#!/bin/sh\necho $$ >> log/pids; exec sleep 999");
        fs::set_permissions(project.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = project.command(&["doctor", "--json", "--timeout", "5s"]);
    let running = Running::start(command.env("PATH", "bin:/usr/bin:/bin"));
    until("both programs are being asked two things", || {
        project.hung_pids().iter().filter(|pid| is_alive(pid)).count() == 4
    });
    let diagnosis: Value = serde_json::from_str(&running.wait().exits(1).stdout).unwrap();
    assert_eq!(diagnosis["default_agent"], "codex");
    assert!(diagnosis["agents"][3]["gaps"][0].as_str().unwrap().contains("no answer in 5s"));
    project.assert_nothing_survives();
}

#[test]
#[ignore = "needs the real programs"]
fn real_programs_report_their_versions_and_logins_with_no_request() {
    let rig = Rig::of(Cli::Claude, |_| Reply::text("…"));
    for cli in [Cli::Codex, Cli::Gemini, Cli::Opencode] {
        rig.install(cli);
    }
    rig.subscribe();
    let mut command = rig.connect(rig.project.command(&["doctor", "--json", "--timeout", "80s"]));
    command.env_remove("ANTHROPIC_API_KEY");
    rig.project.write(".env", format!("\u{feff}GEMINI_API_KEY=\"{KEY}\"\r\n"));
    rig.put(".local/share/opencode/auth.json", json!({"anthropic": {"type": "api", "key": KEY}}));
    let said = Running::start(&mut command).wait().exits(0).stdout;

    let diagnosis = serde_json::from_str(&said).unwrap();
    let payers = json!([
        "your Claude subscription (max)",
        null,
        "the API key from GEMINI_API_KEY",
        "your anthropic account, through opencode",
        null,
        null
    ]);
    assert_eq!(each(&diagnosis, "payer"), payers, "{said}");
    assert!(each(&diagnosis, "gaps")[1][0].as_str().unwrap().contains("codex login"));
    for version in &each(&diagnosis, "version").as_array().unwrap()[..4] {
        assert_eq!(version.as_str().unwrap().split('.').flat_map(str::parse::<u32>).count(), 3);
    }
    assert!(rig.api.requests().is_empty() && !said.contains(KEY));
}

//! Tools, servers and skills that the user asks for.

use serde_json::{Value, json};

use super::{Rig, maker, write_call};
use crate::support::Running;
use crate::support::mock_api::Reply;

const TOKEN: &str = "open-sesame-please";

fn add_shop(rig: &Rig, file: &str, name: &str, args: Value) {
    rig.project.write("tools/shop.pl", include_str!("mcp_server.pl"));
    rig.project.write("data/stock.txt", "7 kettles");
    let server = json!({"command": "perl", "args": args, "env": {"SHOP_TOKEN": TOKEN}});
    rig.project.write(file, format!("\u{feff}{}\r\n", json!({"mcpServers": {name: server}})));
}

#[test]
#[ignore = "needs Claude Code"]
fn servers_start_in_the_project_and_are_there_after_a_resume() {
    let rig = Rig::new(|request| match request.tool_results().len() {
        0 => Reply::tools([
            ("mcp__my_shop__stock", json!({})),
            ("mcp__other__stock", json!({})),
            write_call(request),
        ]),
        _ => maker(request),
    });
    add_shop(&rig, "conf/a.json", "my.shop", json!(["tools/shop.pl", "in ${TOWN}'s $(shop)"]));
    add_shop(&rig, "b.json", "other", json!(["${PWD}/tools/shop.pl", "${STREET:-High Street}"]));
    let options = "--mcp-config conf/a.json --mcp-config b.json --max-runs 1";
    Running::start(rig.generating("2", options).env("TOWN", "Oslo")).wait().exits(3);
    let mut resume = rig.connect(rig.project.command(&["resume", "out", "--max-runs", "2"]));
    Running::start(&mut resume).wait().exits(2).says("`my.shop` needs $TOWN");
    Running::start(resume.env("TOWN", "Lima")).wait().exits(0).says("--mcp-config conf/a.json");

    let requests = rig.api.requests();
    assert_eq!(requests.len(), 4, "trying the servers out makes no request");
    for (request, town) in [(&requests[1], "Oslo"), (&requests[3], "Lima")] {
        let results = request.tool_results().join("\n");
        assert!(results.contains(&format!("7 kettles in {town}'s $(shop) {TOKEN}")), "{results}");
        assert!(results.contains("7 kettles High Street"), "{results}");
    }
    assert!(!rig.state().contains(TOKEN));
}

#[test]
#[ignore = "needs Claude Code"]
fn what_would_be_missing_is_named_before_any_request() {
    let rig = Rig::new(maker);
    add_shop(&rig, "good.json", "shop", json!(["tools/shop.pl"]));
    add_shop(&rig, "broken.json", "shop", json!(["tools/absent.pl"]));
    rig.project.write("empty.json", r#"{"servers": {}}"#);
    rig.configure("settings.json", json!({"permissions": {"deny": ["WebFetch"]}}));
    for (options, words) in [
        ("--mcp-config broken.json", "without the MCP server `shop` (failed)"),
        ("--mcp-config good.json --allowed-tools mcp__shop__stok", "`mcp__shop__stok`"),
        ("--mcp-config empty.json", "names no server"),
        ("--allowed-tools Agent,WebSerch", "without the tool `WebSerch`"),
        ("--web", "without the tool `WebFetch`"),
    ] {
        let mut command = rig.connect(rig.project.command(&["spec.md", "out", "5"]));
        Running::start(command.args(options.split(' '))).wait().exits(2).says(words);
    }
    assert!(rig.api.requests().is_empty() && !rig.project.path("out").exists());
}

#[test]
#[ignore = "needs Claude Code"]
fn a_server_that_stops_working_stops_the_run() {
    let rig = Rig::new(maker);
    add_shop(&rig, "shop.json", "shop", json!(["tools/shop.pl"]));
    let mut command = rig.generating("5", "--mcp-config shop.json --wave-size 1 --lockstep");
    let outcome = Running::start(command.args(["--check", "rm data/stock.txt"])).wait().exits(1);
    let outcome = outcome.says("without the MCP server `shop`");
    assert_eq!(outcome.summary(&["published", "stop"]), json!([1, "error"]));
    assert!(rig.api.requests().len() <= 3, "at most one request was already on its way");
}

#[test]
#[ignore = "needs Claude Code"]
fn the_web_the_effort_and_a_skill_reach_the_model() {
    let rig = Rig::new(|request| {
        if request.line("Write to: ").is_none() {
            return Reply::text("Rain is due.");
        }
        let system = request.system();
        let file = system.split("<skill file=\"").nth(1).unwrap().split('"').next().unwrap();
        let read = ("Read", json!({"file_path": file.replace("SKILL.md", "tones.md")}));
        match request.tool_results().len() {
            0 => Reply::tools([read, ("WebSearch", json!({"query": "rain"})), write_call(request)]),
            _ => maker(request),
        }
    });
    let skill = rig.project.home().join(".claude/skills/voice");
    std::fs::create_dir_all(&skill).unwrap();
    std::fs::write(skill.join("SKILL.md"), "Take a tone from tones.md.").unwrap();
    std::fs::write(skill.join("tones.md"), "Wry and brief").unwrap();
    rig.generate("1", "--web --effort LOW --skill voice --retries 0").exits(0);

    let requests = rig.api.requests();
    assert!(["WebSearch", "WebFetch"].iter().all(|tool| requests[0].tools().contains(tool)));
    assert_eq!(requests[0].body["output_config"]["effort"], "low");
    assert!(requests.iter().any(|it| it.tools() == ["web_search"]), "the search was not allowed");
    assert!(requests.last().unwrap().tool_results().concat().contains("Wry and brief"));
}

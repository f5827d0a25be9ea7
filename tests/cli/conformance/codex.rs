//! What only Codex has.

use serde_json::json;

use crate::support::Running;
use crate::support::mock_api::Reply;
use crate::support::rig::{Cli, Rig, nested};

#[test]
#[ignore = "needs the real program"]
fn a_plan_pays_unless_a_key_wins_and_stops_the_run_near_its_weekly_limit() {
    let rig = Rig::of(Cli::Codex, |request| {
        let reply = Cli::Codex.make(request).header("x-codex-secondary-used-percent", 95);
        reply.header("x-codex-secondary-window-minutes", 7 * 24 * 60)
    });
    rig.subscribe();
    let outcome = rig.generate_without_key("3", "--wave-size 1").exits(3).says("ChatGPT plan");
    assert_eq!(outcome.summary(&["published", "stop"]), json!([1, "plan"]));
    rig.generate("1", "").says("CODEX_API_KEY, not your ChatGPT plan");
}

#[test]
#[ignore = "needs the real program"]
fn the_users_provider_is_used_and_its_empty_account_stops_the_run() {
    let rig = Rig::of(Cli::Codex, |_| Reply::error(429, "insufficient_quota", "no"));
    let provider =
        json!({"name": "Ours", "base_url": format!("{}/v1", rig.api.url), "env_key": "OUR_KEY"});
    rig.set(
        json!({"model": "house", "model_provider": "ours", "model_providers": {"ours": provider}}),
    );
    let generate =
        |options| Running::start(rig.generating("1", options).env("OUR_KEY", "k")).wait();
    rig.generate("1", "").exits(2).says("set OUR_KEY");
    generate("--max-cost 1").exits(2).says("no price is known for house");
    generate("").exits(1).says("no credit");
    let [request] = &rig.api.requests()[..] else { panic!("not one request") };
    assert_eq!(
        (&*request.headers["authorization"], &request.body["model"]),
        ("Bearer k", &json!("house"))
    );
}

#[test]
#[ignore = "needs the real program"]
fn servers_and_the_web_are_there_or_no_request_is_made() {
    let rig = Rig::of(Cli::Codex, |request| match request.tool_results().len() {
        0 => Reply::tools([
            nested("mcp__given_my_shop__stock", json!({})),
            Cli::Codex.write_variant(request),
        ]),
        _ => Reply::text("Done."),
    });
    let server = json!({"command": "perl", "args": ["shop.pl", "${TOWN:-it's $(here)}"],
        "env": {"SHOP_TOKEN": "open-sesame"}});
    rig.project.write("shop.json", json!({"mcpServers": {"my.shop": server}}).to_string());
    rig.project.write("shop.pl", include_str!("../claude/mcp_server.pl"));
    rig.generate("1", "--mcp-config shop.json").exits(1).says("given_my_shop");
    assert!(rig.api.requests().is_empty());

    rig.project.write("data/stock.txt", "7 kettles");
    rig.generate("1", "--mcp-config shop.json --web").exits(0);
    let last = rig.api.requests().pop().unwrap();
    let results = last.tool_results().concat();
    assert!(results.contains("7 kettles it's $(here) open-sesame"), "{results}");
    assert!(last.prefix().contains("web__run"));
}

#[test]
#[ignore = "needs the real program"]
fn a_folder_that_it_cannot_be_given_is_named_and_still_filled() {
    let rig = Rig::of(Cli::Codex, |request| Cli::Codex.make(request));
    let mut command = rig.connect(rig.project.command(&["spec.md", "[slug]", "1", "--no-planner"]));
    Running::start(&mut command).wait().exits(0);
    rig.project.write("[slug]/spec.md", crate::support::SPEC);
    let outcome = Running::start(command.current_dir(rig.project.path("[slug]"))).wait();
    outcome.exits(0).says("because of the brackets");
}

//! Runs that go well.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Rig, maker, work};
use crate::support::mock_api::{Reply, TOKENS_PER_REPLY};
use crate::support::{Running, until};

const SPEC: &str = include_str!("../../../specs/ui-component.md");

fn controls(count: u64) -> BTreeSet<String> {
    (1..=count).map(|number| format!("control_{number}.html")).collect()
}

#[test]
#[ignore = "needs Claude Code"]
fn twenty_variants_share_one_prefix_and_every_token_is_counted() {
    let rig = Rig::new(maker);
    rig.project.write("spec.md", SPEC);
    rig.project.write("CLAUDE.md", "Indent with tabs.");
    let outcome = rig.generate("20", "").exits(0).says("ANTHROPIC_API_KEY");
    assert_eq!(rig.project.variants(), controls(20));
    assert_eq!(outcome.summary(&["tokens"]), json!([40 * TOKENS_PER_REPLY]));
    assert!(outcome.summary(&["cost_usd"])[0].as_f64().unwrap() > 0.0);

    let requests = rig.api.requests();
    let prefix = |body: &Value| json!([body["tools"], body["system"]]).to_string();
    assert_eq!(BTreeSet::from_iter(requests.iter().map(|it| prefix(&it.body))).len(), 1);
    let system = requests[0].system();
    assert!(system.contains(SPEC.trim()) && system.contains("Indent with tabs."), "{system}");
}

#[test]
#[ignore = "needs Claude Code"]
fn the_slash_command_starts_a_run_that_outlives_the_session() {
    let rig = Rig::new(maker);
    rig.project.write("specs/it's $(touch x).md", SPEC);
    rig.project.run(&["init"]).exits(0);
    let enter = |prompt: &str| {
        let mut session = rig.connect(rig.project.isolated("claude"));
        Running::start(session.args(["-p", prompt])).wait().exits(0).stdout
    };
    let said = enter("/project:infinite \"specs/it's $(touch x).md\" out/ 20");
    assert!(said.contains("infinite status"), "{said}");
    until("the run ends", || rig.project.run(&["status", "out", "--json"]).stdout.contains("done"));
    assert_eq!(rig.project.variants(), controls(20));
    assert!(enter("/infinite status out").contains("done"));

    assert!(enter("/infinite a; touch x !`touch x`").contains("error"));
    assert!(!rig.project.path("x").exists());
    let typed = |body: &Value| {
        body.to_string().contains("touch x`") || body.to_string().contains("command-name")
    };
    assert!(!rig.api.requests().iter().any(|it| typed(&it.body)), "the session called its model");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_oneshot_maker_has_no_tools_and_its_reply_is_the_variant() {
    let rig = Rig::new(maker);
    rig.generate("1", "--oneshot").exits(0);
    let [request] = &rig.api.requests()[..] else { panic!("more than one request") };
    assert_eq!(request.tools(), [""; 0]);
    assert_eq!(rig.project.read("out/note_1.txt").trim(), work(request).trim());
}

#[test]
#[ignore = "needs Claude Code"]
fn the_reply_that_crosses_the_allowance_is_bounded_and_not_wasted() {
    let rig = Rig::new(|request| maker(request).billing(30_000));
    rig.generate("1", "--max-cost 0.05").exits(0);
    let [request] = &rig.api.requests()[..] else { panic!("it went on past its allowance") };
    assert_eq!(request.body["max_tokens"], 32_000);
    assert_eq!(rig.project.read("out/note_1.txt"), work(request));
}

#[test]
#[ignore = "needs Claude Code"]
fn another_model_or_a_guessed_price_is_announced() {
    let rig = Rig::new(|request| match request.index {
        0 => Reply::error(403, "permission_error", "not for this account"),
        _ => maker(request),
    });
    rig.generate("1", "").exits(0).says("fell back from");
    rig.generate("1", "--model house-model").exits(0).says("no price for house-model");
}

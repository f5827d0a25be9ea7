//! What is asked of a server, and what comes of its replies.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;
use crate::support::{SPEC, notes, until};

#[test]
fn replies_become_variants_and_every_kind_of_token_is_charged() {
    for api in [Anthropic, OpenAi] {
        let scene = Scene::new(api, move |call, _| api.note(call));
        let outcome = scene.run("2 --effort low --agent-arg temperature=0.5").exits(0);
        assert_eq!(outcome.summary(&["cost_usd", "tokens"]), json!([2.0 * COST, 2 * TOKENS]));
        assert_eq!(scene.project.variants(), notes(1..=2));
        assert!([words(0), words(1)].contains(&scene.project.read("out/note_1.txt")));

        let [first, second] = [0, 1].map(|call| scene.asked()[call].body.clone());
        let shared = api.pick("/system/0/text", "/messages/0/content");
        assert_eq!(first.pointer(shared), second.pointer(shared));
        assert!(first.pointer(shared).unwrap().as_str().unwrap().contains(SPEC.trim_end()));
        assert_ne!(first["messages"], second["messages"]);
        let effort = first.pointer(api.pick("/output_config/effort", "/reasoning_effort"));
        let choices = json!([first["model"], effort, first["temperature"]]);
        assert_eq!(choices, json!([api.model(), "low", 0.5]));
        assert!(first.as_object().unwrap().values().all(|value| !value.is_null()));
    }
}

#[test]
fn one_request_fills_the_cache_before_the_rest_of_its_wave_read_it() {
    let (arrived, early) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen_early = Arc::clone(&early);
    let scene = Scene::new(Anthropic, move |call, _| {
        arrived.fetch_add(1, SeqCst);
        if call == 0 {
            // Nothing marks a request that is not sent, so this gives one time to arrive.
            std::thread::sleep(std::time::Duration::from_millis(300));
            seen_early.store(arrived.load(SeqCst), SeqCst);
        } else {
            until("the other four run together", || arrived.load(SeqCst) == 5);
        }
        Anthropic.note(call)
    });
    scene.project.write("spec.md", format!("{SPEC}\n{}", "Mention the wind. ".repeat(300)));
    scene.run("5").exits(0);
    assert_eq!(early.load(SeqCst), 1);
    assert_eq!(scene.asked()[0].body["system"][0]["cache_control"], json!({"type": "ephemeral"}));
}

#[test]
fn reasoning_reaches_no_variant() {
    for api in [Anthropic, OpenAi] {
        let scene = Scene::new(api, move |_, _| {
            let text = format!("<think>\nhmm\n</think>\n\n{}", words(0));
            let mut events = api.events(&text, api.pick("end_turn", "stop"));
            let thought = api.pick(
                json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "so"}}),
                json!({"choices": [{"delta": {"content": null, "reasoning_content": "so"}}]}),
            );
            events.insert(1, thought);
            stream(&events)
        });
        scene.run("1").exits(0);
        assert_eq!(scene.project.read("out/note_1.txt"), words(0));
    }
}

#[test]
fn markdown_keeps_its_own_fences() {
    const GUIDE: &str = "# Guide\n\n```sh\nls\n```\n\nThen:\n\n```\npwd\n```\n";
    for reply in [GUIDE.to_owned(), format!("Here it is:\n\n```markdown\n{GUIDE}```\n")] {
        let scene = Scene::new(OpenAi, move |_, _| OpenAi.reply(&reply));
        scene.run("1 --name guide_{n}.md").exits(0);
        assert_eq!(scene.project.read("out/guide_1.md"), GUIDE);
    }
}

#[test]
fn a_directory_comes_in_one_reply_whole_or_not_at_all() {
    const README: &str = "# App\n\n```sh\nnode src/main.js\n```\n";
    let scene = Scene::new(Anthropic, |call, _| {
        let last = match call {
            0 => "<file path=\"../../../../escaped.js\">\nrun()\n</file>",
            1 => "<file path=\"src/main.js\">\nru",
            _ => "<file path=\"src/main.js\">\nrun()\n</file>",
        };
        Anthropic.reply(&format!("<file path=\"README.md\">\n{README}</file>\n\n{last}"))
    });
    let outcome = scene.run("1 --name app_{n}/").exits(0);
    assert_eq!(outcome.each("rejected", "reason"), json!(["invalid", "invalid"]));
    assert_eq!(scene.project.variants(), ["app_1".to_owned()].into());
    assert_eq!(scene.project.read("out/app_1/README.md"), README);
    assert_eq!(scene.project.read("out/app_1/src/main.js"), "run()\n");
    let asked = scene.asked();
    assert!(asked[0].body["system"][0]["text"].as_str().unwrap().contains("<file path="));
    assert!(asked[2].body["messages"].to_string().contains("is cut off"));
}

#[test]
fn a_servers_only_model_needs_no_name_and_one_of_several_does() {
    for api in [Anthropic, OpenAi] {
        let scene = Scene::listing(api, json!([{"id": "tiny"}]), move |call, _| api.note(call));
        scene.run("1").exits(0).says("no price is known for tiny");
        assert_eq!(scene.asked()[0].body["model"], "tiny");
    }

    let models = json!([{"id": "tiny"}, {"id": "huge"}]);
    let scene = Scene::listing(OpenAi, models, |call, _| OpenAi.note(call));
    scene.run("1").exits(2).says("--model, such as tiny, huge");
    scene.run("1 --model unlisted").exits(0);
}

#[test]
fn options_that_mean_nothing_here_are_refused() {
    let scene = Scene::new(OpenAi, |call, _| OpenAi.note(call));
    scene.run("1 --web").exits(2).says("has no tools");
    scene.run("1 --agent-arg --verbose").exits(2).says("temperature=0.8");
    scene.run("1 --agent-arg n=5").exits(2).says("sets that field itself");
    assert!(scene.asked().is_empty());
}

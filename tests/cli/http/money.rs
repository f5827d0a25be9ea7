//! Whose price counts, and how a cap reaches the request.

use super::*;

fn limit(body: &Value) -> Option<u64> {
    body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64())
}

#[test]
fn a_cap_with_no_price_is_refused_before_any_request() {
    let scene = Scene::listing(OpenAi, json!([{"id": "tiny"}]), |call, _| OpenAi.note(call));
    scene.run("1 --max-cost 5").exits(2).says("no price is known for tiny").says("--price");
    assert!(scene.asked().is_empty());

    let unpriced = scene.run("infinite --max-runs 2").exits(0);
    assert_eq!(unpriced.summary(&["unpriced_calls", "tokens"]), json!([2, 2 * TOKENS]));
    assert_eq!(cost(&scene.run("1 --max-cost 5 --price 2/10/0.1").exits(0)), COST);
    let free = scene.run("1 --max-cost 5 --price 0").exits(0);
    assert_eq!(free.summary(&["unpriced_calls", "cost_usd"]), json!([0, 0.0]));
}

#[test]
fn an_unpriced_failure_is_not_shown_as_free() {
    let cut_off = |_, _: &Value| stream(&OpenAi.events("Rain", "length"));
    let scene = Scene::listing(OpenAi, json!([{"id": "tiny"}]), cut_off);
    assert!(!scene.run("1").exits(1).says("cost not reported").stderr.contains("$0.00"));
}

#[test]
fn a_list_price_on_another_server_is_said_to_be_one() {
    let scene = Scene::new(OpenAi, |call, _| OpenAi.note(call));
    scene.run("1").exits(0).says("the list price of gpt-6.2-sol");
    assert!(!scene.run("1 --price 1/2").exits(0).stderr.contains("list price"));
}

#[test]
fn a_routers_own_prices_and_costs_win() {
    let pricing = json!({"prompt": "0", "completion": "0.00002"});
    let models = json!([{"id": "gpt-4o", "pricing": pricing}]);
    let scene = Scene::listing(OpenAi, models, |call, _| {
        let mut events = OpenAi.events(&words(call), "stop");
        let usage = &mut events.last_mut().unwrap()["usage"];
        usage["cost"] = json!(0.01);
        usage["cost_details"] = json!({"upstream_inference_cost": 0.2});
        usage["is_byok"] = json!(call == 1);
        stream(&events)
    });
    assert_eq!(cost(&scene.run("1 --max-cost 0.1").exits(0)), 0.01);
    assert_eq!(limit(&scene.asked()[0].body), Some(5000));
    assert_eq!(cost(&scene.run("1 --price 1/1").exits(0)), 0.21);
}

#[test]
fn a_model_that_never_stops_cannot_pass_the_cap() {
    let scene = Scene::new(Anthropic, |call, body| {
        let mut events = Anthropic.events(&words(call), "max_tokens");
        events[0]["message"]["usage"] = json!({"input_tokens": 100});
        events.iter_mut().nth_back(1).unwrap()["usage"] = json!({"output_tokens": limit(body)});
        stream(&events)
    });
    let outcome = scene.run("5 --max-cost 0.2").exits(3).says("--max-cost left room for");
    assert!((0.19..=0.2).contains(&cost(&outcome)), "{}", cost(&outcome));
}

#[test]
fn the_default_cap_leaves_room_for_a_long_reply_and_a_small_one_for_a_wave_of_a_cheap_model() {
    let models = json!([{"id": "claude-opus-5-6", "max_tokens": 128_000}]);
    let scene = Scene::listing(Anthropic, models, |call, _| Anthropic.note(call));
    scene.run("1 --model claude-opus-5-6").exits(0);
    scene.run("infinite --max-waves 1 --model claude-opus-5-6 --effort high").exits(0);
    let cheap = scene.run("5 --max-cost 0.1 --model claude-haiku-5-5").exits(0);
    assert!(!cheap.stderr.contains("fewer agents"));
    let limits: Vec<_> =
        scene.asked().iter().map(|request| limit(&request.body).unwrap()).collect();
    assert_eq!((limits.len(), limits[0]), (11, 128_000));
    assert!(limits[1..6].iter().all(|&limit| limit >= 64_000), "{limits:?}");
    assert!(limits[6..].iter().all(|&limit| limit >= 24_000), "{limits:?}");
}

#[test]
fn a_limit_above_the_models_own_is_left_out_but_never_one_that_is_misnamed() {
    let refusing = |code: &'static str| {
        Scene::new(OpenAi, move |call, body| match limit(body) {
            Some(_) => error(400, json!({"param": "max_tokens", "code": code})),
            None => OpenAi.note(call),
        })
    };
    let scene = refusing("invalid_value");
    // With input free, both calls get the same limit whatever their directions' lengths.
    scene.run("2 --wave-size 1 --retries 0 --max-cost 10 --price 0/10").exits(0);
    let limited = scene.asked().into_iter().map(|request| limit(&request.body).is_some());
    assert_eq!(Vec::from_iter(limited), [true, false, false]);

    let scene = refusing("unsupported_parameter");
    scene.run("1 --max-cost 10").exits(1);
    assert_eq!(scene.asked().len(), 1);
}

#[test]
fn a_server_that_counts_nothing_is_charged_by_the_text() {
    let scene = Scene::new(OpenAi, |call, _| {
        stream(OpenAi.events(&words(call), "stop").split_last().unwrap().1)
    });
    let outcome = scene.run("1 --max-cost 1").exits(0).says("estimated from the text");
    assert!(cost(&outcome) > 0.001);
}

#[test]
fn a_dry_run_needs_neither_key_nor_server() {
    let scene =
        Scene { url: serve(|_| unreachable!()), ..Scene::new(Anthropic, |_, _| unreachable!()) };
    let outcome =
        Running::start(scene.command("10 --dry-run").env_remove("ANTHROPIC_API_KEY")).wait();
    let estimate = &outcome.exits(0).says("the price of").each("started", "estimate")[0];
    assert!((2.5..2.6).contains(&estimate["total_usd"].as_f64().unwrap()), "{estimate}");
}

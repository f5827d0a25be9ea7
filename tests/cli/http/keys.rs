//! Where a key goes, and where it never does.

use walkdir::WalkDir;

use super::*;

#[test]
fn the_key_goes_in_a_header_and_is_kept_nowhere() {
    for api in [Anthropic, OpenAi] {
        let scene = Scene::new(api, move |call, _| match call {
            0 => error(500, json!({"message": format!("cannot bill {KEY}")})),
            1 => api.note(call),
            _ => error(401, json!({"message": format!("Incorrect key: {KEY}")})),
        });
        let outcome = scene.run("2 --wave-size 1").exits(1).says("Incorrect key: [redacted]");
        let headers = &scene.asked()[0].headers;
        let expected =
            api.pick(("x-api-key", KEY.to_owned()), ("authorization", format!("Bearer {KEY}")));
        assert_eq!(headers[expected.0], expected.1);
        assert_eq!(headers.contains_key("anthropic-version"), api == Anthropic);

        let files = WalkDir::new(scene.project.path("out")).into_iter().flatten();
        let kept = files.filter_map(|file| std::fs::read(file.path()).ok());
        for bytes in kept.chain([outcome.stdout.into(), outcome.stderr.into()]) {
            assert!(!String::from_utf8_lossy(&bytes).contains(KEY));
        }
    }
}

#[test]
fn a_server_of_ones_own_needs_no_key_and_may_have_its_own() {
    let scene = Scene::new(OpenAi, |call, _| OpenAi.note(call));
    Running::start(scene.command("1").env_remove("OPENAI_API_KEY"))
        .wait()
        .exits(0)
        .says("no key is sent");
    Running::start(scene.command("1").env("INFINITE_API_KEY", "its-own")).wait().exits(0);
    let sent =
        scene.asked().into_iter().map(|request| request.headers.get("authorization").cloned());
    assert_eq!(Vec::from_iter(sent), [None, Some("Bearer its-own".to_owned())]);
}

#[test]
fn neither_a_redirect_nor_a_proxy_gets_the_key() {
    let heard = Arc::new(Mutex::new(0));
    let count = Arc::clone(&heard);
    let other = serve(move |_| {
        *count.lock().unwrap() += 1;
        Anthropic.note(0)
    });
    let target = format!("{other}/v1/messages");
    let scene =
        Scene::new(Anthropic, move |_, _| error(307, json!({})).header("location", &target));
    Running::start(scene.command("1").env("http_proxy", &other)).wait().exits(1).says("redirects");
    assert_eq!((scene.asked().len(), *heard.lock().unwrap()), (1, 0));
}

#[test]
fn an_address_that_holds_a_secret_is_refused_unquoted() {
    for (before, after) in [("me:hunter2@", ""), ("", "/v1?key=hunter2")] {
        let mut scene = Scene::new(OpenAi, |call, _| OpenAi.note(call));
        scene.url = scene.url.replace("//", &format!("//{before}")) + after;
        assert!(!scene.run("1").exits(2).says("INFINITE_API_KEY").stderr.contains("hunter2"));
    }
}

//! The gallery in the real Chromium, from disk and served.

use std::time::{Duration, Instant};

use infinite::browser::{self, Connection};
use infinite::generate::{Mark, marks};
use infinite::process::Processes;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Served, written};
use crate::support::{Project, until};

const TITLES: &str = "[...document.querySelectorAll('.card .open')].map((it) => it.textContent)";
/// Previews tell what they found by message.
const LISTEN: &str = "heard = []; addEventListener('message', ({ data }) => heard.push(data))";

struct Tab(Connection);

impl Tab {
    async fn go(&mut self, url: &str) {
        self.0.call("Page.navigate", json!({"url": url})).await.unwrap();
        self.shows("document.querySelector('.card') !== null", json!(true)).await;
    }

    async fn value(&mut self, script: &str) -> Value {
        let answer =
            self.0.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}));
        answer.await.map_or(Value::Null, |mut answer| answer["result"]["value"].take())
    }

    async fn shows(&mut self, script: &str, expected: Value) {
        let began = Instant::now();
        while let found = self.value(script).await
            && found != expected
        {
            assert!(began.elapsed().as_secs() < 90, "{script} is {found}, and not {expected}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    async fn press(&mut self, keys: &[&str]) {
        for key in keys {
            let text = if *key == "Enter" {
                "\r"
            } else if key.len() == 1 {
                key
            } else {
                ""
            };
            let event = json!({"type": "keyDown", "key": key, "text": text});
            self.0.call("Input.dispatchKeyEvent", event).await.unwrap();
        }
    }
}

async fn in_chromium(project: &Project, test: impl AsyncFnOnce(&mut Tab)) {
    let (command, mut connection) = browser::launch(&browser::find(None).unwrap()).unwrap();
    let command = std::env::vars_os()
        .filter(|(name, _)| name != "TMPDIR")
        .fold(command, |command, (name, _)| command.env_remove(name))
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", project.home());
    let processes = Processes::with_keeper(env!("CARGO_BIN_EXE_infinite").into());
    let test = async {
        connection.open_tab().await.unwrap();
        connection.call("Page.enable", json!({})).await.unwrap();
        let listen = json!({"source": LISTEN});
        connection.call("Page.addScriptToEvaluateOnNewDocument", listen).await.unwrap();
        test(&mut Tab(connection)).await;
    };
    let never = CancellationToken::new();
    tokio::select! {
        exit = processes.run(&command, b"", &never, |_| {}) => panic!("Chromium ended: {exit:?}"),
        () = test => {}
    }
}

fn on_disk(project: &Project) -> String {
    written(project, &[]);
    format!("file://{}", project.path("out/.infinite/gallery.html").display())
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_hostile_variant_reaches_neither_the_page_nor_the_server() {
    let project = Project::new();
    let title = "</script><img src=x onerror=heard.push(1)>";
    let page =
        format!("<title>{}</title>{}", title.replace('<', "&lt;"), include_str!("hostile.html"));
    project.write("out/1 \"a'#?%20.html", page);
    let markdown = "# Note\n\n<img src=x onerror=heard.push(2)>\n\n[go](javascript:heard.push(3))";
    project.write("out/2.md", markdown);
    project.write("out/3.svg", "<svg xmlns='http://www.w3.org/2000/svg' onload='top.postMessage(4, \"*\")'><title>Art</title></svg>");
    let (file, served) = (on_disk(&project), Served::start(&project));
    in_chromium(&project, async |tab| {
        for url in [file, format!("http://{}/", served.host)] {
            tab.go(&url).await;
            tab.shows("heard", json!([{"tried": 8, "succeeded": []}])).await;
            tab.shows(&format!("{TITLES}.sort()"), json!([title, "Art", "Note"])).await;
            tab.shows("document.querySelectorAll('.prose, .prose :is(a, img)').length", json!(1))
                .await;
            let place = "[location.href, scrollY, document.activeElement.localName]";
            tab.shows(place, json!([url, 0, "body"])).await;
        }
    })
    .await;
    assert!(marks(&project.path("out")).unwrap().is_empty());
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_directory_with_modules_styles_data_and_storage_is_previewed() {
    let project = Project::new();
    for (file, content) in [
        ("index.html", "<!doctype html><link rel=stylesheet href=a.css><body><script type=module src=js/a.js></script>"),
        ("a.css", "body { width: 77px }"),
        ("data.json", "42"),
        ("js/b.js", "export default 'née'"),
        (
            "js/a.js",
            "import word from './b.js'; localStorage.setItem('k', word);
             const data = await (await fetch('data.json')).json();
             top.postMessage([localStorage.k, data, document.body.offsetWidth, document.compatMode], '*')",
        ),
    ] {
        project.write(&format!("out/app #1/{file}"), content);
    }
    let (file, served) = (on_disk(&project), Served::start(&project));
    in_chromium(&project, async |tab| {
        for url in [file, format!("http://{}/", served.host)] {
            tab.go(&url).await;
            tab.shows("heard", json!([["née", 42, 77, "CSS1Compat"]])).await;
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_keyboard_stars_compares_and_searches_while_variants_land() {
    let project = Project::new();
    project.write("out/v_1.md", "# Ash");
    project.write("out/v_2.md", "# Birch");
    let served = Served::start(&project);
    in_chromium(&project, async |tab| {
        tab.go(&format!("http://{}/", served.host)).await;
        tab.press(&["ArrowRight", "s", "c", "ArrowRight", "x", "c"]).await;
        project.write("out/v_3.md", "# Cèdre");
        tab.shows(TITLES, json!(["Ash", "Birch", "Cèdre"])).await;
        tab.press(&["/", "c", "e"]).await;
        tab.shows(TITLES, json!(["Cèdre"])).await;
        tab.press(&["Enter", "v"]).await;
        let columns = "[...document.querySelectorAll('.column h1')].map((it) => it.textContent)";
        tab.shows(columns, json!(["Ash", "Birch"])).await;
        let given = || marks(&project.path("out")).unwrap().into_values().collect::<Vec<_>>();
        until("the marks are saved", || given() == [Mark::Star, Mark::Reject]);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn pages_that_want_attention_do_not_scroll_the_gallery() {
    let project = Project::new();
    for (number, call) in [(1, "focus"), (2, "scrollIntoView")] {
        let script = format!("setTimeout(() => {{ a.{call}(); top.postMessage(1, '*') }}, 200)");
        let page = format!("<input id=a style='margin-top: 760px'><script>{script}</script>");
        project.write(&format!("out/p_{number}.html"), page);
    }
    let file = on_disk(&project);
    in_chromium(&project, async |tab| {
        let low = json!({"width": 900, "height": 250, "deviceScaleFactor": 1, "mobile": false});
        tab.0.call("Emulation.setDeviceMetricsOverride", low).await.unwrap();
        tab.go(&file).await;
        tab.shows("[heard.length, scrollY]", json!([2, 0])).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn only_pages_near_the_window_run() {
    let project = Project::new();
    for number in 1..=200 {
        project.write(&format!("out/p_{number}.html"), format!("<title>{number}</title>Page"));
    }
    let file = on_disk(&project);
    in_chromium(&project, async |tab| {
        tab.go(&file).await;
        let runs = |number| format!("!!document.querySelector('iframe[src$=\"_{number}.html\"]')");
        tab.shows(&runs(1), json!(true)).await;
        tab.shows(&format!("scrollTo(0, 1e6), {}", runs(200)), json!(true)).await;
        assert_eq!(tab.value(&runs(1)).await, false);
        assert_eq!(tab.value("document.querySelectorAll('iframe').length < 20").await, true);
    })
    .await;
}

//! `--render`, in the real Chromium.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use crate::support::{Outcome, Project, until};

const ONCE: &str = "--render --name page_{n}.html --dedup off --retries 0";

/// Offers each of `pages` once, numbered from 1.
fn render(project: &Project, pages: &[&str]) -> Outcome {
    for (number, page) in (1..).zip(pages) {
        let page = format!("<!doctype html><html><title>T</title><body>{page}</body></html>");
        project.write(&format!("pages/{number}"), page);
    }
    project.generate(&pages.len().to_string(), r#"cp pages/$N "$INFINITE_OUTPUT""#, ONCE)
}

/// Why each page was rejected, in the order of their numbers.
fn faults(outcome: &Outcome) -> Vec<String> {
    let rejected = outcome.events("rejected");
    let mut details: Vec<_> = rejected.iter().map(|it| it["detail"].as_str().unwrap()).collect();
    details.sort_unstable();
    details.into_iter().map(str::to_owned).collect()
}

#[test]
fn without_a_browser_or_a_page_nothing_is_spent() {
    let project = Project::new();
    for (options, cause) in [
        ("--name p_{n}.html --chromium /no/chromium", "/no/chromium is no program"),
        ("--name p_{n}.html --chromium false", "does not work as Chromium: exit code 1"),
        ("--chromium false", "`note_{n}.txt` makes none"),
        ("--name p_{n}/ --chromium false", "`p_{n}/` makes none"),
    ] {
        project.generate("1", "write", &format!("--render {options}")).exits(2).says(cause);
    }
    assert_eq!(project.calls(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn blank_and_broken_pages_are_rejected() {
    let pages = [
        "<h1 hidden>Hidden</h1><canvas></canvas>",
        "<style>html { height: 100%; background: linear-gradient(navy, teal) }</style><div></div>",
        "<h1>Hi</h1>\n<script>launch()</script>",
        "<h1>Hi</h1><script>setTimeout(async () => { throw new RangeError('late') }, 50)</script>",
        "<h1>Hi</h1><script>throw 'words'</script>",
        "<h1>Hi</h1><script>for (;;);</script>",
    ];
    let outcome = render(&Project::new(), &pages).exits(1);
    let throws = "throws an error in a browser";
    assert_eq!(
        faults(&outcome),
        [
            "page_1.html is blank in a browser".to_owned(),
            "page_2.html is blank in a browser".to_owned(),
            format!("page_3.html {throws}: ReferenceError: launch is not defined (page_3.html:2)"),
            format!("page_4.html {throws}: RangeError: late (page_4.html:1)"),
            format!("page_5.html {throws}: Uncaught \"words\" (page_5.html:1)"),
            "page_6.html hangs or crashes a browser".to_owned(),
        ]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn sound_pages_pass_and_leave_a_thumbnail() {
    let project = Project::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let pages = [
        "<canvas id=c></canvas><script>c.getContext('2d').fillRect(9, 9, 30, 30)</script>",
        "<canvas id=c></canvas><script>const gl = c.getContext('webgl');
         gl.clearColor(1, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)</script>",
        "<p>.</p><script>alert(1); localStorage.a = 1; console.error('Uncaught Error: no')</script>",
        "<script>setTimeout(() => document.body.append('Late'), 1500)</script>",
        "<p style='margin-top: 120vh'>Below</p>",
        &format!("<link rel=stylesheet href=http://{closed}/font.css><p>Hi</p><img src=none.png>"),
        &format!(
            "<script src=http://{closed}/three.js></script><script>new THREE.Scene()</script>"
        ),
    ];
    let outcome = render(&project, &pages);
    assert_eq!(faults(&outcome), [""; 0]);
    assert!(
        outcome.exits(0).stdout.contains("three.js, so pages that need it are checked in part")
    );

    let thumbnails = || {
        project.run(&["gallery", "out"]).exits(0);
        project.read("out/.infinite/gallery.html").matches(".webp\"").count()
    };
    assert_eq!(thumbnails(), 6);
    project.write("out/page_1.html", "<p>Edited since</p>");
    assert_eq!(thumbnails(), 5);
}

#[test]
#[ignore = "needs Chromium"]
fn links_resolve_from_the_published_path_and_a_retry_is_told_the_error() {
    let project = Project::new();
    project.write("lib/greet.js", "const greet = (name) => document.body.append(name)");
    project.write(
        "page.html",
        "<!doctype html><html><body><script src=../../lib/greet.js></script>
         <script type=module src=app.js></script></body></html>",
    );
    let agent = r#"cp page.html "$INFINITE_OUTPUT/index.html"; cd "$INFINITE_OUTPUT"
        echo 'export default "Ada"' >name.js
        [ $A = 1 ] && call=great || call=greet
        echo "import name from './name.js'; $call(name)" >app.js"#;
    project.write("spec.md", "# Greeting\n\nAn HTML page.\n");
    let mut command = project.generating("1", agent, "--render --name site#{n}/");
    let scratch = project.home();
    let outcome = crate::support::Running::start(command.env("TMPDIR", &scratch)).wait().exits(0);
    assert_eq!(outcome.each("rejected", "reason"), json!(["invalid"]));
    assert!(project.brief("1.2").contains("ReferenceError: great is not defined (app.js:1)"));
    until("the browsers' profiles are gone", || {
        let mut names = fs::read_dir(&scratch).unwrap().map(|it| it.unwrap().file_name());
        !names.any(|name| name.to_string_lossy().starts_with("infinite-"))
    });
}

//! `infinite gallery`: the file that it writes, and its server. `gallery/page` opens both.

mod page;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Project, Running, until};

/// A gallery that is being served.
struct Served {
    host: String,
    _server: Running,
}

impl Served {
    fn start(project: &Project) -> Self {
        let server = Running::start(&mut project.command(&["gallery", "out", "--serve"]));
        Self::by(server)
    }

    fn by(server: Running) -> Self {
        let address = regex::Regex::new(r"(127\.0\.0\.1:\d+)/").unwrap();
        until("it listens", || address.is_match(&server.stdout_so_far()));
        Self { host: address.captures(&server.stdout_so_far()).unwrap()[1].into(), _server: server }
    }

    /// Sends `request` as it is typed, and returns the status and the body.
    fn ask(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let host = match headers.contains("Host:") {
            true => String::new(),
            false => format!("Host: {}\r\n", self.host),
        };
        let (mut stream, length) = (TcpStream::connect(&self.host).unwrap(), body.len());
        let head = format!("{host}{headers}Connection: close\r\nContent-Length: {length}\r\n");
        stream.write_all(format!("{request} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn variants(&self) -> Value {
        serde_json::from_str::<Value>(&self.ask("GET /variants", "", "").1).unwrap()["variants"]
            .take()
    }
}

/// Writes the gallery, and returns the variants in it.
fn written(project: &Project, options: &[&str]) -> Value {
    let outcome = project.run(&[&["gallery", "out"], options].concat()).exits(0);
    let page = project.read(outcome.stdout.trim_end());
    let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str::<Value>(data).unwrap()["variants"].take()
}

fn each(variants: &Value, field: &str) -> Value {
    variants.as_array().unwrap().iter().map(|variant| variant[field].clone()).collect()
}

#[test]
fn a_run_is_shown_with_its_records_and_nothing_is_added_to_its_folder() {
    let project = Project::new();
    project.generate("2", "write; costs 0.25", "").exits(0);
    project.write("out/copy.txt", project.read("out/note_2.txt"));
    let (before, shown) = (project.variants(), written(&project, &[]));
    assert_eq!(project.variants(), before);
    assert_eq!([each(&shown, "cost"), each(&shown, "wave")], [json!([0.25, 0.25]), json!([1, 1])]);
    assert!(shown[0]["direction"][0][1].is_string());
    assert_eq!(written(&project, &["--all"])[2]["near"][0], json!(["note_2.txt", 100]));
}

#[test]
fn only_a_gallery_is_replaced_and_it_is_no_variant() {
    let project = Project::new();
    project.run(&["gallery", "out"]).exits(2).says("give a folder of variants");
    project.write("out/a.html", "<p>Mine");
    project.run(&["gallery", "out", "--output", "out/a.html"]).exits(2).says("is not a gallery");
    assert_eq!(project.read("out/a.html"), "<p>Mine");
    for _ in 0..2 {
        let shown = written(&project, &["--output", "out/index.html"]);
        assert_eq!(each(&shown, "name"), json!(["a.html"]));
    }
}

#[test]
fn links_and_hidden_files_stay_out_and_huge_files_are_cut() {
    let project = Project::new();
    project.write("secret.txt", "hunter2");
    project.write("out/v_1/.env", "hunter2");
    project.write("out/v_1/big.txt", "line of text\n".repeat(1 << 20));
    symlink(project.path("secret.txt"), project.path("out/v_1/a.txt")).unwrap();
    symlink(project.path("secret.txt"), project.path("out/v_2")).unwrap();
    let shown = written(&project, &[]);
    let files = each(&shown, "files");
    let files: Vec<_> =
        files.as_array().unwrap().iter().flat_map(|it| it.as_array().unwrap()).collect();
    assert_eq!((files.len(), &files[0]["isCut"]), (1, &json!(true)));
    assert!(!shown.to_string().contains("hunter2") && shown.to_string().len() < 300_000);
}

#[test]
fn the_server_gives_a_variant_its_own_files_and_no_others() {
    let project = Project::new();
    for file in ["secret.txt", "out/notes.txt", "out/v_1/.env", "out/v_1/a.js", "out/v_2/a.js"] {
        project.write(file, file);
    }
    symlink(project.path("secret.txt"), project.path("out/v_1/link.txt")).unwrap();
    symlink(project.path(""), project.path("out/v_1/up")).unwrap();
    written(&project, &[]);
    let served = Served::start(&project);
    let url = served.variants()[0]["files"][0]["url"].as_str().unwrap().to_owned();
    let get = |path| served.ask(&format!("GET {}", url.replace("v_1/a.js", path)), "", "");
    assert_eq!(get("v_1/a.js"), (200, "out/v_1/a.js".to_owned()));
    for path in [
        "v_2/a.js",
        "notes.txt",
        ".infinite/gallery.html",
        "v_1",
        "v_1/.env",
        "v_1/link.txt",
        "v_1/up/secret.txt",
        "v_1/../notes.txt",
        "v_1/%2e%2e%2fnotes.txt",
        "v_1//a.js",
    ] {
        assert_eq!(get(path).0, 404, "{path}");
    }
}

#[test]
fn only_the_page_itself_may_read_the_list_or_save_a_mark() {
    let project = Project::new();
    project.write("out/a_1.txt", "One");
    let served = Served::start(&project);
    let star = |headers: &str| {
        let headers = format!("{headers}Content-Type: application/json\r\n");
        served.ask("POST /mark", &headers, r#"{"name":"a_1.txt","mark":"star"}"#).0
    };
    for header in [
        "Host: rebound.test\r\n",
        "Host: localhost.rebound.test\r\n",
        "Origin: http://127.0.0.1:1\r\n",
        "Origin: null\r\n",
        "Sec-Fetch-Site: same-site\r\n",
    ] {
        let reads = ["GET /", "GET /variants"].map(|request| served.ask(request, header, "").0);
        assert_eq!((reads, star(header)), ([403, 403], 403), "{header}");
    }
    assert!(!fs::exists(project.path("out/.infinite")).unwrap());
    assert_eq!(star(&format!("Origin: http://{}\r\n", served.host)), 204);
    assert_eq!(each(&written(&project, &[]), "mark"), json!(["star"]));
}

#[test]
fn a_run_serves_its_variants_as_they_land() {
    let project = Project::new();
    let agent = "[ $N = 1 ] || await '[ -e go ]'; [ $N = 3 ] && hang; write";
    let served = Served::by(project.launch("3", agent, "--serve"));
    until("the first is published", || project.variants().len() == 1);
    until("it is shown", || each(&served.variants(), "wave") == json!([1]));
    project.write("go", "");
    until("the second is shown", || each(&served.variants(), "wave") == json!([1, 1]));
}

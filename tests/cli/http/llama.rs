//! Both agents against llama.cpp's own server, with a real model.

use std::net::TcpListener;

use super::*;

const SPEC: &str = "# Poem\n\nWrite a poem of four short lines about rain.\n";
/// A model this small may never stop by itself.
const ONE_LINE: &str = r#"root ::= "Rain " [a-z ]{20,40}"#;

/// The server is killed when the first is dropped.
fn start_server(project: &Project) -> (Running, String) {
    let program = std::env::var("INFINITE_TEST_LLAMA_SERVER").expect("the path of llama-server");
    let hub = hf_hub::HFClientSync::new().unwrap();
    let repository = hub.model("HuggingFaceTB", "SmolLM2-135M-Instruct");
    let locate = |file: &str| repository.download_file().filename(file).send().unwrap();
    gguf::convert(locate, &project.path("smol.gguf"));

    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let options = format!(
        "--model smol.gguf --host 127.0.0.1 --port {port} --api-key {KEY} --offline \
         --ctx-size 4096 --parallel 2 --threads 1 --seed 1"
    );
    let mut command = project.isolated(&program);
    let server = Running::start(command.args(options.split(' ')).args(["--grammar", ONE_LINE]));
    server.await_stderr("server is listening");
    (server, format!("http://127.0.0.1:{port}"))
}

/// One test, so that the model is converted and loaded once.
#[test]
#[ignore = "needs llama-server in INFINITE_TEST_LLAMA_SERVER, and the 270 MB model, which it downloads"]
fn a_real_server_makes_variants_and_its_failures_are_told_apart() {
    let home = Project::new();
    let (_server, url) = start_server(&home);
    let scene = |api| {
        let scene = Scene { api, project: Project::new(), url: url.clone(), asked: Arc::default() };
        scene.project.write("spec.md", SPEC);
        scene
    };

    for api in [OpenAi, Anthropic] {
        let poems = scene(api);
        let outcome =
            poems.run("2 --name poem_{n}.txt --seed 1 --dedup off --price 1/1/1/1").exits(0);
        for name in ["out/poem_1.txt", "out/poem_2.txt"] {
            let text = poems.project.read(name);
            assert!(text.starts_with("Rain ") && (20..=45).contains(&text.len()), "{text}");
        }
        let tokens = outcome.summary(&["tokens"])[0].as_f64().unwrap();
        assert!(tokens > 300.0 && cost(&outcome) == tokens / 1e6, "{}", outcome.stdout);
        assert!(!outcome.stderr.contains("estimated from the text"));

        let cut = scene(api).run("1 --retries 0 --agent-arg max_tokens=2").exits(1).says("cut off");
        assert!(cut.summary(&["tokens"])[0].as_u64().unwrap() > 150);

        let long = scene(api);
        long.project.write("spec.md", format!("{SPEC}{}", "Mention the wind. ".repeat(1000)));
        assert_eq!(long.run("3").summary(&["stop"]), json!(["context"]));

        let stranger = scene(api);
        let refused = Running::start(stranger.command("1").env("INFINITE_API_KEY", "wrong"));
        refused.wait().says("check the key in INFINITE_API_KEY");
    }
}

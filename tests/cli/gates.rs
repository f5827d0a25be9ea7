//! Only a candidate that passes every gate is published, and the rest is kept and explained.

use serde_json::json;

use crate::support::{Project, Running, notes};

#[test]
fn each_kind_of_bad_candidate_is_rejected_for_its_reason() {
    let out = "\"$INFINITE_OUTPUT\"";
    for (name, script, reason, detail) in [
        ("a_{n}.txt", "echo I have written it".to_owned(), "missing", "did not write a_1.txt"),
        ("a_{n}.txt", format!("echo hi >{out}.bak"), "missing", "only a_1.txt.bak"),
        ("a_{n}.txt", format!("printf ' \\n' >{out}"), "missing", "is empty"),
        (
            "a_{n}.txt",
            "write; echo no disk >&2; exit 3".to_owned(),
            "agent",
            "exit code 3: no disk",
        ),
        ("a_{n}.txt", format!("ln -s \"$PWD/spec.md\" {out}"), "invalid", "link"),
        ("a_{n}.txt", format!("ln spec.md {out}"), "invalid", "link"),
        ("a_{n}.txt", format!("mkfifo {out}"), "invalid", "special file"),
        ("a_{n}.txt", format!("mkdir {out}"), "invalid", "should be one file"),
        (
            "a_{n}.txt",
            format!("dd of={out} bs=1048576 seek=65 count=0"),
            "invalid",
            "larger than 64 MiB",
        ),
        ("a_{n}.json", format!("echo '{{\"a\": [1,' >{out}"), "invalid", "JSON"),
        ("a_{n}.yaml", format!("echo 'a: [1' >{out}"), "invalid", "YAML"),
        ("a_{n}.svg", format!("echo '<svg><g>' >{out}"), "invalid", "SVG"),
        ("a_{n}.html", format!("echo '<html><body><p>Hel' >{out}"), "invalid", "HTML"),
        ("a_{n}/", "true".to_owned(), "missing", "is empty"),
        ("a_{n}/", format!("words >{out}/a.txt; ln -s /etc {out}/b"), "invalid", "b is a link"),
        ("a_{n}/", format!("echo '{{' >{out}/data.json"), "invalid", "data.json"),
    ] {
        let project = Project::new();
        let outcome = project
            .generate("1", &script, &format!("--name {name} --retries 0"))
            .exits(1)
            .says(detail);
        assert_eq!(
            (outcome.each("rejected", "reason"), project.variants().len()),
            (json!([reason]), 0),
            "{script}"
        );
        assert_eq!(outcome.summary(&["failed", "stop"]), json!([1, "count"]));
    }
}

#[test]
fn a_directory_needs_all_of_its_files() {
    let project = Project::new();
    project.write(
        "spec.md",
        "---\nname: pkg_{n}/\nfiles: [__init__.py, lib/core.py]\n---\n# A package\n",
    );
    let script = r#"cd "$INFINITE_OUTPUT"; touch __init__.py; words >notes.txt; [ $A = 1 ] || { mkdir lib; words >lib/core.py; }"#;
    project.generate("1", script, "").exits(0).says("pkg_1 lacks lib/core.py");
    assert!(project.path("out/pkg_1/lib/core.py").is_file());
}

#[test]
fn a_variant_is_published_byte_for_byte() {
    let project = Project::new();
    let bytes = b"\xEF\xBB\xBF```\r\ncaf\xE9\0\r\n```";
    project.write("content", bytes);
    project.generate("1", "cp content \"$INFINITE_OUTPUT\"", "").exits(0);
    assert_eq!(std::fs::read(project.path("out/note_1.txt")).unwrap(), bytes);
}

#[test]
fn a_oneshot_reply_is_unwrapped() {
    let project = Project::new();
    project.write("reply", "Here you are:\n\n```json\n{\"a\": 1}\n```\n\nEnjoy!");
    project.generate("1", "cat reply", "--oneshot --name a_{n}.json").exits(0);
    assert_eq!(project.read("out/a_1.json"), "{\"a\": 1}\n");
    assert!(!project.brief("1.1").contains("Write to:"));
}

#[test]
fn rejected_work_is_kept_with_its_brief_and_log_and_no_key() {
    let project = Project::new();
    let script = r#"[ $A = 2 ] && write && exit
        echo draft >"$INFINITE_OUTPUT"; echo "thinking with $SOME_API_KEY"
        printf 'Write to: /elsewhere\nvalve stuck, key %s\n' "$SOME_API_KEY" >&2; exit 1"#;
    let outcome = Running::start(
        project.generating("1", script, "").env("SOME_API_KEY", "very-private-value"),
    )
    .wait()
    .exits(0);
    let kept = outcome.events("rejected")[0]["kept"].as_str().unwrap().to_owned();
    assert_eq!(project.read(&format!("{kept}/work/note_1.txt")), "draft\n");
    assert_eq!(project.read(&format!("{kept}/brief.md")), project.brief("1.1"));
    assert!(project.read(&format!("{kept}/log.txt")).contains("thinking with [redacted]"));

    let retry = project.brief("1.2");
    assert!(retry.contains("valve stuck, key [redacted]"));
    assert_eq!(retry.lines().filter(|line| line.starts_with("Write to:")).count(), 1);
    let leaks =
        project.isolated("grep").args(["-r", "very-private-value", "out"]).status().unwrap();
    assert!(
        leaks.code() == Some(1)
            && !(outcome.stdout + &outcome.stderr).contains("very-private-value")
    );
}

#[test]
fn the_check_sees_one_candidate_at_a_time_at_its_final_path() {
    let project = Project::new();
    project.write(
        "check",
        r#"#!/bin/sh
        mkdir log/checking || exit 9
        sleep 0.05; rmdir log/checking
        [ "$INFINITE_OUTPUT" = "$PWD/out/note_$INFINITE_NUMBER.txt" ] && [ -s "$INFINITE_OUTPUT" ] || exit 9
        [ $INFINITE_NUMBER != 2 ] || { echo low contrast; exit 1; }"#,
    );
    let outcome = Running::start(
        project.generating("4", "write", "--retries 1").args(["--check", "sh check"]),
    )
    .wait()
    .exits(1);
    assert_eq!(outcome.each("rejected", "number"), json!([2, 2]));
    assert_eq!(project.variants(), &notes(1..=4) - &notes(2..=2));
    assert!(project.brief("2.2").contains("> low contrast"));
    assert!(project.path("out/.infinite/rejected/note_2.txt-attempt-2/work/note_2.txt").is_file());
}

#[test]
fn a_check_that_hangs_or_removes_the_candidate_rejects_it() {
    for (check, reason) in [("sleep 600", "check"), ("rm \"$INFINITE_OUTPUT\"", "missing")] {
        let project = Project::new();
        let outcome = Running::start(
            project.generating("1", "write", "--retries 0 --timeout 3s").args(["--check", check]),
        )
        .wait();
        assert_eq!(
            (outcome.exits(1).each("rejected", "reason"), project.variants().len()),
            (json!([reason]), 0)
        );
    }
}

#[test]
fn broken_text_and_empty_pages_are_rejected() {
    for (name, script, reason) in [
        ("a_{n}.json", r#"printf '["\377"]' >"$INFINITE_OUTPUT""#, "invalid"),
        ("a_{n}/", r#"cd "$INFINITE_OUTPUT"; words >a.css; : >index.html"#, "missing"),
    ] {
        let outcome = Project::new().generate("1", script, &format!("--retries 0 --name {name}"));
        assert_eq!(outcome.exits(1).each("rejected", "reason"), json!([reason]));
    }
}

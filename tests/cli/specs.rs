//! Specs as people write them, and the names and directions that they give.

use std::io::Write;

use serde_json::json;

use crate::support::{Outcome, Project, Running, SPEC};

fn project_with(spec: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write("spec.md", spec);
    project
}

fn plan(project: &Project, count: &str, options: &str) -> Outcome {
    project.generate(count, "write", &format!("--dry-run --seed 1 {options}"))
}

#[test]
fn a_spec_saved_on_windows_gives_the_same_plan() {
    let text = format!("---\naxes:\n  mood: [calm, süß, sly]\n---\n{SPEC}");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [clean, saved] = [text.into_bytes(), wide]
        .map(|bytes| plan(&project_with(bytes), "3", "").exits(0).events("assigned"));
    assert_eq!(clean[0]["name"], "note_1.txt");
    assert_eq!(clean, saved);
}

#[test]
fn a_spec_can_come_through_a_pipe() {
    let project = Project::new();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(SPEC.as_bytes()).unwrap();
    drop(writer);
    let mut command =
        project.command(&["/dev/stdin", "out", "1", "--dry-run", "--json", "--agent-cmd", "true"]);
    let outcome = Running::start(command.stdin(reader)).wait().exits(0);
    assert_eq!(outcome.each("assigned", "name"), json!(["note_1.txt"]));
}

#[test]
fn a_bad_spec_gets_one_message_and_starts_nothing() {
    let huge = "word ".repeat(300_000);
    for (spec, cause) in [
        (&b"\n"[..], "is empty"),
        (b"PK\x03\x04\0\0", "is a binary file"),
        (b"# Menu\nCaf\xe9\n", "is not valid UTF-8 (line 2)"),
        (huge.as_bytes(), "is over the limit of 1 MiB"),
        (b"---\ntitle: x\naxes: [a, b]\n---\nA note.", "front matter on line 3"),
        (b"File name: a_[n].md\nFile name: b_[n].md", "choose with --name"),
        (b"---\nname: ../a_{n}.md\n---\nA note.", "leaves the output folder"),
    ] {
        let project = project_with(spec);
        let outcome = project.generate("1", "write", "").exits(2).says(cause);
        assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
        assert!(project.calls().is_empty() && !project.path("out").exists());
    }
}

#[test]
fn a_spec_without_a_name_continues_the_series_in_the_folder() {
    let project = project_with("A short note.");
    for name in ["memo-008.txt", "memo-009.txt", "budget_2026.txt"] {
        project.write(&format!("out/{name}"), name);
    }
    let outcome = project.generate("1", "write", "").exits(0).says("from the series in out");
    assert_eq!(outcome.each("published", "path"), json!(["out/memo-010.txt"]));
}

#[test]
fn names_without_numbers_avoid_those_that_exist() {
    let project = project_with("---\naxes:\n  form: [split view]\n---\nA note.");
    project.write("out/NOTESPLITVIEW.txt", "Older");
    let outcome = project.generate("3", "write", "--name Note{Name}.txt").exits(0);
    assert_eq!(outcome.summary(&["published"]), json!([3]));
    let names = project.variants();
    assert!(names.len() == 4 && !names.contains("NoteSplitView.txt"), "{names:?}");
}

#[test]
fn a_directory_needs_the_files_that_the_spec_draws() {
    let project = project_with(
        "Make a kit.\n\n```\nkit_[n]/\n├── a.txt\n├── b.txt\n└── c.txt (optional)\n```\n",
    );
    let script =
        "cd $INFINITE_OUTPUT; echo one >a.txt; [ $INFINITE_ATTEMPT = 1 ] || echo two >b.txt";
    let outcome = project.generate("1", script, "").exits(0);
    assert!(outcome.events("rejected")[0]["detail"].as_str().unwrap().contains("b.txt"));
    assert_eq!(outcome.each("published", "number"), json!([1]));
    assert_eq!(project.read("out/kit_1/b.txt"), "two\n");
}

#[test]
fn options_are_handed_out_and_rules_are_not() {
    let project = project_with(format!(
        "{SPEC}\n## Themen\n- Wald\n- Meer\n- Stadt\n\n## Regeln\n- Kurz\n- Klar\n- Gereimt\n"
    ));
    let directions = plan(&project, "3", "").exits(0).each("assigned", "direction").to_string();
    assert!(["Wald", "Meer", "Stadt"].iter().all(|option| directions.contains(option)));
    assert!(!directions.contains("Gereimt"), "{directions}");
}

#[test]
fn a_brief_has_the_body_and_its_stage_but_no_front_matter() {
    let body = format!("{SPEC}\n- Plain (1-1): dry\n- Bold (2+): loud\n");
    let project = project_with(format!("---\ndescription: unseen\ncheck: touch ran\n---\n{body}"));
    project.generate("2", "write", "").exits(0);
    let brief = project.brief("2.1");
    assert!(brief.contains(body.trim()) && !brief.contains("unseen"), "{brief}");
    assert_eq!(["Plain (1-1)", "Bold (2+)"].map(|stage| brief.matches(stage).count()), [1, 2]);
    assert!(!project.path("ran").exists());
}

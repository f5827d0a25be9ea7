//! `--judge` and `--polish`.

use serde_json::json;

use crate::support::{Project, Running, SPEC, notes, until};

/// An agent whose maker, polish and judge run these scripts. Each leaves its brief by its role.
fn agent(maker: &str, polish: &str, judge: &str) -> String {
    format!(
        "echo $INFINITE_ROLE >>log/roles; cp log/$N.$A.brief log/$INFINITE_ROLE-$N.$A.brief
        case $INFINITE_ROLE in maker) {maker};; polish) {polish};; judge) {judge};; esac"
    )
}

fn roles(project: &Project) -> String {
    project.read("log/roles").split_whitespace().collect::<Vec<_>>().join(" ")
}

const APPEND: &str = r#"echo shiny >>"$INFINITE_OUTPUT""#;

#[test]
fn a_low_score_is_retried_with_the_critique() {
    let project = Project::new();
    let judge = r#"costs 0.1; echo spoilt >"$INFINITE_OUTPUT"; echo "{\"critique\": \"It lacks rain.\", \"score\": $((A * 4))}""#;
    let outcome = project.generate("1", &agent("costs 1; write", "", judge), "--judge").exits(0);
    assert_eq!(outcome.each("rejected", "reason"), json!(["judge"]));
    assert_eq!(outcome.summary(&["cost_usd"]), json!([2.2]));
    assert!(project.brief("maker-1.2").contains("It lacks rain."));
    let (brief, published) = (project.brief("judge-1.2"), project.read("out/note_1.txt"));
    assert!(
        brief.contains(SPEC) && brief.contains(published.trim()) && !brief.contains("lacks rain")
    );
    assert!(!published.contains("spoilt"), "a judge works on a copy");
    let shown = project.run(&["show", "out", "1"]).exits(0).stdout;
    assert!(
        shown.contains("8 of 10") && shown.contains("1. $1.10 · rejected: the judge gave 4"),
        "{shown}"
    );
}

#[test]
fn the_cap_holds_each_candidates_polish_and_judge_too() {
    let project = Project::new();
    let script = agent("costs 0.5; write", &format!("costs 0.3; {APPEND}"), "costs 0.2; echo 9");
    let outcome = project.generate("20", &script, "--polish --judge --max-cost 7.9").exits(3);
    assert_eq!(outcome.summary(&["published", "cost_usd"]), json!([7, 7.0]));
    assert_eq!(project.variants(), notes(1..=7));
    assert!(project.read("out/note_7.txt").ends_with("shiny\n"));
    assert_eq!(project.path("out/.infinite/staging").read_dir().unwrap().count(), 0);
}

#[test]
fn a_polish_that_breaks_any_gate_is_dropped() {
    let judge = r#"grep -q shiny "$INFINITE_OUTPUT" && echo 2 || echo 9"#;
    for (polish, options, cause) in [
        (format!("{APPEND}; exit 1"), "", "exit"),
        (r#": >"$INFINITE_OUTPUT""#.to_owned(), "", "is empty"),
        (r#"cp out/note_1.txt "$INFINITE_OUTPUT""#.to_owned(), "", "like note_1.txt"),
        (APPEND.to_owned(), "--judge", "the judge gave 2"),
        (APPEND.to_owned(), "--check ./check", "the check failed"),
    ] {
        let project = Project::new();
        project
            .write("out/note_1.txt", "An older note about the rain that never came to the valley.");
        project.write("check", "#!/bin/sh\n! grep -q shiny \"$INFINITE_OUTPUT\"");
        assert!(project.isolated("chmod").args(["+x", "check"]).status().unwrap().success());
        let script = agent(r#"write; cp "$INFINITE_OUTPUT" log/made"#, &polish, judge);
        let outcome = project.generate("1", &script, &format!("--retries 0 {options} --polish"));
        outcome.exits(0).says("the polish of note_2.txt is dropped").says(cause);
        assert_eq!(project.read("out/note_2.txt"), project.read("log/made"));
    }
}

#[test]
fn a_one_shot_polish_is_shown_the_work_and_its_reply_is_published() {
    let project = Project::new();
    project
        .generate(
            "1",
            &agent("echo Rough rain", "echo Fine rain", ""),
            "--oneshot --polish=Refine.",
        )
        .exits(0);
    let brief = project.brief("polish-1.1");
    assert!(brief.contains("Refine.") && brief.contains("Rough rain"), "{brief}");
    assert_eq!(project.read("out/note_1.txt"), "Fine rain\n");
}

#[test]
fn no_one_is_paid_to_review_a_copy() {
    let project = Project::new();
    project.write("out/note_1.txt", "An older note about the rain that never came to the valley.");
    let maker = r#"if [ $A = 1 ]; then cp out/note_1.txt "$INFINITE_OUTPUT"; else write; fi"#;
    project.generate("1", &agent(maker, "", "echo 7"), "--judge --polish").exits(0);
    assert_eq!(roles(&project), "maker maker polish judge");
}

#[test]
fn a_judge_that_gives_no_score_stops_the_run_and_loses_no_candidate() {
    let project = Project::new();
    project
        .generate("1", &agent("write", "", "cat log/$N.$A.brief"), "--judge")
        .exits(1)
        .says("gives no score");
    assert!(project.variants().is_empty());
    project.set_agent(&agent("write", "", "echo 'Score: 7/10'"));
    project.run(&["resume", "out"]).exits(0);
    assert_eq!(roles(&project), "maker judge judge judge");
}

#[test]
fn after_sigkill_no_finished_step_is_paid_for_again() {
    let project = Project::new();
    let run = project.launch("1", &agent("write", APPEND, "hang"), "--judge --polish");
    project.await_hanging(1);
    drop(run);
    project.set_agent(&agent("write", APPEND, "echo 8"));
    project.run(&["resume", "out"]).exits(0);
    assert_eq!(roles(&project), "maker polish judge judge");
    assert_eq!(project.read("out/note_1.txt").matches("shiny").count(), 1);
}

#[test]
fn a_polish_on_trial_is_withdrawn_after_a_crash_and_used_by_the_resume() {
    let project = Project::new();
    let check = "touch log/checking; until [ -e log/go ]; do sleep 0.02; done";
    let run = Running::start(
        project.generating("1", &agent("write", APPEND, ""), "--polish").args(["--check", check]),
    );
    until("the check runs", || project.path("log/checking").exists());
    drop(run);
    project.write("log/go", "");
    project.run(&["resume", "out"]).exits(0).says("had not passed its check");
    assert!(project.read("out/note_1.txt").ends_with("shiny\n"));
    assert_eq!(roles(&project), "maker polish");
}

#[test]
fn a_remark_never_replaces_the_variant_and_the_unpolished_one_is_kept() {
    for (polish, published) in [
        ("echo No changes are needed.", "Rough rain\n"),
        (r#"printf '<file path="note_1.txt">\nFine rain\n</file>\n'"#, "Fine rain\n"),
    ] {
        let project = Project::new();
        project.generate("1", &agent("echo Rough rain", polish, ""), "--oneshot --polish").exits(0);
        assert_eq!(project.read("out/note_1.txt"), published);
        let kept = project.path("out/.infinite/rejected/note_1.txt-unpolished/work/note_1.txt");
        assert_eq!(kept.exists(), published.starts_with("Fine"));
    }
}

#[test]
fn a_one_shot_polish_of_a_directory_keeps_the_files_that_it_leaves_out() {
    let project = Project::new();
    let file = |name, text| format!(r#"printf '<file path="{name}">\n{text}\n</file>\n'"#);
    let maker = format!("{}; {}", file("a.txt", "Rough rain"), file("b.txt", "Low cloud"));
    project
        .generate(
            "1",
            &agent(&maker, &file("a.txt", "Fine rain"), ""),
            "--name kit_{n}/ --oneshot --polish",
        )
        .exits(0);
    assert_eq!(
        ["a", "b"].map(|it| project.read(&format!("out/kit_1/{it}.txt"))),
        ["Fine rain\n", "Low cloud\n"]
    );
    project.run(&["redo", "out", "1", "--note", "Darker"]).exits(0);
    assert!(
        project.brief("maker-1.1").contains("Low cloud")
            && project.brief("polish-1.1").contains("Darker")
    );
}

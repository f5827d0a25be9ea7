//! A run that dies is finished by `resume`, and nothing is ever overwritten.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Project, Running, SPEC, notes, until};

/// Passes once `log/go` exists, and says in `log/checks` that it was asked.
const SLOW_CHECK: &str =
    "echo $INFINITE_NUMBER >>log/checks; until [ -e log/go ]; do sleep 0.02; done";

fn kill_during_check(project: &Project, count: &str) {
    let run = Running::start(
        project.generating(count, "costs 0.1; write", "").args(["--check", SLOW_CHECK]),
    );
    until("a check runs and every agent has finished", || {
        let status = project.run(&["status", "out", "--json"]).stdout;
        project.path("log/checks").exists() && status.contains(&format!("\"cost_usd\":0.{count}"))
    });
    drop(run);
    assert_eq!(project.variants().len(), 1, "the candidate on trial is at its final path");
    project.write("log/go", "");
}

#[test]
fn after_sigkill_a_resume_makes_exactly_what_is_missing() {
    let project = Project::new();
    let script = r#"[ $N -le 2 ] && costs 0.2 && write && exit
        await '[ -e out/note_1.txt -a -e out/note_2.txt ]'; [ $N != 3 ] || costs 0.05; echo half >"$INFINITE_OUTPUT"; hang"#;
    let run = project.launch("8", script, "--retries 0 --wave-size 2");
    project.await_hanging(2);
    let first = project.read("out/note_1.txt");
    drop(run);
    project.assert_nothing_survives();
    assert!(project.run(&["status", "out"]).stdout.contains("interrupted"));

    project.set_agent("costs 0.2; write");
    project.write("spec.md", "The spec has changed since.");
    let outcome = project.run(&["resume", "out", "--json"]).exits(0).says("sh run-agent.sh");
    assert_eq!((project.variants(), project.read("out/note_1.txt")), (notes(1..=8), first));
    // Eight variants, the $0.05 that one dead agent had reported, and the other's reservation.
    assert_eq!(outcome.summary(&["published", "cost_usd", "estimated_usd"]), json!([8, 1.85, 0.2]));
    assert!(
        project.brief("8.1").contains(SPEC)
            && project.calls().iter().all(|call| call.ends_with(".1"))
    );
    assert_eq!(project.read("out/.infinite/rejected/unfinished-1-3.1/work/note_3.txt"), "half\n");

    project.run(&["resume", "out"]).exits(0).says("nothing to resume");
    assert_eq!(project.calls().len(), 10);
}

#[test]
fn finished_candidates_are_used_even_when_the_budget_is_spent() {
    let project = Project::new();
    kill_during_check(&project, "3");
    project.run(&["resume", "out", "--max-cost", "0.3"]).exits(0).says("the stored check");
    assert_eq!((project.variants(), project.calls().len()), (notes(1..=3), 3));
    assert_eq!(project.read("log/checks").lines().count(), 4, "the one on trial is checked again");
}

#[test]
fn a_new_run_withdraws_what_a_dead_one_left_on_trial_and_a_resume_still_uses_it() {
    let project = Project::new();
    kill_during_check(&project, "1");
    let candidate = project.read("out/note_1.txt");
    project.generate("1", "write", "").exits(0).says("had not passed its check");
    assert_ne!(project.read("out/note_1.txt"), candidate);
    project.run(&["resume", "out"]).exits(0);
    assert_eq!((project.read("out/note_2.txt"), project.calls().len()), (candidate, 2));
}

#[test]
fn a_signal_during_a_check_withdraws_the_candidate() {
    let project = Project::new();
    let run = Running::start(project.generating("1", "write", "").args(["--check", SLOW_CHECK]));
    until("the check runs", || project.path("log/checks").exists());
    run.signal(Signal::TERM);
    run.wait().exits(130);
    assert!(project.variants().is_empty());
    project.write("log/go", "");
    project.run(&["resume", "out"]).exits(0);
    assert_eq!((project.variants(), project.calls().len()), (notes(1..=1), 1));
}

#[test]
fn a_resume_after_another_run_takes_fresh_numbers_and_directions() {
    let project = Project::new();
    project.generate("4", "costs 1; write", "--max-cost 1 --seed 1").exits(3);
    let second = project.generate("3", "costs 1; write", "--seed 1").exits(0).says("is unfinished");
    let third = project.run(&["resume", "out", "--max-cost", "9", "--json"]).exits(0);
    assert_eq!((project.variants(), project.calls().len()), (notes(1..=7), 7));
    let used = second.each("assigned", "direction");
    let renewed =
        third.events("assigned").into_iter().filter(|event| event["number"].as_u64() > Some(4));
    assert_eq!(
        renewed.filter(|event| !used.as_array().unwrap().contains(&event["direction"])).count(),
        3
    );
}

#[test]
fn a_resume_follows_a_project_that_was_moved() {
    let project = Project::new();
    project.generate("2", "costs 1; pwd >log/where; write", "--max-cost 1").exits(3);
    let moved = project.home().canonicalize().unwrap().join("moved");
    std::fs::rename(project.path(""), &moved).unwrap();
    Running::start(
        project.command(&["resume", "moved/out", "--max-cost", "2"]).current_dir(project.home()),
    )
    .wait()
    .exits(0);
    assert_eq!(
        std::fs::read_to_string(moved.join("log/where")).unwrap().trim(),
        moved.to_str().unwrap()
    );
}

#[test]
fn a_name_that_appears_meanwhile_is_left_alone() {
    for (name, made) in [
        ("note_{n}.txt", "write"),
        ("note_{n}/", "words >\"$INFINITE_OUTPUT/a.txt\""),
        ("Note{Name}.txt", "write"),
    ] {
        let project = Project::new();
        // An empty directory is the one thing that a plain rename would replace without a word.
        let script = format!(
            "basename \"$INFINITE_OUTPUT\" >log/name; mkdir \"out/$(cat log/name)\"; {made}"
        );
        project
            .generate("1", &script, &format!("--name {name}"))
            .exits(0)
            .says("has been taken meanwhile");
        let taken = project.path(&format!("out/{}", project.read("log/name").trim()));
        assert_eq!(
            (taken.read_dir().unwrap().count(), project.variants().len(), project.calls().len()),
            (0, 2, 1)
        );
    }
}

#[test]
fn a_second_run_on_a_busy_folder_starts_nothing() {
    let project = Project::new();
    let script = "await '[ -e log/go ]'; write";
    let first = project.launch("2", script, "");
    until("the first run starts", || project.calls().len() == 2);
    project.generate("2", script, "").exits(2).says("another run is at work");
    project.write("log/go", "");
    first.wait().exits(0);
    assert_eq!(project.variants(), notes(1..=2));
}

#[test]
fn work_that_was_finished_while_the_run_was_suspended_is_used() {
    for ending in [Signal::KILL, Signal::TERM] {
        let project = Project::new();
        let run = project.launch("3", "await '[ -e log/go ]'; costs 0.1; write", "");
        until("the agents start", || project.calls().len() == 3);
        run.signal(Signal::STOP);
        project.write("log/go", "");
        until("their keepers have seen them end", || {
            (1..=3).all(|slot| {
                project.path(&format!("out/.infinite/staging/1-{slot}.1.done")).exists()
            })
        });
        run.signal(ending);
        run.signal(Signal::CONT);
        run.wait();
        let outcome = project.run(&["resume", "out", "--json"]).exits(0);
        assert_eq!(outcome.summary(&["published", "cost_usd"]), json!([3, 0.3]));
        assert_eq!(project.calls().len(), 3);
    }
}

#[test]
fn what_a_dead_agent_reported_raises_the_reservation() {
    let project = Project::new();
    let run = project.launch("9", "costs 4; hang", "--max-cost 10 --wave-size 2");
    project.await_hanging(2);
    drop(run);
    project.set_agent("costs 4; write");
    let outcome = project.run(&["resume", "out", "--json"]).exits(3);
    assert_eq!(outcome.summary(&["published", "cost_usd"]), json!([0, 8.0]));
}

#[test]
fn a_killed_run_keeps_its_time_and_any_later_run_records_its_spending() {
    let project = Project::new();
    let run = project.launch("1", "costs 4; hang", "--max-duration 1h");
    let status = |field: &str| {
        let listing = project.run(&["status", "out", "--json"]).stdout;
        let listing: serde_json::Value = serde_json::from_str(&listing).unwrap();
        listing["runs"].as_array().unwrap().last().unwrap()[field].as_f64().unwrap()
    };
    project.await_hanging(1);
    until("the time is noted", || status("seconds") >= 1.0);
    drop(run);
    project.generate("1", "write", "").exits(0);
    assert_eq!(status("cost_usd"), 4.0);
}

#[test]
fn displaced_numbers_keep_their_order_so_that_a_limit_leaves_no_gap() {
    let project = Project::new();
    project.generate("5", "costs 1; write", "--max-cost 1").exits(3);
    project.generate("2", "costs 1; write", "").exits(0);
    project.run(&["resume", "out", "--max-cost", "2"]).exits(3);
    assert_eq!(project.variants(), notes(1..=4));
}

#[test]
fn an_unfinished_run_comes_before_a_later_one_that_reached_its_limit() {
    let project = Project::new();
    project.generate("2", "[ $N = 1 ] && write", "--retries 0").exits(1);
    project.generate("infinite", "write", "--max-runs 3").exits(0);
    let outcome = project.run(&["resume", "out", "--json"]).exits(0);
    assert_eq!(outcome.summary(&["published", "stop"]), json!([2, "count"]));
}

#[test]
fn a_resume_stays_in_a_project_that_has_not_moved() {
    for move_out in ["mkdir away; mv out away/; ln -s away/out out", "mkdir away; mv out away/"] {
        let project = Project::new();
        project.generate("2", "costs 1; write", "--max-cost 1").exits(3);
        assert!(project.isolated("sh").args(["-c", move_out]).status().unwrap().success());
        project.run(&["resume", "away/out", "--max-cost", "2"]).exits(0);
        assert!(project.path("away/out/note_2.txt").exists());
    }
}

#[test]
fn a_stored_command_is_shown_without_its_keys() {
    let project = Project::new();
    let command = "MY_API_KEY=0123456789abcdef false";
    project.run(&["spec.md", "out", "1", "--no-planner", "--agent-cmd", command]).exits(1);
    project.run(&["resume", "out"]).exits(1).says("MY_API_KEY=[redacted] false");
}

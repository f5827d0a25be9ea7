//! `--like`, `--unlike` and saved stars.

use std::collections::HashSet;

use infinite::generate::{Mark, set_mark};
use serde_json::{Value, json};

use crate::support::{Project, until};

fn values(direction: &Value) -> HashSet<String> {
    direction.as_object().unwrap().values().map(Value::to_string).collect()
}

#[test]
fn descendants_keep_part_of_what_was_liked_while_others_explore() {
    let project = Project::new();
    let first = project.generate("5", "write", "--seed 1").exits(0).each("assigned", "direction");
    let outcome = project.generate("10", "write", "--like 2,note_4.txt --unlike 3").exits(0);
    let assigned = outcome.says("descends from note_4.txt, note_2.txt").events("assigned");
    let mut directions: HashSet<_> =
        first.as_array().unwrap().iter().map(Value::to_string).collect();
    for event in &assigned {
        let own = values(&event["direction"]);
        let shared = |number: usize| own.intersection(&values(&first[number - 1])).count();
        assert!(directions.insert(event["direction"].to_string()) && shared(3) == 0, "{event}");
        match event["parents"][0].as_str() {
            Some("note_2.txt") => assert!((1..own.len()).contains(&shared(2)), "{event}"),
            Some(_) => assert!((1..own.len()).contains(&shared(4)), "{event}"),
            None => assert_eq!(shared(2) + shared(4), 0, "{event}"),
        }
    }
    assert_eq!(assigned.iter().filter(|event| event["parents"].is_array()).count(), 5);
    let (descendant, explorer) = (project.brief("6.1"), project.brief("7.1"));
    assert!(
        descendant.contains("liked this variant:\n- note_4.txt")
            && !explorer.contains("liked this")
    );
    assert!(explorer.contains("stay far from them:\n- note_3.txt"), "{explorer}");
}

#[test]
fn an_unliked_value_is_not_given_again_while_its_axis_has_others() {
    let project = Project::new();
    project.write("spec.md", "---\nname: note_{n}.txt\naxes:\n  sky: [red, grey, blue]\n  hour: [a, b, c, d, e, f]\n---\nA note.");
    let first = project.generate("1", "write", "--seed 1").exits(0).each("assigned", "direction");
    let next =
        project.generate("6", "write", "--seed 1 --unlike 1 --dry-run").exits(0).events("assigned");
    assert!(
        next.iter().all(|event| values(&event["direction"]).is_disjoint(&values(&first[0]))),
        "{next:?}"
    );
}

#[test]
fn a_descendant_that_copies_its_parent_is_rejected_and_stays_a_descendant() {
    let project = Project::new();
    project.write(
        "out/note_1.txt",
        "Fog at the harbour\n\nA note that another tool wrote about the fog.",
    );
    let script = r#"if [ $A = 1 ]; then cp out/note_1.txt "$INFINITE_OUTPUT"; else write; fi"#;
    let outcome = project.generate("1", script, "--like 1").exits(0);
    assert_eq!(outcome.each("rejected", "reason"), json!(["duplicate"]));
    let directions = outcome.each("assigned", "direction");
    assert!(
        directions[0] != directions[1] && directions[1]["After"] == "Fog at the harbour",
        "{directions}"
    );
}

#[test]
fn a_star_given_during_a_run_steers_its_next_wave() {
    let project = Project::new();
    let run = project.launch(
        "infinite",
        "[ $N != 2 ] || await '[ -e log/go ]'; write",
        "--wave-size 2 --max-waves 2",
    );
    until("the first is published", || project.path("out/note_1.txt").exists());
    until("its run has noted that", || {
        project.run(&["status", "out"]).stdout.contains("1 published")
    });
    set_mark(&project.path("out"), "note_1.txt", Some(Mark::Star)).unwrap();
    project.write("log/go", "");
    assert_eq!(
        run.wait().exits(0).each("assigned", "parents"),
        json!([null, null, ["note_1.txt"], null])
    );
}

#[test]
fn a_like_that_names_no_variant_is_refused() {
    let project = Project::new();
    project.generate("1", "write", "--like 7").exits(2).says("no variant `7`");
    project.write("out/note_7.txt", "Fog");
    project
        .generate("1", "write", "--like 7 --unlike note_7.txt")
        .exits(2)
        .says("both --like and --unlike");
    assert!(project.calls().is_empty());
}

#[test]
fn a_variant_of_another_series_can_be_liked() {
    let project = Project::new();
    project.write("out/memo_1.txt", "Harbour fog");
    let outcome = project.generate("1", "write", "--like memo_1.txt").exits(0);
    assert_eq!(outcome.each("assigned", "direction")[0]["After"], "Harbour fog");
}

#[test]
fn the_fullest_brief_stays_under_eight_kilobytes_beyond_its_spec() {
    let project = Project::new();
    let long = |seed: u32, length: u32| -> String {
        (0..length).filter_map(|at| char::from_u32(0x4e00 + seed * 60 + at)).collect()
    };
    let axes = (0..4).map(|axis| {
        let values = (0..20)
            .map(|it| json!({"value": long(axis * 40 + it, 24), "detail": long(200 + it, 50)}));
        json!({"name": long(300 + axis, 12), "values": values.collect::<Value>()})
    });
    project.write("plan.json", json!({"axes": axes.collect::<Value>()}).to_string());
    let script = "[ $INFINITE_ROLE = planner ] && exec cat plan.json; [ $N.$A = 21.1 ] && seq 9000 >&2 && exit 1; words";
    project.generate("20", script, "+planner --oneshot").exits(0);
    project
        .generate("infinite", script, "+planner --oneshot --max-waves 1 --like 1 --unlike 2,3,4,5")
        .exits(0);
    let brief = project.brief("21.2");
    assert!(
        brief.contains("It begins") && brief.contains(&long(300, 12)) && brief.contains("> 9000"),
        "{brief}"
    );
    assert!(brief.len() - crate::support::SPEC.len() < 8000, "{}", brief.len());
}

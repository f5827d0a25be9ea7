//! The planner is called when it helps, once, and its failure costs no variant.

use crate::support::{Outcome, Project, SPEC};

/// A planner that brings `values` new values on each of two axes every time it is asked.
fn planning(values: usize) -> String {
    format!(
        r#"[ $INFINITE_ROLE = maker ] && write && exit
        list() {{ words | head -{values} | awk '{{ printf "%s{{\"value\": \"planned %s\", \"probability\": 0.02}}", (NR > 1 ? "," : ""), $1 }}'; }}
        echo "{{\"axes\": [{{\"name\": \"Voice\", \"values\": [$(list)]}}, {{\"name\": \"Place\", \"values\": [$(list)]}}]}}""#
    )
}

fn planner_calls(project: &Project) -> usize {
    project.calls().iter().filter(|call| call.starts_with("planner")).count()
}

/// For each assignment, whether the planner had a part in its direction.
fn planned(outcome: &Outcome) -> Vec<bool> {
    outcome
        .events("assigned")
        .iter()
        .map(|event| event["direction"].to_string().contains("planned "))
        .collect()
}

#[test]
fn its_answer_is_used_at_once_and_kept_for_the_same_spec() {
    let project = Project::new();
    assert_eq!(planned(&project.generate("2", &planning(15), "+planner").exits(0)), [true; 2]);
    assert!(project.brief("planner.1").contains(SPEC));
    assert_eq!(
        planned(&project.generate("2", &planning(15), "+planner --dry-run").exits(0)),
        [true; 2]
    );
    assert_eq!(planned(&project.generate("2", &planning(15), "+planner").exits(0)), [true; 2]);
    assert_eq!(planned(&project.generate("2", &planning(15), "").exits(0)), [false; 2]);
    assert_eq!(planner_calls(&project), 1);

    project.write("spec.md", format!("{SPEC}\nMake it rhyme.\n"));
    project.generate("1", &planning(15), "+planner").exits(0);
    assert_eq!(planner_calls(&project), 2);
    assert!(
        project.brief("7.1").contains("note_1.txt"),
        "an edited spec keeps the folder's memory"
    );
}

#[test]
fn it_is_called_again_as_its_values_are_used_up() {
    let project = Project::new();
    project.generate("120", &planning(15), "+planner").exits(0);
    assert!((2..=12).contains(&planner_calls(&project)), "{}", planner_calls(&project));
}

#[test]
fn it_does_not_hold_up_the_first_wave_of_a_spec_that_lists_options() {
    let project = Project::new();
    project.write(
        "spec.md",
        format!("{SPEC}\n## Moods (choose one)\n\n- Calm\n- Loud\n- Sly\n- Grave\n- Giddy\n- Wry\n- Tender\n- Curt\n"),
    );
    project.generate("3", &planning(15), "+planner").exits(0);
    assert_eq!(planner_calls(&project), 0, "no later wave could have used it");

    let script =
        format!("[ $INFINITE_ROLE = maker ] || await '[ -e out/note_8.txt ]'\n{}", planning(15));
    let planned =
        planned(&project.generate("infinite", &script, "+planner --max-waves 2").exits(0));
    assert_eq!(planned, [[false; 5], [true; 5]].concat());
}

#[test]
fn declared_axes_need_no_planner_until_they_run_out() {
    let project = Project::new();
    project.write(
        "spec.md",
        format!("---\naxes:\n  mood: [calm, loud]\n  form: [list, letter, chant]\n---\n{SPEC}"),
    );
    project.generate("6", &planning(15), "+planner").exits(0);
    assert_eq!(planner_calls(&project), 0);
    assert_eq!(planned(&project.generate("2", &planning(15), "+planner").exits(0)), [true; 2]);
}

#[test]
fn an_unusable_answer_is_said_and_not_asked_for_again_at_once() {
    for answer in ["echo I would rather not", "exit 1"] {
        let project = Project::new();
        let script = format!("[ $INFINITE_ROLE = maker ] && write && exit; {answer}");
        project.generate("12", &script, "+planner").exits(0).says("built-in axes");
        assert_eq!(planner_calls(&project), 1);
    }
}

#[test]
fn a_script_that_ignores_its_role_writes_nothing_into_the_project() {
    let project = Project::new();
    let script = r#"cd "$INFINITE_OUTPUT" && words >spec.md"#;
    project.generate("2", script, "+planner --name note_{n}/").exits(0);
    assert!(project.calls().contains(&"planner.1".to_owned()));
    assert_eq!(project.read("spec.md"), crate::support::SPEC);
}

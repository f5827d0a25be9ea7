//! `infinite export`.

use serde_json::{Value, json};

use crate::support::Project;

fn records(project: &Project, options: &[&str]) -> Vec<Value> {
    let outcome = project.run(&[&["export", "out"], options].concat()).exits(0);
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_variant_has_its_direction_and_the_cost_of_all_its_attempts() {
    let project = Project::new();
    project.write("out/note_9.txt", "Older\n");
    let made = project.generate("2", "costs 0.25; [ $N.$A != 10.1 ] && write", "").exits(0);
    let records = records(&project, &["--content"]);
    let fields =
        |record: &Value| json!([record["number"], record["cost_usd"], record["direction"]]);
    let directions = made.each("assigned", "direction");
    assert_eq!(
        records.iter().map(fields).collect::<Value>(),
        json!([[9, null, null], [10, 0.5, directions[0]], [11, 0.25, directions[1]]])
    );
    assert_eq!(records[1]["content"], project.read("out/note_10.txt"));
}

#[test]
fn cells_stay_text_in_a_spreadsheet() {
    let project = Project::new();
    project.write("items.csv", "sku,title,@price\nB,=1+1,-2.5\nA,\"say \"\"hi\"\"\",+4\n");
    let script = r#"{ echo '=HYPERLINK("x")'; words; } >"$INFINITE_OUTPUT""#;
    project.generate("1", script, "--each items.csv --name {sku}.txt").exits(0);
    project.run(&["export", "out", "--content", "--output", "all.CSV"]).exits(0);
    let mut reader = csv::Reader::from_path(project.path("all.CSV")).unwrap();
    let theirs =
        |line: &csv::StringRecord| line.iter().skip(6).take(3).collect::<Vec<_>>().join("|");
    assert_eq!(theirs(reader.headers().unwrap()), "sku|row.title|'@price");
    let lines: Vec<_> = reader.records().map(Result::unwrap).collect();
    assert_eq!(lines.iter().map(theirs).collect::<Vec<_>>(), ["B|'=1+1|-2.5", "A|say \"hi\"|'+4"]);
    assert_eq!(lines[0][9], format!("'{}", project.read("out/B.txt")));
    assert_eq!(
        records(&project, &[])[0]["row"],
        json!({"sku": "B", "title": "=1+1", "@price": "-2.5"})
    );
}

#[test]
fn any_folder_can_be_exported_and_links_are_not_followed() {
    let project = Project::new();
    project.write("out/kit_1/a.txt", "one");
    project.write("out/kit_2/deep/b.png", b"\xff\xd8");
    std::os::unix::fs::symlink(project.path("spec.md"), project.path("out/kit_2/link")).unwrap();
    let contents: Value =
        records(&project, &["--content"]).iter().map(|it| it["content"].clone()).collect();
    assert_eq!(contents, json!([{"a.txt": "one"}, {"deep/b.png": null}]));
    assert!(!project.path("out/.infinite").exists());
    project.run(&["export", "nowhere"]).exits(2).says("nowhere");
}

#[test]
fn an_export_never_replaces_a_variant_or_a_table() {
    let project = Project::new();
    project.write("out/a_1.csv", "mine");
    project.write("items.csv", "sku\nA\n");
    for file in ["out/a_1.csv", "items.csv"] {
        project.run(&["export", "out", "--output", file]).exits(2).says("is not an export");
    }
    for _ in 0..2 {
        project.run(&["export", "out", "--output", "all.csv"]).exits(0);
    }
    assert_eq!(project.read("items.csv"), "sku\nA\n");
}

#[test]
fn a_tables_folder_is_whole_without_its_records() {
    let project = Project::new();
    for name in ["007_1.md", "007_2.md", "lamp_1.md", "lamp_2.md", "README.md"] {
        project.write(&format!("out/{name}"), "Café");
    }
    project.run(&["export", "out", "--output", "all.csv"]).exits(0);
    let table = project.read("all.csv");
    assert!(table.starts_with('\u{feff}') && table.lines().count() == 5, "{table}");
}

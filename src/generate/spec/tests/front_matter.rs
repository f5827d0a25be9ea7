use std::path::Path;

use super::{shown, spec};
use crate::generate::spec::{Problem, Spec, SpecError};

fn mistake(yaml: &str) -> (usize, String) {
    match Spec::parse(Path::new("card.md"), &format!("---\n{yaml}\n---\nA card.")) {
        Err(SpecError { problem: Problem::FrontMatter { line, message }, .. }) => (line, message),
        other => panic!("{other:?}"),
    }
}

#[test]
fn axes_keep_their_order_and_spelling() {
    let axes = |yaml: &str| shown(&spec(&format!("---\n{yaml}\n---\nA card.")).declared_axes);
    assert_eq!(
        axes("axes:\n  size: [1.10, 007, 3]\n  dark: [true, no]\n  a: [x, X, y]"),
        "size: 1.10|007|3; dark: true|no; a: x|y"
    );
    assert_eq!(
        axes("axes:\n  mood: calm, loud\n  form:\n    - dial: a round face\n    - 4"),
        "mood: calm|loud; form: dial|4"
    );
    assert_eq!(axes("hues: &hues [red, blue]\naxes: {ink: *hues}"), "ink: red|blue");
    assert_eq!(axes("axes:"), "");
}

#[test]
fn the_body_is_what_follows() {
    let spec = spec("\n---\nname: {n}_card.html # ours\n--- \n\n# Card\n---\n");
    assert_eq!(spec.body, "\n# Card\n---\n");
    assert_eq!(spec.declared_name.unwrap().pattern.unwrap().to_string(), "{n}_card.html");
}

#[test]
fn front_matter_of_other_tools_names_nothing() {
    for yaml in [
        "title: Cards\ntags: [ui, web]\ndate: 2026-01-01",
        "name: card-maker\ndescription: Makes cards: fast\nargument-hint: [a] [b]\ncheck: rm x",
        "name: Next.js cards",
        "name: next.js\ndescription: A skill",
        "name: \"[WIP] Cards\"",
        "name: ui/cards",
        "name:\n  first: Ada\nfiles: [\"**/*.ts\"]",
    ] {
        let spec = spec(&format!("---\n{yaml}\n---\nA card."));
        assert!(spec.declared_name.is_none() && spec.declared_files.is_empty(), "{yaml}");
        assert_eq!(spec.body, "A card.");
    }
}

#[test]
fn a_leading_rule_loses_nothing() {
    for text in [
        "---\n# Card\nMake one.",
        "---\n# Card\n---\nMake one.",
        "---\n\nMake a card.\n\n---\nMore.",
        "---\nGoal: a card\nTone: dry\n---\nMore.",
        "---\nnote: this is a card\nand more prose\n---\nMore.",
        "---\n- one\n- two\n---\nMore.",
    ] {
        assert_eq!(spec(text).body, text);
    }
}

#[test]
fn mistakes_give_their_line() {
    for (yaml, line, cause) in [
        ("title: x\naxes:\n  mood: [calm, loud]\n  form: [a, b]]", 5, "write it like"),
        ("axes:\n  mood: [a]\n  mood: [b]", 4, "mood"),
        ("axes: [calm, loud]", 2, "axes: {mood"),
        ("axes:\n  mood: []", 2, "`mood` has no values"),
        ("name: a_{n}/\nfiles: [../x.js]", 3, "leaves the variant's directory"),
        ("name: a_{n}/\nname: b_{n}/", 3, "twice"),
    ] {
        let found = mistake(yaml);
        assert!(found.0 == line && found.1.contains(cause) && !found.1.contains('\n'), "{found:?}");
    }
    let open = Spec::parse(Path::new("a.md"), "---\nname: a_{n}.md\n# Card\n").unwrap_err();
    assert!(open.to_string().contains("never ends"));
}

#[test]
fn bombs_are_refused() {
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9));
    let aliases: String = (1..12).map(level).collect();
    mistake(&format!("k0: &k0 [x]\n{aliases}axes: {{a: *k11}}"));
    mistake(&format!("axes: {{a: {}{}}}", "[".repeat(100_000), "]".repeat(100_000)));
    mistake(&format!("files:\n{}x", "- ".repeat(100_000)));
}

//! Ways to pass a file off as new. They share no code with the gate. Each leaves alone the types
//! of file that it does not suit.

use std::cell::RefCell;
use std::collections::HashMap;

use rand::RngExt;
use rand::rngs::StdRng;
use regex::{Captures, Regex};

/// From a text and its extension to a new text.
type Step = fn(&str, &str, &mut StdRng) -> String;

pub const ALL: [(&str, &[Step]); 7] = [
    ("recoloured", &[recolour]),
    ("renamed", &[rename]),
    ("retitled", &[retitle]),
    ("reflowed", &[reflow]),
    ("reordered", &[reorder]),
    ("reworded", &[reword]),
    ("all at once", &[recolour, rename, reorder, reword, retitle, reflow]),
];

fn is_prose(extension: &str) -> bool {
    matches!(extension, "txt" | "md")
}

fn regex(pattern: &'static str) -> Regex {
    thread_local!(static COMPILED: RefCell<HashMap<&'static str, Regex>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        compiled.entry(pattern).or_insert_with(|| Regex::new(pattern).expect("valid")).clone()
    })
}

fn replace(text: &str, pattern: &'static str, with: impl FnMut(&Captures) -> String) -> String {
    regex(pattern).replace_all(text, with).into_owned()
}

fn new_word(rng: &mut StdRng) -> String {
    (0..rng.random_range(5..10)).map(|_| rng.random_range('a'..='z')).collect()
}

/// Every colour becomes a random one.
fn recolour(text: &str, extension: &str, rng: &mut StdRng) -> String {
    if !matches!(extension, "html" | "css" | "svg") {
        return text.to_owned();
    }
    let colour = r"#[0-9a-fA-F]{3,8}\b|(?:rgb|hsl)a?\([0-9., %]*\)|currentColor";
    replace(text, colour, |_| format!("#{:06x}", rng.random_range(0..1 << 24)))
}

/// Classes, ids, variables, functions, parameters and JSON keys get random names throughout.
fn rename(text: &str, extension: &str, rng: &mut StdRng) -> String {
    let mut names = HashMap::new();
    if is_prose(extension) {
        return text.to_owned();
    }
    if extension == "json" {
        return replace(text, r#""(\w+)":"#, |key| {
            format!("\"{}\":", names.entry(key[1].to_owned()).or_insert_with(|| new_word(rng)))
        });
    }
    let declaration = r#"(?m)\b(?:class|id)="([^"$]*)"|\b(?:const|let|var|class|for) (\w+)|\b(?:function|def) ?(\w*\([\w, ]*)|(--[a-z][\w-]*):|^\s*\.([\w-]+) \{|^\s*(\w+) = "#;
    let name =
        if matches!(extension, "html" | "css" | "svg") { r"-*[A-Za-z_][\w-]*" } else { r"\w+" };
    for declared in regex(declaration).captures_iter(text) {
        for group in declared.iter().skip(1).flatten() {
            for found in regex(name).find_iter(group.as_str()) {
                let dashes = if found.as_str().starts_with("--") { "--" } else { "" };
                names.insert(found.as_str().to_owned(), format!("{dashes}{}", new_word(rng)));
            }
        }
    }
    // A class may share its name with a tag, an attribute, a property or a keyword.
    names.retain(|name, _| {
        let is_taken = [format!("<{name}"), format!(" {name}=\""), format!("  {name}: ")];
        name != "self" && (name.starts_with("--") || !is_taken.iter().any(|it| text.contains(it)))
    });
    replace(text, name, |found| names.get(&found[0]).map_or(&found[0], |it| it).to_owned())
}

fn retitle(text: &str, extension: &str, rng: &mut StdRng) -> String {
    let title = format!("{} {} {}", new_word(rng), new_word(rng), new_word(rng));
    let set = |pattern, to: String| regex(pattern).replace(text, to).into_owned();
    match extension {
        "html" => replace(text, r"(?s)(<title>|<h1[^>]*>).*?(</title>|</h1>)", |tags| {
            format!("{}{title}{}", &tags[1], &tags[2])
        }),
        "svg" => {
            set(r"(<svg[^>]*>)(\s*<title>[^<]*</title>)?", format!("$1<title>{title}</title>"))
        }
        "json" => set(r#"("(?:title|name|common)": )"[^"]*""#, format!("$1\"{title}\"")),
        "md" => set(r"(?m)^# .*", format!("# {title}")),
        "txt" => format!("{title}\n\n{text}"),
        "py" => format!("# {title}\n{text}"),
        _ => format!("/* {title} */\n{text}"),
    }
}

/// Other line breaks and indents, with Windows line ends. Programs lose their comments.
fn reflow(text: &str, extension: &str, rng: &mut StdRng) -> String {
    let text = match extension {
        _ if is_prose(extension) => replace(text, "[ ，]", |gap| {
            format!("{}{}", &gap[0], if rng.random_ratio(1, 8) { "\n" } else { "" })
        }),
        "svg" => text.replace("><", ">\n  <").replace("\" ", "\"\n    "),
        "py" => replace(text, r#"(?m)^\s*(#.*|(?s:""".*?"""))$"#, |_| String::new()),
        _ => replace(text, r"(?m)^\s*(//.*|(?s:/\*.*?\*/|<!--.*?-->))?", |_| String::new()),
    };
    text.replace("    ", "\t").replace('\n', "\r\n")
}

/// One pair of neighbouring sentences in three changes places.
fn reorder(text: &str, extension: &str, rng: &mut StdRng) -> String {
    if !is_prose(extension) {
        return text.to_owned();
    }
    let mut sentences: Vec<_> = text.split_inclusive(['.', '。', '\n']).collect();
    sentences.chunks_mut(2).filter(|_| rng.random_ratio(1, 3)).for_each(<[_]>::reverse);
    sentences.concat()
}

/// One word in seven is replaced, in prose, in JSON values and in the text of a page.
fn reword(text: &str, extension: &str, rng: &mut StdRng) -> String {
    let mut edit = |text: &str| {
        replace(text, r"\\.|&\w+;|\p{Han}{1,2}|\pL+", |word| match word[0].chars().next() {
            _ if word[0].starts_with(['\\', '&']) || !rng.random_ratio(1, 7) => word[0].to_owned(),
            Some('一'..='龥') => (0..2).map(|_| rng.random_range('一'..='龥')).collect(),
            _ => new_word(rng),
        })
    };
    match extension {
        _ if is_prose(extension) => edit(text),
        "json" => replace(text, r#""(?:[^"\\]|\\.)*":?"#, |string| {
            if string[0].ends_with(':') { string[0].to_owned() } else { edit(&string[0]) }
        }),
        "html" => replace(text, r">[^<>{};]+</", |inner| edit(&inner[0])),
        _ => text.to_owned(),
    }
}

//! Tells from a spec alone that the work is beyond a small model.

use whatlang::{Lang, Script};

use super::length::Length;
use super::pattern;
use crate::agent::{Task, Unready};

const PROSE_EXTENSIONS: [&str; 4] = ["md", "markdown", "txt", "text"];
const MAX_SPEC_BYTES: usize = 4000;
const MAX_WORDS: usize = 350;

/// Refuses work that the embedded model cannot do.
pub fn check(task: &Task<'_>) -> Result<(), Unready> {
    obstacle(task).map_or(Ok(()), |obstacle| Err(refusal(&obstacle)))
}

/// `obstacle` reads on from "the embedded model".
pub fn refusal(obstacle: &str) -> Unready {
    Unready(format!(
        "the embedded model {obstacle}; use --agent claude, or any other agent through --agent-cmd"
    ))
}

fn obstacle(&Task { spec, extension }: &Task<'_>) -> Option<String> {
    let prose_only = |other: &str| format!("writes only short prose (.md or .txt), not {other}");
    match extension {
        None => return Some(prose_only("a directory of files")),
        Some(other) if !other.is_empty() && !PROSE_EXTENSIONS.contains(&other) => {
            return Some(prose_only(&format!(".{other} files")));
        }
        Some(_) => {}
    }
    if spec.len() > MAX_SPEC_BYTES {
        let size = spec.len();
        return Some(format!(
            "follows a spec of up to {MAX_SPEC_BYTES} bytes, and this has {size}"
        ));
    }
    let spec = spec.replace(['*', '_'], "");
    let asked = |limit: &str, what: &str| format!("{limit}, and the spec asks for \"{what}\"");
    let english = "reads and writes only English";
    None.or_else(|| code(&spec).map(|what| asked("writes only short prose", what)))
        .or_else(|| foreign_request(&spec).map(|what| asked(english, what)))
        .or_else(|| {
            is_foreign(&spec).then(|| format!("{english}, and the spec is in another language"))
        })
        .or_else(|| {
            long(&spec).map(|what| asked(&format!("writes up to {MAX_WORDS} words"), &what))
        })
}

/// The words that ask for code or data, as opposed to prose about it.
fn code(spec: &str) -> Option<&str> {
    let asking = pattern(
        r"\b (?: write|create|build|make|generate|implement|design|produce|output|return|draw ) \s+
          (?<between> (?: [\w,-]+ \s+ ){0,4}? )
          (?<what> (?: html|css|json|ya?ml|xml|svg|csv|sql|regex ) \b
            | (?: javascript|typescript|react|vue|python|rust|java|bash|shell|web|ui|unit|source ) \s?
              (?: pages?|sites?|apps?|components?|scripts?|programs?|functions?|class|code|tests? ) \b )",
    );
    let topic = pattern(r"\b(?: about|on|of|for|to|in|with|that|no|without|\w+ing )\b");
    let mut requests = asking.captures_iter(spec);
    Some(requests.find(|found| !topic.is_match(&found["between"]))?.name("what")?.as_str())
}

/// The words that ask for another language. "In French cafés" does not.
fn foreign_request(spec: &str) -> Option<&str> {
    let names = Lang::all().iter().filter(|&&lang| lang != Lang::Eng).map(|lang| lang.eng_name());
    let names: Vec<_> = names.chain(["Chinese", "Norwegian"]).map(regex::escape).collect();
    let asking = pattern(&format!(
        r"(?m) (?<what> \b (?: in | into | language: ) \s+ (?: {} ) )
          (?: \s* (?: [.,;:!()] | $ )
            | \s+ (?: language|only|and|or|about|on|of|with|for|using|that|please ) \b )",
        names.join("|")
    ));
    Some(asking.captures(spec)?.name("what")?.as_str())
}

/// A guess at the language of a few words is unreliable, so plain English words overrule it.
fn is_foreign(spec: &str) -> bool {
    let english = pattern(
        r"\b(?: the|and|with|about|from|your|write|that|each|should|short|one|words|lines|for\ an? )\b",
    );
    whatlang::detect(spec).is_some_and(|guess| {
        let words = spec.split_whitespace().count();
        let common = english.find_iter(spec).count();
        let accented = spec.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
        let sure = guess.is_reliable() || (common == 0 && accented);
        guess.script() != Script::Latin
            || (guess.lang() != Lang::Eng && sure && common * 25 < words)
    })
}

/// The words that ask for more than the model can write.
fn long(spec: &str) -> Option<String> {
    let too_long = Length::asked_by(spec).filter(|length| length.least_words() > MAX_WORDS);
    too_long.map(|length| length.wording)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn obstacle_in(spec: &str) -> Option<String> {
        obstacle(&Task { spec, extension: Some("md") })
    }

    #[test]
    fn short_english_prose_is_accepted() {
        for spec in [
            include_str!("../../../specs/poem.md"),
            "Haiku",
            "# Limerick\nFunny, five lines.",
            "Slogans for a café",
            "Write a poem about Python scripts.",
            "Write a short note explaining JSON to a child.",
            "Write a story set in French cafés, of 100-500 words.",
            "Write a toast of at most 1,000 words.",
            "A blurb, 500 words or fewer, that fits on a page.",
        ] {
            assert_eq!(obstacle_in(spec), None, "{spec}");
        }
    }

    #[test]
    fn harder_work_is_refused_with_the_cause() {
        for (spec, cause) in [
            ("Write a 2,000-word essay.", "\"2,000-word\""),
            ("Length: **800–1200** words", "\"800–1200 words\""),
            ("A story of at least five hundred words", "\"five hundred words\""),
            ("A tale in Three Chapters", "\"Three Chapters\""),
            ("Write 99999999999999999999999 lines.", "up to 350 words"),
            ("Create a self-contained HTML page.", "\"HTML\""),
            ("Write a small Python function that sorts.", "\"Python function\""),
            ("Write a poem in Spanish about rain.", "\"in Spanish\""),
            ("A fable.\r\n**Language:** German\r\n", "\"Language: German\""),
            ("Écris un poème sur la mer.", "another language"),
            ("Schreibe ein kurzes Gedicht, das von der Nacht und dem Meer handelt.", "another"),
            ("海についての短い詩を書いてください。", "another language"),
            (&"Write a poem. ".repeat(300), "4000 bytes"),
        ] {
            let obstacle = obstacle_in(spec).unwrap_or_default();
            assert!(obstacle.contains(cause), "{spec}: {obstacle}");
        }
    }

    #[test]
    fn only_prose_files_are_accepted() {
        let check = |extension| check(&Task { spec: "Write a poem.", extension });
        assert_eq!(check(Some("txt")), Ok(()));
        assert!(check(Some("html")).unwrap_err().0.contains("not .html files; use --agent claude"));
        assert!(check(None).unwrap_err().0.contains("not a directory"));
    }
}

//! Finds the work in a small model's reply, or what is wrong with it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use super::length::Length;
use super::pattern;
use crate::types::Ending;

/// Why a reply is not fit to publish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("wrote nothing")]
    Empty,
    #[error("kept repeating itself")]
    Loop,
    #[error("copied its instructions")]
    Echo,
    #[error("refused")]
    Refusal,
    #[error("talked about the work instead of writing it")]
    Chatter,
    #[error("left a placeholder")]
    Placeholder,
    #[error("stopped in the middle of a sentence")]
    Unfinished,
    #[error("wrote code or broken characters")]
    NotProse,
    #[error("wrote {count} where the spec asks for {asked}")]
    Length { count: usize, asked: String },
}

impl From<Fault> for Ending {
    fn from(fault: Fault) -> Self {
        Self::Failed(format!("the model {fault}"))
    }
}

/// What a model calls its own work.
const WORK: &str = r"(?: poem|haiku|sonnet|limerick|verse|stanza|story|piece|text|version|draft
    |response|attempt|description|slogan|tagline|essay|paragraph|example )s?\b";
/// The model going on to set itself another task.
const NEW_TASK: &str = r"(?: write|rewrite|compose|create )\ (?: an?|another|the ) \ .{0,30}
    \b (?: poem|song|story|stanza|verse|piece|paragraph|essay )s? \ (?: of|about|in|that|with|using ) \b";
/// Phrases are compared in runs of this many words.
const PHRASE: usize = 4;

static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"\A (?: (?: sure|certainly|of\ course|okay|absolutely ) [,.!] (?: \ here\b .* [.!] )? \ * )?
          (?: (?: here(?:'s|’s|\ is|\ are) | below\ is | this\ is | i(?:'ve|\ have|'ll|\ will) ) \b
              (?: .* : | .* \b {WORK} .* [.!] ) | {WORK} : )? \s* \z"
    ))
});
static COMMENTARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"\A [\s(\[*_]* (?: (?: note|explanation|analysis|word\ count ) \** : | \d+\ (?:words|lines) \W* \z
          | (?: in\ )? (?: this|these ) \ (?: \w+\ )? {WORK}
          | {NEW_TASK}
          | the\ {WORK} \ (?: is|has|uses|captures|describes|explores|follows|begins|ends )
          | i\ hope\ (?: you\ (?:like|enjoy)\w*\ (?:it|this|the|my) | (?:this|that)\ (?: {WORK} |meets|is\ what) )
          | (?: please\ )? let\ me\ know\ if\ you .* \b(?: changes|another|revis\w+|adjust\w*|{WORK} ) )"
    ))
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b as\ an\ ai\b | \b (?: language\ model|ai\ assistant ) \b
          | \A .{0,40} \b i (?: \ can(?:no|'|’)t | (?:\ am|'m|’m)\ (?:unable|not\ able)\ to )
            \ (?: help|assist|write|provide|create|generate|fulfil|comply|complete )",
    )
});
static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?m) ^ \W* (?: (?: user|assistant|system ) \W* : | {NEW_TASK} )
          | \b here(?:'s|’s|\ is)\ (?:a|an|the|my|your|another)\ (?:\w+\ )? {WORK}
          | \A (?: i(?:'d|’d|\ would|'m|\ am)\ (?:be\ )? (?:happy|glad)\ to
                 | (?: could|can )\ you\ (?:please\ )? (?: provide|clarify|specify )
                 | please\ (?: provide|clarify|specify ) | to\ write\ (?:a|an|this)\b
                 | the\ first\ (?: sentence|stanza ) \b )"
    ))
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[\[{<] [^\]}>\n]{0,40} \b(?: name|insert|your|title|date|company|here|line|number|address )\b
          [^\]}>\n]{0,40} [\]}>] | lorem\ ipsum",
    )
});

/// The work in `reply`, without any lead-in or closing remarks. `request` is what was asked.
pub fn work_in(reply: &str, request: &str) -> Result<String, Fault> {
    let asked = request.to_lowercase();
    let work = unwrap(reply, &asked);
    // What the spec itself says is the user's wish, however it looks.
    let unasked = |signs: &Regex| {
        signs.find_iter(&work).any(|sign| !asked.contains(&sign.as_str().to_lowercase()))
    };
    let is_body = |line: &str| !line.starts_with('#') && line.contains(char::is_alphabetic);
    let faults = [
        (Fault::Empty, !work.lines().any(is_body)),
        (Fault::Refusal, unasked(&REFUSAL)),
        (Fault::Echo, is_echo(&work, request) || quotes_direction(&work, &asked)),
        (Fault::Loop, is_looping(&work)),
        (Fault::Chatter, unasked(&CHATTER)),
        (Fault::Placeholder, unasked(&PLACEHOLDER)),
        (Fault::NotProse, work.contains("```") || work.contains(char::REPLACEMENT_CHARACTER)),
        (Fault::Unfinished, work.ends_with([',', ':', ';'])),
    ];
    if let Some((fault, _)) = faults.into_iter().find(|(_, found)| *found) {
        return Err(fault);
    }
    if let Some(length) = Length::asked_by(request)
        && let Some(count) = length.missed_by(&work)
    {
        return Err(Fault::Length { count, asked: length.wording });
    }
    Ok(work + "\n")
}

fn unwrap(reply: &str, asked: &str) -> String {
    let is_filler =
        |line: &str| matches!(line, "" | "---" | "***" | "```" | "```markdown" | "```text");
    // The request over again, as "The mood is calm.", "Mood: calm" or "A poem about rain,".
    let is_restated = |line: &str| {
        let line = line.replace('*', "").replace(':', " is").to_lowercase();
        let line = line.trim_end_matches([',', '.']);
        line.contains(" is ") && direction(asked).contains(line)
            || line.contains(" about ") && asked.contains(&format!("write {line}"))
    };
    let lines = reply.trim().lines().map(str::trim_end).filter(|line| !is_restated(line));
    let mut lines: Vec<_> =
        lines.skip_while(|line| is_filler(line) || LEAD_IN.is_match(line)).collect();
    let remarks = lines.windows(2).position(|two| is_filler(two[0]) && COMMENTARY.is_match(two[1]));
    lines.truncate(remarks.unwrap_or(lines.len()));
    while lines.pop_if(|line| is_filler(line) || line.starts_with("# ")).is_some() {}
    let work = lines.join("\n");
    // Quotation marks around the whole, of which the model often forgets the second.
    let quoted = work.strip_prefix('"').map(|rest| rest.strip_suffix('"').unwrap_or(rest));
    quoted.filter(|inner| !inner.contains('"')).unwrap_or(&work).to_owned()
}

/// The last paragraph of a request.
fn direction(asked: &str) -> &str {
    asked.rsplit("\n\n").next().unwrap_or_default()
}

/// Whether a whole sentence of the direction, such as "The mood is calm", stands in the work.
fn quotes_direction(work: &str, asked: &str) -> bool {
    let written = words(work);
    let mut sentences = direction(asked).split(". ").map(words).filter(|it| it.len() >= PHRASE);
    sentences.any(|sentence| written.windows(sentence.len()).any(|phrase| phrase == sentence))
}

fn words(text: &str) -> Vec<String> {
    text.unicode_words().map(str::to_lowercase).collect()
}

/// Whether most of the latest phrases were used before. A refrain is too short to count.
pub fn is_looping(text: &str) -> bool {
    const LATEST: usize = 40;
    let words = words(text);
    let mut seen = HashSet::new();
    let repeats: Vec<bool> = words.windows(PHRASE).map(|phrase| !seen.insert(phrase)).collect();
    let stale = repeats.iter().rev().take(LATEST).filter(|&&repeat| repeat).count();
    let tail: HashSet<char> = text.chars().rev().take(60).collect();
    stale >= 8 && stale * 5 > repeats.len().min(LATEST) * 3 || text.len() > 60 && tail.len() < 5
}

/// Whether a third of the phrases are the request's.
fn is_echo(work: &str, request: &str) -> bool {
    let (written, asked) = (words(work), words(request));
    let asked: HashSet<_> = asked.windows(PHRASE).collect();
    let copied = written.windows(PHRASE).filter(|phrase| asked.contains(phrase)).count();
    copied * 3 > written.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REQUEST: &str =
        "Write a short poem about rain for a child, in plain words.\n\nThe subject is rain.";
    const POEM: &str = "Rain on the roof,\nrain in the lane.\n\nThis is the way\nit ends again.\n";

    #[test]
    fn wrapping_is_removed() {
        for reply in [
            POEM.to_owned(),
            format!("Of course! Here is a lullaby about rain.\n\n{POEM}"),
            format!("{POEM}\n# Lyric\n\nWrite a short song of seven lines.\n\nMake it sunny."),
            format!("{POEM}\nThe subject is rain."),
            format!("**Subject**: Rain\n\n{POEM}"),
            format!("A short poem about rain,\n{POEM}"),
            format!("Here is a poem:\n\n{POEM}"),
            format!("Sure! Here's a short poem about rain.\n{POEM}\nI hope you enjoy it!"),
            format!("Certainly!\n\n```\n{POEM}```\n\nThis poem uses rain.\n\nIt is sad."),
            format!("\"{}\"\n\n---\n(Note: it has four lines.)", POEM.trim()),
        ] {
            assert_eq!(work_in(&reply, REQUEST).as_deref(), Ok(POEM), "{reply}");
        }
    }

    #[test]
    fn work_that_resembles_junk_is_kept() {
        for reply in [
            "Here is the church, and here is the steeple.\nOpen the doors.\n",
            "I cannot sleep for the rain.\n",
            "Sure as the tide, she came.\n",
            "[Chorus]\nRow the boat home, boys.\nThe night is long.\nRow the boat home, boys.\n",
            "Dear Ann,\n\nThe parcel left today.\n\nLet me know if you need more.\n",
            "\"Go,\" she said. \"Now.\"\n",
        ] {
            assert_eq!(work_in(reply, REQUEST).as_deref(), Ok(reply));
        }
        let letter = "Dear [Name], welcome aboard.\n";
        assert_eq!(work_in(letter, "Greet the reader as [name].").as_deref(), Ok(letter));
    }

    #[test]
    fn junk_is_named() {
        for (reply, fault) in [
            ("", Fault::Empty),
            ("Here is your poem:\n\n# Rain", Fault::Empty),
            ("I'm sorry, but I can't help with that.", Fault::Refusal),
            ("As an AI, I have never felt rain.", Fault::Refusal),
            ("For a child, in plain words.", Fault::Echo),
            (&format!("The subject is rain, and it sings.\n{POEM}"), Fault::Echo),
            ("The first sentence sets the scene.", Fault::Chatter),
            (&"The rain falls on the hill.\n".repeat(5), Fault::Loop),
            (&format!("Rain{}", "!".repeat(80)), Fault::Loop),
            ("I'd be happy to help! What kind of rain?", Fault::Chatter),
            (&format!("{POEM}\nUser: another one"), Fault::Chatter),
            (&format!("{POEM}\nBy [Your Name]"), Fault::Placeholder),
            ("Rain.\n```python\nprint(1)\n```\nDone.", Fault::NotProse),
            ("Rain on the roof,", Fault::Unfinished),
        ] {
            assert_eq!(work_in(reply, REQUEST), Err(fault), "{reply}");
        }
        let short = work_in(POEM, "Write twelve lines.").unwrap_err();
        assert_eq!(short.to_string(), "wrote 4 where the spec asks for twelve lines");
    }
}

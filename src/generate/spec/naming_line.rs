//! Picks the line that names the output from all that mention a file.

use std::collections::HashMap;

use super::Mention;
use crate::generate::naming::{Pattern, PatternError, families, is_known_extension};

/// A claim that the output has this pattern.
#[derive(Clone, Debug)]
pub struct NamingLine {
    pub pattern: Result<Pattern, PatternError>,
    /// Counted from 1 in the whole file.
    pub line: usize,
    /// A mere hint yields to the series that the output folder holds.
    pub is_sure: bool,
}

/// Claims this strong are sure.
const SURE: u8 = 4;
const MAX_TEMPLATES: usize = 100;

/// The strongest claims, one for each series of files that they would give.
pub fn best(mentions: &[Mention]) -> Vec<NamingLine> {
    let mentions: Vec<&Mention> = mentions.iter().filter(|mention| !mention.is_other).collect();
    let (mut templates, examples): (Vec<_>, Vec<_>) =
        mentions.into_iter().partition(|mention| mention.is_template());
    templates.sort_by_key(|mention| std::cmp::Reverse(mention.label));
    templates.truncate(MAX_TEMPLATES);
    templates.sort_by_key(|mention| mention.line);
    let mut claims: Vec<_> = templates.into_iter().filter_map(stated).collect();
    if claims.iter().all(|(strength, _)| *strength < SURE) {
        claims.extend(shown(&examples));
    }
    settle_directories(&mut claims);
    let strongest = claims.iter().map(|(strength, _)| *strength).max().unwrap_or(0);
    let mut best: Vec<NamingLine> = Vec::new();
    for (_, claim) in claims.into_iter().filter(|(strength, _)| *strength == strongest) {
        if best.iter().all(|kept| claim.is_sure && !agree(kept, &claim)) {
            best.push(claim);
        }
    }
    best
}

fn claim(strength: u8, line: usize, pattern: Result<Pattern, PatternError>) -> (u8, NamingLine) {
    (strength, NamingLine { pattern, line, is_sure: strength >= SURE })
}

/// The claim of a path with placeholders. Its shape counts as well as its label, so that a
/// numbered name is found in any language.
fn stated(mention: &Mention) -> Option<(u8, NamingLine)> {
    let mut pattern = varying_component(&mention.path)?;
    let Ok(found) = &mut pattern else {
        return (mention.label == 3).then(|| claim(SURE + 4, mention.line, pattern));
    };
    if found.extension().is_none() && mention.is_called_directory {
        *found = found.clone().into_directory();
    }
    let is_file = found.takes_any_extension() || found.extension().is_some_and(is_known_extension);
    let stands_out = mention.leads_line || mention.is_enumerated;
    let is_whole =
        is_file || found.is_directory() || mention.label == 3 && found.extension().is_some();
    let strength = match (found.has_number(), is_whole) {
        (true, true) if mention.label == 3 => SURE + 4,
        (true, true) => {
            SURE + mention.label.min(1)
                + u8::from(stands_out && !mention.in_fence)
                + u8::from(mention.label == 2)
        }
        (false, true) if mention.label == 3 => SURE + 2,
        (false, true) if mention.label == 2 && stands_out => SURE,
        (false, true) if mention.label > 0 && stands_out => SURE - 1,
        (false, true) if !mention.in_fence && (mention.label > 0 || stands_out) => SURE - 2,
        (true, false) if mention.label == 3 && found.extension().is_none() => {
            *found = format!("{found}.*").parse().ok()?;
            SURE - 1
        }
        _ => return None,
    };
    let strength = strength - u8::from(mention.is_optional || mention.is_aside);
    if mention.path.split('/').any(|component| component == "..") {
        pattern = Err(PatternError::Escapes(mention.path.clone()));
    } else if mention.path.split('/').any(|component| component == ".infinite") {
        pattern = Err(PatternError::Hidden(mention.path.clone()));
    }
    Some(claim(strength, mention.line, pattern))
}

/// The part of a path that is the variant: the first with a number, else the last that varies.
/// What stands before it is the output folder, and what follows is inside the variant.
fn varying_component(path: &str) -> Option<Result<Pattern, PatternError>> {
    let components: Vec<_> =
        path.split_inclusive('/').map(|name| (name, name.parse::<Pattern>())).collect();
    let is_out = |name: &str| {
        let name = name.to_lowercase();
        name.starts_with(['{', '[', '<', '$'])
            && name.ends_with('/')
            && ["out", "dir", "root", "path", "folder"].iter().any(|word| name.contains(word))
    };
    let varying = || components.iter().filter(|(name, pattern)| pattern.is_ok() && !is_out(name));
    let numbered = varying().find(|(_, pattern)| pattern.as_ref().is_ok_and(Pattern::has_number));
    let broken = || {
        components.last().filter(|(_, pattern)| {
            matches!(pattern, Err(PatternError::TooLong(_) | PatternError::Hidden(_)))
        })
    };
    // In `[Name]/[Name].tsx` the directory is the variant.
    let worded = || {
        varying().next_back().and_then(|(last, _)| {
            varying().find(|(name, _)| last.starts_with(name.trim_end_matches('/')))
        })
    };
    numbered.or_else(worded).or_else(broken).map(|(_, pattern)| pattern.clone())
}

/// The claims of examples: names on one line or in one list that share a pattern.
fn shown(examples: &[&Mention]) -> Vec<(u8, NamingLine)> {
    let mut claims = Vec::new();
    let runs = examples.chunk_by(|one, next| {
        next.line <= one.line + 1 && (next.lead == one.lead || next.line == one.line)
    });
    for run in runs.take(MAX_TEMPLATES) {
        let first = run[0];
        let names = run.iter().filter_map(|example| {
            let name = example.path.trim_end_matches('/').rsplit('/').next()?;
            Some((name, example.path.ends_with('/')))
        });
        let family = families(names.clone()).into_iter().next();
        let family =
            family.filter(|family| family.pattern.has_number() || family.members * 2 > run.len());
        let strength =
            match family.as_ref().map(|family| (family.members, family.pattern.has_number())) {
                Some((2.., _)) if first.label >= 2 => SURE + 1,
                Some((1, _)) if first.label == 3 => SURE,
                Some((2.., true)) => SURE - 1,
                Some((2.., false)) if !first.in_fence => SURE - 2,
                Some((1, _)) if first.label > 0 && !first.in_fence => 1,
                _ => 0,
            };
        if let Some(family) = family.filter(|_| strength > 0) {
            claims.push(claim(strength, first.line, Ok(family.pattern)));
        } else if let ([_], 3, Some((name, false))) = (run, first.label, names.clone().next()) {
            // One fixed name, such as `report.md`, is numbered.
            let numbered = name
                .rsplit_once('.')
                .and_then(|(stem, extension)| format!("{stem}_{{n}}.{extension}").parse().ok());
            claims.extend(numbered.map(|pattern| claim(1, first.line, Ok(pattern))));
        }
    }
    claims
}

/// `site_[n]` is a directory if the spec writes `site_[n]/` elsewhere.
fn settle_directories(claims: &mut [(u8, NamingLine)]) {
    let patterns = claims.iter().filter_map(|(_, claim)| claim.pattern.as_ref().ok());
    let directories: HashMap<String, Pattern> = patterns
        .filter(|pattern| pattern.is_directory())
        .map(|pattern| (pattern.to_string(), pattern.clone()))
        .collect();
    for pattern in claims.iter_mut().filter_map(|(_, claim)| claim.pattern.as_mut().ok()) {
        if pattern.takes_any_extension()
            && let Some(directory) = directories.get(&pattern.clone().into_directory().to_string())
        {
            *pattern = directory.clone();
        }
    }
}

/// Whether one claim is the other again, or a case of it: `study_colour_[n].html` is a case of
/// `study_[topic]_[n].html`.
fn agree(one: &NamingLine, other: &NamingLine) -> bool {
    let (Ok(one), Ok(other)) = (&one.pattern, &other.pattern) else { return false };
    let covers = |wide: &Pattern, narrow: &Pattern| {
        wide.matches(&narrow.name(1, &Default::default(), &|_| false))
    };
    one.is_directory() == other.is_directory() && (covers(one, other) || covers(other, one))
}

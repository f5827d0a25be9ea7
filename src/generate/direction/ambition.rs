//! What each wave of an infinite run is asked to reach for.

const RISING: [&str; 6] = [
    "Do one clear idea very well, and meet every requirement of the spec.",
    "Go past the first idea that the direction suggests, and add one detail that rewards \
     attention. Keep to the spec.",
    "Let the direction shape the structure as well as the surface, within what the spec allows.",
    "Make the direction's values depend on each other, so that none could be swapped out. Keep \
     to the spec.",
    "Find a convention of this kind of work that the spec does not require, and replace it with \
     something better.",
    "The obvious versions exist by now. Make one that an expert would not expect and would \
     admire, and that still meets the spec in full.",
];

const SUSTAINED: [&str; 4] = [
    "Many good versions exist by now. Outdo them in depth: give this one a second layer that \
     shows only on a closer look. Keep to the spec.",
    "Many good versions exist by now. Outdo them in economy: keep what the spec requires, and \
     make every other part earn its place.",
    "Many good versions exist by now. Outdo them in daring: take the hardest reading of the \
     direction that the spec allows, and bring it off.",
    "Many good versions exist by now. Outdo them in precision: replace everything generic with \
     something that could belong only here. Keep to the spec.",
];

/// A sentence or two for the briefs of `wave`, counted from 1.
pub fn ambition(wave: u64) -> &'static str {
    let index = wave.saturating_sub(1);
    match index.checked_sub(RISING.len() as u64) {
        None => RISING[index as usize],
        Some(later) => SUSTAINED[(later % SUSTAINED.len() as u64) as usize],
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn early_waves_differ_and_all_defer_to_the_spec() {
        assert_eq!((1..=10).map(ambition).collect::<HashSet<_>>().len(), 10);
        assert!((0..20).chain([u64::MAX]).all(|wave| ambition(wave).contains("the spec")));
    }
}

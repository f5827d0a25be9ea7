//! What a run says at its start about the user's own directions and likes.

use super::Generation;
use super::memory::Known;

impl Generation<'_> {
    /// What the user should know before the first wave.
    pub fn remarks(&self) -> impl Iterator<Item = String> + use<> {
        self.shortfall_of_directions().into_iter().chain(self.steering())
    }

    /// What the user should know of how far their own directions go.
    fn shortfall_of_directions(&self) -> Option<String> {
        let left = self.state().memory.given_left();
        let all = self.job.directions.len();
        let wanted = self.goal().unwrap_or(u64::MAX);
        let used = if left < all {
            format!("the folder has {} of the {all} given directions already", all - left)
        } else {
            format!("{all} directions are given")
        };
        (all > 0
            && self.job.batch.is_none()
            && (left < all || (left as u64) < wanted)
            && self.tally().assigned == 0)
            .then(|| {
                format!("{used}; after the {left} that are new, directions are picked as usual")
            })
    }

    /// How the user's likes steer the run, in words, if they do.
    fn steering(&self) -> Option<String> {
        let taste = &self.state().memory.taste;
        let names = |variants: &[Known], lead: &str| {
            let mut names: Vec<_> = variants.iter().take(5).map(|it| it.name.clone()).collect();
            names.extend((variants.len() > 5).then(|| format!("{} more", variants.len() - 5)));
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(", ")))
        };
        let parts = [
            names(&taste.liked, "every second variant descends from"),
            names(&taste.unliked, "makers steer clear of"),
        ];
        parts
            .into_iter()
            .flatten()
            .filter(|_| self.job.redo.is_none())
            .reduce(|a, b| format!("{a}; {b}"))
    }
}

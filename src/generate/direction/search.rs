//! A beam search for the values that lie furthest from everything used.

use super::catalog::Card;
use super::deck::{Deck, Origin};
use super::hash;
use super::history::{History, PAIRED, Rows};
use super::titles::Titles;

/// What is wrong with a direction, or with its beginning. Earlier fields matter more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    /// Axes left out to avoid a title's pair, and such pairs that could not be avoided.
    concessions: u32,
    /// Its two most telling values have been together before.
    old_concept: bool,
    /// Values taken while another is unused, or two rounds before they are due.
    out_of_turn: u32,
    /// The most values that it shares with one used direction.
    overlap: usize,
    /// How many rounds early its values are, summed.
    early: u32,
    /// How often its pairs have been used, summed.
    pair_uses: u32,
}

/// A value that a direction could take next.
struct Offer<'a> {
    card: Card,
    term: u64,
    rows: &'a Rows,
    cost: Cost,
}

/// The beginning of a direction.
#[derive(Clone, Default)]
struct Draft {
    cards: Vec<Card>,
    terms: Vec<u64>,
    /// At `n`, the latest directions that share more than `n` of its values.
    sharing: Vec<Rows>,
    cost: Cost,
}

/// A direction that has not been used.
pub struct Found {
    pub cards: Vec<Card>,
    /// In how many values it differs from the nearest used direction.
    pub distance: usize,
}

/// One search.
pub struct Search<'a> {
    pub decks: &'a [Deck],
    pub history: &'a History,
    pub titles: &'a Titles,
    /// The front matter's combinations are being used, so no axis may be left out.
    pub declared_only: bool,
    /// How many drafts are kept, and how many values of each axis are tried.
    pub effort: (usize, usize),
    pub chance: u64,
}

impl Search<'_> {
    /// The best direction over the decks of `frame` among those whose group hash is not `used`.
    pub fn run(&self, frame: &[usize], used: impl Fn(u64) -> bool) -> Option<Found> {
        let found = self.in_order(frame, &used)?;
        if found.cards.len() == frame.len() || self.chance.is_multiple_of(2) {
            return Some(found);
        }
        // Of two axes that titles keep apart, the later is left out. They take turns at that.
        let mut order = frame.to_vec();
        let lacks = |deck: &usize| found.cards.iter().all(|card| card.0 != *deck);
        order.sort_by_key(|deck| !lacks(deck));
        let other = self.in_order(&order, &used);
        let mut found =
            other.filter(|other| other.cards.len() >= found.cards.len()).unwrap_or(found);
        found.cards.sort_by_key(|card| frame.iter().position(|&deck| deck == card.0));
        Some(found)
    }

    fn in_order(&self, frame: &[usize], used: impl Fn(u64) -> bool) -> Option<Found> {
        let (&last, others) = frame.split_last()?;
        let mut drafts = vec![Draft::default()];
        for &deck in others {
            let offers = self.offers(deck);
            let mut steps = self.steps(&drafts, &offers);
            if steps.len() > self.effort.0 {
                steps.select_nth_unstable(self.effort.0);
                steps.truncate(self.effort.0);
            }
            steps.sort_unstable();
            let take =
                |&(cost, _, draft, offer): &Step| drafts[draft].with(offers.get(offer), cost);
            drafts = steps.iter().map(take).collect();
        }
        self.finish(&drafts, last, used)
    }

    fn finish(&self, drafts: &[Draft], deck: usize, used: impl Fn(u64) -> bool) -> Option<Found> {
        let offers = self.offers(deck);
        let mut steps = self.steps(drafts, &offers);
        steps.sort_unstable();
        let mut best: Option<Step> = None;
        let mut terms = Vec::new();
        for (mut cost, tie, draft, offer) in steps {
            if best.is_some_and(|(best, ..)| best <= cost) {
                break;
            }
            terms.clone_from(&drafts[draft].terms);
            terms.extend(offers.get(offer).map(|offer| offer.term));
            if terms.is_empty() || used(hash::group(terms.iter().copied())) {
                continue;
            }
            if cost.overlap + 1 < terms.len() && self.history.nearly_holds(&terms) {
                cost.overlap = terms.len() - 1;
            }
            if best.is_none_or(|(best, ..)| cost < best) {
                best = Some((cost, tie, draft, offer));
            }
        }
        let (cost, _, draft, offer) = best?;
        let cards = drafts[draft].with(offers.get(offer), cost).cards;
        Some(Found { distance: cards.len().saturating_sub(cost.overlap), cards })
    }

    fn offers(&self, number: usize) -> Vec<Offer<'_>> {
        let deck = &self.decks[number];
        let mut first = None;
        let offer = |index: usize| {
            let value = &deck.values[index];
            let first = *first.get_or_insert(value);
            let early = value.level - first.level;
            let jumps_queue = first.level == 0 && (early > 0 || value.origin > first.origin);
            let cost = Cost {
                out_of_turn: (jumps_queue || early > 1).into(),
                overlap: (value.level > 0).into(),
                early,
                ..Cost::default()
            };
            let rows = self.history.rows(value.term);
            Offer { card: (number, index), term: value.term, rows, cost }
        };
        deck.due().take(self.effort.1).map(offer).collect()
    }

    /// Every way to continue the drafts.
    fn steps(&self, drafts: &[Draft], offers: &[Offer]) -> Vec<Step> {
        let mut steps = Vec::with_capacity(drafts.len() * offers.len());
        for (number, draft) in drafts.iter().enumerate() {
            let before = steps.len();
            let chance = hash::mix(self.chance, hash::group(draft.terms.iter().copied())) | 1;
            for (index, offer) in offers.iter().enumerate() {
                let tie = chance.wrapping_mul(offer.term);
                steps.extend(self.cost(draft, offer).map(|cost| (cost, tie, number, index)));
            }
            if steps.len() == before && !self.declared_only {
                let cost = Cost { concessions: draft.cost.concessions + 1, ..draft.cost };
                steps.push((cost, chance, number, offers.len()));
            }
        }
        steps
    }

    /// What `draft` would cost with `offer`, or nothing if a title rules that out.
    fn cost(&self, draft: &Draft, offer: &Offer) -> Option<Cost> {
        let mut cost = draft.cost;
        cost.out_of_turn += offer.cost.out_of_turn;
        cost.early = cost.early.saturating_add(offer.cost.early);
        cost.overlap = cost.overlap.max(offer.cost.overlap).max(draft.overlap_with(offer.rows));
        for &term in &draft.terms {
            if self.titles.pairs(term, offer.term) {
                // The front matter's axes are required, and built-in ones are the last to be had.
                let origin = self.decks[offer.card.0].origin;
                if self.declared_only || matches!(origin, Origin::Listed | Origin::Planned) {
                    return None;
                }
                cost.concessions += 1;
            }
            if draft.terms.len() < PAIRED
                && let uses @ 1.. = self.history.pair_uses(term, offer.term)
            {
                cost.pair_uses = cost.pair_uses.saturating_add(uses);
                cost.overlap = cost.overlap.max(2);
                cost.old_concept |= draft.terms.len() == 1 && !self.declared_only;
            }
        }
        Some(cost)
    }
}

/// A cost, a tie-breaker, and the indices of a draft and an offer. An offer past the last leaves
/// the axis out. No two are equal, so unstable sorting gives one order on every platform.
type Step = (Cost, u64, usize, usize);

impl Draft {
    fn overlap_with(&self, rows: &Rows) -> usize {
        let nearest = self.sharing.last().unwrap_or(rows);
        let common = nearest.iter().zip(rows).fold(0, |common, (a, b)| common | a & b);
        self.sharing.len() + usize::from(common != 0)
    }

    fn with(&self, offer: Option<&Offer>, cost: Cost) -> Self {
        let Some(offer) = offer else { return Self { cost, ..self.clone() } };
        let level = |n: usize| -> Rows {
            let had = self.sharing.get(n).copied().unwrap_or_default();
            let below = n.checked_sub(1).map_or(offer.rows, |n| &self.sharing[n]);
            std::array::from_fn(|word| had[word] | below[word] & offer.rows[word])
        };
        Self {
            cards: [&self.cards[..], &[offer.card]].concat(),
            terms: [&self.terms[..], &[offer.term]].concat(),
            sharing: (0..self.overlap_with(offer.rows)).map(level).collect(),
            cost,
        }
    }
}

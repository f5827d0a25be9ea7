//! Measures what two sketches share, and says whether it is too much.
//!
//! A passage shared verbatim may be boilerplate, so it condemns a variant only if little else is
//! left. What is shared in another setting, with names or neighbouring words changed, is the mark
//! of a disguise, and much less of that is enough.

use rustc_hash::FxHashSet;

use super::boilerplate::Boilerplate;
use super::sketch::Sketch;

/// A variant has a passage of its own if this share of it is new: the first for a short variant,
/// the second for a long one.
const PASSAGE_SHARES: (f64, f64) = (0.15, 0.05);
/// From this score on, it takes less to show a disguise.
const HALF: f64 = 0.5;
/// The share of a variant that, found in another, leaves it nothing of its own.
const CONTAINED: Bar = Bar { share: 0.95, slack: 3.0 };
/// How much higher the bar is when the folder's habits count too.
const COLLAPSE_MARGIN: f64 = 0.25;

/// How much must be shared, in features.
pub struct Standard {
    /// With fewer than this, nothing can be told.
    fewest: f64,
    /// From this score on, two variants are copies unless each has a passage of its own.
    mostly: f64,
    /// The shortest passage. Three times as much is enough in all but long variants.
    passage: f64,
    disguised: Bar,
    /// Where half is shared.
    edited: Bar,
    /// Whether a part of an earlier variant is a copy of it.
    may_be_excerpt: bool,
}

pub const TEXT: Standard = Standard {
    fewest: 8.0,
    mostly: 0.7,
    passage: 8.0,
    disguised: Bar { share: 0.3, slack: 5.0 },
    edited: Bar { share: 0.35, slack: 2.0 },
    may_be_excerpt: true,
};
/// The icons of one set are built on the same shapes and the same grid.
pub const GEOMETRY: Standard = Standard {
    fewest: 16.0,
    mostly: 0.97,
    passage: 8.0,
    disguised: Bar { share: 0.6, slack: 16.0 },
    edited: Bar { share: 0.6, slack: 16.0 },
    may_be_excerpt: false,
};
pub const CODE: Standard = Standard {
    fewest: 48.0,
    mostly: 0.85,
    passage: 24.0,
    disguised: Bar { share: 0.3, slack: 40.0 },
    edited: Bar { share: 0.3, slack: 40.0 },
    may_be_excerpt: true,
};

/// A share, and some features more, so that it asks more of small variants.
#[derive(Clone, Copy)]
struct Bar {
    share: f64,
    slack: f64,
}

/// Numbers of features, estimated from a sample where the variants are large.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub candidate: f64,
    pub earlier: f64,
    pub shared: f64,
    pub verbatim: f64,
}

/// What the spec gives is in neither count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    pub all: Counts,
    /// Without what most of the folder has.
    pub own: Counts,
}

impl Bar {
    fn is_met(self, shared: f64, of: f64) -> bool {
        shared >= self.share * of + self.slack
    }
}

impl Counts {
    pub fn size(&self) -> f64 {
        self.candidate.midpoint(self.earlier)
    }

    /// The Dice coefficient.
    pub fn score(&self) -> f64 {
        self.shared / self.size().max(1.0)
    }

    fn is_disguised(&self, bar: Bar) -> bool {
        bar.is_met(self.shared - self.verbatim, self.size() - self.verbatim)
    }

    fn is_copy(&self, standard: &Standard) -> bool {
        let (size, (of_short, of_long)) = (self.size(), PASSAGE_SHARES);
        let passage = (of_short * size).clamp(standard.passage, 3.0 * standard.passage);
        let has_passage = |whole: f64| whole - self.shared >= passage.max(of_long * size);
        let both_have_one = has_passage(self.candidate) && has_passage(self.earlier);
        size >= standard.fewest
            && (self.score() >= standard.mostly && !both_have_one
                || self.score() >= HALF && self.is_disguised(standard.edited)
                || self.is_disguised(standard.disguised)
                || standard.may_be_excerpt && CONTAINED.is_met(self.shared, self.candidate))
    }
}

impl Overlap {
    /// `dictated` holds the features of what the candidate's maker was told, beside the spec.
    pub fn of(
        candidate: &Sketch,
        earlier: &Sketch,
        boilerplate: &Boilerplate,
        dictated: &FxHashSet<u32>,
    ) -> Self {
        let ceiling = candidate.ceiling.min(earlier.ceiling);
        let (candidate, earlier) = (candidate.up_to(ceiling), earlier.up_to(ceiling));
        let each = (f64::from(u32::MAX) / f64::from(ceiling.max(1)) * 16.0).round() / 16.0;
        let mut overlap = Self::default();
        let mut count = |hash, add: &dyn Fn(&mut Counts)| {
            if !boilerplate.is_given(hash) && !dictated.contains(&hash) {
                add(&mut overlap.all);
                if !boilerplate.is_learned(hash) {
                    add(&mut overlap.own);
                }
            }
        };
        let mut others = earlier.iter().peekable();
        for feature in candidate {
            while others.next_if(|other| other.hash < feature.hash).is_some() {}
            let twin = others.peek().filter(|other| other.hash == feature.hash);
            count(feature.hash, &|counts| {
                counts.candidate += each;
                counts.shared += if twin.is_some() { each } else { 0.0 };
                counts.verbatim += if twin == Some(&feature) { each } else { 0.0 };
            });
        }
        earlier.iter().for_each(|other| count(other.hash, &|counts| counts.earlier += each));
        overlap
    }

    /// A folder of copies looks like one of boilerplate, except that its variants have next to
    /// nothing of their own, or differ in scattered details and not in whole passages.
    pub fn is_copy(&self, standard: &Standard) -> bool {
        let Bar { share, slack } = standard.disguised;
        self.own.is_copy(standard)
            || self.all.is_disguised(Bar { share: share + COLLAPSE_MARGIN, slack })
            || (self.own.candidate < 2.0 * standard.fewest && self.all.is_copy(standard))
    }
}

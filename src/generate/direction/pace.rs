//! Decides when a planner call is worth its price.

/// One planner call for so many directions is about 3% of all calls.
const DIRECTIONS_PER_PLAN: usize = 32;
/// A plan is asked for this many picks before it is needed, so that it arrives in time.
const LEAD: usize = 5;
/// A plan with fewer new values suggests that the next would be no better.
const USEFUL_PLAN: usize = 8;

/// Whether a planner call is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// No.
    None,
    /// Yes, in the background: picks can go on meanwhile.
    Soon,
    /// Yes, before the next pick, which would have only built-in axes to make it new.
    Now,
}

/// The planner calls so far.
#[derive(Default)]
pub struct Pace {
    pub plans: usize,
    poor_in_a_row: u32,
    /// No call is wanted until this run has made so many picks.
    quiet_until: usize,
}

impl Pace {
    /// Notes a plan that brought `new` values after `picks` picks in this run.
    pub fn record(&mut self, new: usize, picks: usize) {
        self.plans += 1;
        self.poor_in_a_row = if new < USEFUL_PLAN { self.poor_in_a_row + 1 } else { 0 };
        let pause = match self.poor_in_a_row {
            // A replayed plan cost this run nothing.
            0 if picks == 0 => 0,
            // The rest of the interval passes while the call is under way.
            0 => DIRECTIONS_PER_PLAN - 2 * LEAD,
            poor => DIRECTIONS_PER_PLAN << (poor - 1).min(5),
        };
        self.quiet_until = picks + pause;
    }

    /// Whether another plan is due, with `unused` values in stock and `made` directions in all runs.
    pub fn is_due(&self, unused: usize, upcoming: usize, picks: usize, made: usize) -> bool {
        let affordable = made.saturating_add(upcoming) >= self.plans * DIRECTIONS_PER_PLAN;
        affordable && picks >= self.quiet_until && unused < upcoming.saturating_add(LEAD)
    }
}

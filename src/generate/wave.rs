//! How large the next wave is, or why there is none. Pure.

use super::Count;
use crate::engine::Room;
use crate::types::{Limits, Stop};

/// An infinite run's waves shrink to this, and further only for want of room.
const SMALLEST_WAVE: u64 = 3;

/// Where a run stands between waves.
#[derive(Clone, Debug, Default)]
pub struct Position {
    pub waves: u64,
    pub assigned: u64,
    pub published: u64,
    /// Assignments that are neither published nor given up.
    pub open: u64,
    /// The most agents that may run at once.
    pub width: u64,
    /// What the unspent budget holds, where that is known.
    pub budget: Option<Room>,
}

/// The size of the next wave. While assignments are open a stop is not final: they may fail, or
/// cost less than was reserved.
pub fn next_wave(count: Count, limits: &Limits, at: &Position) -> Result<u64, Stop> {
    let left = |room: u64, used: u64, limit: Stop| match room.saturating_sub(used) {
        0 => Err(limit),
        left => Ok(left),
    };
    let wanted = left(count.fixed().unwrap_or(u64::MAX), at.assigned, Stop::Count)?;
    let runs = left(limits.runs.unwrap_or(u64::MAX), at.published + at.open, Stop::Runs)?;
    left(limits.waves.unwrap_or(u64::MAX), at.waves, Stop::Waves)?;
    let budget =
        at.budget.clone().map_or(Ok(u64::MAX), |room| left(room.calls, at.open, room.limit))?;
    Ok(match count {
        Count::Exactly(_) => wanted.min(runs).min(at.width),
        Count::Infinite => taper(runs.min(budget), at.width),
    })
}

/// A full wave, unless that would leave a last one of fewer than three.
fn taper(room: u64, width: u64) -> u64 {
    match room.saturating_sub(width) {
        0 => room,
        1..SMALLEST_WAVE if room >= 2 * SMALLEST_WAVE => room - SMALLEST_WAVE,
        _ => width,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Every wave of a run in which nothing fails, and why it ends.
    fn waves(
        count: Count,
        limits: &Limits,
        width: u64,
        affordable: Option<u64>,
    ) -> (Vec<u64>, Stop) {
        let (mut at, mut sizes) = (Position { width, ..Position::default() }, Vec::new());
        loop {
            at.budget =
                affordable.map(|calls| Room { calls: calls - at.published, limit: Stop::Cost });
            match next_wave(count, limits, &at) {
                Ok(size) => {
                    sizes.push(size);
                    at = Position {
                        waves: at.waves + 1,
                        assigned: at.assigned + size,
                        published: at.published + size,
                        ..at
                    };
                }
                Err(stop) => return (sizes, stop),
            }
        }
    }

    #[test]
    fn a_fixed_count_goes_in_fives() {
        assert_eq!(waves(Count::Exactly(3), &Limits::default(), 5, None), (vec![3], Stop::Count));
        assert_eq!(
            waves(Count::Exactly(12), &Limits::default(), 5, None),
            (vec![5, 5, 2], Stop::Count)
        );
    }

    #[test]
    fn reaching_the_count_on_the_last_allowed_run_is_no_limit_stop() {
        let limits = Limits { runs: Some(10), waves: Some(2), ..Limits::default() };
        assert_eq!(waves(Count::Exactly(10), &limits, 5, None), (vec![5, 5], Stop::Count));
        assert_eq!(waves(Count::Exactly(11), &limits, 5, None), (vec![5, 5], Stop::Runs));
    }

    #[test]
    fn open_assignments_hold_their_share_of_the_limits() {
        let at = Position { waves: 1, assigned: 5, published: 1, open: 3, width: 5, budget: None };
        assert_eq!(
            next_wave(Count::Infinite, &Limits { runs: Some(6), ..Limits::default() }, &at),
            Ok(2)
        );
        let at = Position { budget: Some(Room { calls: 3, limit: Stop::Tokens }), ..at };
        assert_eq!(next_wave(Count::Infinite, &Limits::default(), &at), Err(Stop::Tokens));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(256))]

        #[test]
        fn an_infinite_run_fills_its_limit_in_waves_of_three_to_five(runs in 3..200_u64, affordable in 3..200_u64) {
            let limits = Limits { runs: Some(runs), ..Limits::default() };
            let (sizes, stop) = waves(Count::Infinite, &limits, 5, Some(affordable));
            prop_assert!(sizes.iter().all(|size| (3..=5).contains(size)), "{sizes:?}");
            prop_assert_eq!(sizes.iter().sum::<u64>(), runs.min(affordable));
            prop_assert_eq!(stop, if runs <= affordable { Stop::Runs } else { Stop::Cost });
        }

        #[test]
        fn no_wave_is_wider_than_allowed(runs in 1..100_u64, width in 1..12_u64) {
            let (sizes, _) = waves(Count::Infinite, &Limits { runs: Some(runs), ..Limits::default() }, width, None);
            prop_assert!(sizes.iter().all(|size| (1..=width).contains(size)), "{sizes:?}");
        }
    }
}

//! Stops a run whose attempts keep being rejected. Each run and each resume starts it closed.

use crate::types::{Ending, Reason, Stop};

const MOST_REJECTIONS: u32 = 10;
/// One overflow may be an agent that read too much. Several mean that the work does not fit.
const MOST_OVERFLOWS: u32 = 3;

/// Counts rejections since the last accepted attempt.
#[derive(Clone, Copy, Debug, Default)]
pub struct Breaker {
    rejections: u32,
    copies: u32,
    overflows: u32,
}

impl Breaker {
    /// Notes an accepted attempt.
    pub fn accepted(&mut self) {
        *self = Self::default();
    }

    /// Notes a rejected attempt.
    pub fn rejected(&mut self, reason: Reason, ending: &Ending) {
        self.rejections += 1;
        self.copies += u32::from(reason == Reason::Duplicate);
        self.overflows += u32::from(*ending == Ending::Overflow);
    }

    /// Whether the last attempt was rejected.
    pub fn is_failing(&self) -> bool {
        self.rejections > 0
    }

    /// Fails while no attempt should start. Failures end sooner than successes, so this is final
    /// only once the attempts under way have ended too.
    pub fn proceed(&self) -> Result<(), Stop> {
        match *self {
            Self { overflows: MOST_OVERFLOWS.., .. } => Err(Stop::Context),
            Self { copies: MOST_REJECTIONS.., .. } => Err(Stop::Saturated),
            Self { rejections: MOST_REJECTIONS.., .. } => Err(Stop::Failures),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trip(breaker: &mut Breaker, reason: Reason, times: usize) -> Vec<Stop> {
        let stops = (0..times).filter_map(|_| {
            breaker.rejected(reason, &Ending::Done);
            breaker.proceed().err()
        });
        stops.collect()
    }

    #[test]
    fn only_ten_in_a_row_trip_it() {
        let mut breaker = Breaker::default();
        assert_eq!(trip(&mut breaker, Reason::Agent, 9), []);
        breaker.accepted();
        assert_eq!(trip(&mut breaker, Reason::Duplicate, 9), []);
        assert_eq!(trip(&mut breaker, Reason::Check, 1), [Stop::Failures]);
        breaker.accepted();
        assert_eq!(trip(&mut breaker, Reason::Duplicate, 10), [Stop::Saturated]);
    }

    #[test]
    fn repeated_overflow_is_a_context_limit() {
        let mut breaker = Breaker::default();
        let stops = [(); 3].map(|()| {
            breaker.rejected(Reason::Agent, &Ending::Overflow);
            breaker.proceed().err()
        });
        assert_eq!(stops, [None, None, Some(Stop::Context)]);
    }
}

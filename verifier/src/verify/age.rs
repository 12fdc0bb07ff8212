//! How old a release is by the auditor's clock. An old release verifies as well as a new one, so only its age shows that
//! a host holds a newer one back.

use std::fmt;

use sealgrade_log::Time;
use sealgrade_log::text::count;
use serde::Serialize;

use super::fault::Problem;
use crate::claim::CLOCK_SKEW;

/// In seconds. Negative for a release that is dated ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Age(i64);

impl Age {
    pub fn of(as_of: Time, now: Time) -> Self {
        Self(now.seconds_since(as_of))
    }

    /// Refuses a release that is older than this many seconds, or dated ahead, which would keep it young.
    pub fn check(self, max_age: u64) -> Result<(), Problem> {
        match self.0 {
            age if age < 0 && age.unsigned_abs() > CLOCK_SKEW => Err(Problem::DatedAhead(self)),
            age if age > 0 && age.unsigned_abs() > max_age => {
                Err(Problem::TooOld { age: self, limit: in_words(max_age) })
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..0 => write!(f, "dated {} ahead of this machine's clock", in_words(self.0.unsigned_abs())),
            _ => write!(f, "{} old", in_words(self.0.unsigned_abs())),
        }
    }
}

/// Rounds down to the largest unit of which there are at least two.
fn in_words(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    count(seconds / length, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_may_be_as_old_as_the_limit_and_five_minutes_ahead() {
        let cases = [
            (3600, "60 minutes old", true),
            (3601, "60 minutes old", false),
            (200_000, "2 days old", false),
            (-300, "dated 5 minutes ahead of this machine's clock", true),
            (-301, "dated 5 minutes ahead of this machine's clock", false),
        ];
        for (seconds, words, passes) in cases {
            assert_eq!((Age(seconds).to_string(), Age(seconds).check(3600).is_ok()), (words.to_owned(), passes));
        }
    }
}

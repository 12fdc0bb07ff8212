//! The wall clock, and the checks that it is accurate enough to seal records. A sealed record's time can never be
//! corrected, so sealing stops if the clock is far from the log's last record or from other hosts' clocks.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use sealgrade_log::Time;
use sealgrade_log::text::count;
use serde::{Deserialize, Serialize};

const MAX_BEHIND: i64 = 5 * 60;
const MAX_AHEAD: i64 = 90 * 86_400;
const HOUR: i64 = 3600;
const MAX_SKEW: i64 = 2 * HOUR;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error(
    "the clock reads {now}, which is {how} the log's last record, of {last}: correct the clock, or if it is right, \
     pass --accept-clock"
)]
pub struct WrongClock {
    now: Time,
    last: Time,
    how: &'static str,
}

/// How many seconds our clock is ahead of another host's. Negative if ours is behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skew(i64);

/// Most other hosts' clocks are far from ours.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, thiserror::Error)]
#[error(
    "at {at} this machine's clock was {skew} the Date of most hosts that answered, so nothing is sealed: correct the \
     clock, or if it is right, pass --accept-clock"
)]
pub struct Dispute {
    at: Time,
    skew: Skew,
}

impl Skew {
    /// Measures the skew from the headers of a response that has just arrived. A cache keeps the origin's `Date`, and
    /// gives the response's age in `Age`.
    pub fn over(headers: &[(String, String)], now: Time) -> Option<Self> {
        let header = |wanted| headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.trim());
        let stated = Self(now.seconds_since(Time::from_http_date(header("date")?)?));
        let age = header("age").and_then(|age| age.parse::<u32>().ok()).unwrap_or(0);
        // Some caches send `Age` but rewrite `Date` to their own time, so try both ways and take the smaller skew.
        Some(stated.nearer(Self(stated.0 - i64::from(age))))
    }

    /// Whichever of the two skews is closer to zero.
    pub fn nearer(self, other: Self) -> Self {
        if other.0.abs() < self.0.abs() { other } else { self }
    }

    pub fn is_far(self) -> bool {
        self.0.abs() > MAX_SKEW
    }

    /// The median skew by magnitude, which is large only if most of the skews are.
    pub fn median(skews: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut skews: Vec<_> = skews.into_iter().collect();
        skews.sort_by_key(|skew| skew.0.abs());
        skews.get(skews.len().checked_sub(1)? / 2).copied()
    }
}

impl fmt::Display for Skew {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hours = ((self.0.abs() + HOUR / 2) / HOUR).unsigned_abs();
        let span = if hours < 48 { count(hours, "hour") } else { count((hours + 12) / 24, "day") };
        write!(out, "{span} {}", if self.0 > 0 { "ahead of" } else { "behind" })
    }
}

impl Dispute {
    pub fn new(skew: Skew) -> Self {
        Self { at: now(), skew }
    }

    /// Whether the mismatch still applies: the clock has not yet been set back (if fast) or forward (if slow).
    pub fn applies_at(self, now: Time) -> bool {
        let since = now.seconds_since(self.at);
        if self.skew.0 > 0 { since > -MAX_BEHIND } else { since < -self.skew.0 - MAX_BEHIND }
    }
}

pub fn now() -> Time {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time::from_unix_ms(i64::try_from(since_epoch.as_millis()).unwrap_or(i64::MAX))
}

pub fn check(now: Time, last: Time) -> Result<(), WrongClock> {
    match now.seconds_since(last) {
        _ if is_far_behind(now, last) => Err(WrongClock { now, last, how: "more than 5 minutes behind" }),
        ahead if ahead > MAX_AHEAD => Err(WrongClock { now, last, how: "more than 90 days ahead of" }),
        _ => Ok(()),
    }
}

pub fn is_far_behind(now: Time, other: Time) -> bool {
    now.seconds_since(other) < -MAX_BEHIND
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_from_a_cache_is_no_word_against_the_clock() {
        let now = Time::from_http_date("Sun, 21 Jun 2026 12:00:00 GMT").unwrap();
        let cases = [
            ("Sun, 21 Jun 2026 10:30:00 GMT", "", Some("near")),
            ("Mon, 01 Jun 2026 12:00:00 GMT", "1728000", Some("near")),
            ("Sun, 21 Jun 2026 12:00:00 GMT", "1728000", Some("near")),
            ("Mon, 01 Jun 2026 12:00:00 GMT", "soon", Some("20 days ahead of")),
            ("Sun, 21 Jun 2026 17:00:00 GMT", "", Some("5 hours behind")),
            ("yesterday", "", None),
        ];
        for (date, age, wanted) in cases {
            let skew = Skew::over(&[("date".into(), date.into()), ("age".into(), age.into())], now);
            let said = skew.map(|skew| if skew.is_far() { skew.to_string() } else { "near".into() });
            assert_eq!(said.as_deref(), wanted, "{date}, {age}");
        }
    }

    #[test]
    fn a_dispute_stands_until_the_clock_is_set() {
        let at = Time::from_unix_ms(1_800_000_000_000);
        for (skew, later, stands) in [(9, 0, true), (9, 99, true), (9, -8, false), (-9, 1, true), (-9, 9, false)] {
            let now = Time::from_unix_ms(at.unix_ms() + later * HOUR * 1000);
            assert_eq!(Dispute { at, skew: Skew(skew * HOUR) }.applies_at(now), stands, "{skew}, {later}");
        }
    }

    #[test]
    fn a_clock_may_be_five_minutes_behind_or_ninety_days_ahead() {
        let last = Time::from_unix_ms(1_800_000_000_000);
        for (seconds, trusted) in [(-301, false), (-300, true), (0, true), (MAX_AHEAD, true), (MAX_AHEAD + 1, false)] {
            assert_eq!(check(Time::from_unix_ms(last.unix_ms() + seconds * 1000), last).is_ok(), trusted, "{seconds}");
        }
    }
}

//! A time is a millisecond of UTC in the years 0 to 9999, written in exactly 24 bytes as `2026-12-25T09:25:51.000Z`.
//! The calendar is the proleptic Gregorian one, with no leap seconds. No other RFC 3339 form is accepted, so times sort
//! as their texts do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use time::{Date, Month};

use crate::spelled::{self, padded};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not a time: write UTC with milliseconds, as in 2026-12-25T09:25:51.000Z")]
pub struct TimeError;

impl Time {
    pub(super) const TEXT_LEN: usize = 24;

    /// Clamps to the years that can be written.
    pub fn from_unix_ms(ms: i64) -> Self {
        Self(ms.clamp(FIRST_MS, LAST_MS))
    }

    pub const fn unix_ms(self) -> i64 {
        self.0
    }

    /// Saturates at the end of the year 9999.
    pub fn plus_seconds(self, seconds: u64) -> Self {
        Self::from_unix_ms(self.0.saturating_add_unsigned(seconds.saturating_mul(1000)))
    }

    /// Whole seconds, rounded toward zero; negative if `earlier` is in fact later.
    pub const fn seconds_since(self, earlier: Time) -> i64 {
        (self.0 - earlier.0) / 1000
    }

    /// The day in UTC, as `2026-12-25`.
    pub fn date(self) -> String {
        spelled::ascii(&self.text()[..10]).to_owned()
    }

    /// Parses the three date forms of RFC 9110, section 5.6.7, ignoring case. The weekday need not match the date. This
    /// crate has no clock, so a two-digit year is always taken to be from 1970 to 2069.
    pub fn from_http_date(text: &str) -> Option<Self> {
        let mut words = text.split([' ', '\t', ',', '-']).filter(|word| !word.is_empty());
        let (weekday, day, month, year, clock) = match std::array::from_fn(|_| words.next()) {
            [Some(weekday), Some(day), Some(month), Some(year), Some(clock), Some(zone), None]
                if zone.eq_ignore_ascii_case("GMT") =>
            {
                (weekday, day, month, year, clock)
            }
            [Some(weekday), Some(month), Some(day), Some(clock), Some(year), None, None] => {
                (weekday, day, month, year, clock)
            }
            _ => return None,
        };
        WEEKDAYS.iter().find(|name| weekday.eq_ignore_ascii_case(name) || weekday.eq_ignore_ascii_case(&name[..3]))?;
        let (month, _) = (1..).zip(MONTHS).find(|(_, name)| month.eq_ignore_ascii_case(name))?;
        let year = match (year.len(), padded(year.as_bytes())?) {
            (4, year) => year,
            (2, year @ 70..) => 1900 + year,
            (2, year) => 2000 + year,
            _ => return None,
        };
        let &[h, hh, b':', m, mm, b':', s, ss] = clock.as_bytes() else { return None };
        // HTTP allows a leap second.
        let second = padded(&[s, ss]).filter(|&second| second <= 60)?.min(59);
        Self::from_parts([year, month, padded(day.as_bytes())?, padded(&[h, hh])?, padded(&[m, mm])?, second, 0])
    }

    pub(super) fn from_text(text: &[u8]) -> Option<Self> {
        let text: &[u8; Self::TEXT_LEN] = text.try_into().ok()?;
        let mut parts = [0; 7];
        for (part, (start, end)) in parts.iter_mut().zip(FIELDS) {
            *part = padded(&text[start..end]).filter(|_| text[end] == BLANK[end])?;
        }
        Self::from_parts(parts)
    }

    pub(super) fn text(self) -> [u8; Self::TEXT_LEN] {
        // Every `Time` lies in the range of `Date`.
        let date = Date::from_julian_day((self.0.div_euclid(DAY_MS) + EPOCH_DAY) as i32).unwrap_or(Date::MAX);
        let (year, month, day) = date.to_calendar_date();
        let ms = self.0.rem_euclid(DAY_MS) as u32;
        let parts =
            [year as u32, month as u32, day.into(), ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000];
        let mut text = *BLANK;
        for (mut part, (start, end)) in parts.into_iter().zip(FIELDS) {
            for digit in text[start..end].iter_mut().rev() {
                *digit += (part % 10) as u8;
                part /= 10;
            }
        }
        text
    }

    fn from_parts([year, month, day, hour, minute, second, ms]: [u64; 7]) -> Option<Self> {
        let month = Month::try_from(u8::try_from(month).ok()?).ok()?;
        let date = Date::from_calendar_date(year.try_into().ok()?, month, day.try_into().ok()?).ok()?;
        let midnight = (i64::from(date.to_julian_day()) - EPOCH_DAY) * DAY_MS;
        let since = ((hour * 60 + minute) * 60 + second) * 1000 + ms;
        (hour < 24 && minute < 60 && second < 60).then(|| Self(midnight + since as i64))
    }
}

const BLANK: &[u8; Time::TEXT_LEN] = b"0000-00-00T00:00:00.000Z";
/// Where each number starts and ends in the text.
const FIELDS: [(usize, usize); 7] = [(0, 4), (5, 7), (8, 10), (11, 13), (14, 16), (17, 19), (20, 23)];
const FIRST_MS: i64 = -62_167_219_200_000;
const LAST_MS: i64 = 253_402_300_799_999;
const DAY_MS: i64 = 86_400_000;
/// The Julian day of 1970-01-01.
const EPOCH_DAY: i64 = 2_440_588;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

impl FromStr for Time {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        Self::from_text(text.as_bytes()).ok_or(TimeError)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(spelled::ascii(&self.text()))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(spelled::ascii(&self.text()))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        spelled::deserialize(deserializer, "a time")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use time::OffsetDateTime;
    use time::format_description::well_known::Rfc3339;

    use super::*;

    #[test]
    fn times_are_clamped_to_four_digit_years() {
        let cases = [
            (i64::MIN, "0000-01-01T00:00:00.000Z"),
            (-1, "1969-12-31T23:59:59.999Z"),
            (951_782_400_007, "2000-02-29T00:00:00.007Z"),
            (i64::MAX, "9999-12-31T23:59:59.999Z"),
        ];
        for (ms, text) in cases {
            let time = Time::from_unix_ms(ms);
            assert_eq!(serde_json::to_value(time).unwrap(), text);
            assert_eq!(serde_json::from_value::<Time>(text.into()).unwrap(), time);
            assert_eq!(time.date(), text[..10]);
            assert_eq!(time.plus_seconds(u64::MAX).unix_ms(), LAST_MS);
        }
    }

    #[test]
    fn differences_round_toward_zero() {
        let (early, late) = (Time::from_unix_ms(1), Time::from_unix_ms(0).plus_seconds(3));
        assert_eq!((late.seconds_since(early), early.seconds_since(late)), (2, -2));
    }

    #[test]
    fn no_other_spelling_is_a_time() {
        for text in [
            "2026-12-25T09:25:51Z",
            "2026-12-25T09:25:51.000+00:00",
            "2026-12-25t09:25:51.000Z",
            "2026-12-25T09:25:51.000z",
            "2026-12-25 09:25:51.000Z",
            "2026-02-29T09:25:51.000Z",
            "2026-13-01T09:25:51.000Z",
            "2026-12-00T09:25:51.000Z",
            "2026-12-25T24:00:00.000Z",
            "2026-12-25T09:60:00.000Z",
            "2016-12-31T23:59:60.000Z",
            "+026-12-25T09:25:51.000Z",
            "2026-12-25T09:25:51.0éZ",
        ] {
            assert_eq!(text.parse::<Time>(), Err(TimeError), "{text}");
        }
    }

    #[test]
    fn http_dates_come_in_three_forms() {
        let cases = [
            ("Sun, 06 Nov 1994 08:49:37 GMT", Some("1994-11-06T08:49:37.000Z")),
            ("Sunday, 06-Nov-94 08:49:37 GMT", Some("1994-11-06T08:49:37.000Z")),
            ("Sun Nov  6 08:49:37 1994", Some("1994-11-06T08:49:37.000Z")),
            (" friday, 25-DEC-26 09:25:51 gmt ", Some("2026-12-25T09:25:51.000Z")),
            ("Sat, 31 Dec 2016 23:59:60 GMT", Some("2016-12-31T23:59:59.000Z")),
            ("Sun, 06 Nov 1994 08:49:37 PST", None),
            ("Sun, 06 Nov 1994 08:49:37 GMT 1", None),
            ("Sun, 31 Nov 1994 08:49:37 GMT", None),
            ("Sun, 99999999999999999999 Nov 1994 08:49:37 GMT", None),
            ("Sun, 06 Nov 19940 08:49:37 GMT", None),
            ("Sol, 06 Nov 1994 08:49:37 GMT", None),
            ("120", None),
        ];
        for (text, want) in cases {
            assert_eq!(Time::from_http_date(text).map(|time| time.to_string()).as_deref(), want, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_text_is_rfc_3339_and_reads_back(ms in FIRST_MS..=LAST_MS) {
            let text = Time::from_unix_ms(ms).to_string();
            let nanoseconds = OffsetDateTime::parse(&text, &Rfc3339).unwrap().unix_timestamp_nanos();
            prop_assert_eq!(nanoseconds, i128::from(ms) * 1_000_000);
            prop_assert_eq!(text.parse().map(Time::unix_ms), Ok(ms));
        }
    }
}

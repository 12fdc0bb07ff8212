//! How many scans strangers may ask for. Each limit counts over the hour or the day that has just passed.

use std::num::NonZeroU32;

use sealgrade_log::Time;

use crate::workspace::scan_limits::ScanLimits;

const HOUR: u64 = 3600;
pub(super) const DAY: u64 = 24 * HOUR;
/// About how long a place in a full queue takes to come free.
const QUEUE_WAIT: u64 = 60;

/// A request that started a scan.
pub(super) struct Asked {
    pub at: Time,
    /// `None` if the scan failed on our side, and so does not count against its host.
    pub host: Option<String>,
    /// `None` where another host's scan was led here, which counts only against this host.
    pub client: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: try again in {}", self.why(), in_words(*wait))]
pub struct Exceeded {
    pub limit: Limit,
    most: NonZeroU32,
    /// In seconds.
    pub wait: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Host,
    Client,
    All,
    Queue,
}

impl Exceeded {
    fn why(&self) -> String {
        match self.limit {
            Limit::Host => format!("that host has reached its daily limit of scans, which is {}", self.most),
            Limit::Client => format!("you have reached your hourly limit of scans, which is {}", self.most),
            Limit::All => {
                format!("this server has reached its hourly limit of scans, which is {}", self.most)
            }
            Limit::Queue => "too many scans are waiting".to_owned(),
        }
    }
}

/// Every limit that this request would exceed. `earlier` is oldest first.
pub(super) fn exceeded(asked: &Asked, earlier: &[Asked], queued: u32, limits: &ScanLimits) -> Vec<Exceeded> {
    let over = |limit, most: NonZeroU32, window, counts: &dyn Fn(&Asked) -> bool| {
        let ends = earlier.iter().filter(|one| counts(one)).map(|one| one.at.plus_seconds(window));
        let frees_at = ends.filter(|end| *end > asked.at).nth_back(most.get() as usize - 1)?;
        Some(Exceeded { limit, most, wait: (frees_at.unix_ms() - asked.at.unix_ms()).unsigned_abs().div_ceil(1000) })
    };
    let all = [
        over(Limit::Host, limits.host_per_day, DAY, &|one| one.host == asked.host),
        over(Limit::Client, limits.client_per_hour, HOUR, &|one| one.client == asked.client),
        over(Limit::All, limits.all_per_hour, HOUR, &|one| one.client.is_some()),
        (queued >= limits.queue.get()).then_some(Exceeded {
            limit: Limit::Queue,
            most: limits.queue,
            wait: QUEUE_WAIT,
        }),
    ];
    all.into_iter().flatten().collect()
}

fn in_words(seconds: u64) -> String {
    match seconds.div_ceil(60) {
        minutes @ ..=90 => sealgrade_log::text::count(minutes, "minute"),
        minutes => sealgrade_log::text::count(minutes.div_ceil(60), "hour"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_refuses_one_more_until_its_first_scan_is_old_enough() {
        let limits = ScanLimits::default();
        for (limit, most, window, hosts, clients) in
            [(Limit::Host, 3, DAY, 1, 99), (Limit::Client, 10, HOUR, 99, 1), (Limit::All, 30, HOUR, 99, 99)]
        {
            let asked = |second, number: u64| Asked {
                at: Time::from_unix_ms(0).plus_seconds(second),
                host: Some((number % hosts).to_string()),
                client: Some((number % clients).to_string()),
            };
            let earlier: Vec<_> = (0..most).map(|number| asked(number, number)).collect();
            let refusals = |second, earlier| {
                Vec::from_iter(
                    exceeded(&asked(second, 50), earlier, 0, &limits).into_iter().map(|it| (it.limit, it.wait)),
                )
            };
            assert_eq!(refusals(100, &earlier[1..]), []);
            assert_eq!(refusals(100, &earlier), [(limit, window - 100)]);
            assert_eq!(refusals(window - 1, &earlier), [(limit, 1)]);
            assert_eq!(refusals(window, &earlier), []);
        }
    }
}

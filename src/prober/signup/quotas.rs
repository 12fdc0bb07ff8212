//! The quotas on sign-ups and the judge's budget, each over a sliding window of an hour or a day.

use sealgrade_log::{Digest, Time};
use sealgrade_model::guard::Network;
use serde::{Deserialize, Serialize};

use crate::workspace::judge::DAILY_BUDGET;

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
const RULES: [Rule; 3] = [
    Rule {
        words: "3 sign-ups per host per day",
        most: 3,
        seconds: DAY,
        is_shared: |one, other| one.host == other.host,
    },
    Rule {
        words: "10 sign-ups per client per hour",
        most: 10,
        seconds: HOUR,
        is_shared: |one, other| one.client == other.client,
    },
    Rule { words: "30 sign-ups per hour", most: 30, seconds: HOUR, is_shared: |_, _| true },
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Quotas {
    uses: Vec<Use>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Use {
    pub at: Time,
    pub client: String,
    pub host: String,
    pub id: Digest,
    /// The amount spent on the judge. Until the scan ends, this is its whole allowance.
    pub spent: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the quota of {words} is used up until {until}")]
pub(super) struct Refusal {
    words: &'static str,
    until: Time,
}

struct Rule {
    words: &'static str,
    most: usize,
    seconds: u64,
    is_shared: fn(&Use, &Use) -> bool,
}

impl Quotas {
    /// Returns what the scan may spend on the judge. A site on loopback is its developer's own, and is scanned again
    /// after each change, so it has no daily quota.
    pub fn book(&mut self, asked: Use, network: Network, has_judge: bool) -> Result<u32, Refusal> {
        self.uses.retain(|one| one.at.plus_seconds(DAY) > asked.at);
        let rules = RULES.iter().filter(|rule| rule.seconds < DAY || network == Network::Public);
        let refusals = rules.filter_map(|rule| {
            let shared = self.uses.iter().filter(|one| (rule.is_shared)(one, &asked));
            let ends = shared.map(|one| one.at.plus_seconds(rule.seconds)).filter(|end| *end > asked.at);
            Some(Refusal { words: rule.words, until: ends.rev().nth(rule.most - 1)? })
        });
        if let Some(refusal) = refusals.max_by_key(|refusal| refusal.until) {
            return Err(refusal);
        }
        let earlier = self.uses.iter().filter(|one| one.host == asked.host);
        let left = if has_judge { earlier.fold(DAILY_BUDGET, |left, one| left.saturating_sub(one.spent)) } else { 0 };
        self.uses.push(Use { spent: left, ..asked });
        Ok(left)
    }

    /// Records what a scan really spent. `None` removes the scan from the count.
    pub fn settle(&mut self, id: Digest, spent: Option<u32>) {
        self.uses.retain_mut(|one| one.id != id || spent.inspect(|spent| one.spent = *spent).is_some());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(second: u64, client: usize, host: usize) -> Use {
        let (at, id) = (Time::from_unix_ms(0).plus_seconds(second), Digest::of(&second.to_le_bytes()));
        Use { at, client: client.to_string(), host: host.to_string(), id, spent: 0 }
    }

    #[test]
    fn each_quota_refuses_one_more_until_its_first_use_is_old_enough() {
        for (rule, (clients, hosts)) in RULES.iter().zip([(99, 1), (1, 99), (99, 99)]) {
            let mut quotas = Quotas::default();
            let mut book = |second, number: usize| {
                quotas.book(asked(second, number % clients, number % hosts), Network::Public, false)
            };
            (0..rule.most).for_each(|number| assert_eq!(book(number as u64, number), Ok(0)));
            let until = Time::from_unix_ms(0).plus_seconds(rule.seconds);
            assert_eq!(book(rule.seconds - 1, 50), Err(Refusal { words: rule.words, until }));
            assert_eq!(book(rule.seconds, 50), Ok(0));
        }
    }

    #[test]
    fn a_host_s_budget_is_held_until_its_scan_is_settled() {
        let mut quotas = Quotas::default();
        assert_eq!(quotas.book(asked(0, 0, 0), Network::Public, true), Ok(50_000));
        assert_eq!(quotas.book(asked(1, 0, 0), Network::Public, true), Ok(0));
        assert_eq!(quotas.book(asked(2, 0, 1), Network::Public, true), Ok(50_000));
        quotas.settle(asked(0, 0, 0).id, Some(20_000));
        quotas.settle(asked(1, 0, 0).id, None);
        assert_eq!(quotas.book(asked(3, 0, 0), Network::Public, true), Ok(30_000));
        assert_eq!(quotas.book(asked(4, 0, 0), Network::Public, true), Ok(0));
        assert_eq!(quotas.book(asked(DAY + 4, 0, 0), Network::Public, true), Ok(50_000));
    }
}

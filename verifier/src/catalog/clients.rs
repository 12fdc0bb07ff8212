//! The OAuth client that a workspace keeps for one authorization server, as a fold over what probes did with it.

use std::collections::BTreeMap;

use sealgrade_log::Time;
use sealgrade_method::asking::clients::{ClientOutcome, Kept, Verdict};
use sealgrade_model::listing::Slug;
use sealgrade_model::reading::oauth::Client;
use serde::{Deserialize, Serialize};

/// A client that was never accepted is forgotten after this many seconds.
const UNACCEPTED_FOR: u64 = 30 * 86_400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptClient {
    client: Client,
    registered_at: Time,
    accepted: bool,
    /// The listings in whose last probe this client failed or was refused. This is tracked per listing because a server
    /// may refuse the client for only one resource. Replacing it each time would register a new client every week.
    troubled: BTreeMap<Slug, Verdict>,
}

impl KeptClient {
    pub fn id(&self) -> &str {
        &self.client.id
    }

    /// The client that a probe of `slug` gets when it looks one up, if this one is still usable.
    pub fn offer(&self, slug: &Slug, instead_of: Option<&str>, now: Time) -> Option<Kept> {
        let is_forgotten = !self.accepted && now >= self.registered_at.plus_seconds(UNACCEPTED_FOR);
        let last = self.troubled.get(slug).copied();
        (!is_forgotten && instead_of != Some(&self.client.id)).then(|| Kept {
            accepted: self.accepted && last != Some(Verdict::Refused),
            client: self.client.clone(),
            failed_last: last == Some(Verdict::Failed),
        })
    }

    /// Applies one event. Probes are sealed in the order that they end, not the order that they register a client, so
    /// events may come in any order, and more than once.
    pub fn apply(kept: &mut Option<Self>, happened: &ClientOutcome, slug: &Slug, at: Time) {
        let new = |client: &Client| Self {
            client: client.clone(),
            registered_at: at,
            accepted: false,
            troubled: BTreeMap::new(),
        };
        match happened {
            ClientOutcome::Registered(None) => {}
            ClientOutcome::Registered(Some(client)) => match kept {
                Some(known) if known.client.id == client.id => known.registered_at = known.registered_at.max(at),
                _ => *kept = Some(new(client)),
            },
            ClientOutcome::Tried(client, verdict) => {
                let known = kept.get_or_insert_with(|| new(client));
                if known.client.id == client.id {
                    known.accepted |= *verdict == Verdict::Accepted;
                    match verdict {
                        Verdict::Refused | Verdict::Failed => known.troubled.insert(slug.clone(), *verdict),
                        Verdict::Accepted | Verdict::Unknown => known.troubled.remove(slug),
                    };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400;

    fn client(id: &str) -> Client {
        Client { grants: Vec::new(), id: id.into(), localhost: false }
    }

    fn after(events: &[(&str, ClientOutcome)]) -> KeptClient {
        let mut kept = None;
        for (slug, happened) in events {
            KeptClient::apply(&mut kept, happened, &slug.parse().unwrap(), Time::from_unix_ms(0));
        }
        kept.unwrap()
    }

    fn offer(kept: &KeptClient, slug: &str, day: u64) -> Option<(String, bool, bool)> {
        let offered = kept.offer(&slug.parse().unwrap(), None, Time::from_unix_ms(0).plus_seconds(day * DAY));
        offered.map(|kept| (kept.client.id, kept.accepted, kept.failed_last))
    }

    #[test]
    fn a_client_that_was_never_accepted_is_forgotten_after_thirty_days() {
        let refused = after(&[
            ("a", ClientOutcome::Registered(Some(client("x")))),
            ("a", ClientOutcome::Tried(client("x"), Verdict::Refused)),
        ]);
        assert_eq!((offer(&refused, "a", 29), offer(&refused, "a", 30)), (Some(("x".into(), false, false)), None));
        let accepted = after(&[
            ("b", ClientOutcome::Tried(client("x"), Verdict::Accepted)),
            ("a", ClientOutcome::Registered(Some(client("x")))),
        ]);
        assert_eq!(offer(&accepted, "a", 400), Some(("x".into(), true, false)));
    }

    #[test]
    fn trouble_is_remembered_for_the_listing_that_met_it() {
        let kept = after(&[
            ("a", ClientOutcome::Tried(client("x"), Verdict::Accepted)),
            ("b", ClientOutcome::Tried(client("x"), Verdict::Refused)),
            ("c", ClientOutcome::Tried(client("x"), Verdict::Failed)),
            ("a", ClientOutcome::Tried(client("older"), Verdict::Refused)),
        ]);
        let offers = ["a", "b", "c"].map(|slug| offer(&kept, slug, 0).map(|(_, accepted, failed)| (accepted, failed)));
        assert_eq!(offers, [Some((true, false)), Some((false, false)), Some((true, true))]);
    }
}

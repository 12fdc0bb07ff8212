//! Delays sealing a round's first probes until the `Date` headers of their responses show whether our clock is right.
//!
//! Each probe has one vote, decided by the majority of its hosts, so no vendor can outvote the others. Once a listing
//! has been outvoted, its votes are ignored until it agrees with our clock again.

use sealgrade_log::Time;
use serde::{Deserialize, Serialize};

use super::sealer::Message;
use crate::store::{Ledger, Note, StoreError};
use crate::system::clock::{Dispute, Skew};

/// This many votes decide, without waiting for the round's end.
const QUORUM: usize = 5;
/// This many votes against our clock also stop later commands from sealing. One or two vendors alone must not be able
/// to do that.
const LASTING: usize = 3;
/// Once this many probes are held back, the votes so far decide. This matters when hardly any host answers.
const MAX_HELD: usize = 256;

#[derive(Default)]
pub(super) struct ClockCheck {
    votes: Vec<Skew>,
    held: Vec<Message>,
    is_passed: bool,
}

/// Marks a listing whose hosts are known to send a wrong `Date`.
#[derive(Serialize, Deserialize)]
struct WrongDate;

impl Note for WrongDate {
    const KIND: &str = "wrong_date";
}

impl ClockCheck {
    /// Removes the `End` messages from the batch, and puts them back once the vote has accepted our clock. Fails if the
    /// vote rejects it.
    pub fn filter(&mut self, batch: &mut Vec<Message>, ledger: &mut Ledger, is_last: bool) -> Result<(), StoreError> {
        for end in batch.extract_if(.., |message| matches!(message, Message::End { .. })) {
            if let Some((slug, skew)) = end.vote().filter(|_| !self.is_passed)
                && !(skew.is_far() && ledger.store().note::<WrongDate>(slug)?.is_some())
            {
                self.votes.push(skew);
            }
            self.held.push(end);
        }
        let is_decided = self.is_passed || is_last || self.votes.len() >= QUORUM || self.held.len() >= MAX_HELD;
        if !is_decided || self.held.is_empty() {
            return Ok(());
        }
        if !self.is_passed {
            self.decide(ledger)?;
        }
        ledger.seal(|sealing| {
            self.held.iter().filter_map(Message::vote).try_for_each(|(slug, skew)| match skew.is_far() {
                true => sealing.remember(slug, &WrongDate),
                false => sealing.forget::<WrongDate>(slug),
            })
        })?;
        batch.append(&mut self.held);
        Ok(())
    }

    fn decide(&mut self, ledger: &mut Ledger) -> Result<(), StoreError> {
        let Some(skew) = Skew::median(self.votes.iter().copied()) else { return Ok(()) };
        if !skew.is_far() || ledger.accepts_clock {
            self.is_passed = true;
            return ledger.seal(|sealing| sealing.forget::<Dispute>(""));
        }
        let listings = ledger.store().count_due(Time::from_unix_ms(i64::MAX))? as usize;
        let (dispute, against) = (Dispute::new(skew), self.votes.iter().filter(|vote| vote.is_far()).count());
        ledger.seal(|sealing| {
            if against >= LASTING.min(listings) {
                sealing.remember("", &dispute)?;
            }
            sealing.forget_journals()
        })?;
        Err(dispute.into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use sealgrade_model::guard::Network;
    use sealgrade_model::listing::Declared;
    use sealgrade_verifier::record::{Admission, Delisting};

    use super::*;
    use crate::input::listing_file;
    use crate::prober::Until;
    use crate::prober::round::round_with;
    use crate::workspace::{Workspace, Writer};

    /// A vendor on loopback whose clock is right, or years slow, which is how ours would look if it were fast.
    fn vendor(agrees: bool) -> String {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1/send", socket.local_addr().unwrap());
        let now = crate::system::clock::now().unix_ms() / 1000;
        let age = if agrees { now - 1_577_836_800 } else { 0 };
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).count();
                let head = format!("Date: Wed, 01 Jan 2020 00:00:00 GMT\r\nAge: {age}\r\nConnection: close");
                write!(stream, "HTTP/1.1 404 No\r\n{head}\r\nContent-Length: 0\r\n\r\n").unwrap_or(());
            }
        });
        url
    }

    struct Catalog {
        workspace: Workspace,
        _folder: tempfile::TempDir,
    }

    impl Catalog {
        /// Listings `v0`, `v1` and so on.
        fn of(agreeing: &[bool]) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let workspace = Workspace::init_with_own_key(folder.path(), "clock.example", Network::Loopback).unwrap();
            let catalog = Self { workspace, _folder: folder };
            for (number, agrees) in agreeing.iter().enumerate() {
                let slug = format!("v{number}").parse().unwrap();
                let admission =
                    Admission::new(Declared { slug, ..listing_file::for_url(&vendor(*agrees), None, None) });
                catalog.writer(false).ledger.seal(|sealing| sealing.admit(admission?)).unwrap();
            }
            catalog
        }

        fn writer(&self, accept_clock: bool) -> Writer {
            self.workspace.write("test", accept_clock).unwrap()
        }

        /// How many probes were sealed. `None` if the clock was rejected, in which case it asserts that nothing was
        /// sealed.
        fn probe(&self, numbers: &[usize], accept_clock: bool) -> Option<usize> {
            let (mut writer, mut sealed) = (self.writer(accept_clock), 0);
            let (slugs, before) = (numbers.iter().map(|n| format!("v{n}").parse().unwrap()), writer.ledger.size());
            let check = Some(ClockCheck::default());
            let until = Until::default();
            match round_with(&self.workspace, &mut writer.ledger, slugs.collect(), &until, check, |_| sealed += 1) {
                Ok(()) => Some(sealed),
                Err(error) => {
                    drop(writer);
                    assert!(error.to_string().contains("days ahead of the Date"), "{error}");
                    assert_eq!(self.writer(false).ledger.size(), before);
                    None
                }
            }
        }

        fn can_delist(&self) -> bool {
            let delisting = Delisting { reason: "closed".into(), slug: "v0".parse().unwrap() };
            let mut writer = self.writer(false);
            writer.ledger.seal(|sealing| sealing.delist(delisting)).is_ok()
        }
    }

    #[test]
    fn most_hosts_stop_this_round_and_other_commands_until_some_agree() {
        let catalog = Catalog::of(&[false, false, false, false, false, false, true]);
        assert_eq!(catalog.probe(&[0, 1, 2, 3, 4, 5, 6], false), None);
        assert!(!catalog.can_delist());
        assert_eq!(catalog.probe(&[6], false), Some(1));
        assert!(catalog.can_delist());
    }

    #[test]
    fn one_vendor_with_a_wrong_date_stops_nothing_else_and_is_outvoted_for_good() {
        let catalog = Catalog::of(&[true, false, true, true]);
        assert_eq!(catalog.probe(&[1], false), None);
        assert!(catalog.can_delist());
        assert_eq!(catalog.probe(&[1, 2], false), Some(2));
        assert_eq!(catalog.probe(&[1], false), Some(1));
    }

    #[test]
    fn the_operator_can_overrule_the_only_vendor() {
        let catalog = Catalog::of(&[false]);
        assert_eq!(catalog.probe(&[0], false), None);
        assert!(!catalog.can_delist());
        assert_eq!(catalog.probe(&[0], true), Some(1));
        assert!(catalog.can_delist());
    }
}

//! Delays sealing probes until the `Date` headers of their responses show whether our clock is right.
//!
//! Each probe has one vote, decided by the majority of its hosts, so no vendor can outvote the others. Once a listing
//! has been outvoted, its votes are ignored until it agrees with our clock again.

use std::time::{Duration, Instant};

use sealgrade_log::Time;
use serde::{Deserialize, Serialize};

use super::queue::Task;
use crate::store::{Note, Sealing, StoreError};
use crate::system::clock::{self, Dispute, Skew};

/// This many votes decide, without waiting for the other probes.
const QUORUM: usize = 5;
/// This many votes against our clock also stop later commands from sealing. One or two vendors alone must not be able
/// to do that.
const LASTING: usize = 3;
/// Once this many probes are held back, the votes so far decide. This matters when hardly any host answers.
const MAX_HELD: usize = 256;
/// Unless they are against our clock, fewer votes decide after this long. Otherwise one slow vendor would hold up the rest.
const LONGEST_HOLD: Duration = Duration::from_millis(500);
/// A vote for our clock stands for this many seconds, unless the clock is set meanwhile.
const STANDS_FOR: i64 = 60;

#[derive(Default)]
pub(super) struct ClockCheck {
    held_since: Option<Instant>,
    passed_at: Option<Time>,
}

/// A probe that has ended, and how far our clock is from that of most of its hosts.
pub(super) struct Ballot<'b> {
    pub task: &'b Task,
    pub skew: Option<Skew>,
}

/// What is to become of the probes that have ended.
pub(super) enum Verdict {
    Undecided,
    Right,
    /// Too few are against the clock to stop anything but their own probes.
    Wrong(Dispute),
    WrongForAll(Dispute),
}

/// Marks a listing whose hosts are known to send a wrong `Date`.
#[derive(Serialize, Deserialize)]
struct WrongDate;

impl Note for WrongDate {
    const KIND: &str = "wrong_date";
}

impl ClockCheck {
    /// Takes every probe that has ended and is not sealed. `is_last` says that no other is going to end.
    pub fn count(&mut self, sealing: &Sealing, ballots: &[Ballot], is_last: bool) -> Result<Verdict, StoreError> {
        let stands = self.passed_at.is_some_and(|at| (0..STANDS_FOR).contains(&clock::now().seconds_since(at)));
        let verdict = match ballots {
            [] => Verdict::Undecided,
            _ if stands => Verdict::Right,
            _ => self.decide(sealing, ballots, is_last)?,
        };
        if !matches!(verdict, Verdict::Undecided) {
            self.held_since = None;
        }
        for Ballot { task, skew } in ballots.iter().filter(|_| matches!(verdict, Verdict::Right)) {
            match skew.map(Skew::is_far) {
                Some(true) => sealing.remember(task.slug.as_str(), &WrongDate)?,
                Some(false) => sealing.forget::<WrongDate>(task.slug.as_str())?,
                None => {}
            }
        }
        Ok(verdict)
    }

    fn decide(&mut self, sealing: &Sealing, ballots: &[Ballot], is_last: bool) -> Result<Verdict, StoreError> {
        let mut votes = Vec::new();
        for Ballot { task, skew } in ballots {
            let is_outvoted = sealing.store.note::<WrongDate>(task.slug.as_str())?.is_some();
            votes.extend(skew.filter(|skew| !(skew.is_far() && is_outvoted)));
        }
        let is_accepted = ballots.iter().any(|ballot| ballot.task.accepts_clock);
        let against = Skew::median(votes.iter().copied()).filter(|skew| skew.is_far() && !is_accepted);
        let has_waited = self.held_since.get_or_insert_with(Instant::now).elapsed() >= LONGEST_HOLD;
        if !(is_last || votes.len() >= QUORUM || ballots.len() >= MAX_HELD || (has_waited && against.is_none())) {
            return Ok(Verdict::Undecided);
        }
        let Some(dispute) = against.map(Dispute::new) else {
            if !votes.is_empty() {
                self.passed_at = Some(clock::now());
                sealing.forget::<Dispute>("")?;
            }
            return Ok(Verdict::Right);
        };
        let listings = sealing.store.count_due(Time::from_unix_ms(i64::MAX))? as usize;
        if votes.iter().filter(|vote| vote.is_far()).count() < LASTING.min(listings) {
            return Ok(Verdict::Wrong(dispute));
        }
        sealing.remember("", &dispute).map(|()| Verdict::WrongForAll(dispute))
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
    use crate::prober::{Shift, Station, round};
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
            let (mut writer, mut sealed, mut failure) = (self.writer(accept_clock), 0, None);
            let tasks = numbers.iter().map(|n| Task::new(format!("v{n}").parse().unwrap(), false, accept_clock));
            let (mut station, before) =
                (Station::open(&self.workspace, &mut writer).unwrap().unwrap(), writer.ledger.size());
            station.clock_check = Some(ClockCheck::default());
            let shift = Shift::begin(&mut station, &self.workspace, &mut writer).unwrap();
            let worked = round::work(shift, tasks.collect(), |probed| {
                sealed += usize::from(probed.dropped.is_none());
                failure = probed.failure;
            });
            let Some(error) = worked.err().or(failure) else { return Some(sealed) };
            drop((writer, station));
            assert!(error.to_string().contains("days ahead of the Date"), "{error}");
            assert_eq!(self.writer(false).ledger.size(), before);
            None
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
    fn a_vendor_that_never_votes_holds_back_no_other() {
        let (catalog, silent) = (Catalog::of(&[true]), TcpListener::bind("127.0.0.1:0").unwrap());
        let listing = listing_file::for_url(&format!("http://{}/v1/send", silent.local_addr().unwrap()), None, None);
        let (slugs, mut writer) = ([listing.slug.clone(), "v0".parse().unwrap()], catalog.writer(false));
        writer.ledger.seal(|sealing| sealing.admit(Admission::new(listing)?)).unwrap();
        let mut station = Station::open(&catalog.workspace, &mut writer).unwrap().unwrap();
        station.clock_check = Some(ClockCheck::default());
        let mut shift = Shift::begin(&mut station, &catalog.workspace, &mut writer).unwrap();
        shift.add(slugs.clone().map(|slug| Task::new(slug, false, false)));
        let first = std::iter::repeat_with(|| shift.step().unwrap()).find(|over| !over.is_empty()).unwrap();
        assert_eq!(
            first.iter().map(|(probed, _)| &probed.entry.revision.listing.slug).collect::<Vec<_>>(),
            [&slugs[1]]
        );
        assert!(first[0].0.interruption().is_none() && shift.has_probes_under_way());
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

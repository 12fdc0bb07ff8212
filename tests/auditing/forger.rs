//! A dishonest operator. It has the signing key, so after any change to the log it rebuilds the hash chain and the
//! tiles, derives the cards from the changed log, and signs the result.

use std::collections::BTreeMap;
use std::ops::Range;

use sealgrade_log::chain::{Envelope, Head, Mark};
use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::layout::{CHECKPOINT, segment, segment_of};
use sealgrade_log::note::SigningKey;
use sealgrade_log::tree::{self, Tree};
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::Answers;
use sealgrade_method::cited::Span;
use sealgrade_method::policy::Pinned;
use sealgrade_method::replay::{self, ProbeStart};
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::{Admission, Delisting, Pausing, Resuming};
use sealgrade_verifier::release::{Board, Heading, Index, Manifest, Row, ScanTwin, Twin, layout};
use sealgrade_verifier::verify::Audit;
use sealgrade_verifier::{rereading, site};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::auditing::LOG;
use crate::auditing::market::MARKET;
use crate::auditing::memory::Memory;
use crate::support::ORIGIN;

#[derive(Clone)]
pub struct Forger {
    /// The log without its last record, which seals the release.
    pub log: Vec<Record>,
    pub as_of: Time,
    pub key: SigningKey,
    /// What is published in place of a record, by its `seq`.
    pub stubs: BTreeMap<usize, Stub>,
}

#[derive(Clone)]
pub struct Stub {
    pub kind: String,
    pub remains: Value,
}

#[derive(Clone, Deserialize)]
pub struct Record {
    pub at: Time,
    pub kind: String,
    pub body: Value,
}

/// A release's files before their digests are worked out.
pub struct Draft {
    pub twins: Value,
    pub manifest: Value,
    pub index: Value,
    pub scans: Value,
    /// Null if the release has no board.
    pub board: Value,
}

impl Forger {
    /// Starts from the market's second release.
    pub fn new() -> Self {
        Self::of(&MARKET.second)
    }

    /// Starts from a release that was signed with the market's key.
    pub fn of(release: &Memory) -> Self {
        let mut log: Vec<Record> = release.text(LOG).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Self { as_of: log.pop().unwrap().at, log, key: MARKET.secret.clone(), stubs: BTreeMap::new() }
    }

    /// The `seq` of the last record of this kind.
    pub fn last(&self, kind: &str) -> usize {
        self.log.iter().rposition(|record| record.kind == kind).unwrap()
    }

    pub fn listing(&self, slug: &str) -> usize {
        self.log.iter().rposition(|record| record.body["listing"]["slug"] == slug).unwrap()
    }

    /// The records of a listing's last probe.
    pub fn probe(&self, slug: &str) -> Range<usize> {
        let last = |kind| self.log.iter().rposition(|one| one.kind == kind && one.body["slug"] == slug).unwrap();
        last("probe")..last("probe_end") + 1
    }

    /// The `seq` of the job's own exchange in a listing's last probe.
    pub fn job(&self, slug: &str) -> usize {
        self.probe(slug).find(|seq| self.log[*seq].body["place"] == "job/http").unwrap()
    }

    /// Appends a record, and returns its `seq`.
    pub fn push(&mut self, kind: &str, body: Value) -> usize {
        self.log.push(Record { at: self.as_of, kind: kind.into(), body });
        self.log.len() - 1
    }

    /// Seals a listing's last probe once more, as of now, and returns where it starts.
    pub fn probe_again(&mut self, slug: &str) -> usize {
        let start = self.log.len();
        self.log.extend_from_within(self.probe(slug));
        self.log[start..].iter_mut().for_each(|record| record.at = self.as_of);
        self.log[start].body["started_at"] = json!(self.as_of);
        start
    }

    /// Admits a new revision.
    pub fn revise(&mut self, slug: &str) {
        let mut listing = self.log[self.listing(slug)].body["listing"].clone();
        listing["vendor"] = json!("Renamed");
        self.push("listing", json!({"revision": Digest::of(&bytes(&listing)), "listing": listing}));
    }

    /// Hands the log over to a new key, and returns the record's `seq`.
    pub fn rotate(&mut self, seed: u8) -> usize {
        let new = SigningKey::from_seed(ORIGIN, [seed; 32]).unwrap();
        let hand_over = HandOver::sign(&self.key, &new, self.chain().0.last().unwrap());
        self.key = new;
        self.push("hand_over", json!(hand_over))
    }

    /// Withholds a record, truthfully or not, and seals no redaction.
    pub fn withhold(&mut self, seq: usize, kind: &str, remains: Value) {
        self.stubs.insert(seq, Stub { kind: kind.into(), remains });
    }

    /// Seals a redaction of a listing that names these lines as they stand, and returns its `seq`.
    pub fn redact(&mut self, slug: &str, seqs: impl IntoIterator<Item = usize>) -> usize {
        let lines = self.chain().1;
        let named = seqs.into_iter().map(|seq| {
            let (line, address) = &lines[seq];
            json!({"address": address, "kind": Envelope::read(line).unwrap().0.kind, "seq": seq, "stub": Digest::of(line)})
        });
        let records: Vec<_> = named.collect();
        self.push(
            "redaction",
            json!({"edition": Edition::CURRENT, "reason": "A court order", "records": records, "slug": slug}),
        )
    }

    /// Pads the log with `release` records, so that the next release has `size` records.
    pub fn grow_to(&mut self, size: usize) {
        while self.log.len() + 1 < size {
            self.push("release", json!({"release": Digest::of(b"")}));
        }
    }

    /// Seals a release that later ones extend.
    pub fn publish(&mut self) -> Memory {
        let release = self.seal();
        self.push("release", self.release_record(Digest::of(&release.0[layout::MANIFEST])));
        release
    }

    pub fn seal(&self) -> Memory {
        self.seal_with(|_| {})
    }

    pub fn seal_with(&self, alter: impl FnOnce(&mut Draft)) -> Memory {
        let (mut head, mut lines) = self.chain();
        let (mut files, mut draft) = (Memory::default(), self.derive(&lines));
        alter(&mut draft);
        let twins = draft.twins.as_object_mut().unwrap();
        for (slug, twin) in twins.iter() {
            draft.manifest["cards"][slug] = json!(Digest::of(&bytes(twin)));
        }
        for (slug, scan) in draft.scans.as_object().unwrap() {
            draft.manifest["scans"][slug] = json!(Digest::of(&bytes(scan)));
            files.0.insert(format!("scans/{slug}.json"), bytes(scan));
        }
        files.0.extend(draft.board.is_object().then(|| (layout::BOARD.into(), bytes(&draft.board))));
        let release = Digest::of(&bytes(&draft.manifest));
        for (slug, twin) in twins {
            twin["digests"]["projection"] = draft.manifest["cards"][slug].clone();
            twin["digests"]["release"] = json!(release);
            files.0.insert(format!("cards/{slug}.json"), bytes(twin));
        }
        draft.index["release"] = json!(release);
        files.0.insert(layout::INDEX.into(), bytes(&draft.index));
        files.0.insert(layout::MANIFEST.into(), bytes(&draft.manifest));
        let is_policy = |record: &&Record| matches!(record.kind.as_str(), "policy" | "scorecard");
        for policy in self.log.iter().filter(is_policy).map(|record| bytes(&record.body)) {
            files.0.insert(layout::policy(Digest::of(&policy)), policy);
        }

        lines.push(head.seal(self.as_of, "release", &bytes(&self.release_record(release))).unwrap());
        self.sign(files, lines.into_iter().map(|(line, _)| line))
    }

    /// Replaces the release's log with `lines`, whatever they contain, and signs a checkpoint over them.
    pub fn sign(&self, mut files: Memory, lines: impl Iterator<Item = Vec<u8>>) -> Memory {
        files.0.retain(|path, _| !path.starts_with("log/") && !path.starts_with("tile/"));
        let (mut tree, mut tiles) = (Tree::default(), Vec::new());
        for (seq, line) in (0..).zip(lines) {
            files.0.entry(segment_of(seq)).or_default().extend([&line[..], b"\n"].concat());
            tiles.extend(
                tree.push(tree::leaf(&Envelope::read(&line).map_or(Digest::of(&line), |(_, address)| address))),
            );
        }
        files.0.extend(tiles.into_iter().chain(tree.partial_tiles()).map(|tile| (tile.id.path(), tile.hashes)));
        let checkpoint = Checkpoint { origin: ORIGIN.into(), size: tree.size(), root: tree.root() };
        files.with(CHECKPOINT, checkpoint.sign(&self.key))
    }

    fn release_record(&self, release: Digest) -> Value {
        json!({"outline": self.outline(self.log.len()), "release": release, "site": honest_site()})
    }

    /// The true outline for a release at `seq`, worked out as docs/format.md says.
    fn outline(&self, seq: usize) -> Digest {
        let first = self.log[..seq].iter().rposition(|record| record.kind == "release").map_or(0, |last| last + 1);
        let runs = (first..seq).filter(|seq| !["lookup", "exchange", "probe_end"].contains(&&*self.log[*seq].kind));
        runs.fold(Digest::of(b""), |outline, seq| {
            let Record { kind, body, .. } = &self.log[seq];
            let act = &body["signed"]["request"]["act"];
            let holders =
                [body, &body["listing"], &body["report"], &body["vendor_run"], &act["attest"], &act["reassess"]];
            let slug = holders.iter().find_map(|holder| holder["slug"].as_str()).unwrap_or_default();
            Digest::of(format!("{outline} {seq} {kind} {slug}").as_bytes())
        })
    }

    /// Each line with its address. A release's outline is brought up to date, unless it is all zeros.
    fn chain(&self) -> (Head, Vec<(Vec<u8>, Digest)>) {
        let mut head = Head::default();
        let lines = self.log.iter().enumerate().map(|(seq, Record { at, kind, body })| {
            let mut body = body.clone();
            if body["outline"].as_str().is_some_and(|outline| !outline.ends_with(&"0".repeat(64))) {
                body["outline"] = json!(self.outline(seq));
            }
            let (line, address) = head.seal(*at, kind, &bytes(&body)).unwrap();
            let Some(Stub { kind, remains }) = self.stubs.get(&seq) else { return (line, address) };
            (
                Envelope { kind, withheld: Some(address), ..Envelope::split(&line).unwrap() }.stub(&bytes(remains)),
                address,
            )
        });
        let lines = lines.collect();
        (head, lines)
    }

    /// The entries that the audit itself gives, if it takes the records.
    fn audited(&self, lines: &[(Vec<u8>, Digest)]) -> Option<BTreeMap<Slug, Entry>> {
        let files = self.sign(Memory::default(), lines.iter().map(|(line, _)| line.clone()));
        let checkpoint = SignedCheckpoint::parse(&files.0[CHECKPOINT]).unwrap();
        Some(Audit::of_log(&files, checkpoint.unverified()).ok()?.catalog.entries)
    }

    /// Derives a release's files from the log, skipping any record that cannot be parsed.
    fn derive(&self, lines: &[(Vec<u8>, Digest)]) -> Draft {
        let mark = |seq: usize| Mark { address: lines[seq].1, at: self.log[seq].at, seq: seq as u64 };
        let mut entries = BTreeMap::<Slug, Entry>::new();
        let mut rubrics = Rubrics::default();
        let (mut policy, mut previous, mut hand_overs, mut start) = (None::<Pinned>, None, Vec::new(), 0);
        for (seq, Record { at, kind, body }) in self.log.iter().enumerate() {
            let mut take_in = || {
                match kind.as_str() {
                    "policy" => {
                        let pinned = policy.insert(Pinned::new(read(body)?).ok()?);
                        entries.values_mut().for_each(|entry| entry.regrade(pinned, *at));
                    }
                    "scorecard" => rubrics.pin(read(body)?),
                    "listing" => {
                        let admission: Admission = read(body)?;
                        let slug = admission.listing.slug.clone();
                        let entry = Entry::admit(entries.remove(&slug), admission, mark(seq));
                        entries.insert(slug, entry);
                    }
                    "delist" => {
                        let Delisting { reason, slug } = read(body)?;
                        entries.get_mut(&slug)?.delist(reason, *at);
                    }
                    "pause" => {
                        let Pausing { reason, slug } = read(body)?;
                        entries.get_mut(&slug)?.pause(reason, *at);
                    }
                    "resume" => entries.get_mut(&read::<Resuming>(body)?.slug)?.resume(*at),
                    "hand_over" => hand_overs.push(read(body)?),
                    "release" => previous = read(&body["release"]),
                    "probe" => start = seq,
                    "probe_end" => {
                        let probe: ProbeStart = read(&self.log[start].body)?;
                        let of = |kind| (start..seq).filter(move |seq| self.log[*seq].kind == kind);
                        let answers = Answers {
                            exchanges: of("exchange").map(|seq| read(&self.log[seq].body)).collect::<Option<_>>()?,
                            lookups: of("lookup").map(|seq| read(&self.log[seq].body)).collect::<Option<_>>()?,
                        };
                        let (entry, marks) =
                            (entries.get_mut(&probe.slug)?, of("exchange").map(mark).collect::<Vec<_>>());
                        let (listing, records) = (
                            site::listing_for(&entry.revision.listing, &probe).ok()?,
                            Span { first: start as u64, last: seq as u64 },
                        );
                        let replayed = rereading::replay(&listing, &probe, &answers).ok()?;
                        let marks = replay::Marks { exchanges: &marks, lookups: &[], records };
                        entry.take_in(replayed.conclude(&listing, &probe, &answers, marks), policy.as_ref()?, *at);
                    }
                    _ => {}
                }
                Some(())
            };
            take_in();
        }
        let entries = self.stubs.first_key_value().and_then(|_| self.audited(lines)).unwrap_or(entries);
        let heading =
            Heading { origin: ORIGIN, as_of: self.as_of, policy: policy.as_ref().unwrap(), rubrics: &rubrics };
        let editions = self.log.iter().filter_map(|record| read::<Edition>(&record.body["edition"]));
        let edition = editions.max().unwrap_or_default();
        let twins: BTreeMap<_, _> =
            entries.iter().filter_map(|(slug, entry)| Some((slug, Twin::of(slug, entry, heading)?))).collect();
        let scans: BTreeMap<_, _> =
            entries.iter().filter_map(|(slug, entry)| Some((slug, ScanTwin::of(slug, entry, heading)?))).collect();
        Draft {
            board: json!(Board::new(heading, scans.values().filter_map(ScanTwin::unranked).collect())),
            scans: json!(scans),
            manifest: json!(Manifest::new(edition, heading, previous, hand_overs, BTreeMap::new(), BTreeMap::new())),
            index: json!(Index::new(
                edition,
                heading,
                Digest::of(b""),
                twins.values().map(Row::from).collect(),
                &entries
            )),
            twins: json!(twins),
        }
    }
}

/// The `site` member of the honest release's last record, which describes its pages.
fn honest_site() -> Value {
    let last = MARKET.second.0[&segment(0)].trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap();
    serde_json::from_slice::<Value>(last).unwrap()["body"]["site"].take()
}

/// The value as JSON with sorted keys. That is its canonical form, if it has one.
pub fn bytes(value: &Value) -> Vec<u8> {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string().into_bytes()
}

fn read<T: DeserializeOwned>(value: &Value) -> Option<T> {
    serde_json::from_slice(&bytes(value)).ok()
}

#[test]
fn a_forger_who_changes_nothing_makes_the_honest_release() {
    let forged = Forger::new().seal();
    for (path, bytes) in &forged.0 {
        assert!(MARKET.second.0[path] == *bytes, "{path} differs");
    }
    assert_eq!(crate::auditing::market::verify(&forged).unwrap().report.cards, 3);
}

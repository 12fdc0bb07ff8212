//! An operator in memory. It has the signing key, so its records are correctly chained, tiled and signed, whatever they
//! contain.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex};

use sealgrade::input::policy_file;
use sealgrade::redaction::{LiveResponse, ProbeSecrets};
use sealgrade::vendors;
use sealgrade_log::chain::{Envelope, Head};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::layout::{CHECKPOINT, segment_of};
use sealgrade_log::note::SigningKey;
use sealgrade_log::tree::{self, Tree};
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::asking::Ask;
use sealgrade_method::asking::inputs::{Api, Judge, Plan, ServiceAddress, Terms};
use sealgrade_method::policy::Pinned;
use sealgrade_method::procedure;
use sealgrade_method::replay::{Ending, ProbeStart};
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Scorecard;
use sealgrade_verifier::claim::Proof;
use sealgrade_verifier::record::{Admission, Kind, ProbeEnd, ReleaseSeal};
use sealgrade_verifier::redaction::{Owner, Redaction, Remains, Withheld};
use sealgrade_verifier::release::{Heading, Index, Manifest, Row, ScanFiles, Twin, layout};
use sealgrade_verifier::replies::{Act, Reply, Request};
use sealgrade_verifier::vendor_run::{self, Attestation, Bundle, Credential, RunStart, SealedRun};
use sealgrade_verifier::verify::{Audit, VerifyError};
use serde::Serialize;

use crate::files_at;
use crate::memory::Memory;
use crate::prober::{DECLARED, LISTING, SERVICES, gather, inputs};

const ORIGIN: &str = "grades.example/log";
const DOMAIN: &str = "acme.example";

pub static KEY: LazyLock<SigningKey> = LazyLock::new(|| key(ORIGIN, 1));
pub static COMPANY: LazyLock<SigningKey> = LazyLock::new(|| key(DOMAIN, 2));
static POLICY: LazyLock<Pinned> =
    LazyLock::new(|| policy_file::read_policy("letter.toml", &files_at("policies/letter.toml")[0]).unwrap());
static RUBRICS: LazyLock<Rubrics> = LazyLock::new(|| {
    let mut rubrics = Rubrics::default();
    files_at("policies/scorecards").iter().for_each(|file| rubrics.pin(policy_file::read_rubric("", file).unwrap()));
    rubrics
});

#[derive(Clone)]
pub struct Log {
    pub records: Vec<Record>,
    pub evidence: Memory,
    pub now: Time,
    /// The records to withhold. Each owner's redaction follows `records`.
    pub withheld: BTreeSet<usize>,
    /// The body of every stub, in place of the true one.
    pub forged_stub: Option<Vec<u8>>,
    /// The body of the first redaction, in place of the true one.
    pub forged_redaction: Option<Vec<u8>>,
    pub after_redactions: Vec<Record>,
    pub revision: Digest,
}

#[derive(Clone)]
pub struct Record {
    pub at: Time,
    pub kind: &'static str,
    pub body: Vec<u8>,
}

pub fn key(name: &str, seed: u8) -> SigningKey {
    SigningKey::from_seed(name, [seed; 32]).unwrap()
}

impl Log {
    /// A log that contains the policies, and the listing with these scorecards.
    pub fn new(scorecards: &[Scorecard]) -> Self {
        let mut listing = serde_json::to_value(&*DECLARED).unwrap();
        if !scorecards.is_empty() {
            listing["scorecards"] = serde_json::to_value(scorecards).unwrap();
        }
        let admission = Admission::new(serde_json::from_value(listing).unwrap()).unwrap();
        let (now, revision) = (Time::from_unix_ms(1_800_000_000_000), admission.revision);
        let mut log = Self {
            records: Vec::new(),
            evidence: Memory::default(),
            now,
            withheld: BTreeSet::new(),
            forged_stub: None,
            forged_redaction: None,
            after_redactions: Vec::new(),
            revision,
        };
        log.push("policy", &*POLICY);
        scorecards.iter().for_each(|scorecard| log.push("scorecard", &RUBRICS.get(*scorecard)));
        log.push("listing", &admission);
        log
    }

    pub fn push(&mut self, kind: &'static str, body: &impl Serialize) {
        self.records.push(Record { at: self.now, kind, body: canonical::to_vec(body).unwrap() });
    }

    /// Appends a probe of the script, or a scan if `scorecards` is not empty.
    pub fn probe(&mut self, script: &[u8], scorecards: &[Scorecard]) {
        let inputs = inputs((!scorecards.is_empty()).then(|| plan(scorecards)));
        let take = |held: &ProbeSecrets, ask: &Ask, mut arrived: LiveResponse| {
            // The transport cuts a body only at its limit, and the verifier refuses any other cut.
            if arrived.cut {
                arrived.body.resize(ask.reader.cut_size(Edition::CURRENT, arrived.status), b' ');
            }
            let (response, kept, learnt) = held.take(ask.reader, &LISTING, &ask.url, arrived);
            self.evidence.0.extend(kept.map(|body| (Digest::of(&body).hex(), body)));
            (response, learnt)
        };
        let answers =
            gather(script, |answers| procedure::run(Edition::CURRENT, &LISTING, &inputs, answers).needs, take);
        let (revision, slug) = (self.revision, LISTING.slug.clone());
        self.push(
            "probe",
            &ProbeStart { edition: Edition::CURRENT, inputs, revision, slug: slug.clone(), started_at: self.now },
        );
        answers.lookups.iter().for_each(|lookup| self.push("lookup", lookup));
        answers.exchanges.iter().for_each(|exchange| self.push("exchange", exchange));
        self.push("probe_end", &ProbeEnd { ending: Ending::Complete, slug });
    }

    pub fn act(&mut self, act: Act) {
        let request = Request { act, at: self.now, nonce: self.revision, origin: ORIGIN.into() };
        self.push("reply", &Reply::Signed(Box::new(request.sign(&COMPANY).unwrap())));
    }

    /// The company claims its domain, confirms its listing, and sends in a run of its own.
    pub fn claim_and_run(&mut self, script: &[u8]) {
        self.act(Act::Claim { proof: Proof::Dns, repositories: Vec::new() });
        self.act(Act::Attest { revision: self.revision, slug: LISTING.slug.clone() });
        let bundle = self.bundle(script);
        let run = SealedRun {
            attestation: Attestation::sign(bundle.digest(), &COMPANY),
            bundle: bundle.text,
            domain: DOMAIN.into(),
            issuer_key: None,
            received_at: self.now,
            slug: LISTING.slug.clone(),
        };
        self.push("reply", &Reply::VendorRun(Box::new(run)));
    }

    /// A run on the first interface.
    pub fn bundle(&self, script: &[u8]) -> Bundle {
        let start = RunStart {
            credential: Credential::Header("authorization".into()),
            edition: Edition::CURRENT,
            inputs: inputs(None),
            interface: LISTING.interfaces[0].id.clone(),
            origin: ORIGIN.into(),
            revision: self.revision,
            slug: LISTING.slug.clone(),
            started_at: self.now,
        };
        let take = |held: &ProbeSecrets, ask: &Ask, arrived| {
            vendors::vendor_run::response::take(held, ask, &LISTING, &ask.url, arrived)
        };
        let answers = gather(script, |answers| vendor_run::progress(&LISTING, &start, answers).0.needs, take);
        Bundle::new(start, answers.exchanges).unwrap()
    }

    /// `None` if the records cannot be sealed into a log at all.
    fn seal(&self) -> Option<Sealed> {
        let mut sealed = Sealed::default();
        let (mut remains, mut named) = (None, BTreeMap::<Owner, Vec<Withheld>>::new());
        for (seq, record) in self.records.iter().enumerate() {
            let kind = Kind::parse(record.kind)?;
            if !matches!(kind, Kind::Lookup | Kind::Exchange | Kind::ProbeEnd) {
                remains = Remains::of(kind, &record.body).and_then(|remains| Some((remains.owner(kind)?, remains)));
            }
            let left = remains.as_ref().filter(|_| self.withheld.contains(&seq));
            let stub = left.and_then(|(_, remains)| self.forged_stub.clone().or(canonical::to_vec(remains).ok()));
            let (address, stub) = sealed.push_or_withhold(record, stub.as_deref())?;
            if let Some((owner, _)) = left {
                named.entry(owner.clone()).or_default().push(Withheld { address, kind, seq: seq as u64, stub });
            }
        }
        let mut forged = self.forged_redaction.clone();
        for (owner, records) in named {
            let (domain, slug, reason) = (owner.domain().map(Into::into), owner.slug().cloned(), "asked to".into());
            let redaction = Redaction { domain, edition: Edition::CURRENT, gates: Vec::new(), reason, records, slug };
            let body = forged.take().or(canonical::to_vec(&redaction).ok())?;
            sealed.push(&Record { at: self.now, kind: "redaction", body })?;
        }
        self.after_redactions.iter().try_for_each(|record| sealed.push(record))?;
        Some(sealed)
    }

    /// The segments and tiles of the records and a release, whether or not an audit would accept them.
    pub fn seal_unchecked(&self) -> Option<Memory> {
        let mut sealed = self.seal()?;
        sealed.push_release(self.now, Digest::of(b""))?;
        Some(sealed.files())
    }

    /// The release derived from the records, or the audit's refusal. `None` if they cannot be sealed.
    pub fn publish(&self) -> Option<Result<Memory, VerifyError>> {
        let mut sealed = self.seal()?;
        let audit = match Audit::of_log(&sealed.files(), &sealed.checkpoint()) {
            Ok(audit) => audit,
            Err(refusal) => return Some(Err(refusal)),
        };
        let at = sealed.head.at()?.max(self.now);
        let heading = Heading {
            origin: ORIGIN,
            as_of: at,
            policy: audit.catalog.policy.as_deref()?,
            rubrics: &audit.catalog.rubrics,
        };
        let (release, mut files) = derive(&audit, heading);
        sealed.push_release(at, release)?;
        for policy in self.records.iter().filter(|record| matches!(record.kind, "policy" | "scorecard")) {
            files.0.insert(layout::policy(Digest::of(&policy.body)), policy.body.clone());
        }
        files.0.extend(sealed.files().0);
        files.0.insert(CHECKPOINT.into(), sealed.checkpoint().sign(&KEY).into());
        Some(Ok(files))
    }
}

#[derive(Default)]
struct Sealed {
    head: Head,
    tree: Tree,
    /// The segments and the full tiles.
    files: Memory,
}

impl Sealed {
    fn push(&mut self, record: &Record) -> Option<()> {
        self.push_or_withhold(record, None).map(drop)
    }

    fn push_release(&mut self, at: Time, release: Digest) -> Option<()> {
        let seal = ReleaseSeal { outline: None, release, site: None, under_way: Vec::new() };
        self.push(&Record { at, kind: "release", body: canonical::to_vec(&seal).ok()? })
    }

    /// Returns the record's address, and the digest of the line that was written.
    fn push_or_withhold(&mut self, record: &Record, stub_body: Option<&[u8]>) -> Option<(Digest, Digest)> {
        let segment = self.files.0.entry(segment_of(self.head.size())).or_default();
        let (line, address) = self.head.seal(record.at, record.kind, &record.body).ok()?;
        let line = match stub_body {
            Some(body) => Envelope::split(&line).ok()?.stub(body),
            None => line,
        };
        segment.extend_from_slice(&line);
        segment.push(b'\n');
        self.files.0.extend(self.tree.push(tree::leaf(&address)).into_iter().map(|tile| (tile.id.path(), tile.hashes)));
        Some((address, Digest::of(&line)))
    }

    fn files(&self) -> Memory {
        let mut files = self.files.clone();
        files.0.extend(self.tree.partial_tiles().into_iter().map(|tile| (tile.id.path(), tile.hashes)));
        files
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { origin: ORIGIN.into(), size: self.tree.size(), root: self.tree.root() }
    }
}

/// The release's digest and its derived files. This must succeed for any log that passes the audit, or such a log would
/// block `publish`.
fn derive(audit: &Audit, heading: Heading) -> (Digest, Memory) {
    let (entries, mut files): (Vec<_>, _) = (audit.catalog.entries.iter().collect(), BTreeMap::new());
    let mut twins: Vec<_> = entries.iter().filter_map(|(slug, entry)| Twin::of(slug, entry, heading)).collect();
    let cards = twins.iter_mut().map(|twin| (twin.slug.clone(), twin.project().unwrap())).collect();
    let scanned = Mutex::new(&mut files);
    let scans = ScanFiles::derive(heading, &entries, |slug, file| {
        file.map(|file| Digest::of(scanned.lock().unwrap().entry(layout::scan(slug)).or_insert(file)))
    });
    let ScanFiles { digests, board } = scans.unwrap();
    let manifest = Manifest::new(
        audit.catalog.edition,
        heading,
        audit.last_release(),
        audit.catalog.hand_overs.to_vec(),
        cards,
        digests,
    );
    let release = Digest::of(files.entry(layout::MANIFEST.into()).or_insert(canonical::to_vec(&manifest).unwrap()));
    for twin in &mut twins {
        files.insert(layout::twin(twin.slug), twin.file(manifest.cards[twin.slug], release).unwrap());
    }
    let index =
        Index::new(manifest.edition, heading, release, twins.iter().map(Row::from).collect(), entries.iter().copied());
    files.insert(layout::INDEX.into(), canonical::to_vec(&index).unwrap());
    files.extend(board.map(|board| (layout::BOARD.into(), canonical::to_vec(&board).unwrap())));
    (release, Memory(files))
}

/// A scan plan with every outside service, and a judge.
fn plan(scorecards: &[Scorecard]) -> Plan {
    let address =
        |name| ServiceAddress { has_tenant: false, has_token: false, url: format!("https://{name}.example/") };
    let (model, url) = ("judge".into(), "https://judge.example/v1/messages".into());
    let judge = Judge {
        allowance: 99_999,
        api: Api::Anthropic,
        has_key: false,
        input_price: 1,
        max_output_tokens: None,
        model,
        output_price: 5,
        url,
    };
    let terms = Terms { judge: Some(judge), refused: None, token: "sealgrade-signup=0123".into() };
    Plan {
        domain: Some("acme.example".into()),
        checks: RUBRICS.checks(scorecards).unwrap(),
        dns: true,
        services: SERVICES.into_iter().map(|(service, name)| (service, address(name))).collect(),
        signup: scorecards.contains(&Scorecard::Signup).then_some(terms),
    }
}

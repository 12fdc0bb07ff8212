//! Reads the release's files for the MCP tools and the reports on hosts. Each answer comes from one file, so it never mixes two releases.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use sealgrade_log::Digest;
use sealgrade_log::text::{clip, printable};
use sealgrade_method::policy::{self, Letter, Outcome};
use sealgrade_method::wording::{self, Caveat};
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::{Scorecard, Slug, is_within};
use sealgrade_verifier::release::layout;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::source::{Absent, Opened, Source};

const MAX_TEXT: usize = 300;
const MAX_DOMAINS: usize = 8;

pub(super) struct Cards {
    source: Arc<Source>,
    /// The cached index, with the ETag of the file that it was parsed from.
    index: Mutex<Option<(Digest, Arc<Index>)>>,
}

#[derive(Deserialize)]
pub(super) struct Index {
    pub as_of: String,
    pub release: String,
    pub cards: Vec<Row>,
    pub pending: Vec<ListingWithoutCard>,
    pub delisted: Vec<ListingWithoutCard>,
}

#[derive(Deserialize)]
pub(super) struct ListingWithoutCard {
    pub slug: Slug,
}

/// The fields that an index row and a twin have in common.
#[derive(Deserialize, Serialize)]
pub(super) struct Brief {
    pub slug: Slug,
    pub letter: Letter,
    pub job_key: Option<String>,
    probed_at: String,
    fresh_until: String,
    pub stale: bool,
    superseded: bool,
    /// `None` where the file does not say, as in an index of edition 1.
    #[serde(default, deserialize_with = "is_set", skip_serializing_if = "Option::is_none")]
    paused: Option<bool>,
    /// The operator has said that the letter is its own mistake.
    #[serde(
        default,
        rename(deserialize = "correction"),
        deserialize_with = "is_set",
        skip_serializing_if = "Option::is_none"
    )]
    being_corrected: Option<bool>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Row {
    #[serde(flatten)]
    pub brief: Brief,
    outcomes: Outcomes,
    #[serde(default)]
    scores: BTreeMap<Scorecard, Option<u8>>,
    #[serde(flatten, serialize_with = "as_data")]
    pub words: Words,
}

#[derive(Deserialize, Serialize)]
struct Outcomes {
    discover: Outcome,
    authority: Outcome,
    onboard: Outcome,
    pay: Outcome,
    confirm: Outcome,
    sustain: Outcome,
}

/// A twin without its evidence, which is long and is mostly the vendor's text.
#[derive(Deserialize, Serialize)]
pub(super) struct Card {
    #[serde(flatten)]
    brief: Brief,
    #[serde(default, skip_serializing)]
    edition: Edition,
    meaning: String,
    #[serde(default)]
    endpoint: Option<Endpoint>,
    #[serde(default, serialize_with = "as_printable")]
    docs_url: Option<String>,
    steps: [Step; 6],
    #[serde(default)]
    scorecards: BTreeMap<Scorecard, Score>,
    scan: Option<Scan>,
    digests: Digests,
    #[serde(flatten, serialize_with = "as_data")]
    words: Words,
}

#[derive(Deserialize, Serialize)]
struct Endpoint {
    kind: String,
    method: Option<String>,
    #[serde(serialize_with = "as_printable")]
    openapi: Option<String>,
    #[serde(serialize_with = "as_printable")]
    path: Option<String>,
    #[serde(serialize_with = "as_printable")]
    tool: Option<String>,
    #[serde(serialize_with = "as_printable")]
    url: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Step {
    step: String,
    outcome: Outcome,
    acts: Vec<String>,
    reason: String,
}

/// A scorecard's result without its checks, which quote the site's own text.
#[derive(Deserialize, Serialize)]
struct Score {
    score: Option<u8>,
    grade: Option<String>,
    policy: String,
}

#[derive(Deserialize, Serialize)]
struct Scan {
    scanned_at: String,
    stale: bool,
    verified: bool,
}

#[derive(Deserialize, Serialize)]
struct Digests {
    policy: String,
    projection: String,
    release: String,
    revision: String,
}

/// The text that the listing's author wrote.
#[derive(Deserialize, Serialize)]
pub(super) struct Words {
    pub vendor: String,
    pub product: Option<String>,
    pub job: String,
    pub domains: Vec<String>,
}

impl Row {
    pub fn unassessed_steps(&self) -> usize {
        let Outcomes { discover, authority, onboard, pay, confirm, sustain } = self.outcomes;
        [discover, authority, onboard, pay, confirm, sustain].iter().filter(|one| **one == Outcome::NotAssessed).count()
    }

    /// Whether the host is on one of the vendor's domains, with or without `www`.
    pub fn covers(&self, host: &str) -> bool {
        self.words.domains.iter().any(|domain| is_within(host, domain.strip_prefix("www.").unwrap_or(domain)))
    }
}

impl Cards {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source, index: Mutex::default() }
    }

    pub fn index(&self) -> Result<Arc<Index>, Absent> {
        let file = self.source.open(layout::INDEX).map_err(|_| Absent::Release)?;
        // Hold the lock while parsing, so that a new index is parsed only once, however many requests want it.
        let mut kept = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        match &*kept {
            Some((tag, index)) if *tag == file.tag => Ok(index.clone()),
            _ => Ok(kept.insert((file.tag, Arc::new(parse(file)?))).1.clone()),
        }
    }

    pub fn card(&self, slug: &Slug) -> Result<Card, Absent> {
        let mut card: Card = parse(self.source.open(&layout::twin(slug))?)?;
        // A twin of edition 1 is fixed for good, so its meaning gets the caveat here.
        let is_pay_open = card.steps[policy::Step::Pay as usize].outcome == Outcome::NotAssessed;
        if card.edition == Edition::One && card.brief.letter == Letter::APlus && is_pay_open {
            card.meaning = wording::meaning(Edition::CURRENT, &card.meaning, Some(Caveat::PayNotAssessed)).into_owned();
        }
        Ok(card)
    }
}

fn parse<T: DeserializeOwned>(file: Opened) -> Result<T, Absent> {
    file.into_bytes().ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or(Absent::Release)
}

/// Serialises the vendor's text under the one key `vendor_text`, shortened and with no invisible characters.
fn as_data<S: Serializer>(words: &Words, serializer: S) -> Result<S::Ok, S::Error> {
    let tame = |text: &String| clip(&printable(text), MAX_TEXT).to_owned();
    let tamed = Words {
        vendor: tame(&words.vendor),
        product: words.product.as_ref().map(tame),
        job: tame(&words.job),
        domains: words.domains.iter().take(MAX_DOMAINS).map(tame).collect(),
    };
    serializer.collect_map([("vendor_text", tamed)])
}

/// An address is of no use once it is shortened, so this only takes out invisible characters.
fn as_printable<S: Serializer>(text: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    text.as_deref().map(printable).serialize(serializer)
}

/// Reads only whether a member is null. Its text is for people.
fn is_set<'de, D: Deserializer<'de>>(member: D) -> Result<Option<bool>, D::Error> {
    Ok(Some(Option::<IgnoredAny>::deserialize(member)?.is_some()))
}

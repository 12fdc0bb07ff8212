//! Probes some of a release's listings again. No log can show that a vendor really gave its answers, so this is the only test
//! of whether the operator invented them.

mod odds;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use sealgrade_log::chain::Envelope;
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Batch, Lines};
use sealgrade_method::asking::Ask;
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Entry, Settled};
use sealgrade_verifier::verify::{Verified, VerifyError};
use serde::Serialize;
use url::Url;

pub use self::odds::Odds;
use crate::input::lint;
use crate::input::listing_file::ToToml;
use crate::prober;
use crate::store::Writes;
use crate::system::random;
use crate::workspace::settings::Probing;
pub use sealgrade_verifier::compare::reprobe::{Compared, Finding, Probed, Side};

/// Why a card is never probed again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftOut {
    Paused,
    WriteSucceeds,
    Superseded,
    OlderEdition,
    OnLoopback,
    OnThePublicNetwork,
    FailsLint,
}

pub struct Sample<'v> {
    pub chosen: Vec<Chosen<'v>>,
    /// How many cards could have been chosen.
    pub eligible: usize,
    pub left_out: BTreeMap<LeftOut, usize>,
}

pub struct Chosen<'v> {
    pub slug: &'v Slug,
    pub first_requests: Vec<Ask>,
    /// The auditor's settings, with the client ID metadata document that the card's probe had. Without it, a server that takes
    /// only such clients would earn another letter.
    pub probing: Probing,
    entry: &'v Entry,
}

impl<'v> Sample<'v> {
    /// Sends nothing.
    pub fn of(verified: &'v Verified, release: &dyn Files, wanted: usize, probing: &Probing) -> Result<Self> {
        let (mut eligible, mut left_out) = (Vec::new(), BTreeMap::new());
        for (slug, entry) in verified.entries() {
            let Some(card) = &entry.settled else { continue };
            match why_left_out(entry, card, probing.network) {
                Some(why) => *left_out.entry(why).or_default() += 1,
                None => eligible.push((slug, entry, card)),
            }
        }
        let count = eligible.len();
        let chosen =
            random::sample(eligible, wanted, |(slug, ..)| slug.as_str())?.into_iter().map(|(slug, entry, card)| {
                let start = start_of(card, release, verified.report.counts.records)?;
                let client_id_url = start.inputs.client_id_url.and_then(|url| Url::parse(&url).ok());
                let probing = Probing { client_id_url, ..probing.clone() };
                Ok(Chosen {
                    slug,
                    first_requests: prober::first_requests(&entry.revision.listing, &probing)?,
                    probing,
                    entry,
                })
            });
        Ok(Self { chosen: chosen.collect::<Result<_>>()?, eligible: count, left_out })
    }
}

impl<'v> Chosen<'v> {
    pub fn probe(&self, verified: &Verified) -> Result<Probed<'v>> {
        let listing = self.entry.revision.listing.as_ref().clone();
        let (entry, report) =
            prober::once(listing, &self.probing).with_context(|| format!("cannot probe {}", self.slug))?;
        Ok(Probed::new(self.slug, self.entry, entry, report, &verified.policy))
    }
}

fn why_left_out(entry: &Entry, card: &Settled, network: Network) -> Option<LeftOut> {
    // The operator wrote the listing, and the auditor's machine would send it.
    let fails_lint = || lint::lint("", entry.revision.listing.to_toml().as_bytes(), network).declared.is_none();
    Some(match card.network {
        _ if entry.paused.is_some() => LeftOut::Paused,
        _ if Writes::of_card(entry).is_some() => LeftOut::WriteSucceeds,
        _ if entry.superseded.is_some() => LeftOut::Superseded,
        _ if card.edition != Edition::CURRENT => LeftOut::OlderEdition,
        Network::Loopback if network != Network::Loopback => LeftOut::OnLoopback,
        Network::Public if network != Network::Public => LeftOut::OnThePublicNetwork,
        _ if fails_lint() => LeftOut::FailsLint,
        _ => return None,
    })
}

fn start_of(card: &Settled, release: &dyn Files, size: u64) -> Result<ProbeStart> {
    let (first, mut batch) = (card.records.first, Batch::default());
    let is_read = Lines::between(release, first..first + 1, size).fill(&mut batch).map_err(VerifyError::from)?;
    let line = is_read.then(|| batch.line(0)).context("the card's probe is not in the copy")?;
    Ok(serde_json::from_slice(Envelope::split(line)?.body)?)
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Paused => "paused by the operator",
            Self::WriteSucceeds => "a write that succeeds with no key, and may really change something",
            Self::Superseded => "of a listing that has been revised since",
            Self::OlderEdition => "of an older edition of the method, which may grade the same answers differently",
            Self::OnLoopback => "probed on loopback, which needs --loopback",
            Self::OnThePublicNetwork => "probed on the public network, which --loopback rules out",
            Self::FailsLint => "of a listing that `sealgrade lint` refuses",
        })
    }
}

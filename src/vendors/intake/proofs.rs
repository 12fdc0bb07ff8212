//! Looks for a claim's token at its domain: when the claim is submitted, and whenever one of the domain's listings is
//! probed.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use sealgrade_log::Time;
use sealgrade_log::note::VerifierKey;
use sealgrade_model::guard::Network;
use sealgrade_verifier::claim::{ClaimState, PROOF_NAME, Proof, ProofStatus, RECHECK_INTERVAL, proof_token};
use sealgrade_verifier::replies::Reply;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use url::{Host, Url};

use super::web::{Web, block_on, text_of};
use crate::net::dns;
use crate::store::{Note, Sealing, Store};
use crate::workspace::settings::Settings;
use crate::workspace::{Workspace, Writer};

const AT_ONCE: usize = 16;

/// The result of checking a claim again.
pub enum Checked {
    Stands,
    /// The proof is missing, but the claim has not lapsed yet.
    Missed(String),
    Lapsed(String),
    Unknown(String),
}

/// Marks a domain whose proof was missing at an earlier check, and has not been seen since.
#[derive(Serialize, Deserialize)]
struct Missed {
    /// The `seq` of the claim's record.
    claim: u64,
    since: Time,
    looked_at: Time,
}

impl Note for Missed {
    const KIND: &str = "missed_proof";
}

/// The result of one look for a proof.
pub(super) struct ProofCheck {
    pub status: ProofStatus,
    /// What to tell a person if the proof is not present.
    pub why: String,
}

/// One claim's token, and where it should be.
struct Search {
    domain: String,
    token: String,
    proof: Proof,
    /// `None` for a proof in DNS.
    url: Option<Url>,
}

/// Looks for the proof at the domain that is the key's name. Some listing must have that domain.
pub(super) fn look_for(workspace: &Workspace, store: &Store, key: &VerifierKey, proof: Proof) -> Result<ProofCheck> {
    let settings = &workspace.settings;
    block_on(Search::new(settings, store, key, proof)?.run(settings, &Web::new(&settings.probing)?))
}

/// The domains whose proof was missing, and is now to be looked for again.
pub fn rechecks_due(store: &Store) -> Result<Vec<String>> {
    let (now, mut missed) = (store.now()?, store.notes::<Missed>()?);
    missed.retain(|(_, missed)| now >= missed.looked_at.plus_seconds(RECHECK_INTERVAL));
    Ok(missed.into_iter().map(|(domain, _)| domain).collect())
}

/// Those of the domains that have a claim to check.
pub fn claimed(store: &Store, domains: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let mut claimed = BTreeSet::new();
    for domain in domains {
        if store.company(&domain)?.claim().is_some() {
            claimed.insert(domain);
        }
    }
    Ok(claimed)
}

/// Checks the claims on the domains of listings that were just probed, and those that are due a second check. The
/// workspace is unlocked while it looks.
pub fn check_again(
    workspace: &Workspace,
    writer: &mut Writer,
    mut domains: BTreeSet<String>,
    stop: &CancellationToken,
) -> Result<Vec<(String, Checked)>> {
    writer.unlock();
    let (settings, store) = (&workspace.settings, writer.ledger.store());
    let (mut searches, mut settled) = (Vec::new(), Vec::new());
    domains.extend(rechecks_due(store)?);
    for domain in domains {
        match store.company(&domain)?.claim() {
            Some(claim) if is_probed(store, &domain)? => {
                searches.push((claim.seq, Search::new(settings, store, &claim.key, claim.proof)?))
            }
            _ => settled.extend(store.note::<Missed>(&domain)?.map(|_| domain)),
        }
    }
    if searches.is_empty() && settled.is_empty() {
        return Ok(Vec::new());
    }
    let web = &Web::new(&settings.probing)?;
    let checks =
        searches.iter().map(|(claim, search)| async move { (*claim, search, search.run(settings, web).await) });
    let mut looks: Vec<_> =
        block_on(stream::iter(checks).buffer_unordered(AT_ONCE).take_until(stop.cancelled()).collect())?;
    looks.sort_by_key(|(_, search, _)| &search.domain);
    writer.locked(|ledger| {
        ledger.seal(|sealing| {
            settled.iter().try_for_each(|domain| sealing.forget::<Missed>(domain))?;
            let mut checked = Vec::new();
            for (claim, Search { domain, .. }, look) in looks {
                // A look says nothing of a claim that has come since.
                if sealing.store.company(domain)?.claim().is_some_and(|now| now.seq == claim) {
                    checked.push((domain.clone(), record_proof_check(sealing, domain, claim, look)?));
                }
            }
            Ok(checked)
        })
    })
}

/// Whether any of the domain's listings may be sent requests.
fn is_probed(store: &Store, domain: &str) -> Result<bool> {
    for slug in store.slugs_with(domain)? {
        if store.entry(&slug)?.is_some_and(|entry| entry.may_be_probed()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn record_proof_check(sealing: &mut Sealing, domain: &str, claim: u64, look: ProofCheck) -> Result<Checked> {
    let (now, ProofCheck { status, why }) = (sealing.now, look);
    let missed = sealing.store.note::<Missed>(domain)?.filter(|missed| missed.claim == claim);
    let state = missed.map_or(ClaimState::Holds, |missed| ClaimState::MissingSince(missed.since)).after(status, now);
    match state {
        ClaimState::MissingSince(since) => sealing.remember(domain, &Missed { claim, since, looked_at: now })?,
        ClaimState::Holds | ClaimState::Lapsed => sealing.forget::<Missed>(domain)?,
    }
    Ok(match status {
        ProofStatus::Present => Checked::Stands,
        ProofStatus::Unknown => Checked::Unknown(why),
        ProofStatus::Absent if state == ClaimState::Lapsed => {
            sealing.reply(&Reply::Lapse { domain: domain.to_owned() })??;
            Checked::Lapsed(why)
        }
        ProofStatus::Absent => Checked::Missed(why),
    })
}

impl Search {
    fn new(settings: &Settings, store: &Store, key: &VerifierKey, proof: Proof) -> Result<Self> {
        let (domain, network) = (key.name(), settings.probing.network);
        let url = match proof {
            Proof::Dns => None,
            Proof::Meta => Some(home_page(network, store, domain)?),
            Proof::WellKnown => Some(home_page(network, store, domain)?.join(&format!("/.well-known/{PROOF_NAME}"))?),
        };
        Ok(Self { domain: domain.to_owned(), token: proof_token(&settings.origin, key), proof, url })
    }

    async fn run(&self, settings: &Settings, web: &Web) -> ProofCheck {
        let Self { token, proof, url: Some(url), .. } = self else { return self.in_dns(settings).await };
        let lacks = match proof {
            Proof::Meta => format!("{url} has no <meta name=\"{PROOF_NAME}\" content=\"{token}\"> in its head"),
            _ => format!("{url} has no line {token}"),
        };
        let page = web.page(url).await;
        let status = proof.status_from(&page, token);
        let why = match text_of(page) {
            Ok(_) => lacks,
            Err(why) if status == ProofStatus::Absent => format!("{lacks}, as {why}"),
            Err(why) => format!("{url}: {why}"),
        };
        ProofCheck { status, why }
    }

    async fn in_dns(&self, settings: &Settings) -> ProofCheck {
        if !matches!(Host::parse(&self.domain), Ok(Host::Domain(_))) {
            return ProofCheck {
                status: ProofStatus::Absent,
                why: "an IP address has no DNS records, so use another proof".into(),
            };
        }
        let name = format!("_{PROOF_NAME}.{}", self.domain);
        let texts =
            async { dns::texts(&dns::servers(settings.probing.network, settings.outside.dns_server)?, &name).await };
        match texts.await {
            Ok(texts) => {
                let is_shown = texts.iter().any(|text| Proof::Dns.is_shown_in(text, &self.token));
                let status = if is_shown { ProofStatus::Present } else { ProofStatus::Absent };
                ProofCheck { status, why: format!("{name} has no TXT record {}", self.token) }
            }
            Err(error) => ProofCheck { status: ProofStatus::Unknown, why: format!("{name}: {error:#}") },
        }
    }
}

/// The domain's home page. On loopback nothing listens on port 443, so the scheme and port come from a listing's site.
/// The host is always the domain.
fn home_page(network: Network, store: &Store, domain: &str) -> Result<Url> {
    if network == Network::Public {
        return Ok(Url::parse(&format!("https://{domain}/"))?);
    }
    let slugs = store.slugs_with(domain)?;
    let entries = slugs.iter().filter_map(|slug| store.entry(slug).transpose()).collect::<Result<Vec<_>, _>>()?;
    let entry = entries.iter().min_by_key(|entry| entry.delisted.is_some()).context("no listing has the domain")?;
    let site = entry.revision.listing.resolve()?.site;
    let port = site.port().map(|port| format!(":{port}")).unwrap_or_default();
    Ok(Url::parse(&format!("{}://{domain}{port}/", site.scheme()))?)
}

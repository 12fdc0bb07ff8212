//! Looks for a claim's token at its domain: when the claim is submitted, and whenever one of the domain's listings is
//! probed.

use std::collections::BTreeSet;
use std::time::Duration;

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
use crate::store::{Ledger, Note, Sealing, Store};
use crate::workspace::Workspace;
use crate::workspace::settings::Settings;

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

/// Checks the claims on the domains of listings that were just probed, and those that are due a second check.
pub fn check_again(
    workspace: &Workspace,
    ledger: &mut Ledger,
    mut domains: BTreeSet<String>,
    stop: &CancellationToken,
) -> Result<Vec<(String, Checked)>> {
    let (settings, mut searches) = (&workspace.settings, Vec::new());
    for domain in rechecks_due(ledger.store())? {
        if is_probed(ledger.store(), &domain)? {
            domains.insert(domain);
        } else {
            ledger.seal(|sealing| sealing.forget::<Missed>(&domain))?;
        }
    }
    for domain in domains {
        match ledger.store().company(&domain)?.claim() {
            Some(claim) => searches.push(Search::new(settings, ledger.store(), &claim.key, claim.proof)?),
            None if ledger.store().note::<Missed>(&domain)?.is_some() => {
                ledger.seal(|sealing| sealing.forget::<Missed>(&domain))?
            }
            None => {}
        }
    }
    if searches.is_empty() {
        return Ok(Vec::new());
    }
    let web = &Web::new(&settings.probing)?;
    // This transport's pacer has not seen the probes' last requests, so wait one interval before starting.
    let pace = Duration::try_from_secs_f64(settings.probing.requests_per_second.recip()).unwrap_or_default();
    let checks = searches.iter().map(|search| async move { (search.domain.clone(), search.run(settings, web).await) });
    let looks: Vec<_> = block_on(async {
        stop.run_until_cancelled(tokio::time::sleep(pace)).await;
        stream::iter(checks).buffered(AT_ONCE).take_until(stop.cancelled()).collect().await
    })?;
    ledger.seal(|sealing| {
        looks
            .into_iter()
            .map(|(domain, look)| record_proof_check(sealing, &domain, look).map(|checked| (domain, checked)))
            .collect()
    })
}

/// Whether any of the domain's listings may be sent requests.
fn is_probed(store: &Store, domain: &str) -> Result<bool> {
    for slug in store.slugs_with(domain)? {
        if store.entry(&slug)?.is_some_and(|entry| entry.delisted.is_none() && entry.paused.is_none()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn record_proof_check(sealing: &mut Sealing, domain: &str, ProofCheck { status, why }: ProofCheck) -> Result<Checked> {
    let (now, claim) = (sealing.now, sealing.store.company(domain)?.claim().context("the claim has gone")?.seq);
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
                why: "an address has no DNS records, so use another proof".into(),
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

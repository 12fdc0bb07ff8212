//! Fetches the token issuer's keys through its OpenID configuration. Failures are cached as well as successes, so that
//! strangers cannot cause one request for each submission.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use sealgrade_verifier::vendor_run::IssuerKey;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::web::{Web, block_on, text_of};
use crate::workspace::settings::Settings;

const KEPT_FOR: Duration = Duration::from_secs(300);
/// The shorter cache time, used after a failure or when the wanted key is absent, since the issuer may have added a
/// key.
const ASKED_AGAIN_AFTER: Duration = Duration::from_secs(60);

struct Asked {
    issuer: String,
    at: Instant,
    keys: Result<Vec<IssuerKey>, String>,
}

#[derive(Deserialize)]
struct Configuration {
    issuer: String,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<WebKey>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WebKey {
    kty: String,
    kid: String,
    n: String,
    e: String,
}

pub(super) fn key(settings: &Settings, id: &str) -> Result<Option<IssuerKey>> {
    static LAST: Mutex<Option<Asked>> = Mutex::new(None);
    // The lock is held during the fetch, so that concurrent callers share its result.
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let issuer = &settings.oidc_issuer;
    last.take_if(|asked| {
        let good_for = if matches!(asked.key(id), Ok(Some(_))) { KEPT_FOR } else { ASKED_AGAIN_AFTER };
        asked.issuer != *issuer || asked.at.elapsed() > good_for
    });
    let asked = last.get_or_insert_with(|| {
        let keys = block_on(fetch(settings)).flatten();
        let keys = keys.map_err(|error| format!("the keys of the issuer {issuer} cannot be fetched: {error:#}"));
        Asked { issuer: issuer.clone(), at: Instant::now(), keys }
    });
    asked.key(id)
}

impl Asked {
    fn key(&self, id: &str) -> Result<Option<IssuerKey>> {
        Ok(self.keys.as_ref().map_err(|why| anyhow!("{why}"))?.iter().find(|key| key.kid == id).cloned())
    }
}

async fn fetch(settings: &Settings) -> Result<Vec<IssuerKey>> {
    let (web, named) = (Web::new(&settings.probing)?, &settings.oidc_issuer);
    let Configuration { issuer, jwks_uri } = json(&web, &format!("{named}/.well-known/openid-configuration")).await?;
    ensure!(issuer.trim_end_matches('/') == named, "its configuration names a different issuer");
    let KeySet { keys } = json(&web, &jwks_uri).await?;
    let rsa = keys.into_iter().filter(|key| key.kty == "RSA");
    Ok(rsa.map(|WebKey { kid, n, e, .. }| IssuerKey { e, issuer: issuer.clone(), kid, n }).collect())
}

async fn json<T: DeserializeOwned>(web: &Web, url: &str) -> Result<T> {
    let text = text_of(web.page(&Url::parse(url)?).await).map_err(anyhow::Error::msg)?;
    serde_json::from_str(&text).ok().context("its answer is not the JSON that OpenID Connect specifies")
}

//! The service that gives a GitHub Actions job its OIDC token. The job's request secret is sent only to the URL that
//! the runner names: redirects are not followed.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sealgrade_log::Digest;
use sealgrade_model::http::Method;
use sealgrade_verifier::vendor_run::{Attestation, Token};
use serde::Deserialize;
use url::Url;

use crate::net::remote::{network_of, session_for};
use crate::net::transport::{Outgoing, Session};

const URL: &str = "ACTIONS_ID_TOKEN_REQUEST_URL";
const SECRET: &str = "ACTIONS_ID_TOKEN_REQUEST_TOKEN";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_ANSWER: usize = 64 << 10;

pub struct TokenService {
    url: Url,
    secret: String,
    session: Session,
}

#[derive(Deserialize)]
struct Issued {
    value: String,
}

impl TokenService {
    pub fn from_environment(ca_file: Option<&Path>) -> Result<Self> {
        let variable = |name| {
            std::env::var(name).ok().filter(|value| !value.trim().is_empty()).with_context(|| {
                format!(
                    "{name} is not set: --github works in a GitHub Actions job with the permission `id-token: write`"
                )
            })
        };
        let (url, secret) = (Url::parse(&variable(URL)?).context(URL)?, variable(SECRET)?);
        let session = session_for(network_of(&url).context(URL)?, ca_file)?;
        Ok(Self { url, secret, session })
    }

    pub async fn attest(&self, bundle: Digest) -> Result<Attestation> {
        let mut url = self.url.clone();
        url.query_pairs_mut().append_pair("audience", &bundle.to_string());
        let headers = vec![
            ("Accept".into(), "application/json".into()),
            ("Authorization".into(), format!("Bearer {}", self.secret.trim())),
        ];
        let cleared = self.session.clear(url.as_str()).await?;
        let request = Outgoing { method: Method::Get, url: url.into(), headers, body: None };
        let mut response = self.session.send(cleared, request, TIME_LIMIT).await?;
        ensure!(response.status == 200, "it answered with the status {}", response.status);
        let body = response.body.at_most(MAX_ANSWER).await?.context("its answer is larger than 64 KiB")?;
        let Issued { value: token } = serde_json::from_slice(&body).ok().context("its answer holds no token")?;
        Token::parse(&token)?;
        Ok(Attestation::Github { token })
    }
}

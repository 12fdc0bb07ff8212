//! The GETs that intake makes. They go through the workspace's address guard, and share one pacer across the process.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use sealgrade_model::edition::Edition;
use sealgrade_model::http::Method;
use url::Url;

use crate::net::transport::{self, Failure, Incoming, Outgoing, Transport};
use crate::workspace::settings::Probing;

const MAX_REDIRECTS: usize = 5;
const MAX_BODY: usize = 1 << 20;
/// The time limit for one GET, including its redirects and its waits for pacing.
const WITHIN: Duration = Duration::from_secs(20);

pub(super) struct Web(Transport);

#[derive(Debug, thiserror::Error)]
pub(super) enum Miss {
    #[error("it answers with status {0}")]
    Status(u16),
    #[error("it redirects off the domain")]
    Elsewhere,
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    Redirects,
    #[error("no answer came in time")]
    Late,
    #[error(transparent)]
    Failed(#[from] Failure),
}

/// Must not be called from a thread that is running async tasks.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

impl Web {
    pub fn new(probing: &Probing) -> Result<Self> {
        static SHARED: Mutex<Option<(Probing, Transport)>> = Mutex::new(None);
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, transport)) = shared.as_ref().filter(|(made_for, _)| made_for == probing) {
            return Ok(Self(transport.clone()));
        }
        let transport = Transport::new(transport::Settings {
            network: probing.network,
            requests_per_second: probing.requests_per_second,
            ca_file: probing.ca_file.clone(),
            user_agent: probing.user_agent(),
        })?;
        *shared = Some((probing.clone(), transport.clone()));
        Ok(Self(transport))
    }

    /// The first `MAX_BODY` bytes of a 200 response's body. A redirect is followed only to the same host, or to `www.`
    /// plus that host.
    pub async fn text(&self, url: &Url) -> Result<String, Miss> {
        tokio::time::timeout(WITHIN, self.follow(url)).await.map_err(|_| Miss::Late)?
    }

    async fn follow(&self, first: &Url) -> Result<String, Miss> {
        let (session, mut url) = (self.0.session(), first.clone());
        for _ in 0..=MAX_REDIRECTS {
            let headers = vec![("Cache-Control".into(), "no-cache".into())];
            let request = Outgoing { method: Method::Get, url: url.to_string(), headers, body: None };
            let Incoming { status, headers, mut body, .. } =
                session.send(session.clear(url.as_str()).await?, request, WITHIN).await?;
            let header = |wanted: &str| headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| &**value);
            if status == 200 {
                let mut bytes = Vec::new();
                while bytes.len() < MAX_BODY
                    && let Some(piece) = body.chunk().await?
                {
                    bytes.extend_from_slice(&piece);
                }
                bytes.truncate(MAX_BODY);
                return Ok(sealgrade_readers::text::decode(Edition::CURRENT, &bytes, header("content-type"))
                    .unwrap_or_default()
                    .into_owned());
            }
            let next = header("location").filter(|_| matches!(status, 301..=303 | 307 | 308));
            url = next.and_then(|next| url.join(next).ok()).ok_or(Miss::Status(status))?;
            let host = url.host_str();
            if host != first.host_str() && host.and_then(|host| host.strip_prefix("www.")) != first.host_str() {
                return Err(Miss::Elsewhere);
            }
        }
        Err(Miss::Redirects)
    }
}

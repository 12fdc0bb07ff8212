//! One request with its redirects followed, for everything but a probe. A probe seals each hop, so its procedure follows
//! redirects itself.

use std::time::Duration;

use sealgrade_model::http::Method;
use url::Url;

use super::transport::{Failure, Incoming, Outgoing, Session};

const MAX_REDIRECTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Failed(#[from] Failure),
    /// The caller's own rule refused a redirect, with these words.
    #[error("it redirects {0}")]
    RedirectRefused(String),
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    TooManyRedirects,
}

/// Sends a GET, or a POST if there is a body, and returns the last URL with its response.
///
/// Every hop passes the session's address guard, and has `within` for itself. A redirect must also pass
/// `check_redirect`. A POST follows only the redirects that preserve the method.
pub async fn fetch(
    session: &Session,
    mut url: Url,
    body: Option<&[u8]>,
    within: Duration,
    check_redirect: impl Fn(&Url) -> Result<(), String>,
) -> Result<(Url, Incoming), FetchError> {
    let (method, followed): (_, &[u16]) =
        if body.is_some() { (Method::Post, &[307, 308]) } else { (Method::Get, &[301, 302, 303, 307, 308]) };
    for _ in 0..=MAX_REDIRECTS {
        // A cache could serve a proof that has been removed, or a mix of files from two releases.
        let headers = vec![("Cache-Control".into(), "no-cache".into())];
        let request = Outgoing { method, url: url.to_string(), headers, body: body.map(<[u8]>::to_vec) };
        let response = session.send(session.clear(url.as_str()).await?, request, within).await?;
        match response.header("location").and_then(|location| url.join(location).ok()) {
            Some(next) if followed.contains(&response.status) => url = next,
            _ => return Ok((url, response)),
        }
        check_redirect(&url).map_err(FetchError::RedirectRefused)?;
    }
    Err(FetchError::TooManyRedirects)
}

//! A client for a server that the user has named, such as a published site or a witness. Requests go through the guard,
//! restricted to the network (public or loopback) of the server's URL. So a public server cannot redirect to this
//! machine, and a loopback server cannot redirect to the internet.

use std::path::Path;
use std::time::Duration;

use sealgrade_model::guard::{Network, Refusal};
use sealgrade_model::http::Method;
use url::Url;

use crate::net::transport::{self, Failure, Incoming, Outgoing, Session, SetupError, Transport};

/// The header that our own server adds to a 503 to say that it has no release to serve.
pub const NO_RELEASE: (&str, &str) = ("sealgrade-release", "none");
/// How long to wait before each retry after a transient failure.
pub const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
const MAX_REDIRECTS: usize = 5;

pub struct Remote {
    base: Url,
    session: Session,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error(transparent)]
    Failed(#[from] Failure),
    #[error("it redirects to a URL that is refused: {0}")]
    Guarded(Refusal),
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    Redirects,
}

/// The loopback network for a loopback URL, and the public one for any other that the guard lets through.
pub fn network_of(url: &Url) -> Result<Network, Refusal> {
    match Network::Loopback.check_url(url) {
        Ok(()) => Ok(Network::Loopback),
        Err(Refusal::NotLoopback) => Network::Public.check_url(url).map(|()| Network::Public),
        Err(refusal) => Err(refusal),
    }
}

/// The URL with a final slash, so that relative paths resolve under it.
pub fn as_folder(mut url: Url) -> Url {
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    url.set_query(None);
    url.set_fragment(None);
    url
}

impl Remote {
    pub fn new(url: &Url, ca_file: Option<&Path>) -> Result<Self, SetupError> {
        let transport = Transport::new(transport::Settings {
            network: network_of(url).unwrap_or(Network::Public),
            requests_per_second: 0.0,
            ca_file: ca_file.map(Path::to_owned),
            user_agent: concat!("sealgrade/", env!("CARGO_PKG_VERSION")).into(),
        })?;
        Ok(Self { base: as_folder(url.clone()), session: transport.session() })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }

    /// Sends a GET, or a POST if there is a body. A POST follows only redirects that preserve the method. `within` is
    /// the time limit for each hop.
    pub async fn ask(&self, path: &str, body: Option<&[u8]>, within: Duration) -> Result<Incoming, RemoteError> {
        let (method, followed): (_, &[u16]) =
            if body.is_some() { (Method::Post, &[307, 308]) } else { (Method::Get, &[301, 302, 303, 307, 308]) };
        let network = network_of(&self.base).unwrap_or(Network::Public);
        let mut url = self.url(path);
        for _ in 0..=MAX_REDIRECTS {
            // Bypass caches, which could otherwise serve a mix of files from two releases.
            let headers = vec![("Cache-Control".into(), "no-cache".into())];
            let request = Outgoing { method, url: url.to_string(), headers, body: body.map(<[u8]>::to_vec) };
            let response = self.session.send(self.session.clear(url.as_str()).await?, request, within).await?;
            let location = response.headers.iter().find(|(name, _)| name == "location");
            match location.and_then(|(_, location)| url.join(location).ok()) {
                Some(next) if followed.contains(&response.status) => url = next,
                _ => return Ok(response),
            }
            network.check_url(&url).map_err(RemoteError::Guarded)?;
        }
        Err(RemoteError::Redirects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_implies_its_network() {
        let cases = [
            ("http://127.0.0.1:8000/site", Ok(Network::Loopback)),
            ("https://grades.localhost", Ok(Network::Loopback)),
            ("https://grades.example/site/", Ok(Network::Public)),
            ("http://grades.example", Err(Refusal::NotHttps)),
            ("https://10.0.0.1", Err(Refusal::PrivateAddress)),
            ("https://me:secret@grades.example", Err(Refusal::UserInfo)),
            ("file:///site", Err(Refusal::NotHttp)),
        ];
        for (url, want) in cases {
            assert_eq!(network_of(&url.parse().unwrap()), want, "{url}");
        }
    }
}

//! A client for a server that the user has named, such as a published site or a witness. Requests go through the guard,
//! restricted to the network (public or loopback) of the server's URL. So a public server cannot redirect to this
//! machine, and a loopback server cannot redirect to the internet.

use std::path::Path;
use std::time::Duration;

use sealgrade_model::guard::{Network, Refusal};
use url::Url;

use super::transport::{self, Incoming, Session, SetupError, Transport};
use super::{FetchError, fetch};

/// The header that our own server adds to a 503 to say that it has no release to serve.
pub const NO_RELEASE: (&str, &str) = ("sealgrade-release", "none");
/// How long to wait before each retry after a transient failure.
pub const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

pub struct Remote {
    base: Url,
    session: Session,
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

/// A session with no pacing, which names only the program in its User-Agent.
pub fn session_for(network: Network, ca_file: Option<&Path>) -> Result<Session, SetupError> {
    let (ca_file, user_agent) = (ca_file.map(Path::to_owned), concat!("sealgrade/", env!("CARGO_PKG_VERSION")).into());
    Ok(Transport::new(transport::Settings {
        network,
        requests_per_second: 0.0,
        for_a_stranger: None,
        reroutes: Default::default(),
        ca_file,
        user_agent,
    })?
    .session())
}

impl Remote {
    pub fn new(url: &Url, ca_file: Option<&Path>) -> Result<Self, SetupError> {
        Ok(Self {
            base: as_folder(url.clone()),
            session: session_for(network_of(url).unwrap_or(Network::Public), ca_file)?,
        })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }

    /// Sends a GET, or a POST if there is a body. `within` is the time limit for each hop.
    pub async fn ask(&self, path: &str, body: Option<&[u8]>, within: Duration) -> Result<Incoming, FetchError> {
        let network = network_of(&self.base).unwrap_or(Network::Public);
        let check = |url: &Url| network.check_url(url).map_err(|why| format!("to a URL that is refused: {why}"));
        Ok(fetch(&self.session, self.url(path), body, within, check).await?.1)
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

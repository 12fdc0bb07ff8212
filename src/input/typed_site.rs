//! A site's address as a person types or pastes it.

use sealgrade_model::guard::{Network, Refusal};
use url::Url;

const MAX_BYTES: usize = 2000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSite {
    #[error("that is not a site's address: give a host name or a URL, such as acme.example")]
    Malformed,
    #[error("this server does not visit that address: {0}")]
    Guarded(#[from] Refusal),
}

/// Adds the network's usual scheme, if none was typed.
pub fn with_scheme(typed: &str, network: Network) -> String {
    let (typed, scheme) = (typed.trim(), if network == Network::Loopback { "http" } else { "https" });
    // A later `://`, as in a query, belongs to another URL.
    let has_scheme = typed.split_once("://").is_some_and(|(start, _)| !start.contains(['/', '?', '#']));
    if has_scheme { typed.to_owned() } else { format!("{scheme}://{typed}") }
}

/// The root of the site that a stranger named. The path and the query are dropped, since they may hold a secret, or make a
/// request that does something.
pub fn root(typed: &str, network: Network) -> Result<Url, NoSite> {
    let url = Some(typed)
        .filter(|typed| typed.len() <= MAX_BYTES)
        .and_then(|typed| Url::parse(&with_scheme(typed, network)).ok());
    let mut url = url.ok_or(NoSite::Malformed)?;
    if network == Network::Public && url.scheme() == "http" {
        url.set_scheme("https").map_err(|()| NoSite::Malformed)?;
    }
    network.check_url(&url)?;
    let host = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
    let mut root = url.join("/").map_err(|_| NoSite::Malformed)?;
    root.set_host(Some(&host)).map_err(|_| NoSite::Malformed)?;
    // The host has changed, if only by its dots.
    Ok(network.check_url(&root).map(|()| root)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_root_of_a_public_site_is_kept() {
        let cases = [
            (" Acme.Example. ", Ok("https://acme.example/")),
            ("http://acme.example/v1/send?key=1#top", Ok("https://acme.example/")),
            ("HTTPS://acme.example:8443/docs", Ok("https://acme.example:8443/")),
            ("acme.example/go?to=https://other.example", Ok("https://acme.example/")),
            ("bücher.example", Ok("https://xn--bcher-kva.example/")),
            ("", Err(NoSite::Malformed)),
            ("my site", Err(NoSite::Malformed)),
            ("ada@acme.example", Err(Refusal::UserInfo.into())),
            ("ftp://acme.example", Err(Refusal::NotHttps.into())),
            ("localhost:8080", Err(Refusal::PrivateName.into())),
            ("http://10.0.0.1/", Err(Refusal::PrivateAddress.into())),
            ("0x7f.1", Err(Refusal::PrivateAddress.into())),
            ("[::1]", Err(Refusal::PrivateAddress.into())),
        ];
        for (typed, wanted) in cases {
            assert_eq!(root(typed, Network::Public).map(String::from), wanted.map(String::from), "{typed}");
        }
        assert!(root("localhost..", Network::Public).is_err() && root("127.0.0.1..", Network::Public).is_err());
        assert_eq!(root("acme.example", Network::Loopback), Err(Refusal::NotLoopback.into()));
    }
}

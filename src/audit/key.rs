//! Finds the operator's key for an auditor who gave none. It never comes from the site, whose host could swap it.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use sealgrade_log::note::VerifierKey;
use sealgrade_model::guard::Network;
use serde::Serialize;
use url::Url;

use crate::input::text;
use crate::net::{dns, key_record, remote};
use crate::publish::mirror::{MirrorError, Site};
use crate::system::files;

const MAX_KEY_FILE: usize = 4096;
const MEND: &str = "get the key from the operator, and pass it with --key";

#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "key_source", content = "key_record")]
pub enum KeySource {
    Flag,
    Pinned,
    /// With the name of the TXT record.
    Dns(String),
}

/// `None` before the first audit.
pub(super) fn pinned(path: &Path) -> Result<Option<VerifierKey>> {
    let file = match files::read(path, MAX_KEY_FILE) {
        Err(error) if matches!(error.source.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        file => file?,
    };
    let parse = || anyhow::Ok(text::decode_file(&file)?.parse()?);
    parse().map(Some).with_context(|| format!("the key pinned in {} is damaged, so pass it with --key", path.display()))
}

pub(super) fn from_dns(site: &Site, dns_server: Option<SocketAddr>) -> Result<(VerifierKey, KeySource)> {
    let url = Url::parse(&site.url(""))?;
    let network = remote::network_of(&url)?;
    let signed = site.checkpoint()?.ok_or_else(|| MirrorError::NoRelease(url.to_string()))?;
    let origin = &signed.unverified().origin;
    let asked = dns_server.map_or(network, |server| if server.ip().is_loopback() { network } else { Network::Public });
    let servers = dns::servers(asked, dns_server).map_err(|_| {
        anyhow!("there is no DNS server to ask for this site's key: name one with --dns-server, or {MEND}")
    })?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;

    let (own, named) = (url.domain().unwrap_or_default().trim_end_matches('.'), key_record::host_of(origin));
    let hosts = hosts_to_ask(network, own, named);
    for name in hosts.iter().map(|host| key_record::name(host)) {
        let texts = runtime.block_on(dns::texts(&servers, &name));
        let texts = texts.with_context(|| format!("cannot look up {name}: try again, or {MEND}"))?;
        let keys: Vec<_> = texts.iter().filter_map(|text| key_record::key_in(text)).collect();
        // One host may have several logs, and two keys during a hand-over. A key that fits none still decides: the release
        // is then refused.
        let fit = |key: &&VerifierKey| (signed.verify(key).is_err(), key.name() != origin);
        if let Some(key) = keys.iter().min_by_key(fit) {
            return Ok((key.clone(), KeySource::Dns(name)));
        }
    }
    if !hosts.contains(&named) {
        bail!(
            "{own} publishes no key in DNS. The site says that its log is {origin}, but a site that was taken over could \
             name any domain. If that is the operator's, take the key from the TXT record {}, and pass it with --key",
            key_record::name(named)
        );
    }
    bail!("there is no key in the TXT record {}: {MEND}", key_record::name(named))
}

/// `own` is the host that the auditor named. `named` is the host of the log's origin, which is only the site's word, so it
/// counts only where it is above `own`, or where the site is on the auditor's own machine.
fn hosts_to_ask<'h>(network: Network, own: &'h str, named: &'h str) -> Vec<&'h str> {
    match network {
        Network::Loopback => vec![named],
        Network::Public if own.ends_with(&format!(".{}", named.to_ascii_lowercase())) => vec![own, named],
        Network::Public if own.eq_ignore_ascii_case(named) => vec![named],
        Network::Public => Vec::from_iter((!own.is_empty()).then_some(own)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_cannot_name_the_domain_that_vouches_for_it() {
        let cases: [(_, _, &[&str]); 6] = [
            ("grades.example", "Grades.example", &["Grades.example"]),
            ("www.grades.example", "grades.example", &["www.grades.example", "grades.example"]),
            ("grades.example", "evil.example", &["grades.example"]),
            ("grades.example", "evil.grades.example", &["grades.example"]),
            ("upgrades.example", "grades.example", &["upgrades.example"]),
            ("", "grades.example", &[]),
        ];
        for (own, named, asked) in cases {
            assert_eq!(hosts_to_ask(Network::Public, own, named), asked, "{own} names {named}");
        }
    }
}

//! Who sent a request, and where they think this server is.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode};
use ipnet::IpNet;
use url::Url;

use super::Problem;

/// The address by which limits know a client. For IPv6 it is the /64 prefix, because one subscriber has a whole /64.
pub(super) fn client(caller: IpAddr) -> IpAddr {
    match caller.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// The URL of the site's root as the request's `Host` has it, which is right behind a proxy too.
pub(super) fn site_url(headers: &HeaderMap, base_url: Option<&Url>) -> Result<Url, Problem> {
    let scheme = if text(headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let asked = text(headers, HOST.as_str()).and_then(|host| Url::parse(&format!("{scheme}://{host}/")).ok());
    let asked = asked.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "The Host header names no host."))?;
    Ok(base_url.filter(|base| base.authority() == asked.authority()).cloned().unwrap_or(asked))
}

pub(super) fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

/// The caller's address, if the request has come through proxies that the operator trusts.
///
/// Each proxy appends the address of its own caller to `X-Forwarded-For`. So the client is the last address that is not
/// a trusted proxy. Anything before that was supplied by the client, and cannot be trusted.
pub(super) fn caller(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
    let mut caller = peer.to_canonical();
    while trusted.iter().any(|proxy| proxy.contains(&caller))
        && let Some(before) = hops.next().and_then(address)
    {
        caller = before.to_canonical();
    }
    caller
}

/// Parses one entry of `X-Forwarded-For`. Some proxies add the port.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| hop.parse().ok().map(|with_port: SocketAddr| with_port.ip()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_says_who_called() {
        let trusted = ["127.0.0.1/32", "10.0.0.0/8"].map(|network| network.parse().unwrap());
        let cases: [(_, &[&str], _); 7] = [
            ("192.0.2.1", &["192.0.2.9"], "192.0.2.1"),
            ("127.0.0.1", &[], "127.0.0.1"),
            ("::ffff:127.0.0.1", &["192.0.2.9"], "192.0.2.9"),
            ("127.0.0.1", &["192.0.2.8, 192.0.2.9"], "192.0.2.9"),
            ("127.0.0.1", &["192.0.2.8", "192.0.2.9:443, 10.1.1.1"], "192.0.2.9"),
            ("127.0.0.1", &["nonsense, [2001:db8::1]:80"], "2001:db8::1"),
            ("127.0.0.1", &["192.0.2.8, unknown"], "127.0.0.1"),
        ];
        for (peer, lines, wanted) in cases {
            let named = |line: &&str| ("x-forwarded-for".parse().unwrap(), line.parse().unwrap());
            let headers: HeaderMap = lines.iter().map(named).collect();
            assert_eq!(caller(peer.parse().unwrap(), &headers, &trusted).to_string(), wanted, "{peer}, {lines:?}");
        }
    }
}

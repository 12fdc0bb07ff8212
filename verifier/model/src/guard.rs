//! The address guard: where a probe may connect. A URL is checked before its host is resolved, the resolved addresses
//! are checked too, and only those exact addresses are dialed.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// Which addresses a workspace dials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Network {
    /// Only https, to public addresses.
    Public,
    /// Only this machine, by http or https.
    Loopback,
}

/// Why the guard refused. The messages are constant and quote no input, so they can be sealed and shown anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the public network takes only https URLs")]
    NotHttps,
    #[error("the URL is neither http nor https")]
    NotHttp,
    #[error("the URL holds a user name or a password")]
    UserInfo,
    #[error("the host has no address")]
    NoAddress,
    #[error("the host's name can never be public")]
    PrivateName,
    #[error("the host has an address that is not public")]
    PrivateAddress,
    #[error("the loopback network takes only localhost, 127.0.0.0/8 and ::1")]
    NotLoopback,
}

impl Network {
    /// Checks a URL without resolving its host. A host name that passes must still pass [`Self::check_addresses`].
    pub fn check_url(self, url: &Url) -> Result<(), Refusal> {
        match (self, url.scheme()) {
            (_, "https") | (Self::Loopback, "http") => {}
            (Self::Public, _) => return Err(Refusal::NotHttps),
            (Self::Loopback, _) => return Err(Refusal::NotHttp),
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Refusal::UserInfo);
        }
        // For http and https, the URL parser has already turned every notation of an IP literal into an address.
        match url.host().ok_or(Refusal::NoAddress)? {
            Host::Ipv4(address) => self.check_addresses(&[address.into()]),
            Host::Ipv6(address) => self.check_addresses(&[address.into()]),
            Host::Domain(name) => self.check_name(name.strip_suffix('.').unwrap_or(name)),
        }
    }

    /// For the one request that may go unencrypted: a scan's GET of its site's `http://` root.
    pub fn check_plain_root(self, url: &Url) -> Result<(), Refusal> {
        let mut secure = url.clone();
        let is_root = url.scheme() == "http" && url.path() == "/" && url.query().is_none();
        self.check_url(if is_root && secure.set_scheme("https").is_ok() { &secure } else { url })
    }

    /// Checks all the addresses that a host resolved to. If one is bad, all are refused.
    pub fn check_addresses(self, addresses: &[IpAddr]) -> Result<(), Refusal> {
        match self {
            _ if addresses.is_empty() => Err(Refusal::NoAddress),
            Self::Public if !addresses.iter().all(is_public) => Err(Refusal::PrivateAddress),
            Self::Loopback if !addresses.iter().all(IpAddr::is_loopback) => Err(Refusal::NotLoopback),
            _ => Ok(()),
        }
    }

    fn check_name(self, name: &str) -> Result<(), Refusal> {
        let top_label = name.rsplit('.').next().unwrap_or(name);
        // A single-label name counts as private, because a resolver would append the machine's own search domains.
        let private = top_label == name || top_label.is_empty() || PRIVATE_TOP_LABELS.contains(&top_label);
        match self {
            Self::Public if private => Err(Refusal::PrivateName),
            Self::Loopback if top_label != "localhost" => Err(Refusal::NotLoopback),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Public => "public",
            Self::Loopback => "loopback",
        })
    }
}

/// IANA's special-use names, and those that ICANN reserves for private networks. `example` and `test` are left to the
/// resolver, so that the example listings in documentation pass `lint`.
const PRIVATE_TOP_LABELS: [&str; 10] =
    ["alt", "arpa", "corp", "home", "internal", "invalid", "local", "localdomain", "localhost", "onion"];

/// All of IANA's IPv4 special-purpose registry (no vendor serves from its few routable blocks), and multicast.
const SPECIAL_V4: [Ipv4Net; 19] = [
    v4([0, 0, 0, 0], 8),
    v4([10, 0, 0, 0], 8),
    v4([100, 64, 0, 0], 10),
    v4([127, 0, 0, 0], 8),
    // Not in IANA's registry, but on Azure this address reaches the virtual machine's host.
    v4([168, 63, 129, 16], 32),
    v4([169, 254, 0, 0], 16),
    v4([172, 16, 0, 0], 12),
    v4([192, 0, 0, 0], 24),
    v4([192, 0, 2, 0], 24),
    v4([192, 31, 196, 0], 24),
    v4([192, 52, 193, 0], 24),
    v4([192, 88, 99, 0], 24),
    v4([192, 168, 0, 0], 16),
    v4([192, 175, 48, 0], 24),
    v4([198, 18, 0, 0], 15),
    v4([198, 51, 100, 0], 24),
    v4([203, 0, 113, 0], 24),
    v4([224, 0, 0, 0], 4),
    v4([240, 0, 0, 0], 4),
];

/// The only IPv6 block that is allocated for public hosts.
const GLOBAL_V6: Ipv6Net = v6([0x2000, 0, 0], 3);

/// The special-purpose blocks inside [`GLOBAL_V6`]. The first includes Teredo.
const SPECIAL_V6: [Ipv6Net; 4] =
    [v6([0x2001, 0, 0], 23), v6([0x2001, 0xdb8, 0], 32), v6([0x2620, 0x4f, 0x8000], 48), v6([0x3fff, 0, 0], 20)];

const fn v4([a, b, c, d]: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

const fn v6([a, b, c]: [u16; 3], prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, c, 0, 0, 0, 0, 0), prefix)
}

fn is_public(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|block| block.contains(address)),
        IpAddr::V6(address) => match carried_v4(address) {
            Some(carried) => is_public(&carried.into()),
            None => GLOBAL_V6.contains(address) && !SPECIAL_V6.iter().any(|block| block.contains(address)),
        },
    }
}

/// The IPv4 address embedded in a mapped, NAT64 or 6to4 address, which is where its packets end up. Such addresses are
/// not refused outright, because on an IPv6-only machine every IPv4 vendor resolves to one.
fn carried_v4(address: &Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Network::{Loopback, Public};
    use super::Refusal::*;
    use super::*;

    fn check(network: Network, addresses: &str) -> Result<(), Refusal> {
        let addresses: Vec<IpAddr> = addresses.split_whitespace().map(|text| text.parse().unwrap()).collect();
        network.check_addresses(&addresses)
    }

    #[test]
    fn every_special_range_is_refused_up_to_its_edges_and_no_further() {
        // A range's first and last address, then its public neighbours.
        let ranges = [
            ("0.0.0.0 0.255.255.255", "1.0.0.0"),
            ("10.0.0.0 10.255.255.255", "9.255.255.255 11.0.0.0"),
            ("100.64.0.0 100.127.255.255", "100.63.255.255 100.128.0.0"),
            ("127.0.0.0 127.255.255.255", "126.255.255.255 128.0.0.0"),
            ("168.63.129.16", "168.63.129.15 168.63.129.17"),
            ("169.254.0.0 169.254.255.255", "169.253.255.255 169.255.0.0"),
            ("172.16.0.0 172.31.255.255", "172.15.255.255 172.32.0.0"),
            ("192.0.0.0 192.0.0.255", "191.255.255.255 192.0.1.0"),
            ("192.0.2.0 192.0.2.255", "192.0.1.255 192.0.3.0"),
            ("192.31.196.0 192.31.196.255", "192.31.195.255 192.31.197.0"),
            ("192.52.193.0 192.52.193.255", "192.52.192.255 192.52.194.0"),
            ("192.88.99.0 192.88.99.255", "192.88.98.255 192.88.100.0"),
            ("192.168.0.0 192.168.255.255", "192.167.255.255 192.169.0.0"),
            ("192.175.48.0 192.175.48.255", "192.175.47.255 192.175.49.0"),
            ("198.18.0.0 198.19.255.255", "198.17.255.255 198.20.0.0"),
            ("198.51.100.0 198.51.100.255", "198.51.99.255 198.51.101.0"),
            ("203.0.113.0 203.0.113.255", "203.0.112.255 203.0.114.0"),
            ("224.0.0.0 239.255.255.255 240.0.0.0 255.255.255.255", "223.255.255.255"),
            (":: ::1 64:ff9b:1:: 64:ff9b:1:* 100:: 100:0:0:1:: 1fff:ffff:ffff:*", "2000::"),
            ("2001:: 2001:2:: 2001:10:: 2001:20:: 2001:1ff:ffff:*", "2000:ffff:ffff:* 2001:200::"),
            ("2001:db8:: 2001:db8:ffff:*", "2001:db7:ffff:* 2001:db9::"),
            ("2620:4f:8000:: 2620:4f:8000:*", "2620:4f:7fff:* 2620:4f:8001::"),
            ("3fff:: 3fff:fff:ffff:*", "3ffd:ffff:ffff:* 3fff:1000::"),
            ("4000:: 5f00:: 5f00:ffff:ffff:* fc00:: fdff:ffff:ffff:*", "3fff:ffff:ffff:*"),
            ("fe80:: febf:ffff:ffff:* fec0:: ff00:: ffff:ffff:ffff:*", "2a00::1"),
        ];
        let spell = |text: &str| text.replace('*', "ffff:ffff:ffff:ffff:ffff");
        for (inside, outside) in ranges {
            for address in spell(inside).split(' ') {
                assert_eq!(check(Public, address), Err(PrivateAddress), "{address}");
            }
            assert_eq!(check(Public, &spell(outside)), Ok(()), "{outside}");
        }
    }

    #[test]
    fn ipv4_inside_ipv6_is_no_way_round() {
        let cases = [
            ("mapped", "::ffff:127.0.0.1", "::ffff:8.8.8.8", Ok(())),
            ("NAT64", "64:ff9b::169.254.0.1", "64:ff9b::8.8.8.8", Ok(())),
            ("6to4", "2002:c0a8:101::1", "2002:808:808::1", Ok(())),
            ("compatible", "::10.0.0.1", "::8.8.8.8", Err(PrivateAddress)),
            ("translated", "::ffff:0:10.0.0.1", "::ffff:0:8.8.8.8", Err(PrivateAddress)),
            ("local NAT64", "64:ff9b:1::10.0.0.1", "64:ff9b:1::8.8.8.8", Err(PrivateAddress)),
            ("Teredo", "2001:0:808:808::80ff:fffe", "2001:0:808:808::f7f7:f7f7", Err(PrivateAddress)),
        ];
        for (kind, private, public, expected) in cases {
            assert_eq!(check(Public, private), Err(PrivateAddress), "{kind}");
            assert_eq!(check(Public, public), expected, "{kind}");
        }
    }

    #[test]
    fn one_bad_address_refuses_the_whole_answer() {
        let cases = [
            (Public, "8.8.8.8 2a00::1", Ok(())),
            (Public, "8.8.8.8 10.0.0.1 2a00::1", Err(PrivateAddress)),
            (Public, "8.8.8.8 ::1", Err(PrivateAddress)),
            (Public, "", Err(NoAddress)),
            (Loopback, "127.0.0.1 127.255.0.9 ::1", Ok(())),
            (Loopback, "127.0.0.1 8.8.8.8", Err(NotLoopback)),
            (Loopback, "", Err(NoAddress)),
        ];
        for (network, addresses, expected) in cases {
            assert_eq!(check(network, addresses), expected, "{network}: {addresses}");
        }
    }

    fn assert_urls(network: Network, cases: &[(&str, Result<(), Refusal>)]) {
        for (urls, expected) in cases {
            for url in urls.split(' ') {
                assert_eq!(network.check_url(&Url::parse(url).unwrap()), *expected, "{url}");
            }
        }
    }

    #[test]
    fn the_public_network_takes_https_to_hosts_that_can_be_public() {
        let cases = [
            ("https://acme.example HTTPS://API.Acme.test.:8443/a@b https://localhost.acme.example", Ok(())),
            ("https://8.8.8.8 https://0x8080808 https://[2a00::1]:444 https://bücher.example", Ok(())),
            ("http://acme.example wss://acme.example file:///notes data:,x", Err(NotHttps)),
            ("https://me@acme.example https://:word@acme.example https://acme.example@10.0.0.1", Err(UserInfo)),
            ("https://127.1 https://0x7f.1 https://0177.0.0.1 https://2130706433 https://0", Err(PrivateAddress)),
            ("https://127.0.0.1. https://%31%30.0.0.1 https://①②⑦。0。0。1", Err(PrivateAddress)),
            ("https://[::1] https://[::FFFF:7f00:1] https://10.0.0.1\\@acme.example", Err(PrivateAddress)),
            ("https://localhost https://LocalHost. https://a.b.localhost https://a.localhost..", Err(PrivateName)),
            ("https://wiki https://wiki. https://printer.local https://db.internal.", Err(PrivateName)),
            ("https://nas.home.arpa https://a.invalid https://a.onion https://a.localdomain", Err(PrivateName)),
        ];
        assert_urls(Public, &cases);
    }

    #[test]
    fn the_loopback_network_takes_this_machine_alone() {
        let cases = [
            ("http://localhost:8080 https://API.acme.localhost. http://127.9.9.9 http://0x7f.1 http://[::1]", Ok(())),
            ("https://acme.example http://notlocalhost http://localhost.acme.example", Err(NotLoopback)),
            ("http://0.0.0.0 http://128.0.0.0 http://10.0.0.1 http://[::] http://[::ffff:7f00:1]", Err(NotLoopback)),
            ("ftp://localhost ws://localhost", Err(NotHttp)),
            ("http://me:word@localhost", Err(UserInfo)),
        ];
        assert_urls(Loopback, &cases);
    }
}

//! The names under which a scan looks a site up in registries and indexes (docs/lookups.md).

use url::Url;

use crate::listing::Listing;

#[derive(Clone, Copy)]
pub struct SiteName<'a> {
    /// The site's registrable domain.
    pub domain: &'a str,
    /// That domain's first label.
    pub name: &'a str,
    /// The site's host, without any `www.`.
    pub host: &'a str,
}

impl<'a> SiteName<'a> {
    /// The name of the listing's site, whose registrable domain is the last `domain_labels` labels of its host. `None` if
    /// the host is an IP address, or if that is not a domain of two labels or more.
    pub fn of(listing: &'a Listing, domain_labels: u8) -> Option<Self> {
        let host = host_of(&listing.site)?;
        let starts = host.rmatch_indices('.').map(|(dot, _)| dot + 1).chain([0]);
        let domain = &host[starts.skip(1).nth(usize::from(domain_labels).checked_sub(2)?)?..];
        Some(Self { domain, name: first_label(domain), host })
    }

    /// Takes the domain from the Public Suffix List that is built in. The list changes over time, so this is only for
    /// planning a scan, and for replaying one of edition 1.
    pub fn by_suffix_list(listing: &'a Listing) -> Option<Self> {
        let host = host_of(&listing.site).filter(|host| host.contains('.'))?;
        // A few sites, such as gov.uk, are themselves public suffixes.
        Self::with_domain(listing, sealgrade_suffixes::registrable_domain(host).unwrap_or(host))
    }

    /// `None` unless the site's host is `domain` or lies under it.
    pub fn with_domain(listing: &'a Listing, domain: &str) -> Option<Self> {
        Self::of(listing, labels(domain)).filter(|site| site.domain == domain)
    }

    pub fn domain_labels(&self) -> u8 {
        labels(self.domain)
    }
}

fn labels(domain: &str) -> u8 {
    u8::try_from(domain.split('.').count()).unwrap_or(u8::MAX)
}

/// A URL's host name, without any `www.`.
pub fn host_of(url: &Url) -> Option<&str> {
    let host = url.domain()?.trim_end_matches('.');
    Some(host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host))
}

pub fn first_label(domain: &str) -> &str {
    domain.split('.').next().unwrap_or(domain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing::Declared;

    #[test]
    fn a_sealed_domain_counts_only_if_the_site_lies_under_it() {
        let site = "https://www.docs.acme.co.uk/";
        let declared =
            serde_json::json!({"slug": "a", "vendor": "A", "domains": ["acme.co.uk"], "job": "Read", "site": site});
        let listing = serde_json::from_value::<Declared>(declared).unwrap().resolve().unwrap();
        let cases = [
            ("acme.co.uk", Some("acme")),
            ("docs.acme.co.uk", Some("docs")),
            ("me.co.uk", None),
            ("rival.example", None),
            ("a.b.docs.acme.co.uk", None),
            ("uk", None),
            ("", None),
        ];
        for (domain, name) in cases {
            assert_eq!(SiteName::with_domain(&listing, domain).map(|site| site.name), name, "{domain}");
        }
    }
}

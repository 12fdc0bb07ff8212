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
    /// `None` if the site's host is an IP address or a single label.
    pub fn of(listing: &'a Listing) -> Option<Self> {
        let host = host_of(&listing.site).filter(|host| host.contains('.'))?;
        // A few sites, such as gov.uk, are themselves public suffixes.
        let domain = psl::domain_str(host).unwrap_or(host);
        Some(Self { domain, name: first_label(domain), host })
    }
}

pub fn host_of(url: &Url) -> Option<&str> {
    let host = url.domain()?.trim_end_matches('.');
    Some(host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host))
}

pub fn first_label(domain: &str) -> &str {
    domain.split('.').next().unwrap_or(domain)
}

//! Identifies a site's owner: the domain and name to look up, and how to distinguish the owner from
//! others of that name.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::scan::service::Ownership;
use sealgrade_model::site_name::{SiteName, host_of};
use url::Url;

use super::edition1;

/// Hosts on which the first segment of a path is an account name.
const CODE_HOSTS: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];
/// Hosts that give each account a subdomain.
const SHARED_HOSTS: &[&str] = word_list!("service/shared-hosts");
/// The labels under which countries register names, such as the `co` of `co.uk`.
const SECOND_LEVELS: &[&str] = word_list!("service/second-levels");
/// Prefixes and suffixes that companies add when their name is already taken.
const PREFIXES: &[&str] = word_list!("service/name-prefixes");
const SUFFIXES: &[&str] = word_list!("service/name-suffixes");

pub(in crate::scan) struct Owner<'a> {
    pub edition: Edition,
    pub site: SiteName<'a>,
    /// The listing's own domains.
    listed: &'a [String],
}

/// The details of an entry that may show who owns it.
#[derive(Default)]
pub(super) struct Signs<'j> {
    pub account: Option<&'j str>,
    pub links: Vec<&'j str>,
    /// Descriptions and email addresses.
    pub texts: Vec<&'j str>,
}

impl<'a> Owner<'a> {
    pub fn of(edition: Edition, listing: &'a Listing, domain_labels: u8) -> Option<Self> {
        Some(Self { edition, site: SiteName::of(listing, domain_labels)?, listed: &listing.domains })
    }

    pub(super) fn has_host(&self, host: &str) -> bool {
        self.domains().any(|domain| host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.')))
    }

    pub(super) fn has_link(&self, link: &str) -> bool {
        parsed(link).is_some_and(|url| self.has_url(&url))
    }

    pub(super) fn has_url(&self, url: &Url) -> bool {
        url.domain().is_some_and(|host| self.has_host(host.trim_end_matches('.')))
    }

    /// Whether a text contains one of the vendor's hosts as a complete host name.
    pub(super) fn is_named_in(&self, text: &str) -> bool {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '-' | '_'));
        words.filter(|word| word.contains('.')).any(|word| self.has_host(&word.trim_matches('.').to_ascii_lowercase()))
    }

    /// Whether this is the site's name or its domain, however it is spaced and cased.
    pub(super) fn is_called(&self, words: &str) -> bool {
        [self.site.name, self.site.domain].map(squashed).contains(&squashed(words))
    }

    pub(super) fn is_account(&self, account: &str) -> bool {
        let (squashed_account, name) = (squashed(account), squashed(self.site.name));
        let mut rests = PREFIXES.iter().filter_map(|prefix| squashed_account.strip_prefix(prefix)?.strip_prefix(&name));
        rests.any(|rest| SUFFIXES.contains(&rest)) || self.is_called(account)
    }

    pub(super) fn tie(&self, signs: &Signs) -> Ownership {
        let urls: Vec<Url> = signs.links.iter().filter_map(|link| parsed(link)).collect();
        let mut accounts = urls.iter().filter_map(|url| self.account_in(url)).chain(signs.account);
        if urls.iter().any(|url| self.has_url(url)) || signs.texts.iter().any(|text| self.is_named_in(text)) {
            Ownership::Domain
        } else if urls.iter().any(|url| self.is_namesake(url)) {
            Ownership::Namesake
        } else if accounts.any(|account| self.is_account(account)) {
            Ownership::Account
        } else if urls.is_empty() {
            Ownership::Name
        } else {
            Ownership::Namesake
        }
    }

    /// Whether the URL is on a domain of the same name under another suffix, which may also have an account of that name.
    fn is_namesake(&self, url: &Url) -> bool {
        let Some(host) = host_of(url).filter(|_| self.account_in(url).is_none()) else { return false };
        match self.edition.has(Change::SealedDomain) {
            true => registered_name(host) == Some(self.site.name),
            false => edition1::name_of(host) == Some(self.site.name),
        }
    }

    /// The account on a code host, or on a host that gives each account a subdomain.
    fn account_in<'u>(&self, url: &'u Url) -> Option<&'u str> {
        let host = host_of(url)?;
        if CODE_HOSTS.contains(&host) {
            url.path_segments()?.next()
        } else if self.edition.has(Change::SealedDomain) {
            SHARED_HOSTS.iter().find_map(|shared| host.strip_suffix(shared)?.strip_suffix('.')?.rsplit('.').next())
        } else {
            edition1::account_on_a_shared_host(host)
        }
    }

    fn domains(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().map(String::as_str).chain([self.site.domain])
    }
}

/// The text's letters and digits, in lower case.
pub(super) fn squashed(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Parses a link leniently: people leave out the scheme, and package files write `git+https://` or `git@host:path`.
pub(super) fn parsed(link: &str) -> Option<Url> {
    let rest = match link.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('/') => rest.to_owned(),
        _ if link.starts_with("git@") => link.replacen(':', "/", 1),
        _ => link.trim_start_matches('/').to_owned(),
    };
    Url::parse(&format!("https://{rest}")).ok().filter(|url| url.domain().is_some_and(|host| host.contains('.')))
}

/// The label that a host's owner registered: `acme` for `docs.acme.co.uk`, but `slack` for `acme.slack.com`.
fn registered_name(host: &str) -> Option<&str> {
    let mut labels = host.rsplit('.');
    let (is_country, second) = (labels.next()?.len() == 2, labels.next()?);
    if is_country && SECOND_LEVELS.contains(&second) { labels.next() } else { Some(second) }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn listing(site: &str) -> Listing {
        Listing { site: site.parse().unwrap(), domains: vec!["acmecdn.net".into()], ..crate::sample_listing() }
    }

    #[test]
    fn a_site_is_known_by_its_registrable_domain() {
        let cases = [
            ("https://www.acme.co.uk", Some(("acme", "acme.co.uk"))),
            ("https://docs.acme.com./a", Some(("acme", "acme.com"))),
            ("https://acme.github.io", Some(("acme", "acme.github.io"))),
            ("https://acme.myshopify.com", Some(("acme", "acme.myshopify.com"))),
            ("https://www.gov.uk", Some(("gov", "gov.uk"))),
            ("http://acme.localhost:8080", Some(("acme", "acme.localhost"))),
            ("http://localhost", None),
            ("http://127.0.0.1", None),
            ("http://[::1]", None),
        ];
        for (site, want) in cases {
            assert_eq!(
                SiteName::by_suffix_list(&listing(site)).map(|owner| (owner.name, owner.domain)),
                want,
                "{site}"
            );
        }
    }

    #[test]
    fn a_text_names_a_host_only_whole() {
        let cases = [
            ("Try ACME.com.", true),
            ("https:&#x2F;&#x2F;docs.acme.com&#x2F;start", true),
            ("Dev <dev@acmecdn.net>", true),
            ("notacme.com, not-acme.com", false),
            ("acme.com.evil.example acme.community", false),
            ("acme com", false),
        ];
        let listing = listing("https://acme.com");
        for (text, names) in cases {
            assert_eq!(Owner::of(Edition::CURRENT, &listing, 2).unwrap().is_named_in(text), names, "{text}");
        }
    }

    #[test]
    fn an_entry_is_tied_by_what_it_links() {
        let cases: &[(&[&str], Ownership)] = &[
            (&["https://other.example", "HTTPS://Docs.Acme.com/x"], Ownership::Domain),
            (&["acme.com"], Ownership::Domain),
            (&["git+ssh://git@github.com/AcmeHQ/sdk.git"], Ownership::Account),
            (&["git@github.com:get-acme/sdk.git"], Ownership::Account),
            (&["https://acme.readthedocs.io"], Ownership::Account),
            (&[], Ownership::Name),
            (&["UNKNOWN"], Ownership::Name),
            (&["https://github.com/acme/sdk", "https://acme.org"], Ownership::Namesake),
            (&["https://github.com/acme/sdk", "https://docs.acme.co.uk"], Ownership::Namesake),
            (
                &["https://github.com/acme/sdk", "https://acme.slack.com", "https://acme.statuspage.io"],
                Ownership::Account,
            ),
            (&["https://github.com/someone/acme"], Ownership::Namesake),
            (&["https://github.com/acmetools/sdk"], Ownership::Namesake),
            (
                &["https://acme.com.evil.example", "https://notacme.com", "https://acme.com@evil.example"],
                Ownership::Namesake,
            ),
            (&["evil.example/?to=https://acme.com"], Ownership::Namesake),
        ];
        let listing = listing("https://acme.com");
        for (links, tie) in cases {
            let signs = Signs { links: links.to_vec(), ..Signs::default() };
            for edition in [Edition::One, Edition::Two] {
                assert_eq!(Owner::of(edition, &listing, 2).unwrap().tie(&signs), *tie, "{links:?}");
            }
        }
    }
}

//! Writes a listing as TOML, and makes one from a bare URL.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use sealgrade_model::http::Method;
use sealgrade_model::listing::address::{self, Parts};
use sealgrade_model::listing::{
    Declared, DeclaredInterface, DeclaredNoCard, DeclaredOperations, Kind, Scorecard, Slug,
};
use url::Url;

use super::lint::random_parts;

/// Subdomains that name one of a vendor's services, and so are not part of the vendor's own domain.
const SERVICE_LABELS: [&str; 6] = ["api", "apis", "app", "mcp", "rest", "www"];

pub trait ToToml {
    /// Writes a listing file that parses back to this value, with fields in the order of docs/listings.md.
    fn to_toml(&self) -> String;
}

/// The listing of one interface at `url`: MCP if a tool is named, else HTTP.
///
/// Nothing is checked. Lint its [`to_toml`](ToToml::to_toml) to learn what is wrong with the URL.
pub fn for_url(url: &str, method: Option<Method>, tool: Option<&str>) -> Declared {
    let url = url.trim();
    let origin = Parts::of(url).ok().and_then(|parts| Url::parse(&Parts { rest: "", ..parts }.tidy()).ok());
    let host = origin.as_ref().and_then(address::host).unwrap_or("vendor.example");
    let domain = match host.split_once('.') {
        Some((label, rest)) if SERVICE_LABELS.contains(&label) && is_vendors_own(rest) => rest,
        _ => host,
    };
    let scheme = origin.as_ref().map_or("https", Url::scheme);
    let port = origin.as_ref().and_then(Url::port).map(|port| format!(":{port}")).unwrap_or_default();
    let site = format!("{scheme}://{domain}{port}");

    let (kind, method) = match tool {
        Some(_) => (Kind::Mcp, None),
        None => (Kind::Http, Some(method.unwrap_or(Method::Get))),
    };
    let job = match method {
        Some(method) => format!("{method} {}", address::job_url(url).map_or("/".to_owned(), |(_, path)| path)),
        None => format!("Call {}", tool.unwrap_or_default().trim()),
    };
    let interface = DeclaredInterface {
        method,
        tool: tool.map(|tool| tool.trim().to_owned()),
        url: Some(url.to_owned()),
        ..DeclaredInterface::new(kind, site.clone())
    };
    with_public_ids(Declared {
        documents: None,
        domains: vec![domain.to_owned()],
        interfaces: Some(vec![interface]),
        job: sealgrade_log::text::clip(&job, 200).to_owned(),
        job_key: None,
        no_card: None,
        pages: None,
        product: None,
        public_ids: None,
        scorecards: None,
        site: Some(site),
        slug: Slug::from_text(domain),
        vendor: domain.to_owned(),
    })
}

/// Declares every part of the listing's URLs that looks like a token to be public. Use it only for a listing that is never
/// sealed, or whose URLs come from public documents.
pub fn with_public_ids(listing: Declared) -> Declared {
    let interfaces = listing.interfaces.iter().flatten();
    let urls = interfaces.flat_map(|one| one.url.iter().chain(&one.openapi).chain([&one.source]));
    let urls = urls.chain(&listing.site).chain(listing.documents.iter().flatten());
    let urls = urls.chain(listing.no_card.iter().map(|no_card| &no_card.source));
    let urls = urls.chain(listing.pages.iter().flatten().map(|page| &page.url));
    let ids = urls.filter_map(|url| Parts::of(url).ok()).flat_map(|parts| random_parts(parts.rest));
    let ids: BTreeSet<_> = ids.map(String::from).collect();
    Declared { public_ids: (!ids.is_empty()).then(|| ids.into_iter().collect()), ..listing }
}

/// The listing of a site that is only scanned. As in [`for_url`](for_url), nothing is checked.
pub fn for_site(url: &str, scorecards: Vec<Scorecard>) -> Declared {
    let (interfaces, scorecards, site) = (None, Some(scorecards), Some(url.trim().to_owned()));
    Declared { interfaces, job: "Read the site".into(), scorecards, site, ..for_url(url, None, None) }
}

impl ToToml for Declared {
    fn to_toml(&self) -> String {
        let no_card = |no_card: &DeclaredNoCard| {
            inline_table([("reason", Some(no_card.reason.as_str())), ("source", Some(&no_card.source))])
        };
        let mut file = lines([
            ("slug", Some(quoted(&self.slug))),
            ("vendor", Some(quoted(&self.vendor))),
            ("product", self.product.as_ref().map(quoted)),
            ("domains", Some(array(&self.domains))),
            ("job", Some(quoted(&self.job))),
            ("job_key", self.job_key.as_ref().map(quoted)),
            ("site", self.site.as_ref().map(quoted)),
            ("documents", self.documents.as_deref().map(array)),
            (
                "scorecards",
                self.scorecards.as_ref().map(|all| array(&all.iter().map(Scorecard::to_string).collect::<Vec<_>>())),
            ),
            ("public_ids", self.public_ids.as_deref().map(array)),
            ("no_card", self.no_card.as_ref().map(no_card)),
            ("interfaces", self.interfaces.as_ref().is_some_and(Vec::is_empty).then(|| array(&[]))),
            ("pages", self.pages.as_ref().is_some_and(Vec::is_empty).then(|| array(&[]))),
        ]);
        for interface in self.interfaces.iter().flatten() {
            file += "\n[[interfaces]]\n";
            file += &interface.to_toml();
        }
        for page in self.pages.iter().flatten() {
            file += "\n[[pages]]\n";
            file += &lines([
                ("role", Some(quoted(page.role))),
                ("url", Some(quoted(&page.url))),
                ("interfaces", page.interfaces.as_deref().map(array)),
            ]);
        }
        file
    }
}

impl ToToml for DeclaredInterface {
    fn to_toml(&self) -> String {
        let headers = |all: &BTreeMap<String, String>| {
            inline_table(all.iter().map(|(name, value)| (name.as_str(), Some(value.as_str()))))
        };
        let operations = |all: &DeclaredOperations| {
            inline_table([
                ("signup", all.signup.as_deref()),
                ("top_up", all.top_up.as_deref()),
                ("create_key", all.create_key.as_deref()),
                ("revoke_key", all.revoke_key.as_deref()),
            ])
        };
        lines([
            ("id", self.id.as_ref().map(quoted)),
            ("kind", Some(quoted(self.kind))),
            ("method", self.method.map(quoted)),
            ("url", self.url.as_ref().map(quoted)),
            ("path", self.path.as_ref().map(quoted)),
            ("tool", self.tool.as_ref().map(quoted)),
            ("source", Some(quoted(&self.source))),
            ("openapi", self.openapi.as_ref().map(quoted)),
            ("content_type", self.content_type.as_ref().map(quoted)),
            ("headers", self.headers.as_ref().map(headers)),
            ("operations", self.operations.as_ref().map(operations)),
        ])
    }
}

/// Whether a domain could belong to a vendor: it has at least two labels, and is not a public suffix such as `co.uk`.
fn is_vendors_own(name: &str) -> bool {
    let Some((first, rest)) = name.split_once('.') else { return false };
    !(rest.len() == 2 && ["ac", "co", "com", "edu", "gov", "net", "org"].contains(&first))
}

fn lines<const N: usize>(fields: [(&str, Option<String>); N]) -> String {
    fields.into_iter().filter_map(|(name, value)| Some(format!("{name} = {}\n", value?))).collect()
}

fn inline_table<'a>(fields: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let fields = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
    toml::Value::Table(fields.collect()).to_string()
}

fn array(items: &[String]) -> String {
    toml::Value::from(items.to_vec()).to_string()
}

fn quoted(value: impl Display) -> String {
    toml::Value::String(value.to_string()).to_string()
}

#[cfg(test)]
mod tests {

    use sealgrade_model::guard::Network::{Loopback, Public};
    use sealgrade_model::listing::Job;

    use super::*;
    use crate::input::lint::lint;

    #[test]
    fn a_url_alone_makes_a_listing_that_lints() {
        let cases = [
            (Public, "https://api.acme.example/v1/{id}?q={q=a}", "acme-example", "https://acme.example"),
            (Public, "https://mcp.eu.acme.example:8443", "eu-acme-example", "https://eu.acme.example:8443"),
            (Public, "https://api.video/videos", "api-video", "https://api.video"),
            (Public, "https://api.gov.uk/x", "api-gov-uk", "https://api.gov.uk"),
            (Loopback, "http://api.acme.localhost:81/x", "acme-localhost", "http://acme.localhost:81"),
            (Loopback, "http://api.localhost:81/x", "api-localhost", "http://api.localhost:81"),
            (Loopback, "http://127.0.0.1:81/x", "127-0-0-1", "http://127.0.0.1:81"),
            (Loopback, "http://[::1]:81/x", "1", "http://[::1]:81"),
        ];
        for (network, url, slug, site) in cases {
            let declared = for_url(url, None, None);
            assert_eq!((declared.slug.as_str(), declared.site.as_deref()), (slug, Some(site)));
            assert_eq!(lint("url", declared.to_toml().as_bytes(), network).declared, Some(declared), "{url}");
        }
    }

    #[test]
    fn a_tool_makes_the_interface_mcp() {
        let job =
            |method, tool| for_url("https://a.example/x", method, tool).resolve().unwrap().interfaces.remove(0).job;
        assert!(matches!(job(None, None), Job::Http(job) if job.method == Method::Get));
        assert!(matches!(job(Some(Method::Put), None), Job::Http(job) if job.method == Method::Put));
        assert!(matches!(job(Some(Method::Post), Some("send")), Job::Mcp(job) if job.tool == "send"));
    }

    #[test]
    fn a_bad_url_is_the_only_error_of_its_listing() {
        for (url, id) in [("acme", "invalid-url"), ("https://me:pw@a.example/", "credential")] {
            let linted = lint("url", for_url(url, None, None).to_toml().as_bytes(), Public);
            let errors: Vec<_> = linted.diagnostics.iter().filter(|d| d.is_error()).map(|d| d.id()).collect();
            assert_eq!(errors, [id]);
        }
    }
}

//! A listing as it was written, which is what gets sealed.
//!
//! No default is filled in and fields are in sorted order, so its JSON is the canonical JSON of the file's own data.

use std::collections::BTreeMap;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::address::{self, Parts};
use super::{Kind, NoCardReason, Role, Scorecard, Slug};
use crate::http::Method;

/// Subdomains that name one of a vendor's services, and so are not part of the vendor's own domain.
const SERVICE_LABELS: [&str; 6] = ["api", "apis", "app", "mcp", "rest", "www"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    /// URLs of documents that describe the job to an agent.
    #[schemars(length(max = super::MAX_DOCUMENTS))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub documents: Option<Vec<String>>,
    /// The vendor's host names, each with its subdomains.
    #[schemars(length(min = 1))]
    pub domains: Vec<String>,
    /// The ways to do the job. With none, the letter is F.
    #[schemars(length(max = super::MAX_INTERFACES))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interfaces: Option<Vec<DeclaredInterface>>,
    /// What an agent gets done, in a few words.
    pub job: String,
    /// Shared by vendors that do the same job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_key: Option<String>,
    /// Why no payment card is needed, and the page that says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_card: Option<DeclaredNoCard>,
    /// The pages where a person acts.
    #[schemars(length(max = super::MAX_PAGES))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<Vec<DeclaredPage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// The scorecards that its site is scanned for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scorecards: Option<Vec<Scorecard>>,
    /// Where well-known documents are looked for, and a scan starts. By default, the first domain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    pub slug: Slug,
    pub vendor: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Interface")]
pub struct DeclaredInterface {
    /// For `http`: the type of the empty body, or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, String>>,
    /// By default, the kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The URL of the OpenAPI document. A `spec` needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openapi: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operations: Option<DeclaredOperations>,
    /// For `spec`: the job's path in the OpenAPI document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The vendor's page that states this interface.
    pub source: String,
    /// For `mcp`: the tool that does the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// For `http` and `mcp`: where the request goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Each is `METHOD /path`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Operations")]
pub struct DeclaredOperations {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revoke_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signup: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_up: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NoCard")]
pub struct DeclaredNoCard {
    pub reason: NoCardReason,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Page")]
pub struct DeclaredPage {
    /// The ids of the interfaces that it counts for. By default, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interfaces: Option<Vec<String>>,
    pub role: Role,
    pub url: String,
}

impl Declared {
    /// The listing of one interface at `url`: MCP if a tool is named, else HTTP.
    ///
    /// Nothing is checked. Lint its [`to_toml`](Self::to_toml) to learn what is wrong with the URL.
    pub fn for_url(url: &str, method: Option<Method>, tool: Option<&str>) -> Self {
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
        Self {
            documents: None,
            domains: vec![domain.to_owned()],
            interfaces: Some(vec![interface]),
            job: crate::text::clip(&job, 200).to_owned(),
            job_key: None,
            no_card: None,
            pages: None,
            product: None,
            scorecards: None,
            site: Some(site),
            slug: Slug::from_text(domain),
            vendor: domain.to_owned(),
        }
    }

    /// The listing of a site that is only scanned. As in [`for_url`](Self::for_url), nothing is checked.
    pub fn for_site(url: &str, scorecards: Vec<Scorecard>) -> Self {
        let (interfaces, scorecards, site) = (None, Some(scorecards), Some(url.trim().to_owned()));
        Self { interfaces, job: "Read the site".into(), scorecards, site, ..Self::for_url(url, None, None) }
    }

    pub fn scorecards(&self) -> &[Scorecard] {
        self.scorecards.as_deref().unwrap_or_default()
    }

    /// Writes a listing file that parses back to this value, with fields in the order of docs/listings.md.
    pub fn to_toml(&self) -> String {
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

impl DeclaredInterface {
    /// An interface with only the fields that every kind needs.
    pub fn new(kind: Kind, source: String) -> Self {
        Self {
            content_type: None,
            headers: None,
            id: None,
            kind,
            method: None,
            openapi: None,
            operations: None,
            path: None,
            source,
            tool: None,
            url: None,
        }
    }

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
    use super::*;
    use crate::guard::Network::{Loopback, Public};
    use crate::listing::{Job, lint};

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
            let declared = Declared::for_url(url, None, None);
            assert_eq!((declared.slug.as_str(), declared.site.as_deref()), (slug, Some(site)));
            assert_eq!(lint("url", declared.to_toml().as_bytes(), network).declared, Some(declared), "{url}");
        }
    }

    #[test]
    fn a_tool_makes_the_interface_mcp() {
        let job = |method, tool| {
            Declared::for_url("https://a.example/x", method, tool).resolve().unwrap().interfaces.remove(0).job
        };
        assert!(matches!(job(None, None), Job::Http(job) if job.method == Method::Get));
        assert!(matches!(job(Some(Method::Put), None), Job::Http(job) if job.method == Method::Put));
        assert!(matches!(job(Some(Method::Post), Some("send")), Job::Mcp(job) if job.tool == "send"));
    }

    #[test]
    fn a_bad_url_is_the_only_error_of_its_listing() {
        for (url, id) in [("acme", "invalid-url"), ("https://me:pw@a.example/", "credential")] {
            let linted = lint("url", Declared::for_url(url, None, None).to_toml().as_bytes(), Public);
            let errors: Vec<_> = linted.diagnostics.iter().filter(|d| d.is_error()).map(|d| d.id()).collect();
            assert_eq!(errors, [id]);
        }
    }
}

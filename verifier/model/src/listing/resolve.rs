//! Turns a declared listing into the one that a probe follows: fills in defaults, and checks its structure.
//!
//! The verifier runs this on every sealed listing, so it must use no heuristics and must never grow stricter.

use std::collections::BTreeMap;

use url::Url;

use super::address::{self, UrlFault};
use super::{
    Declared, DeclaredInterface, DeclaredOperations, DeclaredPage, HttpJob, Interface, Job, Kind, Listing,
    MAX_DOCUMENTS, MAX_INTERFACES, MAX_PAGES, McpJob, NoCard, Operation, Operations, Page, Role, headers,
};
use crate::http::Method;

/// The `content_type` that sends no body.
pub const NO_BODY: &str = "none";
const DEFAULT_CONTENT_TYPE: &str = "application/json";
const MAX_ID_LENGTH: usize = 63;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidListing {
    #[error("a listing has at most {limit} {field}")]
    TooMany { field: &'static str, limit: usize },
    #[error("a listing needs a domain")]
    NoDomain,
    #[error("`{0}` is malformed")]
    Malformed(&'static str),
    #[error("in `{field}`, {fault}")]
    Url { field: &'static str, fault: UrlFault },
    #[error("an interface of kind `{kind}` needs `{field}`")]
    MissingField { kind: Kind, field: &'static str },
    #[error("an interface of kind `{kind}` takes no `{field}`")]
    FieldOfAnotherKind { kind: Kind, field: &'static str },
    #[error("an http interface cannot use DELETE")]
    Delete,
    #[error("a listing cannot declare the header {0:?}")]
    ForbiddenHeader(String),
    #[error("two interfaces have the id {0:?}")]
    DuplicateId(String),
    #[error("a page counts for {0:?}, which is no interface's id")]
    UnknownInterface(String),
    #[error("`no_card` cannot be combined with a `{0}` page")]
    NoCardConflict(Role),
}

type Resolved<T> = Result<T, InvalidListing>;

impl Declared {
    pub fn interface(&self, id: &str) -> Option<&DeclaredInterface> {
        self.interfaces.iter().flatten().find(|interface| interface.id() == id)
    }

    pub fn resolve(&self) -> Result<Listing, InvalidListing> {
        let domains = self.domains.iter().map(|domain| address::domain(domain).map(|host| host.to_string()));
        let domains: Vec<_> = domains.collect::<Option<_>>().ok_or(InvalidListing::Malformed("domains"))?;
        let first_domain = domains.first().ok_or(InvalidListing::NoDomain)?;
        let site = match &self.site {
            Some(site) => url("site", site)?,
            None => url("domains", &format!("https://{first_domain}"))?,
        };

        let mut interfaces: Vec<Interface> = Vec::new();
        for declared in at_most(MAX_INTERFACES, "interfaces", &self.interfaces)? {
            let interface = declared.resolve()?;
            if interfaces.iter().any(|earlier| earlier.id == interface.id) {
                return Err(InvalidListing::DuplicateId(interface.id));
            }
            interfaces.push(interface);
        }
        let pages = at_most(MAX_PAGES, "pages", &self.pages)?.iter().map(|page| page.resolve(&interfaces));
        let pages: Vec<_> = pages.collect::<Resolved<_>>()?;
        let documents = at_most(MAX_DOCUMENTS, "documents", &self.documents)?.iter();

        let no_card = match (&self.no_card, pages.iter().find(|page| page.role.takes_payment())) {
            (None, _) => None,
            (Some(_), Some(page)) => return Err(InvalidListing::NoCardConflict(page.role)),
            (Some(no_card), None) => Some(NoCard { reason: no_card.reason, source: url("no_card", &no_card.source)? }),
        };
        Ok(Listing {
            slug: self.slug.clone(),
            vendor: self.vendor.clone(),
            product: self.product.clone(),
            domains,
            job: self.job.clone(),
            job_key: self.job_key.clone(),
            site,
            documents: documents.map(|document| url("documents", document)).collect::<Resolved<_>>()?,
            no_card,
            interfaces,
            pages,
        })
    }
}

impl Kind {
    /// The fields that this kind needs, beside `kind` and `source`.
    pub fn needs(self) -> &'static [&'static str] {
        match self {
            Self::Http => &["method", "url"],
            Self::Mcp => &["url", "tool"],
            Self::Spec => &["method", "path", "openapi"],
        }
    }

    /// The fields that only other kinds take.
    pub fn refuses(self) -> &'static [&'static str] {
        match self {
            Self::Http => &["path", "tool"],
            Self::Mcp => &["method", "path", "content_type", "headers"],
            Self::Spec => &["url", "tool", "content_type", "headers"],
        }
    }
}

pub fn is_id(text: &str) -> bool {
    (1..=MAX_ID_LENGTH).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

impl DeclaredInterface {
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(self.kind.as_str())
    }

    fn resolve(&self) -> Resolved<Interface> {
        let (kind, id) = (self.kind, self.id());
        if !is_id(id) {
            return Err(InvalidListing::Malformed("id"));
        }
        let present = [
            ("content_type", self.content_type.is_some()),
            ("headers", self.headers.is_some()),
            ("method", self.method.is_some()),
            ("path", self.path.is_some()),
            ("tool", self.tool.is_some()),
            ("url", self.url.is_some()),
        ];
        if let Some(field) = kind.refuses().iter().find(|field| present.contains(&(field, true))) {
            return Err(InvalidListing::FieldOfAnotherKind { kind, field });
        }
        Ok(Interface {
            id: id.to_owned(),
            source: url("source", &self.source)?,
            openapi: self.openapi.as_ref().map(|openapi| url("openapi", openapi)).transpose()?,
            operations: self.operations.as_ref().map(DeclaredOperations::resolve).transpose()?.unwrap_or_default(),
            job: self.job()?,
            has_placeholder: self.url.as_ref().is_some_and(|url| url.contains('{')),
        })
    }

    fn job(&self) -> Resolved<Job> {
        let missing = |field| InvalidListing::MissingField { kind: self.kind, field };
        let method = || self.method.ok_or(missing("method"));
        let job_url = || {
            let text = self.url.as_ref().ok_or(missing("url"))?;
            address::job_url(text).map_err(|fault| InvalidListing::Url { field: "url", fault })
        };
        Ok(match self.kind {
            Kind::Http => {
                let (method, (url, path)) = (method()?, job_url()?);
                let content_type = match (method, self.content_type.as_deref().unwrap_or(DEFAULT_CONTENT_TYPE)) {
                    (Method::Delete, _) => return Err(InvalidListing::Delete),
                    (Method::Get, _) | (_, NO_BODY) => None,
                    (_, declared) if headers::is_media_type(declared) => Some(declared.to_owned()),
                    _ => return Err(InvalidListing::Malformed("content_type")),
                };
                Job::Http(HttpJob { method, url, path, content_type, headers: self.sent_headers()? })
            }
            Kind::Mcp => Job::Mcp(McpJob { url: job_url()?.0, tool: self.tool.clone().ok_or(missing("tool"))? }),
            Kind::Spec => {
                self.openapi.as_ref().ok_or(missing("openapi"))?;
                let path = address::operation_path(self.path.as_ref().ok_or(missing("path"))?);
                Job::Spec(Operation { method: method()?, path: path.ok_or(InvalidListing::Malformed("path"))? })
            }
        })
    }

    fn sent_headers(&self) -> Resolved<BTreeMap<String, String>> {
        let mut sent = BTreeMap::new();
        for (name, value) in self.headers.iter().flatten() {
            if headers::forbidden(name).is_some() {
                return Err(InvalidListing::ForbiddenHeader(name.clone()));
            }
            let is_repeated = sent.insert(name.to_ascii_lowercase(), value.clone()).is_some();
            if is_repeated || !headers::is_name(name) || !headers::is_value(value) {
                return Err(InvalidListing::Malformed("headers"));
            }
        }
        Ok(sent)
    }
}

impl DeclaredOperations {
    fn resolve(&self) -> Resolved<Operations> {
        let operation = |text: &Option<String>| {
            text.as_ref()
                .map(|text| address::operation(text).ok_or(InvalidListing::Malformed("operations")))
                .transpose()
        };
        Ok(Operations {
            signup: operation(&self.signup)?,
            top_up: operation(&self.top_up)?,
            create_key: operation(&self.create_key)?,
            revoke_key: operation(&self.revoke_key)?,
        })
    }
}

impl DeclaredPage {
    fn resolve(&self, interfaces: &[Interface]) -> Resolved<Page> {
        match self.interfaces.iter().flatten().find(|id| interfaces.iter().all(|interface| interface.id != **id)) {
            Some(id) => Err(InvalidListing::UnknownInterface(id.clone())),
            None => Ok(Page { role: self.role, url: url("pages", &self.url)?, interfaces: self.interfaces.clone() }),
        }
    }
}

fn url(field: &'static str, text: &str) -> Resolved<Url> {
    address::url(text).map_err(|fault| InvalidListing::Url { field, fault })
}

fn at_most<'a, T>(limit: usize, field: &'static str, items: &'a Option<Vec<T>>) -> Resolved<&'a [T]> {
    let items = items.as_deref().unwrap_or_default();
    if items.len() <= limit { Ok(items) } else { Err(InvalidListing::TooMany { field, limit }) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Resolves a small listing, with some fields of it and of its interface replaced.
    fn resolve(changes: Value, interface_changes: Value) -> Resolved<Listing> {
        let with = |mut base: Value, changes: Value| {
            base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            base
        };
        let interface = json!({"kind": "http", "method": "POST", "url": "https://api.cdn.example./{id}", "source": "https://a.example"});
        let interfaces = [with(interface, interface_changes)];
        let listing =
            json!({"slug": "a", "vendor": "A", "domains": ["a.example"], "job": "J", "interfaces": interfaces});
        serde_json::from_value::<Declared>(with(listing, changes)).unwrap().resolve()
    }

    #[test]
    fn defaults_are_filled_in() {
        let cases = [
            (json!({}), Some("application/json")),
            (json!({"content_type": "text/csv"}), Some("text/csv")),
            (json!({"content_type": "none"}), None),
            (json!({"method": "GET", "content_type": "text/csv"}), None),
        ];
        for (changes, content_type) in cases {
            let listing = resolve(json!({}), changes).unwrap();
            assert_eq!((listing.site.as_str(), listing.interfaces[0].id.as_str()), ("https://a.example/", "http"));
            assert!(
                matches!(&listing.interfaces[0].job, Job::Http(job) if job.content_type.as_deref() == content_type)
            );
        }
    }

    #[test]
    fn a_sealed_listing_is_held_to_its_structure() {
        use InvalidListing::*;
        let site = "https://a.example";
        let mcp = json!({"kind": "mcp", "url": site, "tool": "t", "source": site});
        let listings = [
            (json!({"domains": []}), NoDomain),
            (json!({"domains": ["a.example:1"]}), Malformed("domains")),
            (json!({"site": "file:///a"}), Url { field: "site", fault: UrlFault::Scheme }),
            (json!({"documents": vec![site; 17]}), TooMany { field: "documents", limit: 16 }),
            (json!({"interfaces": [mcp, mcp]}), DuplicateId("mcp".into())),
            (json!({"pages": [{"role": "sales", "url": site, "interfaces": ["x"]}]}), UnknownInterface("x".into())),
            (
                json!({"pages": [{"role": "top_up", "url": site}], "no_card": {"reason": "free", "source": site}}),
                NoCardConflict(Role::TopUp),
            ),
        ];
        for (changes, want) in listings {
            assert_eq!(resolve(changes, json!({})).unwrap_err(), want);
        }
        let interfaces = [
            (json!({"method": "DELETE"}), Delete),
            (json!({"id": "a b"}), Malformed("id")),
            (json!({"url": null}), MissingField { kind: Kind::Http, field: "url" }),
            (json!({"url": "https://me:pw@a.example"}), Url { field: "url", fault: UrlFault::UserInfo }),
            (json!({"tool": "t"}), FieldOfAnotherKind { kind: Kind::Http, field: "tool" }),
            (json!({"headers": {"HOST": "b"}}), ForbiddenHeader("HOST".into())),
            (json!({"headers": {"Cookie": "b"}}), ForbiddenHeader("Cookie".into())),
            (json!({"headers": {"A": "1\r\nB: 2"}}), Malformed("headers")),
            (json!({"headers": {"A": "1", "a": "2"}}), Malformed("headers")),
            (json!({"operations": {"signup": "/agents"}}), Malformed("operations")),
        ];
        for (changes, want) in interfaces {
            assert_eq!(resolve(json!({}), changes).unwrap_err(), want);
        }
    }

    #[test]
    fn the_vendors_hosts_are_its_domains_and_its_interfaces_own() {
        let listing = resolve(json!({}), json!({})).unwrap();
        let cases = [
            ("https://a.example", true),
            ("http://Docs.EU.a.example.:8080/x", true),
            ("https://api.cdn.example:444", true),
            ("https://cdn.example", false),
            ("https://x.api.cdn.example", false),
            ("https://nota.example", false),
            ("https://a.example.net", false),
            ("mailto:me@a.example", false),
        ];
        for (url, want) in cases {
            assert_eq!(listing.is_vendor_host(&url.parse().unwrap()), want, "{url}");
        }
    }
}

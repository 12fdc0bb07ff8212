//! A table of vendors, each on a server of its own, graded in one workspace and one run.

use serde_json::{Value, json};

pub use crate::support::keyed::KEYED;
use crate::support::{Release, Reply, Server, Workspace, http_listing, mcp_listing};

pub const KEYED_UNTYPED: &str = "C m hand_over_key sign_up ? check_results replace_key";
pub const UNDOCUMENTED: &str = "B+ locate hand_over_key sign_up ? m replace_key";
pub const CONSENT: &str = "A m consent m ? m m";
pub const OPEN: &str = "A+ m - - - m -";
pub const PAID: &str = "A+ m - - m m -";
pub const PENDING: &str = "pending";
pub const JOB: &str = "POST /v1/send";

pub struct Case {
    pub server: Server,
    pub listing: String,
    name: String,
    card: &'static str,
    notes: Vec<&'static str>,
    reason: &'static str,
}

impl Case {
    /// A documented job at `/v1/send` that asks for a key.
    pub fn http(name: &str, card: &'static str) -> Self {
        let case = Self::documented(name, card, "/v1/send", |url| http_listing("SLUG", "POST", url));
        case.on(JOB, needs_key())
    }

    /// A documented server at `/mcp`, whose job is the tool `send`. It answers nothing yet.
    pub fn mcp(name: &str, card: &'static str) -> Self {
        Self::documented(name, card, "/mcp", |url| mcp_listing("SLUG", url, "send"))
    }

    pub fn on(self, route: &str, reply: Reply) -> Self {
        self.server.route(route, reply);
        self
    }

    pub fn with(self, script: impl FnOnce(&Server)) -> Self {
        script(&self.server);
        self
    }

    /// The card must carry a note of this kind.
    pub fn noting(mut self, kind: &'static str) -> Self {
        self.notes.push(kind);
        self
    }

    /// The listing must be pending, with a reason that contains this text.
    pub fn because(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }

    fn documented(name: &str, card: &'static str, path: &str, listing: fn(&str) -> String) -> Self {
        let server = Server::start();
        let url = server.url(path);
        server.route("GET /llms.txt", Reply::text(200, &format!("POST {url}")));
        Self { server, listing: listing(&url), name: name.to_owned(), card, notes: Vec::new(), reason: "" }
    }

    fn fault(&self, release: &Release, slug: &str) -> Option<String> {
        let card = release.card(slug);
        let is_pending = card.starts_with(PENDING);
        let notes = if is_pending { Value::Null } else { release.twin(slug)["notes"].take() };
        let kinds: Vec<_> = notes.as_array().into_iter().flatten().filter_map(|note| note["kind"].as_str()).collect();
        let is_right = if is_pending { self.card == PENDING && card.contains(self.reason) } else { card == self.card };
        (!is_right || self.notes.iter().any(|kind| !kinds.contains(kind))).then(|| {
            format!("{}: wanted {} {}{:?}, got {card} {kinds:?}", self.name, self.card, self.reason, self.notes)
        })
    }
}

/// Asserts every card, on a release that verifies with its evidence.
#[track_caller]
pub fn check(cases: &[Case]) -> Workspace {
    let workspace = Workspace::new();
    let slugs: Vec<_> = (0..cases.len()).map(|number| format!("case-{number}")).collect();
    for (case, slug) in cases.iter().zip(&slugs) {
        workspace.admit(slug, &case.listing.replace("SLUG", slug));
    }
    workspace.probe();
    let release = workspace.publish_verified();
    let faults: Vec<_> = cases.iter().zip(&slugs).filter_map(|(case, slug)| case.fault(&release, slug)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    workspace
}

pub fn needs_key() -> Reply {
    Reply::json(401, json!({"error": "no key"}))
}

/// A complete x402 offer, in version 2 of the protocol.
pub fn x402(network: &str) -> Value {
    let way = json!({"scheme": "exact", "network": network, "amount": "1", "asset": "0xa", "payTo": "0xb", "maxTimeoutSeconds": 60});
    json!({"x402Version": 2, "resource": {"url": "https://acme.example/send"}, "accepts": [way]})
}

/// The object with these members added or replaced.
pub fn patched(mut object: Value, patch: Value) -> Value {
    object.as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
    object
}

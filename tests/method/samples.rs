//! Small inputs that the unit tests share.

use sealgrade::input::{lint, policy_file};
use sealgrade::redaction::{LiveResponse, ProbeSecrets};
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::exchange::Response;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, Listing, Scorecard};
use sealgrade_model::reading::Reader;
use url::Url;

/// A response's headers.
pub type Pairs<'a> = &'a [(&'a str, &'a str)];

pub const POLICY: &str = include_str!("../../policies/letter.toml");

pub const BOTH_INTERFACES: &str = r#"
slug = "acme"
vendor = "Acme"
domains = ["acme.example"]
job = "Send an email"

[[interfaces]]
kind = "http"
method = "POST"
url = "https://api.acme.example/v1/emails"
source = "https://acme.example/docs/send"

[[interfaces]]
kind = "mcp"
url = "https://acme.example/mcp"
tool = "send_email"
source = "https://acme.example/docs/send"
"#;

pub fn policy() -> Pinned {
    policy_file::read_policy("letter.toml", POLICY.as_bytes()).unwrap()
}

pub fn rubric_text(scorecard: Scorecard) -> String {
    std::fs::read_to_string(format!("{}/policies/scorecards/{scorecard}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn rubric(scorecard: Scorecard) -> Rubric {
    policy_file::read_rubric("shipped.toml", rubric_text(scorecard).as_bytes()).unwrap()
}

pub fn declared(text: &str) -> Declared {
    let linted = lint::lint("sample.toml", text.as_bytes(), Network::Public);
    linted.declared.unwrap_or_else(|| panic!("{:?}", linted.diagnostics))
}

pub fn listing(text: &str) -> Listing {
    declared(text).resolve().unwrap()
}

pub fn arrived(status: u16, headers: Pairs, body: &str) -> LiveResponse {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    LiveResponse { status, headers, body: body.into(), cut: false, peer: None, certificate: None }
}

pub fn taken(reader: Reader, status: u16, headers: Pairs, body: &str) -> (Response, Option<Vec<u8>>, ProbeSecrets) {
    let url = Url::parse("https://acme.example/start").unwrap();
    ProbeSecrets::default().take(reader, &listing(BOTH_INTERFACES), &url, arrived(status, headers, body))
}

pub fn response(reader: Reader, status: u16, headers: Pairs, body: &str) -> Response {
    taken(reader, status, headers, body).0
}

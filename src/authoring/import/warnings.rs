//! Warnings for an operator to review before admitting a converted listing. They are guesses based on names, so they
//! never change the listing. Each becomes a comment in its file.

use sealgrade_model::http::Method;
use sealgrade_model::listing::{Declared, DeclaredInterface, Kind, Role};

use crate::input::lint::MAY_CREATE;

/// Words that vendors use for resources that anyone can create without an account.
const KEYLESS: [&str; 11] = [
    "unauth",
    "anonymous",
    "ephemeral",
    "claimable",
    "keyless",
    "guest",
    "identity",
    "register",
    "signup",
    "trial",
    "instant",
];

pub fn of(listing: &Declared) -> Vec<String> {
    let mut warnings = Vec::new();
    for interface in listing.interfaces.iter().flatten() {
        let id = interface.id();
        let url = interface.url.as_deref().unwrap_or_default().to_ascii_lowercase();
        if may_create_without_a_key(listing, interface, id, &url) {
            warnings.push(format!(
                "interface {id} {MAY_CREATE}, and a probe really sends it: make it a `spec` or remove it, and delete this \
                 comment from the file"
            ));
        }
        if url.contains("sourcey") || interface.headers.iter().flatten().any(|(_, value)| value.contains("sourcey")) {
            warnings.push(format!("interface {id} has Sourcey's name in a sample value: put in your own"));
        }
        if url.contains("graphql") {
            warnings.push(format!(
                "interface {id} is GraphQL: a probe sends no query, so it tests the endpoint and not the job"
            ));
        }
    }
    if listing.pages.iter().flatten().any(|page| page.role == Role::Sales) {
        warnings.push("if a `sales` page is an application that the vendor reviews, its role is `review`".to_owned());
    }
    warnings
}

fn may_create_without_a_key(listing: &Declared, interface: &DeclaredInterface, id: &str, url: &str) -> bool {
    // A `claim` page suggests that the job creates something with no account, which a person claims afterwards.
    let is_claimed = listing.pages.iter().flatten().any(|page| {
        page.role == Role::Claim && page.interfaces.as_ref().is_none_or(|ids| ids.iter().any(|own| own == id))
    });
    let names = format!("{id} {url}").to_ascii_lowercase();
    let mut words = names.split(|c: char| !c.is_ascii_alphanumeric());
    interface.kind == Kind::Http
        && interface.method != Some(Method::Get)
        && (is_claimed || words.any(|word| KEYLESS.iter().any(|keyless| word.starts_with(keyless))))
}

//! Edition 1 told whose a link is by the Public Suffix List, in the version that `Cargo.toml` pins. It is kept so that the
//! evidence of stored logs still gives the readings that were sealed. Do not change it.

pub(super) fn registrable_domain(host: &str) -> Option<&str> {
    psl::domain_str(host)
}

/// Whether the host is under a suffix that gives each account a subdomain.
pub(super) fn is_on_a_shared_host(host: &str) -> bool {
    psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.typ() == Some(psl::Type::Private))
}

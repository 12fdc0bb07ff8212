//! The Public Suffix List, in the version that `Cargo.toml` pins.
//!
//! `psl`'s list is 100,000 lines of inline code, which take half a minute to optimise in each crate that calls them. So
//! only this crate does, and it is never optimised.

/// The host's public suffix and one more label. `None` if the host is itself a public suffix.
#[inline(never)]
pub fn registrable_domain(host: &str) -> Option<&str> {
    psl::domain_str(host)
}

/// Whether the host is under a suffix that gives each account a subdomain, such as `github.io`.
#[inline(never)]
pub fn is_on_a_shared_host(host: &str) -> bool {
    psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.typ() == Some(psl::Type::Private))
}

//! The Public Suffix List, in the version that `Cargo.toml` pins.

use psl::{Info, Psl, Type};

/// The host's public suffix and one more label. `None` if the host is itself a public suffix.
pub fn registrable_domain(host: &str) -> Option<&str> {
    str::from_utf8(List.domain(host.as_bytes())?.trim().as_bytes()).ok()
}

/// Whether the host is under a suffix that gives each account a subdomain, such as `github.io`.
pub fn is_on_a_shared_host(host: &str) -> bool {
    List.suffix(host.as_bytes()).is_some_and(|suffix| suffix.typ() == Some(Type::Private))
}

/// `psl`'s list is 100,000 lines of inline code, which take half a minute to optimise wherever they are called. Through
/// this type they are compiled once.
struct List;

impl Psl for List {
    #[inline(never)]
    fn find<'a, T: Iterator<Item = &'a [u8]>>(&self, labels: T) -> Info {
        psl::List.find(labels)
    }
}

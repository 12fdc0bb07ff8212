//! Edition 1 told whose a link is by the Public Suffix List. It is kept so that the evidence of stored logs still gives
//! the readings that were sealed. Do not change it.

use sealgrade_model::site_name::first_label;
use sealgrade_suffixes::{is_on_a_shared_host, registrable_domain};

pub(super) fn name_of(host: &str) -> Option<&str> {
    registrable_domain(host).map(first_label)
}

pub(super) fn account_on_a_shared_host(host: &str) -> Option<&str> {
    name_of(host).filter(|_| is_on_a_shared_host(host))
}

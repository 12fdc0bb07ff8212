//! The checks that query third-party services about the site (docs/lookups.md).

mod directories;
mod edition1;
mod email;
mod registries;
mod search;
mod training;

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::service::Service;

use crate::scan::Check;
use crate::scan::visit::{Checking, Visit};

pub(super) const CHECKS: &[Check] = &[
    directories::PRESENCE,
    email::AUTHENTICATION,
    training::COMMON_CRAWL,
    training::HACKER_NEWS,
    training::WIKIPEDIA,
    registries::GITHUB,
    registries::NPM,
    registries::PYPI,
];

/// Whether each registry has a package that belongs to the site.
pub(super) struct Packages {
    pub npm: Checking<bool>,
    pub pypi: Checking<bool>,
}

pub(super) fn packages(visit: &mut Visit) -> Packages {
    let [npm, pypi] = [registries::on_npm(visit), registries::on_pypi(visit)]
        .map(|package| Ok(package?.is_some_and(|package| registries::is_own(&package))));
    Packages { npm, pypi }
}

/// Says that no SDK was found. The registries are asked for a few names only, so they may have one under another.
pub(super) fn no_sdk(visit: &Visit) -> &'static str {
    match visit.edition().has(Change::OutsideServices) {
        true => "the docs page shows no SDK install command, and npm and PyPI have none under the site's name",
        false => "no SDK is in a registry or on the docs page",
    }
}

/// A clause that names the package registries that were not asked. It is empty if both were.
pub(super) fn unasked_registries(visit: &Visit) -> String {
    let unasked =
        [Service::Npm, Service::Pypi].into_iter().filter(|service| !visit.plan.services.contains_key(service));
    let names = unasked.map(|service| service.to_string()).collect::<Vec<_>>().join(" or ");
    match !names.is_empty() && visit.edition().has(Change::OutsideServices) {
        true => format!("; {}", search::not_set_up(visit, &names)),
        false => String::new(),
    }
}

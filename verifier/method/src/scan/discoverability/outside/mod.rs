//! The checks that query third-party services about the site (docs/lookups.md).

mod directories;
mod email;
mod registries;
mod search;
mod training;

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

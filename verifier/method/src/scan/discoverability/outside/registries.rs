//! Whether the site has code where programmers look for it: on GitHub, npm and PyPI.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::service::{Entry, Ownership, Service};

use super::edition1;
use super::search::{Question, Tally, owner, require_searchable};
use crate::scan::visit::{Checking, Visit};
use crate::scan::{Check, Verdict};

const NAMESAKES: Option<&str> = Some(
    "A package that links only to others' sites and accounts does not count. The site's name is the first label of its \
     registrable domain.",
);

pub(super) const GITHUB: Check = Check {
    id: "registries.github_repo",
    title: "A public repository on GitHub",
    passes: "A public repository has the site's name in its own name or as a topic. Topics about agents are noted.",
    own_choice: Some(
        "Any repository passes if it names the domain, in an account with the site's name. Unclear ownership is \
         unmeasured. The site's name is the first label of its registrable domain.",
    ),
    run: github,
};

pub(super) const NPM: Check = Check {
    id: "registries.npm_package",
    title: "A package on npm",
    passes: "npm has a package in the scope `@NAME`, or `NAME-sdk` or `NAME-mcp`, or `NAME` if it links the site or \
             its account. Not applicable without one.",
    own_choice: NAMESAKES,
    run: |visit| Ok(package(Service::Npm, on_npm(visit)?)),
};

pub(super) const PYPI: Check = Check {
    id: "registries.pypi_package",
    title: "A package on PyPI",
    passes: "PyPI has the project `NAME` or `NAME-sdk`. Not applicable without one.",
    own_choice: NAMESAKES,
    run: |visit| Ok(package(Service::Pypi, on_pypi(visit)?)),
};

pub(super) fn is_own(entry: &Entry) -> bool {
    entry.tie <= Ownership::Name
}

pub(super) fn on_npm(visit: &mut Visit) -> Checking<Option<Entry>> {
    let (name, mut tally) = (owner(visit)?.name, Tally::default());
    let mut names = Vec::new();
    // An npm scope may belong to an organisation or to a user, so try both.
    for kind in ["org", "user"] {
        let (place, path) = (&format!("npm/{kind}"), &format!("-/{kind}/{name}/package"));
        if names.is_empty() {
            let scope =
                tally.add(Service::Npm, Question { service: Service::Npm, place, path, query: &[] }.ask(visit))?;
            names.extend(scope.into_iter().flat_map(|scope| &scope.names).map(|name| name.replace('/', "%2f")));
        }
    }
    names.extend([format!("{name}-sdk"), format!("{name}-mcp")]);
    let found = first_package(visit, (Service::Npm, "npm"), names.iter().map(|name| format!("{name}/latest")), tally)?;
    if found.as_ref().is_some_and(is_own) || !visit.edition().has(Change::OutsideServices) {
        return Ok(found);
    }
    // Nearly every word is some package's name on npm, so the bare name counts only with a sign of its owner.
    let bare = Question { service: Service::Npm, place: "npm/name", path: &format!("{name}/latest"), query: &[] };
    let bare = bare.ask(visit)?.best.clone().filter(|package| package.tie != Ownership::Name);
    Ok(Entry::best(found.into_iter().chain(bare)))
}

pub(super) fn on_pypi(visit: &mut Visit) -> Checking<Option<Entry>> {
    let name = owner(visit)?.name;
    let paths = ["", "-sdk"].map(|suffix| format!("pypi/{name}{suffix}/json"));
    first_package(visit, (Service::Pypi, "pypi"), paths, Tally::default())
}

fn first_package(
    visit: &mut Visit,
    (service, place): (Service, &str),
    paths: impl IntoIterator<Item = String>,
    mut tally: Tally,
) -> Checking<Option<Entry>> {
    for (number, path) in (0..).zip(paths) {
        tally.add(service, Question { service, place, path: &path, query: &[] }.page(visit, number, None))?;
        if tally.has(Ownership::Name) {
            break;
        }
    }
    tally.settled(Ownership::Name)
}

fn package(service: Service, package: Option<Entry>) -> Verdict {
    match package {
        Some(package) if is_own(&package) => Verdict::pass(described(service, &package)),
        Some(namesake) => Verdict::not_applicable(described(service, &namesake)),
        None => Verdict::not_applicable(format!("{service} has no package of the site's name")),
    }
}

fn github(visit: &mut Visit) -> Checking<Verdict> {
    // Search only public repositories. The operator's token may see private ones, whose names must not be stored.
    let terms = format!("{} in:name,topics is:public", owner(visit)?.name);
    let query = &[("q", terms.as_str()), ("per_page", "50")];
    let question = Question { service: Service::Github, place: "github", path: "search/repositories", query };
    match question.search(visit, |tally| tally.has(Ownership::Name))?.settled(Ownership::Name)? {
        Some(repository) if is_own(&repository) => Ok(Verdict::pass(described(Service::Github, &repository))),
        namesake if visit.edition().has(Change::OutsideServices) => in_own_account(visit, namesake),
        namesake => Ok(edition1::no_repository(namesake)),
    }
}

/// Looks in the account of the site's name, whose repositories, such as `acme/sdk-js`, a search by name does not find.
fn in_own_account(visit: &mut Visit, namesake: Option<Entry>) -> Checking<Verdict> {
    let name = owner(visit)?.name;
    let (path, query) = (&format!("users/{name}/repos"), &[("sort", "pushed"), ("per_page", "50")]);
    let in_account = Question { service: Service::Github, place: "github/account", path, query }.ask(visit)?;
    Ok(match Entry::best(in_account.best.clone().into_iter().chain(namesake)) {
        Some(own) if own.tie == Ownership::Domain => Verdict::pass(described(Service::Github, &own)),
        Some(other) => {
            Verdict::unmeasured(format!("GitHub has {}, but nothing shows that it is the site's", other.name))
        }
        None => {
            require_searchable(name)?;
            Verdict::fail(format!("GitHub has no public repository with \"{name}\" as its name, topic or account"))
        }
    })
}

pub(super) fn described(service: Service, entry: &Entry) -> String {
    let tie = match entry.tie {
        Ownership::Domain => "which names the site's domain",
        Ownership::Account => "from an account of the site's name",
        Ownership::Name => "which only the name ties to the site",
        Ownership::HomeLink => "which links the site's home page",
        Ownership::Namesake => "but it links only to somebody else",
    };
    let topics =
        if entry.topics.is_empty() { String::new() } else { format!("; agent topics: {}", entry.topics.join(", ")) };
    format!("{service} has {}, {tie}{topics}", entry.name)
}

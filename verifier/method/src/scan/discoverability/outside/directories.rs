//! Whether a directory of MCP servers lists the site.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::service::{Ownership, Service};

use super::edition1;
use super::search::{Question, not_set_up, owner, require_searchable};
use crate::scan::visit::{Checking, Visit, first_of, unmeasured};
use crate::scan::{Check, Verdict};

const DIRECTORIES: [Service; 4] = [Service::McpRegistry, Service::Smithery, Service::Pulsemcp, Service::Glama];

pub(super) const PRESENCE: Check = Check {
    id: "protocols.mcp_registry_presence",
    title: "Listed in an MCP directory",
    passes: "The official MCP Registry, Smithery, PulseMCP or Glama lists the site's server. mcp.so has no public API, \
             so is skipped.",
    own_choice: Some(
        "The server must name the domain, or be in an account with the site's name. It fails only if all four were \
         read in full.",
    ),
    run: |visit| if visit.edition().has(Change::OutsideServices) { presence(visit) } else { edition1::presence(visit) },
};

/// Says which server of the site's is listed in the first of these directories that has one.
pub(super) fn listed(visit: &mut Visit, directories: &[Service]) -> Checking<Option<String>> {
    let name = owner(visit)?.name;
    let on_registry = [("search", name), ("version", "latest"), ("limit", "100")];
    let on_glama = [("query", name), ("first", "100")];
    let questions: [(_, _, _, &[_]); 5] = [
        (Service::McpRegistry, "mcp_registry", "v0.1/servers", &on_registry),
        (Service::Smithery, "smithery", "servers", &[("q", name), ("pageSize", "100")]),
        (Service::Pulsemcp, "pulsemcp", "v0.1/servers", &on_registry),
        (Service::Glama, "glama/connectors", "v1/connectors", &on_glama),
        (Service::Glama, "glama/servers", "v1/servers", &on_glama),
    ];
    let questions = questions.into_iter().filter(|(service, ..)| directories.contains(service));
    first_of(questions.map(|(service, place, path, query)| {
        let tally = Question { service, place, path, query }.search(visit, |tally| tally.has(Ownership::Account))?;
        Ok(tally.settled(Ownership::Account)?.map(|server| format!("{service} lists {}", server.name)))
    }))
}

fn presence(visit: &mut Visit) -> Checking<Verdict> {
    let name = owner(visit)?.name;
    let (asked, unasked): (Vec<_>, Vec<_>) =
        DIRECTORIES.into_iter().partition(|service| visit.plan.services.contains_key(service));
    if asked.is_empty() {
        return Err(unmeasured(not_set_up(visit, "MCP directory")));
    }
    if let Some(says) = listed(visit, &asked)? {
        return Ok(Verdict::pass(says));
    }
    require_searchable(name)?;
    let unlisted = format!("a search for \"{name}\" finds no server of the site's in {}", one_of(&asked));
    if unasked.is_empty() {
        return Ok(Verdict::fail(format!("{unlisted}; mcp.so has no public API to ask")));
    }
    // A directory that was not asked may list it.
    Err(unmeasured(format!("{unlisted}; {}", not_set_up(visit, &one_of(&unasked)))))
}

/// `A, B or C`.
fn one_of(services: &[Service]) -> String {
    let names: Vec<_> = services.iter().map(Service::to_string).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

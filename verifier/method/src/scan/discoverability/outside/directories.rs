//! Whether a directory of MCP servers lists the site.

use sealgrade_model::reading::scan::service::{Ownership, Service};

use super::search::{Question, owner};
use crate::scan::visit::{Checking, Visit, first_of};
use crate::scan::{Check, Verdict};

pub(super) const PRESENCE: Check = Check {
    id: "protocols.mcp_registry_presence",
    title: "Listed in an MCP directory",
    passes: "Smithery, PulseMCP or Glama lists a server of the site's. mcp.so has no public API, and is not asked.",
    own_choice: Some(
        "A server is the site's if it names the domain, or an account of the site's name holds it. The check fails only \
         when all three directories were read to the end.",
    ),
    run: presence,
};

fn presence(visit: &mut Visit) -> Checking<Verdict> {
    let name = owner(visit)?.name;
    let on_glama = [("query", name), ("first", "100")];
    let questions: [(_, _, _, &[_]); 4] = [
        (Service::Smithery, "smithery", "servers", &[("q", name), ("pageSize", "100")]),
        (Service::Pulsemcp, "pulsemcp", "v0.1/servers", &[("search", name), ("version", "latest"), ("limit", "100")]),
        (Service::Glama, "glama/connectors", "v1/connectors", &on_glama),
        (Service::Glama, "glama/servers", "v1/servers", &on_glama),
    ];
    let listed = first_of(questions.into_iter().map(|(service, place, path, query)| {
        let tally = Question { service, place, path, query }.search(visit, |tally| tally.has(Ownership::Account))?;
        Ok(tally.settled(Ownership::Account)?.map(|server| format!("{service} lists {}", server.name)))
    }))?;
    let unlisted = "Smithery, PulseMCP and Glama list no server of the site's; mcp.so has no public API to ask";
    Ok(listed.map_or(Verdict::fail(unlisted), Verdict::pass))
}

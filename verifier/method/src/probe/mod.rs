//! The probe of one job (docs/method.md): its requests, and the facts that their readings show.

mod authorization;
mod chain;
mod client;
mod documents;
pub mod findings;
mod http;
pub mod mcp;
mod pages;
mod path;

use sealgrade_model::exchange::Kind;
use sealgrade_model::listing::Job;

use self::findings::Findings;
use crate::asking::{Asker, Asking};

/// Runs each independent part before propagating `Missing`, so that all their requests can be sent at once.
pub(crate) fn run(asker: &mut Asker) -> Asking<Findings> {
    let listing = asker.listing;
    let paths = listing.interfaces.iter().enumerate().map(|(position, interface)| match &interface.job {
        Job::Http(job) => http::path(asker, interface, job),
        Job::Mcp(job) => mcp::path(asker, position, interface, job),
        Job::Spec(_) => Ok(path::Path::default()),
    });
    let paths: Vec<_> = paths.collect();
    let (pages, documents) = (pages::ask(asker), documents::ask(asker));
    let paths = paths.into_iter().collect::<Asking<Vec<_>>>()?;
    let mut documents = documents?;
    documents.follow_links(asker, &paths)?;
    Ok(findings::of(asker, &paths, &pages?, &documents))
}

/// Sends only the job's request, on the interface with this id, and returns the kind of its answer.
pub(crate) fn job_only(asker: &mut Asker, interface: &str) -> Option<Kind> {
    let listing = asker.listing;
    let chosen = listing.interfaces.iter().enumerate().find(|(_, one)| one.id == interface);
    chosen.and_then(|(position, interface)| match &interface.job {
        Job::Http(job) => http::run(asker, interface, job).ok(),
        Job::Mcp(job) => mcp::run(asker, position, interface, job).ok(),
        Job::Spec(_) => None,
    })
}

/// Lists the tools of the listing's first interface, which must be an MCP server, and returns the kind of the answer.
pub(crate) fn tools_only(asker: &mut Asker) -> Option<Kind> {
    let interface = asker.listing.interfaces.first()?;
    let Job::Mcp(job) = &interface.job else { return None };
    mcp::list(asker, 0, interface, job).ok()
}
